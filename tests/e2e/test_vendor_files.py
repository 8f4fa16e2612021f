"""Files as vendors send them give the same rows by `run`, by `ingest` and in a split load."""

import datetime as dt
import gzip
import io
import json
import lzma
import resource
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import spark_stand_in
from inbox import Inbox
from project import Project, day
from vendor_files import with_part, workbook, zipped

KEY = 'key = ["id"]\n'
AB = [("1", "a"), ("2", "b")]
PLAIN = "id,v\n1,a\n2,b\n"
SHEET = "xl/worksheets/sheet1.xml"
PAIRS = """import sys, json
for line in sys.stdin:
    print(json.dumps(dict(zip(["id", "v"], line.strip().split("=")))))
"""


def convert(script):
    return f"convert = {json.dumps([sys.executable, '-c', script])}\n"


def column(**settings):
    inner = ", ".join(f"{name.rstrip('_')} = {json.dumps(text)}" for name, text in settings.items())
    return f"columns = {{ v = {{ {inner} }} }}\n"


def parquet(**columns):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out)
    return out.getvalue()


def values(*texts):
    return [(str(n), text) for n, text in enumerate(texts, 1)]


def cells(*written, **options):
    return workbook([["id", "v"], *map(list, enumerate(written, 1))], options)


BERLIN = 'time_zone = "Europe/Berlin"\ncolumns = { v = "timestamp" }'
READ = {
    "another suffix": ('format = "csv"', "dat.xz", lzma.compress(PLAIN.encode()), AB),
    "no header, titles and a footer": (
        'header = ["id", "v"]\ntitle_rows = 1\nfooter_rows = 2', "csv",
        'HDR 2020\n1|a\n2|b\n\nTRL|2|x|y\n"Small print\n', AB),
    "fixed widths": (
        'header = ["id", "v", "w"]\nwidths = [3, 4, 2]', "txt", '  1Zoë,x\n2  "b\n3\n',
        [*values("Zoë,", '"b'), ("3", None)]),
    "a long delimiter": (
        'delimiter = "|~|"', "csv", 'id|~|v\n1|~|a|b\n|~|\n2|~|"c|~|\nd"\n',
        values("a|b", "c|~|\nd")),
    "as MySQL writes": (
        "quote = ''\nescape = '\\'", "tsv", 'id\tv\n1\ta\\\tb\\\nc\\\\\n2\t\\N\n3\t"C:\\new\n',
        values("a\tb\nc\\", None, '"C:\\new')),
    "as PostgreSQL writes": ('quoted_empty = "text"', "csv", 'id,v\n1,""\n2,\n', values("", None)),
    "spaces before quotes": (
        "", "csv", 'id, v\n1, "a,\nb"\n2, "Big" Joe\n', values("a,\nb", ' "Big" Joe')),
    "a name twice": ('exclude = ["x"]', "csv", "id,x,v,X\n1,p,a,q\n2,r,b,\n", AB),
    "a unit": (
        column(type="decimal(9,2)", unit="$"), "csv", 'id,v\n1,"$1,234.5"\n2,($3)\n3,-$ 4\n4,5\n',
        values("1234.50", "-3.00", "-4.00", "5.00")),
    "a unit and a decimal comma": (
        column(type="decimal(9,3)", unit="kr."), "csv", "id;v\n1;1.234 kr.\n2;0,5 kr.\n",
        values("1234.000", "0.500")),
    "a count of days": (
        column(type="date", format="epoch_days"), "jsonl", '{"id": 1, "v": -1}\n',
        values("1969-12-31")),
    "a count of seconds is in no zone": (
        'time_zone = "Asia/Tokyo"\n' + column(type="timestamp", format="epoch_s"), "csv",
        "id,v\n1,1.2500009\n", values("1970-01-01 00:00:01.25+00")),
    "skipped and repeated times": (
        BERLIN, "csv", "id,v\n1,2020-03-29 02:30\n2,2020-10-25 02:30\n3,2020-07-01T02:30Z\n",
        values("2020-03-29 01:30:00+00", "2020-10-25 01:30:00+00", "2020-07-01 02:30:00+00")),
    "local times in Parquet": (
        BERLIN, "parquet", parquet(id=[1, 2], v=[dt.datetime(2020, 1, 1, 9)] * 2),
        values("2020-01-01 08:00:00+00", "2020-01-01 08:00:00+00")),
    "a value worked out once": (
        column(type="bigint", from_="v::int * 100"), "jsonl", '{"id": 1, "v": 2}\n{"id": 2}\n',
        values("200", None)),
    "a key that no field is": (
        """exclude = ["a"]\ncolumns = { id = { from = "a || \\"B c\\"" } }""", "csv",
        "Title\na,b C,v\n1,x,a\n", [("1x", "a")]),
    "rows by name": (
        'records = "all.*"\naliases = { id = ["_member"] }', "json",
        '{"n": {"x": {}}, "all": {"1": {"v": "a"},\n"\\u0032" : {}}}', [("1", "a"), ("2", None)]),
    "objects back to back": ("", "json", '{"id": 1,\n"v": "a"}{"id": 2, "v": "b"} ', AB),
    "the same as lines": ("", "jsonl", '{"id": 1, "v": "a"}{"id": 2, "v": "b"}', AB),
    "XML": (
        'records = "r"', "xml.gz",
        gzip.compress(
            '<?xml version="1.0" encoding="windows-1251"?><!DOCTYPE a [<!ENTITY e "&#38;#38;">]>'
            '<a xmlns:n="u"><on/><b><n:r id="1"><v><![CDATA[<Я>]]>&e;</v></n:r>\n'
            '<r><id>2</id><v><x y="1">p</x><x>q</x></v></r><r id="3"><v n:nil="true"/></r></b></a>'
            .encode("cp1251")),
        values("<Я>&", '{"x":["p","q"],"x_y":"1"}', None)),
    "XML in UTF-16": ("", "xml", '<a><r id="1" v="a"/><r id="2" v="b"/></a>'.encode("utf-16"), AB),
    "a zip": ("", "zip", zipped({"../../ü.csv": PLAIN.encode("utf-16"), "__MACOSX/._x": "x"}), AB),
    "members with a footer each": (
        'member = "P*.txt"\nformat = "csv"\nfooter_rows = 1', "zip",
        zipped({"d/p2.txt": "id,v\n2,b\nEND", "d/p1.txt": "id,v\n1,a\nEND", "read.me": "x"}), AB),
    "Parquet in a zip": ("", "zip", zipped({"t.parquet": parquet(id=[1, 2], v=["a", "b"])}), AB),
    "a workbook in a zip": ("", "zip", zipped({"t.xlsx": cells("a", "b")}), AB),
    "titles and unused sheets": (
        "footer_rows = 1", "xlsx",
        workbook(empty=[], data=[["Report"], [], [None, "id", "v", "w"], [None, 1, 'a,"\n'],
                                 [None, 2, "b\r_x0041_"], ["Total", 2]], hidden=[["x"]]),
        values('a,"\n', "b\r_x0041_")),
    "what a person sees": (
        "", "xlsx",
        cells(0.1 + 0.2, 1e15, 0.00001, (0.1175, "0.0%"), (1234, "00000"), (1.005, '0.0 "days"'),
              (43831, "d-mmm-yy"), (43831.75, 22), (0.5, "h:mm"), (1.5, "[h]:mm"), (59, 14), True,
              ("=1+1", None, 2), ('="a"', None, "a"), ("=1/0", None, "#DIV/0!")),
        sorted(values(
            "0.3", "1000000000000000", "0.00001", "11.75%", "01234", "1.005", "2020-01-01",
            "2020-01-01T18:00:00", "12:00:00", "36:00:00", "1900-02-28", "TRUE", "2", "a",
            "#DIV/0!"))),
    "days from 1904": ("", "xlsx", cells((1, 14), date_1904=True), values("1904-01-02")),
    "a workbook's numbers have no convention": (
        'decimal_mark = ","\ncolumns = { v = "decimal(9,4)" }', "xlsx",
        cells(1.234, "1.234", (0.1175, "0%")), values("1.2340", "1234.0000", "0.1175")),
    "a workbook's percent as a unit": (
        column(type="decimal(9,2)", unit="%"), "xlsx", cells((0.1175, "0%")), values("11.75")),
    "a command": (convert(PAIRS), "ini", "1=a\n2=b\n", AB),
}  # fmt: skip


