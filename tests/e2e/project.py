"""A folder with a varve.toml and a lake, and the built program to drive it from outside."""

import csv
import datetime as dt
import io
import json
import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VARVE = Path(os.environ.get("VARVE", ROOT / "build/varve")).resolve()

# Nothing listens on port 9: a test that needs AWS points these at a server that it starts.
NO_AWS = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "varve-test",
    "AWS_SECRET_ACCESS_KEY": "varve-test",
    "AWS_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
}


def day(n):
    """Day 1 is 2020-01-01."""
    return (dt.date(2019, 12, 31) + dt.timedelta(days=n)).isoformat()


def csv_text(header, rows):
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)
    return text.getvalue()


def in_order(rows):
    """Sorted, even where some values are None."""
    return sorted(rows, key=lambda row: [(value is None, str(value)) for value in row])


def wait_until(condition, process=None, seconds=120):
    """Fails at once if `process` ends first."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert process is None or process.poll() is None, process.communicate()
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.02)
    return result


class Project:
    """Its table is s/t, keyed by `id`, until it is configured otherwise."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.lake = self.folder / "lake"
        self.lake.mkdir(parents=True, exist_ok=True)
        self.env = dict(NO_AWS)
        self.configure()

    def configure(self, table='key = ["id"]', top='lake = "lake"\nhistory = "history"'):
        (self.folder / "varve.toml").write_text(f'{top}\n[tables."s/t"]\n{table}\n')

    def deliver(self, n, content, name="t.0.csv", source="s"):
        """Puts a file in the folder of day n."""
        path = self.lake / source / day(n).replace("-", "/") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def start(self, *args, **popen):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [VARVE, "-C", self.folder, *map(str, args)]
        return subprocess.Popen(
            command, env=os.environ | self.env, **(pipes | {"encoding": "utf-8"} | popen)
        )

    def varve(self, *args, status=0, stdin=None, timeout=240):
        """Runs a command to its end. `status` is the exit status to insist on; None for any."""
        with self.start(*args) as process:
            try:
                out, err = process.communicate(stdin, timeout)
            finally:
                process.kill()
        assert status is None or process.returncode == status, (args, process.returncode, err)
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def run(self, *args, status=0):
        """`varve run`; returns what it said."""
        return self.varve("run", *args, status=status).stderr

    def sql(self, query, *args):
        lines = self.varve("sql", query, "--format", "jsonl", *args).stdout.split("\n")
        return [tuple(json.loads(line).values()) for line in lines if line]

    def rows(self, columns="id, v", *args):
        return in_order(self.sql(f"FROM s.t SELECT {columns}", *args))

    def history(self, columns="id, v", *args):
        """Each version, followed by the days that it starts and ends on."""
        days = "strftime(_valid_from, '%Y-%m-%d') AS a, strftime(_valid_to, '%Y-%m-%d') AS z"
        return in_order(self.sql(f"FROM s.t__history SELECT {columns}, {days}", *args))

    def last_commit(self):
        latest = "strftime(max(system_time), '%Y-%m-%dT%H:%M:%S.%fZ')"
        return self.sql(f"FROM varve.commits SELECT {latest} AS latest")[0][0]
