"""A load that is split by ranges of keys gives what one machine gives."""

import gzip
import io
import json
import random

import pyarrow.csv
import pyarrow.parquet
import pytest
import spark_stand_in
from project import Project, csv_text, day

LARGE_HISTORY = "SELECT count(*), bit_xor(hash(h))::text FROM s.t__history h"


class Both:
    """The same deliveries in two projects, of which one splits its loads."""

    def __init__(self, folder):
        self.whole, self.split = Project(folder / "whole"), Project(folder / "split")
        self.options = spark_stand_in.install(self.split)
        self.is_small = True

    def configure(self, table):
        for p in (self.whole, self.split):
            p.configure(table)

    def deliver(self, *args):
        for p in (self.whole, self.split):
            p.deliver(*args)

    def run(self, *args, status=0):
        """Holds the two runs and their histories to be alike. Counts the ranges' rounds."""
        jobs = self.split.folder / "jobs"
        jobs.write_text("")
        seen = []
        for p, options in ((self.whole, []), (self.split, self.options)):
            (report,) = json.loads(p.varve("run", "--json", *args, *options, status=status).stdout)[
                "tables"
            ]
            report["system_time"] = bool(report["system_time"])
            self.report, self.reading = report, report.pop("split", None)
            queries = [
                "FROM s.t__history ORDER BY ALL" if self.is_small else LARGE_HISTORY,
                "FROM varve.files SELECT file, checksum, records ORDER BY ALL",
                "FROM varve.commits SELECT operation, inserted, updated, deleted ORDER BY ALL",
                "FROM varve.errors SELECT file, line, code, message ORDER BY ALL",
            ]
            seen.append([report, *map(p.sql, queries)])
        assert seen[0] == seen[1]
        self.split.varve("verify")
        self.steps = [line.split() for line in jobs.read_text().splitlines()]
        return sum(stage == "ranges" for stage, _ in self.steps)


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


def test_a_refusal_names_the_first_bad_record_though_its_spelling_is_unsure(both):
    both.configure('key = ["id"]\ncolumns = { v = "double", n = "bigint" }')
    both.deliver(
        1, csv_text(["id", "v", "n"], [(i, 1.5 if i == 10 else 1.234, "x") for i in range(30)])
    )
    both.run(status=1)
    assert both.report["refused"][0]["line"] == 2
    assert both.whole.sql("FROM varve.errors SELECT line") == [(n,) for n in range(2, 32)]


@pytest.mark.parametrize("end", ["", "\n"])
def test_a_short_last_record_is_let_by_only_if_the_file_was_not_cut(both, end):
    both.configure('key = ["id"]\nmax_bad_records = 1')
    both.deliver(1, rows(50, "1") + "last" + end)
    both.run(status=0 if end else 1)


def large(count=120_000, mark=0):
    """Over 6 MB, in which most line ends are inside quotes."""
    rng = random.Random(1)
    notes = ['two\nlines, "quoted"\n', "1,2\n3,4\n5,6", "Söder", "", "ends so\r\n"]
    body = ((rng.choice(notes) + rng.randbytes(16).hex(), i, i % 50 == mark) for i in range(count))
    return csv_text(["v", "id", "marked"], body)


def as_parquet(text):
    options = pyarrow.csv.ParseOptions(newlines_in_values=True)
    table, file = (
        pyarrow.csv.read_csv(io.BytesIO(text.encode()), parse_options=options),
        io.BytesIO(),
    )
    pyarrow.parquet.write_table(table, file, row_group_size=20_000, compression="none")
    return file.getvalue()


def as_json_lines(text):
    return "".join(
        json.dumps({"id": i, f"m{i // 50_000}": line}) + "\n" for i, line in enumerate(text.split())
    )


