"""The same files give the same rows, or the same refusal, by `ingest` as by `run`."""

import gzip
import re
import sys

import pytest
from inbox import Inbox, lines
from project import Project

NUMBER, DATE = 'columns = { v = "decimal(9,3)" }\n', 'columns = { v = "date" }\n'
WHOLE, JSON = 'columns = { v = "bigint" }\n', 'columns = { v = "json" }\n'
TOTAL = "skip_rows = \"id = 'total'\"\n"
ECHO = """import json, sys
for line in sys.stdin:
    print(json.dumps({"document": json.loads(line)["record"]}), flush=True)
"""


def outcome(p, *command):
    """The rows and the errors' codes that a command leaves."""
    done = p.varve(*command, status=None)
    codes = set(re.findall(r"error\[([a-z-]+)\]", done.stderr))
    assert done.returncode == (1 if codes else 0), done.stderr
    loaded = p.sql("FROM varve.commits SELECT count(*)") != [(0,)]
    return p.rows("id, v::text AS v") if loaded else [], codes


CASES = {
    "thousands or decimals": (WHOLE, ["id;v\n1;1.000\n"], "ambiguous-number"),
    "settled at the end": (NUMBER, ["id;v\n1;1.234\n2;007,50\n3;,5\n4;(5,)\n"], None),
    "each file its own mark": (NUMBER, ["id;v\n1;1.234\n2;0,5\n", "id;v\n3;1.234\n4;0.5\n"], None),
    "each file its own order": (
        DATE, ["id,v\n1,03/04/2021\n2,25/04/2021\n", "id,v\n3,03/04/2021\n4,04/25/2021\n"], None),
    "no file settles another": (
        DATE, ["id,v\n1,25/04/2021\n", "id,v\n2,03/04/2021\n"], "ambiguous-date"),
    "both marks": (NUMBER, ["id;v\n1;0,5\n2;0.5\n"], "ambiguous-number"),
    "both encodings": ("", [b"id,v\n1,\xc3\xa9\n2,\xe9\n"], "mixed-encoding"),
    "a long row": ("", ["id,v\n1,a\n2,b,c\n3,d\n"], "long-row"),
    "a short row": ("", ["id,v\n1,a\n2\n"], "short-row"),
    "no key": ("", ["id,v\n1,a\n,b\n"], "null-key"),
    "a key that is a null value": ('null_values = ["NA"]', ["id,v\nNA,a\n"], "null-key"),
    "a short footer": (TOTAL, ["id,v\n1,a\ntotal\n"], None),
    "an unsure footer": (WHOLE + TOTAL, ['id,v\n1,1234\ntotal,"1,234"\n'], None),
    "a footer that settles": (NUMBER + TOTAL, ["id;v\n1;1.234\ntotal;1.234,0\n"], None),
    "a bad value": (WHOLE, ["id,v\n1,x\n"], "bad-value"),
    "an unsure bad value": (
        WHOLE + 'on_bad_value = "null"', ["id;v\n1;1,234\n2;1.000.000\n"], None),
    "a null value in another spelling": (
        WHOLE + 'null_values = ["-9"]\ndecimal_mark = ","', ["id;v\n1;-9\n2;-9,0\n"], None),
    "a format that ISO dates fit": (
        DATE + 'date_format = "%Y-%d-%m"', ["id,v\n1,2021-03-04\n"], None),
    "json": (JSON, ['id,v\n1,"{""b"": 1,\n""a"": 2}"\n2, \n3,"""x"""\n'], None),
    "bad json": (JSON, ["id,v\n1,{oops\n"], "bad-value"),
    "a missing column": ('columns = { w = "date" }', ["id,v\n1,a\n"], "missing-column"),
    "columns that change places": ("", ["id,v\n1,a\nv,id\nb,2\n"], "unclear-header"),
    "lines in Windows-1252": ("", [b'{"id": 1, "v": "\xe9"}\n'], None),
    "lines that are an array": ("", ['[{"id": 1, "v": "a"},\n{"id": 2}]'], None),
    "lines with unsure strings": (DATE, [lines([1], v="03/04/2021")], "ambiguous-date"),
    "a line that is no object": ("", [lines([1], v="a") + "oops\n"], "not-an-object"),
}  # fmt: skip


