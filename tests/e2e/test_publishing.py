"""[[publish]]: plain Delta tables that follow each run, as other engines see them."""

import datetime as dt
import json
import os
import shutil
import time
from collections import Counter
from decimal import Decimal

import deltalake
import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import varve
from on_s3 import bucket  # noqa: F401
from project import VARVE, day
from served import edit

PLACES = 'lake = "lake"\nhistory = "history"\n'
TABLE = 'key = ["id"]\ncolumns = { v = "bigint" }'
SUFFIXES = {"history": "__history", "current": "", "audit": "__audit"}


def listed(view="history", url="out", more=""):
    return f'[[publish]]\ntable = "s/t"\nurl = "{url}"\nview = "{view}"\n{more}\n'


def deliver(p, n, content, version=0):
    p.deliver(n, content, f"t.{version}.csv")
    return json.loads(p.varve("run", "--json").stdout)["published"][0]


def rows_of(table):
    return Counter(tuple(row.items()) for row in table.to_pylist())


def expected(p, view="history"):
    return rows_of(varve.open(p.folder, program=VARVE).sql(f"FROM s.t{SUFFIXES[view]}").to_arrow())


def delta(p):
    return deltalake.DeltaTable(p.folder / "out")


def published(p):
    return rows_of(delta(p).to_pyarrow_table())


def files(p):
    return set(delta(p).file_uris())


@pytest.fixture
def out(p):
    p.configure(TABLE, PLACES + listed())
    deliver(p, 1, "id,v\nann,1\nzed-secret,2\n")
    deliver(p, 2, "id,v\nann,3\nzed-secret,4\n")
    return p


@pytest.mark.parametrize("view", SUFFIXES)
def test_three_engines_read_each_view_through_late_days_and_corrections(p, view):
    p.configure(TABLE, PLACES + listed(view))
    days = [(1, 0), (5, 0), (3, 0), (5, 1), *((n, 0) for n in range(6, 30))]
    for commits, (n, version) in enumerate(days):
        assert deliver(p, n, f"id,v\n1,{n + version}\n2,7\n{n}x,0\n", version)["changed"]
        assert delta(p).version() == commits and len(files(p)) <= 21
        if commits < 5:
            assert published(p) == expected(p, view)
    rows = expected(p, view)
    assert published(p) == rows
    assert rows_of(pl.read_delta(str(p.folder / "out")).to_arrow()) == rows
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    assert rows_of(db.read_parquet(list(files(p))).to_arrow_table()) == rows
    assert not json.loads(p.varve("run", "--json").stdout)["published"][0]["changed"]


def test_only_the_files_that_changed_are_written(p):
    p.configure(TABLE, PLACES + listed())
    rows = "id,v\n" + "".join(f"k{n},0\n" for n in range(250_000))
    assert deliver(p, 1, rows)["files"] == 3
    before = files(p)
    assert deliver(p, 2, rows.replace("\nk5,0", "\nk5,1"))["rows"] == 250_001
    assert len(before - files(p)) == 1
    before = files(p)
    assert deliver(p, 3, rows.replace("\nk5,0", "\nk5,1") + "new,0\n")["bytes"] < 2_000
    assert before < files(p) and delta(p).to_pyarrow_table().num_rows == 250_002


def test_the_statistics_are_bounds_by_which_no_row_is_missed(p):
    types = 'n = "decimal(38,2)", x = "double", d = "date", at = "timestamp", b = "boolean"'
    p.configure(f'key = ["id"]\ncolumns = {{ {types} }}', PLACES + listed("current"))
    long, large = "é" * 20 + "z" * 60, "1" * 30 + ".25"
    first = f"{long},{large},1.5,2020-01-31,2020-01-01T00:00:00.000999Z,true"
    deliver(p, 1, f"id,n,x,d,at,b\n{first}\na,-1.50,2,,1969-12-31T23:59:59.9995Z,false\n")
    log = (p.folder / f"out/_delta_log/{0:020}.json").read_text().splitlines()
    stats = json.loads(json.loads(log[-1])["add"]["stats"], parse_float=Decimal)
    least, greatest = stats["minValues"], stats["maxValues"]
    assert (stats["numRecords"], stats["nullCount"]["d"]) == (2, 1) and least["x"] == 1.5
    assert least["id"] == "a" and long < greatest["id"] and len(greatest["id"]) < len(long)
    assert (least["n"], greatest["n"]) == (Decimal("-1.50"), Decimal(large))
    assert (least["at"], greatest["at"]) == ("1969-12-31T23:59:59.999Z", "2020-01-01T00:00:00.001Z")
    for column, value in delta(p).to_pyarrow_table().to_pylist()[0].items():
        assert delta(p).to_pyarrow_table(filters=[(column, "=", value)]).num_rows == 1, column
    assert delta(p).file_uris() and not delta(p).to_pyarrow_dataset().to_table(
        filter=pa.compute.field("d") > dt.date(2020, 2, 1)
    )


