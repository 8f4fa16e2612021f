"""A first pull of a thousand small exports, beside copying and syncing them."""

import datetime as dt
import os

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
    exports = bench.scratch("exports")
    for n in range(EXPORTS):
        path = exports / f"t_{workload.FIRST_DAY + dt.timedelta(n):%Y%m%d}.csv"
        path.write_text("id,v\n" + "".join(f"K{k},{k * n}\n" for k in range(ROWS)))
        os.utime(path, (0, 0))  # A file that was written a moment ago would be watched first.

    # Each round writes to a new folder, since deleting the last one's files would be synced too.
    targets = bench.scratch("pulls")
    folders = (targets / str(n) for n in range(2 * bench.repeats))

    def copy() -> Timing:
        return timed("sh", "-c", 'cp -r "$0" "$1" && sync', exports, next(folders))

    def pull() -> Timing:
        project = next(folders)
        project.mkdir()
        (project / "varve.toml").write_text(SETTINGS.format(exports))
        timing = varve(project, "pull")
        assert len(timing.out.split()) == EXPORTS
        return timing

    copied, pulled = bench.medians(copy, pull)
    bench.cost(f"pull of {EXPORTS:,} small exports, to cp -r and sync", pulled, copied, most=2)
