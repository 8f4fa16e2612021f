"""What every benchmark shares: lakes to work on, timing of whole processes, and the report."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import workload

ROOT = Path(__file__).resolve().parent.parent
VARVE = Path(os.environ.get("VARVE", ROOT / "build/varve")).resolve()

Word = str | int | Path


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mb: float = 0
    out: str = ""


Measure = Callable[[], Timing]


def after_sync(measure: Measure) -> Timing:
    os.sync()  # So that one run does not pay for the writes of the last.
    return measure()


def warm(files: Sequence[Path]) -> None:
    """Puts files in the page cache, which an idle system may have emptied."""
    for path in files:
        with path.open("rb", buffering=0) as file:
            while file.read(1 << 20):
                pass


def timed(*command: Word, env: dict[str, str] | None = None) -> Timing:
    """Runs a process to its end, which must be a success."""
    # A process inherits the peak memory of the one that forks it, so a small one stands between.
    with tempfile.NamedTemporaryFile("r") as usage:
        words = [str(word) for word in (ROOT / "build/bench_time", usage.name, *command)]
        done = subprocess.run(words, capture_output=True, text=True, env=os.environ | (env or {}))
        if done.returncode != 0:
            sys.exit(f"{' '.join(words[2:])}: exit {done.returncode}\n{done.stderr}")
        seconds, peak_kb = map(float, usage.read().split())
    return Timing(seconds, peak_kb / 1024, done.stdout)


def varve(project: Path, *args: Word, env: dict[str, str] | None = None) -> Timing:
    return timed(VARVE, "-C", project, *args, env=env)


def clocked(action: Callable[[], object]) -> Timing:
    """For work done in this process."""
    start = time.perf_counter()
    action()
    return Timing(time.perf_counter() - start)


def scalar(project: Path, query: str) -> str:
    return varve(project, "sql", query, "--format", "csv").out.split()[-1]


def fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def link_files(files: Sequence[Path], project: Path) -> list[Path]:
    """Delivers lake files to a project's own lake, without copying or touching them."""
    links = [project.joinpath("lake", *file.parts[-5:]) for file in files]
    for link, file in zip(links, files, strict=True):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(file)
    return links


@dataclass
class Bench:
    folder: Path  # Generated lakes are kept here between runs.
    rows: int
    days: int
    repeats: int
    missed: list[str] = field(default_factory=list)

    def lake(
        self, rows: int = 0, days: int = 0, churn: float = 0.01, shuffle: bool = False
    ) -> list[Path]:
        """The daily files of a workload. By default it has one day more than the backfill."""
        rows, days = rows or self.rows, days or self.days + 1
        folder = self.folder / f"lake-{rows}-{days}-{churn}{'-shuffled' * shuffle}"
        if not (folder / "varve.toml").exists():
            print(f"generating {folder.name}", file=sys.stderr)
            workload.generate(fresh(folder), rows, days, churn, shuffle, seed=1)
        return [workload.day_file(folder / "lake", day) for day in range(days)]

    def scratch(self, name: str) -> Path:
        return fresh(self.folder / f"scratch-{os.getpid()}" / name)

    def project(self, name: str, files: Sequence[Path]) -> Path:
        """A varve.toml for the workload's table, a lake of these files, and no history."""
        project = self.scratch(name)
        workload.write_config(project)
        link_files(files, project)
        return project

    def history(self, name: str = "history") -> Path:
        """A project with the default backfill loaded."""
        project = self.project(name, self.lake()[:-1])
        varve(project, "run")
        return project

    def medians(self, *measures: Measure) -> list[Timing]:
        """They take turns, so that a machine whose speed drifts is as slow for one as another."""
        rounds = []
        for _ in range(self.repeats):
            rounds.append([after_sync(measure) for measure in measures])
        return [
            Timing(
                statistics.median(run.seconds for run in runs),
                max(run.peak_mb for run in runs),
                runs[-1].out,
            )
            for runs in zip(*rounds, strict=True)
        ]

    def median(self, measure: Measure) -> Timing:
        return self.medians(measure)[0]

    def figure(
        self, name: str, value: float, unit: str, least: float = 0, most: float = 0, note: str = ""
    ) -> None:
        """Prints one line, beside its target if it has one."""
        met = value >= least and (not most or value <= most)
        target = f"at least {least:g}" if least else f"at most {most:g}" if most else ""
        verdict = "" if met else "MISSED"
        print(f"{name:64} {value:8.2f} {unit:2} {target:14} {verdict:6} {note}", flush=True)
        if not met:
            self.missed.append(name)

    def speedup(self, name: str, ours: Timing, peer: Timing, least: float = 0) -> None:
        note = f"{ours.seconds:.3f} s against {peer.seconds:.3f} s"
        self.figure(name, peer.seconds / ours.seconds, "x", least=least, note=note)

    def cost(self, name: str, ours: Timing, base: Timing, most: float = 0) -> None:
        note = f"{ours.seconds:.3f} s against {base.seconds:.3f} s"
        self.figure(name, ours.seconds / base.seconds, "x", most=most, note=note)
