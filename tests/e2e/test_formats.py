"""Each format, compression and way of saving gives the history of the clean file."""

import bz2
import datetime as dt
import gzip
import io
import json
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from project import csv_text, day

TYPED = """key = ["id"]
columns = { id = "bigint", price = "decimal(8,2)", due = "date", paid = "boolean" }"""
CLEAN = "id,name,price,due,paid\n1,Zoë,1234.50,2021-03-25,true\n2,,0.25,2021-04-01,false\n"
RECORDS = [
    {"id": 1, "name": "Zoë", "price": 1234.5, "due": "2021-03-25", "paid": True},
    {"id": 2, "name": None, "price": 0.25, "due": "2021-04-01", "paid": False},
]
LINES = "\n".join(map(json.dumps, RECORDS))


def parquet(table, **options):
    sink = io.BytesIO()
    pq.write_table(table, sink, **options)
    return sink.getvalue()


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def in_members(compress, text=CLEAN):
    data = text.encode()
    return b"".join(compress(data[i : i + 7]) for i in range(0, len(data), 7))


SAVED = [
    ("csv", "\ufeff" + CLEAN.replace("\n", "\r\n")),
    ("csv", CLEAN.replace("\n", "\r").encode("cp1252")),
    ("tsv", CLEAN.replace(",", "\t").encode("utf-16")),
    ("csv", "sep=|\nPrices\n\n" + CLEAN.replace(",", "|").replace("\n", "|\n") + "|||\n"),
    ("csv", "Paid; ID ;Name;Price;Due\nja;1;Zoë;1.234,50;25.03.2021\nnein;2;;0,25;01.04.2021\n"),
    ("csv", 'id,name,price,due,paid\n 1,Zoë,"1,234.50",3/25/2021,Yes\n2,"",.25,4/1/2021,No'),
    ("csv.gz", in_members(gzip.compress) + bytes(20)),
    ("CSV.BZ2", in_members(bz2.compress)),
    ("csv.zst", in_members(zstd)),
    ("json", json.dumps(RECORDS, indent=2).encode("utf-16")),
    ("json", json.dumps({"count": 2, "records": RECORDS})),
    ("jsonl", LINES),
    ("jsonl", json.dumps(RECORDS)),
    ("ndjson.gz", gzip.compress(LINES.encode())),
    ("parquet", parquet(pa.Table.from_pylist(RECORDS), row_group_size=1)),
    ("parquet.gz", gzip.compress(parquet(pa.Table.from_pylist(RECORDS)))),
]


def test_the_same_table_saved_in_any_way_is_no_change(p):
    p.configure(TYPED)
    for n, (suffix, content) in enumerate([("csv", CLEAN), *SAVED], 1):
        p.deliver(n, content, f"t.0.{suffix}")
    p.run()
    assert p.history("id, name, price::text, due::text, paid") == [
        (1, "Zoë", "1234.50", "2021-03-25", True, day(1), None),
        (2, None, "0.25", "2021-04-01", False, day(1), None),
    ]


def test_a_file_that_is_cut_off_or_damaged_is_refused(p):
    p.configure(TYPED)
    whole = [saved for saved in SAVED if saved[0] not in ("csv", "tsv", "csv.gz")]
    damaged = bytearray(gzip.compress(CLEAN.encode()))
    damaged[-6] ^= 1
    broken = [(suffix, content[:-3]) for suffix, content in whole]
    broken += [("csv.gz", bytes(damaged)), ("csv.gz", CLEAN), ("parquet", ""), ("json", "")]
    broken += [("csv.zst", zstd(CLEAN.encode()) + zstd((b" " * 9999 + b"\n") * 100) * 300)]
    p.deliver(1, CLEAN)
    for n, (suffix, content) in enumerate(broken, 2):
        p.deliver(n, content, f"t.0.{suffix}")
    said = p.run(status=1)
    assert all(day(n + 2).replace("-", "/") in said for n in range(len(broken)))
    assert all(code in said for code in ["cut-off", "bad-compression", "expands-too-far"])
    assert p.history("id") == [(1, day(1), None), (2, day(1), None)]


