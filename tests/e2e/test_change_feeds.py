"""The settings of a `changes` table that order its records, and let them say less than a row."""

import datetime as dt
import itertools
import json

import pyarrow.parquet
import pytest
import spark_stand_in
from project import day
from vendor_files import workbook

CHANGES = 'key = ["id"]\nmode = "changes"\n'
DELETES = CHANGES + "deleted = \"op = 'D'\"\n"
TIMED = 'time = "ts"\ncolumns = { ts = "timestamp", n = "bigint", m = "text" }\n'
BY_LSN = 'sequence = "lsn"\ncolumns = { lsn = "bigint" }\n'


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def send(p, n, *records, version=0):
    p.deliver(n, lines(*records), f"t.{version}.jsonl")


def test_excluded_time_and_sequence_order_the_records_and_make_no_version(p):
    p.configure(CHANGES + TIMED + 'sequence = ["n", "m"]\nexclude = ["ts", "n", "m"]')
    p.deliver(2, f"id,v,ts,n,m\n1,b,{day(2)},10,a\n1,b,{day(3)},1,a\n")
    p.run()
    p.deliver(3, f"id,v,ts,n,m\n1,x,{day(2)},9,z\n1,a,{day(1)},1,b\n1,y,{day(1)},1,a\n")
    p.run()
    assert p.history("* EXCLUDE (_valid_from, _valid_to, _file, _record)") == [
        ("1", "a", day(1), day(2)),
        ("1", "b", day(2), None),
    ]
    why = p.varve("why", "s/t", "--key", "id=1", "--json").stdout
    assert '"column":"v"' in why and '"column":"ts"' not in why
    p.varve("publish", "s/t", p.folder / "out")
    [published] = (p.folder / "out").rglob("*.parquet")
    assert pyarrow.parquet.read_schema(published).names[:3] == ["id", "v", "_valid_from"]
    p.varve("sql", "UPDATE s.t SET v = 'c'")
    p.varve("sql", "INSERT INTO s.t VALUES ('2', 'd')")
    assert p.rows("*") == [("1", "c"), ("2", "d")]


def test_the_order_in_the_files_follows_the_parts_and_not_their_versions(p):
    p.configure(CHANGES + 'sequence = "_record"')
    p.deliver(1, "id,v\n1,a\n1,b\n2,a\n", "t.7.20200101000001.csv")
    p.deliver(1, "id,v\n2,c\n2,b\n", "t.0.20200101000002.csv")
    p.run()
    assert p.rows() == [("1", "b"), ("2", "b")]


@pytest.mark.parametrize("order", list(itertools.permutations([1, 2, 3])))
def test_without_time_a_lower_sequence_never_wins(p, order):
    p.configure(DELETES + BY_LSN + 'exclude = ["lsn", "op"]')
    days = {1: "U,1,a,5\nU,2,a,6\n", 2: "U,1,a,9\nD,2,,7\n", 3: "U,1,old,8\nU,2,a,6\n"}
    for n in order:
        p.deliver(n, "op,id,v,lsn\n" + days[n])
        p.run()
    assert p.history() == [("1", "a", day(1), None), ("2", "a", day(1), day(2))]
    p.varve("sql", "INSERT INTO s.t VALUES ('2', 'mine')")
    assert p.rows() == [("1", "a"), ("2", "mine")]


def test_a_record_with_no_time_counts_from_its_day(p):
    p.configure(CHANGES + TIMED + 'on_schema_change = "evolve"')
    p.deliver(3, f"id,v,ts\n1,a,{day(1)}\n1,b,\n")
    assert "null_time" in p.run(status=1)
    p.configure(CHANGES + TIMED + 'on_schema_change = "evolve"\nnull_time = "day"')
    p.run()
    assert p.history() == [("1", "a", day(1), day(3)), ("1", "b", day(3), None)]


@pytest.mark.parametrize("on_spark", [False, True])
def test_a_partial_update_takes_its_other_values_from_what_came_before_it(p, on_spark):
    p.configure(CHANGES + "partial_updates = true\nchecks = [\"w IS DISTINCT FROM 'bad'\"]")
    engine = spark_stand_in.install(p) if on_spark else []
    send(p, 4, {"id": 1, "v": None})
    send(p, 3, {"id": 1, "v": "c"})
    p.run(*engine)
    send(p, 1, {"id": 1, "v": "a", "w": "x"})
    p.run(*engine)
    assert p.rows("v, w") == [(None, "x")]
    send(p, 2, {"id": 1, "w": "y"})
    p.run(*engine)
    send(p, 1, {"id": 1, "v": "b", "w": "x", "z": "new"}, version=1)
    p.varve("compact")
    p.run(*engine)
    expected = [
        ("b", "x", "new", day(1), day(2)),
        ("b", "y", "new", day(2), day(3)),
        ("c", "y", "new", day(3), day(4)),
        (None, "y", "new", day(4), None),
    ]
    assert p.history("v, w, z") == expected
    assert "0 inserted, 0 updated, 0 deleted" in p.varve("rebuild").stderr
    p.run("--withdraw", f"s/t@{day(2)}", *engine)
    assert p.rows("v, w, z") == [(None, "x", "new")]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_row_that_ends_early_sets_its_last_columns_to_null(p, suffix):
    p.configure(CHANGES + 'partial_updates = true\nshort_rows = "pad"')
    p.deliver(1, "id,v,w,z\n1,a,x,y\n")
    rows = [["id", "v", "w"], ["1", "b"]]
    p.deliver(2, workbook(rows) if suffix == "xlsx" else "id,v,w\n1,b\n", f"t.0.{suffix}")
    p.run()
    assert p.rows("v, w, z") == [("b", None, "y")]


