"""Who may see what: `varve sql --as` and `varve grants`."""

import json

import pytest
from project import Project, csv_text, day, in_order

D1, D2, D3 = map(day, range(1, 4))

TABLE = """key = ["id"]
columns = { pay = "bigint" }
owner_column = "desk"
[tables."s/other"]
key = ["id"]
"""

GRANTS = {
    "all": ['table = "s/*"', 'table = "varve/*"'],
    "paris": ["table = 's/t'\nrows = \"_owner = user_attribute('desk')\""],
    "narrow": ['table = "s/t"\ncolumns = ["ID", "city"]'],
    "keyless": ['table = "s/t"\ncolumns = ["city"]'],
    "masked": ['table = "s/*"\nmask = { id = "hash", card = "last4", pay = "null" }'],
    "both": [
        'table = "s/t"\nrows = "desk = \'paris\'"\ncolumns = ["id", "pay"]',
        'table = "s/t"\nrows = "city <> \'Oslo\'"\ncolumns = ["id", "city", "pay"]\n'
        'mask = { pay = "last4" }',
    ],
    "nobody": [],
}


def access(grants):
    """A user for each role, of the same name."""
    return "".join(
        f'[users.{name}]\nroles = ["{name}"]\nattributes = {{ desk = "paris" }}\n'
        + "".join(f'[[grants]]\nrole = "{name}"\n{grant}\n' for grant in held)
        for name, held in grants.items()
    )


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    """On day 2 only A's pay changes, and B moves to Paris. On day 3 A moves to Oslo's desk."""
    p = Project(tmp_path_factory.mktemp("bank"))
    p.configure(TABLE + access(GRANTS))
    header = "id,desk,city,card,pay\n"
    p.deliver(1, header + "A,paris,Lyon,41111234,10000\nB,rome,Rome,42225678,20000\n")
    p.deliver(2, header + "A,paris,Lyon,41111234,10001\nB,paris,Rome,42225678,20000\n")
    p.deliver(3, header + "A,oslo,Lyon,41111234,10001\nB,paris,Oslo,42225678,20000\n")
    p.deliver(1, "id,note\nA,x\n", "other.0.csv")
    p.run()
    return p


def refusal(p, user, query):
    result = p.varve("sql", query, "--as", user, status=2)
    assert result.stdout == "" and "hint:" in result.stderr
    return result.stderr


def test_a_filter_judges_each_version_by_its_own_values(bank):
    assert bank.rows("id", "--as", "paris") == [("B",)]
    assert bank.rows("id", "--as", "paris", "--valid-time", D1) == [("A",)]
    periods = [("A", D1, D2), ("A", D2, D3), ("B", D2, D3), ("B", D3, None)]
    assert bank.history("id", "--as", "paris") == periods
    events = "FROM s.t__events SELECT id, _op WHERE _op <> 'update'"
    assert bank.sql(events, "--as", "paris") == [("A", "insert"), ("B", "insert"), ("A", "delete")]


def test_versions_that_differ_only_in_what_is_hidden_are_one(bank):
    versions = [("A", "Lyon", D1, None), ("B", "Oslo", D3, None), ("B", "Rome", D1, D3)]
    assert bank.history("id, city", "--as", "narrow") == versions
    later = f"FROM s.t FOR VALID_TIME FROM '{D3}' TO 'infinity' SELECT day(_valid_from) ORDER BY id"
    assert bank.sql(later, "--as", "narrow") == [(1,), (3,)]
    changes = "FROM s.t__events SELECT _op, _changed WHERE day(_valid_from) > 1"
    assert bank.sql(changes, "--as", "narrow") == [("update", ["city"])]
    assert bank.sql(changes, "--as", "keyless") == [("delete", []), ("insert", [])]


def test_a_column_that_no_grant_covers_does_not_exist(bank):
    described = [row[0] for row in bank.sql("DESCRIBE s.t__history", "--as", "narrow")]
    assert described == ["id", "city", "_valid_from", "_valid_to"]
    hidden = refusal(bank, "narrow", "SELECT pay FROM s.t")
    assert hidden == refusal(bank, "narrow", "SELECT pax FROM s.t").replace("pax", "pay")


