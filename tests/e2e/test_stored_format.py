"""Histories that earlier versions wrote must open, and docs/format.md must be enough to read them.

tests/fixtures/format-1 was written once, by running this file. Never write it again: a later
format gets a folder of its own.
"""

import datetime as dt
import json
import shutil
import urllib.parse

import pyarrow.parquet
import pytest
from project import ROOT, Project, day, in_order

FIXTURE = ROOT / "tests/fixtures/format-1"
TABLES = {
    "snapshot": 'key = ["id"]\ncolumns = {id = "bigint", v = "decimal(6,2)"}',
    "changes": 'key = ["id"]\nmode = "changes"\ndeleted = "v IS NULL"',
    "append": 'mode = "append"',
}


def write_fixture():
    p = Project(FIXTURE)
    sections = "".join(f'\n[tables."s/{name}"]\n{text}\n' for name, text in TABLES.items())
    (FIXTURE / "varve.toml").write_text(f'lake = "lake"\nhistory = "history"\n{sections}')
    for step, n in enumerate([1, 3, 2, 4, 5, 6, 7, 8, 9, 4]):
        rows = f"id,v\n1,1.50\n2,{step}\n9,9\n" + (f"3,{n if n % 3 else ''}\n" if n % 2 else "")
        for name in TABLES if step in (0, 1, 2, 9) else ["snapshot"]:
            p.deliver(n, rows, f"{name}.{step}.csv")
        p.run()
        if step == 1:
            p.varve("erase", "s/snapshot", "--key", "id=9", "--reason", "a test")
        if step in (1, 8):
            p.varve("compact", "--grace", "0s")
    for cache in FIXTURE.glob("history/s/*/_varve"):
        shutil.rmtree(cache)
    answers = {name: [[at, ask(p, name, at)] for at in Reader(name).loads()] for name in TABLES}
    lines = ",\n".join(f'"{name}": {json.dumps(found)}' for name, found in answers.items())
    (FIXTURE / "answers.json").write_text(f"{{\n{lines}\n}}\n")


def ask(p, name, system_time):
    days = "strftime(_valid_from, '%Y-%m-%d') AS a, strftime(_valid_to, '%Y-%m-%d') AS z"
    query = f'SELECT id::text AS id, v::text AS v, {days} FROM s."{name}__history"'
    return [list(row) for row in in_order(p.sql(query, "--system-time", system_time))]


class Reader:
    """Written from docs/format.md alone."""

    def __init__(self, name):
        folder, files = FIXTURE / "history/s" / name, {}
        for commit in sorted(folder.glob("_delta_log/*.json")):
            for action in map(json.loads, commit.read_text().splitlines()):
                if add := action.get("add"):
                    files[add["path"]] = add["partitionValues"]["kind"]
                if remove := action.get("remove"):
                    del files[remove["path"]]
                if metadata := action.get("metaData"):
                    assert metadata["configuration"]["varve.format"] == "1"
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
            values = [belief.get(f"c{column['id']}") for column in shape["columns"]]
            values += [belief["valid_from"].date(), end and end.date()]
            found.append([None if value is None else str(value) for value in values])
        return in_order(found)


def answers(name):
    return json.loads((FIXTURE / "answers.json").read_text())[name]


@pytest.mark.parametrize("name", TABLES)
def test_a_reader_written_from_the_docs_gives_the_same_answers(name):
    reader = Reader(name)
    assert [[at, reader.versions(at)] for at in reader.loads()] == answers(name)


def test_a_history_of_format_1_opens_and_goes_on(p):
    shutil.copytree(FIXTURE, p.folder, dirs_exist_ok=True)
    p.varve("verify")
    p.deliver(20, "id,v\n1,1.5\n9,9\n", "snapshot.0.csv")
    p.run()
    now = p.sql("SELECT id, _valid_from::date FROM s.snapshot__history WHERE _valid_to IS NULL")
    assert now == [(1, day(1))]
    for name in TABLES:
        for at, expected in answers(name):
            assert ask(p, name, at) == expected


if __name__ == "__main__":
    write_fixture()
