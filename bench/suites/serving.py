"""What governing costs at the PostgreSQL endpoint, and how the server bears many clients."""

import contextlib
import os
import random
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import psycopg
from harness import ROOT, VARVE, Bench, Timing, timed, varve

PASSWORD = "benchmark"
CLIENTS = 64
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

Connect = Callable[[str], psycopg.Connection]


@contextlib.contextmanager
def serving(project: Path) -> Iterator[tuple[Connect, psutil.Process]]:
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
            url = said.split()[-1]
            yield (
                lambda user: psycopg.connect(url, user=user, password=PASSWORD, autocommit=True),
                psutil.Process(server.pid),
            )
        finally:
            server.terminate()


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


def client(connect: Connect, user: str, rows: int, until: float) -> tuple[int, int]:
    """How many queries were answered, and how many failed."""
    answered = failed = 0
    with connect(user) as db:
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


def crowd(bench: Bench, project: Path, connect: Connect, server: psutil.Process) -> None:
    until = time.monotonic() + SECONDS
    memory = []
    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        loading = pool.submit(keep_loading, project, bench.lake(), until)
        users = ["open", "governed"] * (CLIENTS // 2)
        clients = [pool.submit(client, connect, user, bench.rows, until) for user in users]
        while time.monotonic() < until:
            memory.append(server.memory_info().rss / 2**20)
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
    project = bench.history("serving")
    with serving(project) as (connect, server):
        compare(bench, project)
        crowd(bench, project, connect, server)
