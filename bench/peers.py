#!/usr/bin/env python3
"""What people run today to keep type-2 history: load FILES, in order, into STATE.

Prints the seconds of work (interpreter start and imports left out) and the number of
row versions held. These peers keep valid time only and cannot take a late file.
"""

import argparse
import csv
import datetime as dt
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb
import polars as pl
import tomllib

POLARS_TYPES = {
    "bigint": pl.Int64,
    "text": pl.String,
    "decimal(12,4)": pl.Decimal(12, 4),
    "double": pl.Float64,
    "date": pl.Date,
    "boolean": pl.Boolean,
}


@dataclass
class Job:
    """A load of the one table in a varve.toml."""

    state: Path
    files: list[Path]
    key: list[str]
    columns: dict[str, str]
    exclude: list[str]

    def schema(self, path: Path) -> pl.Schema:
        if path.suffix != ".csv":
            return pl.Schema({name: POLARS_TYPES[kind] for name, kind in self.columns.items()})
        with path.open(newline="") as file:
            names = next(csv.reader(file))
        return pl.Schema({name: POLARS_TYPES[self.columns.get(name, "text")] for name in names})

    def read(self, path: Path) -> pl.DataFrame:
        if path.suffix == ".parquet":
            return pl.read_parquet(path)
        schema = self.schema(path)
        if path.suffix == ".jsonl":
            return pl.read_ndjson(path, schema={**schema, "price": pl.Float64})
        kept = [name for name in schema if name not in self.exclude] if self.exclude else None
        return pl.read_csv(path, schema=schema, columns=kept)

    def read_hashed(self, path: Path) -> pl.DataFrame:
        frame = self.read(path)
        return frame.with_columns(_hash=frame.hash_rows())

    def write(self, frame: pl.DataFrame, kind: str, source: Path) -> None:
        frame.write_parquet(self.state / f"{kind}-{day_of(source)}.parquet", compression="lz4")

    def read_index(self) -> pl.DataFrame | None:
        path = self.state / "index.arrow"
        return pl.read_ipc(path.read_bytes()) if path.exists() else None

    def finish(self, index: pl.DataFrame | None) -> int:
        """Keeps the index for the next run, and counts the versions."""
        if index is not None:
            index.write_ipc(self.state / "index.arrow")
        return int(pl.scan_parquet(self.state / "open-*.parquet").select(pl.len()).collect().item())


def day_of(path: Path) -> dt.date:
    return dt.date(*map(int, path.parts[-4:-1]))


def load_duckdb(job: Job) -> int:
    """The stage, close and insert steps of a dbt snapshot, tuned with a stored row hash."""
    config: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False
    }
    db = duckdb.connect(job.state / "history.duckdb", config=config)
    db.sql("SET enable_progress_bar = false; SET preserve_insertion_order = false")
    typed = ", ".join(f"{name} {kind}" for name, kind in job.columns.items())
    db.sql(f"CREATE TABLE IF NOT EXISTS t ({typed}, _hash ubigint, _from date, _to date)")
    for path in job.files:
        day = f"DATE '{day_of(path)}'"
        db.sql(f"""BEGIN;
            CREATE OR REPLACE TEMP TABLE s AS SELECT *, hash({", ".join(job.columns)}) AS _hash
              FROM read_csv('{path}', header = true, auto_detect = false,
                            quote = '"', escape = '"', columns = {job.columns});
            UPDATE t SET _to = {day} WHERE _to IS NULL
              AND NOT EXISTS (FROM s WHERE s.id = t.id AND s._hash = t._hash);
            INSERT INTO t SELECT s.*, {day}, NULL FROM s
              ANTI JOIN (SELECT id FROM t WHERE _to IS NULL) USING (id);
            COMMIT""")
    count = db.sql("SELECT count(*) FROM t").fetchall()[0][0]
    db.close()
    return int(count)


