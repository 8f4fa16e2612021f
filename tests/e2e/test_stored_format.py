"""Histories that earlier versions wrote must open, and docs/format.md must be enough to read them.

Each folder of tests/fixtures was written once, by running this file with its name and with $VARVE
set to a program of that format. Never write one again: a later format gets a folder of its own.
"""

import datetime as dt
import json
import shutil
import sys
import urllib.parse
from decimal import Decimal

import pyarrow.parquet
import pytest
from project import ROOT, Project, day, in_order

FIXTURES = ROOT / "tests/fixtures"
FORMATS = [1, 2]
TABLES = {
    "snapshot": 'key = ["id"]\ncolumns = {id = "bigint", v = "decimal(6,2)"}',
    "changes": 'key = ["id"]\nmode = "changes"\ndeleted = "v IS NULL"',
    "append": 'mode = "append"',
}
EARLIER = TABLES["snapshot"].replace("decimal(6,2)", "decimal(4,1)")


def configure(p, tables):
    sections = "".join(f'\n[tables."s/{name}"]\n{text}\n' for name, text in tables.items())
    (p.folder / "varve.toml").write_text(f'lake = "lake"\nhistory = "history"\n{sections}')


def write_fixture(p, format):
    configure(p, TABLES | ({"snapshot": EARLIER} if format > 1 else {}))
    for step, n in enumerate([1, 3, 2, 4, 5, 6, 7, 8, 9, 4]):
        rows = f"id,v\n1,1.50\n2,{step}\n9,9\n" + (f"3,{n if n % 3 else ''}\n" if n % 2 else "")
        for name in TABLES if step in (0, 1, 2, 9) else ["snapshot"]:
            p.deliver(n, rows, f"{name}.{step}.csv")
        p.run()
        if step == 1:
            p.varve("erase", "s/snapshot", "--key", "id=9", "--reason", "a test")
        if step in (1, 8):
            p.varve("compact", "--grace", "0s")
    if format > 1:
        write_changes_of_format_2(p)
    answers = {
        name: [[at, ask(p, name, at)] for at in Reader(format, name).loads()] for name in TABLES
    }
    lines = ",\n".join(f'"{name}": {json.dumps(found)}' for name, found in answers.items())
    (p.folder / "answers.json").write_text(f"{{\n{lines}\n}}\n")


def write_changes_of_format_2(p):
    """A widening, an alias, a lifted erasure, and a table that is renamed and renamed back."""
    p.varve("erase", "s/snapshot", "--key", "id=3", "--reason", "a slip")
    p.varve("erase", "s/snapshot", "--key", "id=3", "--lift", "--reason", "it was a slip")
    p.deliver(10, "id,v\n1,1.5\n2,0.25\n3,3\n9,9\n", "snapshot.0.csv")
    configure(p, TABLES | {"snapshot": TABLES["snapshot"] + '\naliases = {v = ["value"]}'})
    p.run()
    configure(p, {"log": 'mode = "append"\ncontinues = ["append"]'})
    p.run()
    configure(p, TABLES | {"append": 'mode = "append"\ncontinues = ["log"]'})
    p.run()


def write_renames_of_format_1(p):
    """s/people has a renamed key and column. s/new continues s/old, in a history of its own."""
    configure(p, {"people": 'key = ["id"]', "old": 'key = ["id"]'})
    for name in ["people", "old"]:
        p.deliver(1, "id,email\n1,a@x\n2,b@x\n", f"{name}.0.csv")
    p.run()
    for name in ["people", "old"]:
        p.varve("erase", f"s/{name}", "--key", "id=2", "--reason", "a test")
    new = 'key = ["id"]\ncontinues = ["old"]'
    configure(p, {"people": 'key = ["no"]\naliases = {no = ["id"], mail = ["email"]}', "new": new})
    p.deliver(2, "no,mail\n1,c@x\n2,b@x\n", "people.0.csv")
    p.deliver(2, "id,email\n1,c@x\n2,b@x\n", "new.0.csv")
    p.run()
    configure(p, {"people": 'key = ["no"]', "new": new})


def ask(p, name, system_time):
    days = "strftime(_valid_from, '%Y-%m-%d') AS a, strftime(_valid_to, '%Y-%m-%d') AS z"
    query = f'SELECT id::text AS id, v::text AS v, {days} FROM s."{name}__history"'
    return [list(row) for row in in_order(p.sql(query, "--system-time", system_time))]


