"""SQS: messages as rows, and S3's notifications as loads."""

import json
import sys

import pytest
from fake_aws import Refusal
from project import wait_until
from streaming import APPEND, CHANGES, lake_files, landed, running, sqs


@pytest.fixture(autouse=True)
def append_table(p):
    p.configure(APPEND)


def test_a_queue_is_drained_into_rows_with_their_ids(p, moto):
    client = moto("sqs")
    url = client.create_queue(QueueName="orders")["QueueUrl"]
    sent = [client.send_message(QueueUrl=url, MessageBody=json.dumps({"n": n})) for n in range(25)]
    p.varve("ingest", sqs(p, "orders", tasks=3))
    assert p.sql("FROM s.t SELECT _origin_id ORDER BY n::INT") == [(m["MessageId"],) for m in sent]
    counts = client.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
    assert counts["ApproximateNumberOfMessages"] == "0"
    assert counts["ApproximateNumberOfMessagesNotVisible"] == "0"
    assert p.sql("FROM varve.tasks SELECT state") == [("COMPLETED",)] * 3
    assert "no-such-source" in p.varve("ingest", sqs(p, "absent", name="e"), status=3).stderr


def test_a_fifo_queue_keeps_its_order_and_does_not_stall(p, moto):
    client = moto("sqs")
    fifo = {"FifoQueue": "true", "ContentBasedDeduplication": "true"}
    url = client.create_queue(QueueName="edits.fifo", Attributes=fifo)["QueueUrl"]
    for n in range(35):
        body = json.dumps({"id": 1, "n": n})
        client.send_message(QueueUrl=url, MessageBody=body, MessageGroupId="g")
    p.varve("ingest", sqs(p, "edits.fifo", write={"flushInterval": "1h"}))
    assert landed(p) == list(range(35))
    p.configure(CHANGES)
    p.varve("rebuild")
    assert p.rows("id, n") == [("1", "34")]


def test_a_message_is_deleted_only_once_it_has_landed(p, fake):
    for n in range(30):
        fake.queue.send({"n": n})
    fake.queue.failing_deletes = 5
    early = []

    def before(action):
        in_lake = sum(len(path.read_bytes().splitlines()) for path in lake_files(p))
        if action == "DeleteMessageBatch" and in_lake <= 30 - len(fake.queue):
            early.append(in_lake)

    fake.before = before
    p.varve("ingest", sqs(p, tasks=1))
    assert (early, len(fake.queue), fake.queue.deliveries) == ([], 0, 30)


def test_redeliveries_are_dropped_even_after_a_delete_and_a_restart(p, fake):
    messages = [fake.queue.send({"n": n // 2}) for n in range(24)]
    fake.queue.waiting.extend(messages[:3])
    p.varve("ingest", sqs(p))
    fake.queue.waiting.extend(messages[2:9])
    p.varve("ingest", sqs(p))
    assert sorted(landed(p)) == [n // 2 for n in range(24)]
    assert len(fake.queue) == 0


def test_a_message_stays_hidden_while_a_slow_handler_has_it(p, fake):
    fake.queue.visibility = 2
    fake.queue.send("n=7")
    (p.folder / "handler.py").write_text(
        "import json, sys, time\n"
        "for line in sys.stdin:\n"
        "    time.sleep(2.5)\n"
        "    print(json.dumps({'document': {'n': json.loads(line)['record'][2:]}}), flush=True)\n"
    )
    p.varve("ingest", sqs(p, handler=[sys.executable, "handler.py"]))
    assert p.rows("n, _origin_id") == [("7", "m1")]
    assert fake.calls["ChangeMessageVisibilityBatch"] >= 2
    assert (fake.queue.deliveries, len(fake.queue)) == (1, 0)


def test_sigterm_lands_and_deletes_what_is_held(p, fake):
    fake.queue.send({"n": 0})
    with running(p, "ingest", sqs(p, stop="Continuous")) as process:
        wait_until(lambda: fake.queue.deliveries, process)
    assert (landed(p), len(fake.queue)) == ([0], 0)


def test_messages_that_a_dead_reader_held_are_waited_for(p, fake):
    fake.queue.send({"n": 0})
    fake.queue.ReceiveMessage({"QueueUrl": "", "MaxNumberOfMessages": 1, "VisibilityTimeout": 1})
    p.varve("ingest", sqs(p))
    assert landed(p) == [0]


def test_a_continuous_dataset_outlasts_an_outage(p, fake):
    p.env["AWS_MAX_ATTEMPTS"] = "1"
    fake.queue.send({"n": 0})

    def before(action):
        if action == "ReceiveMessage" and fake.calls[action] <= 2:
            raise Refusal("RequestThrottled")

    fake.before = before
    path = sqs(p, tasks=1, stop="Continuous", write={"flushInterval": "50ms"})
    with running(p, "ingest", path) as process:
        wait_until(lambda: len(fake.queue) == 0, process)
    assert "RequestThrottled" in process.err
    assert landed(p) == [0]


def test_notifications_load_just_the_tables_that_they_name(p, fake):
    tables = ["s/plain", "s/through sns", "s/unnamed"]
    settings = "".join(f'[tables."{table}"]\nkey = ["id"]\n' for table in tables)
    (p.folder / "varve.toml").write_text(f'lake = "lake"\nhistory = "history"\n{settings}')
    for table in tables:
        p.deliver(1, "id\n1\n", f"{table[2:]}.0.csv")

    def event(name, what="ObjectCreated:Put"):
        s3 = {"bucket": {"name": "b"}, "object": {"key": f"lake/s/2020/01/01/{name}"}}
        return {"Records": [{"eventName": what, "s3": s3}]}

    for message in (
        {"Event": "s3:TestEvent"},
        event("plain.0.csv"),
        event("plain.0.csv"),
        event("_SUCCESS"),
        event("unnamed.0.csv", "ObjectRemoved:Delete"),
        {"Type": "Notification", "Message": json.dumps(event("through+sns.0.csv"))},
    ):
        fake.queue.send(message)
    p.varve("ingest", sqs(p, tasks=1, read={"messages": "S3Events"}, writeConnector=None))
    assert sorted(p.sql("FROM varve.commits SELECT table_name")) == [(t,) for t in tables[:2]]
    assert (len(fake.queue), len(lake_files(p))) == (0, 3)


def test_a_bucket_announces_its_own_files(p, moto):
    queues, s3 = moto("sqs"), moto("s3")
    url = queues.create_queue(QueueName="arrivals")["QueueUrl"]
    arn = queues.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"]
    s3.create_bucket(Bucket="arrivals")
    rule = {"QueueArn": arn["QueueArn"], "Events": ["s3:ObjectCreated:*"]}
    s3.put_bucket_notification_configuration(
        Bucket="arrivals", NotificationConfiguration={"QueueConfigurations": [rule]}
    )
    s3.put_object(Bucket="arrivals", Key="lake/s/2020/01/01/t.0.csv", Body=b"id,v\n1,a\n")
    queues.send_message(QueueUrl=url, MessageBody="not an event")
    p.configure(top='lake = "s3://arrivals/lake"\nhistory = "history"')
    path = sqs(p, "arrivals", tasks=1, read={"messages": "S3Events"}, writeConnector=None)
    p.varve("ingest", path, status=1)
    assert p.rows() == [("1", "a")]
    assert "not-an-event" in p.varve("tasks", "d", "--errors").stdout
