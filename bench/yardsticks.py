"""What the job costs without Earmark: PostgreSQL alone, in one prepared statement, and nginx with a constant."""

import re
import subprocess
from pathlib import Path

import wrk
from support.ports import reserve_port
from support.postgres import Cluster, programs
from support.web import wait_until

SCHEMA = """
CREATE TABLE objects (id bigint PRIMARY KEY, parent bigint, name text, columns text[], UNIQUE (parent, name));
CREATE TABLE tags (id bigint PRIMARY KEY, name text UNIQUE, allowed text[]);
CREATE TABLE marks (object bigint, field int, tag bigint, value text, PRIMARY KEY (object, field, tag));
INSERT INTO tags SELECT n, 'tag' || n, ARRAY['v0', 'v1', 'v2', 'v3', 'v4'] FROM generate_series(0, 49) n;
INSERT INTO objects
  SELECT 100 + n, 1, 'd' || n, NULL::text[] FROM generate_series(0, 99) n
  UNION ALL SELECT 1000 + n, 100 + n / 10, 's' || n % 10, NULL FROM generate_series(0, 999) n
  UNION ALL SELECT 2000 + n, 1000 + n % 1000, 't' || n, ARRAY(SELECT 'c' || generate_series(1, 20))
    FROM generate_series(0, {last}) n;
INSERT INTO marks
  SELECT 1, 0, 0, 'v0'
  UNION ALL SELECT 100 + n, 0, 1, 'v' || n % 5 FROM generate_series(0, 99) n
  UNION ALL SELECT 1000 + n, 0, 2, 'v' || n % 5 FROM generate_series(0, 999) n
  UNION ALL SELECT 2000 + n, greatest(k, 0), CASE WHEN k > 0 THEN 4 + (n + k) % 46 ELSE 3 + k END, 'v' || n % 5
    FROM generate_series(0, {last}) n, generate_series(-1, 8) k;
CREATE INDEX ON marks (tag, value, object, field);
"""
PICK = r"""
\set n random(0, {last})
\set column random(1, 20)
\set outer :n % 1000 / 10
\set inner :n % 10
\set tag random(4, 49)
\set value random(0, 4)
WITH found AS (
  SELECT d.id AS outer_id, s.id AS inner_id, t.id, array_position(t.columns, 'c' || :column) AS field
  FROM objects d, objects s, objects t
  WHERE d.parent = 1 AND d.name = 'd' || :outer AND s.parent = d.id AND s.name = 's' || :inner
    AND t.parent = s.id AND t.name = 't' || :n)
"""
# OFFSET 0 keeps each step an index probe.
STATEMENTS = {
    "read": """
SELECT DISTINCT ON (m.tag) (SELECT name FROM tags WHERE id = m.tag), m.value, level.distance
FROM found f,
  LATERAL (VALUES (0, f.id, f.field), (1, f.id, 0), (2, f.inner_id, 0), (3, f.outer_id, 0), (4, 1, 0))
    level (distance, object, field),
  LATERAL (SELECT tag, value FROM marks WHERE object = level.object AND field = level.field OFFSET 0) m
ORDER BY m.tag, level.distance;""",
    "write": """
INSERT INTO marks SELECT f.id, f.field, g.id, 'v' || :value
FROM found f, (SELECT id FROM tags WHERE name = 'tag' || :tag AND 'v' || :value = ANY (allowed) FOR SHARE) g
ON CONFLICT (object, field, tag) DO UPDATE SET value = excluded.value;""",
}


def durable_cluster(**settings: str) -> Cluster:
    return Cluster(fsync="on", shared_buffers="1GB", max_wal_size="4GB", **settings)


def postgres(folder: Path, tables: int, seconds: int) -> dict[str, float]:
    rates = {}
    with durable_cluster(plan_cache_mode="force_generic_plan", enable_seqscan="off") as cluster:
        cluster.sql(SCHEMA.format(last=tables - 1))
        cluster.sql("VACUUM ANALYZE")
        cluster.sql("CHECKPOINT")
        for job, statement in STATEMENTS.items():
            script = folder / f"{job}.sql"
            script.write_text(PICK.format(last=tables - 1) + statement)
            options = ["-n", "-M", "prepared", "-c", "32", "-j", "1", "-T", str(seconds), "-f", script]
            report = subprocess.check_output([programs() / "pgbench", *options, cluster.url()], text=True)
            rates[f"postgres_{job}"] = float(re.search(r"^tps = ([\d.]+)", report, re.MULTILINE)[1])
    return rates


def nginx(folder: Path, tables: int, seconds: int) -> dict[str, float]:
    port = reserve_port()
    temporary = " ".join(
        f"{kind}_temp_path nginx-temp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"""daemon off; pid nginx.pid; worker_processes auto; events {{}}
        http {{ access_log off; keepalive_requests 1000000000; {temporary}
          server {{ listen 127.0.0.1:{port}; return 200 "{"x" * 600}"; }} }}"""
    )
    with subprocess.Popen(["/usr/sbin/nginx", "-p", folder, "-e", "nginx.log", "-c", "nginx.conf"]) as process:
        try:
            # It writes this file once it holds the port.
            wait_until((folder / "nginx.pid").exists, "nginx")
            return {"nginx": wrk.measure(f"http://127.0.0.1:{port}", "read", tables, "x" * 200, seconds).per_second}
        finally:
            process.terminate()
