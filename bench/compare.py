"""Loads the same files with Varve and with a peer, and insists that they agree."""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from harness import ROOT, Bench, Timing, link_files, scalar, timed, varve

VERSIONS = "SELECT count(*) FROM desk.bonds__history"


def peer_load(peer: str, state: Path, files: Sequence[Path], *options: str) -> Timing:
    """The peer's own figure, which leaves out its interpreter's start and its imports."""
    run = timed(sys.executable, ROOT / "bench/peers.py", *options, peer, state, *files)
    seconds, versions = run.out.split()
    return Timing(float(seconds), run.peak_mb, versions)


def varve_load(project: Path, *options: str) -> Timing:
    """The whole process."""
    run = varve(project, "run", *options)
    return Timing(run.seconds, run.peak_mb, scalar(project, VERSIONS))


def varve_backfill(bench: Bench, project: Path, *options: str) -> Timing:
    def load() -> Timing:
        shutil.rmtree(project / "history", ignore_errors=True)
        return varve_load(project, *options)

    return bench.median(load)


def peer_backfill(bench: Bench, peer: str, files: Sequence[Path], *options: str) -> Timing:
    return bench.median(lambda: peer_load(peer, bench.scratch(peer), files, *options))


def varve_next(bench: Bench, project: Path, files: Sequence[Path]) -> Timing:
    """What it takes to add these files to a project's history, each time to a copy of it."""

    def load() -> Timing:
        copy = bench.scratch("next")
        shutil.copytree(project, copy, symlinks=True, dirs_exist_ok=True)
        link_files(files, copy)
        os.sync()
        return varve_load(copy)

    return bench.median(load)


def agree(ours: Timing, *peers: Timing) -> None:
    if any(peer.out != ours.out for peer in peers):
        sys.exit(f"the counts of versions differ: {[run.out for run in (ours, *peers)]}")
