"""A first pull of a thousand small exports, beside copying and syncing them."""

import datetime as dt
import os
from functools import partial
from pathlib import Path

import workload
from harness import Bench, Timing, timed, varve

EXPORTS = 1_000
ROWS = 200
SETTINGS = """lake = "lake"
history = "history"
[tables."s/t"]
key = ["id"]
pull = {{ url = "{}", name = "t_%Y%m%d.csv" }}
"""


def run(bench: Bench) -> None:
    exports, by_day = bench.scratch("exports"), bench.scratch("exports-by-day")
    for n in range(EXPORTS):
        path = exports / f"t_{workload.FIRST_DAY + dt.timedelta(n):%Y%m%d}.csv"
        path.write_text("id,v\n" + "".join(f"K{k},{k * n}\n" for k in range(ROWS)))
        os.utime(path, (0, 0))  # A file that was written a moment ago would be watched first.
        day = by_day / f"{workload.FIRST_DAY + dt.timedelta(n):%Y/%m/%d}"
        day.mkdir(parents=True)
        os.link(path, day / path.name)

    # Each round writes to a new folder, since deleting the last one's files would be synced too.
    targets = bench.scratch("pulls")
    folders = (targets / str(n) for n in range(3 * bench.repeats))

    def copy(folder: Path) -> Timing:
        return timed("sh", "-c", 'cp -r "$0" "$1" && sync', folder, next(folders))

    def pull() -> Timing:
        project = next(folders)
        project.mkdir()
        (project / "varve.toml").write_text(SETTINGS.format(exports))
        timing = varve(project, "pull")
        assert len(timing.out.split()) == EXPORTS
        return timing

    copied, laid_out, pulled = bench.medians(partial(copy, exports), partial(copy, by_day), pull)
    bench.cost(f"pull of {EXPORTS:,} small exports, to cp -r and sync", pulled, copied, most=2)
    bench.cost("the same, to a copy that also makes each day's folder", pulled, laid_out, most=2)
