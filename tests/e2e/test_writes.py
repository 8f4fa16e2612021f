"""INSERT, UPDATE and DELETE on a `changes` table."""

import json

import pytest
from project import Project, day
from test_grants import access

TABLE = """key = ["id"]
mode = "changes"
deleted = "city = 'gone'"
checks = ["pay >= 0"]
columns = { pay = "decimal(8,2)" }
"""
PARIS = "table = 's/t'\nrows = \"desk = 'paris'\"\n"
GRANTS = {
    "clerk": [PARIS + 'columns = ["id", "desk", "city"]\nwrite = ["city", "desk"]'],
    "chief": [PARIS + 'write = ["id", "desk", "city", "pay"]', 'table = "s/t"'],
    "reader": ['table = "s/t"'],
}
START = [("A", "paris", "Lyon", 1), ("B", "rome", "Rome", 2)]


def office(folder):
    p = Project(folder)
    p.configure(TABLE + access(GRANTS))
    p.deliver(1, "id,desk,city,pay\nA,paris,Lyon,1\nB,rome,Rome,2\n")
    p.run()
    return p


@pytest.fixture(scope="module")
def untouched(tmp_path_factory):
    return office(tmp_path_factory.mktemp("office"))


def files(p):
    return {path: path.read_bytes() for path in p.lake.rglob("*") if path.is_file()}


def test_an_update_lands_as_a_file_that_names_the_user_and_keeps_hidden_cells(tmp_path):
    p = office(tmp_path)
    before = files(p)
    assert p.sql("UPDATE s.t SET city = upper(city) || '''s'", "--as", "clerk") == [(1,)]
    assert p.rows("*") == [("A", "paris", "LYON's", 1), START[1]]
    ((path, content),) = files(p).items() - before.items()
    assert json.loads(content)["_origin_user"] == "clerk"
    assert p.sql("FROM varve.commits SELECT user_name, reason")[-1] == ("clerk", "UPDATE")
    latest = "FROM s.t__history SELECT arg_max(_file, _valid_from)"
    assert p.sql(latest) == [(str(path.relative_to(p.lake)),)]


def test_writes_follow_each_other_and_the_lake_goes_on(tmp_path):
    p = office(tmp_path)
    for statement in [
        "INSERT INTO s.t VALUES ('C', 'paris', '', 3), ('D', 'paris', NULL, 4)",
        "UPDATE s.t AS x SET pay = x.pay + y.pay FROM s.t y WHERE x.id = 'C' AND y.id = 'B'",
        "UPDATE s.t SET pay=-pay+10, city = 'NA' WHERE id = 'C';",
        "DELETE FROM s.t WHERE id IN ('A', 'D')",
        "WITH new AS (SELECT 'A', 'paris') INSERT INTO s.t (id, desk) FROM new",
    ]:
        p.sql(statement, "--as", "chief")
    expected = [("A", "paris", None, None), START[1], ("C", "paris", "NA", 5)]
    assert p.rows("*") == expected
    assert p.sql("DELETE FROM s.t WHERE false", "--as", "chief") == [(0,)]
    history = p.history("id, pay")
    p.varve("rebuild")
    assert p.history("id, pay") == history
    p.deliver(2, "id,desk,city,pay\nB,rome,Pisa,2\n")
    p.run()
    assert p.rows("*")[1] == ("B", "rome", "Pisa", 2)


