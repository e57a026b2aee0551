"""A client that sends exactly the bytes that it is given, when it is told to."""

import http.client
import socket

from support.web import Reply


def head(method, path, *headers, token=None):
    lines = [
        f"{method} {path} HTTP/1.1",
        "Host: test",
        *headers,
        *([f"Authorization: Bearer {token}"] if token else []),
    ]
    return ("\r\n".join(lines) + "\r\n\r\n").encode()


def chunked(*pieces):
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces) + b"0\r\n\r\n"


class Wire:
    def __init__(self, server, first=b""):
        self.socket = socket.create_connection(("127.0.0.1", server.port), timeout=90)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.file = self.socket.makefile("rb")
        self.send(first)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.file.close()
        self.socket.close()

    def send(self, data):
        self.socket.sendall(data)
        return self

    def reply(self, with_body=True):
        line = self.file.readline()
        assert line.startswith(b"HTTP/1.1 "), f"got {line!r}"
        headers = http.client.parse_headers(self.file)
        body = self.file.read(int(headers.get("Content-Length", 0))) if with_body else b""
        return Reply(int(line.split()[1]), headers, body)

    def ends(self):
        """Waits for the next byte, and says whether the connection ended instead."""
        try:
            return self.file.read(1) == b""
        except ConnectionResetError:
            return True
