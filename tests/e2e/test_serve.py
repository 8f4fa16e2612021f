"""Running a server: logging in, TLS, limits, reloading, writes, the log and availability."""

import base64
import contextlib
import json
import signal
import socket
import struct
from decimal import Decimal

import psycopg
import pytest
from served import PASSWORD, PEOPLE, Server, crm, edit, make_certificate, message, verifier

IDS = "SELECT id FROM crm.people ORDER BY id"


def refusal(server, user="root", **options):
    with pytest.raises(psycopg.OperationalError) as caught:
        server.connect(user, **options).close()
    return str(caught.value)


def test_passwd_prints_a_salted_verifier(p):
    printed = [p.varve("passwd", stdin=PASSWORD + end).stdout.strip() for end in ("\n", "")]
    for text in printed:
        assert text == verifier(PASSWORD, base64.b64decode(text.split("$")[1].split(":")[1]))
    assert printed[0] != printed[1]
    assert "bad-password" in p.varve("passwd", stdin="\n", status=2).stderr


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("region = 'emea'", "regoin = 'emea'", "bad-grant"),
        (verifier(PASSWORD), PASSWORD, "bad-config"),
        ("$4096:", "$0:", "bad-password"),
        ("[serve]", "[serve]\nrequire_tls = true", "tls-required"),
        ("[serve]", '[serve]\ntls_cert = "varve.toml"\ntls_key = "absent"', "bad-certificate"),
        ("[serve]", "[serve]\nmax_connections = 0", "bad-config"),
    ],
)
def test_a_fault_in_the_settings_stops_the_start(tmp_path, old, new, code):
    p = crm(tmp_path)
    edit(p, old, new)
    said = p.varve("serve", "--postgres", "127.0.0.1:0", status=2, timeout=60).stderr
    assert code in said and PASSWORD not in said


def test_a_failed_login_tells_nothing_and_too_many_lock_out(tmp_path):
    with Server(crm(tmp_path, "max_login_attempts = 2")) as server:
        said = {
            refusal(server, user, password="wrong").replace(user, "")
            for user in ("ana", "nobody", "keyless")
        }
        assert len(said) == 1 and "password authentication failed" in said.pop()
        refusal(server, "ana", password="wrong")
        assert "too many failed log-ins" in refusal(server, "ana")
        log = "SELECT code FROM varve.queries WHERE user_name = 'ana' ORDER BY started"
        assert server.ask(log) == [("login-failed",), ("login-failed",), ("locked-out",)]


def test_tls_is_verified_bound_to_the_login_required_and_renewed(tmp_path):
    p = crm(tmp_path, "require_tls = true")
    strict = {"sslmode": "verify-full", "sslrootcert": str(make_certificate(tmp_path))}
    with Server(p, "--tls-cert", "cert.pem", "--tls-key", "key.pem") as server:
        assert len(server.ask("FROM range(200000)", channel_binding="require", **strict)) == 200000
        assert server.ask("SELECT 1", channel_binding="disable", **strict) == [(1,)]
        assert "only TLS" in refusal(server, sslmode="disable")

        make_certificate(tmp_path)
        assert "certificate verify failed" in refusal(server, **strict)
        server.process.send_signal(signal.SIGHUP)
        server.wait_for("reloaded")
        assert server.ask("SELECT 1", **strict) == [(1,)]


@pytest.mark.parametrize("option", ["--postgres", "--http"])
def test_off_loopback_the_server_does_not_start_without_a_certificate(p, option):
    # The port is taken, so that not even a server at fault could listen on every address.
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"0.0.0.0:{taken.getsockname()[1]}"
        said = p.varve("serve", option, address, status=2, timeout=60).stderr
    assert "tls-required" in said and "not a loopback address" in said and "--tls-cert" in said


def test_off_loopback_clients_must_use_tls(tmp_path):
    p = crm(tmp_path)
    make_certificate(tmp_path)
    # The system takes 127.1 for 127.0.0.1, and Varve for a name that could stand for anything.
    with Server(p, "--tls-cert", "cert.pem", "--tls-key", "key.pem", host="127.1") as server:
        assert "only TLS" in refusal(server, sslmode="disable")
        assert server.ask("SELECT 1", sslmode="require") == [(1,)]


