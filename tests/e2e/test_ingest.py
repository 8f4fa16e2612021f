"""Datasets, manifests, tasks and landing."""

import gzip
import json
import random
import signal
import sys
import time

import pytest
from inbox import lines
from on_s3 import Bucket
from project import wait_until

SLOW = """import json, os, sys, time
for line in sys.stdin:
    time.sleep(0.01 if os.path.exists("slower") else 0.0003)
    print(json.dumps({"document": json.loads(line)["record"]}), flush=True)
"""


def slow_handler():
    return [sys.executable, "-S", "-c", SLOW]


def test_records_land_once_with_their_origin_and_added_lines_follow(d):
    d.put("a.jsonl", '{"id": 1}\n\n{"id": 2, "extra": true}\r\n')
    d.put("b.csv", "id,other\n3,x\n")
    d.dataset("a.jsonl\r\n\r\n")
    assert "1 of 1 task completed; 2 new records" in d.ingest()
    origin = "id, parse_filename(_origin_uri), _origin_offset, _origin_dataset"
    assert d.rows(origin) == [("1", "a.jsonl", "0", "D"), ("2", "a.jsonl", "11", "D")]

    files, commit = d.landed(), d.last_commit()
    assert "0 new records" in d.ingest()
    assert (d.landed(), d.last_commit()) == (files, commit)

    d.dataset(["b.csv", "./a.jsonl"])
    d.ingest()
    assert d.rows("id, extra, other") == [("1", None, None), ("2", "true", None), ("3", None, "x")]
    assert d.sql("FROM varve.tasks SELECT dataset, task, state, attempts, records, bytes") == [
        ("D", "a.jsonl", "COMPLETED", 1, 2, 37),
        ("D", "b.csv", "COMPLETED", 1, 1, 13),
    ]
    d.varve("check")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"keys": "a.jsonl\n\nb.jsonl\n./a.jsonl"}, "line 4: './a.jsonl' repeats line 1"),
        ({"keys": "a.jsonl\nx/../../varve.toml"}, "line 2: 'x/../../varve.toml' leaves"),
        ({"keys": "/a.jsonl"}, "line 1: '/a.jsonl' leaves"),
        ({"keys": "\n"}, "no lines"),
        ({"keys": "WARC:a|WIT:b", "read": {"readerType": "multiple file state machine reader"}},
         "line 1: 'WIT:b'"),
        ({"read": {"readerType": "SINGLEFILEREDER"}}, "did you mean 'SINGLEFILEREADER'"),
        ({"read": {"directory": "nowhere"}}, "readConnector.directory"),
        ({"read": {"fromat": "csv"}}, "did you mean 'format'"),
        ({"read": {"singleFileParserImplementationClassName": "a.B"}}, '"handler"'),
        ({"read": {"startMarker": "<", "endMarker": ">", "fields": {"a": "("}}}, "fields.a"),
        ({"write": {"table": "s/other"}}, "writeConnector.table"),
        ({"write": {"date": "2020-02-30"}}, "writeConnector.date"),
        ({"write": {"connectorDestination": "KAFKA"}}, "LAKE"),
        ({"datasetName": "../x"}, "datasetName"),
        ({"handler": ["no-such-program"]}, "no-such-program"),
        ({"handler": "cat"}, "must be a list"),
        ({"computeEngine": {"concurrency": 0}}, "computeEngine.concurrency"),
        ({"errorConnector": {"connectorDestination": "LOCAL", "directory": "lake/e"}}, "rule 2"),
        ({"manifestFile": {"manifestFileS3Uri": "gone.txt"}}, "manifestFileS3Uri"),
    ],
)  # fmt: skip
def test_a_wrong_dataset_is_named_before_any_work(d, change, said):
    d.dataset(**{"keys": [d.put("a.jsonl", lines([1]))]} | change)
    assert said in d.ingest(status=2)
    assert not (d.folder / "history").exists()
    assert not d.landed()


def test_a_long_inline_manifest_gets_a_hint_and_a_plan_writes_nothing(d):
    d.dataset([f"{n}.jsonl" for n in range(4097)])
    said = d.ingest("--plan")
    assert "S3ReaderS3LinkManifestFile" in said
    assert "4,097 would run" in said
    assert not (d.folder / "history").exists()