@pytest.mark.parametrize(
    ("name", "count", "ranges", "write", "pieces"),
    [
        ("t.0.csv", 120_000, 8, str, 5),
        ("t.0.csv", 120_000, 32, str, 5),
        ("t.0.csv.gz", 120_000, 8, lambda text: gzip.compress(text.encode(), 1), 1),
        ("t.0.csv", 60_000, 3, lambda text: text.encode("utf-16"), 3),
        ("t.0.jsonl", 50_000, 3, as_json_lines, 3),
        ("t.0.parquet", 400_000, 3, as_parquet, 2),
    ],
    ids=["8 ranges", "32 ranges", "gzip", "UTF-16", "JSON Lines", "Parquet"],
)
def test_a_large_file_is_cut_and_read_at_most_three_times(both, name, count, ranges, write, pieces):
    both.options[-1], both.is_small = ranges, False
    for n in (1, 2):
        both.deliver(n, write(large(count, n)), name)
        assert both.run() == 1
        assert both.steps[0][0] == "pieces" and int(both.steps[0][1]) >= pieces
        size = both.reading["file_bytes"]
        assert size <= both.reading["bytes_read"] <= (1.6 if write is str else 3) * size


@pytest.mark.parametrize(
    "fault", ["x,7,True\n", "x,,True\n", '"never closed,1,True\n'], ids=["key", "record", "cut off"]
)
def test_a_fault_in_a_late_piece_has_its_true_line(both, fault):
    both.is_small = False
    both.deliver(1, large(60_000))
    both.deliver(2, large(60_000) + fault)
    both.run(status=1)
    assert both.report["refused"][0]["line"] == large(60_000).count("\n") + 1


def test_a_file_that_is_cut_inside_a_field_of_records_is_read_again_whole(both):
    both.is_small = False
    both.deliver(
        1, csv_text(["id", "v"], [(1, "a"), (2, "3,looks like a record\n" * 200_000), (4, "b")])
    )
    both.run()
    assert both.steps == [["pieces", "3"], ["pieces", "1"], ["ranges", "3"]]
    assert both.reading["bytes_read"] <= 3 * both.reading["file_bytes"]


CHANGES = """mode = "changes"
key = ["id"]
time = "at"
deleted = "v = 'gone'"
columns = { at = "date", n = "bigint" }
"""


def events(first_day, count=90, more=()):
    made = (
        (i % 30, day(first_day + i // 30), "gone" if i % 11 == 0 else i % 4, i % 2)
        for i in range(count)
    )
    return csv_text(["id", "at", "v", "n"], [*made, *more])


def test_a_changes_table_splits_through_late_corrected_and_withdrawn_days(both):
    both.configure(CHANGES)
    both.deliver(10, events(5))
    both.deliver(12, events(9))
    assert both.run() == 1
    assert both.reading["ranges"] == 3
    both.deliver(11, events(4, 70))
    both.deliver(12, events(8, 40), "t.1.csv")
    both.run()
    both.run("--withdraw", f"s/t@{day(10)}")
    both.deliver(13, events(20, more=[(i, day(20), "tied", 0) for i in range(29, 0, -1)]))
    both.run(status=1)


@pytest.mark.parametrize(("limit", "status"), [(5, 1), (6, 0)])
def test_bad_records_count_across_ranges(both, limit, status):
    both.configure(f"{CHANGES}max_bad_records = {limit}")
    both.deliver(1, events(1))
    both.deliver(2, events(5, more=[(i, day(9), "a", "bad") for i in range(6)]))
    both.run(status=status)


def test_the_bad_values_that_are_listed_are_the_files_first(both):
    both.configure('key = ["id"]\non_bad_value = "null"\ncolumns = { v = "bigint" }')
    both.deliver(1, rows(10_050))
    both.run()
    assert both.report["faults"] == 10_050


def test_a_file_with_no_good_record_brings_no_column(both):
    both.configure(
        'mode = "changes"\nkey = ["id"]\nmax_bad_records = 9\ncolumns = { id = "bigint" }'
    )
    both.deliver(1, '{"id": 1, "v": "a"}', "t.0.jsonl")
    both.deliver(2, '{"id": "x", "w": 1}\n{"id": 2, "id": 3}\n{"id": 5, "v": [}', "t.0.jsonl")
    both.run()
