"""The lake's rules and the three promises, case by case, in snapshot mode."""

import contextlib
import gzip
import json
import os
import pty
import shutil
from concurrent.futures import ThreadPoolExecutor

import deltalake
import pytest
from project import csv_text, day, wait_until

D1, D2, D3, D4 = (day(n) for n in (1, 2, 3, 4))
EARLY, LATE = "t.0.20200102010000.csv", "t.0.20200102020000.csv"


def numbered(count, value="x"):
    return csv_text(["id", "v"], [(i, value) for i in range(count)])


def summary(p, *args, status=0):
    table = json.loads(p.varve("run", "--json", *args, status=status).stdout)["tables"][0]
    return table["inserted"], table["updated"], table["deleted"]


def test_the_summary_counts_what_each_run_changed(p):
    p.deliver(1, "id,v\na,1\nb,1\nc,1\n")
    p.deliver(2, "id,v\na,2\nb,1\nd,1\n")
    assert "4 inserted, 1 updated, 1 deleted" in p.run()
    p.deliver(1, "id,v\na,1\nb,1\nc,9\n", "t.1.csv")
    assert summary(p) == (0, 1, 0)
    assert "up to date" in p.run()


def test_a_late_day_splits_a_version_and_keeps_lineage(p):
    p.deliver(1, "id,v\nz,0\na,1\n")
    p.deliver(3, "id,v\nz,0\na,1\n")
    p.run()
    p.deliver(2, "id,v\n\na,2\nz,0\n")
    p.run()
    assert p.history("id, v, _file, _record") == [
        ("a", "1", "s/2020/01/01/t.0.csv", 2, D1, D2),
        ("a", "1", "s/2020/01/01/t.0.csv", 2, D3, None),
        ("a", "2", "s/2020/01/02/t.0.csv", 1, D2, D3),
        ("z", "0", "s/2020/01/01/t.0.csv", 1, D1, None),
    ]


def test_a_plan_writes_nothing(p):
    p.deliver(1, "id,v\na,1\n")
    p.deliver(2, "id,v\na,1\na,2\n")
    said = p.run("--plan", status=1)
    assert "would load 1 delivery" in said and "repeated-key" in said
    assert not (p.folder / "history").exists()


def test_strays_and_unlisted_tables_are_reported_and_not_loaded(p):
    p.deliver(1, "id,v\na,1\n")
    p.deliver(1, "", "_SUCCESS")
    p.deliver(1, "id,v\nb,1\n", "t.csv")
    p.deliver(1, "id\n1\n", "other.0.csv")
    said = p.run()
    assert all(text in said for text in ["rule 1", "rule 2", "s/other is in the lake"])
    assert p.rows() == [("a", "1")]


def test_an_overwritten_file_is_a_correction_and_a_touched_one_is_not(p):
    file = p.deliver(1, "id,v\na,1\n")
    p.run()
    first = p.last_commit()
    os.utime(file, (0, 0))
    assert "rule 5" not in p.run()
    assert p.last_commit() == first
    file.write_text("id,v\na,2\n")
    os.utime(file, (0, 0))
    assert "rule 5" in p.run()
    assert p.rows() == [("a", "2")]


def test_one_version_under_two_suffixes_is_refused_until_a_higher_one_comes(p):
    p.deliver(1, "id,v\na,1\n")
    p.deliver(1, gzip.compress(b"id,v\na,2\n"), "t.0.csv.gz")
    assert "rule 6" in p.run(status=1)
    p.deliver(1, "id,v\na,3\n", "t.1.csv")
    p.run()
    assert p.rows() == [("a", "3")]


def test_a_lower_version_never_takes_the_place_of_a_higher(p):
    p.deliver(1, "id,v\na,0\n")
    newest = p.deliver(1, "id,v\na,2\n", "t.2.csv")
    p.run()
    newest.unlink()
    p.deliver(1, "id,v\na,1\n", "t.1.csv")
    assert "up to date" in p.run()
    p.deliver(1, "id,v\na,3\n", "t.3.csv")
    p.deliver(1, "id,v\na\n", "t.4.csv")
    p.run(status=1)
    assert p.rows() == [("a", "2")]


