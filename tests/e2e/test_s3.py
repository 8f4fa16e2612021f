"""The S3 store against MinIO, directly and through a proxy that misbehaves."""

import itertools
import json
import random
import threading
import time

import pytest
from on_s3 import anywhere, proxy, refusal, s3p  # noqa: F401
from project import day

# ruff: noqa: F811


def slow_down(request, forward):
    return refusal(503, "SlowDown")


def clash(request, forward):
    conditional = "If-None-Match" in request.headers
    return refusal(409, "ConditionalRequestConflict") if conditional else forward()


def lose_reply(request, forward):
    forward()


def cut_off(request, forward):
    status, headers, body = forward()
    sized = any(name.lower() == "content-length" for name, _ in headers)
    return status, headers, body[: len(body) // 2] if sized else body


def first_time(fault):
    """Each different request meets the fault once."""
    seen = set()

    def meddle(request, forward):
        what = (request.command, request.path, request.headers["Range"], hash(request.body))
        again = what in seen
        seen.add(what)
        return forward() if again else fault(request, forward)

    return meddle


@pytest.mark.parametrize("fault", [slow_down, clash, lose_reply, cut_off])
def test_passing_faults_are_retried_and_nothing_is_done_twice(s3p, fault):
    s3p.deliver(1, "id,v\n1,a\n")
    with proxy(s3p, first_time(fault)):
        s3p.run()
    assert s3p.rows() == [("1", "a")]
    assert len(s3p.bucket.keys("history/s/t/_delta_log/")) == 1
    s3p.varve("verify")


def test_a_commit_does_not_wait_for_the_index_cache(s3p):
    committed, waits = threading.Event(), []

    def hold_the_index(request, forward):
        if request.command == "PUT" and request.path.endswith("index.base"):
            waits.append(committed.wait(20))
        reply = forward()
        if request.command == "PUT" and "/_delta_log/" in request.path:
            committed.set()
        return reply

    s3p.deliver(1, "id,v\n1,a\n")
    with proxy(s3p, hold_the_index):
        s3p.run()
    assert waits == [True]


def test_retries_are_bounded(s3p):
    requests = []
    s3p.env["AWS_MAX_ATTEMPTS"] = "3"
    with proxy(s3p, lambda request, forward: requests.append(1) or slow_down(request, forward)):
        assert "SlowDown" in s3p.run(status=3)
    assert len(requests) == 3


def test_a_missing_bucket_and_wrong_keys_are_named(s3p):
    s3p.configure(top='lake = "lake"\nhistory = "s3://not-there/history"')
    assert "no-bucket" in s3p.run(status=3)
    s3p.configure()
    s3p.env["AWS_SECRET_ACCESS_KEY"] = "mistyped"
    assert "access-denied" in s3p.run(status=3)


def test_a_store_that_ignores_conditional_writes_is_refused(s3p):
    def overwrite(request, forward):
        status, headers, body = forward()
        return (200, [("ETag", '"0"')], b"") if status == 412 else (status, headers, body)

    s3p.deliver(1, "id,v\n1,a\n")
    with proxy(s3p, overwrite):
        assert "no-conditional-writes" in s3p.run(status=3)
    assert s3p.bucket.keys("history/s/t/_delta_log/") == []


def test_a_large_file_goes_in_ranges_and_parts_even_if_completing_fails_under_200(s3p):
    content = "id,v\n" + "".join(f"{n},{'x' * 900}\n" for n in range(20_000))
    s3p.deliver(1, content)
    s3p.run()
    assert s3p.sql("SELECT count(*) FROM s.t") == [(20_000,)]

    def false_success(request, forward):
        completes = request.command == "POST" and "uploadId" in request.path
        return refusal(200, "InternalError") if completes else forward()

    with proxy(s3p, first_time(false_success)):
        s3p.varve("archive", "--before", day(2), "--to", f"{s3p.bucket.url}/cold")
    assert s3p.bucket.get("cold/s/2020/01/01/t.0.csv") == content.encode()


def test_a_listing_of_many_pages_has_each_file_once(s3p):
    for n in range(1, 1_100):
        s3p.deliver(n, b"", source="other" if n % 50 else "s", name="u.0.csv")
    s3p.bucket.put("lake/s/2020/", b"")
    s3p.bucket.put("lake/t/odd +%41 é", b"")
    s3p.deliver(2_000, "id,v\n1,a\n")
    said = s3p.run()
    assert "t/odd +%41 é" in said and said.count("warning") == 1
    assert s3p.rows() == [("1", "a")]
    listed = s3p.varve("ls", "--json").stdout
    assert json.loads(listed) and listed.count("/u.0.csv") == 1_099


def test_an_idle_run_reads_no_raw_file_and_no_rows(s3p):
    s3p.deliver(1, "id,v\n1,a\n")
    s3p.run()
    seen = []
    with proxy(s3p, lambda request, forward: seen.append(request) or forward()):
        s3p.run()
    assert {request.command for request in seen} == {"GET"}
    assert [r.path for r in seen if ".csv" in r.path or "belief" in r.path] == []


def test_erase_removes_earlier_versions_from_a_versioned_bucket(s3p):
    client, name = s3p.bucket.client, s3p.bucket.name
    client.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
    (s3p.folder / "a.csv").write_text("id,v\n1,a\nzq7xk2w9,b\n")
    dataset = {
        "datasetName": "D",
        "readConnector": {"connectorDestination": "LOCAL", "directory": "."},
        "writeConnector": {"connectorDestination": "LAKE", "table": "s/t"},
        "manifestFile": {"fileContents": "a.csv"},
    }
    (s3p.folder / "d.json").write_text(json.dumps(dataset))
    s3p.varve("ingest", "d.json")
    s3p.varve("erase", "s/t", "--key", "id=zq7xk2w9", "--reason", "asked")
    for held in client.list_object_versions(Bucket=name, Prefix="history/")["Versions"]:
        body = client.get_object(Bucket=name, Key=held["Key"], VersionId=held["VersionId"])["Body"]
        assert b"zq7xk2w9" not in body.read()


def expected_history(days):
    ends = [*map(day, days[1:]), None]
    return [("1", f"{n:02}", day(n), end) for n, end in zip(days, ends, strict=True)]


def test_eight_writers_at_once_load_each_day_once(s3p):
    writers = []
    for n in range(1, 13):
        s3p.deliver(n, f"id,v\n1,{n:02}\n")
        if n % 4 == 0:
            writers += [s3p.start("run") for _ in range(6)]
            writers += [s3p.start("compact", "--grace", "0s") for _ in range(2)]
            for writer in writers[-8:]:
                _, said = writer.communicate(timeout=240)
                assert writer.returncode == 0, said
    assert s3p.history() == expected_history(range(1, 13))
    assert s3p.sql("SELECT count(*) FROM varve.commits") == [(3,)]
    s3p.varve("verify")


def test_a_kill_at_any_moment_loses_nothing(anywhere):
    p, draw = anywhere, random.Random(1)
    top = getattr(p, "top", 'lake = "lake"\nhistory = "history"')
    p.configure(top=f'{top}\n[[replicas]]\nurl = "copy"\nregion = "far"')
    p.deliver(1, "id,v\n1,01\n")
    start = time.monotonic()
    p.run()
    span = time.monotonic() - start
    commands = itertools.cycle([["run"], ["run"], ["compact", "--grace", "0s"]])
    for n in range(2, 14):
        p.deliver(n, f"id,v\n1,{n:02}\n")
        with p.start(*next(commands)) as process:
            time.sleep(draw.uniform(0.3, 1.1) * span)
            process.kill()
        p.varve("verify", "--replicas")
    p.run()
    assert p.history() == expected_history(range(1, 14))


@pytest.mark.parametrize("rows", [40_000, 10], ids=["the same size", "shorter"])
def test_a_file_that_is_replaced_while_it_is_read_is_refused(s3p, rows):
    def text(value, count):
        return "id,v\n" + "".join(f"{n},{value * 9}\n" for n in range(count))

    def replace_after_reading(request, forward):
        reply = forward()
        if request.path.endswith("t.0.csv"):
            s3p.deliver(1, text("b", rows))
        return reply

    s3p.deliver(1, text("a", 40_000))
    with proxy(s3p, replace_after_reading):
        assert "error[file-changed]" in s3p.run(status=1)
    s3p.run()
    assert s3p.sql("FROM s.t__audit SELECT v, count(*) GROUP BY v") == [("b" * 9, rows)]
