"""Each stream connector beside a boto3 loop that stores nothing, and 1,000 flushes in a row."""

import contextlib
import multiprocessing
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import boto3
from harness import ROOT, Bench, Timing, clocked, scalar, varve

sys.path.append(str(ROOT / "tests/e2e"))

import streaming  # noqa: E402
from fake_aws import DYNAMODB_ARN, KINESIS_ARN, FakeAws  # noqa: E402
from project import NO_AWS, Project  # noqa: E402

RECORDS = 100_000
MESSAGES = 20_000  # SQS gives ten a call.
SHARDS = [f"shardId-{n:020}" for n in range(2)]
FLUSHES = 1_000


def message(n: int) -> dict[str, Any]:
    return {"id": f"user-{n:08}", "v": n, "page": f"/articles/{n % 997}", "text": "lorem " * 20}


def item(n: int) -> dict[str, Any]:
    return {k: {"N" if k == "v" else "S": str(v)} for k, v in message(n).items()}


def fill(fake: FakeAws, service: str) -> None:
    for shard in SHARDS:
        fake.stream.add(shard)
    for n in range(MESSAGES if service == "sqs" else RECORDS):
        if service == "sqs":
            fake.queue.send(message(n))
        elif service == "kinesis":
            fake.stream.put(SHARDS[n % 2], message(n))
        elif service == "dynamodbstreams":
            fake.stream.change(SHARDS[n % 2], "INSERT", item(n))
        else:
            fake.table.items.append(item(n))


@contextlib.contextmanager
def serving(fake: FakeAws) -> Iterator[None]:
    """From a copy in another process, so that it does not share the peer's interpreter."""
    server = multiprocessing.get_context("fork").Process(target=fake.serve_forever)
    server.start()
    try:
        yield
    finally:
        server.kill()
        server.join()


def read_queue(client: Any) -> int:
    url, count = client.get_queue_url(QueueName="fake")["QueueUrl"], 0
    while got := client.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages"):
        entries = [{"Id": str(i), "ReceiptHandle": m["ReceiptHandle"]} for i, m in enumerate(got)]
        client.delete_message_batch(QueueUrl=url, Entries=entries)
        count += len(got)
    return count


def read_shards(client: Any, **stream: str) -> int:
    count = 0
    for shard in SHARDS:
        start = client.get_shard_iterator(ShardId=shard, ShardIteratorType="TRIM_HORIZON", **stream)
        iterator = start["ShardIterator"]
        while (page := client.get_records(ShardIterator=iterator))["Records"]:
            iterator = page["NextShardIterator"]
            count += len(page["Records"])
    return count


def read_table(client: Any) -> int:
    return sum(len(p["Items"]) for p in client.get_paginator("scan").paginate(TableName="fake"))


def race(
    bench: Bench,
    service: str,
    table: str,
    dataset: Callable[[Project], Path],
    loop: Callable[[Any], int],
) -> None:
    fake = FakeAws()
    fill(fake, service)
    env = NO_AWS | {"AWS_ENDPOINT_URL": fake.endpoint}
    counts = set()

    def ours() -> Timing:
        project = Project(bench.scratch("streams"))
        project.configure(table)
        with serving(fake):
            timing = varve(project.folder, "ingest", dataset(project), env=env)
        counts.add(int(scalar(project.folder, "SELECT count(*) FROM s.t")))
        return timing

    def peer() -> Timing:
        keys = env["AWS_ACCESS_KEY_ID"], env["AWS_SECRET_ACCESS_KEY"]
        session = boto3.Session(*keys, region_name=env["AWS_REGION"])
        client = session.client(service, endpoint_url=fake.endpoint)
        with serving(fake):
            return clocked(lambda: counts.add(loop(client)))

    name = f"{service}, landed and loaded, times as fast as boto3"
    bench.speedup(name, bench.median(ours), bench.median(peer), least=1)
    fake.server_close()
    if len(counts) != 1:
        sys.exit(f"{service}: the readers disagree: {counts}")


def resident_mb(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024


def flushes(bench: Bench) -> None:
    """A flush is timed from the request that gets its records to the report of their load."""
    project = Project(bench.scratch("streams"))
    project.configure(streaming.CHANGES)
    seconds: list[float] = []
    memory: list[float] = []
    asked: list[float] = []
    with FakeAws() as fake:
        project.env["AWS_ENDPOINT_URL"] = fake.endpoint
        fake.stream.add("a")
        manifest = streaming.shard_manifest("kinesis", "Earliest", "Continuous")
        manifest["kinesisReaderTaskContinuousPollFrequency"] = "5ms"
        read = {"streamArn": KINESIS_ARN}
        path = streaming.dataset(project, "KINESIS", read, manifest, {"flushBytes": 1})

        def give_records(action: str) -> None:
            if action == "GetRecords" and len(asked) == len(seconds) < FLUSHES:
                for n in range(100):
                    fake.stream.put(
                        "a", message((len(asked) * 100 + n) % 5_000) | {"v": len(asked)}
                    )
                asked.append(time.perf_counter())

        fake.before = give_records
        with streaming.running(project, "ingest", path) as process:
            for line in process.stderr:
                if "loaded" not in line:
                    continue
                seconds.append(time.perf_counter() - asked[-1])
                if len(seconds) in (100, FLUSHES):
                    memory.append(resident_mb(process.pid))
                if len(seconds) == FLUSHES:
                    break
    first, last = (Timing(statistics.mean(part)) for part in (seconds[:100], seconds[-100:]))
    bench.cost("flushes, the last hundred times the first", last, first, most=1.5)
    note = f"{memory[1]:.0f} MB against {memory[0]:.0f} MB"
    bench.figure("flushes, memory at the end", memory[1] / memory[0], "x", most=1.5, note=note)


def run(bench: Bench) -> None:
    append, changes = streaming.APPEND, streaming.CHANGES
    race(bench, "sqs", append, streaming.sqs, read_queue)
    race(
        bench, "kinesis", append, streaming.kinesis, lambda c: read_shards(c, StreamARN=KINESIS_ARN)
    )
    race(
        bench,
        "dynamodbstreams",
        changes,
        streaming.dynamodb_stream,
        lambda client: read_shards(client, StreamArn=DYNAMODB_ARN),
    )
    race(bench, "dynamodb", 'key = ["id"]', streaming.scan, read_table)
    flushes(bench)
