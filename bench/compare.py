"""Loads of the same files by Varve and by a peer, to be measured in turn and held to agree."""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import workload
from harness import ROOT, Bench, Measure, Timing, link_files, scalar, timed, varve, warm

VERSIONS = "SELECT count(*) FROM desk.bonds__history"
POLARS_JOBS = ("polars", "polars-lines")


def peer_load(peer: str, project: Path, state: Path, files: Sequence[Path]) -> Timing:
    """The peer's own figure, which leaves out its interpreter's start and its imports."""
    warm(files)
    program = ROOT / "bench/peers.py"
    run = timed(sys.executable, program, peer, project / "varve.toml", state, *files)
    seconds, versions = run.out.split()
    return Timing(float(seconds), run.peak_mb, versions)


def varve_load(project: Path, files: Sequence[Path], *options: str) -> Timing:
    """The whole process, which has these files to read."""
    warm(files)
    run = varve(project, "run", *options)
    return Timing(run.seconds, run.peak_mb, scalar(project, VERSIONS))


def varve_backfill(project: Path, *options: str) -> Measure:
    def load() -> Timing:
        shutil.rmtree(project / "history", ignore_errors=True)
        return varve_load(project, sorted(project.glob("lake/*/*/*/*/*")), *options)

    return load


def peer_backfill(bench: Bench, peer: str, project: Path, files: Sequence[Path]) -> Measure:
    return lambda: peer_load(peer, project, bench.scratch(peer), files)


def varve_next(project: Path, files: Sequence[Path]) -> Measure:
    """Adding these files to a project's history, which is then put back as it was."""

    def load() -> Timing:
        history, kept = project / "history", project / "kept"
        shutil.copytree(history.rename(kept), history)
        links = link_files(files, project)
        os.sync()
        timing = varve_load(project, files)
        for link in links:
            link.unlink()
        shutil.rmtree(history)
        kept.rename(history)
        return timing

    return load


def agree(ours: Timing, *peers: Timing) -> None:
    if any(peer.out != ours.out for peer in peers):
        sys.exit(f"the counts of versions differ: {[run.out for run in (ours, *peers)]}")


def fastest(runs: Sequence[Timing]) -> Timing:
    return min(runs, key=lambda run: run.seconds)


def beside_polars(
    bench: Bench,
    name: str,
    files: Sequence[Path],
    least: float,
    settings: str = workload.KEY,
    jobs: Sequence[str] = POLARS_JOBS,
) -> None:
    """Reports a backfill of these files against the fastest of the jobs that can take them."""
    project = bench.project("shape", files)
    workload.write_config(project, settings)
    ours, *peers = bench.medians(
        varve_backfill(project), *(peer_backfill(bench, job, project, files) for job in jobs)
    )
    agree(ours, *peers)
    bench.speedup(f"{name}, times as fast as Polars", ours, fastest(peers), least)
