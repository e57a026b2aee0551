"""Checks real replies against an OpenAPI file."""

import copy
import functools
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import jsonschema
import yaml


def _as_json_schema(node):
    """Turns OpenAPI's `nullable` into JSON Schema, in place."""
    if isinstance(node, dict):
        if node.get("nullable") is True and isinstance(node.get("type"), str):
            node["type"] = [node["type"], "null"]
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        _as_json_schema(child)


class OpenApi:
    """`base` is what the server puts before the file's paths, such as /api/catalog."""

    def __init__(self, file, base=""):
        self.base = base
        self.document = yaml.load(Path(file).read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        _as_json_schema(self.document)

    def _resolve(self, node):
        """None for a reference to another file."""
        while "$ref" in node:
            if not node["$ref"].startswith("#/"):
                return None
            node = functools.reduce(lambda at, key: at[key], node["$ref"][2:].split("/"), self.document)
        return node

    def _validate(self, schema, value, what):
        __tracebackhide__ = True
        validator = jsonschema.Draft202012Validator({**schema, "components": self.document.get("components", {})})
        error = jsonschema.exceptions.best_match(validator.iter_errors(value))
        assert error is None, f"{what} breaks its schema at {error.json_path}: {error.message[:500]}"

    def validate(self, name, value):
        """Asserts that a value fits the schema of that name, and returns it."""
        __tracebackhide__ = True
        self._validate({"$ref": f"#/components/schemas/{name}"}, value, name)
        return value

    def operation(self, method, path):
        """The (template, operation) that a request's path stands for, or None. A literal segment wins."""
        path = urlsplit(path).path
        if not path.startswith(self.base):
            return None
        for template in sorted(self.document["paths"], key=lambda each: each.count("{")):
            pattern = "[^/]+".join(map(re.escape, re.split(r"\{[^}]+\}", template)))
            operation = self.document["paths"][template].get(method.lower())
            if operation and re.fullmatch(pattern, path[len(self.base) :]):
                return template, operation
        return None

    def check(self, method, path, reply):
        """Asserts that the file describes the request, its reply's status and its reply's body. Returns the reply."""
        __tracebackhide__ = True
        what = f"the reply to {method} {unquote(path)}"
        found = self.operation(method, path)
        assert found, f"{method} {path} is not in the specification"
        responses = {str(status): each for status, each in found[1]["responses"].items()}
        response = responses.get(str(reply.status)) or responses.get(f"{reply.status // 100}XX")
        response = response or responses.get("default")
        assert response, f"{what} has a status that is not listed: {reply!r}"
        schema = (self._resolve(response) or {}).get("content", {}).get("application/json", {}).get("schema")
        if schema == {"$ref": "#/components/schemas/ErrorModel"}:
            # A slip in Iceberg's routes for views: their own examples, and every client, wrap the model.
            schema = {"$ref": "#/components/schemas/IcebergErrorResponse"}
        if schema and method != "HEAD" and self._resolve(schema):
            self._validate(schema, reply.json, what)
        return reply

    def checking(self, client):
        """A copy of a client that checks every reply to a path of this file."""
        checked, send = copy.copy(client), client.request

        def request(method, path, *arguments, **options):
            __tracebackhide__ = True
            reply = send(method, path, *arguments, **options)
            return self.check(method, path, reply) if self.operation(method, path) else reply

        checked.request = request
        return checked


@functools.cache
def specification(file, base=""):
    """An OpenApi, parsed once for the whole run."""
    return OpenApi(file, base)