def test_connections_are_limited_and_stalled_ones_keep_nobody_out(tmp_path):
    p = crm(tmp_path, "max_connections = 3\nmax_user_connections = 2")
    with Server(p) as server, contextlib.ExitStack() as held:
        for _ in range(300):
            held.enter_context(server.socket())
        held.enter_context(server.wire("ana")).raw.sendall(message("Q", "FROM range(1000000000)"))
        held.enter_context(server.wire("ana")).raw.sendall(b"Q\0\0")
        assert "too many connections for 'ana'" in refusal(server, "ana")
        db = held.enter_context(server.connect())
        assert db.execute(IDS).fetchall() == [(1,), (2,), (3,)]
        assert "too many connections" in refusal(server)
        assert server.stop() == 0


def test_size_and_memory_are_limited(tmp_path):
    with Server(crm(tmp_path, 'max_message = "1KB"\nquery_memory = "64MB"')) as server:
        with server.wire() as wire:
            assert wire.exchange(b"Q" + struct.pack("!I", 2**31)) == "E54000"
        with server.connect() as db:
            with pytest.raises(psycopg.errors.OutOfMemory):
                db.execute("SELECT len(list(range)) FROM range(100000000)")
            assert db.execute(IDS).fetchall() == [(1,), (2,), (3,)]


def test_a_user_cannot_raise_the_time_limit(tmp_path):
    with Server(crm(tmp_path, 'query_timeout = "200ms"')) as server, server.connect() as db:
        db.execute("SET statement_timeout = '1h'")
        with pytest.raises(psycopg.errors.QueryCanceled, match="time-limit"):
            db.execute("SELECT sum(hash(range)) FROM range(1000000000000)")


def test_a_client_that_never_logs_in_is_closed(tmp_path):
    with Server(crm(tmp_path, 'login_timeout = "100ms"')) as server, server.socket() as silent:
        assert b"57P05" in silent.makefile("rb").read()


def test_new_commits_show_and_system_time_holds_the_old(tmp_path):
    p = crm(tmp_path)
    zoe = "SELECT balance FROM crm.people WHERE id = 1"
    with Server(p) as server, server.connect("ana") as db:
        assert db.execute(zoe, prepare=True).fetchone() == (Decimal("20.25"),)
        before = p.last_commit()
        p.deliver(3, PEOPLE.format("30"), "people.0.csv", "crm")
        p.run()
        assert db.execute(zoe, prepare=True).fetchone() == (30,)
        db.execute(f"SET varve.system_time = '{before}'")
        assert db.execute(zoe, prepare=True).fetchone() == (Decimal("20.25"),)


def test_a_reload_applies_to_open_connections_and_a_broken_one_opens_nothing(tmp_path):
    p = crm(tmp_path)
    with Server(p) as server, server.connect("ana") as db:
        assert db.execute(IDS).fetchall() == [(1,), (3,)]
        edit(p, "region = 'emea'", "region = 'apac'")
        server.wait_for("reloaded")
        assert db.execute(IDS).fetchall() == [(2,)]

        for old, broken in [
            ("region = ", "regoin = "),
            ("rows = ", "row = "),
            ("[serve]", "[serve"),
        ]:
            edit(p, old, broken)
            server.wait_for("stays in force")
            assert db.execute(IDS).fetchall() == [(2,)]
            edit(p, broken, old)
            server.wait_for("reloaded")

        edit(p, verifier(PASSWORD), verifier("another"))
        server.process.send_signal(signal.SIGHUP)
        server.wait_for("reloaded")
        with pytest.raises(psycopg.OperationalError, match="password changed"):
            db.execute(IDS)
        assert server.ask(IDS, "ana", password="another") == [(2,)]


