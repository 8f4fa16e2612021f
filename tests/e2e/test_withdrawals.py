"""A withdrawn day leaves nothing behind, and nothing is lost where it meets upkeep."""

import datetime as dt
import gzip

import pytest
from project import day

KEY = 'key = ["id"]\n'
PART = "t.0.20200101010000.csv"
CITED = "SELECT id, _file, _record FROM s.t__history ORDER BY id"


def withdraw(p, n, command="run", status=0):
    return p.varve(command, "--withdraw", f"s/t@{day(n)}", status=status).stderr


@pytest.mark.parametrize("mode", ["snapshot", "changes"])
def test_a_row_that_stays_cites_the_next_days_record(p, mode):
    p.configure(KEY + f'mode = "{mode}"')
    p.deliver(1, "id,v\n1,a\n2,b\n")
    p.deliver(2, "id,v\n3,c\n2,b\n")
    p.deliver(2, "id,v\n1,a\n", PART)
    p.run()
    withdraw(p, 1)
    main, part = "s/2020/01/02/t.0.csv", f"s/2020/01/02/{PART}"
    assert p.sql(CITED) == [("1", part, 1), ("2", main, 2), ("3", main, 1)]


def test_a_superseded_version_of_the_day_is_not_cited_either(p):
    p.deliver(1, "id,v\n1,a\n")
    p.deliver(2, "id,v\n1,a\n")
    p.run()
    p.deliver(1, "id,v\n1,b\n", "t.1.csv")
    p.run()
    withdraw(p, 1)
    assert p.sql(CITED) == [("1", "s/2020/01/02/t.0.csv", 1)]


def test_without_the_next_days_file_the_record_is_unknown(p):
    p.deliver(1, "id,v\n1,a\n")
    second = p.deliver(2, "id,v\n1,a\n")
    p.run()
    second.unlink()
    withdraw(p, 1)
    assert p.sql(CITED) == [("1", "s/2020/01/02/t.0.csv", None)]


@pytest.mark.parametrize("settings", ["", 'columns = { v = "bigint" }'])
def test_a_withdrawn_first_day_fixes_no_columns_and_no_types(p, settings):
    p.deliver(1, "id,v,debug\n1,1,x\n")
    p.run()
    withdraw(p, 1)
    assert p.rows("debug") == []
    p.configure(KEY + settings)
    p.deliver(2, "id,v\n1,1\n")
    p.run()
    assert p.rows("COLUMNS(*)::text") == [("1", "1")]


def test_an_evolving_table_loses_the_columns_that_only_that_day_had(p):
    p.configure(KEY + 'on_schema_change = "evolve"')
    p.deliver(1, "id,v,debug,note\n1,a,x,\n")
    p.deliver(2, "id,v,note\n1,a,\n")
    p.run()
    then = p.last_commit()
    withdraw(p, 1)
    assert p.sql("SELECT column_name FROM (DESCRIBE s.t)") == [("id",), ("v",), ("note",)]
    assert p.sql("SELECT max(debug) FROM s.t__history", "--system-time", then) == [("x",)]


def test_a_withdrawn_day_comes_back_with_its_archived_parts(p):
    p.deliver(1, "id,v\na,1\n")
    p.deliver(1, "id,v\nb,1\n", PART)
    p.run()
    p.varve("archive", "--before", day(2), "--to", "cold")
    withdraw(p, 1)
    p.deliver(1, "id,v\na,2\n", "t.1.csv")
    p.run()
    assert p.rows() == [("a", "2"), ("b", "1")]


def withdrawn_twins(p, was_loaded=False):
    """Day 2 has one version under two suffixes, and is withdrawn. Returns its files."""
    p.deliver(1, "id,v\na,0\n")
    packed = p.deliver(2, gzip.compress(b"id,v\na,2\n"), "t.0.csv.gz")
    if was_loaded:
        p.run()
    plain = p.deliver(2, "id,v\na,1\n")
    withdraw(p, 2)
    return plain, packed