@pytest.mark.parametrize(
    ("kind", "unsure", "one_way", "other_way", "option", "values"),
    [
        (
            "date",
            "03/04/2021",
            "25/04/2021",
            "04/25/2021",
            "date_format",
            ["2021-04-03", "2021-03-04"],
        ),
        ("double", "1,234", "0,5", "0.5", "decimal_mark", ["1.234", "1234.0"]),
    ],
)
def test_an_unchanged_record_is_read_as_its_own_file_settles(
    p, kind, unsure, one_way, other_way, option, values
):
    p.configure(f'key = ["id"]\ncolumns = {{ v = "{kind}" }}')
    for n, other in enumerate([one_way, other_way, ""], 1):
        p.deliver(n, f'id,v\nA,"{unsure}"\nB,"{other}"\n')
    said = p.run(status=1)
    assert option in said
    assert "2020/01/03/t.0.csv:2" in said
    found = p.sql("FROM s.t__history SELECT v::text WHERE id = 'A' ORDER BY _valid_from")
    assert found == [(value,) for value in values]


def test_parquet_values_have_their_plain_spelling_in_text_columns(p):
    moment = dt.datetime(1969, 12, 31, 23, 59, 58, 500000, dt.UTC)
    cases = {
        "id": (pa.array([-7], pa.int8()), "-7"),
        "big": (pa.array([2**64 - 1], pa.uint64()), "18446744073709551615"),
        "single": (pa.array([0.1], pa.float32()), "0.1"),
        "whole": (pa.array([3.0]), "3.0"),
        "cents": (pa.array([Decimal("-0.05")], pa.decimal128(5, 3)), "-0.050"),
        "huge": (pa.array([Decimal("1.5")], pa.decimal256(50, 1)), "1.5"),
        "day": (pa.array([dt.date(1, 1, 1)]), "0001-01-01"),
        "at": (pa.array([moment], pa.timestamp("ns", "Asia/Tokyo")), "1969-12-31T23:59:58.500Z"),
        "time": (pa.array([dt.time(9, 5)]), "09:05:00"),
        "long": (pa.array(["é" * 200], pa.large_string()), "é" * 200),
        "empty": (pa.array([""]), ""),
        "coded": (pa.array(["x"]).dictionary_encode(), "x"),
        "bytes": (pa.array([b"\xff\0"]), "\\xff00"),
        "uuid": (pa.array([bytes(range(16))], pa.uuid()), str(uuid.UUID(bytes=bytes(range(16))))),
        "nothing": (pa.nulls(1), None),
        "nested": (pa.array([{"z": [1, None], "a": 'q"'}]), '{"a":"q\\"","z":[1,null]}'),
        "map": (
            pa.array([[(2, True), (1, None)]], pa.map_(pa.int8(), pa.bool_())),
            '{"1":null,"2":true}',
        ),
    }
    table = pa.table({name: array for name, (array, _) in cases.items()})
    p.deliver(1, parquet(table), "t.0.parquet")
    p.run()
    assert p.rows("*") == [tuple(text for _, text in cases.values())]


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "json", "jsonl", "parquet"])
def test_records_of_a_file_of_many_blocks_keep_their_numbers(p, suffix):
    rows = [{"id": str(n), "v": f'line "{n}"\n' * (n % 9) or None} for n in range(1, 20001)]
    table = pa.Table.from_pylist(rows)
    text = csv_text(["id", "v"], [row.values() for row in rows])
    content = {
        "csv": lambda: text,
        "csv.gz": lambda: gzip.compress(text.encode(), 1),
        "json": lambda: json.dumps(rows),
        "jsonl": lambda: "\n".join(map(json.dumps, rows)),
        "parquet": lambda: parquet(table, row_group_size=7000),
    }
    p.deliver(1, content[suffix](), f"t.0.{suffix}")
    p.run()
    value = """repeat('line "' || id || '"' || chr(10), id::int % 9)"""
    right = f"_record = id::int AND coalesce(v, '') = {value}"
    assert p.sql(f"FROM s.t__history SELECT count(*) WHERE {right}") == [(len(rows),)]


