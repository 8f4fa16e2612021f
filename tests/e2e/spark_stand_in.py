"""Takes the place of spark-submit for jobs that are lists of commands, with no JVM to wait for."""

import itertools
import json
import os
import random
import struct
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path


def install(p, ranges=3):
    """Gives the options that split a project's loads. Each step adds a line to its `jobs` file."""
    program = p.folder / "spark/bin/spark-submit"
    program.parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{__file__}"\n')
    program.chmod(0o755)
    p.env["SPARK_HOME"] = str(program.parents[1])
    return ["--engine", "spark", "--split", ranges]


def take_frames(output, ranges, frames):
    """Sorts a piece's frames by range, and gives what follows them."""
    at = 0
    while at < len(output):
        target, size = struct.unpack_from("=II", output, at)
        at += 8 + size
        if target == ranges:
            break
        frames[target].append(output[at - size : at])
    return output[at:]


def run(job, step, frames):
    for number, command in enumerate(step["commands"]):
        with tempfile.TemporaryFile() as spool:
            if "head" in step:
                # A shuffle keeps no order.
                random.Random(number).shuffle(frames[number])
                spool.writelines([step["head"].encode(), *frames[number]])
                spool.flush()
            words = [job["program"], "-C", job["folder"], *command]
            done = subprocess.run(words, stdin=spool, capture_output=True, check=False)
        said = take_frames(done.stdout, step["ranges"], frames) if "ranges" in step else done.stdout
        yield {"status": done.returncode, "output": said.decode(), "errors": done.stderr.decode()}


def main():
    job = json.loads(Path("job.json").read_text())
    frames = defaultdict(list)
    for number in itertools.count():
        while not (path := Path(f"step-{number}")).exists():
            # As the real driver does, it ends if Varve was killed.
            if os.getppid() != job["parent"]:
                return
            time.sleep(0.005)
        if not (step := json.loads(path.read_text())):
            return
        if "ranges" in step:
            frames.clear()
        results = list(run(job, step, frames))
        with Path(job["folder"], "jobs").open("a") as jobs:
            print("pieces" if "ranges" in step else "ranges", len(results), file=jobs)
        Path("partial").write_text(json.dumps(results))
        Path("partial").rename(f"results-{number}")


if __name__ == "__main__":
    main()
