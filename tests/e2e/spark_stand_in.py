"""Takes the place of spark-submit for jobs that are lists of commands, with no JVM to wait for."""

import json
import subprocess
import sys
from pathlib import Path


def install(p, ranges=3):
    """Gives the options that split a project's loads. Each job adds a line to its `jobs` file."""
    program = p.folder / "spark/bin/spark-submit"
    program.parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{__file__}"\n')
    program.chmod(0o755)
    p.env["SPARK_HOME"] = str(program.parents[1])
    return ["--engine", "spark", "--split", ranges]


if __name__ == "__main__":
    job = json.loads(Path("job.json").read_text())
    results = []
    for command in job["work"]["commands"]:
        words = [job["program"], "-C", job["folder"], *command]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        results.append({"status": done.returncode, "output": done.stdout, "errors": done.stderr})
    with Path(job["folder"], "jobs").open("a") as jobs:
        print(len(results), file=jobs)
    Path("partial").write_text(json.dumps(results))
    Path("partial").rename("results.json")
