"""A mark gives the same answer for good, and `diff` says what has been restated since."""

import json
import shutil

import pytest
import varve
from project import ROOT, VARVE, day
from served import Server, crm, edit, state_of

PLACES = 'lake = "lake"\nhistory = "history"\n'
TABLE = 'key = ["id"]\ncolumns = { v = "bigint" }\n'
VIEW = '[views."r/sums"]\nsql = "SELECT team, sum(v) AS total FROM s.t GROUP BY team"\n'
NAMES = ["s.t", "s.t__history", "s.t__audit", "s.t__events", "s.t__changes", "r.sums"]


def answers(p, *args):
    return {name: p.sql(f"FROM {name} ORDER BY ALL", *args) for name in NAMES}


@pytest.fixture
def closed(p):
    """Day 2 is the month's end, and day 3 had come too when it was marked."""
    p.configure(TABLE + VIEW)
    for n in (1, 2, 3):
        p.deliver(n, f"id,team,v\n1,a,{n}\n2,a,10\n3,b,100\n")
        p.run()
    p.reported = answers(p, "--valid-time", day(2))
    p.varve("mark", "m", "--valid-time", day(2), "--reason", "sent")
    return p


def correct(p):
    p.deliver(2, "id,team,v\n1,a,2\n2,a,20\n3,b,100\n", "t.1.csv")
    p.run()


def edit_the_view(p):
    edit(p, "sum(v)", "max(v)")


def rename_the_table_and_a_column(p):
    edit(p, '[tables."s/t"]', '[tables."s/u"]\ncontinues = ["t"]\naliases = { w = ["v"] }')
    edit(p, "{ v =", "{ w =")
    edit(p, VIEW, "")
    p.run()


def rebuild_with_another_type(p):
    edit(p, "bigint", "double")
    p.varve("rebuild")


def retain(p):
    for n in (4, 5):
        p.deliver(n, f"id,team,v\n1,a,{n}\n2,a,10\n3,b,100\n")
    p.run()
    edit(p, TABLE, TABLE + 'retain = "1d"\n')
    p.varve("compact", "--grace", "0s")
    assert p.sql("SELECT v FROM s.t__history WHERE id = '1' ORDER BY v") == [(1,), (2,), (3,), (5,)]


def promote_a_replica(p):
    edit(p, PLACES, PLACES + '[[replicas]]\nurl = "dr"\nregion = "far"\n')
    p.varve("replicate")
    shutil.rmtree(p.folder / "history")
    assert answers(p, "--at", "m") == p.reported
    p.configure(TABLE + VIEW, 'lake = "dr/lake"\nhistory = "dr/history"')
    assert "mark-exists" in p.varve("mark", "m", status=2).stderr


@pytest.mark.parametrize(
    "change",
    [
        edit_the_view,
        rename_the_table_and_a_column,
        rebuild_with_another_type,
        retain,
        promote_a_replica,
    ],
)
def test_the_answers_stay(closed, change):
    correct(closed)
    change(closed)
    closed.varve("compact", "--grace", "0s")
    assert answers(closed, "--at", "m") == closed.reported


def test_an_erasure_reaches_it(closed):
    closed.varve("erase", "s/t", "--key", "id=3", "--reason", "asked")
    assert closed.sql("FROM r.sums", "--at", "m") == [("a", 12)]


def test_a_query_may_give_other_times_but_sees_no_later_load(closed):
    correct(closed)
    assert closed.sql("SELECT sum(v) FROM s.t", "--at", "m", "--valid-time", day(3)) == [(113,)]
    assert closed.sql("SELECT sum(v) FROM s.t FOR SYSTEM_TIME AS OF now()", "--at", "m") == [(112,)]
    both = "SELECT a.total, b.total FROM r.sums FOR MARK $1 a JOIN r.sums b USING (team) ORDER BY 1"
    assert closed.sql(both, "--parameter", "m", "--valid-time", day(2)) == [(12, 22), (100, 100)]
    assert closed.sql("SELECT substring('abc' FROM 1 FOR mark) FROM (SELECT 2 AS mark)") == [
        ("ab",)
    ]


def test_a_later_table_is_empty_and_a_later_view_is_not_there(closed):
    closed.configure(
        TABLE + VIEW + '[views."r/new"]\nsql = "SELECT 1"\n[tables."s/u"]\nkey = ["id"]'
    )
    closed.deliver(1, "id\n1\n", "u.0.csv")
    closed.run()
    assert closed.sql("FROM s.u", "--at", "m") == []
    assert "at the mark 'm'" in closed.varve("sql", "FROM r.new", "--at", "m", status=2).stderr


