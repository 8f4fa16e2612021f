"""Users' SQL runs in workers, whose end is the end of one query and of nothing else."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil
import psycopg
import pytest
from served import PEOPLE, Server, crm, edit, state_of

CRASH = "SELECT reverse(printf('%c', x)) FROM (VALUES (200)) t(x)"
RUNAWAY = "SELECT count(*) FROM range(10000000000000) t(i) WHERE hash(i) = 1"
LOOKUP = "SELECT balance::text FROM crm.people WHERE id = %s"

# Each spends its time in another stage, where DuckDB does not look whether it should stop.
SLOW = {
    "planning": "SELECT 1 FROM "
    + ", ".join(f"(SELECT {i} AS a) t{i}" for i in range(900))
    + " WHERE "
    + " AND ".join(f"t{i}.a <> t{i // 2}.a" for i in range(1, 900)),
    "one call": "SELECT levenshtein(repeat('a', 300000), repeat('b', 300000))",
    "running": RUNAWAY,
}


@pytest.fixture
def served(tmp_path):
    with Server(crm(tmp_path, 'query_memory = "100MB"\nmax_workers = 4')) as server:
        yield server


def workers(server):
    return [
        one for one in psutil.Process(server.process.pid).children() if one.status() != "zombie"
    ]


def has_ended(worker):
    """A zombie's other threads may still hold its socket."""
    try:
        return worker.status() == "zombie" and worker.num_threads() == 1
    except psutil.NoSuchProcess:
        return True


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def busy_worker(server):
    return until(lambda: next((one for one in workers(server) if one.cpu_times().user > 0.5), None))


def balance(db, key=1):
    return [cell for (cell,) in db.execute(LOOKUP, [key])]


def test_a_crash_ends_one_query(served):
    with served.connect("ana") as db, served.connect("ana") as other:
        other.execute("DECLARE c CURSOR WITH HOLD FOR FROM range(1000000)")
        assert other.execute("FETCH c").fetchone() == (0,)
        assert state_of(db, CRASH) == "XX000"
        assert balance(db) == ["20.25"]
        assert other.execute("MOVE ALL IN c").rowcount == 999_999


def test_a_killed_worker_costs_only_its_query_and_an_idle_one_nothing(served):
    with served.connect("ana") as db, ThreadPoolExecutor() as pool:
        running = pool.submit(db.execute, RUNAWAY)
        busy_worker(served).kill()
        assert "query-crashed" in running.exception(60).diag.message_detail
        assert balance(db) == ["20.25"]
        for idle in workers(served):
            idle.kill()
            until(partial(has_ended, idle))
        assert balance(db) == ["20.25"]


@pytest.mark.parametrize(
    "query", ["SELECT list(i) FROM range(500000000) t(i)", "SELECT len(repeat('ab', 1000000000))"]
)
def test_a_query_that_takes_too_much_memory_fails_alone(served, query):
    with served.connect("ana") as db:
        assert state_of(db, query) == "53200"
        assert balance(db) == ["20.25"]


@pytest.mark.parametrize("stage", SLOW)
def test_the_time_limit_and_cancelling_hold_in_every_stage(served, stage):
    with served.connect("ana") as db, ThreadPoolExecutor() as pool:
        running = pool.submit(state_of, db, SLOW[stage])
        worker = busy_worker(served)
        db.cancel()
        assert running.result(60) == "57014"
        until(lambda: not worker.is_running())
        db.execute("SET statement_timeout = 300")
        assert state_of(db, SLOW[stage]) == "57014"


def test_one_user_cannot_take_every_worker(served):
    crowd = [served.connect("ana") for _ in range(6)]
    with ThreadPoolExecutor(len(crowd)) as pool, served.connect() as other:
        running = [pool.submit(state_of, db, RUNAWAY) for db in crowd]
        busy_worker(served)
        assert len(workers(served)) == 2
        assert balance(other, 2) == ["7.00"]
        for db in crowd:
            db.cancel()
        assert [one.result(60) for one in running] == ["57014"] * len(crowd)
    for db in crowd:
        db.close()


def test_open_cursors_leave_workers_for_other_queries_and_keep_their_rows(served):
    with served.connect("ana") as db:
        for name in "abcde":
            db.execute(f"DECLARE {name} CURSOR WITH HOLD FOR FROM range(300000)")
            assert db.execute(f"FETCH {name}").fetchone() == (0,)
        assert balance(db) == ["20.25"] and len(workers(served)) <= 2
        for name in "abcde":
            assert [i for (i,) in db.execute(f"FETCH ALL {name}")] == list(range(1, 300_000))


def test_a_worker_has_no_credentials_no_files_and_no_hidden_row(served):
    with served.connect() as root:
        assert root.execute("SELECT max(region), min(region) FROM crm.people").fetchone()
    others = workers(served)
    assert served.ask("SELECT count(*), max(name) FROM crm.people", "ana") == [(2, "Zoë")]
    (worker,) = set(workers(served)) - set(others)
    assert not [name for name in worker.environ() if name.startswith("AWS")]
    assert worker.open_files() == [] or all("/proc" in file.path for file in worker.open_files())
    assert worker.net_connections("inet") == []
    assert holds(worker, "Zoë") and not holds(worker, "apac") and holds(others[0], "apac")


def holds(process, text):
    """Whether it is in the rows that the process has been given."""
    with open(f"/proc/{process.pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{process.pid}/maps").read_text().splitlines():
            if "memfd:" in line:
                start, end = (int(address, 16) for address in line.split()[0].split("-"))
                memory.seek(start)
                if text.encode() in memory.read(end - start):
                    return True
    return False


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_workers_go_with_the_server(served, how):
    with served.connect("ana") as db, ThreadPoolExecutor() as pool:
        assert served.ask("SELECT 1") == [(1,)]
        running = pool.submit(db.execute, SLOW["one call"])
        busy_worker(served)
        left = workers(served)
        served.stop(how)
        assert isinstance(running.exception(60), psycopg.Error)
    until(lambda: not [one for one in left if one.is_running() and one.status() != "zombie"])


@pytest.mark.parametrize("dialect", ["duckdb", "postgresql"])
def test_no_warm_answer_outlives_a_commit_a_grant_or_an_erasure(tmp_path, dialect):
    p = crm(tmp_path, f'dialect = "{dialect}"')
    with Server(p) as server, server.connect("ana") as ana, server.connect() as root:

        def warm(db):
            (answer,) = {tuple(tuple(balance(db, key)) for key in (1, 2)) for _ in range(30)}
            return answer

        assert (warm(root), warm(ana)) == ((("20.25",), ("7.00",)), (("20.25",), ()))
        p.deliver(3, PEOPLE.format("30.00"), "people.0.csv", "crm")
        p.run()
        assert warm(ana) == (("30.00",), ())
        edit(p, "region = 'emea'", "region = 'apac'")
        server.wait_for("reloaded")
        assert warm(ana) == ((), ("7.00",))
        p.varve("erase", "crm/people", "--key", "id=2", "--reason", "asked")
        assert (warm(root), warm(ana)) == ((("30.00",), ()), ((), ()))


def test_a_kept_plan_does_not_keep_the_time(served):
    with served.connect("ana") as db:
        times = [
            db.execute("SELECT now() FROM crm.people WHERE id = %s", [1]).fetchone()
            for _ in range(8)
        ]
    assert times == sorted(set(times))
