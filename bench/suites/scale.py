"""Ten times the rows, ten years of days, and a thousand tables."""

import json
import shutil
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from pathlib import Path

import workload
from compare import agree, varve_backfill, varve_next
from harness import Bench, Measure, Timing, varve, warm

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


def ranges(bench: Bench) -> None:
    """What one task of a split load costs, with no Spark: it reads all, and keeps an eighth."""
    files = bench.lake(bench.rows * 10, 3)
    project = bench.project("ranges", files)

    def task(days: int) -> Timing:
        starts = [
            datetime.combine(workload.FIRST_DAY + timedelta(n), time(), UTC) for n in range(days)
        ]
        terms = {
            "range": {"number": 0, "count": 8},
            "last_load": -(2**63),
            "system_time": 0,
            "deliveries": [int(start.timestamp()) * 10**6 for start in starts],
            "index": 0,
            "evidence": {},
            "shapes": [],
        }
        shutil.rmtree(project / "history", ignore_errors=True)
        warm(files)
        return varve(project, "run", "--part-of=bench", f"--terms={json.dumps(terms)}")

    first, all_days = bench.medians(partial(task, 1), partial(task, 3))
    gigabytes = files[0].stat().st_size / 1e9
    later = (all_days.seconds - first.seconds) / 2
    bench.figure("one of 8 ranges: the first day, GB a second", gigabytes / first.seconds, "")
    bench.figure("one of 8 ranges: a later day, GB a second", gigabytes / later, "")
    bench.figure("one of 8 ranges: peak memory", all_days.peak_mb, "MB")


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
    ranges(bench)
    more_days(bench)
    more_tables(bench)
