"""DynamoDB: scans, streams, and the one history that they make together."""

import json
import shutil
import time

from project import wait_until
from streaming import (
    CHANGES,
    dynamodb_stream,
    item,
    lake_files,
    running,
    scan,
    wait_for_the_first_load,
)

NOON = 1_577_880_000  # 2020-01-01T12:00:00Z
DIGITS = "1234567890123456789012345678.9012345678"


def create_table(client, name, view="NEW_IMAGE"):
    """Returns its stream's ARN."""
    return client.create_table(
        TableName=name,
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
        StreamSpecification={"StreamEnabled": True, "StreamViewType": view},
    )["TableDescription"]["LatestStreamArn"]


def versions(p):
    seconds = f"epoch(_valid_from)::INT - {NOON} AS a, epoch(_valid_to)::INT - {NOON} AS z"
    return p.sql(f"FROM s.t__history SELECT id, v, {seconds} ORDER BY id, a")


def test_a_stream_needs_only_key_and_mode_and_runs_and_rebuilds_agree(p, fake):
    p.configure(CHANGES)
    stream = fake.stream
    stream.page, stream.empty_pages = 4, 12
    stream.add("old")
    for value in range(12, 0, -1):
        stream.change("old", "MODIFY", item("a", value), NOON)
    stream.change("old", "INSERT", item("b", 1), NOON)
    stream.change("old", "REMOVE", item("b", 1), NOON + 1)
    stream.change("old", "MODIFY", item("a", 50), NOON + 2)
    p.varve("ingest", dynamodb_stream(p))
    stream.add("new", "old")
    stream.change("new", "REMOVE", item("a", 50), NOON + 2)
    stream.change("new", "INSERT", item("a", 7) | {"extra": {"BOOL": True}}, NOON + 2)
    p.varve("ingest", dynamodb_stream(p))

    expected = [("a", "1", 0, 2), ("a", "7", 2, None), ("b", "1", 0, 1)]
    assert versions(p) == expected
    assert p.rows("id, extra, _origin_op") == [("a", "true", "INSERT")]
    assert "up to date" in p.run()
    p.varve("rebuild")
    assert versions(p) == expected
    shutil.rmtree(p.folder / "history")
    p.run()
    assert versions(p) == expected


def test_a_trimmed_stream_is_reported_and_the_rest_is_read(p, fake):
    p.configure(CHANGES)
    fake.stream.add("a")
    fake.stream.change("a", "INSERT", item(0, 0))
    p.varve("ingest", dynamodb_stream(p))
    for n in 1, 2:
        fake.stream.change("a", "INSERT", item(n, n))
    fake.stream.trim("a", 2)
    assert "data-lost" in p.varve("ingest", dynamodb_stream(p), status=1).stderr
    assert p.rows("id") == [("0",), ("2",)]


def test_latest_takes_all_that_came_after_the_first_ingest(p, moto):
    p.configure(CHANGES)
    client = moto("dynamodb")
    path = dynamodb_stream(p, create_table(client, "latest"), start="Latest")
    for key in "before", "after":
        client.put_item(TableName="latest", Item=item(key, 1))
        p.varve("ingest", path)
    assert p.rows() == [("after", "1")]


def test_a_stream_without_new_images_is_refused(p, moto):
    p.configure(CHANGES)
    arn = create_table(moto("dynamodb"), "keys", "KEYS_ONLY")
    assert "NEW_IMAGE" in p.varve("ingest", dynamodb_stream(p, arn), status=2).stderr


def test_every_attribute_type_is_kept(p, moto):
    p.configure('key = ["id"]\ncolumns = { exact = "decimal(38,10)" }')
    client = moto("dynamodb")
    create_table(client, "types")
    attributes = {
        "id": {"S": "a"},
        "exact": {"N": DIGITS},
        "number": {"N": "-" + DIGITS},
        "blank": {"S": ""},
        "bytes": {"B": b"\x00\xff"},
        "flag": {"BOOL": False},
        "nothing": {"NULL": True},
        "texts": {"SS": ["b", 'a"']},
        "numbers": {"NS": ["10", "9"]},
        "blobs": {"BS": [b"b", b"a"]},
        "nested": {"M": {"z": {"L": [{"N": DIGITS}, {"S": "1"}, {"NULL": True}]}, "a": {"M": {}}}},
    }
    client.put_item(TableName="types", Item=attributes)
    p.varve("ingest", scan(p, "types"))
    assert p.rows(f"exact::TEXT, {', '.join(f'"{name}"' for name in list(attributes)[2:])}") == [
        (
            *(DIGITS, "-" + DIGITS, "", "AP8=", "false", None),
            *('["a\\"","b"]', "[9,10]", '["YQ==","Yg=="]'),
            f'{{"a":{{}},"z":[{DIGITS},"1",null]}}',
        )
    ]


def test_no_attribute_name_gets_an_item_refused(p, fake):
    names = ["id", "ID", "_file", "_origin_op"]
    fake.table.items = [{name: {"S": name} for name in names}]
    p.varve("ingest", scan(p))
    assert p.rows("id, ID_2, source_file, source_origin_op") == [tuple(names)]