def test_a_history_that_was_made_anew_does_not_answer_for_it(closed):
    shutil.rmtree(closed.folder / "history/s")
    closed.run()
    assert "mark-lost" in closed.varve("sql", "FROM s.t", "--at", "m", status=3).stderr


@pytest.mark.parametrize("name", ["../../x", 'it\'s "Q1"; --', "Mars 2024 é", "M", "a" * 200])
def test_a_name_is_text_and_is_used_once(closed, name):
    correct(closed)
    assert json.loads(closed.varve("mark", "--json", "--", name).stdout)["name"] == name
    assert "mark-exists" in closed.varve("mark", "--", name, status=2).stderr
    assert closed.sql("SELECT name, reason FROM varve.marks") == [("m", "sent"), (name, None)]
    assert closed.sql("SELECT sum(v) FROM s.t", "--at", name) == [(113,)]
    assert "1 updated" in closed.varve("diff", "s/t", "--from-mark", "m", "--to-mark", name).stdout
    assert len(list(closed.folder.glob("history/_marks/*"))) == 2


@pytest.mark.parametrize("name", ["", " m", "a\nb", "a" * 201])
def test_some_names_are_refused(closed, name):
    assert "bad-mark" in closed.varve("mark", name, status=2).stderr


def test_a_name_that_is_unknown_or_empty_never_means_today(closed):
    assert "unknown-mark" in closed.varve("sql", "FROM s.t", "--at", "x", status=2).stderr
    assert "--at is empty" in closed.varve("sql", "FROM s.t", "--at", "", status=2).stderr


def test_of_rivals_for_a_name_one_wins(closed):
    rivals = [closed.start("mark", "n", "--reason", n) for n in range(4)]
    said = [rival.communicate()[1] for rival in rivals]
    assert sorted(rival.returncode for rival in rivals) == [0, 2, 2, 2], said
    [winner] = [str(n) for n, rival in enumerate(rivals) if rival.returncode == 0]
    assert closed.sql("SELECT reason FROM varve.marks WHERE name = 'n'") == [(winner,)]


def test_diff_shows_what_was_restated_at_the_marks_valid_time(closed):
    assert (
        "0 inserted, 0 updated, 0 deleted" in closed.varve("diff", "s/t", "--from-mark", "m").stdout
    )
    correct(closed)
    assert closed.varve("diff", "s/t", "--from-mark", "m").stdout.splitlines()[1:] == [
        "~ id='2'",
        "    v: 10 -> 20",
    ]
    of_view = closed.varve("diff", "r/sums", "--from-mark", "m", "--key", "team", "--json").stdout
    assert json.loads(of_view)["changes"] == [
        {"op": "update", "key": {"team": "a"}, "cells": [{"column": "total", "from": 12, "to": 22}]}
    ]
    without_key = closed.varve("diff", "r/sums", "--from-mark", "m").stdout
    assert "1 inserted, 0 updated, 1 deleted" in without_key


def test_diff_takes_another_valid_time_than_the_marks(closed):
    closed.deliver(1, "id,team,v\n1,a,7\n2,a,10\n3,b,100\n", "t.1.csv")
    closed.run()
    asked = "diff", "s/t", "--from-mark", "m"
    assert "0 updated" in closed.varve(*asked).stdout
    assert "v: 1 -> 7" in closed.varve(*asked, "--valid-time", day(1)).stdout


def test_diff_does_not_take_what_retention_dropped_for_a_deletion(closed):
    correct(closed)
    edit(closed, 'key = ["id"]', 'key = ["id"]\nretain = "1d"')
    closed.varve("compact")
    assert "before-horizon" in closed.varve("diff", "s/t", "--from-mark", "m", status=2).stderr
    assert answers(closed, "--at", "m") == closed.reported


def test_a_table_that_only_a_replica_has_is_not_pinned_as_empty(closed):
    closed.configure(TABLE, PLACES + '[[replicas]]\nurl = "copy"\nregion = "far"')
    closed.varve("replicate")
    shutil.rmtree(closed.folder / "history")
    assert "--restore-from" in closed.varve("mark", "n", status=1).stderr


def test_diff_compares_an_edited_view_by_its_values(closed):
    edit(closed, "sum(v)", "sum(v)::DECIMAL(9,2)")
    assert "0 updated" in closed.varve("diff", "r/sums", "--from-mark", "m", "--key", "team").stdout


