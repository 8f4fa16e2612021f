"""PostgreSQL's dialect, held against a real PostgreSQL that has the same rows."""

import re
from collections import Counter
from decimal import Decimal
from pathlib import Path

import psycopg
import pytest
from project import ROOT, Project, csv_text
from served import PASSWORD, Server, state_of, verifier
from sources import postgres_server

NUMERIC, NUMERICS = 1700, 1231

TABLES = {
    "t": (
        {"id": "bigint", "name": "text", "n": "bigint", "x": "double", "price": "decimal(18,4)"}
        | {"ok": "boolean", "d": "date", "ts": "timestamp", "doc": "json"},
        [
            (
                1,
                "alpha",
                8,
                1.5,
                "99.75",
                "true",
                "2020-01-01",
                "2020-01-01T09:30:00.123456Z",
                '{"a":1}',
            ),
            (
                2,
                "Béta_%",
                -7,
                -2.25,
                "0.0001",
                "false",
                "1999-12-31",
                "2020-01-02T23:59:59Z",
                "[1,2]",
            ),
            (3, *[None] * 8),
            (
                4,
                "delta",
                2**53 + 1,
                1e20,
                "12345678.1234",
                "true",
                "2024-02-29",
                "2020-01-02T00:00:00Z",
                '{"a":{"b":"c"}}',
            ),
        ],
    ),
    "u": (
        {
            "id": "bigint",
            "t_id": "bigint",
            "kind": "text",
            "amount": "decimal(10,2)",
            "quantity": "bigint",
        },
        [
            (1, 1, "bond", "10.50", 3),
            (2, 1, "swap", "8.00", 1),
            (3, 2, "bond", "33.33", 4),
            (4, None, "bond", "0.05", 2),
            (5, 9, None, "47.10", 7),
            (6, 2, "swap", "12.25", 2),
        ],
    ),
}
THEIR_TYPES = {"double": "float8", "timestamp": "timestamptz"}


def read_queries():
    lines = Path(__file__).with_name("postgresql_queries.sql").read_text().splitlines()
    marked = (re.fullmatch(r"(?:(refused|differs): )?(.*)", line) for line in lines)
    return {m[2]: m[1] or "same" for m in marked if m[2] and not m[2].startswith("--")}


QUERIES = read_queries()


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    p = Project(tmp_path_factory.mktemp("dialect"))
    settings = 'lake = "lake"\nhistory = "history"\n[serve]\ndialect = "postgresql"\n'
    for name, (columns, rows) in TABLES.items():
        types = ", ".join(f'{column} = "{kind}"' for column, kind in columns.items())
        settings += f'[tables."s/{name}"]\nkey = ["id"]\ncolumns = {{ {types} }}\n'
        p.deliver(1, csv_text(columns, rows[:1]), f"{name}.0.csv")
        p.deliver(2, csv_text(columns, rows), f"{name}.0.csv")
    settings += '[tables."w/notes"]\nkey = ["id"]\nmode = "changes"\n'
    settings += 'columns = { id = "bigint", share = "decimal(6,3)", note = "text" }\n'
    settings += f'[users.ana]\nroles = ["r"]\npassword = "{verifier(PASSWORD)}"\n'
    settings += '[[grants]]\nrole = "r"\ntable = "s/*"\n'
    settings += '[[grants]]\nrole = "r"\ntable = "w/notes"\nwrite = ["id", "share", "note"]\n'
    (p.folder / "varve.toml").write_text(settings)
    p.run()
    with Server(p) as server, server.connect("ana") as db:
        yield db


