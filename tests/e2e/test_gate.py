"""What a delivery must pass: guards, repeated keys and bad records, and the list of its faults."""

import json
import shutil

import pyarrow.parquet as pq
import pytest
import spark_stand_in
from project import day

KEY = 'key = ["id"]\ncolumns = { v = "bigint" }\n'
MODES = {
    "snapshot": KEY,
    "changes": KEY + 'mode = "changes"\n',
    "append": 'columns = { v = "bigint" }\nmode = "append"\n',
}


def guard(sql, name="g", on_fail="refuse"):
    return f'[[tables."s/t".guards]]\nname = "{name}"\nsql = "{sql}"\non_fail = "{on_fail}"\n'


STEADY = guard("SELECT median(n.v / o.v) BETWEEN 0.5 AND 2 FROM new n JOIN old o USING (id)")


def prices(*values):
    return "id,v\n" + "".join(f"{n},{v}\n" for n, v in enumerate(values, 1))


def refusals(p, *args, command="run"):
    done = p.varve(command, "--json", *args, status=None)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)["tables"][0]["refused"]


def refused_days(p, *args, **more):
    return [one["delivery"] for one in refusals(p, *args, **more)]


def results(p):
    return p.sql("SELECT delivery::date::text, name, passed FROM varve.guards ORDER BY ALL")


@pytest.mark.parametrize("mode", ["snapshot", "changes"])
def test_each_day_of_a_backfill_is_held_against_the_last_that_passed(p, mode):
    p.configure(MODES[mode] + STEADY)
    for n, v in enumerate([10, 18, 1800, 30, 55], 1):
        p.deliver(n, prices(v, v))
    assert refused_days(p, "--plan") == refused_days(p, command="check") == [day(3)]
    assert not (p.folder / "history").exists()
    [refusal] = refusals(p)
    assert (refusal["code"], refusal["file"]) == ("failed-guard", "s/2020/01/03/t.0.csv")
    assert "'g'" in refusal["message"] and f"--accept s/t@{day(3)}" in refusal["hint"]
    assert results(p) == [(day(n), "g", n != 3) for n in range(1, 6)]
    p.run("--accept", f"s/t@{day(3)}")
    assert p.rows("v", "--valid-time", day(3)) == [(1800,), (1800,)]
    assert results(p) == [(day(n), "g", n != 3) for n in range(1, 6)]
    p.varve("rebuild")
    assert p.rows("v", "--valid-time", day(3)) == [(1800,), (1800,)]


@pytest.mark.parametrize("mode", ["snapshot", "changes"])
def test_a_late_or_corrected_day_is_held_against_its_own_neighbour(p, mode):
    p.configure(MODES[mode] + STEADY)
    for n, v in (1, 10), (3, 19), (4, 36), (5, 70):
        p.deliver(n, prices(v))
    p.run()
    p.deliver(2, prices(70))
    assert refused_days(p) == [day(2)]
    p.deliver(2, prices(11), "t.1.csv")
    p.deliver(4, prices(10), "t.1.csv")
    assert refused_days(p) == []
    p.deliver(4, prices(5), "t.2.csv")
    assert refused_days(p) == [day(4)]


@pytest.mark.parametrize("mode", MODES)
def test_new_has_the_parts_that_are_loaded_already(p, mode):
    counts = "SELECT (SELECT count(*) FROM new) - (SELECT count(*) FROM old) < 3"
    p.configure(MODES[mode] + guard(counts))
    for n in range(1, 4):
        p.deliver(1, f"id,v\n{n},1\n", f"t.0.2020010100000{n}.csv")
        assert refused_days(p) == [day(1)] * (n == 3)


def test_a_guard_that_warns_lets_the_day_load(p):
    p.configure(KEY + guard("SELECT max(v) < 5 FROM new", "small", "warn") + guard("SELECT NULL"))
    p.deliver(1, prices(9))
    assert "warning[failed-guard]" in p.run()
    assert p.rows() == [("1", 9)] and results(p) == [(day(1), "g", True), (day(1), "small", False)]
    p.varve("status", "--fail-on", "refused,warned", status=1)
    p.deliver(2, prices(1))
    p.run()
    p.varve("status", "--fail-on", "refused,warned")


