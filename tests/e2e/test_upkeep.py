"""verify, compact, retain, publish, archive and erase, in a folder and on MinIO."""

import datetime as dt
import json
import shutil
from pathlib import Path

import deltalake
import polars
import pytest
from on_s3 import anywhere, s3p  # noqa: F401
from project import day, in_order

SECRET = "zq7xk2w9"
REPLICA = 'lake = "lake"\nhistory = "history"\n[[replicas]]\nurl = "copy"\nregion = "far"'


def load_days(p, days):
    for n in days:
        p.deliver(n, f"id,v\n1,a\n2,v{n}\n{SECRET},s{n}\n")
        p.run()


def audit(p):
    return in_order(p.sql("FROM s.t__audit"))


def holding(folder, text=SECRET):
    return [f for f in folder.rglob("*") if f.is_file() and text.encode() in f.read_bytes()]


def summary(p, *args, status=0):
    return json.loads(p.varve(*args, "--json", status=status).stdout)


def test_every_command_leaves_the_answers_alone(anywhere):  # noqa: F811
    p = anywhere
    root = p.bucket.url if hasattr(p, "bucket") else p.folder
    load_days(p, [1, 3, 2])
    before, history = audit(p), p.history()
    assert summary(p, "compact", "--plan")["tables"][0]["files_compacted"] > 0
    assert summary(p, "compact", "--grace", "0s")["tables"][0]["deleted"]
    assert audit(p) == before
    assert summary(p, "publish", "s/t", f"{root}/out")["rows"] == len(history)
    assert not summary(p, "publish", "s/t", f"{root}/out")["changed"]
    moved = summary(p, "archive", "--before", day(3), "--to", f"{root}/cold")["tables"][0]
    assert moved["files"] == ["s/2020/01/01/t.0.csv", "s/2020/01/02/t.0.csv"]
    p.varve("rebuild")
    assert p.history() == history

    receipt = summary(p, "erase", "s/t", "--key", f"id={SECRET}", "--reason", "asked")
    assert sorted(receipt["raw_files"]) == [
        f"{root}/{place}/s/2020/01/0{n}/t.0.csv"
        for n, place in enumerate(["cold", "cold", "lake"], 1)
    ]
    assert len(receipt["published_files"]) == 1
    assert p.history() == [row for row in history if row[0] != SECRET]
    p.varve("verify")
    p.varve("status")
    p.varve("check")


def test_compaction_comes_by_itself_and_deltalake_reads_from_a_checkpoint(p):
    load_days(p, range(1, 15))
    table = p.folder / "history/s/t"
    rows = deltalake.DeltaTable(table).to_pyarrow_table()
    assert len(deltalake.DeltaTable(table).file_uris()) < 20
    assert len(p.history()) == 1 + 2 * 14
    for commit in sorted(table.glob("_delta_log/*.json"))[:10]:
        commit.unlink()
    assert deltalake.DeltaTable(table).to_pyarrow_table().num_rows == rows.num_rows
    assert "00000000000000000009.json" in p.varve("verify", status=1).stderr


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def cut(path):
    path.write_bytes(path.read_bytes().rsplit(b"\n", 2)[0] + b"\n")


@pytest.mark.parametrize(
    ("pattern", "harm"),
    [
        ("kind=belief/*", flip),
        ("kind=ledger/*", Path.unlink),
        ("_delta_log/*0.json", Path.unlink),
        ("_delta_log/*1.json", cut),
        ("_delta_log/*2.json", Path.unlink),
    ],
)
def test_verify_names_damage_and_mends_it_from_a_replica(p, pattern, harm):
    p.configure(top=REPLICA)
    load_days(p, [1, 2, 3])
    before = audit(p)
    victim = next((p.folder / "history/s/t").glob(pattern))
    harm(victim)
    assert victim.name in p.varve("verify", status=1).stderr
    p.varve("verify", "--repair")
    p.varve("verify", "--replicas")
    assert audit(p) == before


def test_repair_without_a_whole_copy_changes_nothing(p):
    load_days(p, [1])
    victim = next(p.folder.glob("history/s/t/kind=belief/*"))
    flip(victim)
    damaged = victim.read_bytes()
    p.configure(top=REPLICA)
    assert "not copied" in p.varve("replicate", status=1).stderr
    p.varve("verify", "--repair", status=1)
    assert victim.read_bytes() == damaged