def shown(p):
    return p.rows("id::text AS id, v::text AS v")


@pytest.mark.parametrize(("settings", "suffix", "content", "rows"), READ.values(), ids=READ)
def test_each_way_of_loading_gives_the_rows(tmp_path, settings, suffix, content, rows):
    whole, split, d = Project(tmp_path / "a"), Project(tmp_path / "b"), Inbox(tmp_path / "c")
    for p, options in ((whole, []), (split, spark_stand_in.install(split))):
        p.configure(KEY + settings)
        p.deliver(1, content, f"t.0.{suffix}")
        p.run(*options)
        assert shown(p) == rows
    facts = "FROM varve.files SELECT checksum, records"
    listed = json.loads(whole.varve("ls", "--json").stdout)["files"][0]["checksum"]
    assert whole.sql(facts) == split.sql(facts) == [(listed, len(rows))]
    whole.varve("verify")
    assert "up to date" in split.run()
    d.configure(KEY + settings)
    d.dataset([d.put(f"a.{suffix}", content)])
    d.ingest()
    assert shown(d) == rows


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
MANY = 300 << 20
REFUSED = {
    "a footer": ("", "csv", PLAIN + "END\n", "short-row", ":4", "footer_rows"),
    "a backslash": ("", "csv", 'id,v\n1,"a \\"b\\" c"\n', "bad-quote", ":2", "escape"),
    "an open quote": ("", "tsv", 'id\tv\n1\t"a\n2\tb\n', "cut-off", ":2", 'quote = ""'),
    "no header": ("", "csv", "1,a\n", "no-header", ":1", "`header`"),
    "a suffix": ("", "dat", PLAIN, "unknown-format", "", "`format`"),
    "a sign": (
        'columns = { v = "double" }', "csv", "id,v\n1,-€5\n", "bad-value", ":2", 'unit = "€"'),
    "another sign": (
        column(type="double", unit="$"), "csv", "id,v\n1,1$2\n", "bad-value", ":2", ""),
    "a name twice": ("", "csv", "id,x,x\n1,2,3\n", "repeated-column", ":1", "`exclude`"),
    "only empty parts": ('empty_parts = "ignore"', "csv", "", "empty-file", "", ""),
    "rows by name": ("", "json", '{"1": {"v": 1}}', "no-records", ":1", '"*"'),
    "a line past its widths": ("widths = [2, 1]", "txt", "idv\n1 ab\n", "long-row", ":2", "widths"),
    "a failing from": (
        column(from_="v::int"), "csv", "id,v\n1,2\n\n2,x\n", "failed-rule", ":4", ""),
    "a field that from lacks": (column(from_="w"), "csv", PLAIN, "missing-column", "", "'w'"),
    "broken XML": ("", "xml", "<a>\n<r id='1'>\n</a>", "bad-xml", ":3", ""),
    "cut XML": ("", "xml", "<a>\n<r id='1'/>", "cut-off", ":2", ""),
    "a bad row of XML": ("", "xml", "<a>\n<r id='1'/>\n\n<r v='1'/></a>", "null-key", ":4", ""),
    "XML of several things": (
        "", "xml", "<a><on/><r id='1'/></a>", "no-records", ":1", "`records`"),
    "an outside entity": (
        "", "xml", '<!DOCTYPE a [<!ENTITY e SYSTEM "varve.toml">]><a><r><id>&e;</id></r></a>',
        "bad-xml", ":1", "fetches no"),
    "an outside DTD's entity": (
        "", "xml", '<!DOCTYPE a SYSTEM "a.dtd"><a><r><id>1&e;</id></r></a>', "bad-xml", ":1", ""),
    "entities that grow": (
        "", "xml", f'<!DOCTYPE a [<!ENTITY e0 "lol">{LAUGHS}]><a>&e12;</a>', "expands-too-far",
        ":1", ""),
    "deep XML": ("", "xml", "<a>" * 600, "xml-too-deep", ":1", ""),
    "several members": (
        "", "zip", zipped({"a.csv": PLAIN, "b.csv": ""}), "no-member", "", "'b.csv'"),
    "unlike members": (
        'member = "*"', "zip", zipped({"a.csv": PLAIN, "b.csv": "v,id\nc,3\n"}), "changed-columns",
        "", "in 'b.csv'"),
    "a cut zip": ("", "zip", zipped({"a.csv": PLAIN})[:-30], "bad-compression", "", ""),
    "a changed zip": (
        "", "zip", zipped({"a.csv": PLAIN}, 0).replace(b"2,b", b"2,c"), "bad-compression", ":1",
        ""),
    "a zip that claims much": (
        "", "zip", zipped({"a.csv": PLAIN}).replace(
            len(PLAIN).to_bytes(4, "little"), MANY.to_bytes(4, "little")),
        "expands-too-far", "", ""),
    "several sheets": ("", "xlsx", workbook(a=[["id"]], b=[["id"]]), "no-sheet", "", "`sheet`"),
    "a bad cell": (
        'columns = { w = "bigint" }', "xlsx",
        workbook([["id", "v", "w"], [1, "a\nb"], [], [2, "", "x"]]),
        "bad-value", ":4", ""),
    "a formula with no value": (
        "", "xlsx", with_part(cells(("=1+1", None, 7)), SHEET, lambda t: t.replace("<v>7</v>", "")),
        "no-cached-value", ":2", "'B2'"),
    "a command that fails": (
        convert("import sys; print('{\"id\": 1}'); sys.exit('no' + ' luck')"), "x", "",
        "convert-failed",
        "", "no luck"),
    "a command that hangs": (
        convert("import time; time.sleep(600)") + 'convert_timeout = "200ms"', "x", "a",
        "convert-failed", "", "convert_timeout"),
    "a command that stops reading": (
        convert("print('{\"id\": 1}')"), "x", "a", "convert-failed", "", "before it had read"),
    "a command that stops writing": (
        convert("print('{\"id\": 1}\\n{\"id')"), "x", "", "convert-failed", "",
        "middle of a record"),
}  # fmt: skip