@pytest.mark.parametrize("key, cause", [("team", "several rows"), ("taem", "did you mean 'team'")])
def test_diff_refuses_a_key_that_is_none(closed, key, cause):
    said = closed.varve("diff", "s/t", "--from-mark", "m", "--key", key, status=2).stderr
    assert "bad-key" in said and cause in said


@pytest.mark.parametrize("dialect", ["duckdb", "postgresql"])
def test_the_endpoint_asks_at_a_mark_under_todays_grants(tmp_path, dialect):
    p = crm(tmp_path)
    project = varve.open(p.folder, program=VARVE)
    assert project.mark("It's March", valid_time=day(1))["valid_time"] == f"{day(1)}T00:00:00Z"
    p.varve("run", "--withdraw", f"crm/people@{day(1)}")
    edit(p, "region = 'emea'", "id = 1")
    query = "SELECT name, balance::text FROM crm.people"
    assert project.sql(query, at="It's March", user="ana").to_arrow().num_rows == 1
    with Server(p) as server, server.connect("ana", options=f"-c varve.dialect={dialect}") as db:
        assert db.execute(f"{query} FOR MARK %s", ["It's March"]).fetchall() == [("Zoë", "10.50")]
        db.execute("SET varve.mark = 'It''s March'")
        assert db.execute(query).fetchall() == [("Zoë", "10.50")]
        assert state_of(db, "SELECT * FROM varve.marks") == "42P01"
        db.execute("SET varve.mark = 'April'")
        assert state_of(db, query) == "42704"
        db.execute("RESET varve.mark")
        assert db.execute(query).fetchall() == [("Zoë", "20.25")]


def test_a_write_is_refused_at_a_mark(tmp_path):
    p = crm(tmp_path)
    p.varve("mark", "m")
    assert "bad-write" in p.varve("sql", "DELETE FROM crm.notes", "--at", "m", status=2).stderr


def test_a_history_of_format_1_can_be_marked(p):
    shutil.copytree(ROOT / "tests/fixtures/format-1", p.folder, dirs_exist_ok=True)
    audit = p.sql("FROM s.snapshot__audit ORDER BY ALL")
    p.varve("mark", "m")
    assert audit and p.sql("FROM s.snapshot__audit ORDER BY ALL", "--at", "m") == audit


def test_a_mark_keeps_the_owner_and_the_vault_of_its_day(p):
    teams = '[tables."s/teams"]\nkey = ["team"]\n'
    settings = 'owner_column = "team"\nreferences = { team = "s/teams" }\n'
    p.configure(TABLE + settings + teams)
    p.deliver(1, "id,team,v\n1,a,1\n2,b,10\n")
    p.deliver(1, "team\na\n", "teams.0.csv")
    p.run()
    names = ["s.t__history", "varve.orphans", *(f"vault.{k}_s_t" for k in ("hub", "sat", "pit"))]
    queries = [f"FROM {name} ORDER BY ALL" for name in [*names, "vault.link_s_t_team"]]
    reported = [p.sql(query) for query in queries]
    assert all(reported)
    p.varve("mark", "m")

    edit(p, settings, 'owner = "desk"\n')
    assert p.sql("SELECT DISTINCT _owner FROM s.t__history") == [("desk",)]
    assert [p.sql(query, "--at", "m") for query in queries] == reported
    edit(p, '[tables."s/t"]', '[tables."s/u"]\ncontinues = ["t"]\naliases = { crew = ["team"] }')
    p.run()
    assert [p.sql(query, "--at", "m") for query in queries] == reported
    edit(p, 'key = ["id"]', 'key = ["id", "crew"]')
    p.varve("rebuild")
    assert [p.sql(query, "--at", "m") for query in queries] == reported


def test_a_link_at_a_mark_keeps_its_parents_type_and_does_not_outlive_the_parent_in_silence(p):
    parent = '[tables."s/p"]\nkey = ["n"]\ncolumns = { n = "bigint" }\n'
    reference = 'references = { n = "s/p" }\n'
    p.configure('key = ["id"]\n' + reference + parent)
    p.deliver(1, "id,n\na,01\n")
    p.deliver(1, "n\n1\n", "p.0.csv")
    p.run()
    p.varve("mark", "m")
    edit(p, '{ n = "bigint" }', "{}")
    p.varve("rebuild")
    linked = (
        "FROM vault.link_s_t_n l JOIN vault.hub_s_p h ON h.hash_key = l.parent_hash_key SELECT n"
    )
    assert (p.sql(linked), p.sql(linked, "--at", "m")) == ([], [(1,)])
    p.configure()
    assert "has left" in p.varve("sql", "FROM varve.orphans", "--at", "m", status=2).stderr
