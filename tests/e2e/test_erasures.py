"""Where erasure meets writes, errors, archives and versioned buckets; and lifting one."""

import json

import pytest
from on_s3 import s3p  # noqa: F401
from project import day

CHANGES = 'key = ["id"]\nmode = "changes"\n'


def erase(p, key, *options, status=0):
    return p.varve("erase", "s/t", "--key", key, "--reason", "asked", *options, status=status)


def test_a_lifted_key_loads_again_and_a_rebuild_brings_back_its_past(p):
    p.deliver(1, "id,v\n1,a\n2,b\n")
    p.run()
    assert "not-erased" in erase(p, "id=2", "--lift", status=2).stderr
    erase(p, "id=2")
    p.deliver(2, "id,v\n1,a\n2,b\n")
    erase(p, "id=2", "--lift", "--plan")
    assert json.loads(p.varve("run", "--json").stdout)["tables"][0]["erased"] == 1

    erase(p, "id=2", "--lift")
    p.deliver(3, "id,v\n1,a\n2,b\n")
    assert "a change to the erasures; `varve rebuild s/t`" in p.run()
    assert p.history()[1] == ("2", "b", day(3), None)
    assert "erased at" not in p.varve("why", "s/t", "--key", "id=2").stdout
    p.varve("rebuild")
    assert p.history()[1] == ("2", "b", day(1), None)
    assert erase(p, "id=2").stdout.startswith("Erased one entity")
    assert p.rows("id") == [("1",)]


def test_an_erasure_that_matches_nothing_says_so_first(p):
    p.deliver(1, "id,v\n1,a\n")
    p.run()
    assert erase(p, "id=01").stdout.startswith("No row of s/t matches this key")


def test_a_write_of_an_erased_key_is_refused_and_lands_nothing(p):
    p.configure(CHANGES)
    p.deliver(1, "id,v\n1,a\n")
    p.run()
    erase(p, "id=1")
    said = p.varve("sql", "INSERT INTO s.t VALUES ('1', 'z'), ('2', 'y')", status=2).stderr
    assert "erased" in said and not list(p.lake.rglob("*.jsonl"))
    p.sql("INSERT INTO s.t VALUES ('2', 'y')")
    assert p.rows() == [("2", "y")]


def test_a_write_and_an_erasure_keep_the_last_runs_refusals(p):
    p.configure(CHANGES + 'columns = { n = "bigint" }')
    p.deliver(1, "id,n\n1,1\n")
    p.deliver(2, "id,n\n1,private\n")
    p.run(status=1)
    p.sql("INSERT INTO s.t VALUES ('9', 9)")
    assert p.sql("SELECT code, message LIKE '%private%' FROM varve.errors") == [("bad-value", True)]
    erase(p, "id=1")
    assert p.sql("SELECT code, message LIKE '%private%' FROM varve.errors") == [
        ("bad-value", False)
    ]


@pytest.mark.parametrize("lets_by", ['on_bad_value = "null"', "max_bad_records = 9"])
def test_an_append_table_loses_the_errors_of_that_entity_alone(p, lets_by):
    p.configure(f'mode = "append"\n{lets_by}\ncolumns = {{ born = "date" }}')
    p.deliver(1, "who,born\nAnn,31/02/1980\nBob,31/02/1990\nCy,2000-01-01\n")
    p.run()
    assert json.loads(erase(p, "who=Ann", "--json").stdout)["error_records"] == 1
    assert p.sql("SELECT record FROM varve.errors") == [(2,)]


def test_an_error_that_may_be_anyones_goes_too(p):
    p.configure('mode = "append"\nmax_bad_records = 9\ncolumns = { born = "date" }')
    raw = p.deliver(1, "who,born\nAnn,31/02/1980\nCy,2000-01-01\n")
    p.run()
    raw.unlink()
    erase(p, "who=Ann")
    assert p.sql("FROM varve.errors") == []


def test_the_receipt_names_the_copies_of_an_archive_that_was_cut_short(p):
    for n in (1, 2):
        p.deliver(n, "id,v\n1,a\n")
    p.run()
    obstacle = p.folder / "cold/s/2020/01/02/t.0.csv"
    obstacle.parent.mkdir(parents=True)
    obstacle.write_text("id,v\n1,other\n")
    p.varve("archive", "--before", day(3), "--to", "cold", status=1)
    assert str(obstacle) in json.loads(erase(p, "id=1", "--json").stdout)["raw_files"]


def test_the_receipt_names_the_versions_that_a_bucket_keeps(s3p):  # noqa: F811
    p, bucket = s3p, s3p.bucket
    bucket.client.put_bucket_versioning(
        Bucket=bucket.name, VersioningConfiguration={"Status": "Enabled"}
    )
    archived = p.deliver(1, "id,v\n1,a\n2,b\n")
    overwritten = p.deliver(2, "id,v\n1,a\n2,b\n")
    p.deliver(2, "id,v\n2,b\n")
    p.run()
    p.varve("archive", "--before", day(2), "--to", "cold")
    left = json.loads(erase(p, "id=1", "--json").stdout)["raw_files"]

    def first_version(key):
        versions = bucket.client.list_object_versions(Bucket=bucket.name, Prefix=key)["Versions"]
        return f"{bucket.url}/{key}?versionId={versions[-1]['VersionId']}"

    cold = str(p.folder / "cold/s/2020/01/01/t.0.csv")
    assert sorted(left) == sorted([cold, first_version(overwritten)])
    assert "Versions" not in bucket.client.list_object_versions(Bucket=bucket.name, Prefix=archived)
