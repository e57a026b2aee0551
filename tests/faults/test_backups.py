"""earmark backup, restore and check."""

import gzip
import sqlite3
import stat

import pytest
from support import postgres
from support.api import MANAGEMENT, catalog_target, column_target
from support.ledger import Ledger

KINDS = ["sqlite", "postgres"]


def empty_store(kind, folder):
    return postgres.fresh_database() if kind == "postgres" else f"sqlite:{folder}/restored.db"


def rows_of(backup):
    """Without the header, which holds the time, and the realm, which holds its stamp."""
    return gzip.decompress(backup.read_bytes()).splitlines()[3:]


@pytest.mark.parametrize(("source", "destination"), [KINDS, KINDS[::-1]])
def test_a_backup_moves_everything_to_the_other_kind_of_store(start_server, tmp_path, source, destination):
    old = start_server(store=source)
    api = old.api()
    ledger = Ledger(api)
    columns = [f"c{number}" for number in range(1100)]
    api.create_table("ledger", "wide", columns)
    api.create_tag("dropped")
    change = {"op": "set", "tag": "dropped", "values": ['é"\\\n']}
    changes = [change | {"target": column_target("ledger", "wide", each)} for each in columns]
    api.post(api.earmark("/batch"), {"changes": changes}).ok()
    api.delete(api.polaris("/tags/dropped"), params={"detach-all": "true"}).ok()
    with ledger.load():
        ledger.await_more(4)
        old.cli("backup", tmp_path / "busy", *old.store_flags)
    ledger.audit()
    old.cli("restore", tmp_path / "busy", "--store", f"sqlite:{tmp_path}/busy.db")
    old.cli("check", "--store", f"sqlite:{tmp_path}/busy.db")

    backup = tmp_path / "backup"
    old.cli("backup", backup, *old.store_flags)
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    url = empty_store(destination, tmp_path)
    assert "Cannot reach" not in old.cli("restore", backup, "--store", url, "--data", old.data).stdout
    old.cli("backup", tmp_path / "again", "--store", url)
    assert rows_of(tmp_path / "again") == rows_of(backup)
    assert "is not empty" in old.cli("restore", backup, "--store", url, status=1).stderr

    new = start_server(store=url, data=old.data).api()
    new.token = api.token
    ledger.audit(new)
    new.post(new.earmark("/tags/dropped/undrop")).ok()
    assert new.tags_of(column_target("ledger", "wide", columns[-1])) == {"dropped": 'é"\\\n'}


def test_a_running_server_forgets_what_a_restore_took_back(start_server, database, tmp_path):
    server = start_server(store=database)
    api = server.api()
    api.create_tag("owner")
    api.assign("owner", catalog_target(), "saved").ok()
    kept = api.get(api.earmark("/changes")).ok()["next"]
    server.cli("backup", tmp_path / "backup", "--store", database)
    api.assign("owner", catalog_target(), "lost").ok()
    assert api.tags_of(catalog_target()) == {"owner": "lost"}
    forked = api.get(api.earmark("/changes")).ok()["next"]

    postgres.sql(database, "DROP SCHEMA earmark CASCADE")
    assert api.get(api.polaris("/object-tags")).status == 503
    assert "Cannot reach file://" in server.cli("restore", tmp_path / "backup", "--store", database).stdout
    assert api.tags_of(catalog_target()) == {"owner": "saved"}
    api.assign("owner", catalog_target(), "new").ok()
    changes = api.get(api.earmark("/changes"), params={"after": kept}).ok()["changes"]
    assert [each["new-values"] for each in changes] == [["new"]]
    api.get(api.earmark("/changes"), params={"after": forked}).refused(410)


@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_backup_restores_nothing(start_server, earmark, tmp_path, kind):
    source = start_server(store="sqlite")
    backup = tmp_path / "backup"
    earmark("backup", backup, *source.store_flags)
    whole = backup.read_bytes()
    lines = gzip.decompress(whole).splitlines(keepends=True)
    url = empty_store(kind, tmp_path)
    for damaged in [
        b"",
        b"text",
        whole[: len(whole) // 2],
        whole[:-1],
        whole[:-6] + bytes([whole[-6] ^ 1]) + whole[-5:],
        whole + whole,
        gzip.compress(b"".join(lines[:-1])),
        gzip.compress(b"".join(lines[:4] + lines[5:])),
        gzip.compress(b"".join([*lines[:4], b"[1]\n", *lines[5:]])),
    ]:
        backup.write_bytes(damaged)
        assert "Nothing was restored" in earmark("restore", backup, "--store", url, status=1).stderr
    backup.write_bytes(gzip.compress(b'{"earmark-backup":1,"schema-version":99}\n'))
    assert "newer Earmark" in earmark("restore", backup, "--store", url, status=1).stderr
    backup.write_bytes(whole)
    earmark("restore", backup, "--store", url)


def test_a_backup_replaces_only_a_backup_and_only_when_it_succeeds(earmark, tmp_path):
    data, backup = tmp_path / "data", tmp_path / "backup"
    earmark("migrate", "--data", data)
    for _ in range(2):
        earmark("backup", backup, "--data", data)
    saved = backup.read_bytes()
    assert "no store at" in earmark("backup", backup, "--data", tmp_path / "none", status=1).stderr
    assert "left alone" in earmark("backup", data / "earmark.db", "--data", data, status=1).stderr
    earmark("backup", backup, "--store", "memory:", status=2)
    assert backup.read_bytes() == saved
    assert not list(tmp_path.glob("*partial*")) and not (tmp_path / "none").exists()
    earmark("check", "--data", data)


@pytest.mark.parametrize("kind", KINDS)
def test_check_finds_damage(start_server, kind):
    server = start_server(store=kind)
    Ledger(server.api(), writers=1).write()
    assert "3 assignments" in server.cli("check", *server.store_flags).stdout
    server.stop()
    damage = """DELETE FROM objects WHERE name = 'round'; UPDATE objects SET details = '{' WHERE name = 't0';
                UPDATE realms SET last_id = 1; INSERT INTO history_index VALUES (1, 99, 99);
                UPDATE history SET entries = '[' || entries WHERE sequence = 1"""
    if kind == "postgres":
        postgres.sql(server.store, "SET search_path = earmark; " + damage)
    else:
        connection = sqlite3.connect(server.data / "earmark.db")
        connection.executescript(damage)
        connection.close()
    found = server.cli("check", *server.store_flags, status=1).stdout
    for problem in (
        "3 row(s) of assignments, tag names no object",
        "is damaged",
        "id is ahead",
        "History entry 1 is",
        "index of history",
    ):
        assert problem in found


def test_restore_names_every_location_that_is_out_of_reach(start_server, tmp_path):
    spare = tmp_path / "spare"
    spare.mkdir()
    server = start_server(store="sqlite", settings=f'[storage]\nfile-roots = ["{spare}"]\n')
    base = f"file://{server.data}/warehouse/lake"
    storage = {"storageType": "FILE", "allowedLocations": [base, f"file://{spare}/lake"]}
    catalog = {"type": "INTERNAL", "name": "lake", "properties": {"default-base-location": base}}
    server.api().post(f"{MANAGEMENT}/catalogs", {"catalog": catalog | {"storageConfigInfo": storage}}).ok()
    server.cli("backup", tmp_path / "backup", *server.store_flags)
    said = server.cli("restore", tmp_path / "backup", "--store", empty_store("sqlite", tmp_path), "--data", server.data)
    assert said.stdout.count("Cannot reach") == 1
    assert f"Cannot reach file://{spare}/lake" in said.stdout