@pytest.mark.parametrize(
    "sql, cause",
    [
        ("SELECT max(nope) > 0 FROM new", "nope"),
        ("SELEC true", "SELEC"),
        ("SELECT 1", "not true or false"),
        ("SELECT true, true", "2 columns"),
        ("SELECT v > 0 FROM new", "several rows"),
        ("SELECT bool_and(('x' || id)::int > 0) FROM new", "Conversion"),
        ("SELECT count(*) > 0 FROM read_csv('varve.toml')", "disabled"),
        ("SELECT true; SELECT true", "one"),
        ("COPY (SELECT true) TO 'out.csv'", "one"),
    ],
)
def test_a_broken_guard_is_a_fault_of_the_settings(p, sql, cause):
    p.configure(KEY + guard(sql))
    p.deliver(1, prices(1, 2))
    said = p.run(status=2)
    assert "bad-guard" in said and "varve.toml:" in said and cause in said
    p.run("--accept", f"s/t@{day(1)}", status=2)
    assert p.sql("FROM varve.commits") == [] and not (p.folder / "out.csv").exists()


def test_check_binds_a_guard_with_nothing_pending(p):
    p.deliver(1, prices(1))
    p.run()
    p.configure('key = ["id"]\n' + guard("SELECT max(w) > 0 FROM new"))
    assert "bad-guard" in p.varve("check", status=2).stderr


def test_guards_follow_renames_widenings_and_new_columns(p):
    p.configure(KEY)
    p.deliver(1, prices(1, 2))
    p.run()
    settings = 'key = ["id"]\ncolumns = { w = "decimal(30,2)", x = "bigint" }\n'
    settings += 'aliases = { w = ["v"] }\non_schema_change = "evolve"\n'
    settings += guard("SELECT (SELECT sum(v) FROM old) + coalesce(sum(x), 0) >= sum(w) FROM new")
    p.configure(settings + guard("SELECT count(*) > 0 FROM (FROM new EXCEPT FROM old)", "news"))
    p.deliver(2, "id,w\n1,0.5\n2,2\n")
    p.deliver(3, "id,w,x\n1,1.5,1\n2,2,\n")
    p.deliver(4, "id,w,x\n1,1.5,1\n2,2,\n")
    p.deliver(5, "id,w,x\n1,9,1\n2,2,\n")
    assert [(one["delivery"], "news" in one["message"]) for one in refusals(p)] == [
        (day(4), True),
        (day(5), False),
    ]


def test_a_guard_holds_on_spark_and_for_a_write(p):
    p.configure(MODES["changes"] + guard("SELECT max(v) < 100 FROM new"))
    p.deliver(1, prices(1, 2))
    p.deliver(2, prices(100))
    assert refused_days(p, *spark_stand_in.install(p)) == [day(2)]
    assert "the guard 'g'" in p.varve("sql", "UPDATE s.t SET v = 500", status=2).stderr
    assert p.rows() == [("1", 1), ("2", 2)]


@pytest.mark.parametrize("mode", ["snapshot", "changes"])
def test_equal_rows_count_once(p, mode):
    p.configure(MODES[mode])
    p.deliver(1, "id,v\n1,1\n2,2\n1,1\n")
    assert "on_repeated_key" in p.run(status=1)
    p.configure(MODES[mode] + 'on_repeated_key = "identical"')
    p.deliver(2, "id,v\n1,1\n2,2\n1,1\n1,01\n2,2\n")
    p.deliver(3, "id,v\n1,1\n2,2\n1,5\n")
    [refusal] = refusals(p)
    assert (refusal["delivery"], refusal["line"]) == (day(3), 4)
    assert p.history() == [("1", 1, day(1), None), ("2", 2, day(1), None)]


LENIENT = KEY + "max_bad_records = 2\n"


