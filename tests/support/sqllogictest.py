"""A runner for the sqllogictest format, as Databend writes it.

Records are parted by blank lines: `statement ok`, `statement error CODE [TEXT]`, `query error CODE [TEXT]`, or
`query TYPES [rowsort]` with its rows after `----`. A cell is NULL, (empty) or its text; <slt:ignore> matches anything.
"""

import re

from support.sql import SqlError


def records(text):
    """Yields each record's line number, the words of its first line, its SQL and its expected lines."""
    block = []
    for number, line in enumerate([*text.splitlines(), ""], 1):
        if line.strip() and (block or not line.startswith("#")):
            block.append(line)
        elif block:
            body = block[1:]
            rule = body.index("----") if "----" in body else len(body)
            yield number - len(block), block[0].split(maxsplit=3), "\n".join(body[:rule]), body[rule + 1 :]
            block = []


def _line(row):
    return " ".join("NULL" if cell is None else cell or "(empty)" for cell in row)


def _matches(expected, line):
    parts = " ".join(expected.split()).split("<slt:ignore>")
    return re.fullmatch(".*".join(map(re.escape, parts)), " ".join(line.split()))


def _check(sql, head, statement, expected):
    assert head[0] in ("statement", "query"), f"unknown record {head[0]}"
    if head[1] == "error":
        sql.fails(statement, int(head[2]), *head[3:])
        return
    rows = sql(statement)
    if head[0] == "query":
        assert len(sql.last["schema"]) == len(head[1]), f"got the columns {sql.last['schema']}"
        lines = sorted(map(_line, rows)) if "rowsort" in head else list(map(_line, rows))
        assert len(lines) == len(expected) and all(map(_matches, expected, lines)), "got\n" + "\n".join(lines)


def run(sql, text):
    """Returns how many records ran, and a description of each that failed."""
    count, failures = 0, []
    for line, head, statement, expected in records(text):
        count += 1
        try:
            _check(sql, head, statement, expected)
        except (AssertionError, SqlError) as error:
            failures.append(f"line {line}: {statement}\n{error}")
    return count, failures
