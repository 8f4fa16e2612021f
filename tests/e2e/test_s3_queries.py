"""What loads from a bucket can be queried from it, and no wait outlasts a limit or a cancel.

duckdb-httpfs (src/s3fs.cpp, src/httpfs.cpp) has its own hosts, certificates, patterns and retries.
"""

import contextlib
import signal
import threading

import psycopg
import pytest
from on_s3 import Bucket, proxy, refusal, s3p  # noqa: F401
from project import wait_until
from served import PASSWORD, Server, make_certificate, verifier

# ruff: noqa: F811

TABLE = f"""key = ["id"]
[users.ana]
roles = ["r"]
password = "{verifier(PASSWORD)}"
[[grants]]
role = "r"
table = "s/t"
"""
SOON = 25  # One attempt at a silent server would take longer than this many seconds.


def load(p, top=None):
    p.configure(TABLE, top)
    p.deliver(1, "id,v\n1,a\n")
    p.run()


def check_rows(p):
    assert p.rows() == p.rows("id, v", "--as", "ana") == [("1", "a")]


@pytest.mark.parametrize("prefix", ["a[1]", "what?x=1", "100%25 *+#é"])
def test_any_bucket_and_path(s3p, prefix):
    load(s3p, f'lake = "{s3p.bucket.url}/lake"\nhistory = "{Bucket(".a.b").url}/{prefix}"')
    check_rows(s3p)


@pytest.mark.parametrize("where", ["environment", "profile"])
def test_a_private_authority_signs_the_servers_certificate(s3p, where):
    certificate = make_certificate(s3p.folder)
    (s3p.folder / "config").write_text(f"[default]\nca_bundle = {certificate}\n")
    by_profile = {"AWS_CA_BUNDLE": "", "AWS_CONFIG_FILE": str(s3p.folder / "config")}
    s3p.env |= by_profile if where == "profile" else {"AWS_CA_BUNDLE": str(certificate)}
    with proxy(s3p, lambda request, forward: forward(), certificate):
        load(s3p)
        check_rows(s3p)


def test_the_environments_proxy_is_left_to_the_requests_that_it_is_for(s3p):
    load(s3p)
    s3p.env["AWS_ENDPOINT_URL"] = f"http://localhost:{s3p.bucket.server.port}"
    s3p.env |= dict.fromkeys(["http_proxy", "HTTP_PROXY"], "http://127.0.0.1:9")
    s3p.env |= dict.fromkeys(["no_proxy", "NO_PROXY"], "localhost")
    check_rows(s3p)


def test_the_same_faults_pass_as_in_a_load(s3p):
    load(s3p)
    faults = [None, refusal(400, "RequestTimeout"), refusal(500, "InternalError")] * 2

    def meddle(request, forward):
        return faults.pop() if faults and "belief" in request.path else forward()

    with proxy(s3p, meddle):
        check_rows(s3p)
    assert not faults


def test_a_failure_names_the_file_and_its_cause_to_the_owner_alone(s3p):
    load(s3p)
    [key] = s3p.bucket.keys("history/s/t/kind=belief/")
    s3p.bucket.put(key, "this is no Parquet file")
    said = s3p.varve("sql", "FROM s.t", status=None).stderr
    assert f"{s3p.bucket.url}/{key}" in said and "127.0.0.1" not in said
    s3p.bucket.delete(key)
    assert "NoSuchKey" in s3p.varve("sql", "FROM s.t", status=3).stderr
    assert "belief" not in s3p.varve("sql", "FROM s.t", "--as", "ana", status=3).stderr


@contextlib.contextmanager
def silence(p, part):
    """Requests for such paths get no answer. It gives an event that the first of them sets."""
    met, over = threading.Event(), threading.Event()

    def meddle(request, forward):
        if part not in request.path:
            return forward()
        met.set()
        over.wait()

    with proxy(p, meddle):
        try:
            yield met
        finally:
            over.set()


@pytest.mark.parametrize("part", ["_delta_log", "belief"])
@pytest.mark.parametrize("user", [[], ["--as", "ana"]])
def test_the_time_limit_holds_while_storage_is_silent(s3p, part, user):
    load(s3p)
    with silence(s3p, part):
        done = s3p.varve("sql", "FROM s.t", "--time-limit", "1s", *user, status=2, timeout=SOON)
    assert "time-limit" in done.stderr


def test_a_cancel_ends_one_waiting_query_and_no_other(s3p):
    load(s3p)
    with silence(s3p, "belief") as met, Server(s3p) as server, server.connect("ana") as db:
        canceller = threading.Thread(target=lambda: met.wait(SOON) and db.cancel_safe())
        canceller.start()
        with pytest.raises(psycopg.errors.QueryCanceled):
            db.execute("FROM s.t")
        canceller.join()
        assert db.execute("SELECT 1").fetchall() == [(1,)]


def test_ctrl_c_ends_a_run_that_waits(s3p):
    load(s3p)
    with silence(s3p, "/") as met, s3p.start("run") as process:
        wait_until(met.is_set, process)
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=SOON)
    assert process.returncode != 0


def test_a_silent_primary_is_soon_given_up_for_a_replica(s3p):
    load(s3p, s3p.top + '\n[[replicas]]\nurl = "copy"\nregion = "far"')
    s3p.varve("mark", "m")
    with silence(s3p, "/"):
        done = s3p.varve("sql", "SELECT v FROM s.t", "--at", "m", "--format", "csv", timeout=SOON)
    assert done.stdout == "v\na\n" and "failover" in done.stderr


def test_a_primary_that_is_down_is_tried_once_for_all_of_a_query(s3p):
    load(s3p, s3p.top + '\n[[replicas]]\nurl = "copy"\nregion = "far"')
    s3p.varve("mark", "m")
    asked = []

    def meddle(request, forward):
        asked.append(request.path)
        return refusal(500, "InternalError")

    with proxy(s3p, meddle):
        assert s3p.sql("SELECT v FROM s.t", "--at", "m") == [("a",)]
    assert asked and not any("_delta_log" in path for path in asked)
