"""Workloads that suit Varve less: other formats, keys and widths, and late days."""

import gzip
from pathlib import Path

import workload
from compare import agree, beside_polars, varve_backfill, varve_next
from harness import ROOT, Bench, Timing, timed, varve
from variants import converted, derived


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
    compressed(bench, few)

    stamped = converted(bench, few, "stamped.0.csv", "*, 'run ' || day AS exported")
    excluded = workload.KEY + '\nexclude = ["exported"]'
    beside_polars(bench, "an excluded column that changes", stamped, 1, excluded, ["polars"])
    beside_polars(bench, "JSON Lines", converted(bench, few, "json.0.jsonl"), 1, jobs=["polars"])

    # These are tried where a fifth of the rows change daily, so that parsing counts.
    churning = bench.lake(0, len(few), churn=0.2)
    coded = converted(bench, churning, "coded.0.csv", "*, 'desk-' || id % 97 AS book")
    beside_polars(bench, "a key of three texts", coded, 1, 'key = ["book", "isin", "issuer"]')
    narrow = bench.lake(bench.rows // 10, len(few), churn=0.2)
    extra = ", ".join(f"hash(isin, {i}) % 10000 AS extra{i}" for i in range(188))
    typed = workload.KEY + "".join(f'\ncolumns.extra{i} = "bigint"' for i in range(0, 188, 2))
    wide = converted(bench, narrow, "wide.0.csv", f"*, {extra}")
    beside_polars(bench, "200 columns", wide, 1, typed)
    words = "list_transform(range(150), lambda i: hex(hash(isin, i) % 50000))"
    prose = converted(bench, narrow, "prose.0.csv", f"*, array_to_string({words}, ', ') AS terms")
    beside_polars(bench, "a text of 900 bytes", prose, 1)
