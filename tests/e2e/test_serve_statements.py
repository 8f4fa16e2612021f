"""What tools send besides plain queries: parameters, the search path, cursors and COPY."""

import datetime as dt
from decimal import Decimal

import psycopg
import pytest
from psycopg.types import TypeInfo
from served import state_of


def column(cursor):
    return [row[0] for row in cursor]


@pytest.mark.parametrize(
    ("condition", "values", "ids"),
    [
        ("id = ANY(%s)", [[1, 3]], [1, 3]),
        ("id = ANY(%s)", [[]], []),
        ("id = ANY(%s)", [None], []),
        ("p.id <> ALL(%s)", [["1"]], [2, 3]),
        ("born = ANY(%s)", [["1990-01-31"]], [1]),
        ("balance = ANY(%s)", [["20.25", "-0.051"]], [1]),
        ("name = ANY(CAST(%s AS text[]))", [["Bo"]], [2]),
        ("born > %s", [dt.date(2000, 1, 1)], [3]),
        ("born < %s", [dt.datetime(1990, 1, 31, 0, 0, 1)], [1]),
        ("born < %s::timestamp with time zone", ["1990-01-31 01:00:00+09"], []),
        ("balance BETWEEN %s AND %s", [Decimal("-0.05"), 7.0], [2, 3]),
        ("(id > 1) = %s", [False], [1]),
        ("%s IS NULL OR id = %s", [None, None], [1, 2, 3]),
        ("id * 1000000 = %s * 1000", [2000], [2]),
    ],
)
def test_parameters_take_their_places(db, condition, values, ids):
    query = f"SELECT id FROM crm.people p WHERE {condition} ORDER BY id"
    for prepare in (False, True):
        assert column(db.execute(query, values, prepare=prepare)) == ids


def parameter_types(db, query):
    db.pgconn.prepare(b"", query.encode())
    described = db.pgconn.describe_prepared(b"")
    oids = [described.param_type(i) for i in range(described.nparams)]
    return [db.adapters.types[oid].get_type_display(oid) for oid in oids]


PEOPLE = "SELECT 1 FROM crm.people p WHERE "


@pytest.mark.parametrize(
    ("query", "types"),
    [
        (PEOPLE + "p.id = $1 AND $2 < born AND name LIKE $3 LIMIT $4", "int8 date text int8"),
        (PEOPLE + "id NOT IN ($1, $2) AND balance BETWEEN $3 AND $4", "int8 int8 numeric numeric"),
        (PEOPLE + "born = ANY($1) AND name || id = $2 AND id::text = $3", "date[] text text"),
        ("SELECT $1::double precision, CAST($2 AS int[]), $3", "float8 int4[] text"),
        ("FROM crm.people FOR VALID_TIME AS OF $1", "timestamptz"),
        ("FROM crm.people FOR SYSTEM_TIME FROM $1 TO $2", "timestamptz timestamptz"),
        ("FROM (SELECT name AS id FROM crm.people) WHERE id = $1", "text"),
        ("INSERT INTO crm.notes VALUES ($1, $2), ($3, 'x')", "int8 text int8"),
        ("INSERT INTO crm.notes (note, id) VALUES ($1, $2)", "text int8"),
        ("UPDATE crm.notes SET note = $1 WHERE id = $2", "text int8"),
    ],
)
def test_a_description_gives_the_types_of_open_parameters(db, query, types):
    assert parameter_types(db, query) == types.split()


def test_a_description_tells_nothing_of_what_is_hidden(server):
    with server.connect("ana") as db:
        assert parameter_types(db, "DELETE FROM crm.notes WHERE id = $1") == ["text"]
        update = "UPDATE crm.people SET born = $1 WHERE id = $2"
        assert parameter_types(db, update) == ["text", "int8"]


def test_executemany_writes_each_row(db):
    db.execute("SET search_path = crm")
    rows = [(7, "it's"), (8, None), (2**40, "")]
    with db.cursor() as cursor:
        cursor.executemany("INSERT INTO notes (id, note) VALUES (%s, %s)", rows)
        assert cursor.rowcount == 3
    assert db.execute("SELECT id, note FROM notes WHERE id > 1 ORDER BY id").fetchall() == rows
    assert db.execute("UPDATE notes SET note = 'x' WHERE id = ANY(%s)", [[7, 8]]).rowcount == 2
    assert db.execute("DELETE FROM notes USING people p WHERE notes.id > 6 * p.id").rowcount == 3


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("SELECT people.name FROM people WHERE id = 1", "Zoë"),
        ('SELECT count(*) FROM "people" a, People__history b JOIN notes n USING (id)', 6),
        ("SELECT balance FROM people FOR VALID_TIME AS OF '2020-01-01' WHERE id = 1", 10.5),
        ("WITH people AS (FROM people WHERE id = 2) SELECT max(name) FROM people", "Bo"),
        (
            "WITH RECURSIVE notes AS (SELECT 3 UNION FROM notes) SELECT sum(#1) FROM notes",
            3,
        ),
        ("SELECT extract(year FROM notes) FROM (SELECT born notes FROM people WHERE id = 1)", 1990),
        ("SELECT 1 IS DISTINCT FROM notes FROM (VALUES (1)) t(notes) ORDER BY 1, notes", False),
        (
            "SELECT count(*) FROM (people JOIN notes USING (id)) WHERE EXISTS (FROM notes)",
            1,
        ),
        ("SELECT count(*) > 0 FROM commits", True),
        ("SELECT count(*) FROM (WITH notes AS (FROM people) FROM notes), notes", 3),
        ("DESCRIBE people", "id"),
    ],
)
def test_the_search_path_finds_tables_and_nothing_else(db, query, answer):
    db.execute('SET search_path TO "$user", absent, crm, varve')
    assert db.execute(query).fetchone()[0] == answer