@pytest.mark.parametrize("on_spark", [False, True])
def test_a_key_that_a_day_is_silent_on_follows_the_day_before(p, on_spark):
    p.configure(LENIENT)
    engine = spark_stand_in.install(p) if on_spark else []

    def versions():
        p.run(*engine)
        return [row[1:] for row in p.history() if row[0] == "1"]

    for n, v in (1, 10), (3, "x"), (4, "x"), (6, 10):
        p.deliver(n, prices(v, 0))
    assert versions() == [(10, day(1), None)]
    p.deliver(1, prices(11, 0), "t.1.csv")
    assert versions() == [(10, day(6), None), (11, day(1), day(6))]
    shutil.rmtree(p.folder / "history/s/t/_varve")
    p.deliver(2, "id,v\n2,0\n")
    assert versions() == [(10, day(6), None), (11, day(1), day(2))]
    p.deliver(2, prices(12, 0), "t.1.csv")
    p.deliver(5, prices(10, 0))
    assert versions() == [(10, day(5), None), (11, day(1), day(2)), (12, day(2), day(5))]
    p.run("--withdraw", f"s/t@{day(2)}", *engine)
    assert versions() == [(10, day(5), None), (11, day(1), day(5))]


@pytest.mark.parametrize(
    "content, is_let_by",
    [
        ("id,v\n2,2\n1\n", True),
        ("id,v\n2,2\n1", False),
        ("id,v\n1,12,2\n", False),
        ("v,id\n2,2\n1,000,1\n", False),
        ("id,v\n2,2\n,1\n", False),
        ("id,v\n2,2\nl,1\n", False),
        ('id,v\n1,"a\n2,"b\n', False),
    ],
)
def test_a_bad_record_is_let_by_only_if_its_key_is_sure(p, content, is_let_by):
    p.configure('key = ["id"]\ncolumns = { id = "bigint" }\nmax_bad_records = 5')
    p.deliver(1, prices(1, 2))
    p.deliver(2, content)
    assert refused_days(p) == [day(2)] * (not is_let_by)
    assert p.rows() == [(1, "1"), (2, "2")]


@pytest.mark.parametrize(
    "suffix, content, is_let_by",
    [
        ("csv", "id,v,w\n1,1,a,b\n2,2,b\n", True),
        ("csv", 'id,v,w\n1,x,"a\nb"\n2,2,b\n', True),
        ("csv", "id,v,w\n2,2,b\n1,x,a", True),
        ("csv", 'id,v,w\n1,"1,a\n2,2",b\n', False),
        ("jsonl", '{"id":3,"v":3,"w":"c"}\n{"id":1,"v"', False),
    ],
)
def test_a_bad_record_that_may_hide_others_deletes_no_row(p, suffix, content, is_let_by):
    p.configure(LENIENT)
    p.deliver(1, "id,v,w\n1,1,a\n2,2,b\n")
    p.deliver(2, content, f"t.0.{suffix}")
    assert refused_days(p) == [day(2)] * (not is_let_by)
    assert p.rows("id, v, w") == [("1", 1, "a"), ("2", 2, "b")]


@pytest.mark.parametrize("mode", ["snapshot", "changes"])
def test_a_guard_sees_no_version_that_an_earlier_run_ended(p, mode):
    once = "SELECT count(*) = count(DISTINCT id) FROM {}"
    p.configure(MODES[mode] + guard(once.format("old"), "a") + guard(once.format("new"), "b"))
    for n in range(1, 5):
        p.deliver(n, prices(n, *[1] * (30 if n == 1 or mode == "snapshot" else 0)))
        p.run()
    assert p.sql("SELECT count(*) FROM varve.guards WHERE passed") == [(8,)]


def test_a_guard_that_fails_on_a_value_names_the_delivery(p):
    p.configure('key = ["id"]\n' + guard("SELECT bool_and(v::int > 0) FROM new"))
    for n, value in enumerate([1, "x", 3], 1):
        p.deliver(n, prices(value))
    assert "on s/2020/01/02/t.0.csv, the guard 'g' cannot be run" in p.run(status=2)


def test_an_erasure_leaves_no_trace_of_a_silent_key(p):
    p.configure(LENIENT)
    p.deliver(1, prices(1, 2))
    p.deliver(2, prices("x", 2))
    p.run()

    def entries():
        files = p.folder.glob("history/s/t/kind=ledger/*")
        return {entry.as_py() for file in files for entry in pq.read_table(file)["entry"]}

    assert entries() >= {"silent", "error"}
    p.varve("erase", "s/t", "--key", "id=1", "--reason", "asked")
    assert not entries() & {"silent", "error"}


