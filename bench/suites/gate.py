"""What a guard that joins `new` to `old` adds to a load, beside that query on flat Parquet."""

import shutil
from functools import partial

import duckdb
import workload
from harness import Bench, Timing, clocked, link_files, varve

DAYS = 10
QUERY = "SELECT median(n.price / o.price) BETWEEN 0.5 AND 2 FROM new n JOIN old o USING (id)"
GUARDED = f'{workload.KEY}\nguards = [{{ name = "prices move little", sql = "{QUERY}" }}]'


def run(bench: Bench) -> None:
    files = bench.lake()[: DAYS + 1]
    flat = bench.scratch("flat")
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.sql("SET enable_progress_bar = false")
    for day, file in enumerate(files):
        db.read_csv(str(file), dtype=workload.COLUMNS).write_parquet(str(flat / f"{day}.parquet"))

    def query(days: range) -> Timing:
        def ask() -> None:
            for day in days:
                new, old = flat / f"{day}.parquet", flat / f"{day - 1}.parquet"
                pair = f"new AS (FROM '{new}'), old AS (FROM '{old}')"
                assert db.sql(f"WITH {pair} {QUERY}").fetchall() == [(True,)]

        return clocked(ask)

    def backfill(settings: str) -> Timing:
        project = bench.project("backfill", files)
        workload.write_config(project, settings)
        return varve(project, "run")

    before = bench.project("before", files[:-1])
    varve(before, "run")

    def one_more_day(settings: str) -> Timing:
        project = bench.project("day", files[:-1])
        shutil.copytree(before / "history", project / "history")
        workload.write_config(project, settings)
        link_files(files[-1:], project)
        return varve(project, "run")

    for name, load, days in [
        (f"a backfill of {DAYS + 1} days", backfill, range(1, DAYS + 1)),
        ("one more day", one_more_day, range(DAYS, DAYS + 1)),
    ]:
        plain, guarded, peer = bench.medians(
            partial(load, workload.KEY), partial(load, GUARDED), partial(query, days)
        )
        added = Timing(guarded.seconds - plain.seconds)
        bench.cost(f"what a guard adds to {name}, to its query on Parquet", added, peer, most=2)
