"""Each connector, killed between any two of read, land, checkpoint and acknowledge."""

import itertools
import os
import time

import pytest
from streaming import APPEND, dynamodb_stream, item, kinesis, landed, scan, sqs

COUNT = 240
OFTEN = {"flushBytes": 1500, "flushInterval": "5ms"}


def fill_shards(fake, put):
    fake.stream.page = 6
    fake.stream.add("0")
    for n in range(COUNT):
        if n % 80 == 79:
            fake.stream.add(str(n // 80 + 1), str(n // 80))
        put(list(fake.stream.shards)[-1], n)


def from_kinesis(p, fake):
    fill_shards(fake, lambda shard, n: fake.stream.put(shard, {"v": n}))
    return kinesis(p, write=OFTEN)


def from_dynamodb_stream(p, fake):
    fill_shards(fake, lambda shard, n: fake.stream.change(shard, "MODIFY", item("a", n)))
    return dynamodb_stream(p, write=OFTEN)


def from_scan(p, fake):
    fake.table.page = 6
    fake.table.items = [item(n, n) for n in range(COUNT)]
    return scan(p, write=OFTEN)


def from_snapshot_scan(p, fake):
    p.configure('key = ["id"]')
    return from_scan(p, fake)


def from_queue(p, fake):
    for n in range(COUNT):
        fake.queue.send({"v": n})
    return sqs(p, write=OFTEN)


def from_fifo_queue(p, fake):
    for n in range(COUNT):
        fake.queue.send({"v": n}, group="g")
    return sqs(p, "fake.fifo", write=OFTEN)


def files_in(folder):
    return {os.path.join(root, name) for root, _, names in os.walk(folder) for name in names}


def kill_at_call(p, fake, path, action, number):
    """As the service gets the nth such request: a read, or an acknowledgement."""
    calls = itertools.count(1)

    def before(called):
        if called in action and next(calls) == number:
            process.kill()

    with fake.lock:
        process = p.start("ingest", path)
        fake.before = before
    process.communicate()
    fake.before = lambda action: None
    return process.returncode


def kill_at_write(p, path, folder, number):
    """As soon as the nth new file is there: staged rows, a checkpoint, or a lake file."""
    seen = files_in(p.folder / folder)
    with p.start("ingest", path) as process:
        while process.poll() is None:
            new = files_in(p.folder / folder) - seen
            if len([name for name in new if "/." not in name]) >= number:
                process.kill()
            time.sleep(0.0005)
    return process.returncode


@pytest.mark.parametrize(
    "source, ordered",
    [
        (from_kinesis, True),
        (from_dynamodb_stream, True),
        (from_fifo_queue, True),
        (from_queue, False),
        (from_scan, False),
        (from_snapshot_scan, False),
    ],
)
def test_each_record_is_there_once_and_in_order(p, fake, source, ordered):
    p.configure(APPEND)
    path = source(p, fake)
    reads = ("GetRecords", "ReceiveMessage", "Scan")
    statuses = []
    for number in 1, 2, 3:
        for kill in (
            lambda n: kill_at_call(p, fake, path, reads, 2 * n),
            lambda n: kill_at_write(p, path, "history/_ingest/staged", n),
            lambda n: kill_at_write(p, path, "history/_ingest/ledgers", n + 1),
            lambda n: kill_at_write(p, path, "lake", 1),
            lambda n: kill_at_call(p, fake, path, ("DeleteMessageBatch",), n) if fake.queue else 0,
        ):
            statuses.append(kill(number))
            with fake.lock:
                fake.queue.release()
    assert set(statuses) <= {0, -9} and statuses.count(-9) >= 3
    p.varve("ingest", path)
    numbers = landed(p, "v")
    assert (numbers if ordered else sorted(numbers)) == list(range(COUNT))
    assert len(fake.queue) == 0


@pytest.mark.parametrize("source", [from_kinesis, from_fifo_queue])
def test_two_processes_on_one_dataset_land_nothing_twice(p, fake, source):
    p.configure(APPEND)
    path = source(p, fake)
    with p.start("ingest", path) as other:
        p.varve("ingest", path)
        said = other.communicate()
    assert other.returncode == 0, said
    assert landed(p, "v") == list(range(COUNT))
