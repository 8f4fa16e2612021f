"""Debezium's events, with the shapes and encodings that its documents give."""

import base64
import datetime as dt
import json
import random
import re
from decimal import Decimal

import psycopg
import pytest
from project import day, in_order
from sources import postgres_server
from streaming import dataset, kinesis

DEBEZIUM = 'key = ["id"]\nenvelope = "debezium"\n'
UNAVAILABLE = "__debezium_unavailable_value"


def event(op, row, n, /, **source):
    """A change on day n. The connector sees it much later."""
    source = {"ts_ms": (18261 + n) * 86_400_000} | source
    rows = {"before": row, "after": None} if op == "d" else {"before": None, "after": row}
    return rows | {"source": source, "op": op, "ts_ms": 1_700_000_000_000}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


STORY = [
    event("r", {"id": 1, "v": "a", "doc": "long"}, 1, lsn=5),
    event("c", {"id": 2, "v": "b", "doc": None}, 1, lsn=9),
    event("u", {"id": 1, "v": "z", "doc": UNAVAILABLE}, 2, lsn=10),
    event("u", {"id": 1, "v": "c", "doc": UNAVAILABLE}, 2, lsn=100),
    event("d", {"id": 2, "v": "", "doc": None}, 3, lsn=110),
    None,
    event("c", {"id": 3, "v": "b", "doc": None}, 3, lsn=110),
    {"schema": None, "payload": None},
    {"source": {"ts_ms": 1, "lsn": 115}, "op": "m", "message": {"prefix": "p", "content": "Ymfy"}},
    event("t", None, 4, lsn=120),
    event("c", {"id": 4, "v": "d", "doc": None}, 4, lsn=130),
]
HISTORY = [
    ("1", "a", "long", day(1), day(2)),
    ("1", "c", "long", day(2), day(4)),
    ("2", "b", None, day(1), day(3)),
    ("3", "b", None, day(3), day(4)),
    ("4", "d", None, day(4), None),
]
OWN = "* EXCLUDE (_valid_from, _valid_to, _file, _record)"


@pytest.mark.parametrize("seed", range(3))
def test_events_give_one_history_in_any_order_and_however_often(p, seed):
    p.configure(DEBEZIUM + "checks = [\"v <> ''\"]")
    events = random.Random(seed).sample(STORY + STORY[:5], len(STORY) + 5)
    for n, one in enumerate(events, 1):
        p.deliver(n, json.dumps(one, indent=seed or None), "t.0.json")
        p.run()
    assert p.history(OWN) == HISTORY
    p.varve("sql", "UPDATE s.t SET v = 'e'")
    assert p.rows("*") == [("4", "e", None)]


def test_from_a_stream_and_by_ingest(p, fake):
    p.configure(DEBEZIUM)
    fake.stream.add("a")
    for one in STORY[4:]:
        fake.stream.put("a", one)
    p.varve("ingest", kinesis(p))
    (p.folder / "old.jsonl").write_text(lines(*STORY[:6]))
    p.varve(
        "ingest", dataset(p, "LOCAL", {"directory": "."}, {"fileContents": "old.jsonl"}, name="f")
    )
    assert p.history("id, v, doc") == HISTORY
    assert p.sql("FROM varve.errors") == []
    receipt = p.varve("erase", "s/t", "--key", "id=1", "--reason", "asked", "--json").stdout
    assert len(json.loads(receipt)["raw_files"]) == 1


@pytest.mark.parametrize(
    "earlier, later",
    [
        ({"file": "bin.999999", "pos": 900, "row": 0}, {"file": "bin.1000000", "pos": 4, "row": 0}),
        (
            {"file": "bin.000003", "pos": 154, "row": 9},
            {"file": "bin.000003", "pos": 154, "row": 10},
        ),
        (
            {"commit_lsn": "00000027:00000758:0009", "change_lsn": "00000027:00000758:0003"},
            {"commit_lsn": "00000027:00000758:000a", "change_lsn": "00000027:00000750:0001"},
        ),
        ({"scn": "999"}, {"scn": "1000"}),
        ({"ts_us": 1577836800000001, "lsn": 2}, {"ts_us": 1577836800000002, "lsn": 1}),
    ],
)
def test_the_place_in_each_databases_log_breaks_a_tie(p, earlier, later):
    p.configure(DEBEZIUM)
    events = (
        event("u", {"id": 1, "v": "b"}, 1, **later),
        event("c", {"id": 1, "v": "a"}, 1, **earlier),
    )
    p.deliver(1, lines(*events), "t.0.jsonl")
    p.run()
    assert p.rows() == [("1", "b")]


