"""A small scene for tests of tags, and ways to change it."""

from support.api import column_target


def open_shop(api):
    """The table shop.buyers (id, mail), with the tags env (dev, prod) and owner (free text)."""
    api.create_namespace("shop")
    api.create_tag("env", ["dev", "prod"])
    api.create_tag("owner")
    return api.create_table("shop", "buyers"), column_target("shop", "buyers", "mail")


def set_columns(api, table, columns):
    """Commits a schema of string columns, given as a dict from field id to name."""
    fields = [{"id": number, "name": name, "type": "string", "required": False} for number, name in columns.items()]
    commit(
        api,
        table,
        {"action": "add-schema", "schema": {"type": "struct", "fields": fields}},
        {"action": "set-current-schema", "schema-id": -1},
    )


def commit(api, table, *updates):
    api.post(_path(api, table), {"requirements": [], "updates": updates}).ok()


def drop_table(api, table):
    api.delete(_path(api, table)).ok()


def move_table(api, table, path):
    """Returns the new target."""
    source, destination = ({"namespace": each[:-1], "name": each[-1]} for each in (table["path"], path))
    api.post(api.iceberg("/tables/rename"), {"source": source, "destination": destination}).ok()
    return table | {"path": path}


def carriers(api, tag, **params):
    """The whole reverse lookup, as (target, value) pairs."""
    found, token = [], None
    while True:
        page = api.get(api.polaris(f"/tags/{tag}/objects"), params=params | {"pageToken": token}).ok()
        found += [(each["target"], *each["values"]) for each in page["objects"]]
        if not (token := page["next-page-token"]):
            return found


def setting(tag, target, value):
    return {"op": "set", "tag": tag, "target": target, "values": [value]}


def batch(api, changes, **fields):
    return api.post(api.earmark("/batch"), {"changes": changes} | {k.replace("_", "-"): v for k, v in fields.items()})


def _path(api, table):
    return api.table_path(table["path"][:-1], table["path"][-1])