def test_the_search_path_is_shown_reset_and_opens_nothing(server):
    with server.connect("ana", options="-c search_path=crm,varve") as db:
        assert db.execute("SHOW search_path").fetchone() == ("crm, varve",)
        schemas = db.execute("SELECT current_schema(), current_schemas(true)").fetchone()
        assert schemas == ("crm", ["pg_catalog", "crm", "varve"])
        assert column(db.execute("SELECT id FROM people ORDER BY id")) == [1, 3]
        assert [state_of(db, f"FROM {name}") for name in ("notes", "queries")] == ["42P01"] * 2
        db.execute("SET search_path = ''")
        assert state_of(db, "FROM people") == "42P01"
        db.execute("DISCARD ALL")
        assert db.execute("SELECT count(*) FROM people").fetchone() == (2,)


@pytest.mark.parametrize("binary", [False, True])
def test_a_named_cursor_is_read_in_steps(server, binary):
    with server.connect("ana", autocommit=False) as db:
        with db.cursor("big", binary=binary) as big, db.cursor("own", binary=binary) as own:
            big.execute("FROM range(%s)", [10**12])
            own.execute("FROM crm.people WHERE name <> %s ORDER BY id", ["x"])
            assert [one.name for one in own.description] == ["id", "name", "balance"]
            assert big.fetchmany(2) == [(0,), (1,)]
            assert column(own) == [1, 3]
            big.scroll(5000)
            assert (big.fetchone(), own.fetchone()) == ((5002,), None)
            assert column(db.execute("SELECT name FROM pg_cursors")) == ["big", "own"]
        assert state_of(db, "FETCH big") == "34000"
        db.rollback()


def test_only_a_held_cursor_outlives_a_transaction_that_commits(db):
    assert state_of(db, "DECLARE c CURSOR FOR SELECT 1") == "25P01"
    db.execute("BEGIN; DECLARE gone CURSOR WITH HOLD FOR SELECT 1; ROLLBACK")
    db.execute("BEGIN; DECLARE c CURSOR FOR SELECT 1")
    db.execute("DECLARE held NO SCROLL CURSOR WITH HOLD FOR FROM range(4); COMMIT; BEGIN; ROLLBACK")
    assert [state_of(db, f"FETCH {name}") for name in ("gone", "c")] == ["34000"] * 2
    assert state_of(db, "DECLARE held CURSOR WITH HOLD FOR SELECT 1") == "42P03"
    assert column(db.execute("FETCH NEXT IN held")) == [0]
    assert db.execute("MOVE 1 FROM held").statusmessage == "MOVE 1"
    rest = db.execute("FETCH ALL held")
    assert (rest.statusmessage, column(rest)) == ("FETCH 2", [2, 3])
    db.execute("DISCARD ALL")
    assert state_of(db, "CLOSE held") == "34000"


def test_a_cursor_that_failed_never_seems_to_have_ended(db):
    late = "SELECT CASE WHEN range < 3000000 THEN 1 ELSE error('late') END FROM range(4000000)"
    db.execute(f"DECLARE c CURSOR WITH HOLD FOR {late}")
    assert [state_of(db, "MOVE ALL c") for _ in range(2)] == ["22023"] * 2


def test_an_error_in_mid_stream_is_never_taken_for_a_cancellation(db):
    """Which of DuckDB's threads meets it is chance, so this asks many times."""
    late = "SELECT CASE WHEN range < 600000 THEN 1 ELSE error('late') END FROM range(4000000)"
    for n in range(25):
        db.execute(f"DECLARE c{n} CURSOR WITH HOLD FOR {late}")
        assert state_of(db, f"MOVE ALL c{n}") == "22023"


def copied(db, statement):
    with db.cursor().copy(statement) as copy:
        return b"".join(copy).decode()


