"""Queries of the 30-day history, beside DuckDB on one flat Parquet file of the same versions."""

import datetime as dt
import sys
from pathlib import Path

import duckdb
from harness import Bench, Timing, clocked, varve
from workload import FIRST_DAY

TOTALS = "SELECT country, count(*), sum(price * quantity), max(isin) FROM {} GROUP BY 1 ORDER BY 1"
JOINED = "SELECT count(b.id), sum(b.price * x.size) FROM '{}' x LEFT JOIN {} b ON b.id = x.id"


def connect() -> duckdb.DuckDBPyConnection:
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.sql("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    return db


def peer(query: str) -> Timing:
    rows = []
    with connect() as db:
        seconds = clocked(lambda: rows.extend(db.sql(query).fetchall())).seconds
    return Timing(seconds, out="".join(",".join(map(str, row)) + "\n" for row in rows))


def make_files(bench: Bench, project: Path) -> tuple[Path, Path]:
    flat, trades = project / "flat.parquet", project / "trades.parquet"
    versions = "SELECT * EXCLUDE (_file, _record) FROM desk.bonds__history"
    varve(project, "sql", f"COPY ({versions}) TO '{flat}'")
    seconds = f"(hash(range, 1) % {bench.days * 86400})::BIGINT"
    connect().sql(
        f"""SELECT (hash(range) % {bench.rows})::BIGINT AS id, range % 100 AS size,
            TIMESTAMPTZ '{FIRST_DAY}' + to_seconds({seconds}) AS traded_at
            FROM range({bench.rows})"""
    ).write_parquet(str(trades))
    return flat, trades


def run(bench: Bench) -> None:
    project = bench.history()
    flat, trades = make_files(bench, project)
    start_up = bench.median(lambda: varve(project, "sql", "SELECT 1"))
    bench.figure("varve sql 'SELECT 1'", start_up.seconds * 1000, "ms")

    def compare(name: str, query: str, by_hand: str, most: float) -> None:
        ours = bench.median(lambda: varve(project, "sql", query, "--format", "csv"))
        theirs = bench.median(lambda: peer(by_hand))
        if ours.out.split("\n", 1)[1] != theirs.out:
            sys.exit(f"{name}: the answers differ\n{ours.out}\n{theirs.out}")
        aside = Timing(ours.seconds - start_up.seconds)
        bench.cost(f"{name}, times DuckDB, start-up aside", aside, theirs, most)

    def valid_at(time: str) -> str:
        return f"_valid_from <= {time} AND coalesce(_valid_to, 'infinity') > {time}"

    middle = str(FIRST_DAY + dt.timedelta(bench.days // 2))
    past = f"'{middle}'"
    today = TOTALS.format(f"'{flat}' WHERE _valid_to IS NULL")
    compare("totals today", TOTALS.format("desk.bonds"), today, 1.5)
    compare(
        "totals on a past day",
        TOTALS.format(f"desk.bonds FOR VALID_TIME AS OF {past}"),
        TOTALS.format(f"'{flat}' WHERE {valid_at(past)}"),
        1.5,
    )
    diff = bench.median(
        lambda: varve(project, "diff", "desk/bonds", "--from", middle, "--limit", 1)
    )
    bench.figure("varve diff of half the history", diff.seconds, "s")
    compare(
        "point-in-time join",
        JOINED.format(trades, "desk.bonds FOR VALID_TIME AS OF x.traded_at"),
        JOINED.format(trades, f"'{flat}'") + " AND " + valid_at("x.traded_at"),
        2,
    )