@pytest.mark.parametrize("dictionary", [True, False])
@pytest.mark.parametrize("others", [{}, {"n": [[1], None, []] * 3000}], ids=["alone", "with lists"])
def test_parquet_strings_of_any_size_come_whole_across_pages_and_groups(p, dictionary, others):
    values = [None if i % 11 == 0 else "é" * (i % 3) + "x" * (i * 7 % 300 + 1) for i in range(9000)]
    ids = pa.array(map(str, range(9000)))
    table = pa.table({"id": ids, **others, "v": values})
    table = table.cast(table.schema.set(0, pa.field("id", pa.string(), nullable=False)))
    path = p.deliver(1, b"", "t.0.parquet")
    pq.write_table(table, path, row_group_size=4000, data_page_size=3000, use_dictionary=dictionary)
    p.run()
    assert p.sql("FROM s.t SELECT v ORDER BY id::int") == [(value,) for value in values]


SPARK = "org.apache.spark."


@pytest.mark.parametrize(
    ("notes", "int96", "dates_move", "times_move"),
    [
        ({SPARK + "version": "2.4.8"}, False, True, True),
        ({SPARK + "sql.parquet.row.metadata": "{}"}, True, True, True),
        ({SPARK + "version": "3.0.1"}, True, False, True),
        ({SPARK + "version": "3.5.0", SPARK + "legacyDateTime": ""}, True, True, False),
        ({SPARK + "version": "3.5.0", SPARK + "legacyINT96": ""}, True, False, True),
        ({SPARK + "version": "10.0.0"}, True, False, False),
        ({"writer.date.proleptic": "false"}, True, True, True),
    ],
)
def test_old_dates_are_counted_by_their_writers_calendar(p, notes, int96, dates_move, times_move):
    last_julian = dt.date(1582, 10, 14)  # Which that calendar calls the 4th.
    days = [dt.date(1001, 1, 7), last_julian, dt.date(1582, 10, 15)]
    julian = ["1001-01-01", "1582-10-04", "1582-10-15"]
    noons = pa.array([dt.datetime.combine(d, dt.time(12), dt.UTC) for d in days])
    table = pa.table(
        {"id": [1, 2, 3], "inner": [{"a": "x", "b": [d]} for d in days], "d": days, "t": noons}
    )
    content = parquet(table.replace_schema_metadata(notes), use_deprecated_int96_timestamps=int96)
    p.configure('key = ["id"]\ncolumns = { d = "date", t = "timestamp" }')
    p.deliver(1, content, "t.0.parquet")
    p.run()
    dates, times = (julian if moves else map(str, days) for moves in (dates_move, times_move))
    assert p.rows("""id, d::text, "inner"->>'$.b[0]', strftime(t, '%Y-%m-%d %H')""") == [
        (str(n), d, d, f"{t} 12") for n, (d, t) in enumerate(zip(dates, times, strict=True), 1)
    ]


def test_parquet_dates_far_from_today_are_spelled_as_dates_and_fit_no_date_column(p):
    days = pa.array([2932897, -719163, -719529], pa.date32())
    end_of_day = pa.array([86_400_000_000] * 3).view(pa.time64("us"))
    p.deliver(1, parquet(pa.table({"id": [1, 2, 3], "v": days, "t": end_of_day})), "t.0.parquet")
    p.configure('key = ["id"]\ncolumns = { v = "date" }')
    assert "'10000-01-01' is not a valid date" in p.run(status=1)
    p.configure()
    p.run()
    assert p.rows("v, t") == [(v, "24:00:00") for v in ("-0001-12-31", "0000-12-31", "10000-01-01")]


def test_no_setting_lets_the_rows_under_a_second_header_into_the_wrong_columns(p):
    p.configure('mode = "append"\nmax_bad_records = 5')
    p.deliver(1, "id,v\n" + "1,a\n" * 500 + "V,ID\nb,2\n")
    assert "error[unclear-header]: s/2020/01/01/t.0.csv:502" in p.run(status=1)
