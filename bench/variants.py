"""The workload's days in other shapes and formats, each made once."""

from collections.abc import Callable
from pathlib import Path

import duckdb
import workload
from harness import Bench


def derived(
    bench: Bench, files: list[Path], name: str, write: Callable[[int, Path, Path], object]
) -> list[Path]:
    """The same days under another file name, each made by write(day, file, new file)."""
    paths = []
    for day, file in enumerate(files):
        folder = bench.folder / f"{file.parents[5].name}-{name}"
        path = folder.joinpath(*file.parts[-5:-1], "bonds." + name.partition(".")[2])
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write(day, file, partial := path.with_name(f"partial{path.suffix}"))
            partial.rename(path)
        paths.append(path)
    return paths


def literal(path: Path) -> str:
    return "'" + path.as_posix().replace("'", "''") + "'"


def rows_of(file: Path) -> str:
    return f"read_csv({literal(file)}, columns = {workload.COLUMNS})"


def copy(query: str, path: Path) -> None:
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as db:
        db.sql("SET enable_progress_bar = false")
        db.sql(f"COPY ({query}) TO {literal(path)}")


def converted(bench: Bench, files: list[Path], name: str, select: str = "*") -> list[Path]:
    """In the format that `name` ends in, with other columns. `day` counts the files."""

    def write(day: int, file: Path, path: Path) -> None:
        rows = f"SELECT {day} AS day, * FROM {rows_of(file)}"
        copy(f"SELECT * EXCLUDE (day) FROM (SELECT {select} FROM ({rows}))", path)

    return derived(bench, files, name, write)


def as_changes(bench: Bench, files: list[Path]) -> list[Path]:
    """The first day whole, and then what each day changed. `gone` marks a row that went."""

    def write(day: int, file: Path, path: Path) -> None:
        today = rows_of(file)
        before = rows_of(files[day - 1]) if day else f"(FROM {today} LIMIT 0)"
        copy(
            f"""SELECT *, false AS gone FROM (FROM {today} EXCEPT ALL FROM {before})
                UNION ALL SELECT *, true FROM {before} ANTI JOIN {today} AS today USING (id)
                ORDER BY id""",
            path,
        )

    return derived(bench, files, "changes.0.csv", write)
