"""Every route that the server has, as nobody, as a dropped principal, and as a principal with no grants."""

import re

import pytest
from support.api import MANAGEMENT, column_target, schema_of, unique
from support.probes import revision, view_definition
from support.server import Server
from support.web import wait_until

# Whatever a request never names holds this word, so a reply that holds it has given something away.
SECRET = "confidential"
OPEN = {"/healthz", "/readyz", "/metrics", "/api/catalog/v1/oauth/tokens"}
TARGET = column_target("shop", "buyers", "mail")
COMMIT = {"requirements": [], "updates": [{"action": "set-properties", "updates": {"a": "b"}}]}
PROPERTIES = {"currentEntityVersion": 1, "properties": {"a": "b"}}


def moved(name):
    return {"source": {"namespace": ["shop"], "name": name}, "destination": {"namespace": ["shop"], "name": "new"}}


def bodies(scene):
    """A sound body for each route that takes one, by the end of its pattern. The first that fits is used."""
    return {
        "/catalogs": {"catalog": {"name": "new", "type": "INTERNAL"}},
        "/catalogs/{}": PROPERTIES,
        "/principals": {"principal": {"name": "new"}},
        "/principals/{}": PROPERTIES,
        "/rotate": {},
        "/reset": {},
        "/principals/{}/principal-roles": {"principalRole": {"name": "service_admin"}},
        "/principal-roles": {"principalRole": {"name": "new"}},
        "/principal-roles/{}": PROPERTIES,
        "/principal-roles/{}/catalog-roles/{}": {"catalogRole": {"name": "catalog_admin"}},
        "/catalog-roles": {"catalogRole": {"name": "new"}},
        "/catalog-roles/{}": PROPERTIES,
        "/grants": {"grant": {"type": "catalog", "privilege": "TAG_READ"}},
        "/namespaces": {"namespace": ["new"]},
        "/properties": {"updates": {"a": "b"}},
        "/tables": {"name": "new", "schema": schema_of(["id"])},
        "/tables/rename": moved("buyers"),
        "/tables/{}": COMMIT,
        "/tables/{}/metrics": {"report-type": "commit-report", "table-name": "shop.buyers", "metrics": {}},
        "/transactions/commit": {"table-changes": [COMMIT | {"identifier": moved("buyers")["source"]}]},
        "/register": {"name": "new", "metadata-location": scene.metadata_file},
        "/register-view": {"name": "new", "metadata-location": scene.metadata_file},
        "/views": view_definition("shop", "new"),
        "/views/rename": moved("recent"),
        "/views/{}": COMMIT,
        "/generic-tables": {"name": "new", "format": "delta"},
        "/tags": {"name": "new", "any-value": True},
        "/tags/{}": {"current-tag-version": scene.version, "comment": "new"},
        "/mappings": {"target": TARGET},
        "/undrop": {},
        "/unregister": {},
        "/batch": {"changes": [{"op": "unset", "tag": "pii", "target": TARGET}]},
        "/search": {},
        "/sync": {},
        "/v1/query": {"sql": "SELECT * FROM system.tag_references", "session": {"catalog": scene.catalog}},
        "/v1/session/login": {},
        "/v1/session/logout": {},
        "/v1/session/heartbeat": {},
        "/import": {},
        "/final": {},
        "/kill": {},
    }


@pytest.fixture(scope="module")
def mirroring(server, tmp_path_factory):
    """A server whose catalog `mirrored` follows one with the names that the requests use."""
    upstream = server.api().create_catalog()
    upstream.create_namespace("shop"), upstream.create_namespace(SECRET)
    upstream.create_table("shop", "buyers", ["mail", SECRET]), upstream.create_view("shop", "recent", [SECRET])
    settings = f"""
        [[mirror]]
        catalog = "mirrored"
        uri = "{server.url}/api/catalog"
        warehouse = "{upstream.catalog}"
        token = "{upstream.token}"
        """
    with Server(tmp_path_factory.mktemp("server"), settings=settings) as running:
        mirror = running.api("mirrored")
        wait_until(lambda: "synced-at" in mirror.get(mirror.earmark("/mirror")).json, "the first sync")
        yield running


@pytest.fixture(scope="module")
def scene(mirroring):
    """Root's client of a catalog with one of everything, named as the requests will name it, and more that is not."""
    root = mirroring.api().create_catalog(owner=SECRET)
    root.create_catalog(unique(SECRET))
    root.version = root.create_tag("pii", comment=SECRET)["version"]
    for tag in [SECRET, f"{SECRET}_dropped"]:
        root.create_tag(tag)
    root.delete(root.polaris(f"/tags/{SECRET}_dropped")).ok()
    targets = [{"type": "catalog"}, root.create_namespace("shop"), root.create_namespace(SECRET), TARGET]
    targets += [root.create_table("shop", name, ["mail", SECRET]) for name in ["buyers", SECRET]]
    targets += [root.create_view("shop", name, [SECRET]) for name in ["recent", f"{SECRET}_view"]]
    root.post(root.polaris("/namespaces/shop/generic-tables"), {"name": "files", "format": SECRET}).ok()
    for target in targets:
        root.assign("pii", target, SECRET).ok()
    root.metadata_file = root.get(root.table_path("shop", "buyers")).ok()["metadata-location"]
    root.other = root.principal(("TAG_READ", SECRET))
    root.principal(name=unique(SECRET))
    return root