def test_masks(bank):
    (a, b) = bank.sql("FROM s.t SELECT id, card, pay ORDER BY city", "--as", "masked")
    assert (a[1:], b[1:]) == (("****1234", None), ("****5678", None))
    assert a[0] != b[0] and len(a[0]) == 32
    assert bank.sql("FROM s.t JOIN s.other USING (id) SELECT id", "--as", "masked") == [a[:1]]
    assert bank.sql("FROM s.t WHERE id = 'A' OR pay > 0", "--as", "masked") == []
    assert bank.sql("FROM s.t WHERE id = 'A' AND pay > 0", "--as", "masked") == []


def test_a_hash_is_keyed_by_its_history(bank, p):
    p.configure(TABLE + access(GRANTS))
    p.deliver(1, "id,note\nA,x\n", "other.0.csv")
    p.run()
    query = "FROM s.other SELECT id"
    assert p.sql(query, "--as", "masked") != bank.sql(query, "--as", "masked")


def test_a_cell_needs_one_grant_for_its_row_and_column_and_the_best_wins(bank):
    assert bank.rows("*", "--as", "both") == [("A", "Lyon", "****0001"), ("B", None, "20000")]
    assert bank.rows("*", "--as", "both", "--valid-time", D1)[0] == ("A", "Lyon", "10000")


def test_the_audit_trail_and_the_metadata_need_their_grants(bank):
    assert bank.sql("FROM s.t__audit SELECT count(*)", "--as", "paris") == [(4,)]
    for query in ["FROM s.t__audit", "FROM s.t FOR SYSTEM_TIME ALL"]:
        assert "every column" in refusal(bank, "masked", query)
    assert "no table" in refusal(bank, "paris", "FROM varve.files")
    assert "_file" in refusal(bank, "paris", "SELECT _file FROM s.t__history")
    for query in ["FROM varve.files", "FROM s.t__history SELECT id, _file, _record"]:
        assert in_order(bank.sql(query, "--as", "all")) == in_order(bank.sql(query))


def test_a_hidden_table_is_like_none(bank):
    assert bank.sql("SHOW TABLES", "--as", "nobody") == []
    listed = [name for (name,) in bank.sql("SHOW TABLES FROM s", "--as", "narrow")]
    assert listed == ["s.t", "s.t__events", "s.t__history"]
    for query in ["FROM s.{}", "FROM s.{} FOR VALID_TIME ALL", "DELETE FROM s.{}"]:
        missing = refusal(bank, "narrow", query.format("otter")).replace("otter", "other")
        assert refusal(bank, "narrow", query.format("other")) == missing
    assert "did you mean 'paris'" in refusal(bank, "pariz", "SELECT 1")


def test_diff_shows_a_user_only_what_changed_for_them(bank):
    def diff(user):
        return bank.varve("diff", "s/t", "--from", D1, "--limit", "0", "--as", user).stdout

    assert diff("narrow") == "s/t: 0 inserted, 1 updated, 0 deleted\n"
    assert diff("keyless") == "s/t: 1 inserted, 0 updated, 1 deleted\n"


@pytest.mark.parametrize(
    "query",
    [
        "SELECT b FROM s.t b ORDER BY 1",
        "SELECT #3 FROM s.t ORDER BY 1",
        "SELECT b.city.upper() FROM s.t b ORDER BY 1",
        "SELECT count(*) FROM s.t NATURAL JOIN s.other",
        "SELECT y FROM s.t b(x, y) WHERE x = 'A'",
        "SELECT city AS id FROM s.t WHERE id = 'A' AND pay >= 10001",
        "FROM s.t b WHERE b.pay = CAST('10001' AS SMALLINT) AND pay < '20000' AND id = 'A'::TEXT",
        "FROM s.t WHERE id = 'a' COLLATE NOCASE AND pay = 10000.6::INT",
        "SELECT count(*) FROM s.t a, s.t b WHERE a.id = 'A'",
        "PIVOT s.t ON city IN ('Lyon') USING sum(pay) ORDER BY id",
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) FROM r",
        "WITH a AS (FROM s.other), b AS (FROM a) FROM b, range(1), unnest([1])",
    ],
)
def test_a_user_with_every_grant_gets_the_owners_answers(bank, query):
    assert bank.sql(query, "--as", "all") == bank.sql(query) != []


