"""The Spark engine and SPARKREADER, on a real cluster of two executors."""

import gzip
import json
import os
import re
import signal
import sys
import time
from pathlib import Path

import pyspark
import pytest
from inbox import lines
from project import Project, csv_text, wait_until

CLUSTER = ["--engine", "spark", "--master", "local-cluster[2,1,1024]"]
PATIENCE = 900  # Seconds. Spark starts slowly on a busy machine.

# Holds record 750 back until the test has killed an executor, and says which process to kill.
WAITING = """import json, os, sys, time
for line in sys.stdin:
    record = json.loads(line)["record"]
    if record["id"] == 750 and not os.path.exists("waiting"):
        os.symlink(str(os.getpid()), "handler")
        open("waiting", "w").close()
        time.sleep(600)
    print(json.dumps({"document": record}), flush=True)
"""


@pytest.fixture(autouse=True)
def spark_home(tmp_path_factory, monkeypatch):
    """Executors write under SPARK_HOME, so each test has its own."""
    home = tmp_path_factory.mktemp("spark")
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).parent / name)
    (home / "RELEASE").touch()
    (home / "conf").mkdir()
    quick = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    (home / "conf/spark-defaults.conf").write_text(
        "spark.ui.enabled false\nspark.sql.shuffle.partitions 2\n"
        f"spark.driver.extraJavaOptions {quick}\nspark.executor.extraJavaOptions {quick}\n"
    )
    monkeypatch.setenv("SPARK_HOME", str(home))
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("SPARK_SCALA_VERSION", "2.13")
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)


def executor_of(pid):
    while b"CoarseGrainedExecutorBackend" not in Path(f"/proc/{pid}/cmdline").read_bytes():
        pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
        assert pid not in (1, os.getpid()), "the handler does not run under an executor"
    return pid


def test_losing_an_executor_loses_and_repeats_nothing(d):
    d.dataset(
        [*d.many_files(8, 500), "gone.jsonl"],
        write={"flushBytes": "1KB"},
        handler=[sys.executable, "-S", "-c", WAITING],
        handlerTimeout="10m",
        computeEngine={"concurrency": 3},
    )
    with d.start("ingest", "d.json", *CLUSTER) as process:
        try:
            wait_until((d.folder / "waiting").exists, process, PATIENCE)
            wait_until(lambda: d.tasks("records")[1] > (0,))
            os.kill(executor_of(int(os.readlink(d.folder / "handler"))), signal.SIGKILL)
            said = process.communicate(timeout=PATIENCE)[1]
        finally:
            process.terminate()
    assert process.returncode == 1, said
    assert d.ids() == list(range(4000))
    tasks = d.tasks("state", "attempts")
    assert tasks[1] == ("COMPLETED", 2)
    assert [state for state, _ in tasks] == ["COMPLETED"] * 8 + ["ERRORED"]


def test_run_spreads_tables_and_equals_the_local_engine(tmp_path):
    results = []
    for engine in (CLUSTER, []):
        p = Project(tmp_path / str(len(engine)))
        p.configure('key = ["id"]\n[tables."s/u"]\nkey = ["id"]')
        p.deliver(1, "id,v\n1,a\n2,b\n")
        p.deliver(2, "id,v\n1,c\n")
        p.deliver(1, "id,v\n1,a\n1,b\n", "u.0.csv")
        p.deliver(1, "id\n1\n", "unlisted.0.csv", "other")
        done = p.varve("run", "--json", "--reason", "a; b", *engine, status=1, timeout=PATIENCE)
        report = json.loads(done.stdout)
        assert p.sql("FROM varve.commits SELECT run_id, reason") == [(report.pop("run"), "a; b")]
        assert report["tables"][0].pop("system_time")
        results.append((report, done.stderr, p.history()))
    assert results[0] == results[1]


def test_one_delivery_is_split_over_executors_and_committed_once(tmp_path):
    results = []
    for engine in ([*CLUSTER, "--split", 4], []):
        p = Project(tmp_path / str(len(engine)))
        p.deliver(1, csv_text(["id", "v"], [(i, i % 7) for i in range(50_000)]))
        p.deliver(2, csv_text(["id", "v"], [(i, i % 7 % 6) for i in range(100, 50_200)]))
        said = p.varve("run", *engine, timeout=PATIENCE).stderr
        if engine:
            said, reading = said.splitlines(keepends=True)
            assert re.fullmatch(
                r"s/t: read (.+) from the lake for \1 of files, in 4 ranges\n", reading
            )
        assert p.sql("SELECT count(*) FROM varve.commits") == [(1,)]
        results.append((said, p.sql("FROM s.t__history ORDER BY ALL")))
        if engine:
            assert len(list(p.folder.glob("history/s/t/kind=belief/*"))) == 4 * 2
    assert results[0] == results[1]