def test_a_snapshots_read_does_not_undo_a_change_that_it_missed(p):
    p.configure(DEBEZIUM)
    p.deliver(1, lines(event("u", {"id": 1, "v": "new"}, 1, lsn=20)), "t.0.jsonl")
    p.run()
    p.deliver(2, lines(event("r", {"id": 1, "v": "stale"}, 2, lsn=10)), "t.0.jsonl")
    p.run()
    assert p.rows() == [("1", "new")]


def unscaled(number):
    size = number.bit_length() // 8 + 1
    return base64.b64encode(number.to_bytes(size, "big", signed=True)).decode()


CONNECT, TIME = "org.apache.kafka.connect.data.", "io.debezium.time."
ENCODED = [
    (CONNECT + "Decimal", unscaled(-12345), "decimal(9,2)", "-123.45"),
    (CONNECT + "Decimal", unscaled(-256), "text", "-2.56"),
    (CONNECT + "Decimal", unscaled(0), "text", "0.00"),
    (CONNECT + "Decimal", unscaled(10**45 + 128), "text", "1" + "0" * 42 + "1.28"),
    (CONNECT + "Decimal", 1.5, "decimal(9,2)", "1.50"),
    ("io.debezium.data.VariableScaleDecimal", {"scale": 3, "value": "Ag=="}, "double", "0.002"),
    (TIME + "Date", -1, "date", "1969-12-31"),
    (CONNECT + "Date", 18262, "text", "2020-01-01"),
    (TIME + "Time", 3_723_000, "text", "01:02:03"),
    (TIME + "MicroTime", 3_723_000_001, "text", "01:02:03.000001"),
    (TIME + "Timestamp", -1, "timestamp", "1969-12-31 23:59:59.999+00"),
    (TIME + "MicroTimestamp", 1529507596945104, "timestamp", "2018-06-20 15:13:16.945104+00"),
    (TIME + "MicroTimestamp", 9223372036825200000, "text", "infinity"),
    (TIME + "NanoTimestamp", 1529507596945104999, "timestamp", "2018-06-20 15:13:16.945104+00"),
    (TIME + "ZonedTimestamp", "2018-06-20T17:13:16+02:00", "timestamp", "2018-06-20 15:13:16+00"),
    ("io.debezium.data.Json", '{"b": 1, "a": 2}', "json", '{"a":2,"b":1}'),
]


def with_schema(payload, names):
    fields = [{"name": name, "parameters": {"scale": "2"}, "field": f} for f, name in names.items()]
    rows = [{"type": "struct", "fields": fields, "field": side} for side in ("before", "after")]
    return {"schema": {"type": "struct", "fields": rows}, "payload": payload}


def test_the_schema_says_how_values_are_encoded(p):
    cases = {f"c{n}": case for n, case in enumerate(ENCODED)}
    types = ", ".join(f'{column} = "{case[2]}"' for column, case in cases.items())
    p.configure(DEBEZIUM + f"columns = {{ {types} }}")
    row = {"id": 1} | {column: case[1] for column, case in cases.items()}
    names = {column: case[0] for column, case in cases.items()}
    p.deliver(1, lines(with_schema(event("c", row, 1), names)), "t.0.jsonl")
    p.run()
    assert p.sql("SELECT COLUMNS('c')::text FROM s.t") == [tuple(case[3] for case in ENCODED)]


