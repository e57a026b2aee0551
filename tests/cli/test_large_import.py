"""Run with `pytest -m opt_in -s`, which shows the figures; Linux only."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from support.api import column_target
from support.server import BINARY

TABLES, COLUMNS, GIB_IN_KIB = 10_000, 100, 1024 * 1024


@pytest.mark.opt_in
def test_a_million_rows_import_in_one_transaction_within_1_gib(start_server, tmp_path):
    server = start_server()
    api = server.api()
    api.create_namespace("warehouse")
    api.create_tag("sensitivity", ["public", "confidential"])
    columns = [f"column_{number}" for number in range(COLUMNS)]
    path = tmp_path / "million.csv"
    with path.open("w") as file:
        file.write("namespace,table,column,tag,value\n")
        for number in range(TABLES):
            api.create_table("warehouse", f"table_{number}", columns)
            file.writelines(f"warehouse,table_{number},{column},sensitivity,confidential\n" for column in columns)
    first = column_target("warehouse", "table_0", columns[0])
    last = column_target("warehouse", f"table_{TABLES - 1}", columns[-1])

    started, reads_before_commit, slowest = time.monotonic(), 0, 0.0
    with (tmp_path / "result").open("w") as out:
        client = subprocess.Popen([BINARY, "import", path, "--format", "json"], env=api.environment(), stdout=out)
    while not (ended := os.wait4(client.pid, os.WNOHANG))[0]:
        asked = time.monotonic()
        if api.tags_of(first):
            assert api.tags_of(last)
        else:
            reads_before_commit += 1
        slowest = max(slowest, time.monotonic() - asked)
        time.sleep(0.05)
    seconds = time.monotonic() - started
    client.returncode = os.waitstatus_to_exitcode(ended[1])

    client_kib = ended[2].ru_maxrss
    server_kib = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1])
    print(f"\n{seconds:.1f} s; peak memory: client {client_kib // 1024} MiB, server {server_kib // 1024} MiB")
    print(f"{reads_before_commit} reads before the commit; the slowest read took {slowest * 1000:.0f} ms")
    assert client.returncode == 0
    assert json.loads((tmp_path / "result").read_text())["added"] == TABLES * COLUMNS
    assert api.tags_of(last) == {"sensitivity": "confidential"}
    assert max(client_kib, server_kib) < GIB_IN_KIB
    assert slowest < seconds / 4, "a read waited for the import"