@pytest.fixture(scope="module")
def theirs():
    with postgres_server("secret") as (url, _):
        with psycopg.connect(url, autocommit=True) as db:
            db.execute(
                "CREATE DATABASE peer TEMPLATE template0 "
                "LOCALE_PROVIDER builtin BUILTIN_LOCALE 'C.UTF-8'"
            )
        with psycopg.connect(url, dbname="peer", autocommit=True) as db:
            db.execute("SET DateStyle = 'ISO, YMD'; CREATE SCHEMA s")
            for name, (columns, rows) in TABLES.items():
                typed = ", ".join(
                    f"{c} {THEIR_TYPES.get(kind, kind)}" for c, kind in columns.items()
                )
                db.execute(f"CREATE TABLE s.{name} ({typed}, PRIMARY KEY (id))")
                with db.cursor().copy(f"COPY s.{name} FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
            yield db


@pytest.fixture(autouse=True)
def in_utc(ours, theirs):
    ours.execute("RESET ALL")
    theirs.execute("SET TIME ZONE 'UTC'")


def answer(db, query, values=()):
    """Names, types and the text of each cell. Only the zeros that end a numeric do not count."""
    result = db.pgconn.exec_params(query.encode(), [v and v.encode() for v in values])
    if result.status != psycopg.pq.ExecStatus.TUPLES_OK:
        return result.get_error_message().splitlines()[0]
    columns = [(result.fname(c), result.ftype(c)) for c in range(result.nfields)]

    def cell(row, column):
        text, kind = result.get_value(row, column), result.ftype(column)
        if text is None or kind not in (NUMERIC, NUMERICS):
            return text
        return (
            re.sub(rb"(\.\d*?)0+\b", rb"\1", text)
            .replace(b".,", b",")
            .replace(b".}", b"}")
            .rstrip(b".")
        )

    rows = [tuple(cell(r, c) for c in range(result.nfields)) for r in range(result.ntuples)]
    is_ordered = re.search(r"ORDER BY [^()]*$|generate_series", query) and "JOIN" not in query
    return columns, rows if is_ordered and "FROM s.t," not in query else Counter(rows)


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
def test_each_query_gets_postgresqls_answer_or_is_refused(ours, theirs, zone):
    for db in (ours, theirs):
        db.execute(f"SET TIME ZONE '{zone}'")
    surprises = []
    for query, expected in QUERIES.items():
        own, other = answer(ours, query), answer(theirs, query)
        assert not isinstance(other, str), f"{query}: {other}"
        found = "refused" if isinstance(own, str) else "same" if own == other else "differs"
        if found != expected:
            surprises.append(f"{query}\n  ours   {own}\n  theirs {other}")
    assert not surprises, "\n".join(surprises)


def test_most_are_answered_and_the_manual_lists_each_that_differs():
    counts = Counter(QUERIES.values())
    assert counts.total() >= 500
    assert counts["refused"] <= 0.2 * counts.total() and counts["differs"] <= 0.02 * counts.total()
    manual = (ROOT / "docs/postgresql.md").read_text()
    assert [q for q, kind in QUERIES.items() if kind == "differs" and q not in manual] == []


@pytest.mark.parametrize(
    "query",
    [
        "SELECT n / 0 FROM s.t",
        "SELECT n % (id - 1) FROM s.t",
        "SELECT price / (id - 1) FROM s.t",
        "SELECT x / 0 FROM s.t",
        "SELECT interval '1 day' / 0",
        "SELECT 2147483647 + id::int FROM s.t",
        "SELECT n::int FROM s.t",
        "SELECT '1.5'::int",
        "SELECT (price::text)::int FROM s.t",
        "SELECT name::bool FROM s.t",
        "SELECT price::numeric(5, 2) FROM s.t",
        "SELECT '{'::json",
        "SELECT name + 1 FROM s.t",
        "SELECT nothing(1)",
        "SELECT nothing FROM s.t",
        "SELECT id FROM s.t, s.u",
        "SELECT * FROM s.nothing",
        "SELECT name, count(*) FROM s.t",
        "SELECT name, count(*) FROM s.t GROUP BY n",
        "SELECT t.id, u.kind FROM s.t JOIN s.u ON t_id = t.id GROUP BY t.id",
        "SELECT CASE WHEN ok THEN 1 ELSE name END FROM s.t",
        "SELECT id FROM s.t WHERE n",
        "SELECT 'a' ~ '('",
        "SELECT 1 +",
    ],
)
def test_what_postgresql_refuses_is_refused_for_the_same_cause(ours, theirs, query):
    assert state_of(ours, query.replace("%", "%%")) == state_of(theirs, query.replace("%", "%%"))


@pytest.mark.parametrize(
    ("query", "values"),
    [
        ("SELECT id FROM s.t WHERE n + 1 = $1 AND name LIKE $2 LIMIT $3", ["9", "al%", "5"]),
        ("SELECT id, n / $1, price / $2 FROM s.t WHERE n = $3 + 1", ["3", "7", "7"]),
        ("SELECT id FROM s.t WHERE id = ANY($1) AND name <> ALL($2)", ["{1,2,4}", "{delta}"]),
        (
            "SELECT id FROM s.t WHERE ts::date = $1 OR date_trunc('day', ts) = $2",
            ["2020-01-01", None],
        ),
        ("SELECT ok FROM s.t GROUP BY ok HAVING count(*) > $1", ["1"]),
        ("SELECT id / $1, count(*) FROM s.t GROUP BY id / $1", ["2"]),
        ("SELECT date_trunc($1, ts), round(price, $2), doc ->> $3 FROM s.t", ["month", "1", "a"]),
        (
            "SELECT $1::int + 1, $2::jsonb, $3::interval, $4",
            ["1", '{"b":1,"a":2}', "1.5 h", "it's"],
        ),
        (
            "SELECT coalesce($1, n), CASE WHEN $2 THEN d ELSE $3 END FROM s.t",
            [None, "no", "2001-02-03"],
        ),
    ],
)
def test_parameters_get_postgresqls_types(ours, theirs, query, values):
    def types(db):
        db.pgconn.prepare(b"", query.encode())
        described = db.pgconn.describe_prepared(b"")
        return [described.param_type(i) for i in range(described.nparams)]

    assert types(ours) == types(theirs)
    assert answer(ours, query, values) == answer(theirs, query, values)


def test_binary_rows_are_the_same(ours, theirs):
    query = """SELECT *, price / 3, doc::jsonb, ARRAY[price, 1], ts - d, 'a'::"char", 1::oid
               FROM s.t ORDER BY id"""
    assert (
        ours.execute(query, binary=True).fetchall() == theirs.execute(query, binary=True).fetchall()
    )


def test_a_session_chooses_its_dialect(ours):
    assert ours.execute("SELECT 7 / 2").fetchone() == (3,)
    assert ours.execute("DESCRIBE s.u").fetchone()[:2] == ("id", "BIGINT")
    assert state_of(ours, "SELECT * EXCLUDE (id) FROM s.u") == "42601"
    assert state_of(ours, "CREATE TABLE x (a int)") == "42501"
    ours.execute("SET varve.dialect = duckdb")
    assert ours.execute("SELECT 7 / 2").fetchone() == (3.5,)
    assert ours.execute("SELECT 7 / 2, pg_typeof(1)").fetchone() == (3.5, "integer")
    assert state_of(ours, "SET varve.dialect = oracle") == "22023"


@pytest.mark.parametrize("dialect", ["postgresql", "duckdb"])
def test_a_lakes_days_are_in_utc_whatever_the_sessions_zone(ours, dialect):
    ours.execute(f"SET varve.dialect = {dialect}; SET TIME ZONE 'Asia/Tokyo'")
    count = "SELECT count(*) FROM s.u FOR VALID_TIME AS OF "
    for time in ["'2020-01-02'", "DATE '2020-01-02'", "DATE '2020-01-01' + 1"]:
        assert ours.execute(count + time).fetchone() == (6,)
    assert ours.execute(count + "%s", ["2020-01-02"]).fetchone() == (6,)
    assert ours.execute(count + "TIMESTAMPTZ '2020-01-02 08:00'").fetchone() == (1,)
    each = """SELECT day, count(*) FROM (VALUES (DATE '2020-01-01'), (DATE '2020-01-02')) days(day)
              JOIN s.u FOR VALID_TIME AS OF day ON true GROUP BY day ORDER BY day"""
    assert [count for _, count in ours.execute(each)] == [1, 6]
    periods = "SELECT _valid_from FROM s.u FOR VALID_TIME ALL WHERE id = 2"
    assert answer(ours, periods)[1] == {(b"2020-01-02 09:00:00+09",): 1}


def test_writes_are_in_the_dialect_too(ours):
    ours.execute("INSERT INTO w.notes VALUES (1, 7 / 2, 5), (%s, 2 / 3.0, 'b')", [2])
    ours.execute("INSERT INTO w.notes (note, id) SELECT name, id + 10 FROM s.t WHERE name ~ 'l.a'")
    ours.execute("UPDATE w.notes n SET share = t.n / 3 FROM s.t WHERE t.id = n.id AND n.id = 1")
    assert ours.execute("DELETE FROM w.notes WHERE id / 5 = 9").rowcount == 0
    assert ours.execute("SELECT id, share, note FROM w.notes ORDER BY id").fetchall() == [
        (1, Decimal(2), "5"),
        (2, Decimal("0.667"), "b"),
        (14, None, "delta"),
    ]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT " + "(" * 5000 + "1" + ")" * 5000,
        "SELECT 1" + " + 1" * 5000,
        "SELECT " + "(" * 60 + "id" + " BETWEEN 0 AND 1)::int" * 60 + " FROM s.t",
        "SELECT 1 IN (" + "1, " * 300_000 + "1)",
    ],
    ids=["brackets", "chain", "doubling", "long"],
)
def test_a_statement_past_the_limits_is_refused(ours, query):
    assert state_of(ours, query) == "54001"


