"""The routes of `varve serve --http`, without a browser."""

import contextlib
import csv
import http.client
import io
import json
import signal
import time

import pytest
from console import Console
from served import PASSWORD, crm, edit, make_certificate, verifier

ENDLESS = "SELECT count(*) FROM range(1000000000000) a WHERE hash(a.range) = 0"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Console(crm(tmp_path_factory.mktemp("api"))) as running:
        yield running


def refusal(response):
    return response.status, json.loads(response.text)["code"]


def log_in(server, user):
    """The headers that carry the visit."""
    response = server.fetch("/api/login", {"user": user, "password": PASSWORD})
    return {"Cookie": response.headers["Set-Cookie"].split(";")[0]}


def metric(server, name):
    lines = server.fetch("/metrics").text.splitlines()
    return float(dict(line.split() for line in lines if line[0] != "#")[name])


def wait_for_metric(server, name, value):
    deadline = time.monotonic() + 60
    while metric(server, name) != value:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_health_and_metrics_need_no_log_in_and_count_both_endpoints(server):
    assert server.fetch("/healthz").text == "ok\n"
    before = metric(server, 'varve_queries_total{outcome="ok"}')
    server.query("SELECT 1")
    server.ask("FROM crm.people")
    assert metric(server, 'varve_queries_total{outcome="ok"}') == before + 2
    assert "crm" not in server.fetch("/metrics").text


def test_metrics_cover_loads_and_name_tables_only_if_asked(server, tmp_path):
    assert metric(server, "varve_table_deliveries") >= 3
    p = crm(tmp_path, "metrics_by_table = true")
    with Console(p) as own:
        assert metric(own, 'varve_table_rows_updated_total{table="crm/people"}') == 1
        p.deliver(3, "id\n1\n", "people.0.csv", "crm")
        p.run(status=1)
        assert metric(own, 'varve_table_refused{table="crm/people"}') == 1
        assert (
            metric(own, 'varve_table_last_delivery_time_seconds{table="crm/notes"}') == 1577836800
        )


def test_pages_come_under_a_strict_policy(server):
    page = server.fetch("/")
    assert page.headers["Content-Type"] == "text/html; charset=utf-8"
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]
    assert refusal(server.fetch("/varve.toml")) == (404, "not-found")


@pytest.mark.parametrize("path", ["/api/query", "/api/csv", "/api/catalog"])
def test_data_needs_a_log_in(server, path):
    body = None if path == "/api/catalog" else {"sql": "FROM crm.people"}
    assert refusal(server.fetch(path, body)) == (401, "login-required")
    assert refusal(server.fetch(path, body, "keyless")) == (401, "login-failed")


def test_a_query_has_grants_times_parameters_and_a_limit_and_is_logged(server):
    sql = "SELECT * FROM crm.people WHERE id <= $1 ORDER BY id"
    answer = server.query(sql, "ana", parameters=["3"], valid_time="2020-01-01", limit=1)
    assert [column["name"] for column in answer["columns"]] == ["id", "name", "balance"]
    assert (answer["rows"], answer["more"]) == ([["1", "Zoë", "10.50"]], True)
    assert server.query("SELECT 9007199254740993, NULL")["rows"] == [["9007199254740993", None]]
    logged = "SELECT user_name, endpoint FROM varve.queries WHERE query = $1"
    assert server.query(logged, parameters=[sql])["rows"] == [["ana", "http"]]


def test_the_catalogue_holds_only_what_is_granted(server):
    relations = json.loads(server.fetch("/api/catalog", user="ana").text)["relations"]
    assert [(one["table"], one["key"]) for one in relations if "table" in one] == [
        ("crm/people", ["id"])
    ]
    assert not [one for one in relations if one["schema"] == "varve"]


@pytest.mark.parametrize("path", ["/api/query", "/api/csv"])
def test_a_write_is_refused_though_the_user_may_write(server, path):
    files = sorted(server.p.lake.rglob("*"))
    write = "INSERT INTO crm.notes (id, note) VALUES (2, 'x')"
    assert refusal(server.fetch(path, {"sql": write}, "root")) == (403, "read-only")
    for sql in [f"{write} RETURNING id", f"SELECT 1; {write}", f"EXPLAIN ANALYZE {write}"]:
        assert refusal(server.fetch(path, {"sql": sql}, "root"))[0] in (400, 403)
    assert sorted(server.p.lake.rglob("*")) == files


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("{", (400, "bad-request")),
        ("[]", (400, "bad-request")),
        ({"sql": 1}, (400, "bad-request")),
        ({"sql": "SELECT 1", "valid_time": "Tuesday"}, (400, "bad-time")),
        ({"sql": "SELEC 1"}, (400, "bad-query")),
        ({"sql": "FROM read_text('varve.toml')"}, (403, "not-allowed")),
    ],
)
def test_a_bad_question_gets_its_code(server, body, expected):
    assert refusal(server.fetch("/api/query", body, "root")) == expected