@pytest.mark.parametrize("odd", ["漢" * 22 + ",,", "b,nan,", "b,,9999-12-31 23:59:59.999999"])
def test_a_value_with_no_bound_hides_no_row_from_a_filter(p, odd):
    p.configure('key = ["id"]\ncolumns = { x = "double", at = "timestamp" }', PLACES + listed())
    deliver(p, 1, f"id,x,at,empty\na,1.5,2020-01-01 00:00:00,\n{odd},\n")
    deliver(p, 2, f"id,x,at,empty\na,2.5,2020-01-02 00:00:00,\n{odd},\n")
    for condition in ("id", "=", "a"), ("x", "<", 9.0), ("at", "<", dt.datetime.now(dt.UTC)):
        assert delta(p).to_pyarrow_table(filters=[condition]).num_rows == 2, condition


def test_a_place_is_left_alone_while_its_table_has_no_history(out):
    rows = published(out)
    for lost in ("history", "lake/s"):
        shutil.rmtree(out.folder / lost)
    assert "has no history" in out.run()
    assert published(out) == rows


def test_nothing_else_may_be_put_inside_a_listed_place(out):
    assert "bad-location" in out.varve("publish", "s/t", "out/copy", status=2).stderr


def test_a_reader_that_has_begun_can_finish_and_old_files_go_after_a_day(out):
    reader, rows, old = delta(out), published(out), files(out)
    deliver(out, 3, "id,v\nann,5\nzed-secret,6\n")
    assert rows_of(reader.to_pyarrow_table()) == rows and old - files(out)
    for path in (out.folder / "out").rglob("*"):
        os.utime(path, (time.time() - 90_000,) * 2)
    newer = files(out)
    deliver(out, 4, "id,v\nann,7\nzed-secret,8\n")
    assert set(map(str, (out.folder / "out").glob("*.parquet"))) == newer | files(out)


def test_descriptions_and_settings_stay_through_a_rename_and_a_checkpoint(out):
    alter = delta(out).alter
    alter.set_table_name("prices")
    alter.set_table_description("What things cost")
    alter.set_table_properties({"delta.logRetentionDuration": "interval 90 days"})
    alter.set_column_metadata("v", {"comment": "in cents"})
    out.configure(
        'key = ["id"]\ncolumns = { w = "bigint" }\naliases = { w = ["v"] }', PLACES + listed()
    )
    for n in range(3, 11):
        deliver(out, n, f"id,w\nann,{n}\nzed-secret,4\n")
    metadata = delta(out).metadata()
    assert (metadata.name, metadata.description) == ("prices", "What things cost")
    assert metadata.configuration["delta.logRetentionDuration"] == "interval 90 days"
    assert delta(out).schema().fields[1].metadata == {"varve.name": "w", "comment": "in cents"}
    assert published(out) == expected(out)


@pytest.mark.parametrize(
    "harm",
    [
        lambda p: delta(p).delete("v = 1"),
        lambda p: delta(p).optimize.compact(),
        lambda p: os.remove(min(files(p))),
        lambda p: deltalake.write_deltalake(delta(p), delta(p).to_pyarrow_table(), mode="append"),
    ],
)
def test_the_next_run_mends_what_others_did_to_the_rows(out, harm):
    harm(out)
    out.varve("status", "--fail-on", "publish-behind", status=1)
    out.run()
    assert published(out) == expected(out)
    out.varve("status", "--fail-on", "publish-behind")


@pytest.mark.parametrize(
    "change, code",
    [
        (lambda alter: alter.add_constraint({"positive": "v > 0"}), "later-format"),
        (
            lambda alter: alter.set_table_properties({"delta.appendOnly": "true"}),
            "destination-in-use",
        ),
    ],
)
def test_a_table_with_rules_that_varve_cannot_keep_is_left_alone(out, change, code):
    change(delta(out).alter)
    version = delta(out).version()
    assert deliver(out, 3, "id,v\nann,5\nzed-secret,6\n")["error"]["code"] == code
    assert delta(out).version() == version and out.rows() == [("ann", 5), ("zed-secret", 6)]


def test_a_place_that_is_down_is_a_warning_and_catches_up(p, bucket):  # noqa: F811
    p.configure(TABLE, PLACES + listed(url=f"{bucket.url}/out"))
    p.env["AWS_MAX_ATTEMPTS"] = "1"
    p.deliver(1, "id,v\n1,1\n")
    assert "s/t is not up to date at s3://" in p.run()
    [place] = json.loads(p.varve("status", "--json", status=1).stdout)["published"]
    assert place["behind"] and place["error"]
    p.env |= bucket.server.env
    assert "behind: it has nothing yet" in p.varve("status").stdout
    assert "published history to" in p.run()
    assert "up to date" in p.varve("status").stdout.splitlines()[-1]