@pytest.mark.parametrize("was_loaded", [False, True])
@pytest.mark.parametrize("removed", [0, 1])
def test_a_day_withdrawn_under_two_suffixes_stays_so_when_one_is_removed(p, was_loaded, removed):
    files = withdrawn_twins(p, was_loaded)
    assert p.sql("SELECT count(*) FROM varve.files WHERE state = 'withdrawn'") == [(2,)]
    files[removed].unlink()
    assert "up to date" in p.run()
    p.varve("rebuild", "s/t")
    assert p.rows() == [("a", "0")]
    p.varve("verify")

    p.deliver(2, "id,v\na,3\n", "t.1.csv")
    p.run()
    assert p.rows() == [("a", "3")]


def test_a_withdrawn_suffix_that_is_overwritten_is_a_new_file(p):
    plain, packed = withdrawn_twins(p)
    for file, content in [(plain, b"id,v\na,11\n"), (packed, gzip.compress(b"id,v\na,22\n"))]:
        file.write_bytes(content)
        assert "two-suffixes" in p.run(status=1)
        withdraw(p, 2)
        assert "up to date" in p.run()


def test_a_suffix_that_the_ledger_lacks_can_be_withdrawn_too(p):
    p.deliver(1, "id,v\na,0\n")
    plain = p.deliver(2, "id,v\na,1\n")
    withdraw(p, 2)
    p.deliver(2, gzip.compress(b"id,v\na,2\n"), "t.0.csv.gz")
    assert "withdrew 1 delivery" in withdraw(p, 2)
    plain.unlink()
    p.run()
    assert p.rows() == [("a", "0")]


@pytest.mark.parametrize("removed, value", [(0, "2"), (1, "1")])
def test_it_comes_back_with_the_one_suffix_that_was_archived(p, removed, value):
    withdrawn_twins(p)[removed].unlink()
    p.varve("archive", "--before", day(3), "--to", "cold")
    assert list(p.lake.rglob("t.*")) == []
    p.deliver(2, "id,v\nb,1\n", PART)
    p.run()
    assert p.rows() == [("a", value), ("b", "1")]


def test_two_archived_suffixes_are_still_refused(p):
    withdrawn_twins(p)
    p.varve("archive", "--before", day(3), "--to", "cold")
    assert list(p.lake.rglob("t.*")) == []
    p.deliver(2, "id,v\nb,1\n", PART)
    assert "two-suffixes" in p.run(status=1)
    withdraw(p, 2)
    p.deliver(2, "id,v\nb,2\n", PART.replace("t.0", "t.1"))
    assert "two-suffixes" in p.run(status=1)
    assert p.rows() == [("a", "0")]


def retained(p, mode):
    """Day 1's version of `a` is dropped: the horizon is day 10."""
    days = (dt.date.today() - dt.date(2020, 1, 10)).days
    p.configure(KEY + f'mode = "{mode}"\nretain = "{days}d"')
    p.deliver(1, "id,v\na,1\nb,1\n")
    p.deliver(3, "id,v\na,2\nb,1\n")
    p.deliver(20, "id,v\nc,1\n" if mode == "changes" else "id,v\na,2\nb,1\nc,1\n")
    p.run()
    p.varve("compact")


@pytest.mark.parametrize("mode", ["snapshot", "changes"])
def test_a_withdrawal_before_the_horizon_takes_a_rebuild(p, mode):
    retained(p, mode)
    withdraw(p, 20)
    said = withdraw(p, 3, status=1)
    assert "before-horizon" in said and "varve rebuild s/t --withdraw s/t@2020-01-03" in said
    assert p.rows() == [("a", "2"), ("b", "1")]
    withdraw(p, 3, "rebuild")
    assert p.rows() == [("a", "1"), ("b", "1")]


def test_so_does_a_correction_of_changes(p):
    retained(p, "changes")
    p.deliver(3, "id,v\nb,1\n", "t.1.csv")
    p.deliver(21, "id,v\nd,1\n")
    assert "before-horizon" in p.run(status=1)
    assert p.rows() == [("a", "2"), ("b", "1"), ("c", "1"), ("d", "1")]
    p.varve("rebuild")
    assert p.rows()[0] == ("a", "1")
