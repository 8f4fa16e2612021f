"""`varve status` and `varve check`."""

import datetime as dt
import json

import pytest
from project import day


def status(p, code=0):
    return json.loads(p.varve("status", "--json", status=code).stdout)["tables"][0]


def days(entries):
    return [entry["delivery"] for entry in entries]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_status_tells_the_last_delivery_from_the_last_change(p):
    for n, value in [(1, "a"), (2, "b"), (3, "b"), (7, "b")]:
        p.deliver(n, f"id,v\n1,{value}\n")
    p.run()
    table = status(p)
    assert table["deliveries"] == 4
    assert table["last_delivery"] == "2020-01-07T00:00:00Z"
    assert table["last_change"] == "2020-01-02T00:00:00Z"
    assert table["mean_interval_seconds"] == 2 * 86400
    assert table["longest_interval_seconds"] == 4 * 86400
    assert table["missing_days"] == [day(4), day(5), day(6)]
    assert "2020-01-07" in p.varve("status").stdout


def test_a_deletion_is_a_change_until_it_is_corrected(p):
    p.deliver(1, "id,v\n1,a\n2,b\n")
    p.run()
    p.deliver(2, "id,v\n1,a\n")
    p.run()
    assert status(p)["last_change"] == "2020-01-02T00:00:00Z"
    p.deliver(2, "id,v\n1,a\n2,b\n", "t.1.csv")
    p.run()
    assert status(p)["last_change"] == "2020-01-01T00:00:00Z"


def test_status_lists_refused_waiting_and_pending_days(p):
    p.configure('key = ["id"]\nparts = 2')
    for n, second in [(1, "2"), (2, "1"), (3, None)]:
        p.deliver(n, "id,v\n1,a\n")
        if second:
            p.deliver(n, f"id,v\n{second},b\n", "t.0.20200101120000.csv")
    p.run(status=1)
    table = status(p)
    assert (days(table["refused"]), days(table["waiting"])) == ([day(2)], [day(3)])
    shown = p.varve("status").stdout
    assert "s/t@2020-01-02 was refused" in shown
    assert "s/t@2020-01-03 is waiting, with 1 of its 2 parts" in shown

    p.deliver(2, "id,v\n2,b\n", "t.1.20200101120000.csv")
    table = status(p)
    assert (days(table["refused"]), days(table["pending"])) == ([], [day(2)])


@pytest.mark.parametrize(
    ("every", "age", "code"),
    [("1d", 0, 0), ("1d", 1, 0), ("1d", 2, 1), ("7d", 7, 0), ("7d", 8, 1), ("1h", 2, 1)],
)
def test_a_delivery_is_overdue_once_its_day_is_over(p, today, every, age, code):
    p.configure(f'key = ["id"]\nexpect_every = "{every}"')
    assert status(p, 1)["overdue"]
    p.deliver((today - dt.date(2019, 12, 31)).days - age, "id,v\n1,a\n")
    p.run()
    assert status(p, code)["overdue"] == bool(code)


def test_a_weekly_table_misses_weeks_and_a_withdrawn_day_is_missing(p):
    p.configure('key = ["id"]\nexpect_every = "1w"')
    for n in (1, 8, 15, 29):
        p.deliver(n, "id,v\n1,a\n")
    p.run()
    p.run("--withdraw", f"s/t@{day(8)}")
    p.varve("rebuild", "s/t")
    assert status(p, 1)["missing_days"] == [day(8), day(22)]


def test_check_finds_what_run_would_refuse_and_changes_nothing(p):
    p.deliver(1, "id,v\n1,a\n")
    p.varve("check")
    assert not contents(p.folder / "history")
    p.run()
    p.deliver(2, "id,v\n1,a\n1,b\n")
    before = contents(p.folder)
    found = p.varve("check", "--json", status=1)
    assert days(json.loads(found.stdout)["tables"][0]["refused"]) == [day(2)]
    assert contents(p.folder) == before


def test_check_lists_every_stray_file(p):
    p.deliver(1, "id,v\n1,a\n")
    for n in range(30):
        p.deliver(1, "", f"stray-{n}-")
    said = p.varve("check", status=1).stderr
    assert all(f"stray-{n}-" in said for n in range(30))


def test_status_warns_of_a_table_that_waits_for_a_rebuild(p):
    p.deliver(1, "id,v\n1,2\n")
    p.run()
    assert p.varve("status").stderr == ""
    p.configure('key = ["v"]')
    assert "`varve rebuild s/t`" in p.varve("status").stderr
