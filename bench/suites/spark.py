"""A split load on a local Spark, which has a task on each core."""

import json
import sys
from pathlib import Path

from compare import VERSIONS
from harness import Bench, Timing, link_files, scalar, varve, warm


def load(project: Path, file: Path, ranges: int) -> tuple[Timing, float]:
    """Also gives how many times the file's size was read from the lake."""
    warm(link_files([file], project))
    options = ["--engine", "spark", "--master", "local[*]", "--split", str(ranges)]
    run = varve(project, "run", "--json", *options, env={"PYSPARK_PYTHON": sys.executable})
    split = json.loads(run.out)["tables"][0]["split"]
    return run, split["bytes_read"] / split["file_bytes"]


def run(bench: Bench) -> None:
    files = bench.lake(bench.rows * 10, 3)[:2]
    whole = bench.project("whole", files)
    varve(whole, "run")
    for ranges in (8, 32):
        start, _ = load(bench.project("tiny", []), bench.lake(2000, 1)[0], ranges)
        project = bench.project("split", [])
        for day, file in zip(("the first day", "the next day"), files, strict=True):
            timing, times_read = load(project, file, ranges)
            name = f"{ranges} ranges, {day}"
            bench.figure(f"{name}: bytes read, times the file's", times_read, "x", most=3)
            speed = file.stat().st_size / 1e6 / (timing.seconds - start.seconds)
            note = f"{timing.seconds:.1f} s, less {start.seconds:.1f} s for a job with no work"
            bench.figure(f"{name}: MB a second", speed, "", note=note)
        if scalar(project, VERSIONS) != scalar(whole, VERSIONS):
            sys.exit("the split load holds other versions than one machine's")
