"""For tests that a refused request was sound, and changed nothing."""

from support.api import schema_of


def revision(root):
    """The realm's revision, which every change raises."""
    return root.post(root.earmark("/batch"), {"dry-run": True, "changes": []}).ok()["revision"]


def view_definition(namespace, name):
    query = {"type": "sql", "sql": "SELECT 1", "dialect": "trino"}
    version = {"version-id": 1, "schema-id": 0, "timestamp-ms": 1, "summary": {}, "representations": [query]}
    version["default-namespace"] = [namespace]
    return {"name": name, "schema": schema_of(["id"]), "view-version": version, "properties": {}}