@pytest.mark.parametrize("withdrawn", [False, True])
@pytest.mark.parametrize("leaving", ["archive", "delete"])
def test_a_lower_version_is_named_once_the_higher_has_left_the_lake(p, leaving, withdrawn):
    p.deliver(1, "id,v\na,0\n")
    higher = p.deliver(1, "id,v\na,2\n", "t.2.csv")
    p.deliver(2, "id,v\na,next\n")
    assert "does not count" not in p.run()
    if withdrawn:
        p.run("--withdraw", f"s/t@{day(1)}")
    if leaving == "archive":
        p.varve("archive", "--before", day(2), "--to", "cold")
        assert "does not count" not in p.run()
    else:
        higher.unlink()
    before = p.history()
    lower = p.deliver(1, "id,v\na,1\n", "t.1.csv")
    (notice,) = json.loads(p.varve("run", "--json").stdout)["tables"][0]["notices"]
    assert notice.startswith("s/2020/01/01/t.1.csv does not count")
    assert f"s/2020/01/01/t.2.csv was {'withdrawn' if withdrawn else 'loaded'}" in notice
    assert notice.endswith(f"`varve put FILE s/t --date {day(1)}`")
    assert p.history() == before
    assert p.sql("SELECT state FROM varve.files WHERE version = 1") == [("superseded",)]
    p.varve("put", lower, "s/t", "--date", day(1))
    assert "does not count" not in p.run()
    assert p.sql("SELECT v FROM s.t__history ORDER BY _valid_from") == [("1",), ("next",)]


@pytest.mark.parametrize("mode", ["snapshot", "changes", "append"])
def test_a_lower_version_stays_out_when_its_withdrawn_day_comes_back(p, mode):
    p.configure(f'mode = "{mode}"' + ("" if mode == "append" else '\nkey = ["id"]'))
    lower = p.deliver(2, "id,v\na,0\n", EARLY)
    higher = p.deliver(2, "id,v\na,2\n", EARLY.replace("t.0", "t.2"))
    p.deliver(2, "id,v\nb,0\n", LATE)
    p.run()
    p.run("--withdraw", f"s/t@{day(2)}")
    higher.unlink()
    p.deliver(2, "id,v\nb,1\n", LATE.replace("t.0", "t.1"))
    p.run()
    said = p.run()
    assert "up to date" in said and p.rows() == [("b", "1")]
    p.varve("rebuild")
    assert p.rows() == [("b", "1")]
    advice = said.split("`varve ")[1].split("`")[0].split()
    p.varve(*[lower if word == "FILE" else word for word in advice])
    assert "does not count" not in p.run()
    assert p.rows() == [("a", "0"), ("b", "1")]


def test_a_watch_does_not_take_a_touched_file_for_one_that_has_left(p):
    p.configure('key = ["id"]\nmode = "changes"')
    lower = p.deliver(1, "id,v\na,0\n")
    higher = p.deliver(1, "id,v\na,2\n", "t.2.csv")
    p.run()
    for settled in lower, p.deliver(2, "id,v\nb,0\n"):
        os.utime(settled, (0, 0))
    # A time far ahead keeps the file unsettled at the watch's first look, however late that is.
    os.utime(higher, (2**33, 2**33))
    with p.start("run", "--watch", "--interval", "50ms") as watch:
        try:
            wait_until(lambda: len(p.rows()) == 2, watch)
        finally:
            watch.terminate()
        assert "does not count" not in watch.communicate()[1]
    assert p.rows() == [("a", "2"), ("b", "0")]


def test_a_day_waits_for_its_parts_and_needs_them_all_again(p):
    p.configure('key = ["id"]\nparts = 2')
    early = p.deliver(2, "id,v\na,1\n", EARLY)
    assert "1 of its 2 parts" in p.run()
    p.deliver(2, "id,v\nb,1\n", LATE)
    p.run()
    early.unlink()
    p.deliver(2, "id,v\nb,2\n", LATE.replace("t.0", "t.1"))
    said = p.run(status=1)
    assert "missing-file" in said and EARLY in said
    assert p.rows() == [("a", "1"), ("b", "1")]


@pytest.mark.parametrize("repeat", ["7,x", "7,other"], ids=["same-bytes", "other-bytes"])
def test_a_known_record_still_counts_as_a_repeated_key(p, repeat):
    p.deliver(1, numbered(60_000))
    p.run()
    p.deliver(2, numbered(60_000) + repeat + "\n")
    p.deliver(3, numbered(60_000))
    said = p.run(status=1)
    assert "2020/01/02/t.0.csv:60002: the key id = '7' is also at s/2020/01/02/t.0.csv:9" in said
    assert p.sql("SELECT count(*) FROM s.t__audit") == [(60_000,)]


