"""The endpoint beside PostgreSQL, what governing costs, and how the server bears many clients."""

import contextlib
import os
import random
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil
import psycopg
import workload
from harness import ROOT, VARVE, Bench, Timing, timed, varve

sys.path.append(str(ROOT / "tests/e2e"))

from sources import postgres_server  # noqa: E402

PASSWORD = "benchmark"
CLIENTS = 64
DIALECTS = ("duckdb", "postgresql")
SECONDS = float(os.environ.get("VARVE_BENCH_SECONDS", 60))

LOOKUP = "SELECT * FROM desk.bonds WHERE id = %s"
SUM = "SELECT sum(price) FROM desk.bonds"

# `open` has every row and column as it is; `governed` has a row filter, a column list and a mask.
ACCESS = """
[users.open]
roles = ["open"]
password = "{verifier}"

[users.governed]
roles = ["governed"]
password = "{verifier}"

[[grants]]
role = "open"
table = "desk/bonds"

[[grants]]
role = "governed"
table = "desk/bonds"
rows = "country IN ('DE', 'FR', 'GB', 'US')"
columns = ["id", "isin", "issuer", "country", "currency", "price", "quantity", "maturity"]
mask = {{ isin = "hash" }}
"""

# The same rows, filter and mask. The view reads as its user does, so row security applies.
PEER_TYPES = {"double": "float8"}
PEER_ACCESS = f"""
ALTER TABLE stored ADD PRIMARY KEY (id), ENABLE ROW LEVEL SECURITY;
CREATE USER governed PASSWORD '{PASSWORD}';
CREATE POLICY west ON stored TO governed USING (country IN ('DE', 'FR', 'GB', 'US'));
CREATE SCHEMA desk;
CREATE VIEW desk.bonds WITH (security_invoker) AS
  SELECT id, left(encode(sha256(convert_to('key' || isin, 'UTF8')), 'hex'), 32) AS isin,
         issuer, country, currency, price, quantity, maturity
  FROM stored;
GRANT USAGE ON SCHEMA desk TO governed;
GRANT SELECT ON stored, desk.bonds TO governed;
"""

# Each has pgbench's query, in which :k is a random key, and the least rate beside PostgreSQL's.
RACES = {
    "a random key": ("SELECT * FROM desk.bonds WHERE id = :k", 1 / 15),
    "two keys": ("SELECT * FROM desk.bonds WHERE id IN (:k, 5)", 1 / 15),
    "totals by currency": (
        "SELECT currency, sum(price), count(*) FROM desk.bonds WHERE quantity > :k % 100000 "
        "GROUP BY currency",
        12,
    ),
}
RACE_SECONDS = 5


