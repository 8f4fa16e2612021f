"""The main job on the default workload: a backfill, then one more day."""

import shutil

from compare import agree, peer_backfill, peer_load, varve_backfill, varve_next
from harness import ROOT, Bench, Timing, after_sync, timed


def run(bench: Bench) -> None:
    *files, next_day = bench.lake()
    project = bench.project("backfill", files)
    ours, floor, polars = bench.medians(
        varve_backfill(project),
        lambda: timed(ROOT / "build/bench_floor", *files),
        peer_backfill(bench, "polars", files),
    )
    duckdb = after_sync(peer_backfill(bench, "duckdb", files))  # Once: it takes about a minute.
    agree(ours, duckdb, polars)
    print(f"all three hold {int(ours.out):,} versions")
    bench.speedup("backfill, times as fast as Polars", ours, polars, least=7)
    bench.speedup("backfill, times as fast as DuckDB", ours, duckdb, least=10)
    bench.cost("backfill, times the floor", ours, floor)
    peers = f"Polars {polars.peak_mb:.0f} MB, DuckDB {duckdb.peak_mb:.0f} MB"
    bench.figure("backfill, peak memory", ours.peak_mb, "MB", most=600, note=peers)

    loaded = bench.scratch("polars-loaded")
    peer_load("polars", loaded, files)

    def polars_next() -> Timing:
        state = bench.scratch("polars")
        shutil.copytree(loaded, state, dirs_exist_ok=True)
        return peer_load("polars", state, [next_day])

    ours, polars = bench.medians(varve_next(project, [next_day]), polars_next)
    agree(ours, polars)
    bench.speedup("one more day, times as fast as Polars", ours, polars, least=3)
    bench.figure("one more day, peak memory", ours.peak_mb, "MB", most=600)