def test_a_missing_file_fails_its_task_alone_until_it_is_redriven(d):
    d.dataset([d.put("a.jsonl", lines([1])), "b.jsonl", d.put("c.jsonl", lines([3]))])
    assert "missing-file" in d.ingest(status=1)
    assert d.tasks("state") == [("COMPLETED",), ("ERRORED",), ("COMPLETED",)]
    assert "b.jsonl" in d.varve("tasks", "D", "--state", "errored").stdout
    [(whole, message, hint)] = d.sql(
        "SELECT last_error, message, hint FROM varve.tasks WHERE state = 'ERRORED'"
    )
    assert "b.jsonl" in message and whole == f"{message}\nhint: {hint}"
    d.put("b.jsonl", lines([2]))
    d.ingest(status=1)
    assert d.ids() == [1, 3]
    d.varve("redrive", "D")
    assert d.ids() == [1, 2, 3]
    assert d.tasks("attempts", "error") == [(1, None), (2, None), (1, None)]


def test_a_ledger_that_has_lost_an_entry_lands_nothing_again(d):
    d.dataset([d.put("a.jsonl", lines([1]))])
    d.ingest()
    lost = sorted(d.folder.glob("history/_ingest/ledgers/D/log/*"))[1]
    lost.unlink()
    assert f"{lost.name}: the task ledger is damaged" in d.ingest(status=1)
    assert len(d.landed()) == 1


def test_a_link_out_of_the_directory_is_not_followed(d):
    (d.folder / "outside.jsonl").write_text(lines([1]))
    (d.inbox / "a.jsonl").symlink_to(d.folder / "outside.jsonl")
    d.dataset(["a.jsonl"])
    assert "outside-directory" in d.ingest(status=1)
    assert not d.landed()


def test_bad_records_become_error_records_with_their_offsets(d):
    bad = [b"[1]", b'{"id":2,"ID":3}', b'{"id":"\xff"}', b'{"_file":1}', b'{"id": 9']
    content = b'{"id":1,"_origin_uri":"earlier"}\n' + b"\n".join(bad)
    place = {"connectorDestination": "LOCAL", "directory": "rejects"}
    d.dataset([d.put("a.jsonl", content)], errorConnector=place)
    assert "5 error records" in d.ingest(status=1)
    assert [content[int(a) : int(z)].strip() for a, z in d.errors("offset", "end")] == bad
    assert d.errors("record", "record_base64")[1:3] == [
        ('{"id":2,"ID":3}', None),
        (None, "eyJpZCI6Iv8ifQ=="),
    ]
    assert len(list((d.folder / "rejects").rglob("*.jsonl"))) == 1
    assert d.rows("id, parse_filename(_origin_uri)") == [("1", "a.jsonl")]
    d.ingest()
    assert len(d.errors()) == 5


@pytest.mark.parametrize(
    "place", [{}, {"errorConnector": {"connectorDestination": "LOCAL", "directory": "rejects"}}]
)
def test_error_records_are_in_sql(d, place):
    d.dataset([d.put("a.jsonl", '{"id":1}\n{"_file":1}\n')], **place)
    d.ingest(status=1)
    columns = "table_name, dataset, task, parse_filename(file), origin_offset, code, refused"
    assert d.sql(f"FROM varve.errors SELECT {columns}") == [
        ("s/t", "D", "a.jsonl", "a.jsonl", "9", "reserved-column", False)
    ]


def test_no_record_lands_that_would_get_its_day_refused_for_its_members(d):
    d.configure(
        'mode = "changes"\nkey = ["id", "k"]\ntime = "day"\ncolumns = { day = "date" }\n'
        'aliases = { v = ["old"] }'
    )
    on = {"day": "2020-01-01"}
    half_key, no_key, no_time = lines([1], old="a", **on), lines([None], **on), lines([2])
    d.dataset([d.put("a.jsonl", half_key + no_key + no_time + lines([3], v=1, old=2, **on))])
    assert "refused" not in d.ingest(status=1)
    assert d.errors("code") == [("null-key",), ("null-time",), ("repeated-column",)]
    assert d.rows("id, k, v") == [("1", None, "a")]