def requests(scene):
    """The method, pattern and arguments of one or two requests for each route that is not open."""
    names = {
        **dict.fromkeys(["catalog", "catalogName", "prefix"], scene.catalog),
        **dict.fromkeys(["principalRoleName", "catalogRoleName"], scene.other.role),
        "principalName": scene.other.name,
        "namespace": "shop",
        "table": "buyers",
        "view": "recent",
        "generic-table": "files",
        "tag": "pii",
    }
    queries = {
        "/config": [{"warehouse": scene.catalog}],
        "/object-tags": [{}, {"namespace": "shop", "target-name": "buyers", "column": "mail", "view": "effective"}],
        "/table-tags": [{"namespace": "shop", "target-name": "buyers"}],
        "/coverage": [{"tag": "pii"}],
        "/changes": [{}, {"tag": "pii"}, {"namespace": "shop", "target-name": "buyers"}],
    }
    for route in scene.server.routes():
        if route["auth"] == "open":
            continue
        method, pattern = route["method"], re.sub(r"\{.*?\}", "{}", route["pattern"])
        path = re.sub(r"\{(.*?)\}", lambda found: names.get(found[1], "0"), route["pattern"])
        if "/mirror" in pattern:
            path = path.replace(scene.catalog, "mirrored")
        options = {}
        if method in ("POST", "PUT"):
            fitting = [body for end, body in bodies(scene).items() if pattern.endswith(end)]
            assert fitting, f"add a body for {method} {route['pattern']}"
            options["json"] = fitting[0] | ({"values": ["v"]} if (method, pattern[-9:]) == ("PUT", "/mappings") else {})
        if pattern.endswith("/import"):
            options = {
                "body": "namespace,table,tag,value\nshop,buyers,pii,v\n",
                "headers": {"Content-Type": "text/csv"},
            }
        for params in queries.get(pattern[pattern.rindex("/") :], [{}]):
            yield method, path, options | {"params": params}


def test_only_health_metrics_the_token_route_and_the_console_are_open(server):
    open_routes = [route for route in server.routes() if route["auth"] == "open"]
    assert {route["pattern"] for route in open_routes} >= OPEN
    for route in open_routes:
        if route["pattern"] not in OPEN:
            assert route["method"] in ("GET", "HEAD") and not route["pattern"].startswith(("/api", "/v1")), route


@pytest.mark.parametrize("who", ["no token", "a made-up token", "a dropped principal"])
def test_every_other_route_answers_401(scene, who):
    user = scene.principal("CATALOG_MANAGE_CONTENT", "CATALOG_MANAGE_ACCESS")
    scene.delete(f"{MANAGEMENT}/principals/{user.name}").ok()
    client = scene.server.client({"no token": None, "a made-up token": "a.b.c"}.get(who, user.token))
    before = revision(scene)
    replies = {(method, path): client.request(method, path, **options) for method, path, options in requests(scene)}
    assert len(replies) > 70
    assert {request: reply for request, reply in replies.items() if reply.status != 401} == {}
    assert revision(scene) == before


def test_a_principal_with_no_grants_gets_no_data_and_changes_nothing(scene):
    user, before = scene.principal(), revision(scene)
    faults = []
    for method, path, options in requests(scene):
        reply = user.request(method, path, **options)
        # A 400 would mean that the request never got as far as the check.
        if reply.status not in (200, 403, 404) or SECRET in reply.text or revision(scene) != before:
            faults.append((method, path, reply))
    assert faults == []


def test_a_mirror_gives_no_more_of_its_upstream(scene):
    user, shown_to_root = scene.principal(), 0
    for method, path, options in requests(scene):
        if method == "GET":
            mirrored = path.replace(scene.catalog, "mirrored")
            assert SECRET not in user.get(mirrored, **options).text, mirrored
            shown_to_root += "/namespaces" in path and SECRET in scene.get(mirrored, **options).text
    assert shown_to_root >= 3


def test_the_same_reads_do_show_root_the_data(scene):
    reads = [scene.get(path, **options) for method, path, options in requests(scene) if method == "GET"]
    assert sum(SECRET in reply.text for reply in reads) > 20


@pytest.mark.parametrize("source", ["TAGS", "CATALOGS", "DATABASES", "TABLES FROM shop", "GRANTS"])
def test_sql_listings_show_no_more(scene, source):
    assert SECRET in scene.sql(f"SHOW {source}").text
    assert SECRET not in scene.principal().sql(f"SHOW {source}").text