@pytest.mark.parametrize(
    "query",
    [
        "FROM read_parquet('{file}')",
        "FROM '{file}'",
        "FROM parquet_metadata('{file}')",
        "FROM read_text('{folder}/varve.toml')",
        "FROM glob('{folder}/*')",
        "FROM query('SELECT 1')",
        "FROM query_table('s.t')",
        "FROM duckdb_views()",
        "FROM duckdb_views",
        "FROM sqlite_master",
        "FROM varve__1.main.copy, s.t",
        "FROM (WITH duckdb_views AS (SELECT 1) FROM duckdb_views), duckdb_views",
        "WITH duckdb_views AS (FROM duckdb_views) FROM duckdb_views",
        "SELECT (FROM range(1) JOIN duckdb_settings() ON true SELECT count(*))",
        "FROM s.t FOR VALID_TIME AS OF (SELECT max(valid_from) FROM '{file}')",
        "SELECT stats(city) FROM s.t",
        "SELECT city.stats() FROM s.t",
        "SELECT current_setting('temp_directory')",
        "FROM s.t WHERE id = 'A' AND TRY(city > 'A')",
        "SHOW DATABASES",
        "EXPLAIN FROM s.t",
        "EXPLAIN ANALYZE FROM s.t",
        "ATTACH '{folder}/made' AS x",
        "COPY s.t TO '{folder}/made'",
        "EXPORT DATABASE '{folder}/made'",
        "SET enable_external_access = true",
        "PRAGMA database_list",
        "CALL duckdb_tables()",
        "INSTALL '{folder}/nothing.duckdb_extension'",
        "LOAD '{folder}/nothing.duckdb_extension'",
        "CREATE TABLE x AS FROM s.t",
        "SELECT 1; SELECT 2",
        "COPY (SELECT 1) TO '{folder}/made'; SELECT 1",
    ],
)
def test_a_user_reaches_nothing_but_their_tables(bank, query):
    file = next((bank.folder / "history/s/t/kind=belief").glob("*.parquet"))
    said = refusal(bank, "narrow", query.format(file=file, folder=bank.folder))
    assert "not-allowed" in said or "unknown-table" in said
    assert not (bank.folder / "made").exists()


def test_a_filter_holds_beside_the_querys_own_conditions(p):
    grant = "table = 's/t'\nrows = \"desk <> 'rome'\""
    p.configure('key = ["id"]\ncolumns = { id = "bigint" }\n' + access({"ana": [grant]}))
    desks = ["paris", "rome", "oslo"]
    p.deliver(1, csv_text(["id", "desk"], [(i, desks[i % 3]) for i in range(9000)]))
    p.run()
    for first in range(1000, 9000, 1001):
        query = f"SELECT id FROM s.t WHERE id >= {first} AND id < {first + 30}"
        seen = [(i,) for i in range(first, first + 30) if i % 3 != 1]
        assert p.sql(query, "--as", "ana") == seen


def test_no_error_quotes_a_hidden_value(p):
    p.configure(
        'key = ["id"]\n'
        + access(
            {
                "rows": ["table = 's/t'\nrows = \"owner = 'O'\""],
                "failing": ["table = 's/t'\nrows = \"c::INT > 0 AND c::INT < 5\""],
            }
        )
    )
    rows = [(i, "O", i % 4 + 1) for i in range(20_000)] + [("last", "X", "classified")]
    p.deliver(1, csv_text(["id", "owner", "c"], rows))
    p.run()
    for user in ["rows", "failing"]:
        assert p.sql("SELECT max(json_type(c)) FROM s.t", "--as", user) == [("UBIGINT",)]
        cast = "SELECT max(list_transform([c], x -> x::INT)) FROM s.t WHERE c > '0'"
        assert p.sql(cast, "--as", user) == [([4],)]


@pytest.mark.parametrize(
    "grant, said",
    [
        ('table = "s/tt"', "did you mean 's/t'"),
        ('table = "s/t"\nrow = "false"', "did you mean 'rows'"),
        ('table = "s/t"\nrows = ""', "empty"),
        ('table = "s/t"\nrows = "v ="', "syntax error"),
        ('table = "s/t"\nrows = "false) OR (true"', "one expression"),
        ('table = "s/t"\nrows = "colour = 1"', "no column 'colour'"),
        ('table = "s/t"\nrows = "_owner IS NULL"', "no column '_owner'"),
        ('table = "s/t"\nrows = "id > v AND TRY(v::INT > 0)"', "TRY_CAST"),
        ('table = "s/t"\nrows = "v"', "true or false"),
        ('table = "s/t"\nrows = "v IN (FROM s.t SELECT v)"', "subquery"),
        ('table = "s/t"\nrows = "user_attribute(v) = v"', "single quotes"),
        ('table = "s/t"\nmask = { v = "stars" }', "stars"),
        ('table = "s/t"\nmask = { emial = "hash" }', "did you mean 'email'"),
        ('table = "s/*"\nmask = { emial = "hash" }', "did you mean 'email'"),
        ('table = "s/t"\ncolumns = ["id"]\nwrite = ["v"]', "not among"),
        ('table = "varve/*"\nrows = "false"', "metadata"),
    ],
)
def test_a_broken_grant_opens_nothing(p, grant, said):
    p.deliver(1, "id,v,email\nA,1,a@example.com\n")
    p.run()
    p.configure('key = ["id"]\n' + access({"ana": [grant]}))
    message = refusal(p, "ana", "FROM s.t")
    assert said in message and "varve.toml:" in message


