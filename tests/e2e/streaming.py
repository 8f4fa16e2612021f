"""Datasets for the stream connectors, and the servers that they read."""

import contextlib
import json
import signal

import pytest
from fake_aws import DYNAMODB_ARN, KINESIS_ARN, FakeAws
from project import NO_AWS, wait_until

APPEND = 'mode = "append"'
CHANGES = 'key = ["id"]\nmode = "changes"'


def dataset(p, source, read, manifest, write=None, name="d", **top):
    """Writes a dataset that feeds s/t, and returns its path."""
    path = p.folder / f"{name}.json"
    fields = {
        "datasetName": name,
        "readConnector": {"connectorDestination": source} | read,
        "writeConnector": {"connectorDestination": "LAKE", "table": "s/t"} | (write or {}),
        "manifestFile": manifest,
    }
    path.write_text(json.dumps({k: v for k, v in (fields | top).items() if v is not None}))
    return path


def shard_manifest(prefix, start, stop):
    return {
        f"{prefix}ReaderTaskStartFromCondition": start,
        f"{prefix}ReaderTaskStopCondition": stop,
        f"{prefix}ReaderTaskContinuousPollFrequency": "50ms",
    }


def kinesis(p, arn=KINESIS_ARN, start="Earliest", stop="StopWhenCaughtUp", **more):
    return dataset(p, "KINESIS", {"streamArn": arn}, shard_manifest("kinesis", start, stop), **more)


def dynamodb_stream(p, arn=DYNAMODB_ARN, start="Earliest", stop="StopWhenCaughtUp", **more):
    manifest = shard_manifest("dynamoDB", start, stop)
    return dataset(p, "DYNAMODBSTREAMS", {"streamArn": arn}, manifest, **more)


def scan(p, table="fake", segments=3, manifest=None, **more):
    manifest = {"numReaderTasks": segments} | (manifest or {})
    return dataset(p, "DYNAMODB", {"tableName": table}, manifest, **more)


def sqs(p, queue="fake", tasks=2, stop="DrainQueues", read=None, **more):
    manifest = {
        "sqsReaderTaskStopCondition": stop,
        "sqsReaderTaskStopAfterConsecutiveEmptyReceives": 1,
    }
    read = {"queueName": queue} | (read or {})
    return dataset(p, "SQS", read, manifest, computeEngine={"concurrency": tasks}, **more)


def item(key, value):
    return {"id": {"S": str(key)}, "v": {"N": str(value)}}


def landed(p, column="n"):
    """A column's numbers, in the order of landing."""
    query = f"FROM s.t__history SELECT {column}::INT ORDER BY _file, _record"
    return [number for (number,) in p.sql(query)]


def lake_files(p):
    return sorted(path for path in p.lake.glob("*/*/*/*/[!.]*"))


def wait_for_the_first_load(p, process):
    """A file lands before it loads, and until then the table has only its declared columns."""
    wait_until(lambda: p.sql("FROM varve.commits SELECT 1"), process)


@contextlib.contextmanager
def running(p, *args):
    """Runs a command beside the block, and insists that SIGTERM then ends it cleanly."""
    with p.start(*args) as process:
        try:
            yield process
            process.send_signal(signal.SIGTERM)
            process.out, process.err = process.communicate(timeout=120)
            assert process.returncode == 0, process.err
        finally:
            process.kill()


@pytest.fixture
def fake(p):
    with FakeAws() as server:
        p.env["AWS_ENDPOINT_URL"] = server.endpoint
        yield server


@pytest.fixture(scope="session")
def moto_endpoint():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def moto(p, moto_endpoint):
    """Gives boto3's client for a service. Tests share the server, so each names its own things."""
    import boto3

    p.env["AWS_ENDPOINT_URL"] = moto_endpoint
    return lambda service, region=NO_AWS["AWS_REGION"]: boto3.client(
        service,
        endpoint_url=moto_endpoint,
        region_name=region,
        aws_access_key_id=NO_AWS["AWS_ACCESS_KEY_ID"],
        aws_secret_access_key=NO_AWS["AWS_SECRET_ACCESS_KEY"],
    )
