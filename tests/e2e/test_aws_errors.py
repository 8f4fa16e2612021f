"""Errors, throttling and credentials, as the services' own models and guides describe them."""

import itertools
import time

import pytest
from fake_aws import Refusal
from on_s3 import proxy, refusal, s3p  # noqa: F401
from project import NO_AWS, wait_until
from streaming import APPEND, kinesis, landed, running, sqs

# ruff: noqa: F811


def refuse(fake, action, count, *refused):
    """The first calls of this action fail. It returns a list that gets the time of each call."""
    times = []

    def before(asked):
        if asked == action:
            times.append(time.monotonic())
            if len(times) <= count:
                raise Refusal(*refused)

    fake.before = before
    return times


@pytest.mark.parametrize("name", ["RequestThrottled", "OverLimit"])
def test_sqs_throttles_with_the_status_of_a_refusal(p, fake, name):
    # botocore/data/_retry.json, under "sqs".
    p.configure(APPEND)
    fake.queue.send({"n": 1})
    refuse(fake, "GetQueueUrl", 2, name)
    p.varve("ingest", sqs(p))
    assert landed(p) == [1]


def test_throttling_outlasts_the_attempts_that_a_fault_gets(s3p):
    # S3's guide, "Optimizing performance": a bucket answers SlowDown for as long as it scales.
    numbers = itertools.count()
    s3p.deliver(1, "id,v\n1,a\n")
    with proxy(
        s3p, lambda _, forward: forward() if next(numbers) >= 8 else refusal(503, "SlowDown")
    ):
        s3p.run()
    assert s3p.rows() == [("1", "a")]


@pytest.mark.parametrize("header", [{"Retry-After": 1}, {"x-amz-retry-after": 1000}])
def test_a_pause_that_is_asked_for_is_made(p, fake, header):
    # RFC 9110, 10.2.3, and the SDKs' reference on retries.
    p.configure(APPEND)
    fake.stream.add("a")
    times = refuse(fake, "ListShards", 1, "LimitExceededException", header)
    p.varve("ingest", kinesis(p))
    assert times[1] - times[0] >= 1


def test_a_stop_does_not_wait_for_throttling_to_end(p, fake):
    p.configure(APPEND)
    times = refuse(fake, "ReceiveMessage", 99, "RequestThrottled", {"Retry-After": 280})
    with running(p, "ingest", sqs(p, stop="Continuous", tasks=1)) as process:
        wait_until(lambda: times, process)
    assert len(times) == 1


@pytest.mark.parametrize(
    "url, region",
    [
        ("https://sqs.eu-west-3.amazonaws.com/1/fake", "eu-west-3"),
        ("https://sqs.cn-north-1.amazonaws.com.cn/1/fake", "cn-north-1"),
        ("https://ap-south-1.queue.amazonaws.com/1/fake", "ap-south-1"),
        ("https://vpce-1-a.sqs.us-gov-west-1.vpce.amazonaws.com/1/fake", "us-gov-west-1"),
        ("http://localhost:9324/1/fake", NO_AWS["AWS_REGION"]),
    ],
)
def test_a_queues_url_names_its_region(p, fake, url, region):
    # SQS's guide, "Queue and message identifiers". The endpoint is still the fake's.
    p.configure(APPEND)
    p.varve("ingest", sqs(p, url))
    assert fake.signed_by[2] == region


def test_an_object_in_glacier_says_how_to_restore_it(s3p):
    # S3's API reference, GetObject: InvalidObjectState has the status 403.
    def frozen(request, forward):
        return refusal(403, "InvalidObjectState") if request.path.endswith(".csv") else forward()

    s3p.deliver(1, "id,v\n1,a\n")
    with proxy(s3p, frozen):
        said = s3p.run(status=3)
    assert "needs-restore" in said and "restore-object" in said and "t.0.csv" in said


def test_a_request_that_timed_out_is_sent_again(s3p):
    # S3's list of error codes gives RequestTimeout the status 400.
    numbers = itertools.count()
    s3p.deliver(1, "id,v\n1,a\n")
    with proxy(
        s3p, lambda _, forward: forward() if next(numbers) else refusal(400, "RequestTimeout")
    ):
        s3p.run()
    assert s3p.rows() == [("1", "a")]


def keys_in_a_file(p):
    """The file starts with keys that have expired. It returns a function that renews them."""
    path = p.folder / "credentials"

    def write(key):
        secret = NO_AWS["AWS_SECRET_ACCESS_KEY"]
        path.write_text(f"[default]\naws_access_key_id={key}\naws_secret_access_key={secret}\n")

    p.env |= {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
    p.env["AWS_SHARED_CREDENTIALS_FILE"] = str(path)
    write("expired")
    return lambda: write(NO_AWS["AWS_ACCESS_KEY_ID"])


def test_a_query_goes_on_with_credentials_that_were_renewed_under_it(s3p):
    # S3's list of error codes gives ExpiredToken the status 400.
    s3p.deliver(1, "id,v\n1,a\n")
    s3p.run()
    refused = []

    def expire_at_the_first_rows(request, forward):
        if refused or "belief" not in request.path:
            return forward()
        refused.append(request)
        return refusal(400, "ExpiredToken")

    with proxy(s3p, expire_at_the_first_rows):
        assert s3p.rows() == [("1", "a")] and refused

    def expire_the_files_keys(request, forward):
        if "=expired/" not in request.headers["Authorization"]:
            return forward()
        renew()
        return refusal(400, "ExpiredToken")

    renew = keys_in_a_file(s3p)
    with proxy(s3p, expire_the_files_keys):
        assert s3p.rows() == [("1", "a")]


def test_a_stream_goes_on_with_credentials_that_were_renewed_under_it(p, fake):
    # Kinesis' API reference, "Common errors".
    def before(action):
        if fake.signed_by[0] == "expired":
            renew()
            raise Refusal("ExpiredTokenException")

    p.configure(APPEND)
    renew, fake.before = keys_in_a_file(p), before
    fake.stream.add("a")
    fake.stream.put("a", {"n": 1})
    p.varve("ingest", kinesis(p))
    assert landed(p) == [1]
