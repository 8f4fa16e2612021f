"""Each command at ten times the size, along each axis in turn."""

import json
from collections.abc import Callable
from datetime import date, datetime, timedelta
from pathlib import Path

from harness import Bench, Word, varve

PLACES = 'lake = "lake"\nhistory = "history"\n'
ACCESS = """
[users.ana]
roles = ["r"]
[[grants]]
role = "r"
table = "s/t"
mask = { c0 = "hash" }
"""
REPLICA = '[[replicas]]\nurl = "copy"\nregion = "far"\n'
JOIN = """SELECT count(b.c0) FROM s.t__history x
    LEFT JOIN s.t FOR VALID_TIME AS OF x._valid_from b ON b.id = x.id"""

# They run in this order, on what the ones before have left.
COMMANDS: dict[str, list[Word]] = {
    "run": ["run"],
    "an idle run": ["run"],
    "ls": ["ls"],
    "status": ["status"],
    "check": ["check"],
    "grants": ["grants", "ana"],
    "lineage": ["lineage", "s/t"],
    "a query": ["sql", "FROM s.t", "--format", "csv"],
    "a query of events": ["sql", "FROM s.t__events", "--format", "csv"],
    "a query of the feed": ["sql", "FROM s.t__changes", "--format", "csv"],
    "a user's query of the history": ["sql", "FROM s.t__history", "--as", "ana", "--format", "csv"],
    "a point-in-time join": ["sql", JOIN],
    "the catalogue": ["sql", "FROM information_schema.columns", "--format", "csv"],
    "varve.files": ["sql", "FROM varve.files", "--format", "csv"],
    "why": ["why", "s/t", "--key", "id=1"],
    "diff": ["diff", "s/t", "--from", "2000-01-01"],
    "mark": ["mark", "m"],
    "publish": ["publish", "s/t", "out"],
    "replicate": ["--config", "replicated.toml", "replicate"],
    "verify": ["verify"],
    "rebuild": ["rebuild"],
    "compact": ["compact"],
    "erase": ["erase", "s/t", "--key", "id=1", "--reason", "asked"],
    "archive": ["archive", "--before", "2030-01-01", "--to", "cold"],
}
OF_TASKS: dict[str, list[Word]] = {
    "ingest": ["ingest", "d.json"],
    "an idle ingest": ["ingest", "d.json"],
    "tasks": ["tasks", "d"],
    "varve.tasks": ["sql", "FROM varve.tasks", "--format", "csv"],
    **{name: COMMANDS[name] for name in ("status", "replicate", "erase")},
}

# Less work than this is lost in the noise of starting.
LEAST_SECONDS = 0.03


def deliver(project: Path, table: str, day: int, lines: list[str]) -> None:
    folder = project / f"lake/s/{date(2000, 1, 1) + timedelta(day):%Y/%m/%d}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{table}.0.csv").write_text("\n".join(lines) + "\n")


def snapshots(
    project: Path, rows: int = 5, days: int = 2, columns: int = 2, tables: int = 1
) -> str:
    """Each of these functions fills a lake, and returns the settings of its tables."""
    names = ["t", *(f"t{i}" for i in range(1, tables))]
    header = "id" + "".join(f",c{i}" for i in range(columns))
    for name in names:
        for day in range(days):
            deliver(
                project, name, day, [header, *(f"{i}{f',{day}' * columns}" for i in range(rows))]
            )
    return "".join(f'[tables."s/{name}"]\nkey = ["id"]\n' for name in names)


def versions(project: Path, count: int) -> str:
    times = (datetime(2000, 1, 1) + timedelta(seconds=i) for i in range(count))
    deliver(project, "t", 1, ["id,at,c0", *(f"1,{at},{i}" for i, at in enumerate(times))])
    return '[tables."s/t"]\nkey = ["id"]\nmode = "changes"\ntime = "at"\ncolumns.at = "timestamp"\n'


def tasks(project: Path, count: int) -> str:
    (project / "in").mkdir()
    for i in range(count):
        (project / f"in/{i}.csv").write_text(f"id,c0\n{i},a\n")
    dataset = {
        "datasetName": "d",
        "readConnector": {"connectorDestination": "LOCAL", "directory": "in"},
        "writeConnector": {"connectorDestination": "LAKE", "table": "s/t"},
        "manifestFile": {"fileContents": "\n".join(f"{i}.csv" for i in range(count))},
    }
    (project / "d.json").write_text(json.dumps(dataset))
    return '[tables."s/t"]\nkey = ["id"]\nmode = "changes"\n'


AXES: dict[str, tuple[int, Callable[[Path, int], str]]] = {
    "rows": (30_000, lambda project, n: snapshots(project, rows=n)),
    "days": (365, lambda project, n: snapshots(project, days=n)),
    "columns": (999, lambda project, n: snapshots(project, columns=n)),
    "tables": (50, lambda project, n: snapshots(project, tables=n)),
    "versions of a key": (20_000, versions),
    "tasks": (4_000, tasks),
}


def seconds(bench: Bench, axis: str, size: int) -> dict[str, float]:
    project = bench.scratch("growth")
    settings = AXES[axis][1](project, size) + ACCESS
    (project / "varve.toml").write_text(PLACES + settings)
    (project / "replicated.toml").write_text(PLACES + REPLICA + settings)
    commands = OF_TASKS if axis == "tasks" else COMMANDS
    return {name: varve(project, *words).seconds for name, words in commands.items()}


def run(bench: Bench) -> None:
    for axis, (usual, _) in AXES.items():
        least, small, large = (seconds(bench, axis, size) for size in (2, usual, 10 * usual))
        growth = {
            name: (large[name] - start) / max(small[name] - start, LEAST_SECONDS)
            for name, start in least.items()
        }
        for name in sorted(growth, key=growth.__getitem__, reverse=True)[:8]:
            note = f"{large[name]:.2f} s against {small[name]:.2f} s"
            bench.figure(
                f"10 times {usual:,} {axis}: {name}", growth[name], "x", most=20, note=note
            )