@pytest.mark.parametrize(
    ("settings", "suffix", "content", "code", "line", "said"), REFUSED.values(), ids=REFUSED
)
def test_a_refusal_has_its_place_and_names_the_setting(
    p, settings, suffix, content, code, line, said
):
    p.configure(KEY + settings)
    p.deliver(1, content, f"t.0.{suffix}")
    told = p.run(status=1)
    assert f"error[{code}]: s/2020/01/01/t.0.{suffix}{line}: " in told
    assert said in told


GROWING = {
    "csv.xz": lambda: lzma.compress(b"id\n" + b"\n" * (1 << 20), preset=0) * 1000,
    "xml.gz": lambda: gzip.compress(b"<a><!--") + gzip.compress(b"x" * (1 << 20)) * 100,
    "xlsx": lambda: with_part(
        cells("x" * 32_000, "a"), SHEET,
        lambda t: t.replace(
            "</sheetData>", '<row><c t="s"><v>2</v></c></row>' * 20_000 + "</sheetData>")),
    "endless": lambda: b"",
}  # fmt: skip


@pytest.mark.parametrize("suffix", GROWING)
def test_a_file_that_grows_without_end_is_refused_under_a_cap_on_memory(p, suffix):
    p.configure('mode = "append"\n' + ('convert = ["yes", "{}"]' if suffix == "endless" else ""))
    p.deliver(1, GROWING[suffix](), f"t.0.{suffix}")

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    told = p.start("run", preexec_fn=cap).communicate()[1]
    assert "expands-too-far" in told or "record-too-large" in told


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (column(type="text", unit="$"), "only a number"),
        (column(type="bigint", format="%Y"), "only a date"),
        (column(type="date", format="%d"), "`format` cannot be"),
        (column(type="date", fromat="%Y"), "did you mean 'format'"),
        (column(from_="random()"), "volatile"),
        (column(from_="sum(v::int)"), "bad-expression"),
        ('time_zone = "BST"', "tz database"),
        ('format = "xslx"', "xml, xlsx"),
        ('format = "fixed"', "need 'widths'"),
        ('header = ["id"]\nwidths = [1, 2]', "2 widths for 1 name"),
        ("widths = [0]", "cannot have 0"),
        ("delimiter = '\\'\nescape = '\\'", "`delimiter` cannot be"),
    ],
)
def test_a_wrong_setting_is_a_usage_error(p, settings, said):
    p.configure(KEY + settings)
    p.deliver(1, PLAIN)
    assert said in p.run(status=2)


