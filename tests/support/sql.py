"""Runs tag SQL over /v1/query, keeping the session as a driver does."""


class SqlError(Exception):
    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")
        self.code, self.message = code, message


class Sql:
    """Calling it runs a statement and returns all its rows. `last` is the statement's first page."""

    def __init__(self, api):
        self.api, self.session, self.last = api, {"catalog": api.catalog}, None

    def __call__(self, statement):
        page = self.last = self.api.post("/v1/query", {"sql": statement, "session": self.session}).ok(200)
        assert page["state"] == ("Failed" if page["error"] else "Succeeded")
        if page["error"]:
            raise SqlError(page["error"]["code"], page["error"]["message"])
        self.session, rows = page["session"], list(page["data"])
        while page["next_uri"]:
            page = self.api.get(page["next_uri"]).ok(200)
            rows += page["data"]
        return rows

    def script(self, *statements):
        for statement in statements:
            self(statement)

    def column(self, statement):
        return [row[0] for row in self(statement)]

    def fails(self, statement, code, saying=""):
        """Asserts that the statement fails so, and returns the message."""
        __tracebackhide__ = True
        try:
            rows = self(statement)
        except SqlError as error:
            if error.code == code and saying in error.message:
                return error.message
            raise AssertionError(f"wanted {code} saying {saying!r}, got {error}") from None
        raise AssertionError(f"wanted {code}, got {rows[:5]}")


def running_queries(server):
    return server.metrics()['earmark_pool_busy_threads{pool="query"}']