@pytest.mark.parametrize("mode", ["snapshot", "changes"])
@pytest.mark.parametrize("on_spark", [False, True])
def test_a_refusal_lists_every_fault(p, mode, on_spark):
    p.configure(MODES[mode] + 'checks = ["v > 0"]')
    p.deliver(1, "id,v\n1,x\n2,2\n3,0\n4\n2,3\n", "t.0.20200101000001.csv")
    p.deliver(1, "id,v\n5,5\n6,y\n5,6\n", "t.0.20200101000002.csv")
    [refusal] = refusals(p, *(spark_stand_in.install(p) if on_spark else []))
    found = [(one["file"][-5], one["line"], one["code"]) for one in [refusal, *refusal["further"]]]
    assert found == [
        ("1", 2, "bad-value"),
        ("1", 4, "failed-check"),
        ("1", 5, "short-row"),
        ("2", 3, "bad-value"),
        ("1", 6, "repeated-key"),
        ("2", 4, "repeated-key"),
    ]
    assert p.sql("SELECT count(*) FROM varve.errors WHERE refused") == [(6,)]
    assert p.varve("check", status=1).stderr.count("error[") == 6


def test_the_list_ends_at_a_hundred(p):
    p.configure(KEY)
    p.deliver(1, prices(*["x"] * 200_000))
    assert "95 more faults" in p.run(status=1)
    assert p.sql("SELECT line FROM varve.errors ORDER BY 1") == [(n,) for n in range(2, 102)]
    p.varve("erase", "s/t", "--key", "id=7", "--reason", "asked")
    assert p.sql("SELECT count(*) FROM varve.errors WHERE message LIKE '%''x''%'") == [(0,)]


CALENDAR = 'key = ["id"]\nexpect_on = ["mon", "tue", "wed", "thu", "fri"]\n'


@pytest.mark.parametrize(
    "settings, missing, due",
    [
        ("", [6], "2020-01-14T00:00:00Z"),
        ("holidays = [2020-01-06, '2020-01-13']", [], "2020-01-15T00:00:00Z"),
        ('expect_by = "07:00"', [6], "2020-01-13T07:00:00Z"),
        ('expect_by = 07:30:00\ntime_zone = "America/New_York"', [6], "2020-01-13T12:30:00Z"),
    ],
)
def test_a_calendar_says_which_days_are_expected_and_when(p, settings, missing, due):
    p.configure(CALENDAR + settings)
    for n in 2, 3, 7, 8, 9, 10:  # The second of January 2020 was a Thursday.
        p.deliver(n, prices(1))
    p.run()
    [table] = json.loads(p.varve("status", "--json", status=1).stdout)["tables"]
    assert (table["missing_days"], table["due"]) == ([day(n) for n in missing], due)
    p.varve("status", "--fail-on", "missing", status=len(missing))
    p.varve("status", "--fail-on", "refused", "--fail-on", "task-failed")


@pytest.mark.parametrize(
    "settings",
    ['expect_by = "7am"', "holidays = ['25.12.2020']", 'expect_every = "1h"\nexpect_by = "07:00"'],
)
def test_a_wrong_calendar_is_a_fault_of_the_settings(p, settings):
    p.configure(CALENDAR + settings)
    assert "bad-config" in p.run(status=2)


def test_fail_on_takes_only_known_troubles(p):
    assert "did you mean 'refused'" in p.varve("status", "--fail-on", "refuse", status=2).stderr


def test_accept_says_when_it_had_no_effect(p):
    def said(n):
        told = p.run("--accept", f"s/t@{day(n)}", status=None).splitlines()
        return [line.rsplit(": ", 1)[1] for line in told if "had no effect" in line]

    p.deliver(1, "id,v\n1,a\n")
    assert said(1) == ["nothing held it back"]
    assert said(1) == ["it was loaded already, so only the decision is recorded"]
    p.deliver(2, "id,v\n")
    assert said(2) == []
    p.deliver(3, "id,v\n1,a\n1,b\n")
    assert said(3) == ["it overrules the guards, and not the fault repeated-key"]
