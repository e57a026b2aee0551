"""Ports for servers that tests start."""

import collections
import socket

_held = collections.deque()


def reserve_port():
    """A free loopback port. It stays bound without listening, so that only a server that names it can take it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    _held.append(holder)
    if len(_held) > 64:
        _held.popleft().close()
    return holder.getsockname()[1]
