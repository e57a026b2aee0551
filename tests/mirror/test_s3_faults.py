"""A warehouse on a scripted S3 that is busy, pages its listings, and is loose about prefixes."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pytest
from support.api import schema_of
from support.web import wait_until


class Bucket(BaseHTTPRequestHandler):
    """The server holds `keys`, the statuses to answer the next writes with, and whether it deletes in bulk."""

    def log_message(self, *_):
        pass

    def serve(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        well_signed = (
            self.headers["x-amz-content-sha256"] == hashlib.sha256(body).hexdigest()
            and "x-amz-security-token" in self.headers["Authorization"]
            and list(query) == sorted(query)
            and url.query == urlencode(query, quote_via=quote)
        )
        status, reply = (
            self.answer(unquote(url.path).removeprefix("/lake/"), query, body) if well_signed else (403, b"")
        )
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_PUT = do_POST = do_DELETE = serve

    def answer(self, key, query, body):
        keys = self.server.keys
        if self.command == "PUT":
            if self.server.write_faults:
                return self.server.write_faults.pop(0), b"<Error><Code>SlowDown</Code><Id>the-key-id</Id></Error>"
            keys[key] = body
        elif self.command == "DELETE":
            keys.pop(key, None)
        elif self.command == "POST":
            if not self.server.bulk:
                return 501, b""
            for each in ElementTree.fromstring(body).iter("Key"):
                keys.pop(each.text, None)
            return 200, b"<DeleteResult/>"
        elif "list-type" in query:
            prefix, after = query["prefix"].rstrip("/"), query.get("continuation-token", "")
            found = sorted(each for each in keys if each.startswith(prefix) and each > after)
            page = "".join(f"<Contents><Key>{escape(each)}</Key></Contents>" for each in found[:3])
            if len(found) > 3:
                page += f"<IsTruncated>true</IsTruncated><NextContinuationToken>{escape(found[2])}"
                page += "</NextContinuationToken>"
            return 200, f"<ListBucketResult>{page}</ListBucketResult>".encode()
        else:
            return (200, keys[key]) if key in keys else (404, b"")
        return 200, b""


@pytest.fixture
def s3():
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.keys, server.write_faults, server.bulk = {}, [], True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def lake(s3, start_server):
    settings = f"""[[storage.s3]]
        prefix = "s3://lake/"
        endpoint = "http://127.0.0.1:{s3.server_port}"
        path-style = true
        access-key-id = "the-key-id"
        secret-access-key = "the-secret"
        session-token = "the-session"
    """
    api = start_server(settings=settings).api().create_catalog(location="s3://lake/wh")
    api.create_namespace("s")
    return api


def test_a_busy_store_is_tried_again_but_not_for_ever(s3, lake):
    s3.write_faults = [503, 500]
    lake.create_table("s", "t")
    assert len(s3.keys) == 1
    s3.write_faults = [503] * 10
    reply = lake.post(lake.iceberg("/namespaces/s/tables"), {"name": "u", "schema": schema_of(["id"])})
    reply.refused(503, saying="SlowDown")
    assert len(s3.write_faults) == 6 and "the-key-id" not in reply.text
    lake.get(lake.table_path("s", "u")).refused(404)


@pytest.mark.parametrize("bulk", [True, False])
def test_a_purge_takes_every_page_under_the_table_and_nothing_else(s3, lake, bulk):
    s3.bulk = bulk
    lake.create_table("s", "t")
    folder = lake.get(lake.table_path("s", "t")).ok()["metadata"]["location"].removeprefix("s3://lake/")
    kept = {f"{folder}-other/data", f"{folder}/../escapes"}
    s3.keys |= dict.fromkeys([*kept, *[f"{folder}/data/ü +<{i}>&" for i in range(10)]], b"")
    lake.delete(lake.table_path("s", "t"), params={"purgeRequested": "true"}).ok()
    wait_until(lambda: set(s3.keys) == kept, "the purge")


@pytest.mark.parametrize(
    ("lines", "saying"),
    [
        ('endpoint = "http://127.0.0.1:1"', "access-key-id"),
        ('endpoint = "ftp://127.0.0.1:1"\naccess-key-id = "k"\nsecret-access-key = "hush"', "endpoint"),
        ('endpoint = "http://127.0.0.1:1"\nregion = "a:b"\naccess-key-id = "k"\nsecret-access-key = "hush"', "region"),
    ],
)
def test_a_bad_entry_stops_the_server_from_starting(make_server, lines, saying):
    log = make_server(settings=f'[[storage.s3]]\nprefix = "s3://lake/"\n{lines}\n').refusal()
    assert saying in log and "hush" not in log
