"""Kinesis, and what it shares with DynamoDB Streams."""

import hashlib
import json
import time

import pytest
from fake_aws import KINESIS_ARN, Refusal, Stream
from project import wait_until
from streaming import APPEND, CHANGES, kinesis, lake_files, landed, running, wait_for_the_first_load


@pytest.fixture(autouse=True)
def append_table(p):
    p.configure(APPEND)


def put(fake, shard, numbers):
    for n in numbers:
        fake.stream.put(shard, {"n": n})


def aggregate(*payloads, keys=None, hash_key=None):
    """Each record has its own partition key, and the first may have an explicit hash key."""

    def sized(number, content):
        return bytes([number << 3 | 2, len(content)]) + content

    message = b"".join(sized(1, key) for key in keys or [b"inner"] * len(payloads))
    message += sized(2, str(hash_key).encode()) if hash_key else b""
    for i, payload in enumerate(payloads):
        explicit = b"\x10\x00" if hash_key and i == 0 else b""
        message += sized(3, bytes([8, i]) + explicit + sized(3, payload))
    return b"\xf3\x89\x9a\xc2" + message + hashlib.md5(message).digest()


def test_every_shard_is_read_and_a_second_ingest_goes_on(p, moto):
    client = moto("kinesis", "eu-west-1")
    client.create_stream(StreamName="clicks", ShardCount=3)
    arn = client.describe_stream(StreamName="clicks")["StreamDescription"]["StreamARN"]
    for numbers in range(20), range(20, 30), []:
        for n in numbers:
            client.put_record(StreamName="clicks", Data=json.dumps({"n": n}), PartitionKey=f"k{n}")
        p.varve("ingest", kinesis(p, arn))
    assert sorted(landed(p)) == list(range(30))
    assert len(lake_files(p)) <= 6
    assert p.sql("FROM varve.tasks SELECT state") == [("COMPLETED",)] * 3
    assert p.sql(
        "FROM s.t SELECT count(DISTINCT _origin_id), count(DISTINCT _origin_uri),"
        " count(_origin_offset), count(*) FILTER (_origin_key = 'k' || n),"
        " count(*) FILTER (_origin_time > now() - INTERVAL 1 HOUR)"
    ) == [(30, 3, 30, 30, 30)]


def test_parents_are_finished_before_their_children(p, fake):
    stream = fake.stream
    stream.page = 2
    stream.add("a")
    put(fake, "a", range(5))
    p.varve("ingest", kinesis(p))
    put(fake, "a", range(5, 10))
    stream.add("b", "a")
    stream.add("c", "a")
    put(fake, "b", range(10, 30))
    stream.add("d", "c", "b")
    put(fake, "d", range(30, 35))
    p.varve("ingest", kinesis(p))
    assert landed(p) == list(range(35))


def test_empty_pages_throttling_and_expiry_lose_and_repeat_nothing(p, fake):
    fake.stream.page, fake.stream.empty_pages = 3, 2
    fake.stream.add("a")
    put(fake, "a", range(30))
    faults = {7: "ExpiredIteratorException", 11: "ProvisionedThroughputExceededException"}

    def before(action):
        if action == "GetRecords" and (fault := faults.get(fake.calls[action] % 13)):
            raise Refusal(fault)

    fake.before = before
    p.varve("ingest", kinesis(p))
    assert landed(p) == list(range(30))


def test_aggregates_are_unpacked_and_other_bytes_become_error_records(p, fake):
    fake.stream.add("a")
    fake.stream.put("a", aggregate(b'{"n": 0}', b'{"n": 1}'))
    fake.stream.put("a", aggregate(b'{"n": 9}')[:-1] + b"?")
    fake.stream.put("a", b"[1, 2]")
    fake.stream.put("a", b'{\n  "n": 2,\n  "more": true\n}')
    p.varve("ingest", kinesis(p), status=1)
    assert p.rows("n, _origin_key, more") == [
        ("0", "inner", None),
        ("1", "inner", None),
        ("2", "k", "true"),
    ]
    assert p.sql("FROM varve.tasks SELECT records, error_records") == [(3, 2)]


def test_an_aggregates_records_land_once_across_a_reshard(p, fake):
    # amazon-kinesis-producer's retrier.cc sends again what went to the wrong shard, and
    # amazon-kinesis-client's AggregatorUtil.java tells that by the hash key.
    half, low, high = 2**127, b"a", b"b"
    assert hashlib.md5(low).digest()[0] < 128 <= hashlib.md5(high).digest()[0]
    fake.stream.add("old")
    fake.stream.add("low", "old", hash_keys=range(half))
    fake.stream.add("high", "old", hash_keys=range(half, 2 * half))
    one, two, three = (json.dumps({"n": n}).encode() for n in (1, 2, 3))
    fake.stream.put("low", aggregate(one, two, three, keys=[low, low, high], hash_key=half))
    fake.stream.put("high", aggregate(one, three, keys=[low, high], hash_key=half))
    assert "wrong-shard" in p.varve("ingest", kinesis(p)).stderr
    assert sorted(landed(p)) == [1, 2, 3]
    assert p.sql("FROM varve.tasks SELECT sum(skipped)::INT") == [(2,)]