def test_a_write_lands_is_logged_and_is_not_rolled_back_in_silence(tmp_path):
    p = crm(tmp_path)
    with Server(p) as server, server.connect(autocommit=False) as db:
        assert db.execute("INSERT INTO crm.notes VALUES (%s, %s)", [2, "it's"]).rowcount == 1
        db.commit()
        assert (
            db.execute("UPDATE crm.notes SET note = 'x' WHERE id = 1").statusmessage == "UPDATE 1"
        )
        with pytest.raises(psycopg.NotSupportedError, match="cannot undo the 1 write"):
            db.rollback()
        files = db.execute("SELECT file FROM varve.queries WHERE file IS NOT NULL").fetchall()
        assert [(p.lake / file).exists() for (file,) in files] == [True, True]
    p.run()
    assert p.sql("FROM crm.notes SELECT id, note ORDER BY id") == [(1, "x"), (2, "it's")]


def test_servers_share_a_log_that_outlives_them(tmp_path):
    p = crm(tmp_path)
    with Server(p) as first, Server(p) as second:
        with first.connect("ana", application_name="report") as db:
            db.execute("FROM crm.people WHERE id > %s", [0])
            for query in (
                "FROM varve.queries",
                "SET threads = 1",
                "COPY (DELETE FROM crm.notes) TO STDOUT",
                "SELECT name::int FROM crm.people",
            ):
                with pytest.raises(psycopg.Error):
                    db.execute(query)
        second.ask("SELECT 2", "ana")
        second.ask("FROM varve.queries")
        second.stop(signal.SIGKILL)
    columns = "query, outcome, rows, parameters, application"
    assert p.sql(
        f"SELECT {columns} FROM varve.queries WHERE user_name = 'ana' ORDER BY started"
    ) == [
        ("FROM crm.people WHERE id > $1", "ok", 2, ["0"], "report"),
        ("FROM varve.queries", "refused", 0, None, "report"),
        ("SET threads = 1", "refused", 0, None, "report"),
        ("COPY (DELETE FROM crm.notes) TO STDOUT", "refused", 0, None, "report"),
        ("SELECT name::int FROM crm.people", "failed", 0, None, "report"),
        ("SELECT 2", "ok", 1, None, None),
    ]
    assert p.sql("FROM varve.queries WHERE outcome = 'failed' AND message IS NOT NULL") == []


def availability(p, *args):
    return json.loads(p.varve("status", "--availability", "--json", *args).stdout)


def test_a_stop_is_planned_downtime_and_a_crash_is_not(tmp_path):
    p = crm(tmp_path, 'heartbeat = "1h"')
    assert "no-heartbeat" in p.varve("status", "--availability", status=2).stderr
    with Server(p):
        assert availability(p)["availability"] == 1
    edit(p, '"1h"', '"1ms"')
    with Server(p) as server:
        server.stop(signal.SIGKILL)
    outages = availability(p)["outages"]
    assert (outages[0]["planned"], outages[-1]["planned"]) == (True, False)


def test_availability_gives_the_known_figures(tmp_path):
    p = crm(tmp_path, 'storage_availability = "99.9%"')
    folder = p.folder / "history/_serve/heartbeats"
    folder.mkdir(parents=True)
    for start, end, stopped in [
        ("2020-01-01", "2020-02-01", True),
        ("2020-02-01T01:00:00Z", "2020-03-01", False),
        ("2020-03-01T02:00:00Z", "2021-01-01", True),
    ]:
        beat = {"format": 1, "from": start, "to": end, "interval_ms": 10000, "stopped": stopped}
        (folder / f"{end}.json").write_text(json.dumps(beat))
    period = "--from", "2020-01-01", "--to", "2020-07-29"
    report = availability(p, *period)
    assert [report[f"hours{part}"] for part in ("", "_planned", "_unplanned")] == [5040, 1, 2]
    assert report["overall_availability"] == pytest.approx(5037 / 5040 * 0.999)
    assert report["hours_left"] == pytest.approx(2.04)
    assert "99.94% (3.2 nines)" in p.varve("status", "--availability", *period).stdout
    month = p.varve("status", "--availability", "--to", "2020-07-01", "--target", "99.99").stdout
    assert "99.99% allows 4m 19s: 4m 19s left" in month
