"""Where the server reads, writes and deletes files, and where it refuses to."""

import json
import shutil

from support.api import MANAGEMENT, unique
from support.lakehouse import Engine, append, local, update


def catalog_at(api, location, **storage):
    catalog = {
        "type": "INTERNAL",
        "name": unique("c"),
        "properties": {"default-base-location": str(location)},
        "storageConfigInfo": {"storageType": "FILE", **storage},
    }
    return api.post(f"{MANAGEMENT}/catalogs", {"catalog": catalog})


def test_a_table_stays_inside_its_catalog(engine, tmp_path):
    made = engine.create().ok()
    folder = engine.folder
    (local(folder) / "link").symlink_to(tmp_path)
    before = engine.files()
    sibling = folder.rpartition("/")[0] + "-next-door/t"
    for outside in (f"file://{tmp_path}/t", f"{folder}/../../t", f"{folder}/link/t", sibling, "s3://bucket/t"):
        engine.create("u", location=outside).refused(400, saying="outside")
        engine.create("u", location=outside, stage_create=True).refused(400, saying="outside")
        engine.commit([update("set-location", location=outside)]).refused(400, saying="outside")
        engine.register("u", f"{outside}/v1.metadata.json").refused(400, saying="outside")
        for key in ("write.data.path", "write.metadata.path"):
            engine.create("u", properties={key: outside}).refused(400, saying="outside")
    for unusable in ("relative/t", "file://host/t", "gs://bucket/t", f"{folder}/a\nb", f"{folder}/{'x' * 300}"):
        engine.create("u", location=unusable).refused(400, saying="cannot be used")
    assert (engine.names(), engine.files(), list(tmp_path.iterdir())) == (["t"], before, [])

    strayed = local(folder) / "strayed.metadata.json"
    strayed.write_text(json.dumps(made["metadata"] | {"location": f"file://{tmp_path}"}))
    engine.register("u", strayed).refused(400, saying="outside")


def test_tables_never_overlap(engine):
    folder = engine.folder
    engine.create(location=f"{folder}/a/t/").ok()
    (local(folder) / "alias").symlink_to(local(folder) / "a")
    before = engine.files()
    for rest in ("/a/t", "/a/t/inner", "/a", "/a/x/../t", "/alias/t", "//a/./t", "", "/.."):
        engine.create("u", location=folder + rest).refused(400, saying="overlaps")
    engine.create("u", location=f"file:{local(folder)}/a/t").refused(400, saying="overlaps")
    engine.create("u", properties={"write.data.path": f"{folder}/a/t/data"}).refused(400, saying="overlaps")
    assert engine.files() == before
    engine.create("u", location=f"{folder}/a/t2").ok()
    engine.drop().ok(204)
    engine.create("v", location=f"{folder}/a/t").ok()


def test_a_moved_table_keeps_the_folder_that_holds_its_data(engine):
    old, new = f"{engine.folder}/old", f"{engine.folder}/new"
    engine.create(location=old).ok()
    moved = engine.commit([*append(1), update("set-location", location=new)]).ok()
    assert moved["metadata-location"].startswith(f"{new}/metadata/")
    engine.create("u", location=old).refused(400, saying="overlaps")


def test_a_purge_deletes_only_the_tables_own_files(engine, tmp_path):
    (tmp_path / "precious").write_text("x")
    places = {name: f"{engine.folder}/{name}" for name in ("t", "t2", "kept")}
    for name, location in places.items():
        engine.create(name, location=location).ok()
    data = local(places["t"]) / "data"
    data.mkdir()
    (data / "rows.parquet").write_text("x")
    (data / "folder-link").symlink_to(tmp_path)
    (data / "file-link").symlink_to(tmp_path / "precious")
    engine.drop("kept", purge="False").ok(204)
    engine.drop(purge="true").ok(204)
    assert sorted(each.name for each in local(engine.folder).iterdir()) == ["kept", "t2"]
    assert (tmp_path / "precious").read_text() == "x"

    engine.create(location=places["t"]).ok()
    shutil.rmtree(local(places["t"]))
    local(places["t"]).symlink_to(local(places["t2"]))
    engine.drop(purge="true").refused(400, saying="link")
    assert engine.names() == ["t", "t2"]
    engine.load("t2").ok()


def test_a_missing_file_is_not_a_missing_table(engine):
    local(engine.create().ok()["metadata-location"]).unlink()
    for reply in (engine.load(), engine.commit([]), engine.api.post(engine.path("/tables/t/unregister"))):
        reply.refused(503, saying="cannot reach")
    engine.drop().ok(204)


def test_catalogs_stay_under_their_realms_roots_and_apart(start_server, tmp_path, durable_store):
    root = tmp_path / "lake"
    server = start_server(
        store=durable_store,
        settings=f'[storage]\nfile-roots = ["{root}"]\n',
        env={"EARMARK_BOOTSTRAP_CREDENTIALS": "default,root-id,root-secret-for-tests;other,id,a-secret-for-tests"},
    )
    api, other = server.api(), server.api(client_id="id", secret="a-secret-for-tests", realm="other")
    lake = api.create_catalog(location=f"file://{root}/a")
    for outside in (tmp_path / "lake2", root / "..", server.data):
        catalog_at(api, outside).refused(400, saying="file-roots")
    catalog_at(api, root / "b", allowedLocations=[str(tmp_path)]).refused(400, saying="file-roots")
    catalog_at(api, "s3://bucket/x", storageType="S3").refused(400, saying="storage.s3")
    catalog_at(api, root / "b", storageType="S3").refused(400, saying="storageType")
    catalog_at(api, root / "a/inner").refused(400, saying="overlaps")
    catalog_at(other, root / "b").refused(400, saying="file-roots")
    catalog_at(other, server.data / "warehouse/default.default/x").refused(400, saying="overlaps")

    lake.create_namespace("db")
    lake.create_table("db", "t")
    server.settings = ""
    engine = Engine(server.restart().api(lake.catalog))
    for reply in (engine.load(), engine.create("u"), engine.drop(purge="true")):
        reply.refused(503, saying="cannot reach the warehouse")
    assert engine.names() == ["t"]
