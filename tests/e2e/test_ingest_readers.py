"""The readers of manifest datasets, and the examples."""

import bz2
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import warc
from inbox import lines

MULTIPLE = {"readerType": "MULTIPLEFILESTATEMACHINEREADER"}


@pytest.mark.parametrize(
    ("name", "query", "rows"),
    [
        ("visits", "FROM web.visits SELECT count(*), sum(status)::int", [(5, 1504)]),
        ("failures", "FROM web.failures SELECT path, fault",
         [("/basket", "ours"), ("/old", "theirs")]),
        ("alerts", "FROM web.alerts SELECT level, host, text",
         [("critical", "db-1", "No reply"), ("warning", "web-1", "The disk is 91% full")]),
        ("invoices", "FROM shop.invoices SELECT number, note, items->>'$[1].item', total::text",
         [("1001", None, "yeast", "31.50"), ("1002", "Leave at the back door", None, "2.20")]),
        ("orders", "FROM shop.orders SELECT order_id, json_array_length(lines), paid_on",
         [("17", 2, "2024-03-02"), ("4", 1, None), ("9", 1, "2024-03-04")]),
        ("crawl", "FROM crawl.pages SELECT title, status, text",
         [("Another", 200, "A second site."), ("Empty", 200, None),
          ("Example", 200, "A first page.")]),
    ],
)  # fmt: skip
def test_example(examples, name, query, rows):
    assert "warning" not in examples.varve("ingest", f"{name}.json").stderr
    assert examples.sql(query + " ORDER BY 1") == rows


def test_every_format_of_the_lake_gives_the_same_rows(d):
    value = 'é "q", \\'
    parquet = io.BytesIO()
    pq.write_table(pa.table({"id": [1], "v": [value]}), parquet)
    csv, jsonl = 'id,v\n1,"é ""q"", \\"\n', lines([1], v=value)
    files = {
        "a.csv": csv,
        "a.2020.CSV.gz": gzip.compress(csv.encode("cp1252")),
        "a.tsv": csv.replace(",", "\t", 2),
        "a.json": json.dumps([{"id": 1, "v": value}], indent=2),
        "a.ndjson": "\ufeff" + jsonl,
        "wide.jsonl": jsonl.encode("utf-16"),
        "a.jsonl.bz2": bz2.compress(jsonl.encode()),
        "a.snappy.parquet": parquet.getvalue(),
    }
    d.dataset([d.put(key, content) for key, content in files.items()] + [d.put("none.jsonl", "")])
    d.ingest()
    assert d.rows() == [("1", value)] * len(files)


def test_the_tables_settings_mean_what_they_do_in_the_lake(d):
    d.configure('mode = "append"\nencoding = "latin1"\ncolumns = { v = "json" }')
    d.dataset([d.put("a.csv", 'id,v\né,"{""a"": 1}"\n'.encode("latin1"))])
    d.ingest()
    assert d.rows("id, v->>'a'") == [("é", "1")]


def test_format_settles_a_file_with_no_suffix(d):
    d.dataset([d.put("part-0", "id;v\n1;a\n2\n3;c;d\n")])
    assert "unknown-format" in d.ingest(status=1)
    d.dataset(["part-0"], {"format": "csv", "delimiter": ";"})
    d.varve("redrive", "D", status=1)
    assert d.rows() == [("1", "a")]
    assert d.errors("offset", "line", "record") == [("2", 3, "2"), ("3", 4, "3;c;d")]


def test_markers_are_found_across_blocks_and_an_open_record_spoils_no_other(d):
    good = "".join(f"noise <<r>>id={n} {'.' * (n % 97)}<</r>>" for n in range(20_000))
    read = {"startMarker": "<<r>>", "endMarker": "<</r>>", "fields": {"id": r"id=(\d+)"}}
    d.dataset([d.put("a.log", f"<<r>>id=7 {good}<<r>>none<</r>><<r>>id=8")], read)
    d.ingest(status=1)
    assert d.ids() == list(range(20_000))
    assert d.errors("code", "record") == [
        ("unclosed-record", "<<r>>id=7 noise "),
        ("no-fields", "<<r>>none<</r>>"),
        ("unclosed-record", "<<r>>id=8"),
    ]


def test_a_document_that_breaks_the_order_is_one_error_record(d):
    kinds = "head item item tail  head tail  item tail  head what item tail  head item tail  head"
    records = "".join(lines([n], kind=kind) for n, kind in enumerate(kinds.split()))
    types = [{"name": "head"}, {"name": "item", "occurs": "many"}, {"name": "tail"}]
    read = {"readerType": "SINGLEFILESTATEMACHINEREADER", "typeField": "kind", "recordTypes": types}
    d.dataset([d.put("a.jsonl", records)], read)
    d.ingest(status=1)
    assert d.rows("id, json_array_length(item)") == [("0", 2), ("12", 1)]
    assert d.errors("message") == [
        ("the document has no 'item' record",),
        ("the document has no 'head' record",),
        ("no record type is named 'what'",),
        ("the document has no 'item' record",),
    ]


def test_matching_survives_missing_stray_and_repeated_records(d):
    d.put("a.jsonl", lines([5, 3, 5, 8, 1]))
    d.put(
        "b.jsonl", lines([3], v="x") + lines([70]) + "oops\n" + lines([5, 1], v="y") + lines([71])
    )
    files = [{"type": "A"}, {"type": "B"}]
    d.dataset([" b : b.jsonl | A:a.jsonl "], MULTIPLE | {"matchField": "id", "files": files})
    d.ingest(status=1)
    assert d.rows() == [("1", "y"), ("3", "x"), ("5", "y")]
    assert [(uri[-7], record) for uri, record in d.errors("uri", "record")] == [
        ("a", '{"id":5}'),
        ("b", '{"id": 70}'),
        ("b", "oops"),
        ("a", '{"id":8}'),
        ("b", '{"id": 71}'),
    ]


def test_warc_is_framed_by_length_and_a_page_needs_no_text(d):
    decoy = b"\xff" + warc.record("response", b"x", "http://decoy/")
    pages = [
        (f"http://a/{n // 2}", f"T{n}", decoy, f"t{n}" if n % 4 < 2 else None) for n in range(9)
    ]
    files = warc.crawl(pages)
    keys = [
        f"{kind}:{d.put(kind, data)}"
        for kind, data in zip(["WARC", "WAT", "WET"], files, strict=True)
    ]
    d.dataset(["|".join(keys)], MULTIPLE | {"includePayload": True})
    d.ingest()
    payload = "octet_length(from_base64(payload_base64))"
    assert d.rows(f"url, title, {payload}, text") == [(u, t, len(h), x) for u, t, h, x in pages]


def test_a_cut_off_warc_fails_its_task(d):
    whole = gzip.decompress(warc.crawl([("http://a/", "T", b"x" * 500, None)])[0])
    d.dataset([d.put("a.warc", whole[:-300])])
    assert "is cut off" in d.ingest(status=1)
    assert not d.landed()


def test_print_shows_a_lines_records(d):
    d.dataset([d.put("a.csv", "id\n1\n")])
    assert d.varve("ingest", "d.json", "--print", "a.csv").stdout == '{"id":"1"}\n'