def test_a_filter_is_applied_and_a_wrong_request_stops_the_dataset(p, moto):
    client = moto("dynamodb")
    create_table(client, "filtered")
    for n in range(10):
        client.put_item(TableName="filtered", Item=item(n, n))
    manifest = {
        "readerFilterExpression": "#v > :least",
        "expressionAttributeNames": {"#v": "v"},
        "expressionAttributeValues": {":least": {"N": "7"}},
    }
    p.varve("ingest", scan(p, "filtered", manifest=manifest))
    assert p.rows() == [("8", "8"), ("9", "9")]
    assert "no-such-source" in p.varve("ingest", scan(p, "absent", name="e"), status=3).stderr


def test_a_second_scan_on_a_day_wholly_replaces_the_first(p, fake):
    def scan_on(day, items, segments, name="d"):
        fake.table.items = items
        p.varve("ingest", scan(p, segments=segments, write={"date": day}, name=name))

    fake.table.page = 2
    fake.table.filtered = lambda item: item["id"]["S"].startswith("hidden")
    hidden = [item(f"hidden{n}", 0) for n in range(9)]
    scan_on("2020-01-01", [*hidden, item("a", 1), item("b", 1), item("c", 1)], 4)
    scan_on("2020-01-01", [item("a", 2), item("b", 1)], 2)
    # Whichever task ends first tells a later process how many segments the scan has.
    assert p.sql("SELECT checkpoint->>'segments' FROM varve.tasks") == [("2",)] * 4
    scan_on("2020-01-01", [item("a", 3), item("b", 1)], 5, name="other")
    scan_on("2020-01-02", [item("b", 1), item("a", 3) | {"new": {"S": "x"}}], 3)
    assert p.history("id, v, new") == [
        ("a", "3", "x", "2020-01-02", None),
        ("a", "3", None, "2020-01-01", "2020-01-02"),
        ("b", "1", None, "2020-01-01", None),
    ]


def test_a_scan_replaces_those_of_its_day_that_were_archived(p, fake):
    for value in (1, 2, 3):
        fake.table.items = [item("a", value)]
        p.varve("ingest", scan(p, write={"date": "2020-01-01"}))
        assert p.rows() == [("a", str(value))]
        p.varve("archive", "--before", "2020-01-02", "--to", "cold")


def test_a_continuous_scan_follows_the_table(p, fake):
    fake.table.items = [item("a", 1), item("b", 1)]
    manifest = {
        "dynamoDBReaderTaskStopCondition": "Continuous",
        "dynamoDBReaderTaskContinuousPollFrequency": "100ms",
    }
    with running(p, "ingest", scan(p, segments=2, manifest=manifest)) as process:
        wait_until(lambda: fake.calls["Scan"] > 8, process)
        assert len(lake_files(p)) == 1  # A scan that finds nothing new lands nothing.
        wait_for_the_first_load(p, process)
        fake.table.items = [item("a", 2)]
        wait_until(lambda: p.rows() == [("a", "2")], process)


def test_a_scan_and_then_the_stream_give_one_history(p, fake):
    p.configure(CHANGES)
    now = int(time.time())
    fake.table.items = [item("old", 1), item("seen", 2), item("gone", 1)]
    fake.stream.add("a")
    fake.stream.change("a", "INSERT", item("seen", 1), now - 20)
    fake.stream.change("a", "MODIFY", item("seen", 2), now - 10)
    p.varve("ingest", scan(p, name="scan"))
    landed = [json.loads(line) for f in lake_files(p) for line in f.read_text().splitlines()]
    assert {row["_origin_op"] for row in landed} == {"SCAN"}
    fake.stream.change("a", "REMOVE", item("gone", 1))
    fake.stream.change("a", "MODIFY", item("old", 2), time.time() + 5)
    p.varve("ingest", dynamodb_stream(p))
    assert p.rows() == [("old", "2"), ("seen", "2")]
    assert p.sql("FROM s.t__history SELECT id, v WHERE id != 'gone' ORDER BY id, _valid_from") == [
        *(("old", "1"), ("old", "2")),
        *(("seen", "1"), ("seen", "2")),
    ]


def test_a_change_beats_a_scan_of_the_same_second_that_lands_later(p, fake):
    p.configure(CHANGES)
    fake.stream.add("a")
    fake.stream.change("a", "MODIFY", item("a", 2), NOON - 12 * 3600)
    fake.table.items = [item("a", 1)]
    p.varve("ingest", dynamodb_stream(p, write={"date": "2020-01-01"}))
    p.varve("ingest", scan(p, name="scan", write={"date": "2020-01-01"}))
    assert p.rows() == [("a", "2")]


def test_a_scan_and_then_the_stream_on_moto(p, moto):
    p.configure(CHANGES)
    client = moto("dynamodb")
    arn = create_table(client, "both", "NEW_AND_OLD_IMAGES")
    for key in "abc":
        client.put_item(TableName="both", Item=item(key, 1))
    p.varve("ingest", scan(p, "both", name="scan"))
    client.put_item(TableName="both", Item=item("a", 2))
    client.delete_item(TableName="both", Key={"id": {"S": "b"}})
    p.varve("ingest", dynamodb_stream(p, arn))
    assert p.rows() == [("a", "2"), ("c", "1")]
    assert p.sql("FROM s.t__history SELECT count(*) WHERE id = 'c'") == [(1,)]