@pytest.mark.parametrize(
    "record, code",
    [
        ({"id": 1, "v": "a"}, "bad-envelope"),
        (event("x", {"id": 1}, 1), "bad-envelope"),
        (event("d", None, 1), "bad-envelope"),
        (event("c", '{"id": 1}', 1), "bad-envelope"),
        ({"op": "c", "after": {"id": 1}}, "null-time"),
        (with_schema(event("c", {"id": 1, "v": "%"}, 1), {"v": CONNECT + "Decimal"}), "bad-value"),
    ],
)
def test_what_is_no_sound_event_is_refused(p, record, code):
    p.configure(DEBEZIUM)
    p.deliver(1, lines(None, record), "t.0.jsonl")
    assert f"error[{code}]: s/2020/01/01/t.0.jsonl:2" in p.run(status=1)


def test_init_proposes_the_envelope_the_key_and_the_types(p):
    def change(op, n, number, price):
        row = {
            "name": f"N{number}" * (op != "d"),
            "sku": number,
            "price": price and unscaled(price),
        }
        return with_schema(event(op, row, n, lsn=n), {"price": CONNECT + "Decimal"})

    p.deliver(1, lines(*(change("r", 1, k, 150) for k in range(1, 5))), "t.0.json")
    p.deliver(2, lines(change("u", 2, 1, 175), change("u", 3, 1, 199), None), "t.0.json")
    p.deliver(3, lines(change("d", 4, 2, None), None), "t.0.json")
    (p.folder / "varve.toml").unlink()
    said = p.varve("init", "lake").stderr
    assert "Debezium" in said and "refused" not in said
    p.run()
    assert p.rows("sku, price") == [(1, 1.99), (3, 1.5), (4, 1.5)]


TABLE = """CREATE TABLE t (id int PRIMARY KEY, v text, price numeric(9,2), since date, doc text);
ALTER TABLE t ALTER doc SET STORAGE EXTERNAL;
SET datestyle = ISO; SET timezone = UTC"""
ENCODINGS = {"price": CONNECT + "Decimal", "since": TIME + "Date"}


def change_at_random(rng, db):
    key, price = rng.randint(1, 25), Decimal(rng.randint(-9999, 9999)) / 100
    since = dt.date(1970, 1, 1) + dt.timedelta(rng.randint(-999, 20000))
    doc = rng.choice([None, "short", rng.randbytes(3000).hex()])
    statement, *values = rng.choice(
        [
            (
                "INSERT INTO t VALUES (%s, 'new', %s, %s, %s) ON CONFLICT DO NOTHING",
                key,
                price,
                since,
                doc,
            ),
            ("INSERT INTO t (id, doc) VALUES (%s, %s) ON CONFLICT DO NOTHING", key, doc),
            ("UPDATE t SET price = %s WHERE id <= %s", price, key),
            ("UPDATE t SET v = %s WHERE id = %s", rng.choice([None, "", "it's", "blé"]), key),
            ("UPDATE t SET doc = %s WHERE id = %s", doc, key),
            ("UPDATE t SET id = %s, doc = 'moved' WHERE id = %s", rng.randint(100, 10**9), key),
            ("DELETE FROM t WHERE id = %s", key),
        ]
    )
    db.execute(statement, values)


def decoded_row(text):
    """From test_decoding's `id[integer]:1 v[text]:'a'` to Debezium's encodings."""
    encode = {
        "id": int,
        "price": lambda value: unscaled(int(Decimal(value) * 100)),
        "since": lambda value: (dt.date.fromisoformat(value) - dt.date(1970, 1, 1)).days,
    }
    row = {}
    for name, value in re.findall(r"(\w+)\[[^]]+\]:('(?:[^']|'')*'|\S+)", text):
        plain = value[1:-1].replace("''", "'") if value[0] == "'" else value
        special = {"null": None, "unchanged-toast-datum": UNAVAILABLE}
        row[name] = special[value] if value in special else encode.get(name, str)(plain)
    return row