@pytest.mark.parametrize("mode", ["snapshot", "changes", "append"])
def test_an_erased_entity_leaves_the_bytes_and_never_returns(p, mode):
    key = "" if mode == "append" else 'key = ["id"]'
    p.configure(f'{key}\nmode = "{mode}"', REPLICA)
    load_days(p, [1, 2])
    p.deliver(3, "id,v\n1,a\n2,b\n")
    p.run()
    others = [row for row in audit(p) if row[0] != SECRET]
    errors = p.folder / "history/_ingest/errors/s/t/1.jsonl"
    errors.parent.mkdir(parents=True)
    kept = json.dumps({"message": "bad", "record": "7,x"}) + "\n"
    errors.write_text(json.dumps({"message": "bad", "record": f"{SECRET},x,y"}) + "\n" + kept)

    erase = ["erase", "s/t", "--key", f"id={SECRET}", "--reason", "asked"]
    assert summary(p, *erase, "--plan")["versions"] == 2
    assert holding(p.folder / "history/s")
    receipt = p.varve(*erase).stdout
    assert "lake/s/2020/01/02/t.0.csv" in receipt and "2020/01/03" not in receipt
    assert SECRET not in receipt
    assert audit(p) == others
    assert errors.read_text() == kept

    p.deliver(1, f"id,v\n1,a\n{SECRET},corrected\n", "t.1.csv")
    load_days(p, [4])
    p.varve("rebuild")
    assert holding(p.folder / "history") + holding(p.folder / "copy/history") == []
    p.varve("verify", "--replicas")


def test_erase_finds_an_entity_under_its_earlier_type_and_in_error_records(p):
    p.deliver(1, "id,v\n007,1\n8,2\n9,x\n")
    p.run()
    p.configure('key = ["id"]\non_bad_value = "null"\ncolumns = {id = "bigint", v = "bigint"}')
    p.deliver(2, f"id,v\n7,{SECRET}\n8,2\n9,x\n")
    p.varve("rebuild")
    for wrong in ["v=1", "id=seven", "id=", "id"]:
        p.varve("erase", "s/t", "--key", wrong, "--reason", "asked", status=2)
    assert summary(p, "erase", "s/t", "--key", "id=7", "--reason", "asked")["error_records"] == 1
    assert {int(row[0]) for row in audit(p)} == {8, 9}
    assert holding(p.folder / "history") == []


def test_erase_reaches_every_place_that_a_dataset_has_sent_error_records_to(d):
    d.configure('key = ["id"]\nmode = "changes"')
    keys = []
    for place in ("old", "new"):
        keys.append(d.put(f"{place}.jsonl", f"oops {SECRET}\nanother\n"))
        d.dataset(keys, errorConnector={"connectorDestination": "LOCAL", "directory": place})
        d.ingest(status=1)
    (d.folder / "d.json").unlink()
    shutil.rmtree(d.inbox)
    d.folder = d.folder.rename(d.folder.with_name(d.folder.name + "-moved"))

    erase = ["erase", "s/t", "--key", f"id={SECRET}", "--reason", "asked"]
    assert summary(d, *erase, "--plan")["error_records"] == len(holding(d.folder)) == 2
    (d.folder / "old").rename(d.folder / "away")
    (d.folder / "old").write_text("no folder")
    assert len(summary(d, *erase, status=3)["unfinished"]) == 1
    assert ("storage",) in d.sql("SELECT code FROM varve.errors")
    (d.folder / "old").unlink()
    (d.folder / "away").rename(d.folder / "old")
    assert summary(d, *erase)["error_records"] == 1
    assert holding(d.folder) == []
    assert len(holding(d.folder, "another")) == 2


@pytest.mark.parametrize(
    ("kind", "key", "name", "record"),
    [
        ("text", "Zoë 😀", "a.jsonl", r'{"id": "Zo\u00eb \ud83d\ude00", "_file": 1}'),
        ("text", "a/b", "a.jsonl", r'{"id": "\n", "note": "see\na\/b'),
        ("text", '5" pipe', "a.csv", 'id,v\n"5"" pipe",x,surplus'),
        ("bigint", "04711", "a.jsonl", '{"id": 4711, "_file": 1}'),
    ],
)
def test_erase_knows_a_key_in_an_error_record_however_it_is_spelled(d, kind, key, name, record):
    d.configure(f'key = ["id"]\nmode = "changes"\ncolumns = {{ id = "{kind}" }}')
    d.dataset([d.put(name, record + "\n"), d.put("b.jsonl", "another\n")])
    d.ingest(status=1)
    assert len(d.errors()) == 2
    d.varve("erase", "s/t", "--key", f"id={key}", "--reason", "asked")
    assert d.errors("record") == [("another",)]


def test_retention_comes_by_itself_though_no_compaction_is_due(p):
    for n in range(1, 5):
        load_days(p, [n])
        p.varve("compact")
    p.configure('key = ["id"]\nretain = "1y"')
    load_days(p, [5])
    assert p.history() == [
        ("1", "a", day(1), None),
        ("2", "v5", day(5), None),
        (SECRET, "s5", day(5), None),
    ]


