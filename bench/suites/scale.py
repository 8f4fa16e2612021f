"""Ten times the rows, ten years of days, and a thousand tables."""

import shutil
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import workload
from compare import agree, varve_backfill, varve_next
from harness import Bench, Measure, varve

LIMIT_MB = 512
TODAY = "SELECT sum(price) FROM desk.bonds"


def more_rows(bench: Bench) -> None:
    project = bench.project("large", bench.lake(bench.rows * 10, 3))
    small, large, limited = bench.medians(
        varve_backfill(bench.project("small", bench.lake()[:3])),
        varve_backfill(project),
        varve_backfill(project, "--memory-limit", f"{LIMIT_MB}MB"),
    )
    bench.cost("10 times the rows (3 days), times the time", large, small, most=12)
    agree(limited, large)
    bench.cost(f"the same within {LIMIT_MB}MB, times the time", limited, large, most=2)
    note = f"{large.peak_mb:.0f} MB with no limit"
    bench.figure("its peak memory", limited.peak_mb, "MB", most=LIMIT_MB * 1.25, note=note)


def more_days(bench: Bench) -> None:
    """Each day is its own commit, as it would have been."""
    files = bench.lake(2000, 3651)
    measures: list[Measure] = []
    for days in (30, 3650):
        project = bench.project(f"days-{days}", [])
        names = [Path(*file.parts[-5:]) for file in files[:days]]
        for name, file in zip(names, files, strict=False):
            (project / "lake" / name).parent.mkdir(parents=True)
            shutil.copy(file, project / "lake" / name)  # Listing links would time their lookup.
        lines = [f"{name}\t{date(2000, 1, 1) + timedelta(i)}\n" for i, name in enumerate(names)]
        (project / "arrivals.tsv").write_text("".join(lines))
        varve(project, "run", "--replay", "arrivals.tsv")
        measures += [varve_next(project, [files[days]]), partial(varve, project, "sql", TODAY)]
    early_day, early_query, late_day, late_query = bench.medians(*measures)
    bench.cost("one more day after 3,650, times after 30", late_day, early_day, most=1.5)
    bench.cost("a query of today after 3,650, times after 30", late_query, early_query, most=1.5)


def more_tables(bench: Bench) -> None:
    alone = bench.project("alone", bench.lake(2000, 3651)[:1])
    crowd = bench.scratch("crowd")
    shutil.copytree(alone, crowd, symlinks=True, dirs_exist_ok=True)
    day = workload.day_file(crowd / "lake", 0).parent
    with open(crowd / "varve.toml", "a") as config:
        for i in range(999):
            config.write(f'[tables."desk/other-{i}"]\nkey = ["id"]\n')
            (day / f"other-{i}.0.csv").write_text("id,v\n1,a\n")
    times = []
    for project in (alone, crowd):
        varve(project, "run")
        times.append(bench.median(partial(varve, project, "sql", TODAY)))
    bench.cost("a query among 1,000 tables, times alone", times[1], times[0])
    idle = bench.median(lambda: varve(crowd, "run"))
    bench.cost("an idle run of 1,000 tables, times one table's", idle, varve(alone, "run"))


def run(bench: Bench) -> None:
    more_rows(bench)
    more_days(bench)
    more_tables(bench)