@pytest.mark.parametrize("outside", ["this machine", "history", "errors"])
def test_nothing_is_written_outside_the_tables_regions(d, outside):
    def region(what):
        return "far" if what == outside else "near"

    d.env["VARVE_REGION"] = region("this machine")
    top = f'lake = "lake"\nhistory = "history"\nregion = "{region("history")}"'
    d.configure('mode = "append"\nregions = ["near"]', top)
    errors = {"connectorDestination": "LOCAL", "directory": "bad", "region": region("errors")}
    d.dataset([d.put("a.jsonl", lines([1]) + "oops\n")], errorConnector=errors)
    assert "residency" in d.ingest(status=2)
    assert not (d.landed() or (d.folder / "history").exists() or (d.folder / "bad").exists())
    if outside == "this machine":
        assert d.varve("ingest", "d.json", "--print", "a.jsonl", status=2).stdout == ""


def test_a_snapshot_reaches_the_lake_only_when_whole(d):
    d.configure()
    d.dataset([d.put("a.jsonl", lines([1], v="x")), "b.jsonl", "never.jsonl"])
    assert "only once every task has completed" in d.ingest(status=1)
    assert not d.landed()
    d.dataset(["a.jsonl", d.put("b.jsonl", lines([2], v="y"))])
    d.varve("redrive", "d.json")
    assert d.rows() == [("1", "x"), ("2", "y")]
    assert len(d.landed()) == 1

    next_day = d.put("c.jsonl", lines([2], v="z") + lines([1], v="x"))
    d.dataset([next_day], write={"date": "2020-01-02"}, datasetName="E")
    d.ingest()
    assert d.history() == [
        ("1", "x", "2020-01-01", None),
        ("2", "y", "2020-01-01", "2020-01-02"),
        ("2", "z", "2020-01-02", None),
    ]


