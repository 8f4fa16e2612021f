"""The driver of Varve's Spark jobs. The program holds this file, and gives it to spark-submit.

Executors run the program that is shipped with the job. Results go back to the process that
started the job as files in the working folder, each renamed into place when it is whole.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import IO, Any

from pyspark import SparkFiles, TaskContext
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession, functions

PR_SET_PDEATHSIG = 1
STORAGE_FAILED = 3
ERROR_RECORD = '{"_origin_error":'


@dataclass
class Program:
    """Varve, as an executor finds it."""

    name: str
    folder: str
    settings: dict[str, str]  # The text of each settings file. The first includes the others.
    variables: dict[str, str]  # What the settings take from the environment.
    files: list[str]
    attempts: int

    def settings_file(self) -> Path:
        """Where the job has it, if this machine shares that path; or else a copy."""
        name = next(iter(self.settings))
        if Path(self.folder, name).exists():
            return Path(self.folder, name)
        copy = Path(tempfile.mkdtemp(dir=SparkFiles.getRootDirectory())).resolve()
        for included, text in self.settings.items():
            if (path := (copy / included).resolve()).is_relative_to(copy):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, encoding="utf-8")
        return copy / name

    def start(self, arguments: list[str], errors: IO[bytes]) -> "subprocess.Popen[bytes]":
        def here(path: str) -> str:
            shipped = path in self.files and not Path(path).exists()
            return str(SparkFiles.get(Path(path).name)) if shipped else path

        settings = self.settings_file()
        where = ["-C", str(settings.parent), "--config", settings.name]
        prctl = ctypes.CDLL(None).prctl
        return subprocess.Popen(
            [SparkFiles.get(self.name), *where, *map(here, arguments)],
            env=os.environ | self.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGKILL),  # noqa: PLW1509
        )

    def lines(self, arguments: list[str], ending: dict[str, Any]) -> Iterator[str]:
        """The command's output. Raises, so that Spark tries again, where that may help."""
        with tempfile.TemporaryFile() as errors:
            with self.start(arguments, errors) as process:
                yield from (line.decode(errors="replace") for line in process.stdout or [])
            errors.seek(0)
            ending.update(status=process.returncode, errors=errors.read().decode(errors="replace"))
        context = TaskContext.get()
        last = context is None or context.attemptNumber() + 1 >= self.attempts
        if not last and not 0 <= process.returncode < STORAGE_FAILED:
            raise RuntimeError(ending)

    def run(self, arguments: list[str]) -> dict[str, Any]:
        result: dict[str, Any] = {}
        result["output"] = "".join(self.lines(arguments, result))
        return result

    def records(self, arguments: list[str]) -> Iterator[str]:
        ending: dict[str, Any] = {}
        yield from self.lines(arguments, ending)
        if ending["status"] != 0:
            raise RuntimeError(ending["errors"])


def write(name: str, lines: Iterable[str]) -> None:
    with Path("partial").open("w", encoding="utf-8") as file:
        file.writelines(line.rstrip("\n") + "\n" for line in lines)
    Path("partial").rename(name)


def rows(frame: DataFrame) -> Iterator[str]:
    options = {"ignoreNullFields": "false", "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX"}
    texts = frame.select(functions.to_json(functions.struct("*"), options))
    return (row[0] for row in texts.toLocalIterator(prefetchPartitions=True))


class MapReduce:
    """Writes a file for each task: its error records, and then its rows."""

    def __init__(self, spark: SparkSession, program: Program, work: dict[str, Any]) -> None:
        self.spark, self.program, self.work = spark, program, work
        self.mapped: dict[str, DataFrame | None] = {}

    def run(self) -> None:
        for number, task in enumerate(self.work["tasks"]):
            try:
                write(str(number), self.reduce(task) if isinstance(task, list) else self.map(task))
            except Exception as problem:
                known = isinstance(problem, PySparkException)
                cause = str(problem).split("RuntimeError: ")[-1].split("\n\tat ")[0].strip()
                failure = {"_origin_failure": cause.split(";\n")[0] if known else cause}
                write(str(number), [json.dumps(failure, separators=(",", ":"))])

    def map(self, line: str) -> Iterator[str]:
        program, command = self.program, [*self.work["command"], f"--print={line}"]
        texts = self.spark.sparkContext.parallelize([command], 1).flatMap(program.records).cache()
        yield from texts.filter(lambda text: text.startswith(ERROR_RECORD)).collect()
        records = texts.filter(lambda text: not text.startswith(ERROR_RECORD))
        frame = None
        if not records.isEmpty():
            self.spark.read.json(records).createOrReplaceTempView("input")
            frame = self.spark.sql(self.work["mapper"])
        if frame is not None and self.work["reducer"]:
            frame = frame.localCheckpoint()
        elif frame is not None:
            yield from rows(frame)
        self.mapped[line] = frame if self.work["reducer"] else None
        texts.unpersist()

    def reduce(self, lines: list[str]) -> Iterator[str]:
        for line in lines:
            if line not in self.mapped:
                list(self.map(line))
        frames = [frame for line in lines if (frame := self.mapped[line]) is not None]
        if frames:
            union = reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), frames)
            union.createOrReplaceTempView("mapped")
            yield from rows(self.spark.sql(self.work["reducer"]))


def end_with(parent: int) -> None:
    """The JVM is killed with the process that started it; this one would be left behind."""
    while Path(f"/proc/{parent}").exists():
        time.sleep(1)
    os.killpg(0, signal.SIGKILL)


def attempts_allowed(spark: SparkSession) -> int:
    master = spark.sparkContext.master
    if master == "local" or master.startswith("local["):
        return int(master.rstrip("]").partition(",")[2] or 1)
    return int(spark.sparkContext.getConf().get("spark.task.maxFailures") or 4)


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    threading.Thread(target=end_with, args=[job["parent"]], daemon=True).start()
    spark = SparkSession.builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
    for path in [job["program"], *job["files"]]:
        spark.sparkContext.addFile(Path(path).as_uri())
    program = Program(
        Path(job["program"]).name,
        job["folder"],
        job["settings"],
        {name: os.environ[name] for name in job["variables"]},
        job["files"],
        attempts_allowed(spark),
    )

    if commands := job["work"].get("commands"):
        results = spark.sparkContext.parallelize(commands, len(commands)).map(program.run).collect()
        write("results.json", [json.dumps(results)])
    else:
        MapReduce(spark, program, job["work"]).run()
    spark.stop()


if __name__ == "__main__":
    main()