@pytest.mark.parametrize(
    "name, text", [("t.0.csv", "id,v\n#1,#a\n"), ("t.0.jsonl", '{"id":"#1","v":"#a"}\n')]
)
def test_from_reads_a_loaded_file_after_the_alias_is_gone(p, name, text):
    def configure(key, value, more=""):
        columns = (f"columns.{one}.from = \"ltrim({one}, '#')\"\n" for one in (key, value))
        p.configure(f'key = ["{key}"]\n{"".join(columns)}{more}')

    configure("id", "v")
    p.deliver(1, text, name)
    p.run()
    configure("code", "w", 'aliases = { code = ["id"], w = ["v"] }')
    p.run()
    configure("code", "w")
    p.varve("rebuild")
    assert p.sql("SELECT code, w FROM s.t") == [("1", "a")]
    p.deliver(2, "id,v\n#1,#b\n")
    assert "aliases" in p.run(status=1)


def test_from_is_changed_by_a_rebuild_and_follows_a_rename(p):
    p.configure(KEY + column(from_="upper(v)"))
    p.deliver(1, PLAIN)
    p.run()
    p.configure(KEY + 'aliases = { w = ["v"] }\ncolumns = { w = { from = "upper(w)" } }')
    p.deliver(2, "id,w\n1,a\n2,c\n")
    assert "1 updated" in p.run()
    p.configure(KEY + 'aliases = { w = ["v"] }\ncolumns = { w = { from = "w || w" } }')
    assert "the `from` of" in p.run(status=2)
    p.varve("rebuild", "s/t")
    assert p.history("id, w") == [
        ("1", "aa", day(1), None),
        ("2", "bb", day(1), day(2)),
        ("2", "cc", day(2), None),
    ]