AWKWARD = r"""SELECT NULL a, '' "b,", 'x,"y"' c, E'1\t2\n\\' d, true e, ['p q'] f"""


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("", '\\N\t\tx,"y"\t1\\t2\\n\\\\\tt\t{"p q"}\n'),
        ("(DELIMITER ',', NULL '-')", '-,,x\\,"y",1\\t2\\n\\\\,t,{"p q"}\n'),
        ("WITH CSV HEADER", 'a,"b,",c,d,e,f\n,"","x,""y""","1\t2\n\\",t,"{""p q""}"\n'),
        (
            r"(FORMAT csv, HEADER false, DELIMITER E'\t', QUOTE '|', NULL 't')",
            't\t\tx,"y"\t|1\t2\n\\|\t|t|\t{"p q"}\n',
        ),
    ],
)
def test_copy_writes_what_postgresql_would(db, options, text):
    assert copied(db, f"COPY ({AWKWARD}) TO STDOUT {options}") == text


@pytest.mark.parametrize("form", ["text", "binary"])
@pytest.mark.parametrize("count", [0, 5000])
def test_copy_rows_are_read_back(db, form, count):
    query = f"COPY (SELECT range, NULL::date FROM range({count})) TO STDOUT (FORMAT {form})"
    with db.cursor() as cursor:
        with cursor.copy(query) as copy:
            copy.set_types(["int8", "date"])
            assert list(copy.rows()) == [(n, None) for n in range(count)]
        assert cursor.rowcount == count


def test_psql_copies_a_users_rows_to_its_own_file_and_is_logged(server, tmp_path):
    command = rf"\copy crm.people (id, name) TO '{tmp_path}/out.csv' csv header"
    assert server.psql(command, user="ana") == ["COPY 2"]
    assert (tmp_path / "out.csv").read_text() == "id,name\n1,Zoë\n3,Cy\n"
    log = "SELECT outcome, rows FROM varve.queries WHERE query LIKE 'COPY%crm.people%csv header'"
    assert server.ask(log) == [("ok", 2)]


@pytest.mark.parametrize(
    ("query", "state"),
    [
        ("COPY crm.people TO 'out.csv'", "42501"),
        ("COPY crm.people TO 'stdout'", "42501"),
        ("COPY crm.people FROM STDIN", "42501"),
        ("COPY (FROM read_text('varve.toml')) TO STDOUT", "42501"),
        ("COPY (COPY crm.people TO 'out.csv') TO STDOUT", "42501"),
        ("COPY crm.notes TO STDOUT", "42P01"),
        ("COPY crm.people (region) TO STDOUT", "42703"),
        ("COPY (DELETE FROM crm.people) TO STDOUT", "0A000"),
        ("COPY crm.people TO STDOUT (FORMAT parquet)", "0A000"),
        ("COPY crm.people TO STDOUT (DELIMITER 'n')", "0A000"),
        ("COPY crm.people TO STDOUT (DELIMITER ';;')", "42601"),
        ("COPY crm.people TO STDOUT (HEADER", "42601"),
        ("DECLARE c CURSOR WITH HOLD FOR FROM crm.notes", "42P01"),
        ("DECLARE c CURSOR WITH HOLD FOR INSTALL httpfs", "42501"),
        ("DECLARE c CURSOR WITH HOLD FOR DELETE FROM crm.people", "0A000"),
        ("DECLARE c SCROLL CURSOR FOR SELECT 1", "0A000"),
        ("DECLARE c CURSOR FOR", "42601"),
        ("FETCH BACKWARD 1 c", "0A000"),
        ("FETCH -1 c", "0A000"),
        ("FETCH", "42601"),
    ],
)
def test_copy_and_cursors_reach_no_further_than_a_query(server, query, state):
    with server.connect("ana") as db:
        assert state_of(db, query) == state
        assert db.execute("SELECT 1").fetchone() == (1,)
    assert not (server.p.folder / "out.csv").exists()


def test_deallocate_frees_a_name(db):
    db.pgconn.prepare(b"mine", b"SELECT 1")
    db.execute("DEALLOCATE mine")
    with pytest.raises(psycopg.errors.InvalidSqlStatementName):
        db.execute("DEALLOCATE mine")


def test_types_are_looked_up_by_name_and_by_id(db):
    found = TypeInfo.fetch(db, "integer")
    assert (found.name, found.oid, found.array_oid, found.regtype) == ("int4", 23, 1007, "integer")
    assert TypeInfo.fetch(db, "hstore") is None
    assert db.execute("SELECT 'date[]'::regtype::oid, 20::regtype").fetchone() == (1182, "bigint")


def test_a_user_finds_only_themselves_and_their_own_settings(server):
    assert server.psql(r"\du", r"\du+", r"\drg", user="ana") == ["ana|", "ana||"]
    assert server.psql("SELECT user", "SELECT current_role, current_catalog") == [
        "root",
        "root|root",
    ]
    setting = "WITH a AS (FROM pg_settings) SELECT setting FROM a WHERE name = 'search_path'"
    assert server.psql("SET SCHEMA 'crm'", setting) == ["SET", "crm"]
