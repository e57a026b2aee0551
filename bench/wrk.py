"""Drives wrk: one thread, 32 connections."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from signal import SIGINT

SCRIPT = Path(__file__).with_name("requests.lua")


@dataclass
class Load:
    per_second: float = 0
    p50_ms: float = 0
    p99_ms: float = 0


@contextmanager
def running(url: str, job: str, tables: int, token: str, seconds: int, interrupt: bool = True) -> Iterator[Load]:
    """Keeps up a load of reads or writes during the block, and then fills in its figures. Any failure is an error."""
    command = [
        "wrk",
        "-t1",
        "-c32",
        f"-d{seconds}s",
        "--timeout",
        "60s",
        "-s",
        SCRIPT,
        url,
        "--",
        job,
        str(tables),
        token,
    ]
    load = Load()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield load
        finally:
            if interrupt:
                process.send_signal(SIGINT)
        result = json.loads(process.communicate()[0].splitlines()[-1])
    if result["failures"] or not result["requests"]:
        raise SystemExit(f"{result['failures']} of {result['requests']} {job} requests failed")
    load.per_second = result["requests"] / result["microseconds"] * 1e6
    load.p50_ms, load.p99_ms = result["p50"] / 1000, result["p99"] / 1000


def measure(url: str, job: str, tables: int, token: str, seconds: int) -> Load:
    with running(url, job, tables, token, seconds, interrupt=False) as load:
        return load