@contextlib.contextmanager
def serving(project: Path) -> Iterator[tuple[str, psutil.Process]]:
    verifier = subprocess.check_output([VARVE, "passwd"], input=PASSWORD, text=True).strip()
    with (project / "varve.toml").open("a") as config:
        config.write(ACCESS.format(verifier=verifier))
    command = [str(VARVE), "-C", str(project), "serve", "--postgres", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            if "listening on " not in (said := server.stderr.readline()):
                sys.exit(said)
            threading.Thread(target=sys.stderr.writelines, args=[server.stderr]).start()
            yield said.split()[-1], psutil.Process(server.pid)
        finally:
            server.terminate()


def connect(url: str, user: str) -> psycopg.Connection:
    return psycopg.connect(url, user=user, password=PASSWORD, autocommit=True)


@contextlib.contextmanager
def postgresql(snapshot: Path) -> Iterator[str]:
    """A real PostgreSQL that holds the last day's rows, all in its own memory."""
    with postgres_server(PASSWORD, shared_buffers="1GB", ssl="off") as (url, _):
        with psycopg.connect(url, autocommit=True) as db:
            columns = (f"{c} {PEER_TYPES.get(kind, kind)}" for c, kind in workload.COLUMNS.items())
            db.execute(f"CREATE TABLE stored ({', '.join(columns)})".encode())
            with db.cursor().copy("COPY stored FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(snapshot.read_bytes())
            db.execute(PEER_ACCESS.encode())
            db.execute("VACUUM ANALYZE")
        yield re.sub("//.*@", "//", url)


def pgbench(url: str, script: Path, options: str = "") -> Timing:
    """The seconds that one query adds to a run with 4 clients."""
    env = {"PGUSER": "governed", "PGPASSWORD": PASSWORD, "PGOPTIONS": options}
    said = timed("pgbench", "-n", "-c", 4, "-T", RACE_SECONDS, "-f", script, url, env=env).out
    return Timing(1 / float(said.split("tps = ")[1].split()[0]))


def race(bench: Bench) -> None:
    files = bench.lake(days=10, churn=0.03)
    project = bench.project("race", files)
    varve(project, "run")
    with serving(project) as (ours, _), postgresql(files[-1]) as theirs:
        for name, (query, least) in RACES.items():
            check = f"SELECT count(*) FROM ({query.replace(':k', '7')}) q".encode()
            with connect(ours, "governed") as own, connect(theirs, "governed") as other:
                assert own.execute(check).fetchall() == other.execute(check).fetchall()
            script = project / "query.sql"
            script.write_text(f"\\set k random(0, {bench.rows - 1})\n{query};\n")
            peer, *timings = bench.medians(
                partial(pgbench, theirs, script),
                *(partial(pgbench, ours, script, f"-c varve.dialect={d}") for d in DIALECTS),
            )
            for dialect, timing in zip(DIALECTS, timings, strict=True):
                note = f"{1 / timing.seconds:.0f} a second against {1 / peer.seconds:.0f}"
                title = f"{name}, {dialect} dialect, times PostgreSQL's rate"
                bench.figure(title, peer.seconds / timing.seconds, "x", least=least, note=note)


def once_warm(project: Path, user: str, queries: list[str]) -> Timing:
    """The median of all but the first few, in one session."""
    seconds = timed(ROOT / "build/bench_ask", project, user, *queries).out.split()
    return Timing(statistics.median(map(float, seconds[5:])))


def compare(bench: Bench, project: Path) -> None:
    """The owner's queries read the files directly: no grant applies, and nothing is copied."""
    lookups = [LOOKUP % random.randrange(bench.rows) for _ in range(100)]
    for name, queries in {"lookup by key": lookups, "sum of one column": [SUM] * 50}.items():
        governed, owner = once_warm(project, "governed", queries), once_warm(project, "", queries)
        bench.cost(f"governed {name}, times the owner's", governed, owner, most=2)


def lookup(db: psycopg.Connection, rows: int) -> object:
    return db.execute(LOOKUP, [random.randrange(rows)]).fetchall()


def client(url: str, user: str, rows: int, until: float) -> tuple[int, int]:
    """How many queries were answered, and how many failed."""
    answered = failed = 0
    with connect(url, user) as db:
        while time.monotonic() < until:
            try:
                lookup(db, rows) if random.random() < 0.9 else db.execute(SUM)
                answered += 1
            except psycopg.Error as error:
                print(error, file=sys.stderr)
                failed += 1
                if db.closed:
                    break
    return answered, failed


def keep_loading(project: Path, files: list[Path], until: float) -> int:
    """Corrects the last day back and forth, with a commit every few seconds."""
    folder = project.joinpath("lake", *files[-2].parts[-5:-1])
    loads = 0
    while time.monotonic() < until:
        loads += 1
        (folder / f"bonds.{loads}.csv").symlink_to(files[-1] if loads % 2 else files[-2])
        varve(project, "run")
        time.sleep(2)
    return loads


def megabytes(server: psutil.Process) -> float:
    """The memory of the server and its workers, in which a page that they share counts once."""
    total = 0
    for process in [server, *server.children()]:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 2**20


def crowd(bench: Bench, project: Path, url: str, server: psutil.Process) -> None:
    until = time.monotonic() + SECONDS
    memory = []
    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        loading = pool.submit(keep_loading, project, bench.lake(), until)
        users = ["open", "governed"] * (CLIENTS // 2)
        clients = [pool.submit(client, url, user, bench.rows, until) for user in users]
        while time.monotonic() < until:
            memory.append(megabytes(server))
            time.sleep(0.25)
    answered, failed = map(sum, zip(*(each.result() for each in clients), strict=True))

    note = f"{answered} answered, beside {loading.result()} loads"
    bench.figure(f"{CLIENTS} clients: queries a second", answered / SECONDS, "", note=note)
    bench.figure(
        f"{CLIENTS} clients: answered", 100 * answered / (answered + failed), "%", least=100
    )
    third = len(memory) // 3
    first, last = max(memory[:third]), max(memory[-third:])
    note = f"{last:.0f} MB against {first:.0f} MB"
    bench.figure("peak memory, last third against first", last / first, "x", most=1.2, note=note)
    least, most = min(memory[third:]), max(memory[third:])
    note = f"{most:.0f} MB against {least:.0f} MB"
    bench.figure("memory after the first third, most against least", most / least, "x", note=note)


def run(bench: Bench) -> None:
    race(bench)
    project = bench.history("serving")
    with serving(project) as (url, server):
        compare(bench, project)
        crowd(bench, project, url, server)
