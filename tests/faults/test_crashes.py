"""No acknowledged write is lost, and none is half applied, whatever dies."""

import os
import random
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import postgres
from support.api import catalog_target
from support.ledger import ACKNOWLEDGED, REFUSED, UNKNOWN, Ledger
from support.web import wait_until

KILL_ROUNDS = int(os.environ.get("EARMARK_KILL_ROUNDS", "3"))


@pytest.mark.parametrize("cache", ["256MiB", "4KiB"])
@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_kill_under_load(start_server, store, cache):
    server = start_server(store=store, flags=["--cache-size", cache])
    ledger = Ledger(server.api())
    chance = random.Random(1)
    for _ in range(KILL_ROUNDS):
        with ledger.load():
            ledger.await_more(4)
            time.sleep(chance.uniform(0, 0.05))
            server.kill()
        server.start()
        ledger.audit()
    assert ledger.count(UNKNOWN) > 0
    server.cli("check", *server.store_flags)


def test_a_full_disk_refuses_writes_until_there_is_room(make_server):
    server = make_server(store="sqlite")
    server.data.mkdir()
    mount = f'mount -t tmpfs -o size=8m tmpfs "{server.data}" && exec "$@"'
    server.wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    if not shutil.which("unshare") or subprocess.run([*server.wrapper, "true"], capture_output=True).returncode:
        pytest.skip("this user may not mount a small file system in a private namespace")
    api = server.start().api()
    ledger = Ledger(api)
    disk = Path(f"/proc/{server.process.pid}/root{server.data}")
    with ledger.load():
        ledger.await_more(4)
        with open(disk / "filler", "wb", buffering=0) as filler:
            filler.write(bytes(8 << 20))
        ledger.await_more(8, REFUSED)
    wait_until(lambda: api.assign("round", catalog_target(), str(time.time())).status == 503)
    api.assign("round", catalog_target(), "x").refused(503, saying="is full")
    ledger.audit()
    (disk / "filler").unlink()
    assert ledger.write() == ACKNOWLEDGED
    ledger.audit()
    assert ledger.count(UNKNOWN) == 0


def test_a_second_server_on_one_file_is_refused_by_any_of_its_names(start_server, make_server, tmp_path):
    first = start_server(store="sqlite")
    (tmp_path / "link.db").symlink_to(first.data / "earmark.db")
    assert "Another Earmark server is already using" in make_server(store="sqlite", data=first.data).refusal()
    assert "Another Earmark server is already using" in make_server(store=f"sqlite:{tmp_path}/link.db").refusal()
    first.api().create_tag("unharmed")


def test_postgres_dies_and_returns_and_then_its_standby_is_promoted(start_server, migrated):
    with postgres.Cluster() as primary, postgres.Cluster(primary) as standby:
        primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'")
        # Earmark must not inherit a weaker setting.
        primary.sql("ALTER SYSTEM SET synchronous_commit = off")
        primary.sql("SELECT pg_reload_conf()")
        wait_until(lambda: primary.sql("SELECT sync_state FROM pg_stat_replication") == "sync")
        hosts = f"127.0.0.1:{standby.port},127.0.0.1:{primary.port}"
        server = start_server(store=migrated(f"postgresql://earmark@{hosts}/postgres"))
        api = server.api()
        ledger = Ledger(api)
        for recover in (primary.start, standby.promote):
            with ledger.load():
                ledger.await_more(8)
                primary.kill()
                ledger.await_more(4, REFUSED)
                for reply in (api.get(api.polaris("/object-tags")), api.assign("round", catalog_target(), "x")):
                    reply.refused(503)
                    assert int(reply.headers["Retry-After"]) > 0
                assert server.client().get("/readyz").status == 503
                server.client().get("/healthz").ok()
                recover()
                ledger.await_more(8)
            server.client().get("/readyz").ok()
            ledger.audit()
        server.cli("check", *server.store_flags)
        server.stop()


@pytest.mark.parametrize(("moment", "stands"), [("before", False), ("after", True)])
def test_a_connection_cut_at_commit_is_500_and_not_repeated(start_server, database, proxy, moment, stands):
    api = start_server(store=proxy.url(database)).api()
    ledger = Ledger(api, writers=1)
    proxy.at_commit = moment
    assert ledger.write() == UNKNOWN
    ledger.audit()
    assert bool(ledger.logged["t0", 0]) == stands

    proxy.at_commit = moment
    path = api.table_path("ledger", "t0")
    commit = {"requirements": [], "updates": [{"action": "set-properties", "updates": {"k": "v"}}]}
    api.post(path, commit).refused(500)
    table = api.get(path).ok()
    assert ("k" in table["metadata"].get("properties", {})) == stands
    assert Path(table["metadata-location"].removeprefix("file://")).exists()


def test_connections_that_died_while_idle_fail_no_request(start_server, database, proxy):
    ledger = Ledger(start_server(store=proxy.url(database)).api(), writers=1)
    for _ in range(2):
        proxy.cut()
        assert ledger.write() == ACKNOWLEDGED
        ledger.audit()


def test_a_silent_database_is_503(start_server, database, proxy):
    api = start_server(store=proxy.url(database, "&connect_timeout=2")).api()
    proxy.silent = True
    api.get(api.polaris("/object-tags")).refused(503)
    proxy.silent = False
    wait_until(lambda: api.get(api.polaris("/object-tags")).status == 200)


def test_a_server_that_stalls_with_the_lock_does_not_stop_the_others(start_server, database, proxy):
    stalled = start_server(store=proxy.url(database, "&connect_timeout=1"))
    other = start_server(store=database, data=stalled.data).api()
    other.create_tag("owner")
    proxy.at_commit = "stall"
    with ThreadPoolExecutor() as pool:
        stuck = pool.submit(stalled.api().assign, "owner", catalog_target(), "stalled")
        wait_until(lambda: proxy.at_commit is None)
        other.assign("owner", catalog_target(), "other").ok()
        assert stuck.result().status in (500, 503)
    assert stalled.api().tags_of(catalog_target()) == {"owner": "other"}
