"""varve.toml: each table option, its mistakes, and `rebuild` when a meaning changes."""

import pytest
from project import day

D1, D2, D3 = day(1), day(2), day(3)
KEY = 'key = ["id"]\n'


@pytest.mark.parametrize(
    "table, said",
    [
        ('kye = ["id"]', "did you mean 'key'?"),
        ('key = "id"', "a list of texts"),
        ("", "has no key"),
        (KEY + 'mode = "snapshots"', "did you mean 'snapshot'?"),
        (KEY + 'columns = { v = "int" }', "'int' is not a type"),
        (KEY + "max_deleted = 50", "from 0 to 1"),
        (KEY + 'time = "v"', "no meaning in snapshot mode"),
        (KEY + 'mode = "changes"\ntime = "v"', "has no type"),
        (KEY + 'exclude = ["ID"]', "is excluded"),
        (KEY + 'encoding = "klingon"', "klingon"),
        (KEY + 'checks = ["random() < 2"]', "random"),
        (KEY + "checks = [\"w <> ''\"]", "'w', which is not a column"),
        (KEY + '[tables."s/t__audit"]\n' + KEY, "collide"),
        (KEY + '[tables."a-b/c"]\n' + KEY + '[tables."a_b/c"]\n' + KEY, "collide"),
        ("key = [", "varve.toml:"),
    ],
)
def test_a_mistake_in_the_settings_exits_2_with_its_place(p, table, said):
    p.deliver(1, "id,v\na,1\n")
    p.configure(table)
    message = p.run(status=2)
    assert said in message and "varve.toml:" in message and "hint:" in message


def test_the_history_may_not_lie_in_the_lake(p):
    p.configure(top='lake = "lake"\nhistory = "lake/../lake/history"')
    assert "rule 2" in p.run(status=2)


def test_a_slip_on_the_command_line_gets_a_suggestion(p):
    assert "did you mean 'run'?" in p.varve("rnu", status=2).stderr
    assert "did you mean '--plan'?" in p.run("--plna", status=2)
    assert "did you mean 's/t'?" in p.run("s/tt", status=2)
    assert "varve run --accept" in p.varve("run", "--help").stdout


def test_an_alias_keeps_a_renamed_column_one_column(p):
    p.deliver(1, "ID,Name\na,x\n")
    p.run()
    p.deliver(2, "code,Security\na,x\n")
    p.configure('key = ["code"]\naliases = { Security = ["Name"], code = ["id"] }')
    p.run()
    assert p.history("code, Security") == [("a", "x", D1, None)]


def test_an_earlier_table_name_feeds_the_history_with_its_own_columns(p):
    p.configure(KEY + 'continues = ["old"]')
    p.deliver(1, "id,v\na,1\n", "old.0.csv")
    p.deliver(2, "id,v,w\na,1,\nb,1,2\n")
    p.deliver(3, "id,v\na,1\n")
    assert "lacks 'w'" in p.run(status=1)
    assert p.history("id, w") == [("a", None, D1, None), ("b", "2", D2, None)]


def test_an_excluded_column_makes_no_version_and_rules_still_see_it(p):
    p.configure(KEY + 'exclude = ["seen"]\nskip_rows = "seen = \'never\'"')
    p.deliver(1, "id,v,seen\na,1,monday\nb,1,never\n")
    p.deliver(2, "id,v,seen\na,1,tuesday\n")
    p.run()
    assert p.history("* EXCLUDE (_valid_from, _valid_to, _file, _record)") == [("a", "1", D1, None)]


def test_footers_are_skipped_before_any_check(p):
    p.configure(
        KEY + 'columns = { id = "bigint" }\nskip_rows = "id IS NULL"\nchecks = ["v <> \'\'"]'
    )
    p.deliver(1, "id,v\n1,x\nTotal,1\nend of file\n")
    assert "2 rows skipped" in p.run()
    assert p.rows() == [(1, "x")]


def test_a_false_check_refuses_and_a_null_one_does_not(p):
    p.configure(KEY + 'columns = { v = "bigint" }\nchecks = ["v >= 0"]')
    p.deliver(1, "id,v\na,1\nb,\n")
    p.deliver(2, "id,v\na,1\nb,-1\n")
    assert "02/t.0.csv:3: the rule 'v >= 0' is false" in p.run(status=1)
    assert p.rows() == [("a", 1), ("b", None)]


def test_a_new_check_also_judges_records_that_were_seen_before(p):
    p.deliver(1, "id,v\na,bad\n")
    p.run()
    p.configure(KEY + "checks = [\"v <> 'bad'\"]")
    p.deliver(2, "id,v\na,bad\n")
    assert "failed-check" in p.run(status=1)


def test_a_bad_value_may_become_null_each_day_but_never_in_a_key(p):
    p.configure(KEY + 'on_bad_value = "null"\ncolumns = { id = "bigint", v = "date" }')
    p.deliver(1, "id,v\n1,soon\n")
    p.deliver(2, "id,v\n1,soon\n")
    p.run()
    assert p.rows() == [(1, None)]
    assert p.sql("SELECT line FROM varve.errors") == [(2,), (2,)]
    p.deliver(3, "id,v\none,\n")
    p.run(status=1)


def test_known_records_keep_their_say_in_how_a_file_is_spelled(p):
    p.configure(KEY + 'columns = { v = "date" }')
    p.deliver(1, "id,v\na,03/04/2021\nb,25/04/2021\n")
    p.deliver(2, "id,v\na,03/04/2021\nb,25/04/2021\nc,01/02/2021\n")
    p.deliver(3, "id,v\na,03/04/2021\n")
    p.deliver(4, "id,v\na,03/04/2021\nb,04/25/2021\n")
    said = p.run(status=1)
    assert "03/t.0.csv:2:" in said and "date_format" in said
    assert p.history("id, v::text") == [
        ("a", "2021-03-04", day(4), None),
        ("a", "2021-04-03", D1, day(4)),
        ("b", "2021-04-25", D1, None),
        ("c", "2021-02-01", D2, day(4)),
    ]