def test_a_refusal_names_the_line_past_quoted_line_breaks(p):
    p.configure('key = ["id"]\ncolumns = { v = "bigint" }')
    p.deliver(1, 'id,v\n"a\nb",1\n\nc,1.5\n')
    said = p.run(status=1)
    assert "t.0.csv:5:" in said and "'1.5'" in said and "hint:" in said
    assert p.sql("SELECT file, line FROM varve.errors") == [("s/2020/01/01/t.0.csv", 5)]


def test_the_guard_spares_ten_rows_and_measures_against_the_day_before(p):
    p.deliver(1, numbered(12))
    p.deliver(2, numbered(2))
    p.deliver(4, numbered(100))
    p.run()
    p.deliver(3, numbered(1))
    p.deliver(5, numbered(49))
    said = p.run(status=1)
    assert "delete 51 of 100 rows" in said and f"--accept s/t@{day(5)}" in said
    assert len(p.rows("id", "--valid-time", D3)) == 1


def test_decisions_record_who_and_why_and_hold_until_the_files_change(p):
    p.deliver(1, numbered(100))
    p.deliver(2, numbered(3))
    p.run("--accept", f"s/t@{D2}", "--reason", "sold off")
    assert p.sql("SELECT operation, reason, \"user\" <> '' FROM varve.commits") == [
        ("accept", "sold off", True)
    ]
    p.deliver(2, numbered(2), "t.1.csv")
    p.run(status=1)
    p.run("--withdraw", f"s/t@{D2}")
    assert "up to date" in p.run()
    assert len(p.rows()) == 100
    p.deliver(2, numbered(99), "t.2.csv")
    p.run()
    assert len(p.rows()) == 99
    assert "no files" in p.run("--withdraw", f"s/t@{D3}", status=2)


@pytest.mark.parametrize("damage", [b"", b"\xff" * 64], ids=["emptied", "scribbled"])
@pytest.mark.parametrize("file", ["index.base", "index.changes"])
def test_a_damaged_cache_is_not_believed(p, file, damage):
    p.deliver(1, numbered(50))
    p.run()
    with open(p.folder / "history/s/t/_varve" / file, "r+b") as cache:
        cache.write(damage) if damage else cache.truncate()
    p.deliver(2, numbered(49) + "49,y\n")
    assert summary(p) == (0, 1, 0)


def test_a_cache_from_an_earlier_commit_is_not_believed(p):
    cache = p.folder / "history/s/t/_varve"
    p.deliver(1, "id,v\na,1\n")
    p.run()
    shutil.copytree(cache, p.folder / "kept")
    p.deliver(2, "id,v\na,2\n")
    p.run()
    shutil.copytree(p.folder / "kept", cache, dirs_exist_ok=True)
    p.deliver(3, "id,v\na,1\n")
    p.run()
    assert p.history("v") == [("1", D1, D2), ("1", D3, None), ("2", D2, D3)]


def test_daily_runs_of_a_large_table_follow_every_change(p):
    rows = {i: 0 for i in range(30_000)}
    for n in range(1, 9):
        rows = {i: v + (i % 37 == n) for i, v in rows.items() if i % 41 != n} | {-n: 0}
        order = sorted(rows.items(), key=lambda row: row[0] * n % 1009)
        p.deliver(n, csv_text(["id", "v", "filler"], [(*row, "-" * 20) for row in order]))
        p.run()
    assert p.sql("SELECT id::int, v::int FROM s.t ORDER BY 1") == sorted(rows.items())


def test_a_load_that_spills_gives_the_same_rows(p):
    p.deliver(1, numbered(400_000, "x" * 100))
    p.deliver(2, numbered(399_999, "x" * 100))
    p.env["TMPDIR"] = str(p.folder / "missing")
    assert "TMPDIR" in p.run("--memory-limit", "128MB", status=2)
    p.env["TMPDIR"] = str(p.folder)
    p.run("--memory-limit", "128MB")
    assert p.sql("SELECT count(DISTINCT id), sum(length(v)) FROM s.t") == [(399_999, 39_999_900)]


def test_runs_that_overlap_load_each_day_once(p):
    for n in range(1, 9):
        p.deliver(n, numbered(20, n))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: p.run(), range(4)))
    assert p.sql("SELECT count(*) FROM s.t__audit") == [(160,)]
    assert p.sql("SELECT count(*) FROM varve.commits") == [(1,)]


