#!/usr/bin/env python3
"""What people run today to keep type-2 history: load FILES, in order, into STATE.

Prints the seconds of work (interpreter start and imports left out) and the number of
row versions held. These peers keep valid time only and cannot take a late file.
"""

import argparse
import datetime as dt
import time
from pathlib import Path

import duckdb
import polars as pl
from workload import COLUMNS

POLARS_TYPES = {
    "bigint": pl.Int64,
    "text": pl.String,
    "decimal(12,4)": pl.Decimal(12, 4),
    "double": pl.Float64,
    "date": pl.Date,
    "boolean": pl.Boolean,
}


def day_of(path: Path) -> dt.date:
    return dt.date(*map(int, path.parts[-4:-1]))


def read_hashed(path: Path, exclude: str) -> pl.DataFrame:
    schema = {name: POLARS_TYPES[kind] for name, kind in COLUMNS.items()}
    if path.suffix == ".parquet":
        frame = pl.read_parquet(path)
    elif path.suffix == ".jsonl":
        frame = pl.read_ndjson(path, schema=schema | {"price": pl.Float64})
    else:
        with open(path) as file:
            names = file.readline().strip().split(",")
        schema = {name: schema.get(name, pl.String) for name in names}
        kept = [name for name in names if name != exclude] if exclude else None
        frame = pl.read_csv(path, schema=schema, columns=kept)
    return frame.with_columns(_hash=frame.hash_rows().reinterpret(signed=True))


def load_duckdb(state: Path, files: list[Path]) -> int:
    """The stage, close and insert steps of a dbt snapshot, tuned with a stored row hash."""
    db = duckdb.connect(state / "history.duckdb", config={"autoinstall_known_extensions": False})
    db.sql("SET enable_progress_bar = false; SET preserve_insertion_order = false")
    typed = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
    db.sql(f"CREATE TABLE IF NOT EXISTS t ({typed}, _hash ubigint, _from date, _to date)")
    for path in files:
        day = f"DATE '{day_of(path)}'"
        db.sql(f"""BEGIN;
            CREATE OR REPLACE TEMP TABLE s AS SELECT *, hash({", ".join(COLUMNS)}) AS _hash
              FROM read_csv('{path}', header = true, auto_detect = false,
                            quote = '"', escape = '"', columns = {COLUMNS});
            UPDATE t SET _to = {day} WHERE _to IS NULL
              AND NOT EXISTS (FROM s WHERE s.id = t.id AND s._hash = t._hash);
            INSERT INTO t SELECT s.*, {day}, NULL FROM s
              ANTI JOIN (SELECT id FROM t WHERE _to IS NULL) USING (id);
            COMMIT""")
    count = db.sql("SELECT count(*) FROM t").fetchall()[0][0]
    db.close()
    return count


def load_polars(state: Path, files: list[Path], exclude: str) -> int:
    """A hand-tuned floor: append-only Parquet and a hash index, with no transactions."""
    index_path = state / "index.arrow"
    index = pl.DataFrame(schema={"id": pl.Int64, "_hash": pl.Int64})
    if index_path.exists():
        index = pl.read_ipc(index_path.read_bytes())
    for path in files:
        today = read_hashed(path, exclude)
        head = today.select("id", "_hash")
        opened = today.join(index, on="_hash", how="anti")
        opened.write_parquet(state / f"open-{day_of(path)}.parquet")
        index.join(head, on="_hash", how="anti").write_parquet(
            state / f"end-{day_of(path)}.parquet"
        )
        index = head
    index.write_ipc(index_path)
    return pl.scan_parquet(state / "open-*.parquet").select(pl.len()).collect().item()


if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("peer", choices=["duckdb", "polars"])
    cli.add_argument("--exclude", default="", help="Polars: a column to leave out")
    cli.add_argument("state", type=Path)
    cli.add_argument("files", type=Path, nargs="+")
    a = cli.parse_args()
    a.state.mkdir(parents=True, exist_ok=True)
    start = time.perf_counter()
    if a.peer == "polars":
        versions = load_polars(a.state, a.files, a.exclude)
    else:
        versions = load_duckdb(a.state, a.files)
    print(f"{time.perf_counter() - start:.3f} {versions}")
