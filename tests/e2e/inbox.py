"""A project with an inbox, and datasets that read it. conftest.py offers its fixtures."""

import json
import shutil

import pytest
from project import ROOT, Project


def lines(ids, **more):
    return "".join(json.dumps({"id": i} | more) + "\n" for i in ids)


class Inbox(Project):
    """Its table s/t is in append mode, and its dataset D is the file d.json."""

    def __init__(self, folder):
        super().__init__(folder)
        self.inbox = self.folder / "inbox"
        self.inbox.mkdir()
        self.configure('mode = "append"')

    def put(self, key, content):
        path = self.inbox / key
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return key

    def dataset(self, keys, read=None, write=None, file="d.json", **top):
        dataset = {
            "datasetName": "D",
            "readConnector": {"connectorDestination": "LOCAL", "directory": "inbox"} | (read or {}),
            "writeConnector": {"connectorDestination": "LAKE", "table": "s/t", "date": "2020-01-01"}
            | (write or {}),
            "manifestFile": {"fileContents": keys if isinstance(keys, str) else "\n".join(keys)},
        }
        (self.folder / file).write_text(json.dumps(dataset | top))

    def many_files(self, files, records):
        """Ids from 0, in that order."""
        return [
            self.put(f"{n}.jsonl", lines(range(n * records, (n + 1) * records)))
            for n in range(files)
        ]

    def ingest(self, *args, status=0):
        return self.varve("ingest", "d.json", *args, status=status).stderr

    def tasks(self, *fields):
        tasks = json.loads(self.varve("tasks", "--json").stdout)["tasks"]
        return [tuple(task[field] for field in fields) for task in tasks]

    def errors(self, *fields):
        records = map(json.loads, self.varve("tasks", "--errors").stdout.splitlines())
        return [tuple(record.get(field) for field in fields) for record in records]

    def ids(self):
        return [row[0] for row in self.sql("FROM s.t SELECT id::int AS n ORDER BY n")]

    def landed(self):
        return sorted(path for path in self.lake.rglob("*") if path.is_file())


@pytest.fixture
def d(tmp_path):
    return Inbox(tmp_path)


@pytest.fixture
def examples(tmp_path):
    project = Project(tmp_path)
    made = shutil.ignore_patterns("lake", "history")
    shutil.copytree(ROOT / "examples/datasets", tmp_path, dirs_exist_ok=True, ignore=made)
    return project
