"""Clients of several servers see one order of events."""

import http.client
import itertools
import math
import random
import time

import pytest
from support.api import address, table_target
from support.ledger import ACKNOWLEDGED, REFUSED, outcome_of, repeating
from support.linearizability import Operation, violation
from support.web import wait_until


class Registers:
    """The value of one tag on each of a few tables, and all that clients saw of them."""

    def __init__(self, api):
        self.histories = {"t0": [], "t1": []}
        self.values = itertools.count()
        api.create_tag("register")
        for table in self.histories:
            api.create_table("default", table)

    def write(self, api, table):
        value, start = str(next(self.values)), time.monotonic()
        outcome = outcome_of(lambda: api.assign("register", table_target("default", table), value))
        if outcome != REFUSED:
            end = time.monotonic() if outcome == ACKNOWLEDGED else math.inf
            self.histories[table].append(Operation("write", value, start, end))
        return outcome == ACKNOWLEDGED

    def read(self, api, table):
        start = time.monotonic()
        try:
            reply = api.get(api.polaris("/object-tags"), params=address(table_target("default", table)))
        except (OSError, http.client.HTTPException):
            return False
        if reply.status == 503:
            return False
        value = next((each["values"][0] for each in reply.ok()["object-tags"]), None)
        self.histories[table].append(Operation("read", value, start, time.monotonic()))
        return True

    def clients(self, writing, reading):
        def client(operation, api, chance):
            return lambda: operation(api, chance.choice(list(self.histories))) or time.sleep(0.02)

        work = [(self.write, api) for api in writing] + [(self.read, api) for api in reading]
        return repeating([client(*each, random.Random(seed)) for seed, each in enumerate(work)])

    def await_more(self, count):
        """Of reads, and of acknowledged writes."""

        def done(kind):
            return sum(each.kind == kind and each.end < math.inf for ops in self.histories.values() for each in ops)

        goals = {kind: done(kind) + count for kind in ("read", "write")}
        wait_until(lambda: all(done(kind) >= goal for kind, goal in goals.items()), "more operations")

    def violations(self):
        return [found for history in self.histories.values() if (found := violation(history))]


def linearizable_by_search(history, value=None):
    """Tries every order."""
    if all(each.end == math.inf for each in history):
        return True
    first_end = min(each.end for each in history)
    return any(
        linearizable_by_search([other for other in history if other is not each], each.value)
        for each in history
        if each.start < first_end and (each.kind == "write" or each.value == value)
    )


def test_the_checker_agrees_with_exhaustive_search():
    chance = random.Random(1)
    verdicts = []
    for _ in range(3000):
        kinds = [("write", value) for value in range(3)] + [("read", chance.choice([None, 0, 1, 2])) for _ in range(3)]
        history = []
        for kind, value in kinds:
            start = chance.random()
            unknown = kind == "write" and chance.random() < 0.2
            history.append(Operation(kind, value, start, math.inf if unknown else start + chance.random() / 2))
        verdicts.append(violation(history) is None)
        assert verdicts[-1] == linearizable_by_search(history), history
    assert 300 < sum(verdicts) < 2700


@pytest.mark.parametrize("cache", ["256MiB", "4KiB"])
def test_two_servers_with_faults(start_server, database, proxy, cache):
    first = start_server(store=proxy.url(database), flags=["--cache-size", cache])
    second = start_server(store=database, data=first.data, flags=["--cache-size", cache])
    here, there = first.api(), second.api()
    there.token = here.token
    registers = Registers(here)
    with registers.clients([here, there], [here, there] * 2):
        for moment in ("before", "after"):
            registers.await_more(30)
            proxy.at_commit = moment
            wait_until(lambda: proxy.at_commit is None)
        for fault in (proxy.cut, second.kill, second.start):
            registers.await_more(30)
            fault()
        registers.await_more(60)
    assert registers.violations() == []


@pytest.mark.parametrize("cache", ["256MiB", "4KiB"])
def test_the_embedded_store_across_a_kill(start_server, cache):
    server = start_server(store="sqlite", flags=["--cache-size", cache])
    api = server.api()
    registers = Registers(api)
    with registers.clients([api] * 2, [api] * 3):
        registers.await_more(60)
        server.kill()
        server.start()
        registers.await_more(60)
    assert registers.violations() == []


def test_the_checker_fails_without_the_freshness_check(start_server, database, proxy):
    writer = start_server(store=database)
    registers = Registers(writer.api())
    reader = start_server(store=proxy.url(database), data=writer.data).api()
    assert all(registers.read(reader, table) for table in [*registers.histories] * 2)
    proxy.stale = True
    with registers.clients([writer.api()], [reader]):
        registers.await_more(20)
    assert registers.violations()
