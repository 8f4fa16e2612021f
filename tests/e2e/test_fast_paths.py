"""Typed columns keep their values through the quick readers and through Varve's own encoder."""

import datetime as dt
import io
import json
import random
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from project import Project

ROWS = 40_000
EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)


def columns(rng):
    """Each column's declared type, its type in the file, and a maker of its value in row i."""
    reals = [0.0, -0.0, float("nan"), float("inf"), 5e-324, 0.1, 1e300]
    return {
        "id": ("bigint", pa.int64(), lambda i: i),
        "wild": ("bigint", pa.int64(), lambda i: rng.randrange(-(2**63), 2**63)),
        "mid": ("bigint", pa.int64(), lambda i: rng.getrandbits(1 + i // 700)),
        "small": ("bigint", pa.int16(), lambda i: rng.randrange(-9, 9)),
        "late": ("bigint", pa.int32(), lambda i: i if i > 35_000 else None),
        "early": ("bigint", pa.int32(), lambda i: i if i < 3_000 else None),
        "never": ("date", pa.date32(), lambda i: None),
        "real": ("double", pa.float64(), lambda i: rng.choice([*reals, rng.random()])),
        "single": ("double", pa.float32(), lambda i: rng.random()),
        "price": ("decimal(9,2)", pa.decimal128(9, 2), lambda i: Decimal(i - 99) / 100),
        "scaled": ("decimal(12,4)", pa.decimal128(12, 1), lambda i: Decimal(i) / 10),
        "huge": ("decimal(30,2)", pa.decimal128(30, 2), lambda i: Decimal((i - 9) * 10**20)),
        "day": ("date", pa.date32(), lambda i: dt.date.fromordinal(rng.randrange(1, 3_652_060))),
        "seen": ("timestamp", pa.timestamp("us", "UTC"), lambda i: EPOCH + dt.timedelta(i, 0, i)),
        "coarse": ("timestamp", pa.timestamp("ms"), lambda i: EPOCH - dt.timedelta(i)),
        "flag": ("boolean", pa.bool_(), lambda i: rng.random() < 0.5),
        "code": ("text", pa.string(), lambda i: rng.randbytes(rng.randrange(40)).hex()),
        "sorted": ("text", pa.string(), lambda i: f"Söder {i:09}" + " and so on" * (i % 9)),
        "outgrows": ("text", pa.large_string(), lambda i: str(i % 7 if i < 5_000 else i)),
        "spelled": ("bigint", pa.string(), lambda i: rng.choice(["1", " 2", "", "x"])),
        "shown": ("text", pa.float64(), lambda i: i / 4),
    }


def delivery(rng, specs):
    arrays = {}
    for name, (_, kind, make) in specs.items():
        nulls = 0 if name in ("id", "sorted") else 0.1
        arrays[name] = pa.array(
            [None if rng.random() < nulls else make(i) for i in range(ROWS)], kind
        )
    return pa.table(arrays)


def parquet(table, **options):
    file = io.BytesIO()
    table = table.append_column("spare", pa.nulls(len(table), pa.string()))
    pq.write_table(table, file, row_group_size=15_000, data_page_size=8_000, **options)
    return file.getvalue()


def stored(p):
    """The beliefs, as pyarrow reads them. DuckDB and Polars must read the same."""
    tables = []
    for path in p.folder.glob("history/s/t/kind=belief/*.parquet"):
        ours = pq.ParquetFile(path, page_checksum_verification=True).read()
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as db:
            by_duckdb = db.execute("FROM read_parquet(?, hive_partitioning = false)", [str(path)])
            for other in (pl.read_parquet(path), by_duckdb.pl()):
                assert pl.from_arrow(other.to_arrow().cast(ours.schema)).equals(pl.from_arrow(ours))
        tables.append(pl.from_arrow(ours).drop("id", "system_from"))
    rows = pl.concat(tables, how="diagonal").sort("file", "record")
    return rows.select(sorted(rows.columns))


@pytest.mark.parametrize(
    "options",
    [{}, {"data_page_version": "2.0", "store_decimal_as_integer": True, "use_dictionary": False}],
    ids=["usual", "second pages"],
)
def test_parquet_loads_by_column_as_it_does_by_row(tmp_path, options):
    rng = random.Random(len(options))
    specs = columns(rng)
    first, other = delivery(rng, specs), delivery(rng, specs)
    # On the second day, each of the first rows has one cell from another table.
    changed = {
        name: pa.concat_arrays(
            [
                first[name].combine_chunks()[: n * 50],
                other[name].combine_chunks()[n * 50 : n * 50 + 50],
                first[name].combine_chunks()[n * 50 + 50 :],
            ]
        )
        for n, name in enumerate(specs)
    }
    declared = "\n".join(f'columns.{name} = "{kind}"' for name, (kind, _, _) in specs.items())
    seen = []
    # A JSON column sends every record down the plain path, even if it is left out.
    for name, more in (("quick", ""), ("plain", 'columns.spare = "json"')):
        p = Project(tmp_path / name)
        p.configure(f'key = ["id"]\non_bad_value = "null"\nexclude = ["spare"]\n{declared}\n{more}')
        p.deliver(1, parquet(first, **options), "t.0.parquet")
        p.deliver(2, parquet(pa.table(changed), **options), "t.0.parquet")
        (report,) = json.loads(p.varve("run", "--json").stdout)["tables"]
        seen.append((stored(p), report["updated"], report["faults"]))
    assert seen[0][0].equals(seen[1][0])
    assert seen[0][1:] == seen[1][1:]

    exact = [name for name in specs if name not in ("real", "single", "spelled", "shown")]
    now = pl.from_arrow(pa.table(changed)).select(exact)
    query = f"SELECT {', '.join(exact)} FROM s.t ORDER BY id"
    with p.start("sql", query, "--format", "parquet", encoding=None) as process:
        assert pl.read_parquet(process.communicate()[0]).cast(now.schema).equals(now)


def test_a_row_groups_bounds_are_its_true_ones(p):
    p.configure('key = ["id"]\ncolumns = { id = "bigint", n = "decimal(30,1)", d = "date" }')
    rows = (
        f"{i - 70_000},{(i % 977 - 500) * 10**20},{1900 + i % 200}-01-01,é{i:07},{'zä'[i % 2]}\n"
        for i in range(150_000)
    )
    p.deliver(1, "id,n,d,ordered,coded\n" + "".join(rows))
    p.run()
    (path,) = p.folder.glob("history/s/t/kind=belief/*.parquet")
    file = pq.ParquetFile(path)
    assert file.num_row_groups == 2
    for group in range(2):
        for place, values in list(enumerate(file.read_row_group(group).columns))[-5:]:
            bounds, plain = (
                file.metadata.row_group(group).column(place).statistics,
                values.to_pylist(),
            )
            assert (bounds.min, bounds.max, bounds.null_count) == (min(plain), max(plain), 0)


@pytest.mark.parametrize(
    ("sound", "damaged"),
    [(b"\x2c\x15\x0c", b"\x2c\x15\x0e"), (b"\x16\x18\x26\x08", b"\x16\x10\x26\x08")],
    ids=["a page's count", "a row group's count"],
)
def test_parquet_whose_counts_disagree_is_refused(p, sound, damaged):
    file = io.BytesIO()
    table = pa.table({"v": [None, *"bcdefghijkl"], "id": list("abcdefghijkl")})
    pq.write_table(table, file, use_dictionary=False, write_batch_size=6, data_page_size=1)
    assert sound in file.getvalue()
    p.deliver(1, file.getvalue().replace(sound, damaged, 1), "t.0.parquet")
    assert "bad-parquet" in p.run(status=1)
