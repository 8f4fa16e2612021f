"""The backfill from MinIO beside a download, and an idle run beside `find`."""

import datetime as dt
import importlib
import os
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import workload
from harness import ROOT, Bench, Timing, clocked, scalar, timed, varve

IDLE_TABLES = 100
IDLE_DAYS = 1_000


def download(url: str) -> None:
    """Reads and drops the bytes: writing them to disk would only flatter Varve."""
    piece = bytearray(1 << 20)
    with urllib.request.urlopen(url) as reply:
        while reply.readinto(piece):
            pass


def backfill_from_minio(bench: Bench) -> None:
    sys.path.append(str(ROOT / "tests/e2e"))
    bucket = importlib.import_module("on_s3").Bucket()
    files = bench.lake()[:-1]
    urls = []
    for file in files:
        key = "/".join(["lake", *file.parts[-5:]])
        bucket.put(key, file.read_bytes())
        where = {"Bucket": bucket.name, "Key": key}
        urls.append(bucket.client.generate_presigned_url("get_object", where))

    def download_all() -> None:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(download, urls))

    def from_minio() -> Timing:
        project = bench.scratch("minio")
        workload.write_config(project)
        config = project / "varve.toml"
        text = config.read_text().replace('"lake"', f'"{bucket.url}/lake"')
        config.write_text(text.replace('"history"', f'"{bucket.url}/{os.urandom(4).hex()}"'))
        return varve(project, "run", env=bucket.server.env)

    local = bench.median(lambda: varve(bench.project("local", files), "run"))
    fetched = bench.median(lambda: clocked(download_all))
    remote = bench.median(from_minio)
    base = Timing(local.seconds + fetched.seconds)
    bench.cost("backfill on MinIO, to a download plus the local run", remote, base, most=1.5)
    bench.figure("backfill on MinIO, peak memory", remote.peak_mb, "MB")


def write_small_files(project: Path) -> None:
    for day in range(IDLE_DAYS):
        folder = project / f"lake/s/{workload.FIRST_DAY + dt.timedelta(day):%Y/%m/%d}"
        folder.mkdir(parents=True)
        for table in range(IDLE_TABLES):
            (folder / f"t{table}.0.csv").write_text("id,v\n1,a\n")
    tables = "".join(f'[tables."s/t{n}"]\nkey = ["id"]\n' for n in range(IDLE_TABLES))
    (project / "varve.toml").write_text(f'lake = "lake"\nhistory = "history"\n{tables}')


def idle_run(bench: Bench) -> None:
    project = bench.scratch("idle")
    write_small_files(project)
    varve(project, "run")
    found = bench.median(lambda: timed("find", project / "lake", "-printf", "%s %T@\n"))
    idle = bench.median(lambda: varve(project, "run"))
    assert scalar(project, "SELECT count(*) FROM varve.commits") == str(IDLE_TABLES)
    bench.cost(f"idle run over {IDLE_TABLES * IDLE_DAYS:,} files, to find", idle, found, most=3)


def run(bench: Bench) -> None:
    idle_run(bench)
    backfill_from_minio(bench)