def captured(db):
    """Returns the slot's changes as Debezium's events, and the time of the last commit."""
    query = """SELECT lsn - '0/0', data
               FROM pg_logical_slot_get_changes('s', NULL, NULL, 'include-timestamp', 'on')"""
    events, waiting, time = [], [], None
    for lsn, data in db.execute(query).fetchall():
        if found := re.match(r"COMMIT \d+ \(at (.*)\)", data):
            time = dt.datetime.fromisoformat(found[1])
            us = (time - dt.datetime(1970, 1, 1, tzinfo=dt.UTC)) // dt.timedelta(microseconds=1)
            for op, row, at in waiting:
                payload = event(op, row, 0, ts_ms=us // 1000, ts_us=us, lsn=at)
                events += [with_schema(payload, ENCODINGS), *[None] * (op == "d")]
            waiting = []
        elif found := re.match(r"table public.t: (\w+): (?:old-key: (.*) new-tuple: )?(.*)", data):
            verb, old_key, row = found.groups()
            op = {"INSERT": "c", "UPDATE": "u", "DELETE": "d", "TRUNCATE": "t"}[verb]
            waiting += [("d", decoded_row(old_key), int(lsn))] if old_key else []
            waiting.append(("c" if old_key else op, decoded_row(row), int(lsn)))
    return events, time


def test_a_real_database_at_each_checkpoint_from_shuffled_and_repeated_files(p):
    rng, events, checkpoints = random.Random(1), [], {}
    columns = "id, v, price::text AS price, since::text AS since, md5(doc) AS doc"
    with postgres_server("secret") as (url, _), psycopg.connect(url, autocommit=True) as db:
        db.execute(TABLE)
        db.execute("SELECT pg_create_logical_replication_slot('s', 'test_decoding')")
        for checkpoint in range(12):
            for n in range(12):
                with db.transaction():
                    change_at_random(rng, db)
                    if (checkpoint, n) == (6, 8):
                        db.execute("TRUNCATE t")
                    for _ in range(rng.randint(0, 4)):
                        change_at_random(rng, db)
            more, time = captured(db)
            events += more
            checkpoints[time] = in_order(db.execute(f"SELECT {columns} FROM t").fetchall())
    assert {one["payload"]["op"] for one in events if one} == set("cudt")
    assert UNAVAILABLE in lines(*events)

    types = 'columns = { id = "bigint", price = "decimal(9,2)", since = "date" }'
    p.configure(DEBEZIUM + types)
    files = [events[start : start + 40] for start in range(0, len(events), 40)]
    files += rng.sample(files, len(files) // 3)
    days = rng.sample(range(1, 200), len(files))
    for n, file in zip(days, rng.sample(files, len(files)), strict=True):
        p.deliver(n, lines(*file), "t.0.jsonl")
        p.run()
    for time, rows in checkpoints.items():
        assert p.rows(columns, "--valid-time", time.isoformat()) == rows


def test_a_clock_that_steps_back_is_warned_of(p):
    p.configure(DEBEZIUM)
    row = {"id": 1, "v": "a"}
    p.deliver(1, lines(event("r", row, 1, lsn=15), event("u", row, 3, lsn=10)), "t.0.jsonl")
    assert "out-of-order" not in p.run()
    p.deliver(2, lines(event("d", row, 2, lsn=20)), "t.0.jsonl")
    assert "warning[out-of-order]: s/2020/01/01/t.0.jsonl: record 2" in p.run()


def test_a_clock_step_is_warned_of_when_the_later_change_was_loaded_first(p):
    p.configure(DEBEZIUM)

    def change(key, seconds, lsn):
        one = event("u", {"id": key, "v": str(lsn)}, 1, lsn=lsn)
        one["source"]["ts_ms"] += seconds * 1000
        return one

    p.deliver(1, lines(change(1, 10, lsn=20), change(2, 10, lsn=21)), "t.0.jsonl")
    p.run()
    p.deliver(2, lines(change(2, 12, lsn=30), change(1, 12, lsn=10)), "t.0.jsonl")
    assert "warning[out-of-order]: s/2020/01/02/t.0.jsonl: record 2" in p.run()
    assert p.rows("id, v") == [("1", "10"), ("2", "30")]