@pytest.mark.parametrize("release", ["this", "first"])
def test_a_stream_that_is_made_again_is_another_stream(p, fake, release):
    # Kinesis' API reference, StreamDescriptionSummary: only StreamCreationTimestamp differs.
    fake.stream.add("a")
    put(fake, "a", range(3))
    p.varve("ingest", kinesis(p))
    for entry in p.folder.glob("history/_ingest/ledgers/d/*/*.json") if release == "first" else ():
        entry.write_text(entry.read_text().replace("created", "unknown"))
    p.varve("ingest", kinesis(p), "--plan")
    fake.stream = Stream()
    fake.stream.created = time.time() + 5
    fake.stream.add("a")
    put(fake, "a", range(3, 8))
    assert "made again" in p.varve("ingest", kinesis(p), status=2).stderr
    p.varve("ingest", kinesis(p, name="e"))
    assert sorted(landed(p)) == list(range(8))


def test_a_stream_is_read_without_the_right_to_describe_it(p, fake):
    def before(action):
        if action == "DescribeStreamSummary":
            raise Refusal("AccessDeniedException")

    fake.before = before
    fake.stream.add("a")
    put(fake, "a", [1])
    assert "goes unnoticed" in p.varve("ingest", kinesis(p)).stderr
    assert landed(p) == [1]


def test_latest_keeps_its_start_although_nothing_was_read(p, fake):
    fake.stream.add("a")
    fake.stream.add("b", "a")
    put(fake, "b", [-1])
    p.varve("ingest", kinesis(p, start="Latest"))
    put(fake, "b", [0])
    fake.stream.add("c", "b")
    put(fake, "c", [1])
    p.varve("ingest", kinesis(p, start="Latest"))
    assert landed(p) == [0, 1]


@pytest.mark.parametrize("loss", ["trimmed", "expired shard"])
def test_data_lost_to_retention_is_reported_once_and_the_rest_is_read(p, fake, loss):
    fake.stream.add("a")
    put(fake, "a", [0])
    p.varve("ingest", kinesis(p))
    put(fake, "a", [1, 2])
    if loss == "trimmed":
        put(fake, "a", [3])
        fake.stream.trim("a", 3)
    else:
        fake.stream.add("b", "a")
        put(fake, "b", [3])
        del fake.stream.shards["a"]
    assert "data-lost" in p.varve("ingest", kinesis(p), status=1).stderr
    assert "data-lost" not in p.varve("ingest", kinesis(p)).stderr
    assert landed(p) == [0, 3]


def test_a_keyed_table_ends_on_the_last_record_though_time_steps_back(p, fake):
    p.configure(CHANGES)
    fake.stream.add("a")
    fake.stream.put("a", {"id": 1, "v": "first"}, at=1_600_000_005)
    fake.stream.put("a", {"id": 1, "v": "last"}, at=1_600_000_001)
    p.varve("ingest", kinesis(p))
    assert p.rows() == [("1", "last")]


def test_a_continuous_dataset_loads_as_it_goes_and_shows_its_lag(p, fake):
    fake.stream.add("a")
    put(fake, "a", [0])
    path = kinesis(p, stop="Continuous", write={"flushInterval": "100ms"})
    with running(p, "ingest", path) as process:
        wait_for_the_first_load(p, process)
        assert landed(p) == [0]
        with fake.lock:
            fake.stream.add("b", "a")
            put(fake, "b", [1, 2])
        wait_until(lambda: landed(p) == [0, 1, 2], process)
        (status,) = json.loads(p.varve("status", "--json").stdout)["streams"]
        assert status == {"dataset": "d", "table": "s/t", "running": True, "lag_seconds": 0}
    time.sleep(0.01)
    (status,) = json.loads(p.varve("status", "--json").stdout)["streams"]
    assert not status["running"] and status["lag_seconds"] > 0
    assert "stopped" in p.varve("status").stdout


def test_sigterm_lands_what_was_read(p, fake):
    fake.stream.add("a")
    put(fake, "a", range(5))
    path = kinesis(p, stop="Continuous", write={"flushInterval": "1h"})
    with running(p, "ingest", path) as process:
        wait_until(lambda: fake.calls["GetRecords"] > 2, process)
    assert landed(p) == list(range(5))


def test_wrong_datasets_are_refused_before_any_work(p, fake):
    fake.stream.add("a")
    assert "streamArn" in p.varve("ingest", kinesis(p, "clicks"), status=2).stderr
    assert "StartFromCondition" in p.varve("ingest", kinesis(p, start="Now"), status=2).stderr
    p.varve("ingest", kinesis(p))
    assert "datasetName" in p.varve("ingest", kinesis(p, KINESIS_ARN + "2"), status=2).stderr
    p.configure('key = ["id"]')
    assert "snapshot" in p.varve("ingest", kinesis(p), status=2).stderr