MODES = {
    "snapshot": 'key = ["id"]\n',
    "changes": 'key = ["id"]\nmode = "changes"\nmax_bad_records = 0\n',
    "append": 'mode = "append"\nmax_bad_records = 0\non_schema_change = "refuse"\n',
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("settings", "files", "code"), CASES.values(), ids=CASES)
def test_a_first_delivery(tmp_path, mode, settings, files, code):
    if mode == "append" and code == "null-key":
        code = None
    p, d = Project(tmp_path / "run"), Inbox(tmp_path / "ingest")
    keys = []
    for n, content in enumerate(files):
        suffix = "csv" if content[:2] in ("id", b"id") else "jsonl"
        p.deliver(1, content, f"t.0.2020010100000{n}.{suffix}")
        keys.append(d.put(f"{n}.{suffix}", content))
    d.dataset(keys)
    for project in (p, d):
        project.configure(MODES[mode] + settings)
    rows, codes = outcome(p, "run")
    assert (codes, bool(rows)) == (({code}, False) if code else (set(), True))
    ingested = outcome(d, "ingest", "d.json")
    # Outside a snapshot, each file is a task of its own, and a good one lands beside a refused one.
    if code and len(files) > 1 and mode != "snapshot":
        rows = [("1", "2021-04-25")]
    assert ingested == (rows, codes)
    if not code:
        assert outcome(d, "rebuild", "s/t") == (rows, codes)


def test_a_bad_record_holds_a_snapshot_back_until_it_is_mended(d):
    d.configure()
    d.deliver(0, "id,v\n1,a\n2,b\n")
    d.run()
    d.dataset([d.put("a.csv", "id,v\n1,z\n2,b,c\n")])
    assert "a.csv:3: the record has 3 fields" in d.ingest(status=1)
    assert d.rows() == [("1", "a"), ("2", "b")]
    d.put("a.csv", 'id,v\n1,z\n2,"b,c"\n')
    d.varve("redrive", "D")
    assert d.rows() == [("1", "z"), ("2", "b,c")]


def test_a_bad_record_of_an_erased_entity_is_dropped_and_kept_nowhere(d):
    d.configure()
    d.deliver(0, "id,v\n1,a\n2,b\n")
    d.run()
    d.varve("erase", "s/t", "--key", "id=2", "--reason", "asked")
    d.dataset([d.put("a.csv", "id,v\n1,z\n2,b,c\n")])
    assert "1 skipped" in d.ingest()
    assert (d.rows(), d.errors()) == ([("1", "z")], [])


@pytest.mark.parametrize(
    "settings",
    [
        'key = ["id"]',
        'key = ["id"]\nmode = "changes"',
        'mode = "append"\non_schema_change = "refuse"',
    ],
)
@pytest.mark.parametrize("file", [("a.csv", "id,value\n1,b\n"), ("a.jsonl", lines([1], value="b"))])
def test_a_table_keeps_its_columns(d, settings, file):
    d.configure(settings)
    d.deliver(0, "id,v\n1,a\n")
    d.run()
    d.dataset([d.put(*file)])
    assert "changed-columns" in d.ingest(status=1)
    assert d.rows() == [("1", "a")]


def test_nothing_lands_of_a_long_file_that_is_unsure_until_a_setting_settles_it(d):
    d.configure('mode = "append"\n' + WHOLE)
    text = "id;v\n" + "".join(f"{n};1.000\n" for n in range(5000))
    d.dataset([d.put("a.csv.gz", gzip.compress(text.encode()))], write={"flushBytes": "4KB"})
    said = d.ingest(status=1)
    assert "a.csv.gz:2: '1.000' could be" in said
    assert "decimal_mark" in said
    assert not d.landed()
    d.configure('mode = "append"\ndecimal_mark = ","\n' + WHOLE)
    d.varve("redrive", "D")
    assert d.sql("FROM s.t SELECT count(*), min(v), max(v)") == [(5000, 1000, 1000)]


@pytest.mark.parametrize(("bad", "status"), [("x", 0), ("x\n4,y", 1)])
def test_max_bad_records_counts_for_each_source_file(d, bad, status):
    d.configure('mode = "append"\nmax_bad_records = 1\n' + WHOLE)
    d.dataset([d.put("a.csv", "id,v\n1,1\n2,x\n"), d.put("b.csv", f"id,v\n3,{bad}\n")])
    assert ("max_bad_records" in d.ingest(status=status)) == bool(status)