@pytest.mark.parametrize("partial", ["true", "false"])
def test_a_kept_value_is_not_parsed_checked_or_derived(p, partial):
    columns = 'columns = { n = "bigint", up = { type = "text", from = "upper(v)" } }\n'
    checks = 'checks = ["n IS NOT NULL"]\nunchanged_values = ["~"]\n'
    p.configure(CHANGES + columns + checks + f"partial_updates = {partial}")
    p.deliver(1, "id,v,n,w\n1,a,5,x\n")
    p.deliver(2, "id,v,n,w\n1,~,~,\n")
    p.run()
    assert p.rows("v, up, n, w") == [("a", "A", 5, None)]


def test_a_placeholder_with_nothing_before_it_is_told_of(p):
    p.configure(DELETES + 'unchanged_values = ["~"]')
    p.deliver(1, "op,id,v\nU,1,a\n")
    p.deliver(2, "op,id,v\nD,1,\n")
    p.deliver(3, "op,id,v\nU,1,~\n")
    assert "no-earlier-value" in p.run()
    assert p.rows() == [("1", None)]


def test_a_truncate_ends_every_row_wherever_it_comes_to_stand(p):
    p.configure(CHANGES + "truncated = \"op = 'T'\"\nsequence = '_record'\nexclude = ['op']")
    p.deliver(1, "op,id,v\nI,1,a\n")
    p.deliver(4, "op,id,v\nI,4,d\n")
    p.run()
    p.deliver(3, "op,id,v\nI,2,lost\nT,,\nI,3,c\n")
    p.run(*spark_stand_in.install(p))
    p.deliver(2, "op,id,v\nI,5,late\n")
    p.run()
    assert p.history() == [
        ("1", "a", day(1), day(3)),
        ("3", "c", day(3), None),
        ("4", "d", day(4), None),
        ("5", "late", day(2), day(3)),
    ]
    assert "2020/01/03/t.0.csv" in p.varve("why", "s/t", "--key", "id=1").stdout
    p.deliver(3, "op,id,v\nI,3,c\n", "t.1.csv")
    p.run()
    assert [row[0] for row in p.rows()] == ["1", "3", "4", "5"]


def test_files_load_again_when_a_write_is_all_that_is_left(p):
    p.configure(CHANGES + 'sequence = "n"\nexclude = ["n"]\ncolumns = { n = "bigint" }')
    p.deliver(1, "id,v,n\n1,a,1\n")
    p.run()
    p.varve("sql", "INSERT INTO s.t VALUES ('2', 'b')")
    p.run("--withdraw", f"s/t@{day(1)}")
    p.deliver(2, "id,v,n\n3,c,2\n3,x,1\n")
    p.run()
    assert p.rows() == [("2", "b"), ("3", "c")]


def test_a_write_never_truncates(p):
    p.configure(CHANGES + "truncated = \"v = 'T'\"")
    p.deliver(1, "id,v\n1,a\n2,b\n")
    p.run()
    p.varve("sql", "UPDATE s.t SET v = 'T' WHERE id = '1'")
    assert p.rows() == [("1", "T"), ("2", "b")]


@pytest.mark.parametrize("on_spark", [False, True])
@pytest.mark.parametrize("order", [(1, 2, 3, 4), (4, 3, 2, 1)])
def test_a_delete_needs_only_its_key(p, order, on_spark):
    p.configure(DELETES + 'columns = { v = "bigint" }\nchecks = ["v IS NOT NULL"]')
    engine = spark_stand_in.install(p) if on_spark else []
    files = {
        1: ("t.0.csv", "op,id,v\nI,1,1\nI,2,2\nI,3,3\nI,4,4\nI,5,5\n"),
        2: ("t.0.csv", "op,id,v\nD,1,\nD,2,n/a\n"),
        3: ("t.0.csv", "op,id\nD,3\n"),
        4: ("t.0.jsonl", lines({"op": "D", "id": 4})),
    }
    for n in order:
        p.deliver(n, files[n][1], files[n][0])
        p.run(*engine)
    assert p.rows() == [("5", 5)]
    p.deliver(5, "op,id\nD,5\nI,6\n")
    assert "changed-columns" in p.run(*engine, status=1)