def test_a_date_becomes_a_local_midnight_only_by_a_rebuild(p):
    p.configure(KEY + BERLIN.replace("timestamp", "date"))
    p.deliver(1, "id,v\n1,2020-01-02\n")
    p.run()
    p.configure(KEY + BERLIN)
    assert "changed-meaning" in p.run(status=2)
    p.varve("rebuild", "s/t")
    assert shown(p) == values("2020-01-01 23:00:00+00")


def test_a_changed_unit_asks_for_a_rebuild(p):
    p.configure(KEY + column(type="bigint", unit="$") + 'on_bad_value = "null"')
    p.deliver(1, "id,v\n1,€5\n")
    p.run()
    p.configure(KEY + column(type="bigint", unit="€") + 'on_bad_value = "null"')
    assert "rebuild" in p.run()


def test_an_entity_is_found_in_a_zip_and_held_back_by_its_derived_key(p):
    p.configure(
        KEY + 'columns = { id = { type = "bigint", unit = "#", from = "trim(id, \'x\')" } }'
    )
    p.deliver(1, zipped({"a.csv": "id,v\nx#1,a\nx#2,b\n"}), "t.0.zip")
    p.run()
    assert "t.0.zip" in p.varve("why", "s/t", "--key", "id=2").stdout
    erased = p.varve("erase", "s/t", "--key", "id=2", "--reason", "asked", status=None)
    assert "t.0.zip" in erased.stdout + erased.stderr
    p.deliver(2, "id,v\n#1,a\n#2x,b\n")
    p.run()
    assert p.sql("FROM s.t__history SELECT id, _record") == [(1, 1)]


def test_what_varve_lands_is_not_read_by_the_settings_of_vendors_files(p):
    p.configure(
        KEY + 'mode = "changes"\nwidths = [2, 1]\nfooter_rows = 1\n' + column(from_="v || v")
    )
    p.deliver(1, "idv\n1 a\nEND\n", "t.0.txt")
    p.run()
    p.varve("sql", "INSERT INTO s.t VALUES ('2', 'b')")
    p.varve("rebuild", "s/t")
    assert p.rows() == [("1", "aa"), ("2", "b")]


def test_empty_parts_are_passed_over_even_when_compressed(p):
    p.configure(KEY + 'empty_parts = "ignore"')
    p.deliver(1, gzip.compress(b""), "t.0.20200101000000.csv.gz")
    p.deliver(1, gzip.compress(PLAIN.encode()), "t.0.20200101000001.csv.gz")
    p.run()
    assert p.rows() == AB


def test_a_column_made_by_from_does_not_free_its_former_name(p):
    settings = (
        'key = ["id"]\non_schema_change = "evolve"\ncolumns.{0} = {{ from = "upper({0})" }}\n'
    )
    p.deliver(1, '{"id": 1, "a": "x"}\n', "t.0.jsonl")
    for step in [settings.format("a"), settings.format("b") + 'aliases = { b = ["a"] }']:
        p.configure(step)
        p.run()
    p.configure(settings.format("b"))
    p.deliver(2, '{"id": 1, "a": "x"}\n', "t.0.jsonl")
    assert "changed-columns" in p.run(status=1)
    assert p.rows("id, b") == [("1", "X")]