@pytest.mark.parametrize(("bad", "ids"), [("2\n", [1]), ("2\n3,x\n", [])])
def test_unreadable_records_and_bad_values_share_one_limit(tmp_path, bad, ids):
    p, d = Project(tmp_path / "run"), Inbox(tmp_path / "ingest")
    p.deliver(1, "id,v\n1,1\n" + bad)
    d.dataset([d.put("a.csv", "id,v\n1,1\n" + bad)])
    for project, command in ((p, ["run"]), (d, ["ingest", "d.json"])):
        project.configure('mode = "append"\nmax_bad_records = 1\n' + WHOLE)
        said = project.varve(*command, status=None).stderr
        assert ("more than the 1 bad record" in said) == (not ids)
        assert not ids or project.rows("id::int") == [(1,)]
    assert bool(d.landed()) == bool(ids)


def test_what_a_handler_makes_of_one_line_is_settled_together_and_alone(d):
    d.configure('mode = "append"\n' + DATE)
    keys = [
        d.put("a.csv", "id,v\n1,03/04/2021\n2,25/04/2021\n"),
        d.put("b.csv", "id,v\n3,03/04/2021\n"),
    ]
    d.dataset(keys, handler=[sys.executable, "-S", "-c", ECHO])
    assert "b.csv: '03/04/2021' could be" in d.ingest(status=1)
    assert d.rows() == [("1", "2021-04-03"), ("2", "2021-04-25")]


def test_marked_text_is_settled_by_its_own_file(d):
    d.configure('mode = "append"\n' + NUMBER)
    read = {"startMarker": "<", "endMarker": ">", "fields": {"id": "^(.)", "v": "=(.*)"}}
    d.dataset([d.put("a.log", "<1=1,234><2=0,5>"), d.put("b.log", "<3=1,234><4=0.5>")], read)
    d.ingest()
    assert d.rows() == [("1", 1.234), ("2", 0.5), ("3", 1234), ("4", 0.5)]


def test_an_unsure_value_does_not_land_from_a_file_whose_end_is_lost(d):
    d.configure('mode = "append"\n' + NUMBER)
    d.dataset([d.put("a.jsonl", lines([1], v="1.234") + '{"id": 2, "v": "0,')])
    assert "cut-off" in d.ingest(status=1)
    assert not d.landed()


LOOSE = ['key = ["id"]\nmode = "changes"\non_schema_change = "evolve"\n', 'mode = "append"\n']


def rename(d, settings, aliases, renamed=None):
    """Loads a day, commits a rename, and takes the alias out."""
    d.configure(settings)
    d.deliver(0, "id,v\n1,a\n")
    d.run()
    d.configure((renamed or settings) + f"aliases = {{ {aliases} }}")
    d.run()
    d.configure(renamed or settings)


@pytest.mark.parametrize("settings", LOOSE)
@pytest.mark.parametrize("file", [("a.csv", "id,v\n2,b\n"), ("a.jsonl", lines([2], v="b"))])
def test_a_former_name_is_not_taken_for_a_new_column(d, settings, file):
    rename(d, settings, 'w = ["v"]')
    d.dataset([d.put(*file), d.put("b.csv", "id,w\n3,c\n")])
    assert "'v', which was renamed to 'w'" in d.ingest(status=1)
    assert d.rows("id, w") == [("1", "a"), ("3", "c")]


@pytest.mark.parametrize("settings", LOOSE)
def test_a_header_with_both_names_gives_the_former_one_to_a_new_column(d, settings):
    rename(d, settings, 'w = ["v"]')
    d.dataset([d.put("a.csv", "id,v,w\n2,new,\n")])
    d.ingest()
    assert d.rows("id, w, v") == [("1", "a", None), ("2", None, "new")]


def test_a_record_with_its_key_under_a_former_name_is_kept_nowhere(d):
    rename(d, LOOSE[0], 'no = ["id"]', LOOSE[0].replace('"id"', '"no"'))
    d.varve("erase", "s/t", "--key", "no=1", "--reason", "asked")
    d.dataset([d.put("a.jsonl", lines([1], v="secret"))])
    assert "'id', which was renamed to 'no'" in d.ingest(status=1)
    assert "secret" not in str(d.sql("FROM varve.errors"))


@pytest.mark.parametrize(
    "mode", ['key = ["id"]', 'key = ["id"]\nmode = "changes"', 'mode = "append"']
)
@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_the_files_of_a_first_delivery_must_agree_on_their_columns(d, mode, suffix):
    d.configure(mode + '\non_schema_change = "refuse"')
    files = {"csv": ["id,v\n1,a\n", "id,w\n2,b\n"], "jsonl": [lines([1], v="a"), lines([2], w="b")]}
    d.dataset([d.put(f"{n}.{suffix}", text) for n, text in enumerate(files[suffix])])
    assert "changed-columns" in d.ingest(status=1)