@pytest.mark.parametrize("mended", ["whole", "changed"])
def test_a_file_that_was_cut_off_goes_on_only_if_its_start_is_the_same(d, mended):
    whole = gzip.compress(lines(range(60_000)).encode())
    d.dataset([d.put("a.jsonl.gz", whole[: len(whole) * 2 // 3])])
    d.ingest(status=1)
    assert 0 < len(d.ids()) < 60_000
    if mended == "whole":
        d.put("a.jsonl.gz", whole)
        d.varve("redrive", "D")
        assert d.ids() == list(range(60_000))
    else:
        d.put("a.jsonl.gz", gzip.compress(lines(range(1, 60_000)).encode()))
        assert "source-changed" in d.varve("redrive", "D", status=1).stderr


def test_ctrl_c_lands_what_was_read_and_a_long_file_resumes(d):
    d.dataset(d.many_files(1, 6000), write={"flushInterval": "20ms"}, handler=slow_handler())
    with (d.folder / "varve.toml").open("a") as settings:
        settings.write('\n[openlineage]\nfile = "events"\n')
    (d.folder / "slower").touch()
    with d.start("ingest", "d.json") as process:
        wait_until(d.landed)
        process.send_signal(signal.SIGINT)
        (d.folder / "slower").unlink()
        assert "stopped" in process.communicate(timeout=60)[1]
    # OpenLineage's page "The Run Cycle" ends a run that was stopped with ABORT.
    assert '"eventType":"ABORT"' in (d.folder / "events").read_text().splitlines()[-1]
    [(state, records)] = d.tasks("state", "records")
    assert (process.returncode, state) == (1, "PENDING")
    assert f"{6000 - records:,} new records" in d.ingest()
    assert d.ids() == list(range(6000))


@pytest.mark.parametrize("table", ['mode = "append"', 'key = ["id"]'])
def test_kill_9_at_random_moments_loses_and_repeats_nothing(d, table):
    d.configure(table)
    bad = ["oops"] if "append" in table else []  # A snapshot with a bad record never lands.
    keys = [*d.many_files(160, 1500), d.put("bad.jsonl", "\n".join(bad))]
    d.dataset(keys, write={"flushBytes": "32KB"})
    moments, killed = random.Random(5), 0
    ledger = d.folder / "history/_ingest/ledgers/D/log"
    for _ in range(15):
        seen = set(ledger.glob("*"))
        with d.start("ingest", "d.json") as process:
            wait_until(lambda: set(ledger.glob("*")) != seen or process.poll() is not None)  # noqa: B023
            time.sleep(moments.uniform(0, 0.03))
            process.kill()
        killed += process.returncode == -signal.SIGKILL
    assert killed >= 2
    d.ingest(status=None)
    assert d.ids() == list(range(240_000))
    assert d.errors("record") == [(record,) for record in bad]


def test_two_processes_share_the_work_and_land_nothing_twice(d):
    d.dataset(d.many_files(200, 20), write={"flushInterval": "10ms"}, handler=slow_handler())
    with d.start("ingest", "d.json") as one, d.start("ingest", "d.json") as other:
        said = [process.communicate(timeout=120)[1] for process in (one, other)]
    assert (one.returncode, other.returncode) == (0, 0), said
    assert d.ids() == list(range(4000))
    assert set(d.tasks("attempts")) == {(1,)}


def test_two_datasets_never_take_each_others_names(d):
    keys = d.many_files(20, 100)
    for name in "AB":
        d.dataset(keys, write={"flushBytes": "4KB"}, file=f"{name}.json", datasetName=name)
    with d.start("ingest", "A.json") as one, d.start("ingest", "B.json") as other:
        said = [process.communicate(timeout=120)[1] for process in (one, other)]
    assert (one.returncode, other.returncode) == (0, 0), said
    assert d.ids() == sorted([*range(2000)] * 2)


FUSSY = """import json, os, sys, time
for line in sys.stdin:
    asked = json.loads(line)
    n = asked["record"]["id"]
    if n == "crash": os._exit(7)
    if n == "hang": time.sleep(600)
    answers = {"skip": {"skip": True}, "no": {"error": "not this"}, "babble": "what"}
    made = {"document": {"id": n, "at": asked["origin"]["offset"], "word": sys.argv[1]}}
    print(json.dumps(answers.get(n, made)), flush=True)
"""


def test_a_handler_answers_each_record_and_its_faults_fail_one_task(d):
    keys = [d.put(f"{word}.jsonl", lines([0, word])) for word in ("crash", "hang", "babble")]
    keys.append(d.put("good.jsonl", lines([1, "skip", "no"])))
    handler = [sys.executable, "-S", "-c", FUSSY, "$HOME; *"]
    d.dataset(keys, handler=handler, handlerTimeout="3s", computeEngine={"concurrency": 1})
    d.ingest(status=1)
    codes = [error and error["code"] for (error,) in d.tasks("error")]
    assert codes == ["handler-crashed", "handler-timeout", "handler-answer", None]
    assert d.tasks("records", "skipped", "error_records")[3] == (1, 1, 1)
    assert d.rows('id, "at", word') == [("1", "0", "$HOME; *")]
    assert d.errors("message", "record") == [("not this", '{"id": "no"}')]


def test_everything_can_be_on_s3(d):
    source, own = Bucket(), Bucket()
    d.env |= own.server.env
    d.configure('mode = "append"', f'lake = "{own.url}/lake"\nhistory = "{own.url}/history"')
    source.put("logs/a b+c.jsonl", lines([1]) + "oops\n")
    source.put("logs/b.csv.gz", gzip.compress(b"id\n2\n"))
    own.put("lists/m.txt", "logs/a b+c.jsonl\nlogs/b.csv.gz\nlogs/gone.csv\n")
    d.dataset(
        [],
        readConnector={"connectorDestination": "S3", "bucketName": source.name},
        manifestFile={"manifestFileS3Uri": f"{own.url}/lists/m.txt", "region": "us-east-1"},
        errorConnector={"connectorDestination": "S3", "bucketName": source.name, "prefix": "bad"},
    )
    summary = json.loads(d.varve("ingest", "d.json", "--json", status=1).stdout)
    assert (summary["completed"], summary["errored"], summary["records"]) == (2, 1, 2)
    assert d.rows("id, _origin_uri")[0] == ("1", f"{source.url}/logs/a b+c.jsonl")
    assert len(source.keys("bad/s/t/D/")) == 1


def test_a_passing_fault_is_tried_again(d):
    d.env["AWS_MAX_ATTEMPTS"] = "1"
    unreachable = {"connectorDestination": "S3", "bucketName": "b"}
    d.dataset(["a.jsonl"], readConnector=unreachable, computeEngine={"maxAttempts": 3})
    d.ingest(status=1)
    assert d.tasks("state", "attempts") == [("ERRORED", 3)]


def test_a_rule_may_name_a_column_that_no_record_has_had_yet(d):
    d.configure('key = ["id"]\nmode = "changes"\ndeleted = "op = \'D\'"')
    d.dataset([d.put("a.jsonl", lines([1, 2]))])
    d.ingest()
    assert d.ids() == [1, 2]