def test_grouping_opens_no_table_but_those_that_it_names(p):
    (p.folder / "varve.toml").write_text(
        'lake = "lake"\nhistory = "history"\n[serve]\ndialect = "postgresql"\n'
        '[tables."s/t"]\nkey = ["id"]\n[tables."s/u"]\nkey = ["id"]\n'
        f'[users.ana]\nroles = ["r"]\npassword = "{verifier(PASSWORD)}"\n'
        '[[grants]]\nrole = "r"\ntable = "s/*"\n'
    )
    for name in "tu":
        p.deliver(1, "id,v\n1,a\n2,a\n", f"{name}.0.csv")
    p.run()
    for commit in p.folder.glob("history/**/u/**/_delta_log/*.json"):
        commit.write_text("damaged")
    with Server(p) as server, server.connect("ana") as db:
        assert state_of(db, "SELECT * FROM s.u") is not None
        assert db.execute("SELECT v, count(id) FROM s.t GROUP BY v").fetchall() == [("a", 2)]
        by_key = db.execute("SELECT id, v FROM s.t GROUP BY id ORDER BY id")
        assert by_key.fetchall() == [("1", "a"), ("2", "a")]


def configure_keyed(p, key, more=""):
    top = 'lake = "lake"\nhistory = "history"\n[serve]\ndialect = "postgresql"\n'
    top += f'[users.ana]\nroles = ["r"]\npassword = "{verifier(PASSWORD)}"\n'
    top += '[[grants]]\nrole = "r"\ntable = "s/*"\n'
    p.configure(f'key = {key}\ncolumns = {{ v = "bigint" }}\n{more}', top)


