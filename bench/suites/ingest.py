"""Manifest datasets: planning a long manifest, many small files, and Common Crawl's WARC."""

import gzip
import json
import os
import random
import sys
from pathlib import Path

from harness import VARVE, Bench, Timing, clocked, fresh, scalar, timed, varve

FILES = 80_000
RECORDS = 5
PAGES = 2_000

DUCKDB_COPY = '''import duckdb, sys, time
folder, manifest, out = sys.argv[1:]
duckdb.execute("SET enable_progress_bar = false; SET autoinstall_known_extensions = false")
start = time.perf_counter()
duckdb.execute(f"""
    SET VARIABLE files = (FROM read_csv('{manifest}', header = false) t(key)
                          SELECT list('{folder}/' || key));
    COPY (FROM read_json(getvariable('files'), format = 'newline_delimited')) TO '{out}'""")
print(time.perf_counter() - start)
'''


def project(bench: Bench, inbox: Path, manifest: Path) -> Path:
    folder = bench.scratch("ingest")
    (folder / "varve.toml").write_text(
        'lake = "lake"\nhistory = "history"\n[tables."s/t"]\nmode = "append"\n'
    )
    dataset = {
        "datasetName": "bench",
        "readConnector": {"connectorDestination": "LOCAL", "directory": str(inbox)},
        "writeConnector": {"connectorDestination": "LAKE", "table": "s/t"},
        "manifestFile": {"manifestFileS3Uri": str(manifest)},
    }
    (folder / "d.json").write_text(json.dumps(dataset))
    return folder


def planning(bench: Bench) -> None:
    folder = bench.scratch("manifest")
    stem = (
        "crawl-data/CC-MAIN-2024-22/segments/1715971057216.39/" * 5 + "warc/CC-MAIN-20240517233122-"
    )
    for name, count in (("long", FILES), ("short", 1)):
        (folder / name).write_text("".join(f"{stem}{n:010}.warc.gz\n" for n in range(count)))

    def plan(name: str) -> Timing:
        place = project(bench, folder, folder / name)
        return bench.median(lambda: varve(place, "ingest", "d.json", "--plan"))

    ours = Timing(plan("long").seconds - plan("short").seconds)
    python = bench.median(lambda: clocked(lambda: (folder / "long").read_text().splitlines()))
    bench.cost("plan 80,000 lines, times Python's read and split", ours, python, most=3)


def small_files(bench: Bench) -> None:
    inbox = bench.folder / "inbox-small"
    keys = [f"{n // 1000:02}/{n:05}.jsonl" for n in range(FILES)]
    if not (inbox / str(FILES)).exists():
        fresh(inbox)
        for n, key in enumerate(keys):
            (inbox / key).parent.mkdir(exist_ok=True)
            rows = ({"id": n * RECORDS + i, "path": f"/p/{n}", "ms": i} for i in range(RECORDS))
            (inbox / key).write_text("".join(json.dumps(row) + "\n" for row in rows))
        for count in (FILES // 10, FILES):
            (inbox / str(count)).write_text("\n".join(keys[:count]))

    def ingest(count: int) -> Timing:
        folder = project(bench, inbox, inbox / str(count))
        timing = varve(folder, "ingest", "d.json")
        if scalar(folder, "SELECT count(*) FROM s.t") != str(count * RECORDS):
            sys.exit("the table does not hold every record once")
        return Timing(timing.seconds, timing.peak_mb, str(len(list(folder.glob("lake/**/t.*")))))

    def duckdb() -> Timing:
        out = bench.scratch("duckdb") / "out.parquet"
        return Timing(
            float(timed(sys.executable, "-c", DUCKDB_COPY, inbox, inbox / str(FILES), out).out)
        )

    few, ours = bench.median(lambda: ingest(FILES // 10)), bench.median(lambda: ingest(FILES))
    bench.speedup("80,000 files, times as fast as DuckDB", ours, bench.median(duckdb), least=1)
    bench.cost("80,000 files, times 8,000", ours, few, most=12)
    bench.figure("80,000 files, peak memory", ours.peak_mb, "MB", most=500)
    bench.figure("80,000 files, lake files", int(ours.out), "", most=300)


def write_warc(path: Path) -> None:
    """Pages of about 70 KB that compress about five times, a gzip member to each record."""
    chance = random.Random(1)
    words = [chance.randbytes(chance.randint(2, 5)).hex() for _ in range(3000)]
    tags = [f'<div class="{word}"><a href="/wiki/{word}">' for word in words[:60]]
    with path.open("wb") as file:
        for n in range(PAGES):
            html = "".join(
                f"{tag}{word}</a></div>\n"
                for tag, word in zip(
                    chance.choices(tags, k=1200), chance.choices(words, k=1200), strict=True
                )
            )
            reply = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{html}"
            for kind, block in (("request", "GET /"), ("response", reply), ("metadata", "ms: 1")):
                head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: http://example.com/{n}"
                record = f"{head}\r\nContent-Length: {len(block)}\r\n\r\n{block}\r\n\r\n"
                file.write(gzip.compress(record.encode(), 6))


def warc(bench: Bench) -> None:
    inbox = bench.folder / "inbox-warc"
    if not (inbox / "manifest").exists():
        write_warc(fresh(inbox) / "pages.warc.gz")
        (inbox / "manifest").write_text("pages.warc.gz")
    one_core = ("taskset", "-c", str(min(os.sched_getaffinity(0))))

    def ingest() -> Timing:
        folder = project(bench, inbox, inbox / "manifest")
        timing = timed(*one_core, VARVE, "-C", folder, "ingest", "d.json")
        if scalar(folder, "SELECT count(*) FROM s.t") != str(PAGES):
            sys.exit("the table does not hold every page once")
        return timing

    inflate = ("sh", "-c", 'exec gzip -dc "$0" > /dev/null', inbox / "pages.warc.gz")
    peer = bench.median(lambda: timed(*one_core, *inflate))
    bench.cost("WARC on one core, times gzip -dc", bench.median(ingest), peer, most=1.5)


def run(bench: Bench) -> None:
    planning(bench)
    small_files(bench)
    warc(bench)