def test_a_member_that_only_deletes_have_may_come_and_go(p):
    p.configure(CHANGES + 'deleted = "gone"\ncolumns = { gone = "boolean" }')
    send(p, 1, {"id": 1, "v": "a"})
    send(p, 2, {"id": 1, "gone": True}, {"id": 2, "v": "b"})
    send(p, 3, {"id": 3, "v": "c"})
    p.run()
    assert p.rows() == [("2", "b"), ("3", "c")]


def test_a_bad_value_does_not_make_a_delete(p):
    p.configure(CHANGES + 'deleted = "v IS NULL"\ncolumns = { v = "bigint" }')
    p.deliver(1, "id,v\n1,1\n")
    p.deliver(2, "id,v\n1,one\n")
    assert "bad-value" in p.run(status=1)
    assert p.rows() == [("1", 1)]


def test_a_delete_at_its_rows_own_time_is_told_of(p):
    p.configure(DELETES + 'time = "ts"\ncolumns = { ts = "date" }')
    p.deliver(1, f"op,id,v,ts\nI,1,a,{day(1)}\n")
    assert "traceless" not in p.run()
    p.deliver(2, f"op,id,v,ts\nD,1,a,{day(1)}\n")
    assert "warning[traceless-delete]: s/2020/01/02/t.0.csv" in p.run()
    assert p.history() == []


def test_what_retention_dropped_cannot_be_built_upon(p):
    p.configure(CHANGES + "partial_updates = true")
    send(p, 1, {"id": 1, "v": "a", "w": "x"})
    send(p, 3, {"id": 1, "v": "b"})
    p.run()
    days = (dt.date.today() - dt.date(2020, 1, 5)).days
    p.configure(CHANGES + f'partial_updates = true\nretain = "{days}d"')
    p.varve("compact")
    send(p, 9, {"id": 1, "v": "c"})
    send(p, 1, {"id": 1, "v": "a", "w": "y"}, version=1)
    send(p, 2, {"id": 1, "z": "late"})
    assert p.run(status=1).count("before-horizon") == 2
    assert p.rows("v, w") == [("c", "x")]
    p.varve("rebuild")
    assert p.rows("v, w, z") == [("c", "y", "late")]


@pytest.mark.parametrize(
    "setting",
    [
        "partial_updates = true",
        'unchanged_values = ["~"]',
        'truncated = "v IS NULL"',
        'sequence = "_record"',
    ],
)
def test_a_change_of_meaning_takes_a_rebuild(p, setting):
    p.configure(CHANGES)
    p.deliver(1, "id,v\n1,a\n")
    p.run()
    p.configure(CHANGES + setting)
    assert "changed-meaning" in p.run(status=2)


def init(p):
    (p.folder / "varve.toml").unlink()
    return p.varve("init", "lake").stderr


def test_init_knows_the_files_of_dms(p):
    rows = "".join(f"2020-01-01 08:00:00.000000,{n},v{n % 3}\n" for n in range(1, 5))
    p.deliver(1, "dms_ts,id,v\n" + rows)
    changes = "U,{0} 09:00:00,1,x\nU,{0} 09:00:00,1,y\nU,{0} 10:00:00,3,v0\nD,{0} 11:00:00,2,\n"
    p.deliver(2, "Op,dms_ts,id,v\n" + changes.format(day(2)))
    assert "AWS DMS" in init(p)
    p.run()
    assert p.rows("*") == [(1, "y"), (3, "v0"), (4, "v1")]
    assert len(p.history()) == 5


def test_init_takes_each_file_of_dms_for_a_part_of_its_day(p):
    (folder := p.folder / "dms/orders").mkdir(parents=True)
    (folder / "20240304-101500123.csv").write_text("I,1,Metz\nI,2,Lyon\nI,4,Lille\n")
    (folder / "20240304-111500456.csv").write_text("U,1,Caen\nD,2,Lyon\n")
    (p.folder / "varve.toml").unlink(missing_ok=True)
    p.varve("init", "--from", "dms")
    p.run("--pull")
    assert p.sql("FROM dms.orders ORDER BY 1") == [(1, "Caen"), (4, "Lille")]


def test_init_knows_them_without_a_header(p):
    p.deliver(1, "I,101,Smith,4-Jun-14\nI,102,Jones,8-Oct-15\nI,103,Brown,1-Feb-16\n")
    p.deliver(2, "U,101,Smyth,4-Jun-14\nD,102,Jones,8-Oct-15\n")
    init(p)
    p.run()
    assert p.rows("column2, column3") == [(101, "Smyth"), (103, "Brown")]
