"""A loopback proxy between a server and a test's PostgreSQL cluster, which misbehaves on request."""

import contextlib
import re
import socket
import threading

PLAIN = "sslmode=disable&gssencmode=disable"
HEAD_COLUMNS = (6).to_bytes(2, "big")


class Proxy:
    """`at_commit` makes the next COMMIT go wrong: "before" cuts it off, "after" cuts off its reply, and "stall"
    holds it back with the connection open. While `silent`, nothing passes. While `stale`, a connection that never
    began a transaction, which is one that only checks freshness, is told the head that was last seen before.
    """

    def __init__(self, port):
        self.target = ("127.0.0.1", port)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.at_commit, self.silent, self.stale = None, False, False
        self._head, self._sockets = None, []
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _close(self.listener)
        self.cut()

    def url(self, direct, parameters=""):
        port = self.listener.getsockname()[1]
        return re.sub(r":\d+/", f":{port}/", direct) + f"?{PLAIN}{parameters}"

    def cut(self):
        sockets, self._sockets = self._sockets, []
        _close(*sockets)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                try:
                    database = socket.create_connection(self.target)
                except OSError:
                    client.close()
                    continue
                for each in (client, database):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._sockets += [client, database]
                seen = set()
                for pump in (self._requests, self._replies):
                    threading.Thread(target=self._run, args=(pump, client, database, seen), daemon=True).start()

    @staticmethod
    def _run(pump, client, database, seen):
        with contextlib.suppress(OSError):
            pump(client, database, seen)
        if "stall" not in seen:
            _close(client, database)

    def _requests(self, client, database, seen):
        commit = None
        while data := client.recv(1 << 20):
            if b"BEGIN" in data:
                seen.add("transaction")
            if prepared := re.search(rb"(s\d+\0)COMMIT\0", data):
                commit = prepared[1]
            if self.at_commit and commit and commit in data:
                fault, self.at_commit = self.at_commit, None
                seen.add(fault)
                if fault != "after":
                    return
            if not self.silent:
                database.sendall(data)

    def _replies(self, client, database, seen):
        with database.makefile("rb") as stream:
            while header := stream.read(5):
                message = header + stream.read(int.from_bytes(header[1:], "big") - 4)
                if "after" in seen and message.endswith(b"COMMIT\0"):
                    return
                if message[:1] == b"D" and message[5:7] == HEAD_COLUMNS and "transaction" not in seen:
                    message = self._head = self._head if self.stale else message
                client.sendall(message)


def _close(*sockets):
    for each in sockets:
        with contextlib.suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
        each.close()
