"""Each limit at its default, just within and just past it, on a server whose memory is capped."""

import json

import pytest
from support.api import catalog_target
from support.server import BINARY, Server
from support.wire import Wire, chunked, head

KIB, MIB = 1024, 1024 * 1024
TAG = b'{"name": "pii", "any-value": true}'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    # A sanitizer maps terabytes of its own. Threads' stacks count too, so the cap is above the real use.
    sanitized = b"__sanitizer_" in BINARY.read_bytes()
    cap = [] if sanitized else ["prlimit", f"--data={1536 * MIB}"]
    with Server(tmp_path_factory.mktemp("capped"), wrapper=cap) as running:
        yield running


def try_tag(api, **fields):
    return api.post(api.polaris("/tags"), {"name": "tried", **{k.replace("_", "-"): v for k, v in fields.items()}})


def test_value(api):
    api.create_tag("note")
    api.assign("note", catalog_target(), "é" * 1000).ok()
    api.assign("note", catalog_target(), "é" * 1000 + "x").refused(400, saying="2000")
    assert api.tags_of(catalog_target()) == {"note": "é" * 1000}


def test_name(api):
    api.create_tag("n" * 255)
    api.create_namespace("n" * 255)
    api.create_table("n" * 255, "n" * 255)
    try_tag(api, name="n" * 256, any_value=True).refused(400, saying="255")
    api.post(api.iceberg("/namespaces"), {"namespace": ["n" * 256]}).refused(400, saying="255")


def test_comment(api):
    try_tag(api, comment="c" * (16 * KIB + 1), any_value=True).refused(400, saying="16384")
    try_tag(api, comment="c" * 16 * KIB, any_value=True).ok()


def test_namespace_depth(api):
    for depth in range(1, 33):
        api.create_namespace(["n"] * depth)
    api.post(api.iceberg("/namespaces"), {"namespace": ["n"] * 33}).refused(400, saying="32")


def test_allowed_values(api):
    values = [str(index) for index in range(10_001)]
    try_tag(api, allowed_values=values).refused(400, saying="10000")
    try_tag(api, allowed_values=values[1:]).ok()


@pytest.mark.parametrize("extra", [0, 1, 10 * MIB])
def test_headers(server, extra):
    padding = 64 * KIB - len(head("GET", "/healthz", "X: ")) + extra
    with Wire(server, head("GET", "/healthz", "X: " + "x" * padding)) as wire:
        if extra:
            wire.reply().refused(431, saying="65536 bytes (max-header-size)")
        else:
            wire.reply().ok()


def test_body(server, api):
    api.post(api.polaris("/tags"), body=TAG.ljust(16 * MIB + 1)).refused(413, saying="16777216 bytes (max-body-size)")
    start = head("POST", api.polaris("/tags"), "Transfer-Encoding: chunked", token=api.token)
    with Wire(server, start + chunked(TAG.ljust(16 * MIB), b" ")) as wire:
        wire.reply().refused(413, saying="max-body-size")
    api.post(api.polaris("/tags"), body=TAG.ljust(16 * MIB)).ok()


def test_batch_body(server, api):
    with Wire(server, head("POST", api.earmark("/batch"), f"Content-Length: {256 * MIB + 1}", token=api.token)) as wire:
        wire.reply().refused(413, saying="268435456 bytes (max-batch-size)")
    assert api.post(api.earmark("/batch"), body=b'{"changes": []}'.ljust(256 * MIB)).ok()["added"] == 0


@pytest.mark.optimised
def test_batch_changes(api):
    api.create_tag("t")
    change = b'{"op":"unset","tag":"t","target":{"type":"catalog"}}'

    def batch(count):
        return api.post(api.earmark("/batch"), body=b'{"changes":[' + b",".join([change] * count) + b"]}")

    assert batch(1_000_000).ok()["unchanged"] == 1_000_000
    reply = batch(1_000_001)
    assert reply.status in (400, 413)
    assert "1000000" in reply.text


