"""Workloads that suit Varve less: other orders, more change, other formats, late days."""

import gzip
from collections.abc import Callable
from pathlib import Path

import duckdb
import workload
from compare import agree, peer_backfill, varve_backfill, varve_next
from harness import ROOT, Bench, Timing, timed, varve


def beside_polars(
    bench: Bench, name: str, files: list[Path], least: float, exclude: str = ""
) -> None:
    project = bench.project("shape", files)
    workload.write_config(project, exclude)
    options = ["--exclude", exclude] if exclude else []
    ours, polars = bench.medians(
        varve_backfill(project), peer_backfill(bench, "polars", files, *options)
    )
    agree(ours, polars)
    bench.speedup(f"{name}, times as fast as Polars", ours, polars, least)


def derived(
    bench: Bench, files: list[Path], name: str, write: Callable[[int, Path, Path], object]
) -> list[Path]:
    """The same days under another file name, each made once by write(day, file, new file)."""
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


def converted(bench: Bench, files: list[Path], name: str, select: str = "*") -> list[Path]:
    """In the format that `name` ends in, with other columns. `day` counts the files."""
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.sql("SET enable_progress_bar = false")

    def write(day: int, file: Path, path: Path) -> None:
        rows = f"SELECT {day} AS day, * FROM read_csv(?, columns = {workload.COLUMNS})"
        query = f"SELECT * EXCLUDE (day) FROM (SELECT {select} FROM ({rows}))"
        db.execute(f"COPY ({query}) TO '{path.as_posix().replace("'", "''")}'", [str(file)])

    return derived(bench, files, name, write)


def compressed(bench: Bench, files: list[Path]) -> None:
    def write(_day: int, file: Path, path: Path) -> None:
        path.write_bytes(gzip.compress(file.read_bytes(), compresslevel=1))

    paths = derived(bench, files, "gzip.0.csv.gz", write)
    plain, ours, inflate = bench.medians(
        varve_backfill(bench.project("plain", files)),
        varve_backfill(bench.project("gzip", paths)),
        lambda: timed(ROOT / "build/bench_inflate", *paths),
    )
    agree(ours, plain)
    allowed = Timing(plain.seconds + inflate.seconds)
    bench.cost("gzip, times the plain run plus ISA-L on all cores", ours, allowed, most=1)


def out_of_turn(bench: Bench, files: list[Path]) -> None:
    *backfill, next_day = files
    middle = backfill.pop(len(backfill) // 2)
    project = bench.project("gap", backfill)
    varve(project, "run")

    # The day's second version has another rating in one row of a hundred.
    select = "* REPLACE (if(id % 100 = 0, 'D', rating) AS rating)"
    mended = converted(bench, [backfill[len(backfill) // 3]], "mended.1.csv", select)
    ordinary, late, corrected = bench.medians(
        *(varve_next(project, added) for added in ([next_day], [middle], mended))
    )
    bench.cost("a late day in the middle, times an ordinary day", late, ordinary, most=3)
    bench.cost("a corrected day in the middle, times an ordinary day", corrected, ordinary, most=3)


def run(bench: Bench) -> None:
    files = bench.lake()
    few = files[: max(2, bench.days // 3)]
    out_of_turn(bench, files)
    beside_polars(bench, "the first load", files[:1], least=1)
    beside_polars(bench, "rows shuffled daily", bench.lake(0, bench.days, shuffle=True), least=5)
    beside_polars(bench, "20% daily churn", bench.lake(0, bench.days, churn=0.2), least=2)
    stamped = converted(bench, few, "stamped.0.csv", "*, 'run ' || day AS exported")
    beside_polars(bench, "an excluded column changes in every row", stamped, 1, "exported")
    compressed(bench, few)
    beside_polars(bench, "JSON Lines", converted(bench, few, "json.0.jsonl"), least=1)
    beside_polars(bench, "Parquet", converted(bench, few, "columnar.0.parquet"), least=1)
    extra = ", ".join(f"hash(isin, {i}) % 10000 AS extra{i}" for i in range(188))
    narrow = bench.lake(bench.rows // 10, len(few))
    wide = converted(bench, narrow, "wide.0.csv", f"*, {extra}")
    beside_polars(bench, "200 columns", wide, least=1)