def value_of(belief, column):
    stored = [belief.get(f"c{form['id']}") for form in [*column.get("narrower", []), column]]
    value = next((value for value in stored if value is not None), None)
    if value is None or not column["type"].startswith("decimal"):
        return value
    return round(Decimal(value), int(column["type"][:-1].split(",")[1]))


class Reader:
    """Written from docs/format.md alone."""

    def __init__(self, format, name):
        folder, files = FIXTURES / f"format-{format}/history/s" / name, {}
        for commit in sorted(folder.glob("_delta_log/*.json")):
            for action in map(json.loads, commit.read_text().splitlines()):
                if add := action.get("add"):
                    files[add["path"]] = add["partitionValues"]["kind"]
                if remove := action.get("remove"):
                    del files[remove["path"]]
                if metadata := action.get("metaData"):
                    assert metadata["configuration"]["varve.format"] == str(format)
                    self.shapes = json.loads(metadata["configuration"]["varve.shapes"])
        self.rows = {"belief": [], "amendment": [], "event": [], "ledger": []}
        for path, kind in files.items():
            file = pyarrow.parquet.ParquetFile(folder / urllib.parse.unquote(path))
            self.rows[kind] += file.read().to_pylist()

    def loads(self):
        commits = [row for row in self.rows["ledger"] if row["entry"] == "commit"]
        return sorted(row["system_from"].isoformat() for row in commits)

    def versions(self, system_time):
        at = dt.datetime.fromisoformat(system_time)
        shape = [s for s in self.shapes if s["since"] <= round(at.timestamp() * 1e6)][-1]
        amendments = [row for row in self.rows["amendment"] if row["system_from"] <= at]
        found = []
        for belief in self.rows["belief"]:
            replaced = belief.get("system_to")
            ends = [a["valid_to"] for a in amendments if a["id"] == belief["id"] and not replaced]
            if belief["system_from"] > at or (replaced and replaced <= at) or None in ends:
                continue
            end = min(ends, default=belief.get("valid_to"))
            values = [value_of(belief, column) for column in shape["columns"]]
            values += [belief["valid_from"].date(), end and end.date()]
            found.append([None if value is None else str(value) for value in values])
        return in_order(found)


def answers(format, name):
    return json.loads((FIXTURES / f"format-{format}/answers.json").read_text())[name]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", TABLES)
def test_a_reader_written_from_the_docs_gives_the_same_answers(format, name):
    reader = Reader(format, name)
    assert [[at, reader.versions(at)] for at in reader.loads()] == answers(format, name)


@pytest.mark.parametrize("format", FORMATS)
def test_a_history_of_each_format_opens_and_goes_on(p, format):
    shutil.copytree(FIXTURES / f"format-{format}", p.folder, dirs_exist_ok=True)
    p.varve("verify")
    p.deliver(20, "id,v\n1,1.5\n9,9\n", "snapshot.0.csv")
    p.run()
    now = p.sql("SELECT id, _valid_from::date FROM s.snapshot__history WHERE _valid_to IS NULL")
    assert now == [(1, day(1))]
    for name in TABLES:
        for at, expected in answers(format, name):
            assert ask(p, name, at) == expected
    p.varve("verify")


def test_the_renames_of_format_1_are_followed(p):
    shutil.copytree(FIXTURES / "format-1-renamed", p.folder, dirs_exist_ok=True)
    with (p.folder / "varve.toml").open("a") as settings:
        settings.write('[users.ana]\nroles = ["r"]\n[[grants]]\nrole = "r"\ntable = "s/people"\n')
        settings.write('mask = { mail = "null" }\n')
    [(first,)] = p.sql("SELECT min(_system_from) FROM s.people__audit")
    assert p.sql("FROM s.people", "--as", "ana", "--system-time", first) == [("1", None)]
    assert p.sql("SELECT DISTINCT mail FROM s.people__audit ORDER BY 1") == [("a@x",), ("c@x",)]
    assert p.sql("SELECT count(*) FROM s.new") == [(2,)]

    p.deliver(3, "no,mail\n1,c@x\n2,b@x\n", "people.0.csv")
    p.run()
    assert p.sql("SELECT no FROM s.people UNION ALL SELECT DISTINCT id FROM s.new__audit") == [
        ("1",),
        ("1",),
    ]
    assert "s/old has a history" in p.varve("check").stderr


if __name__ == "__main__":
    project = Project(FIXTURES / sys.argv[1])
    if sys.argv[1] == "format-1-renamed":
        write_renames_of_format_1(project)
    else:
        write_fixture(project, int(sys.argv[1].removeprefix("format-")))
    for cache in project.folder.glob("history/s/*/_varve"):
        shutil.rmtree(cache)