def test_json_nesting(api):
    def nested(depth):
        return f'{{"namespace": ["n"], "unknown": {"[" * (depth - 1)}{"]" * (depth - 1)}}}'

    api.post(api.iceberg("/namespaces"), body=nested(101)).refused(400, saying="100")
    api.post(api.iceberg("/namespaces"), body=nested(100)).ok()


def test_iceberg_type_nesting(api):
    def table(depth):
        kind = "int"
        for level in range(depth):
            kind = {"type": "list", "element-id": level + 2, "element": kind, "element-required": False}
        schema = {"type": "struct", "fields": [{"id": 1, "name": "c", "required": False, "type": kind}]}
        return api.post(api.iceberg("/namespaces/n/tables"), {"name": f"t{depth}", "schema": schema})

    api.create_namespace("n")
    table(101).refused(400, saying="100")
    table(90).ok()
    api.get(api.table_path("n", "t90")).ok()


def test_yaml_nesting(api, tmp_path):
    file = tmp_path / "tags.yaml"
    file.write_text("tags: " + "[" * 101 + "]" * 101)
    assert "100" in api.cli("plan", file, status=1).stderr
    file.write_text("tags: " + "[" * 98 + "]" * 98)
    assert "100" not in api.cli("plan", file, status=1).stderr.replace(str(file), "")


def sql_error(api, statement):
    return json.dumps(api.sql(statement).json["error"])


def test_sql_nesting(api):
    assert "100" in sql_error(api, "SELECT " + "(" * 101 + "1" + ")" * 101)
    assert "100" in sql_error(api, "SELECT " + "(" * 100_000)
    assert api.sql("SELECT " + "(" * 80 + "7" + ")" * 80).ok()["data"] == [["7"]]


def test_select_time_and_memory(start_server):
    api = start_server(flags=["--max-select-time", "1s"]).api()
    counting = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n {}) "
    assert "max-select-time" in sql_error(api, counting.format("") + "SELECT count(*) FROM n")
    api = start_server(flags=["--max-select-memory", "8MiB"]).api()
    wide = "SELECT count(DISTINCT i || '" + "x" * 1000 + "') FROM n"
    assert api.sql(counting.format("WHERE i < 200") + wide).ok()["data"] == [["200"]]
    assert "max-select-memory" in sql_error(api, counting.format("") + wide)


def test_limits_follow_their_settings(start_server):
    settings = """
        max-name-size = 20
        max-comment-size = 5
        max-namespace-depth = 1
        max-allowed-values = 2
        max-header-size = "2KiB"
        max-body-size = "2KiB"
        max-batch-size = "3KiB"
        max-batch-changes = 1
        max-nesting = 8
    """
    api = start_server(settings=settings).api()
    try_tag(api, name="n" * 21, any_value=True).refused(400, saying="20")
    try_tag(api, comment="sixsix", any_value=True).refused(400, saying="5")
    try_tag(api, allowed_values=["a", "b", "c"]).refused(400, saying="2")
    api.post(api.iceberg("/namespaces"), {"namespace": ["default", "n"]}).refused(400, saying="1")
    api.get("/healthz", headers={"X": "x" * 2048}).refused(431)
    api.post(api.polaris("/tags"), body=TAG.ljust(2049)).refused(413)
    api.post(api.polaris("/tags"), body="[" * 9).refused(400, saying="8")
    api.post(api.polaris("/tags"), body=TAG.ljust(2048)).ok()
    change = {"op": "unset", "tag": "pii", "target": catalog_target()}
    api.post(api.earmark("/batch"), body=json.dumps({"changes": [change]}).ljust(3072)).ok()
    api.post(api.earmark("/batch"), body=json.dumps({"changes": [change]}).ljust(3073)).refused(413)
    assert api.post(api.earmark("/batch"), {"changes": [change] * 2}).status in (400, 413)
