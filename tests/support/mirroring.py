"""Fixtures for tests of mirrors; a test module imports the ones that it uses."""

import contextlib

import pytest
from support.upstream import Upstream, mirror_entry


@pytest.fixture(name="upstream")
def upstream_fixture():
    with contextlib.closing(Upstream()) as running:
        yield running


@pytest.fixture(name="follow")
def follow_fixture(upstream, start_server):
    """Starts a server that mirrors `upstream` as prod, which has a tag `note`, and returns root's client of prod."""

    def follow(flags=(), store=None, env=None, **keys):
        server = start_server(settings=mirror_entry(upstream.uri, **keys), flags=flags, store=store, env=env)
        api = server.api("prod")
        api.create_tag("note")
        return api

    return follow