def test_retention_drops_what_ended_long_ago_and_a_late_change_revives_nothing(p):
    p.configure('key = ["id"]\nmode = "changes"\ndeleted = "v = \'gone\'"\nretain = "1y"')
    recent = (dt.date.today() - dt.date(2019, 12, 31)).days - 30
    p.deliver(1, f"id,v\n1,{SECRET}\n2,a\n3,a\n")
    p.run()
    p.deliver(3, "id,v\n1,b\n3,gone\n")
    p.deliver(recent, "id,v\n2,b\n")
    p.run()
    assert summary(p, "compact", "--plan")["tables"][0]["versions_dropped"] == 2
    assert len(p.history()) == 5
    p.varve("compact", "--grace", "0s")
    kept = [
        ("1", "b", day(3), None),
        ("2", "a", day(1), day(recent)),
        ("2", "b", day(recent), None),
    ]
    assert p.history() == kept
    assert holding(p.folder / "history") == []
    p.deliver(2, "id,v\n3,late\n")
    p.run()
    assert p.history() == kept
    p.varve("verify")


def test_archive_keeps_what_is_not_loaded_or_not_safely_copied(p):
    load_days(p, [1])
    waiting, loaded = p.deliver(2, "id,v\n1,a\n"), p.lake / "s/2020/01/01/t.0.csv"
    archive = ["archive", "--before", day(9), "--to"]
    assert summary(p, *archive, "cold", "--plan")["tables"][0]["days_kept"] == [day(2)]
    p.varve(*archive, "lake/cold", status=2)
    other = p.folder / "cold/s/2020/01/01/t.0.csv"
    other.parent.mkdir(parents=True)
    other.write_text("other bytes")
    p.varve(*archive, "cold", status=1)
    assert loaded.exists()
    p.varve(*archive, "colder")
    assert waiting.exists() and not loaded.exists()


@pytest.mark.parametrize("link", ["s", "s/2020/01/01/t.0.csv"])
def test_archive_takes_no_link_to_the_lake_for_a_copy(p, link):
    load_days(p, [1])
    (p.folder / "cold" / link).parent.mkdir(parents=True)
    (p.folder / "cold" / link).symlink_to(p.lake / link)
    refused = p.varve("archive", "--before", day(9), "--to", "cold", status=2)
    assert "the lake's own file" in refused.stderr
    assert [file.name for file in p.lake.rglob("*") if file.is_file()] == ["t.0.csv"]


def test_archive_tells_an_earlier_copy_from_the_lake_by_another_endpoint(s3p):  # noqa: F811
    p, bucket, file = s3p, s3p.bucket, "s/2020/01/01/t.0.csv"
    load_days(p, [1])
    archive = ["archive", "--before", day(9), "--endpoint", bucket.server.endpoint, "--to"]
    p.varve(*archive, f"{bucket.url}/lake", status=2)
    assert bucket.keys("lake/") == [f"lake/{file}"]
    bucket.put(f"cold/{file}", bucket.get(f"lake/{file}"))
    p.varve(*archive, f"{bucket.url}/cold")
    assert bucket.keys("lake/") + bucket.keys("cold/") == [f"cold/{file}"]


def publish_twice(p):
    """Returns the folder, and the rows that it must hold."""
    types = 'columns = {"unit price" = "decimal(20,2)", unit_price = "date"}'
    p.configure(f'key = ["id"]\n{types}')
    for n in (1, 2):
        p.deliver(n, f"id,unit price,unit_price\n1,{n}.50,2020-05-05\n2,,\n")
        p.run()
        p.varve("publish", "s/t", "out")
    return p.folder / "out", [("1", "1.50", 1, 2), ("1", "2.50", 2, None), ("2", "None", 1, None)]


def spelled(rows):
    return in_order(
        (
            r["id"],
            str(r["unit_price_2"]),
            r["_valid_from"].day,
            r["_valid_to"] and r["_valid_to"].day,
        )
        for r in rows
    )


def test_deltalake_and_polars_read_a_publication(p):
    out, expected = publish_twice(p)
    table = deltalake.DeltaTable(out)
    assert table.version() == 1
    assert table.schema().fields[1].metadata == {"varve.name": "unit price"}
    assert spelled(table.to_pyarrow_table().to_pylist()) == expected
    assert spelled(polars.read_delta(str(out)).to_dicts()) == expected
    assert "destination-in-use" in p.varve("publish", "s/t", out / "_delta_log", status=2).stderr


def test_spark_reads_a_publication_as_parquet(p, monkeypatch):
    from pyspark.sql import SparkSession

    out, expected = publish_twice(p)
    monkeypatch.chdir(p.folder)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {"spark.ui.enabled": "false", "spark.sql.session.timeZone": "UTC"}
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as spark:
        rows = spark.read.parquet(str(out)).selectExpr(
            "id", "nvl(string(unit_price_2), 'None')", "day(_valid_from)", "day(_valid_to)"
        )
        assert in_order(map(tuple, rows.collect())) == expected