def test_known_json_records_keep_their_say_in_the_column_set(p):
    a, b, c = '{"id":"a"}\n', '{"id":"b","v":1}\n', '{"id":"c","v":2}\n'
    for n, records in enumerate([a + b + c, a + b + c, a + c, a], 1):
        p.deliver(n, records, "t.0.jsonl")
    said = p.run(status=1)
    assert "04/t.0.jsonl" in said and "lacks 'v'" in said and "1 delivery refused" in said


def test_a_column_may_not_take_a_name_of_varves(p):
    p.deliver(1, "id,_File\na,1\n")
    assert "aliases" in p.run(status=1)
    p.configure(KEY + 'aliases = { source_file = ["_file"] }')
    p.run()
    assert p.rows("source_file") == [("1",)]


def test_each_time_specifier_can_be_its_own_snapshot(p):
    p.configure(KEY + 'valid_time = "timestamp"')
    p.deliver(1, "id,v\na,2\n", "t.0.20200101170000.csv")
    p.deliver(1, "id,v\na,1\n", "t.0.20200101090000.csv")
    p.run()
    assert p.rows("v", "--valid-time", f"{D1}T16:59:59") == [("1",)]
    assert p.rows("v") == [("2",)]


def test_some_bad_records_may_be_let_by_in_a_log(p):
    p.configure('mode = "append"\nmax_bad_records = 1\ncolumns = { v = "bigint" }')
    p.deliver(1, "id,v\na,1\na,1\nb,x\n")
    p.deliver(2, "id,v\nc,x\nd,1\ne,x\n")
    assert "max_bad_records" in p.run(status=1)
    assert p.rows() == [("a", 1), ("a", 1)]
    assert p.sql("SELECT line FROM varve.errors ORDER BY file, line") == [(4,), (2,), (4,)]


def test_changes_read_only_new_parts_and_still_hold_them_to_rule_8(p):
    p.configure(KEY + 'mode = "changes"')
    first = p.deliver(1, "id,v\na,1\n")
    p.run()
    first.unlink()
    p.deliver(1, "id,v\nb,1\n", "t.0.20200101010000.csv")
    p.run()
    p.deliver(1, "id,v\na,2\n", "t.0.20200101020000.csv")
    assert "rule 8" in p.run(status=1)
    assert p.rows() == [("a", "1"), ("b", "1")]


def test_a_changed_meaning_takes_a_rebuild_and_the_past_stays(p):
    p.deliver(1, "id,v\na,2.5\n")
    p.deliver(2, "id,v\na,2.50\n")
    p.run()
    before = p.last_commit()
    p.configure(KEY + 'columns = { v = "decimal(4,2)" }')
    assert "varve rebuild s/t" in p.run(status=2)
    p.varve("rebuild")
    assert p.history("v::text") == [("2.50", D1, None)]
    assert p.history("v", "--system-time", before) == [("2.5", D1, D2), ("2.50", D2, None)]
    p.deliver(3, "id,v\na,2.50\n")
    assert "0 updated" in p.run()


@pytest.mark.parametrize("mode", ["changes", "append"])
def test_a_rebuild_can_change_the_mode_and_back(p, mode):
    p.deliver(1, "id,v\na,1\n")
    p.deliver(2, "id,v\nb,1\n")
    p.run()
    p.configure(f'mode = "{mode}"\n' + KEY * (mode == "changes"))
    p.varve("rebuild")
    assert p.rows("id") == [("a",), ("b",)]
    p.configure()
    p.varve("rebuild")
    assert p.history("id") == [("a", D1, D2), ("b", D2, None)]


def test_a_rebuild_that_would_lose_a_day_does_nothing(p):
    first = p.deliver(1, "id,v\na,x\n")
    p.deliver(2, "id,v\na,1\n")
    p.run()
    before = p.last_commit()
    p.configure(KEY + 'columns = { v = "bigint" }')
    assert "nothing was rebuilt" in p.varve("rebuild", status=1).stderr
    p.configure()
    first.unlink()
    assert "2020/01/01/t.0.csv" in p.varve("rebuild", status=1).stderr
    assert p.last_commit() == before


def test_a_rebuild_with_every_day_withdrawn_leaves_an_empty_table(p):
    p.deliver(1, "id,v\na,1\n")
    p.run()
    p.run("--withdraw", f"s/t@{D1}")
    p.configure('key = ["v"]')
    p.varve("rebuild")
    assert p.rows("v") == []


def test_a_replay_keeps_what_was_known_when(p):
    p.deliver(1, "id,v\na,1\n")
    p.deliver(1, "id,v\na,2\n", "t.1.csv")
    arrivals = p.folder / "arrivals.tsv"
    lines = ["s/2020/01/01/t.1.csv\t2020-02-01T00:00:00Z", "s/2020/01/01/t.0.csv\t2020-01-02"]
    arrivals.write_text("\r\n".join([*lines, "s/2020/01/01/t.2.csv\t2020-03-01"]))
    assert "arrivals.tsv:3" in p.run("--replay", arrivals, status=2)
    arrivals.write_text("\r\n".join(lines))
    p.run("--replay", "arrivals.tsv")
    assert p.rows("v", "--system-time", "2020-01-31") == [("1",)]
    assert p.rows("v") == [("2",)]
    assert p.sql("SELECT replayed FROM varve.commits") == [(True,), (True,)]
    assert "already has a history" in p.run("--replay", arrivals, status=2)
