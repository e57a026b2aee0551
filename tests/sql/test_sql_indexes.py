"""Whichever way a query reads a system table, it gets the same rows; and a join is never a nested scan."""

import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.api import column_target, table_target
from support.sql import Sql

TABLES, COLUMNS = 40, 150


@pytest.fixture(scope="module")
def sql(server):
    api = server.api().create_catalog()
    chance = random.Random(4)
    targets = [api.create_namespace(levels) for levels in (["a"], ["b"], ["a", "b"])]
    for tag in ("x", "y", "z"):
        api.create_tag(tag, inherit=tag == "x")
    for number in range(TABLES):
        levels, name = targets[number % 3]["path"], f"t{number // 2}"
        columns = [f"c{number}_{each}" for each in range(COLUMNS)]
        targets += [api.create_table(levels, name, columns), *(column_target(levels, name, each) for each in columns)]
    changes = [
        {"op": "set", "tag": tag, "target": target, "values": [f"v{chance.randrange(3000)}"]}
        for target in targets
        for tag in ("x", "y", "z")
        if chance.random() < 0.4
    ]
    api.post(api.earmark("/batch"), {"changes": changes}).ok()
    sql = Sql(api)
    assert sql("SELECT count(*) FROM system.tag_references") == [[str(len(changes))]]
    assert sql("SELECT count(*) FROM system.tag_history WHERE action = 'set'") == [[str(len(changes))]]
    assert sql("SELECT count(*) FROM system.columns") == [[str(TABLES * COLUMNS)]]
    return sql


@pytest.fixture(scope="module")
def copy(sql):
    """The same rows in ordinary tables, as the judge."""
    database = sqlite3.connect(":memory:")
    database.execute("ATTACH ':memory:' AS system")
    for table in ("tags", "databases", "tables", "columns", "tag_references", "effective_tags"):
        rows = sql(f"SELECT * FROM system.{table}")
        columns = [f"`{each['name']}` {'INT' if 'Int' in each['type'] else 'TEXT'}" for each in sql.last["schema"]]
        database.execute(f"CREATE TABLE system.{table} ({', '.join(columns)})")
        database.executemany(f"INSERT INTO system.{table} VALUES ({', '.join('?' * len(columns))})", rows)
    yield database
    database.close()


def agree(sql, copy, query):
    expected = [[None if cell is None else str(cell) for cell in row] for row in copy.execute(query)]
    assert sorted(sql(query), key=str) == sorted(expected, key=str), query
    return expected


@pytest.mark.parametrize("table", ["tag_references", "effective_tags", "columns"])
def test_filters_give_what_a_scan_gives(sql, copy, table):
    chance = random.Random(table)
    cursor = copy.execute(f"SELECT * FROM system.{table}")
    rows, names = cursor.fetchall(), [each[0] for each in cursor.description]
    for _ in range(25):
        cells = [(name, cell) for name, cell in zip(names, chance.choice(rows), strict=True) if cell is not None]
        terms = [f"`{name}` = {cell!r}" for name, cell in chance.sample(cells, chance.randint(1, 3))]
        condition = chance.choice([" AND ", " AND ", " OR "]).join(terms)
        query = f"SELECT count(*), sum(length(`{names[1]}`)) FROM system.{table} WHERE {condition}"
        assert agree(sql, copy, query)[0][0] != "0"


# As nested scans, most of these would visit tens of millions of rows and run into the time limit.
@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) FROM system.tag_references a JOIN system.tag_references b ON a.tag_value = b.tag_value",
        "SELECT count(*) FROM system.columns c LEFT JOIN system.tag_references r ON r.column_name = c.name",
        "SELECT count(*) FROM system.columns a JOIN system.columns b ON a.field_id = b.position",
        """SELECT count(*) FROM system.columns c WHERE NOT EXISTS
           (SELECT 1 FROM system.effective_tags e WHERE e.column_name = c.name AND e.tag_name = 'x')""",
        """SELECT r.tag_name, count(*) FROM system.columns c LEFT JOIN system.tag_references r
           ON r.object_id = c.table_id AND r.column_name = c.name GROUP BY 1""",
        "SELECT t.name, count(*) FROM system.tables t JOIN system.tag_references r ON object_name = t.name GROUP BY 1",
        "SELECT g.name, count(*) FROM system.tags g LEFT JOIN system.tag_references r ON tag_name = g.name GROUP BY 1",
        "SELECT d.name, count(*) FROM system.databases d JOIN system.columns c ON c.database = d.name GROUP BY 1",
    ],
    ids=range(8),
)
def test_joins(sql, copy, query):
    assert agree(sql, copy, query)


def test_reads_go_on_past_a_chunk_of_objects(api):
    shop, count = api.create_namespace("shop"), 1100
    path = api.polaris("/namespaces/shop/generic-tables")
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda number: api.post(path, {"name": f"t{number}", "format": "csv"}).ok(), range(count)))
    api.create_tag("zone")
    changes = [
        {"op": "set", "tag": "zone", "target": table_target("shop", f"t{n}"), "values": ["a"]} for n in range(count)
    ]
    api.post(api.earmark("/batch"), {"changes": changes}).ok()
    for caller in (api, api.principal(("TABLE_READ_PROPERTIES", shop))):
        for rows in (
            "tables",
            "tables WHERE database = 'shop'",
            "effective_tags",
            "tag_references WHERE tag_value = 'a'",
        ):
            assert Sql(caller)(f"SELECT count(*), count(DISTINCT rowid) FROM system.{rows}") == [[str(count)] * 2]