def test_kills_and_rivals_never_leave_half_a_refresh(out):
    for n in range(3, 15):
        before = published(out)
        out.deliver(n, f"id,v\nann,{n}\nzed-secret,{n}\n")
        with out.start("run") as process:
            time.sleep(0.03 + n * 0.005)
            process.kill()
        assert published(out) in (before, expected(out))
        for rival in [out.start("run"), out.start("run")]:
            assert "not up to date" not in rival.communicate()[1] and rival.returncode == 0
        assert published(out) == expected(out)


def holds_the_secret(name, content):
    if name.endswith(".parquet"):
        content = str(pq.read_table(pa.BufferReader(content)).to_pylist()).encode()
    return b"zed-secret" in content


def holders(p):
    paths = [path for path in (p.folder / "out").rglob("*") if path.is_file()]
    return [path.name for path in paths if holds_the_secret(path.name, path.read_bytes())]


ERASE = "erase", "s/t", "--key", "id=zed-secret", "--reason", "asked", "--json"


def test_an_erasure_reaches_old_files_and_the_logs_statistics(out):
    delta(out).create_checkpoint()
    assert {name.split(".", 1)[1] for name in holders(out)} == {
        "json",
        "parquet",
        "checkpoint.parquet",
    }
    receipt = json.loads(out.varve(*ERASE).stdout)
    assert receipt["published_files"] == receipt["unfinished"] == holders(out) == []
    assert published(out) == expected(out)
    deliver(out, 3, "id,v\nann,5\n")
    assert published(out) == expected(out)


def test_an_erasure_that_missed_a_place_says_so_and_the_next_run_finishes_it(out):
    (out.folder / "out").rename(out.folder / "aside")
    (out.folder / "out").write_text("no folder")
    [unfinished] = json.loads(out.varve(*ERASE, status=3).stdout)["unfinished"]
    assert unfinished["file"].endswith("/out")
    (out.folder / "out").unlink()
    (out.folder / "aside").rename(out.folder / "out")
    out.run()
    assert holders(out) == [] and published(out) == expected(out)


def test_an_erasure_reaches_the_old_versions_in_a_bucket(p, bucket):  # noqa: F811
    s3 = bucket.client
    s3.put_bucket_versioning(Bucket=bucket.name, VersioningConfiguration={"Status": "Enabled"})
    p.configure(
        TABLE,
        PLACES + listed("audit", f"{bucket.url}/out", f'endpoint = "{bucket.server.endpoint}"'),
    )
    for n in (1, 2):
        deliver(p, n, f"id,v\nann,{n}\nzed-secret,{n}\n")
    p.varve(*ERASE)
    for one in s3.list_object_versions(Bucket=bucket.name)["Versions"]:
        body = s3.get_object(Bucket=bucket.name, Key=one["Key"], VersionId=one["VersionId"])["Body"]
        assert not holds_the_secret(one["Key"], body.read()), one["Key"]
    options = bucket.server.env | {"AWS_ALLOW_HTTP": "true"}
    table = deltalake.DeltaTable(f"{bucket.url}/out", storage_options=options)
    assert rows_of(table.to_pyarrow_table()) == expected(p, "audit")


def test_regions_hold(p):
    p.configure(TABLE + '\nregions = ["us-east-1"]', PLACES + listed(more='region = "eu-west-1"'))
    assert deliver(p, 1, "id,v\nzed-secret,1\n")["error"]["code"] == "residency"
    p.varve(*ERASE)
    assert not (p.folder / "out").exists()


def test_another_view_or_a_new_name_is_taken_in_place(out):
    out.configure(TABLE, PLACES + listed("current"))
    out.varve("publish", "s/t", "out")
    assert published(out) == expected(out, "current")
    edit(out, '[tables."s/t"]', '[tables."s/u"]\ncontinues = ["t"]')
    edit(out, 'table = "s/t"', 'table = "s/u"')
    before = files(out)
    out.run()
    assert files(out) == before and delta(out).metadata().configuration["varve.source"] == "s/u"


def test_a_plan_publishes_nothing_and_an_empty_table_can_be_read(out):
    out.deliver(3, "id,v\n")
    version = delta(out).version()
    out.configure(TABLE, PLACES + listed("current"))
    out.run("--plan", "--accept", f"s/t@{day(3)}")
    assert delta(out).version() == version
    out.run("--accept", f"s/t@{day(3)}")
    assert delta(out).to_pyarrow_table().shape == (0, 2)


@pytest.mark.parametrize(
    "sections, cause",
    [
        (listed(url="history/x"), "overlaps the lake, the history"),
        (listed() + listed("audit", "out/audit"), "overlaps another place"),
        (listed("events"), "view"),
        (listed().replace("s/t", "s/x"), "has no table 's/x'"),
    ],
)
def test_bad_settings_are_refused_with_their_line(p, sections, cause):
    p.configure(TABLE, PLACES + sections)
    said = p.run(status=2)
    assert cause in said and "varve.toml:" in said
