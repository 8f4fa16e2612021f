"""A snapshot load that is split by ranges of keys gives what one machine gives."""

import json

import pytest
import spark_stand_in
from project import Project, csv_text, day


class Both:
    """The same deliveries in two projects, of which one splits its loads."""

    def __init__(self, folder):
        self.whole, self.split = Project(folder / "whole"), Project(folder / "split")
        self.options = spark_stand_in.install(self.split)

    def configure(self, table):
        for p in (self.whole, self.split):
            p.configure(table)

    def deliver(self, *args):
        for p in (self.whole, self.split):
            p.deliver(*args)

    def run(self, *args, status=0):
        """Holds the two runs and their histories to be alike. Gives the number of Spark jobs."""
        jobs = self.split.folder / "jobs"
        jobs.write_text("")
        seen = []
        for p, options in ((self.whole, []), (self.split, self.options)):
            (report,) = json.loads(p.varve("run", "--json", *args, *options, status=status).stdout)[
                "tables"
            ]
            report["system_time"] = bool(report["system_time"])
            queries = [
                "FROM s.t__history ORDER BY ALL",
                "FROM varve.commits SELECT operation, inserted, updated, deleted ORDER BY ALL",
                "FROM varve.errors SELECT file, line, code ORDER BY ALL",
            ]
            seen.append([report, *map(p.sql, queries)])
        assert seen[0] == seen[1]
        self.split.varve("verify")
        return len(jobs.read_text().split())


@pytest.fixture
def both(tmp_path):
    return Both(tmp_path)


def rows(count, v="a", more=()):
    return csv_text(["id", "v"], [*((i, v) for i in range(count)), *more])


def test_days_late_days_and_corrections_take_one_job_and_one_commit_a_run(both):
    both.deliver(1, rows(300))
    both.deliver(3, rows(280, more=[(299, "b"), (300, "c")]))
    assert both.run("--plan") == 1
    assert both.run() == 1
    assert both.split.sql("SELECT count(*) FROM varve.commits") == [(1,)]
    assert len(list(both.split.folder.glob("history/s/t/kind=belief/*"))) == 6
    assert both.run() == 0

    both.deliver(4, rows(290))
    assert both.run() == 1
    both.deliver(2, rows(300, "z"))
    both.deliver(3, rows(295), "t.1.csv")
    assert both.run() == 1
    assert both.run("--withdraw", f"s/t@{day(2)}") == 1


def test_the_engines_and_the_number_of_ranges_can_change_between_runs(both):
    for n, ranges in enumerate([3, 3, 1, 3, 2, 2, 5], 1):
        both.options[-1] = ranges
        both.deliver(n, rows(200 - n, more=[(500 + i, (i + n) // 3) for i in range(50)]))
        both.run()


@pytest.mark.parametrize(
    "bad",
    [rows(100, more=[(7, "again")]), rows(100, more=[("", "x"), (200, "a", "long")]), rows(30)],
    ids=["repeated key", "bad records", "too many deleted"],
)
def test_a_delivery_that_only_some_ranges_or_their_sum_refuse_is_refused_whole(both, bad):
    both.deliver(1, rows(100))
    both.deliver(2, bad)
    both.deliver(3, rows(99, "b"))
    assert both.run(status=1) == 2
    assert len(list(both.split.folder.glob("history/s/t/kind=belief/*"))) == 6


def test_a_delivery_that_every_range_refuses_needs_no_second_job(both):
    both.deliver(1, rows(100))
    both.deliver(2, "id,other\n1,a\n")
    assert both.run(status=1) == 1


def test_the_guards_judge_the_whole_table_and_not_a_range(both):
    both.deliver(1, rows(2))
    both.deliver(2, rows(1))
    assert both.run() == 1
    both.deliver(3, "id,v\n")
    both.run(status=1)
    both.run("--accept", f"s/t@{day(3)}")


def test_one_record_settles_how_every_range_reads_its_numbers(both):
    both.configure('key = ["id"]\ncolumns = { v = "decimal(9,3)" }')
    both.deliver(1, rows(50, "1,234", [(50, "0,5")]))
    assert both.run() == 2
    assert both.split.sql("SELECT max(v) FROM s.t") == [(1.234,)]

    both.split.deliver(2, rows(50, "1", [(50, "0,5"), (51, "0.5"), (52, "0.25"), (53, "0.75")]))
    assert "ambiguous-number" in both.split.run(*both.options, status=1)


def test_skipped_rows_nulled_values_and_new_json_members_add_up(both):
    both.configure(
        'key = ["id", "k"]\non_schema_change = "evolve"\non_bad_value = "null"\n'
        'skip_rows = "k = \'total\'"\ncolumns = { n = "bigint" }'
    )
    for n in (1, 2):
        records = [
            {"k": "total" if i % 9 == 0 else "k", "id": i, "n": "x" if i % 7 == 0 else i}
            | {f"m{(i + n) % 5 * n}": 1}
            for i in range(60)
        ]
        both.deliver(n, "\n".join(map(json.dumps, records)), "t.0.jsonl")
        both.run()


def test_split_needs_spark_and_a_number(both):
    assert "add --engine spark" in both.split.run("--split", 2, status=2)
    assert "number of tasks" in both.split.run("--engine", "spark", "--split", 0, status=2)


def test_every_range_reads_an_unsure_key_alike(both):
    both.configure('key = ["id"]\ncolumns = { id = "date" }')
    for n in range(1, 7):
        both.deliver(n, f"id,v\n0{n}/11/2021,a\n25/0{n}/2021,b\n")
        both.run()


@pytest.mark.parametrize(
    "more",
    [[(50, "0,5"), (51, "0.5")], [], [(50, "x")], [("total", "0,5")]],
    ids=["both marks", "neither", "a bad value too", "a skipped record settles"],
)
def test_the_verdict_on_a_files_spelling_is_the_same_to_the_letter(both, more):
    both.configure('key = ["id"]\ncolumns = { v = "double" }\nskip_rows = "id = \'total\'"')
    both.deliver(1, rows(50, "1"))
    both.deliver(2, rows(50, "1,234", more))
    both.run(status=0 if ("total", "0,5") in more else 1)