def test_rows_that_were_loaded_under_another_key_are_not_grouped_by_todays(p):
    def check_old_rows(db):
        assert db.execute(totals).fetchall() == [("1", 2, 30), ("2", 1, 5)]
        assert state_of(db, by_key) is not None

    totals = "SELECT a, count(*), sum(v) FROM s.t GROUP BY a HAVING max(v) > 0 ORDER BY a"
    by_key = "SELECT a, v FROM s.t GROUP BY a ORDER BY a"
    configure_keyed(p, ["a", "b"])
    p.deliver(1, "a,b,v\n1,x,10\n1,y,20\n2,x,5\n")
    p.run()
    before = p.last_commit()
    configure_keyed(p, ["a"])
    with Server(p) as server, server.connect("ana") as db:
        check_old_rows(db)
        p.deliver(1, "a,b,v\n1,x,31\n2,x,5\n", "t.1.csv")
        p.varve("rebuild", "s/t")
        assert db.execute(by_key).fetchall() == [("1", 31), ("2", 5)]
        assert db.execute(totals).fetchall() == [("1", 1, 31), ("2", 1, 5)]
        db.execute(f"SET varve.system_time = '{before}'")
        check_old_rows(db)


@pytest.mark.parametrize("is_taken", [False, True])
def test_a_renamed_key_is_known_by_its_column_and_not_by_its_name(p, is_taken):
    evolve = 'on_schema_change = "evolve"\n'
    configure_keyed(p, ["id", "b"], evolve)
    p.deliver(1, "id,b,v\n1,x,10\n2,x,20\n")
    p.run()
    before = p.last_commit()
    configure_keyed(p, ["k", "b"], evolve + 'aliases = { k = ["id"] }')
    p.run()
    configure_keyed(p, ["k", "b"], evolve)
    if is_taken:
        p.deliver(2, "k,id,b,v\n1,7,x,10\n2,8,x,20\n")
        p.run()
        configure_keyed(p, ["id", "b"], evolve)
    with Server(p) as server, server.connect("ana") as db:
        db.execute(f"SET varve.system_time = '{before}'")
        assert db.execute("SELECT b, sum(v) FROM s.t GROUP BY b").fetchall() == [("x", 30)]
        listed = db.execute("SELECT column_name FROM information_schema.key_column_usage")
        assert sorted(listed) == ([] if is_taken else [("b",), ("id",)])
