"""Writers that remember what they were told, so that a store can be audited after a fault."""

import collections
import contextlib
import http.client
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from support.api import column_target
from support.web import wait_until

COLUMNS = ["a", "b", "c"]
ACKNOWLEDGED, REFUSED, UNKNOWN = "acknowledged", "refused", "unknown"


def outcome_of(request):
    """503 promises that nothing was done. 500 and a lost connection promise nothing."""
    try:
        reply = request()
    except (OSError, http.client.HTTPException):
        return UNKNOWN
    assert reply.status < 300 or reply.status in (500, 503), reply
    return {500: UNKNOWN, 503: REFUSED}.get(reply.status, ACKNOWLEDGED)


@contextlib.contextmanager
def repeating(steps):
    """Runs each step again and again on a thread of its own until the block ends."""
    done = threading.Event()

    def loop(step):
        while not done.is_set():
            step()

    with ThreadPoolExecutor(len(steps)) as pool:
        running = [pool.submit(loop, step) for step in steps]
        try:
            yield
        finally:
            done.set()
            for each in running:
                each.result()


class Ledger:
    """Each writer owns a table, and with each batch sets all its columns to its next number."""

    def __init__(self, api, writers=4):
        self.api = api
        self.outcomes = {f"t{number}": [] for number in range(writers)}
        self.cursor, self.logged = None, collections.Counter()
        api.create_tag("round")
        api.create_namespace("ledger")
        for table in self.outcomes:
            api.create_table("ledger", table, COLUMNS)

    def write(self, table="t0"):
        outcomes = self.outcomes[table]
        change = {"op": "set", "tag": "round", "values": [str(len(outcomes))]}
        changes = [change | {"target": column_target("ledger", table, column)} for column in COLUMNS]
        outcomes.append(outcome_of(lambda: self.api.post(self.api.earmark("/batch"), {"changes": changes})))
        if outcomes[-1] != ACKNOWLEDGED:
            time.sleep(0.02)
        return outcomes[-1]

    def load(self):
        return repeating([lambda table=table: self.write(table) for table in self.outcomes])

    def count(self, outcome):
        return sum(outcomes.count(outcome) for outcomes in self.outcomes.values())

    def await_more(self, count, outcome=ACKNOWLEDGED):
        goal = self.count(outcome) + count
        wait_until(lambda: self.count(outcome) >= goal, f"{count} more {outcome} writes")

    def audit(self, api=None):
        """History holds all of every acknowledged batch, none of a refused one, and agrees with the tags."""
        api = api or self.api
        while True:
            page = api.get(api.earmark("/changes"), params={"after": self.cursor, "tag": "round"}).ok()
            self.cursor = page["next"]
            if not page["changes"]:
                break
            sets = [each for each in page["changes"] if each["action"] == "set"]
            self.logged.update((each["target"]["path"][-1], int(each["new-values"][0])) for each in sets)
        allowed = {ACKNOWLEDGED: [len(COLUMNS)], REFUSED: [0], UNKNOWN: [0, len(COLUMNS)]}
        for table, outcomes in self.outcomes.items():
            expected = {}
            for number, outcome in enumerate(outcomes):
                assert self.logged[table, number] in allowed[outcome], f"{outcome} write {number} to {table}"
                if self.logged[table, number]:
                    expected = {"round": str(number)}
            for column in COLUMNS:
                assert api.tags_of(column_target("ledger", table, column)) == expected
