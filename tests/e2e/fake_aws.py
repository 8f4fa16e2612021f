"""A small stand-in for SQS, Kinesis and DynamoDB, with the faults that moto does not have.

It holds one of each: a queue, a stream (served as Kinesis and as DynamoDB Streams) and a table.
"""

import base64
import collections
import itertools
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KINESIS_ARN = "arn:aws:kinesis:us-east-1:123456789012:stream/fake"
DYNAMODB_ARN = "arn:aws:dynamodb:us-east-1:123456789012:table/fake/stream/2020-01-01T00:00:00.000"


# SQS's service model gives these the status of a refusal. Every other error here has 400.
FORBIDDEN = {"RequestThrottled", "OverLimit"}
HASH_KEYS = range(2**128)


class Refusal(Exception):
    """Its argument is the name of the service's exception."""

    def __init__(self, name, headers=None):
        super().__init__(name)
        self.headers = headers or {}


@dataclass
class Shard:
    parents: tuple
    hash_keys: range
    records: list = field(default_factory=list)  # Each is (sequence, time, content).
    trimmed: int = 0  # So many of them are gone.
    end: int | None = None


class Stream:
    def __init__(self):
        self.shards = {}
        self.created = int(time.time()) - 60
        self.page = 1000
        self.empty_pages = 0  # Before each page that has records.
        self.view = "NEW_AND_OLD_IMAGES"
        # Too long for 128 bits, not consecutive, and soon a digit longer.
        self.sequences = itertools.count(10**55 - 40, 7)

    def add(self, name, *parents, hash_keys=HASH_KEYS):
        for parent in parents:
            self.shards[parent].end = self.shards[parent].end or next(self.sequences)
        self.shards[name] = Shard(parents, hash_keys)

    def put(self, shard, data, at=None):
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        self._append(shard, {"Data": base64.b64encode(data).decode(), "PartitionKey": "k"}, at)

    def change(self, shard, event, item, at=None):
        image = {} if event == "REMOVE" else {"NewImage": item}
        self._append(shard, (event, {"Keys": {"id": item["id"]}} | image), int(at or time.time()))

    def trim(self, shard, count):
        self.shards[shard].trimmed = count

    def _append(self, shard, content, at):
        self.shards[shard].records.append((next(self.sequences), at or time.time(), content))

    def _listing(self, after):
        """Two shards a page, children first."""
        names = list(reversed(self.shards))
        names = names[names.index(after) + 1 :] if after else names
        listed = []
        for name in names[:2]:
            shard = self.shards[name]
            ending = {"EndingSequenceNumber": str(shard.end)} if shard.end else {}
            parents = zip(("ParentShardId", "AdjacentParentShardId"), shard.parents, strict=False)
            first, last = shard.hash_keys[0], shard.hash_keys[-1]
            keys = {"HashKeyRange": {"StartingHashKey": str(first), "EndingHashKey": str(last)}}
            listed.append({"ShardId": name, "SequenceNumberRange": ending} | keys | dict(parents))
        return listed, names[1] if len(names) > 2 else None

    def ListShards(self, request):
        if "NextToken" in request and ("StreamName" in request or "StreamARN" in request):
            raise Refusal("InvalidArgumentException")
        shards, token = self._listing(request.get("NextToken"))
        return {"Shards": shards, "NextToken": token}

    def DescribeStream(self, request):
        shards, last = self._listing(request.get("ExclusiveStartShardId"))
        described = {"Shards": shards, "LastEvaluatedShardId": last, "StreamViewType": self.view}
        return {"StreamDescription": described}

    def DescribeStreamSummary(self, request):
        summary = {"RetentionPeriodHours": 24, "StreamCreationTimestamp": self.created}
        return {"StreamDescriptionSummary": summary}

    def GetShardIterator(self, request):
        if request["ShardId"] not in self.shards:
            raise Refusal("ResourceNotFoundException")
        shard = self.shards[request["ShardId"]]
        number = int(request.get("StartingSequenceNumber") or request.get("SequenceNumber") or 0)
        passed = {
            "TRIM_HORIZON": lambda i, record: i < shard.trimmed,
            "LATEST": lambda i, record: True,
            "AT_TIMESTAMP": lambda i, record: record[1] < request["Timestamp"],
            "AT_SEQUENCE_NUMBER": lambda i, record: record[0] < number,
            "AFTER_SEQUENCE_NUMBER": lambda i, record: record[0] <= number,
        }[request["ShardIteratorType"]]
        start = sum(itertools.starmap(passed, enumerate(shard.records)))
        kinesis = "StreamArn" not in request
        return {"ShardIterator": json.dumps([kinesis, request["ShardId"], start, 0])}

    def GetRecords(self, request):
        kinesis, name, start, empties = json.loads(request["ShardIterator"])
        shard = self.shards[name]
        if start < shard.trimmed and not kinesis:
            raise Refusal("TrimmedDataAccessException")
        start = max(start, shard.trimmed)
        records = shard.records[start : start + self.page] if empties >= self.empty_pages else []
        start += len(records)
        more = start < len(shard.records)
        iterator = json.dumps([kinesis, name, start, 0 if records else empties + 1])
        shape = self._as_kinesis if kinesis else self._as_dynamodb
        return {
            "Records": [shape(*record) for record in records],
            "NextShardIterator": iterator if more or not shard.end else None,
        } | ({"MillisBehindLatest": 1000 * more} if kinesis else {})

    @staticmethod
    def _as_kinesis(sequence, at, content):
        return content | {"SequenceNumber": str(sequence), "ApproximateArrivalTimestamp": at}

    @staticmethod
    def _as_dynamodb(sequence, at, content):
        place = {"SequenceNumber": str(sequence), "ApproximateCreationDateTime": at}
        return {"eventID": f"e{sequence}", "eventName": content[0], "dynamodb": content[1] | place}