def load_polars(job: Job) -> int:
    """A hand-tuned floor: append-only Parquet and a hash index, with no transactions."""
    index = job.read_index()
    for path in job.files:
        opened = job.read_hashed(path)
        head = opened.select(*job.key, "_hash")
        if index is not None:
            opened = opened.join(index, on="_hash", how="anti")
            job.write(index.join(head, on="_hash", how="anti"), "end", path)
        job.write(opened, "open", path)
        index = head
    return job.finish(index)


def load_polars_lines(job: Job) -> int:
    """Varve's own idea in Polars: hash raw lines, and parse only the new ones.

    It takes only CSV, with no line ends inside quotes and no excluded column.
    """
    index = job.read_index()
    for path in job.files:
        lines = pl.scan_csv(
            path,
            has_header=False,
            skip_rows=1,
            separator="\x1f",
            quote_char=None,
            schema={"line": pl.String},
        )
        today = lines.with_columns(_hash=pl.col("line").hash()).collect(engine="streaming")
        if index is None:
            opened = job.read(path).with_columns(_hash=today["_hash"])
            index = opened.select(*job.key, "_hash")
        else:
            hashes, known = today.select("_hash").with_row_index("i").lazy(), index.lazy()
            new, gone = pl.collect_all(
                [
                    hashes.join(known.select("_hash"), on="_hash", how="anti"),
                    known.with_row_index("i").join(hashes.select("_hash"), on="_hash", how="anti"),
                ],
                engine="streaming",
            )
            text = today["line"].gather(new["i"]).str.join("\n").item().encode()
            opened = pl.read_csv(text, has_header=False, schema=job.schema(path))
            opened = opened.with_columns(_hash=new["_hash"])
            job.write(gone.drop("i"), "end", path)
            kept = pl.repeat(True, index.height, eager=True).scatter(gone["i"], False)
            index = pl.concat([index.filter(kept), opened.select(*job.key, "_hash")], rechunk=True)
        job.write(opened, "open", path)
    return job.finish(index)


def load_polars_changes(job: Job) -> int:
    """Each record is a key's new row, or says in `gone` that it has none. Events are kept too."""
    index = job.read_index()
    for path in job.files:
        events = job.read_hashed(path)
        job.write(events, "events", path)
        opened = events.filter(~pl.col("gone"))
        if index is not None:
            opened = opened.join(index, on="_hash", how="anti")
            news = events.select(*job.key, "_hash").join(index, on="_hash", how="anti")
            job.write(index.join(news, on=job.key, how="semi"), "end", path)
            index = index.join(news, on=job.key, how="anti")
        job.write(opened, "open", path)
        head = opened.select(*job.key, "_hash")
        index = head if index is None else pl.concat([index, head])
    return job.finish(index)


def load_polars_append(job: Job) -> int:
    """Each record is a row for good, with its number in its file."""
    for path in job.files:
        rows = pl.scan_csv(path, schema=job.schema(path)).with_row_index("_record")
        rows.sink_parquet(job.state / f"open-{day_of(path)}.parquet", compression="lz4")
    return job.finish(None)


PEERS: dict[str, Callable[[Job], int]] = {
    "duckdb": load_duckdb,
    "polars": load_polars,
    "polars-lines": load_polars_lines,
    "polars-changes": load_polars_changes,
    "polars-append": load_polars_append,
}

if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("peer", choices=PEERS)
    cli.add_argument("settings", type=Path, help="a varve.toml with one table")
    cli.add_argument("state", type=Path)
    cli.add_argument("files", type=Path, nargs="+")
    a = cli.parse_args()
    a.state.mkdir(parents=True, exist_ok=True)
    (table,) = tomllib.loads(a.settings.read_text())["tables"].values()
    job = Job(a.state, a.files, table.get("key", []), table["columns"], table.get("exclude", []))
    start = time.perf_counter()
    versions = PEERS[a.peer](job)
    print(f"{time.perf_counter() - start:.3f} {versions}")
