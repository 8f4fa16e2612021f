"""A promoted or restored replica goes on where `ingest` stopped, and an erasure finds its files."""

import json
import random
import shutil
import time

import pytest
from project import wait_until
from served import Server, crm
from streaming import APPEND, CHANGES, dataset, item, kinesis, landed, running, scan

PRIMARY = 'lake = "lake"\nhistory = "history"\n[[replicas]]\nurl = "copy"\nregion = "far"'
PROMOTED = 'lake = "copy/lake"\nhistory = "copy/history"'


@pytest.fixture
def stream(p, fake):
    p.configure(APPEND, PRIMARY)
    fake.stream.add("a")

    def put(*numbers):
        for n in numbers:
            fake.stream.put("a", {"n": n} if n is not None else b"no JSON")

    return put


def promote(p):
    p.configure(APPEND, PROMOTED)


def restore(p):
    for lost in ("lake", "history"):
        shutil.rmtree(p.folder / lost)
    p.lake.mkdir()
    p.varve("replicate", "--restore-from", "copy")


@pytest.mark.parametrize("recover", [promote, restore])
def test_each_record_lands_once(p, stream, recover):
    stream(0, None, 1)
    p.varve("ingest", kinesis(p), status=1)
    stream(2)
    p.configure(APPEND)
    p.varve("ingest", kinesis(p))  # The replica never hears of this one.
    p.configure(APPEND, PRIMARY)
    stream(3)
    recover(p)
    p.varve("ingest", kinesis(p))
    assert landed(p) == [0, 1, 2, 3]
    assert p.sql("FROM varve.errors SELECT count(*)") == [(1,)]


@pytest.mark.parametrize("lost, warning", [("history", "ledger-behind"), ("lake", "ledger-ahead")])
@pytest.mark.parametrize("went_on", [False, True])
def test_a_restore_of_one_half_says_if_the_halves_disagree(p, stream, lost, warning, went_on):
    stream(0)
    p.varve("ingest", kinesis(p))
    if went_on:
        stream(1)
        p.configure(APPEND)
        p.varve("ingest", kinesis(p))
        p.configure(APPEND, PRIMARY)
    shutil.rmtree(p.folder / lost)
    p.lake.mkdir(exist_ok=True)
    said = p.varve("replicate", "--restore-from", "copy").stderr
    assert warning in said if went_on else "ledger" not in said


def test_a_replica_is_whole_whenever_it_is_made_beside_an_ingest_or_killed(p, stream, fake):
    draw, sent, copies = random.Random(1), 0, []
    fake.stream.page = 2
    path = kinesis(p, stop="Continuous", write={"flushInterval": "10ms"})
    with running(p, "ingest", path) as process:
        stream(0)
        wait_until(lambda: (p.folder / "history/s/t/_delta_log").exists(), process)
        start = time.monotonic()
        p.varve("replicate")
        span = time.monotonic() - start
        for number in range(8):
            with p.start("replicate") as replicating:
                end = time.monotonic() + draw.uniform(0.6, 1.5) * span
                while time.monotonic() < end:
                    stream(sent := sent + 1)
                    time.sleep(0.01)
                replicating.kill()
            copies.append(shutil.copytree(p.folder / "copy", p.folder / f"copy{number}").name)
    for copy in copies:
        p.configure(APPEND, PROMOTED.replace("copy", copy))
        p.varve("ingest", kinesis(p))
        assert sorted(landed(p)) == list(range(sent + 1)), copy


def held_rows(p):
    """A snapshot's rows wait for a task whose file is not there."""
    p.configure(top=PRIMARY)
    (p.folder / "a.csv").write_text("id,v\nzq7,a\n")
    path = dataset(p, "LOCAL", {"directory": "."}, {"fileContents": "a.csv\nb.csv"})
    p.varve("ingest", path, status=1)
    p.varve("replicate")
    return path


def test_rows_that_were_held_back_land_from_the_replica(p):
    held_rows(p)
    p.configure(top=PROMOTED)
    (p.folder / "a.csv").unlink()
    (p.folder / "b.csv").write_text("id,v\n2,b\n")
    p.varve("redrive", "d")
    assert p.rows() == [("2", "b"), ("zq7", "a")]


def working_files(p, key, table="s/t"):
    receipt = p.varve("erase", table, "--key", f"id={key}", "--reason", "asked", "--json").stdout
    return [url.removeprefix(f"{p.folder}/") for url in json.loads(receipt)["working_files"]]


def test_the_receipt_names_records_that_have_yet_to_land(p):
    held_rows(p)
    folders = [url.rsplit("/", 1)[0] for url in working_files(p, "zq7")]
    assert folders == ["history/_ingest/staged/s/t/d", "copy/history/_ingest/staged/s/t/d"]
    assert working_files(p, "other") == []


def test_the_receipt_names_a_checkpoint_but_takes_no_count_for_a_key(p, fake):
    p.configure(CHANGES)
    fake.table.items, fake.table.page = [item(n, n) for n in range(900)], 777
    fake.before = lambda action: time.sleep(0.7 * (fake.calls[action] == 3))
    p.varve("ingest", scan(p, segments=1))
    [url] = working_files(p, "777")
    assert url.startswith("history/_ingest/ledgers/d/") and working_files(p, "900") == []


def test_the_receipt_names_the_logs_of_queries(tmp_path):
    p = crm(tmp_path)
    with Server(p) as server, server.connect() as db:
        db.execute("SELECT count(*) FROM crm.people WHERE id = %s", ["4711"])
    [url] = working_files(p, "4711", "crm/people")
    assert url.startswith("history/_serve/queries/")


def test_an_erasure_reaches_a_replicas_error_records(p, fake):
    p.configure(CHANGES, PRIMARY)
    fake.stream.add("a")
    fake.stream.put("a", {"id": "1"})
    fake.stream.put("a", b"zq7 is no JSON")
    p.varve("ingest", kinesis(p), status=1)
    [records] = p.folder.glob("copy/history/_ingest/errors/s/t/d/*")
    assert "zq7" in records.read_text()
    working_files(p, "zq7")
    assert "zq7" not in records.read_text()
