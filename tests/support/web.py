"""An HTTP client for tests."""

import http.client
import json as jsonlib
import select
import threading
import time
from urllib.parse import quote, urlencode, urlsplit

ABSENT = object()


def segment(name):
    """A name, or a namespace's levels, as one segment of a path."""
    return quote(name if isinstance(name, str) else "\x1f".join(name), safe="")


def wait_until(condition, what="the condition", seconds=60):
    """Returns the first true result of condition()."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


class Reply:
    def __init__(self, status, headers, body):
        self.status, self.headers, self.body = status, headers, body

    def __repr__(self):
        return f"<{self.status} {self.body[:600]!r}>"

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return jsonlib.loads(self.body)

    def ok(self, status=None):
        """Asserts success, or exactly that status, and returns the JSON body, if there is one."""
        __tracebackhide__ = True
        assert self.status == status if status else 200 <= self.status < 300, f"got {self!r}"
        return self.json if self.body else None

    def refused(self, status, error_type=None, saying=None):
        """Asserts an error reply with that status, type and piece of message, and returns its `error` object."""
        __tracebackhide__ = True
        assert self.status == status, f"wanted {status}, got {self!r}"
        error = self.json["error"]
        assert error["code"] == status, f"got {self!r}"
        assert error_type in (None, error["type"]), f"wanted {error_type}, got {self!r}"
        assert saying is None or saying in error["message"], f"wanted {saying!r}, got {self!r}"
        return error


class Client:
    """Keeps one connection for each thread that uses it. Never repeats a request."""

    def __init__(self, url, token=None, realm=None, tls=None):
        self.url, self.token, self.realm, self.tls = url, token, realm, tls
        self._local = threading.local()

    def _connection(self):
        connection = getattr(self._local, "connection", None)
        if connection is None:
            address = urlsplit(self.url)
            if address.scheme == "https":
                connection = http.client.HTTPSConnection(address.netloc, timeout=120, context=self.tls)
            else:
                connection = http.client.HTTPConnection(address.netloc, timeout=120)
            self._local.connection = connection
        elif connection.sock:
            watcher = select.poll()
            watcher.register(connection.sock, select.POLLIN)
            if watcher.poll(0):
                connection.close()  # The server hung up, or was restarted.
        return connection

    def request(self, method, path, json=ABSENT, *, body=None, params=None, headers=None):
        """`params` whose value is None are left out; so are `headers`."""
        sent = {"Authorization": self.token and f"Bearer {self.token}", "Polaris-Realm": self.realm}
        if json is not ABSENT:
            body = jsonlib.dumps(json)
        if body is not None:
            sent["Content-Type"] = "application/json"
        sent |= headers or {}
        if query := urlencode({k: v for k, v in (params or {}).items() if v is not None}, True, quote_via=quote):
            path += "?" + query
        connection = self._connection()
        try:
            connection.request(
                method, path, body.encode() if isinstance(body, str) else body, {k: v for k, v in sent.items() if v}
            )
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        except BaseException:
            connection.close()
            raise

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def head(self, path, **options):
        return self.request("HEAD", path, **options)

    def delete(self, path, **options):
        return self.request("DELETE", path, **options)

    def post(self, path, json=ABSENT, **options):
        return self.request("POST", path, json, **options)

    def put(self, path, json=ABSENT, **options):
        return self.request("PUT", path, json, **options)

    def sign_in(self, client_id, secret, scope="PRINCIPAL_ROLE:ALL"):
        """The token route's reply."""
        form = {"grant_type": "client_credentials", "client_id": client_id, "client_secret": secret, "scope": scope}
        headers = {"Content-Type": "application/x-www-form-urlencoded", "Authorization": None}
        return self.post("/api/catalog/v1/oauth/tokens", body=urlencode(form), headers=headers)
