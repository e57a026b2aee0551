"""Many clients at once, some of which hang up at any moment, on a server that is then stopped under them."""

import contextlib
import http.client
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

from support.api import catalog_target
from support.web import wait_until
from support.wire import Wire, head


def test_clients_that_hang_up_disturb_nobody(start_server, durable_store):
    server = start_server(store=durable_store, flags=["--threads", "3"])
    api = server.api()
    writers = [f"tag{index}" for index in range(4)]
    for tag in ["noise", *writers]:
        api.create_tag(tag)
    acknowledged = dict.fromkeys(writers, 0)
    stopping = threading.Event()

    def until_stopped(work):
        try:
            work()
        except (OSError, http.client.HTTPException):
            assert stopping.is_set()

    def write(tag):
        while True:
            value = acknowledged[tag] + 1
            api.assign(tag, catalog_target(), str(value)).ok()
            acknowledged[tag] = value
            assert api.tags_of(catalog_target())[tag] == str(value)

    def hang_up(seed):
        chance = random.Random(seed)
        while not stopping.is_set():
            body = json.dumps({"target": catalog_target(), "values": ["x"]}).ljust(chance.choice([0, 70_000])).encode()
            request = head("PUT", api.polaris("/tags/noise/mappings"), f"Content-Length: {len(body)}", token=api.token)
            request = (request + body + head("GET", api.polaris("/object-tags"), token=api.token)) * 2
            Wire(server, request[: chance.choice([len(request), chance.randrange(len(request))])]).close()
            stopping.wait(0.005)

    with ThreadPoolExecutor(6) as pool, contextlib.ExitStack() as stack:
        stack.callback(server.stop)
        stack.callback(stopping.set)
        jobs = [pool.submit(until_stopped, lambda tag=tag: write(tag)) for tag in writers]
        jobs += [pool.submit(until_stopped, lambda seed=seed: hang_up(seed)) for seed in range(2)]
        wait_until(lambda: min(acknowledged.values()) >= 60 or any(job.done() for job in jobs), seconds=300)
    for job in jobs:
        job.result()

    # Draining answers every write that it took, so the store holds exactly what was acknowledged.
    stored = server.start().api().tags_of(catalog_target())
    assert {tag: int(stored[tag]) for tag in writers} == acknowledged
