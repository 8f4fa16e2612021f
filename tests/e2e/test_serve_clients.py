"""psql, psycopg and JDBC against one server."""

import datetime as dt
import os
import struct
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor, wait
from decimal import Decimal
from pathlib import Path

import psycopg
import pytest
from psycopg.types.json import Jsonb
from served import PASSWORD, message, state_of

JAR = Path(os.environ.get("POSTGRESQL_JAR", "/usr/share/java/postgresql.jar"))
ENDLESS = "SELECT sum(hash(range)) FROM range(1000000000000)"
ZOE = "SELECT balance FROM crm.people WHERE id = 1"


def test_psql_shows_each_user_their_own_rows_and_columns(server):
    query = "SELECT * FROM crm.people ORDER BY id"
    assert server.psql(query, user="ana") == ["1|Zoë|20.25", "3|Cy|-0.05"]
    assert server.psql(query)[1] == "2|Bo|apac|7.00|"


def test_psql_lists_only_what_the_user_may_query(server):
    assert server.psql(r"\dt", user="ana") == ["crm|people|table|varve"]
    assert server.psql(r"\dt crm.n*") == ["crm|notes|table|varve"]
    assert server.psql(r"\dn *r*", user="ana") == ["crm|varve"]
    assert "crm|people__history|view|varve" in server.psql(r"\d", user="ana")
    columns = ["id|bigint|||", "name|text|||", "balance|numeric(12,2)|||"]
    assert server.psql(r"\d crm.people", user="ana") == columns
    assert server.psql(r"\d people__history", user="ana")[:3] == columns
    assert server.psql(r"\d+ crm.people", user="ana")[0].startswith("id|bigint|")
    assert server.psql(r"\dt+", user="ana") == ["crm|people|table|varve|permanent|heap||"]
    assert server.psql(r"\dp crm.people", user="ana") == ["crm|people|table|ana=r/varve||"]
    assert server.psql(r"\di", user="ana") == ["crm|people_pkey|index|varve|people"]
    assert server.psql(r"\df", r"\dx", r"\dT") == []
    assert "crm|people__events|view|varve" in server.psql(r"\dv", user="ana")
    for listing in (r"\l", r"\l+"):
        assert server.psql(listing)[0].startswith("varve|varve|UTF8|")


def test_catalogue_rows_hold_no_hidden_name(server):
    names = {name for (name,) in server.ask("SELECT attname FROM pg_attribute", "ana")}
    assert "balance" in names and not names & {"region", "born", "note", "_file"}


@pytest.mark.skipif(not JAR.exists() and "CI" not in os.environ, reason="no JDBC driver")
def test_jdbc(server):
    url = f"jdbc:postgresql://127.0.0.1:{server.port}/any"
    source = Path(__file__).with_name("JdbcClient.java")
    java = ["java", "-XX:TieredStopAtLevel=1", "-Duser.timezone=Asia/Tokyo", "-cp", JAR]
    done = subprocess.run([*java, source, url, PASSWORD], capture_output=True, timeout=240)
    assert done.returncode == 0, done.stderr.decode()
    assert done.stdout.decode().splitlines() == [
        "schemas: crm",
        "tables: crm,people,TABLE",
        "columns: id,int8,19 name,text,2147483647 balance,numeric,12",
        "key: id,1",
        "index: people_pkey,id,false",
        "keywords: true",
        *["row: 1,20.25"] * 8,
        "types: 2024-02-29,2024-02-29 09:30:00.5,true,1.5,00000000-0000-0000-0000-000000000001",
        "described: int8 date numeric",
        *["found: 3,-0.05,2001-12-01,2020-01-01 09:00:00.0,[3]"] * 8,
        "batch: [1, 1, 1]",
        "deleted: 3",
        "copied: 1,Zoë",
        "then: 10.50",
        "fetched: 2500",
        "refused: 42P01",
    ]


