"""Fixtures for tests of the real binary: $EARMARK_BINARY, on the store that $EARMARK_TEST_STORE names."""

import contextlib
import os
from pathlib import Path

import pytest
from support.server import BINARY, ROOT, STORE, Server, isolated_environment, run_earmark


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for the whole run. A test that stops or configures a server takes `start_server`."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def api(server):
    """Root's client for a new, empty catalog of the shared server."""
    return server.api().create_catalog()


@pytest.fixture
def make_server(tmp_path_factory):
    """Makes servers of the test's own, not yet started, from Server's options. They stop with the test."""
    with contextlib.ExitStack() as stack:

        def make(**options):
            made = Server(tmp_path_factory.mktemp("server"), **options)
            stack.callback(made.stop)
            return made

        yield make


@pytest.fixture
def start_server(make_server):
    return lambda **options: make_server(**options).start()


@pytest.fixture
def durable_store():
    """The kind of store for a test that restarts its server."""
    return "sqlite" if STORE == "memory" else STORE


@pytest.fixture
def earmark(tmp_path):
    """Runs a command that needs no server, in an empty home; see run_earmark."""

    def run(*arguments, env=None, **options):
        return run_earmark(*arguments, env=isolated_environment(tmp_path) | (env or {}), **options)

    return run


@pytest.fixture(scope="session")
def reference():
    """The folder of other projects' specifications and samples, which are not part of this one."""
    given = os.environ.get("EARMARK_REFERENCE")
    for folder in [Path(given)] if given else [parent / "shared/reference" for parent in ROOT.parents]:
        if folder.is_dir():
            return folder
    pytest.skip("no reference folder: set EARMARK_REFERENCE")


def pytest_collection_modifyitems(config, items):
    if BINARY.parent.name in ("dev", "asan", "tsan"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("optimised")])
        items[:] = [item for item in items if not item.get_closest_marker("optimised")]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.failed and (shared := getattr(item, "funcargs", {}).get("server")):
        report.sections.append(("the end of the server's log", shared.log[-1500:]))