class Queue:
    def __init__(self):
        self.waiting = collections.deque()
        self.in_flight = {}  # By id: (message, when it is visible again).
        self.visibility = 30
        self.deliveries = 0
        self.failing_deletes = 0  # So many entries fail, in batches that otherwise work.
        self.numbers = itertools.count(1)

    def __len__(self):
        return len(self.waiting) + len(self.in_flight)

    def send(self, body, group=None):
        number = next(self.numbers)
        attributes = {"SentTimestamp": str(int(time.time() * 1000))}
        if group:
            attributes |= {"MessageGroupId": group, "SequenceNumber": str(number)}
        body = body if isinstance(body, str) else json.dumps(body)
        self.waiting.append({"MessageId": f"m{number}", "Body": body, "Attributes": attributes})
        return self.waiting[-1]

    def release(self, until=float("inf")):
        """Makes messages in flight visible again, as time would."""
        for name, (message, due) in reversed(list(self.in_flight.items())):
            if due <= until:
                self.waiting.appendleft(message)
                del self.in_flight[name]

    def GetQueueUrl(self, request):
        if not request["QueueName"].startswith("fake"):
            raise Refusal("QueueDoesNotExist")
        return {"QueueUrl": f"http://127.0.0.1/123456789012/{request['QueueName']}"}

    def GetQueueAttributes(self, request):
        counts = {
            "VisibilityTimeout": self.visibility,
            "ApproximateNumberOfMessages": len(self.waiting),
            "ApproximateNumberOfMessagesNotVisible": len(self.in_flight),
        }
        return {"Attributes": {name: str(count) for name, count in counts.items()}}

    def ReceiveMessage(self, request):
        now = time.monotonic()
        fifo = request["QueueUrl"].endswith(".fifo")
        if fifo or not self.waiting:
            self.release(now)
        held = [message for message, _ in self.in_flight.values()] if fifo else []
        blocked = {message["Attributes"]["MessageGroupId"] for message in held}
        free = (m for m in self.waiting if m["Attributes"].get("MessageGroupId") not in blocked)
        messages = list(itertools.islice(free, request["MaxNumberOfMessages"]))
        for message in messages:
            self.waiting.remove(message)
            due = now + request.get("VisibilityTimeout", self.visibility)
            self.in_flight[message["MessageId"]] = message, due
        self.deliveries += len(messages)
        return {"Messages": [m | {"ReceiptHandle": m["MessageId"]} for m in messages]}

    def DeleteMessageBatch(self, request):
        if not 1 <= len(request["Entries"]) <= 10:
            raise Refusal("TooManyEntriesInBatchRequest")
        failed = request["Entries"][: min(self.failing_deletes, 3)]
        self.failing_deletes -= len(failed)
        for entry in request["Entries"][len(failed) :]:
            self.in_flight.pop(entry["ReceiptHandle"], None)
        return {"Failed": [{"Id": e["Id"], "SenderFault": False, "Code": "Busy"} for e in failed]}

    def ChangeMessageVisibilityBatch(self, request):
        for entry in request["Entries"]:
            if held := self.in_flight.get(entry["ReceiptHandle"]):
                due = time.monotonic() + entry["VisibilityTimeout"]
                self.in_flight[entry["ReceiptHandle"]] = held[0], due
        return {}


class Table:
    def __init__(self):
        self.items = []
        self.page = 1000
        self.filtered = lambda item: False

    def Scan(self, request):
        segment = self.items[request.get("Segment", 0) :: request.get("TotalSegments", 1)]
        start = int(request.get("ExclusiveStartKey", {"at": {"N": 0}})["at"]["N"])
        end = start + request.get("Limit", self.page)
        last = {"LastEvaluatedKey": {"at": {"N": str(end)}}} if end <= len(segment) else {}
        return {"Items": [item for item in segment[start:end] if not self.filtered(item)]} | last


class FakeAws(ThreadingHTTPServer):
    """Serves on loopback while in a `with`. Hold `lock` to change several things at once."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.stream, self.queue, self.table = Stream(), Queue(), Table()
        self.lock = threading.RLock()
        self.calls = collections.Counter()
        self.signed_by = None  # The last request's key, day, region and service.
        self.before = lambda action: None  # Called for each request; it may raise a Refusal.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients are killed on purpose."""

    def answer(self, action, request):
        with self.lock:
            self.calls[action] += 1
            self.before(action)
            parts = self.stream, self.queue, self.table
            reply = next(getattr(p, action) for p in parts if hasattr(p, action))(request)
        if request.get("WaitTimeSeconds") and not reply["Messages"]:
            time.sleep(0.02)  # A long poll, cut short.
        return reply


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {}
        try:
            if "Signature=" not in self.headers.get("Authorization", ""):
                raise Refusal("AccessDeniedException")
            self.server.signed_by = self.headers["Authorization"].split("=")[1].split("/")[:4]
            action = self.headers["X-Amz-Target"].split(".")[1]
            status, reply = 200, self.server.answer(action, request)
        except Refusal as refusal:
            status, headers = 403 if str(refusal) in FORBIDDEN else 400, refusal.headers
            reply = {"__type": f"com.amazonaws#{refusal}", "message": "it is refused"}
        body = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
