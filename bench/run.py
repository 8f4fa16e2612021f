"""Measures Varve beside its peers in one run, and prints ratios and peak memory."""

import argparse
import importlib
import os
import shutil
from pathlib import Path

from harness import ROOT, Bench

# A suite is a module under suites/ that has `run(bench)`.
SUITES = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("*.py"))


def main() -> None:
    cli = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    cli.add_argument("suites", nargs="*", metavar="SUITE", help=f"all, or of: {', '.join(SUITES)}")
    cli.add_argument("--rows", type=int, default=1_000_000)
    cli.add_argument("--days", type=int, default=30)
    cli.add_argument("--repeats", type=int, default=3, help="the median is reported")
    cli.add_argument(
        "--folder",
        type=Path,
        default=os.environ.get("VARVE_BENCH", ROOT / "build/bench-data"),
        help="where generated lakes are kept",
    )
    args = cli.parse_args()
    chosen = SUITES if args.suites == ["all"] else args.suites or ["backfill"]
    if unknown := set(chosen) - set(SUITES):
        cli.error(f"no such suite: {', '.join(unknown)}")

    bench = Bench(args.folder.resolve(), args.rows, args.days, args.repeats)
    try:
        for suite in chosen:
            print(f"\n{suite}")
            importlib.import_module(f"suites.{suite}").run(bench)
    finally:
        shutil.rmtree(bench.scratch("last").parent)
    if bench.missed:
        print(f"\nmissed: {'; '.join(bench.missed)}")


if __name__ == "__main__":
    main()
