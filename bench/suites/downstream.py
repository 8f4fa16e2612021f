"""What one more day costs a consumer of the feed, and a published table, and what Snappy costs."""

import json
import shutil
from functools import partial
from pathlib import Path

from harness import ROOT, Bench, Timing, link_files, scalar, timed, varve

SETTINGS = """
[users.job]
roles = ["job"]

[[grants]]
role = "job"
table = "desk/bonds"
"""
PUBLISH = '[[publish]]\ntable = "desk/bonds"\nurl = "published"\nview = "{}"\n'


def add_settings(project: Path, text: str) -> None:
    with (project / "varve.toml").open("a") as file:
        file.write(text)


def first_answer(project: Path, user: str, query: str) -> Timing:
    """It reads all the rows, in a session that has started but has kept nothing of the table."""
    seconds = timed(ROOT / "build/bench_ask", project, user, "SELECT 1", query).out.split()
    return Timing(float(seconds[-1]))


def feed(bench: Bench) -> None:
    project = bench.history("feed")
    add_settings(project, SETTINGS)
    last = scalar(
        project, "SELECT strftime(max(system_time), '%xT%H:%M:%S.%fZ') FROM varve.commits"
    )
    link_files(bench.lake()[-1:], project)
    varve(project, "run")
    queries = [f"FROM desk.bonds__changes WHERE _system_time > '{last}'", "FROM desk.bonds__audit"]
    for who, user in {"the owner": "", "a user": "job"}.items():
        ours, whole = bench.medians(*(partial(first_answer, project, user, q) for q in queries))
        bench.cost(f"one load's changes, to reading t__audit, for {who}", ours, whole, most=0.2)


def refresh(bench: Bench, view: str) -> None:
    before = bench.history("before")
    add_settings(before, PUBLISH.format(view))
    varve(before, "run")
    plain = (before / "varve.toml").read_text().removesuffix(PUBLISH.format(view))

    def after_one_more_day() -> Path:
        project = bench.scratch("day")
        shutil.copytree(before, project, symlinks=True, dirs_exist_ok=True)
        link_files(bench.lake()[-1:], project)
        (project / "plain.toml").write_text(plain)
        varve(project, "--config", "plain.toml", "run")
        return project

    copy = bench.scratch("whole")
    ours, whole = bench.medians(
        lambda: varve(after_one_more_day(), "run", "--json"),
        lambda: varve(after_one_more_day(), "publish", "desk/bonds", bench.scratch("whole")),
    )
    written = json.loads(ours.out)["published"][0]["bytes"]
    size = sum(path.stat().st_size for path in copy.glob("*.parquet"))
    bench.cost(f"a refresh of {view} after a day, to a whole varve publish", ours, whole)
    note = f"{written / 1e6:.0f} MB against {size / 1e6:.0f} MB"
    bench.figure("the bytes that it writes", written / size, "x", note=note)


def snappy(bench: Bench) -> None:
    sizes = {}

    def backfill(codec: str) -> Timing:
        project = bench.project("codec", bench.lake()[:-1])
        settings, header = project / "varve.toml", '[tables."desk/bonds"]\n'
        settings.write_text(
            settings.read_text().replace(header, f'{header}compression = "{codec}"\n')
        )
        timing = varve(project, "run")
        sizes[codec] = sum(path.stat().st_size for path in project.glob("history/**/*.parquet"))
        return timing

    ours, usual = bench.medians(partial(backfill, "snappy"), partial(backfill, "lz4"))
    bench.cost("the backfill with Snappy, to LZ4", ours, usual)
    bench.figure("the bytes of its files", sizes["snappy"] / sizes["lz4"], "x")


def run(bench: Bench) -> None:
    snappy(bench)
    feed(bench)
    for view in ("history", "audit"):
        refresh(bench, view)