def test_what_another_sites_form_could_send_is_refused(server):
    form = {"Content-Type": "text/plain"}
    assert server.fetch("/api/query", {"sql": "SELECT 1"}, "root", form).status == 400


def test_csv_starts_no_formula_and_leaves_the_rest_alone(server):
    formulas = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1", '=a,"b"', "-inf"]
    plain = ["-5", "-1.5e-3", "a=b", 'a,"b"\nc', "a;b", ""]
    values = ", ".join(f"(${n + 1})" for n in range(len(formulas + plain)))
    sql = f'SELECT v AS "=name", -2.50 AS n FROM (VALUES {values}) t(v)'
    response = server.fetch("/api/csv", {"sql": sql, "parameters": formulas + plain}, "ana")
    header, *rows = csv.reader(io.StringIO(response.text, newline=""))
    assert header == ["'=name", "n"]
    assert rows == [[text, "-2.50"] for text in ["'" + one for one in formulas] + plain]


def test_csv_has_every_row_or_breaks_off(server):
    whole = server.fetch("/api/csv", {"sql": "FROM range(50000)"}, "ana").text
    assert whole.split() == ["range", *map(str, range(50000))]
    late = "SELECT if(range < 400000, range, error('late')) FROM range(400001)"
    with pytest.raises(http.client.IncompleteRead):
        server.fetch("/api/csv", {"sql": late}, "ana")


def test_a_query_ends_when_its_client_leaves(server):
    with contextlib.closing(server.connection()) as connection:
        before = metric(server, 'varve_queries_total{outcome="cancelled"}')
        server.send(connection, "/api/query", {"sql": ENDLESS}, "ana")
        wait_for_metric(server, "varve_queries_running", 1)
    wait_for_metric(server, 'varve_queries_total{outcome="cancelled"}', before + 1)


def test_a_port_in_use_is_not_shared(server):
    assert "cannot-listen" in server.p.varve("serve", "--http", server.address, status=3).stderr


def test_visits_end_and_guessing_locks_out_and_a_stop_cancels(tmp_path):
    with Console(crm(tmp_path, "max_login_attempts = 2")) as server:
        ana, root, left = (log_in(server, user) for user in ["ana", "root", "root"])
        server.fetch("/api/logout", {}, headers=left)
        block = '["emea"]\npassword = "{}"'
        edit(server.p, block.format(verifier(PASSWORD)), block.format(verifier("another")))
        server.wait_for("reloaded")
        statuses = [server.fetch("/api/catalog", headers=one).status for one in [ana, root, left]]
        assert statuses == [401, 200, 401]

        guesses = [{"user": "ana", "password": one} for one in ["a", "b", "another"]]
        assert [server.fetch("/api/login", one).status for one in guesses] == [401, 401, 429]

        with contextlib.closing(server.connection()) as connection:
            server.send(connection, "/api/query", {"sql": ENDLESS}, "root")
            wait_for_metric(server, "varve_queries_running", 1)
            assert server.stop() == 0


def test_tls_is_served_renewed_and_can_be_required(tmp_path):
    p = crm(tmp_path, "require_tls = true")
    assert "tls-required" in p.varve("serve", "--http", "127.0.0.1:0", status=2).stderr
    certificate = make_certificate(tmp_path)
    files = "--tls-cert", certificate, "--tls-key", tmp_path / "key.pem"
    with Console(p, *files, certificate=certificate) as server:
        assert server.url.startswith("https://")
        response = server.fetch("/api/login", {"user": "ana", "password": PASSWORD})
        flags = response.headers["Set-Cookie"].split("; ")
        assert {"HttpOnly", "SameSite=Strict", "Secure"} <= set(flags)

        make_certificate(tmp_path)
        server.process.send_signal(signal.SIGHUP)
        server.wait_for("reloaded")
        assert server.query("SELECT 1")["rows"] == [["1"]]
