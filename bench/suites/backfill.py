"""The main job in each of its usual shapes, beside the faster of the Polars jobs."""

import shutil
from functools import partial
from pathlib import Path

from compare import (
    POLARS_JOBS,
    agree,
    beside_polars,
    fastest,
    peer_backfill,
    peer_load,
    varve_backfill,
    varve_next,
)
from harness import ROOT, Bench, Timing, after_sync, timed, varve
from variants import as_changes, converted


def low_churn(bench: Bench, files: list[Path]) -> None:
    project = bench.project("backfill", files)
    ours, floor, *polars = bench.medians(
        varve_backfill(project),
        lambda: timed(ROOT / "build/bench_floor", *files),
        *(peer_backfill(bench, job, project, files) for job in POLARS_JOBS),
    )
    # It is run once, as it takes about a minute.
    duckdb = after_sync(peer_backfill(bench, "duckdb", project, files))
    agree(ours, duckdb, *polars)
    print(f"all hold {int(ours.out):,} versions")
    bench.speedup("1% churn, times as fast as Polars", ours, fastest(polars), least=6)
    bench.speedup("the same, times as fast as DuckDB", ours, duckdb, least=10)
    bench.cost("the same, times the floor", ours, floor)
    peers = f"Polars {fastest(polars).peak_mb:.0f} MB, DuckDB {duckdb.peak_mb:.0f} MB"
    bench.figure("the same, peak memory", ours.peak_mb, "MB", most=600, note=peers)


def one_more_day(bench: Bench, files: list[Path], next_day: Path) -> None:
    project = bench.project("daily", files)
    varve(project, "run")
    loaded = {job: bench.scratch(f"{job}-loaded") for job in POLARS_JOBS}
    for job, state in loaded.items():
        peer_load(job, project, state, files)

    def peer_next(job: str) -> Timing:
        state = bench.scratch(job)
        shutil.copytree(loaded[job], state, dirs_exist_ok=True)
        return peer_load(job, project, state, [next_day])

    ours, *polars = bench.medians(
        varve_next(project, [next_day]), *(partial(peer_next, job) for job in POLARS_JOBS)
    )
    agree(ours, *polars)
    bench.speedup("one more day, times as fast as Polars", ours, fastest(polars), least=3)


def run(bench: Bench) -> None:
    files = bench.lake()[:-1]
    third, sixth = max(2, bench.days // 3), max(2, bench.days // 6)
    low_churn(bench, files)
    beside_polars(bench, "rows shuffled daily", bench.lake(0, bench.days, shuffle=True), 4.5)
    one_more_day(bench, files[:sixth], bench.lake()[sixth])
    churning = bench.lake(0, third, churn=0.2)
    beside_polars(bench, "20% churn", churning, 2.5)
    moved = "* REPLACE ((price + day * 0.0125)::decimal(12,4) AS price)"
    prices = converted(bench, files[:sixth], "prices.0.csv", moved)
    beside_polars(bench, "every row changes", prices, 1.5)
    parquet = converted(bench, files[:third], "columnar.0.parquet")
    beside_polars(bench, "Parquet", parquet, 2, jobs=["polars"])
    beside_polars(bench, "the first load", files[:1], 1.5)

    changes = 'mode = "changes"\nkey = ["id"]\ndeleted = "gone"\ncolumns.gone = "boolean"'
    events = as_changes(bench, churning)
    beside_polars(bench, "a changes table", events, 1, changes, ["polars-changes"])
    beside_polars(bench, "an append table", files[:sixth], 1, 'mode = "append"', ["polars-append"])
