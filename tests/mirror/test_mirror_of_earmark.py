"""One Earmark mirrors another, with OAuth."""

import random

import pytest
from support.api import column_target, schema_of, table_target, view_target
from support.mirroring import upstream_fixture  # noqa: F401
from support.upstream import (
    Relay,
    carriers,
    failed_sync,
    history,
    mirror_entry,
    start_sync,
    sync,
    table_names,
)


@pytest.fixture
def pair(start_server):
    return follow_earmark(start_server, start_server().api())


def follow_earmark(start_server, source, uri=None):
    """Root's clients of the upstream catalog, which gets namespaces a and b, and of its mirror."""
    for namespace in "ab":
        source.create_namespace(namespace)
    reader = source.principal("NAMESPACE_READ_PROPERTIES", "TABLE_READ_PROPERTIES", "VIEW_READ_PROPERTIES")
    credential = f"{reader.client_id}:{reader.secret}"
    entry = mirror_entry(uri or source.url + "/api/catalog", warehouse="default", credential=credential)
    mirror = start_server(settings=entry).api("prod")
    mirror.create_tag("note")
    return source, mirror


def rename(api, old, new, kind="tables"):
    old, new = ({"namespace": [name.split(".")[0]], "name": name.split(".")[1]} for name in (old, new))
    api.post(api.iceberg(f"/{kind}/rename"), {"source": old, "destination": new}).ok()


def test_tags_follow_renames_moves_swaps_drops_and_returns(pair):
    source, mirror = pair
    for name in ("x", "y", "z"):
        mirror.assign("note", source.create_table("a", name), name).ok()
    mirror.assign("note", column_target("a", "x", "mail"), "mail").ok()
    mirror.assign("note", source.create_view("a", "v"), "v").ok()

    for old, new in (("a.x", "a.spare"), ("a.y", "a.x"), ("a.spare", "a.y")):
        rename(source, old, new)
    rename(source, "a.v", "b.w", "views")
    schema = schema_of(["id", "contact", "mail"])
    updates = [{"action": "add-schema", "schema": schema}, {"action": "set-current-schema", "schema-id": -1}]
    source.post(source.table_path("a", "y"), {"requirements": [], "updates": updates}).ok()
    location = source.get(source.table_path("a", "z")).ok()["metadata-location"]
    source.delete(source.table_path("a", "z")).ok()
    source.create_table("a", "z")
    sync(mirror)
    expected = {"a.y": "x", "a.x": "y", "a.y.contact": "mail", "b.w": "v"}
    assert carriers(mirror, "note") == expected

    source.post(source.iceberg("/namespaces/a/register"), {"name": "again", "metadata-location": location}).ok()
    sync(mirror)
    assert carriers(mirror, "note") == expected | {"a.again": "z"}
    logged = history(mirror)
    sync(mirror)
    assert history(mirror) == logged


def test_a_load_has_the_upstreams_metadata_and_the_mirrors_own_labels(pair):
    source, mirror = pair
    source.create_tag("theirs")
    source.assign("theirs", source.create_table("a", "t"), "upstream-value").ok()
    source.create_view("a", "v")
    mirror.assign("note", table_target("a", "t"), "mirror-value").ok()
    mirror.assign("note", view_target("a", "v"), "mirror-value").ok()
    for path in ("/namespaces/a/tables/t", "/namespaces/a/views/v"):
        theirs, ours = source.get(source.iceberg(path)), mirror.get(mirror.iceberg(path))
        assert all(theirs.ok()[key] == ours.ok()[key] for key in ("metadata", "metadata-location"))
        assert "mirror-value" in ours.text and "upstream-value" not in ours.text


def test_an_upstream_killed_in_mid_sync_loses_and_misplaces_nothing(start_server, durable_store, upstream):
    source = start_server(store=durable_store).api()
    upstream.script = Relay(source.url + "/api/catalog")
    _, mirror = follow_earmark(start_server, source, upstream.uri)
    names = [f"t{i}" for i in range(60)]
    for name in names:
        mirror.assign("note", source.create_table("a", name), name).ok()
    before = carriers(mirror, "note")
    for name in names[::2]:
        rename(source, f"a.{name}", f"b.{name}")
    after = {f"{'ba'[i % 2]}.{name}": name for i, name in enumerate(names)}

    upstream.script.kill_at_load(45, source.server.kill)
    for _ in range(2):
        assert "No reply" in failed_sync(mirror)
    during = carriers(mirror, "note")
    assert during not in (before, after)
    assert sorted(during.values()) == sorted(names) and during.items() <= (before | after).items()

    source.server.start()
    sync(mirror)
    assert carriers(mirror, "note") == after
    assert not any(change["action"] in ("drop-table", "unset") for change in history(mirror))


def test_tags_stay_on_their_tables_while_the_upstream_changes_under_running_syncs(pair):
    source, mirror = pair
    chance = random.Random(6)
    slots = [f"{namespace}.t{i}" for namespace in "ab" for i in range(6)]
    tables, tagged = set(), {}
    for step in range(150):
        start_sync(mirror)
        slot, free = chance.choice(slots), [name for name in slots if name not in tables]
        namespace, name = slot.split(".")
        if slot not in tables:
            source.create_table(namespace, name)
            tables.add(slot)
            mirror.get(mirror.table_path(namespace, name)).ok()
            mirror.assign("note", table_target(namespace, name), str(step)).ok()
            tagged[slot] = str(step)
            continue
        tables.remove(slot)
        value = tagged.pop(slot)
        if free and chance.random() < 0.7:
            rename(source, slot, new := chance.choice(free))
            tables.add(new)
            tagged[new] = value
        else:
            source.delete(source.table_path(namespace, name)).ok()
    sync(mirror)
    assert carriers(mirror, "note") == tagged
    assert {f"{namespace}.{name}" for namespace in "ab" for name in table_names(mirror, namespace)} == tables