def test_todays_grants_hold_at_earlier_system_times(p):
    p.deliver(1, "id,mail\nA,a@example.com\n")
    p.run()
    before = p.last_commit()
    table = 'key = ["id"]\non_schema_change = "evolve"\naliases = { email = ["mail"] }\n'
    grants = {
        "masked": ['table = "s/t"\nmask = { email = "null" }'],
        "later": ["table = 's/t'\nrows = \"desk = 'paris'\""],
    }
    p.configure(table + access(grants))
    p.deliver(2, "id,email,desk\nA,a@example.com,paris\n")
    p.run()
    assert p.sql("FROM s.t", "--as", "masked", "--system-time", before) == [("A", None)]
    assert p.sql("FROM s.t", "--as", "later", "--system-time", before) == []
    assert p.rows("id", "--as", "later") == [("A",)]


def test_grants_explains_what_a_user_sees_and_why(bank):
    text = bank.varve("grants", "both").stdout
    assert "s/t" in text and "desk = 'paris'" in text and "pay (last4)" in text
    assert "varve.toml:" in text and "card" in text and "s/other" not in text
    (table,) = json.loads(bank.varve("grants", "both", "--json").stdout)["tables"]
    assert table["hidden"] == ["desk", "card"] and table["audit"] is False
    assert table["grants"][1]["columns"] == {"id": "plain", "city": "plain", "pay": "last4"}
    assert "nothing" in bank.varve("grants", "nobody").stdout


def test_a_wide_tables_history_merges_versions_as_a_narrow_ones_does(tmp_path):
    def history(width):
        p = Project(tmp_path / str(width))
        types = 'columns = { secret = "bigint", d = "decimal(4,2)", j = "json", x = "double" }'
        grant = 'role = "r"\ntable = "s/t"\nmask = { secret = "null", id = "null" }'
        p.configure(f'key = ["id"]\n{types}\n[users.ana]\nroles = ["r"]\n[[grants]]\n{grant}')
        header = "id,v,secret,d,j,x" + "".join(f",c{i}" for i in range(width))
        rest = ",1.50,[1],nan" + "," * width
        for n, values in enumerate(["aab", "aab", "a b", "bab"], 1):
            rows = (f"{i},{v},{n}{rest}" for i, v in enumerate(values) if v != " ")
            p.deliver(n, "\n".join([header, *rows]))
        p.run()
        return p.sql("FROM s.t__history", "--as", "ana")

    wide, narrow = history(300), history(1)
    assert len(narrow) == 4 and [row[:7] + row[306:] for row in wide] == narrow


def test_a_few_columns_of_a_wide_table_are_governed_by_those_that_are_not_read(p):
    grant = """role = "r"\ntable = "s/t"\nmask = { c2 = "last4" }
rows = "C0 = 'in' AND _owner = 'paris'\""""
    p.configure(
        f'key = ["id"]\nowner_column = "c1"\n[users.ana]\nroles = ["r"]\n[[grants]]\n{grant}'
    )
    header = ["id", *(f"c{i}" for i in range(300))]
    for n in (1, 2):
        rows = [[1, "in", "paris"], [2, "out", "paris"], [3, "in", "oslo"]]
        p.deliver(n, csv_text(header, [[*row, "123456", "x", n, *[0] * 295] for row in rows]))
    p.run()
    for query, answer in {
        "SELECT id, c2 FROM s.t": [("1", "****3456")],
        "SELECT count(*) FROM s.t WHERE c4 = '2'": [(1,)],
        "SELECT c3 FROM s.t__history": [("x",), ("x",)],
        "SELECT _changed FROM s.t__events WHERE _op = 'update'": [(["c4"],)],
    }.items():
        assert p.sql(query, "--as", "ana") == answer, query