@pytest.mark.parametrize(
    "user, statement, said",
    [
        ("reader", "UPDATE s.t SET city = 'x'", "may not write"),
        ("clerk", "UPDATE s.t SET pay = 0", "no column 'pay'"),
        ("clerk", "UPDATE s.t SET city = pay", "pay"),
        ("clerk", "UPDATE s.t SET desk = 'rome'", "before or after"),
        ("clerk", "UPDATE s.t SET city = 'gone'", "before or after"),
        ("clerk", "DELETE FROM s.t", "every column"),
        ("clerk", "INSERT INTO s.t (id, desk) VALUES ('C', 'paris')", "every column"),
        (
            "clerk",
            "UPDATE s.t SET city = (FROM read_text('varve.toml') SELECT content)",
            "not open",
        ),
        ("chief", "UPDATE s.t SET desk = 'paris'", "before or after"),
        ("chief", "DELETE FROM s.t", "before or after"),
        ("chief", "INSERT INTO s.t VALUES ('B', 'paris', 'x', 1)", "before or after"),
        ("chief", "INSERT INTO s.t VALUES ('C', 'rome', 'x', 1)", "before or after"),
        ("chief", "INSERT INTO s.t VALUES ('C', 'paris', 'x', -1)", "checks"),
        ("chief", "INSERT INTO s.t VALUES (NULL, 'paris', 'x', 1)", "no key"),
        ("chief", "INSERT INTO s.t VALUES ('C', 'paris', 'x', 'lots')", "lots"),
        ("chief", "INSERT INTO s.t VALUES ('C', 'paris', 'x', 1, 2)", "columns"),
        ("chief", "INSERT INTO s.t SELECT 'C', 'paris', 'x', range FROM range(2)", "twice"),
        ("chief", "UPDATE s.t SET id = 'C'", "key"),
        ("chief", "DELETE FROM s.t WHERE id = 'A' RETURNING *", "RETURNING"),
        ("chief", "DELETE FROM s.t WHERE id = 'A'; SELECT 1", "cannot take"),
        ("chief", "DELETE FROM s.t__history", "is a view"),
    ],
)
def test_a_refused_write_changes_nothing(untouched, user, statement, said):
    assert said in untouched.varve("sql", statement, "--as", user, status=2).stderr
    assert len(files(untouched)) == 1


def test_a_snapshot_table_asks_for_a_new_version(p):
    assert "new version" in p.varve("sql", "DELETE FROM s.t", status=2).stderr


def test_a_write_waits_for_a_day_that_is_refused(tmp_path):
    p = office(tmp_path)
    ((today,),) = p.sql(f"SELECT current_date - DATE '{day(0)}'")
    for n in [today, today + 1]:
        p.deliver(n, "id,desk,city,pay\nZ,rome,Rome,classified\n")
    message = p.varve("sql", "UPDATE s.t SET city = 'x'", "--as", "clerk", status=2).stderr
    assert "nothing was written" in message and "classified" not in message
    assert len(files(p)) == 3


def test_with_a_time_column_a_change_is_now_unless_it_says_when(p):
    columns = 'columns = { since = "date", n = "bigint" }\n'
    table = f'key = ["id"]\nmode = "changes"\ntime = "since"\nsequence = "n"\n{columns}'
    p.configure(table + access({"ana": [PARIS + 'write = ["id", "desk", "v", "since", "n"]']}))
    p.deliver(3, f"id,desk,v,since,n\nA,rome,0,{day(1)},1\nA,paris,1,{day(3)},2\n")
    p.run()
    for v in "23":
        p.sql(f"UPDATE s.t SET v = '{v}'", "--as", "ana")
    assert p.rows(f"v, n, since > '{day(9)}'") == [("3", 4, True)]
    p.sql(f"INSERT INTO s.t VALUES ('A', 'paris', 'x', '{day(5)}', 0)", "--as", "ana")
    assert p.rows("v", "--valid-time", day(6)) == [("x",)]
    into_rome = f"INSERT INTO s.t VALUES ('A', 'paris', 'x', '{day(2)}', 0)"
    assert "before or after" in p.varve("sql", into_rome, "--as", "ana", status=2).stderr


def test_a_write_after_another_statement_is_told_to_come_alone(tmp_path):
    said = office(tmp_path).varve("sql", "FROM s.t; DELETE FROM s.t", status=2).stderr
    assert "send it alone" in said