def test_deltalake_reads_every_type_under_its_stored_name(p):
    types = ["bigint", "double", "decimal(6,2)", "decimal(38,1)", "boolean", "date", "timestamp"]
    declared = ", ".join(f'"a {i}" = "{name}"' for i, name in enumerate([*types, "json"]))
    p.configure(f'key = ["id"]\ncolumns = {{ {declared} }}')
    wide = "-" + "9" * 37 + ".5"
    values = ["-7", "0.25", "1.50", wide, "True", D2, f"{D2} 01:02:03+00:00", "[1]"]
    header = ["id", *(f"a {i}" for i in range(8))]
    p.deliver(1, csv_text(header, [["k", *values], ["nulls"] + [""] * 8]))
    p.deliver(2, csv_text(header, [["k", *values]]))
    p.run()

    table = deltalake.DeltaTable(p.folder / "history/s/t")
    assert (table.protocol().min_reader_version, table.protocol().min_writer_version) == (1, 7)
    stored = {f.metadata["varve.name"]: f.name for f in table.schema().fields if f.metadata}
    beliefs = [row for row in table.to_pyarrow_table().to_pylist() if row["kind"] == "belief"]
    by_id = {row[stored["id"]]: row for row in beliefs}
    assert [str(by_id["k"][stored[name]]) for name in header[1:]] == values
    assert [by_id["nulls"][stored[name]] for name in header[1:]] == [None] * 8
    assert by_id["nulls"]["valid_to"].date().isoformat() == D2


def test_a_terminal_gets_a_progress_bar(p):
    for n in range(1, 4):
        p.deliver(n, numbered(20_000))
    ours, theirs = pty.openpty()
    p.env["TERM"] = "xterm"
    with p.start("run", stderr=theirs) as process, open(ours, "rb", buffering=0) as terminal:
        os.close(theirs)
        shown = b""
        # One read may give only a part, even after the exit. A terminal's end is the error EIO.
        with contextlib.suppress(OSError):
            while more := terminal.read(4096):
                shown += more
        assert process.wait() == 0
    assert b"\rs/t [" in shown and b"\r\x1b[Ks/t: loaded 3 deliveries" in shown


def test_compressed_days_that_are_inflated_ahead_load_as_plain_ones_do(p):
    def content(n):
        return csv_text(["id", "v"], [(i, f"{i * 2654435761 % 2**40:x}{i // n % 2}") for i in ids])

    ids = range(120_000)
    for n in range(1, 6):
        packed = gzip.compress(content(n).encode(), 1)
        assert len(packed) > 256 << 10
        p.deliver(n, packed[:-50_000] if n == 3 else packed, "t.0.csv.gz")
    p.deliver(2, gzip.compress(b"id,v\n1,a,b\n"), "t.0.20200102000000.csv.gz")
    said = p.run(status=1)
    assert "long-row" in said and "cut-off" in said
    for n in (1, 4, 5):
        rows = p.varve(
            "sql", "FROM s.t ORDER BY id::int", "--valid-time", day(n), "--format", "csv"
        )
        assert rows.stdout == content(n)


@pytest.mark.parametrize("table", ['key = ["id"]', 'mode = "append"'])
def test_a_json_record_with_both_a_column_and_its_alias_is_refused(p, table):
    p.configure(table + '\naliases = { v = ["w"] }')
    p.deliver(1, '{"id":1,"v":1}\n{"id":2,"v":1,"w":2}\n', "t.0.jsonl")
    assert "t.0.jsonl:2: two of its columns stand for 'v'" in p.run(status=1)


def test_a_replay_tells_of_deliveries_that_waited_for_a_later_version(p):
    files = [p.deliver(1, "id,v\n1,a\n1,b\n"), p.deliver(1, "id,v\n1,a\n", "t.1.csv")]
    lines = [f"{file.relative_to(p.lake)}\t{day(n)}\n" for n, file in enumerate(files, 2)]
    (p.folder / "arrivals.tsv").write_text("".join(lines))
    said = p.run("--replay", "arrivals.tsv")
    assert "the replay refused 1 delivery until a later version came" in said


def test_hints_name_only_what_can_help(p):
    assert "the lake has no files of s/t yet" in p.run()
    assert "did you mean 's/t'?" in p.run("t", status=2)
    p.configure('key = ["id"]\ncolumns = { id = "bigint" }')
    p.deliver(1, "id,v\nx,a\n")
    assert "on_bad_value" not in p.run(status=1)
    p.configure('key = ["w"]')
    assert "did you mean" not in p.run(status=1)