VALUES = [
    ("true", 16, True),
    ("(-128)::tinyint", 21, -128),
    ("65535::usmallint", 23, 65535),
    ("(-9223372036854775808)::bigint", 20, -(2**63)),
    ("18446744073709551615::ubigint", 1700, Decimal(2**64 - 1)),
    ("sum(1::bigint)", 1700, Decimal(1)),
    ("0::decimal(9,3)", 1700, Decimal("0.000")),
    ("-0.00001::decimal(9,7)", 1700, Decimal("-0.0000100")),
    ("100000000::decimal(20,0)", 1700, Decimal("100000000")),
    ("12345.678::decimal(38,10)", 1700, Decimal("12345.6780000000")),
    ("1.5::float", 700, 1.5),
    ("1e300::double", 701, 1e300),
    ("'-inf'::double", 701, float("-inf")),
    ("'Zoë ''x'''", 25, "Zoë 'x'"),
    ("''", 25, ""),
    ("NULL::date", 1082, None),
    ("'b'::enum('a', 'b')", 25, "b"),
    (r"'\x00\xFF'::blob", 17, b"\0\xff"),
    ("date '1969-12-31'", 1082, dt.date(1969, 12, 31)),
    ("time '23:59:59.000001'", 1083, dt.time(23, 59, 59, 1)),
    ("timetz '01:00:00+02'", 1266, dt.time(1, tzinfo=dt.timezone(dt.timedelta(hours=2)))),
    ("timestamp '1999-12-31 23:59:59.5'", 1114, dt.datetime(1999, 12, 31, 23, 59, 59, 500000)),
    ("timestamptz '2024-01-01 01:00:00+01'", 1184, dt.datetime(2024, 1, 1, tzinfo=dt.UTC)),
    ("interval '2 days 3 seconds'", 1186, dt.timedelta(2, 3)),
    (f"uuid '{uuid.UUID(int=2**127 + 5)}'", 2950, uuid.UUID(int=2**127 + 5)),
    ("""'{"a": [1]}'::json""", 114, {"a": [1]}),
    ("[1, NULL]", 1007, [1, None]),
    ("[]::date[]", 1182, []),
    (r"""['a,b', '', 'NULL', 'q"\']""", 1009, ["a,b", "", "NULL", 'q"\\']),
    ("[[1], [2, 3]]", 114, [[1], [2, 3]]),
    ("{'k': 1}", 114, {"k": 1}),
]


@pytest.mark.parametrize("binary", [False, True])
def test_values_arrive_with_their_types(db, binary):
    cursor = db.execute("SELECT " + ", ".join(sql for sql, _, _ in VALUES), binary=binary)
    row = cursor.fetchone()
    for (sql, oid, expected), column, value in zip(VALUES, cursor.description, row, strict=True):
        assert (sql, column.type_code, value) == (sql, oid, expected)
        assert not isinstance(value, Decimal) or str(value) == str(expected)


@pytest.mark.parametrize("form", ["%t", "%b"])
def test_parameters_come_back_as_they_were_sent(db, form):
    sent = [value for _, oid, value in VALUES if oid != 114 and not isinstance(value, list)]
    sent += ["'; DROP TABLE x; --", "$1 ? \\", [1, None, 70000], [Decimal("1.5"), Decimal("22.25")]]
    sent += [-dt.timedelta(1, 2, 3), Decimal("1E+6"), [b"\0\\"], [dt.date(2020, 1, 1)]]
    assert list(db.execute("SELECT " + ", ".join([form] * len(sent)), sent).fetchone()) == sent
    assert db.execute(f"SELECT {form}", [Jsonb({"a": 1})]).fetchone() == ({"a": 1},)
    texts = ["Cy", 'q"\\', "a,b", "NULL", " x ", "[", "it's", ""]
    among = (
        "SELECT x FROM unnest(['Bo', 'Cy', 'q\"\\', 'a,b', 'NULL', ' x ', '[', 'it''s', '']) t(x)"
    )
    found = db.execute(f"{among} WHERE x = ANY({form})", [texts]).fetchall()
    assert sorted(x for (x,) in found) == sorted(texts)


def test_a_prepared_statement_runs_many_times(db):
    query = "SELECT name FROM crm.people FOR VALID_TIME AS OF %s WHERE id = %s LIMIT %s"
    for key, name in [(1, "Zoë"), (2, "Bo"), (3, "Cy")]:
        assert db.execute(query, ["2020-01-01", key, 5], prepare=True).fetchall() == [(name,)]


def test_the_times_can_be_set_shown_and_reset(server, db):
    db.execute("SET varve.valid_time = '2020-01-01'")
    assert db.execute(ZOE).fetchone() == (Decimal("10.50"),)
    assert db.execute("SHOW varve.valid_time").fetchone() == ("2020-01-01T00:00:00Z",)
    assert state_of(db, "SET varve.valid_time = 'yesterday'") == "22023"
    db.execute("RESET varve.valid_time")
    assert db.execute(ZOE).fetchone() == (Decimal("20.25"),)
    assert server.ask(ZOE, options="-c varve.valid_time=2020-01-01") == [(Decimal("10.50"),)]


def test_a_connection_knows_itself(db):
    cursor = db.execute("SELECT current_user, current_database(), current_setting('TimeZone') z")
    assert cursor.fetchone() == ("root", "any", "UTC")
    assert [column.name for column in cursor.description][::2] == ["current_user", "z"]
    assert db.execute("SELECT pg_catalog.version()").fetchone()[0].startswith("PostgreSQL 14")


def test_the_statements_of_one_message_are_a_transaction(server):
    # PostgreSQL's manual, "Message Flow", under "Multiple Statements in a Simple Query".
    then = "varve.valid_time TO '2020-01-01'"
    with server.connect() as db:
        cursor = db.execute(f"SET LOCAL {then}; {ZOE}")
        assert cursor.nextset() and cursor.fetchone() == (Decimal("10.50"),)
        assert state_of(db, f"SET {then}; SELEC 1") == "42601"
        db.execute(f"SET {then}; BEGIN; ROLLBACK")
        assert db.execute(ZOE).fetchone() == (Decimal("20.25"),)
        assert state_of(db, f"SET {then}; COMMIT; SELEC 1") == "42601"
        assert db.execute(ZOE).fetchone() == (Decimal("10.50"),)