def range_task_under(pid):
    """A process below this one that is the task of a range other than the first two."""
    try:
        if re.search(
            rb'--terms=\{"range":\{"number":[2-9]', Path(f"/proc/{pid}/cmdline").read_bytes()
        ):
            return pid
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return None
    return next(filter(None, map(range_task_under, " ".join(lists).split())), None)


def test_losing_an_executor_with_its_shuffle_files_changes_no_row(tmp_path):
    results = []
    for engine in ([*CLUSTER, "--split", 8], []):
        p = Project(tmp_path / str(len(engine)))
        p.deliver(1, csv_text(["id", "v"], [(i, f"line\n{i % 7}") for i in range(300_000)]))
        text = csv_text(["id", "v"], [(i, f"line\n{i % 7 % 6}") for i in range(100, 300_200)])
        p.deliver(2, gzip.compress(text.encode(), 1), "t.0.csv.gz")
        with p.start("run", "--json", *engine) as process:
            try:
                while engine and not (task := range_task_under(process.pid)):
                    assert process.poll() is None, process.communicate()
                    time.sleep(0.005)
                if engine:
                    os.kill(executor_of(int(task)), signal.SIGKILL)
                out, said = process.communicate(timeout=PATIENCE)
            finally:
                process.terminate()
        assert process.returncode == 0, said
        (report,) = json.loads(out)["tables"]
        history = p.sql("SELECT count(*), bit_xor(hash(h))::text FROM s.t__history h")
        results.append((report["inserted"], report["updated"], report["deleted"], history))
        p.varve("verify")
    assert results[0] == results[1]


def test_the_example_maps_each_line_and_reduces_them_all(examples):
    examples.varve("ingest", "traffic.json", "--master", "local[1]", timeout=PATIENCE)
    rows = examples.sql("FROM web.traffic ORDER BY path")
    assert rows == [("/", 2), ("/old", 1), ("/prices", 1)]


def test_a_mapper_alone_lands_each_line_and_fails_only_where_it_must(d):
    keys = [d.put("a.jsonl", lines([1, 2]) + "oops\n"), d.put("b.csv", "other\n1\n"), "gone.csv"]
    d.dataset(keys, {"readerType": "SPARKREADER", "mapper": "SELECT id * 10 AS id FROM input"})
    done = d.varve("ingest", "d.json", "--master", "local[1]", status=1, timeout=PATIENCE)
    assert "UNRESOLVED_COLUMN" in done.stderr
    assert d.ids() == [10, 20]
    assert d.errors("offset", "record") == [("20", "oops")]
    assert [error and error["code"] for (error,) in d.tasks("error")] == [
        None,
        "spark-sql",
        "missing-file",
    ]


def test_without_spark_the_error_says_what_to_install(d):
    d.dataset([d.put("a.jsonl", lines([1]))])
    d.env |= {"PATH": str(d.inbox), "SPARK_HOME": str(d.inbox)}
    assert "no-spark" in d.ingest("--engine", "spark", status=2)


def test_a_mappers_rows_are_settled_by_their_own_line_and_no_snapshot_lacks_a_record(d):
    d.configure('key = ["id"]\ncolumns = { v = "bigint" }')
    files = ["id;v\n1;1.000\n2;2,0\n", "id;v\n3;1.000\n", "id;v\n4;1;2\n5;5\n"]
    keys = [d.put(f"{n}.csv", text) for n, text in enumerate(files)]
    d.dataset(keys, {"readerType": "SPARKREADER", "mapper": "SELECT * FROM input"})
    said = d.varve("ingest", "d.json", "--master", "local[1]", status=1, timeout=PATIENCE).stderr
    assert d.tasks("state") == [("COMPLETED",), ("ERRORED",), ("ERRORED",)]
    assert "ambiguous-number" in said
    assert "long-row" in said
    assert not d.landed()