def test_transactions_scope_settings_and_fail_as_one(server):
    with server.connect(autocommit=False) as db:
        db.execute("SET LOCAL varve.valid_time TO '2020-01-01'")
        with pytest.raises(psycopg.errors.SyntaxError), db.transaction():
            db.execute("SELEC 1")
        assert db.execute(ZOE).fetchone() == (Decimal("10.50"),)
        db.commit()
        assert db.execute(ZOE).fetchone() == (Decimal("20.25"),)
        assert state_of(db, "SELEC 1") == "42601"
        assert state_of(db, "SELECT 1") == "25P02"
        db.rollback()
        db.read_only = True
        assert state_of(db, "DELETE FROM crm.notes") == "25006"
        db.rollback()


@pytest.mark.parametrize(
    ("query", "state"),
    [
        ("SELECT FROM WHERE", "42601"),
        ("FROM crm.absent", "42P01"),
        ("FROM crm.notes", "42P01"),
        ("SELECT region FROM crm.people", "42703"),
        ("SELECT nothing(1)", "42883"),
        ("SELECT 'x'::int", "22P02"),
        ("SELECT 2147483647 + 1", "22003"),
        ("SET enable_external_access = true", "42501"),
        ("SET TimeZone = 'Asia/Nowhere'", "22023"),
        ("BEGIN ISOLATION LEVEL SERIALIZABLE", "22023"),
        ("FROM read_text('varve.toml')", "42501"),
        ("FROM pg_catalog.pg_class, read_text('varve.toml')", "42501"),
        ("SELECT 1; ATTACH ':memory:' AS other", "42501"),
    ],
)
def test_an_error_has_its_sqlstate_and_the_connection_goes_on(server, query, state):
    with server.connect("ana") as db:
        assert state_of(db, query) == state
        db.rollback()
        assert db.execute("SELECT 1").fetchone() == (1,)


def test_rows_stream_before_the_query_has_ended(db):
    rows = db.cursor().stream("FROM range(1000000000000)")
    assert [next(rows) for _ in range(3)] == [(0,), (1,), (2,)]
    rows.close()
    assert db.execute("SELECT 1").fetchone() == (1,)


def test_a_heavy_query_holds_up_nobody_and_can_be_cancelled(server, db):
    with ThreadPoolExecutor() as pool:
        heavy = pool.submit(state_of, db, ENDLESS)
        assert server.ask("SELECT count(*) FROM crm.people", "ana") == [(2,)]
        while not wait([heavy], timeout=0.2).done:
            db.cancel_safe()
        assert heavy.result() == "57014"
    assert db.execute("SELECT 1").fetchone() == (1,)


def test_statement_timeout_ends_a_query(db):
    db.execute("SET statement_timeout = 100")
    assert state_of(db, ENDLESS) == "57014"


def test_a_client_that_asks_for_a_later_protocol_is_offered_this_one(server):
    assert server.ask("SELECT 1", max_protocol_version="3.2") == [(1,)]


NONE = b"\0\0"
SYNC = message("S")


def parse(sql, name=""):
    return message("P", name, sql, NONE)


def bind(portal="", name=""):
    return message("B", portal, name, NONE * 3)


def execute(portal="", rows=0):
    return message("E", portal, struct.pack("!i", rows))


def test_a_portal_is_read_in_steps_beside_others(server):
    with server.wire() as wire:
        start = parse("FROM range(3)"), bind("a"), bind("b"), message("D", "Pa")
        steps = execute("a", 2), execute("b", 1), execute("a", 2), execute("a")
        assert wire.exchange(*start, *steps, SYNC) == "1 2 2 T D D s D s D C C Z"
        assert wire.exchange(execute("b"), SYNC) == "E34000 Z"


def test_after_an_error_all_is_skipped_until_sync(server):
    with server.wire() as wire:
        assert wire.exchange(bind(name="absent"), parse("SELECT 1"), SYNC) == "E26000 Z"
        assert wire.exchange(parse("SELECT 1; SELECT 2"), SYNC) == "E42601 Z"
        assert (
            wire.exchange(parse("SELECT $1"), message("D", "S"), bind(), SYNC) == "1 t T E08P01 Z"
        )
        assert wire.exchange(parse("", "s"), parse("", "s"), SYNC) == "1 E42P05 Z"
        assert wire.exchange(message("Q", b"SELECT '\xff'\0")) == "E22021 Z"
        assert wire.exchange(message("Q", " -- nothing")) == "I Z"
        assert wire.exchange(message("Q", "SELECT 1; SELEC; SELECT 3")) == "T D C E42601 Z"


@pytest.mark.parametrize("bad", [message("?"), message("B", b"cut"), b"Q\0\0\0\3"])
def test_a_malformed_message_ends_only_its_own_connection(server, db, bad):
    with server.wire() as wire:
        assert wire.exchange(bad) == "E08P01"
    assert db.execute("SELECT 1").fetchone() == (1,)
