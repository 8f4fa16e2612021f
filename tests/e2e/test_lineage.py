"""Derived views, `varve lineage` and `varve.lineage`."""

import json
from collections import defaultdict

import pytest
from project import Project, day

TABLES = """key = ["id"]
columns = { n = "bigint" }
[tables."s/u"]
key = ["id"]
columns = { m = "bigint", at = "date" }
"""

MARKS = {
    "identity": "=",
    "transformation": "~",
    "aggregation": "+",
    "join": "j:",
    "filter": "f:",
    "grouping": "g:",
    "window": "w:",
    "sort": "s:",
    "constant": "constant",
    "unknown": "?",
}

# A query over t(id, g, n) and u(id, m, at); the inputs of each of its columns; and those that all
# of its columns have besides. Each input is a mark from above and a source column.
SHAPES = {
    "column": ("SELECT n FROM s.t", {"n": "=t.n"}, ""),
    "alias_and_case": ('SELECT X.N AS "a b" FROM S.T x', {"a b": "=t.n"}, ""),
    "schema_qualified": ("SELECT s.t.n FROM s.t", {"n": "=t.n"}, ""),
    "expression": ("SELECT id || n::TEXT AS x FROM s.t", {"x": "~t.id ~t.n"}, ""),
    "unnamed": ("FROM (SELECT n + 1 FROM s.t)", {"(n + 1)": "~t.n"}, ""),
    "constants": (
        "SELECT 1 AS x, current_date AS y FROM s.t",
        {"x": "constant", "y": "constant"},
        "",
    ),
    "case": ("SELECT CASE WHEN n > 0 THEN g ELSE 'id' END AS x FROM s.t", {"x": "~t.n ~t.g"}, ""),
    "star": ("FROM s.t", {"id": "=t.id", "g": "=t.g", "n": "=t.n"}, ""),
    "star_edited": (
        "SELECT * EXCLUDE (id) REPLACE (n * 2 AS n) RENAME (g AS h) FROM s.t",
        {"h": "=t.g", "n": "~t.n"},
        "",
    ),
    "table_star": ('SELECT u.* EXCLUDE (u.id, "at") FROM s.t, s.u', {"m": "=u.m"}, ""),
    "columns_pattern": ("SELECT COLUMNS('^[gn]') FROM s.t", {"g": "=t.g", "n": "=t.n"}, ""),
    "where": ("SELECT id FROM s.t WHERE n BETWEEN 1 AND 2", {"id": "=t.id"}, "f:t.n"),
    "lateral_alias": ("SELECT n + 1 AS a, a * 2 AS b FROM s.t", {"a": "~t.n", "b": "~t.n"}, ""),
    "column_hides_alias": ("SELECT g AS n, n AS x FROM s.t", {"n": "=t.g", "x": "=t.n"}, ""),
    "join_on": ("SELECT m FROM s.t JOIN s.u ON t.g = u.id", {"m": "=u.m"}, "j:t.g j:u.id"),
    "self_join": (
        "SELECT a.n, b.g FROM s.t a LEFT JOIN s.t b ON a.g = b.id",
        {"n": "=t.n", "g": "=t.g"},
        "j:t.g j:t.id",
    ),
    "using": (
        'SELECT * EXCLUDE (g, "at") FROM s.t JOIN s.u USING (id)',
        {"id": "=t.id", "n": "=t.n", "m": "=u.m"},
        "j:t.id j:u.id",
    ),
    "right_using": (
        "SELECT id, t.id AS x FROM s.t RIGHT JOIN s.u USING (id)",
        {"id": "=u.id", "x": "=t.id"},
        "j:t.id j:u.id",
    ),
    "full_natural": (
        "SELECT id FROM s.t NATURAL FULL JOIN s.u",
        {"id": "=t.id =u.id"},
        "j:t.id j:u.id",
    ),
    "anti_join": (
        "FROM s.t ANTI JOIN s.u ON n = m",
        {"id": "=t.id", "g": "=t.g", "n": "=t.n"},
        "j:t.n j:u.m",
    ),
    "group_by": ("SELECT g, sum(n) AS x FROM s.t GROUP BY g", {"g": "=t.g", "x": "+t.n"}, "g:t.g"),
    "group_by_position": (
        "SELECT max(n) AS x, g FROM s.t GROUP BY 2",
        {"x": "+t.n", "g": "=t.g"},
        "g:t.g",
    ),
    "group_by_all": (
        "SELECT upper(g) AS k, 2 * avg(n) AS x FROM s.t GROUP BY ALL",
        {"k": "~t.g", "x": "+t.n"},
        "g:t.g",
    ),
    "rollup_having": (
        "SELECT g FROM s.t GROUP BY ROLLUP (g, id) HAVING sum(n) > 1",
        {"g": "=t.g"},
        "g:t.g g:t.id f:t.n",
    ),
    "count": ("SELECT count(*) AS x FROM s.t, s.u", {"x": "+t.* +u.*"}, ""),
    "aggregate_clauses": (
        "SELECT first(id ORDER BY n) FILTER (g = 'a') AS x FROM s.t",
        {"x": "+t.id s:t.n f:t.g"},
        "",
    ),
    "window": (
        "SELECT sum(n) OVER w AS x, lag(n) OVER () AS y FROM s.t "
        "WINDOW w AS (PARTITION BY g ORDER BY id)",
        {"x": "+t.n w:t.g w:t.id", "y": "~t.n"},
        "",
    ),
    "qualify": (
        "SELECT id FROM s.t QUALIFY row_number() OVER (PARTITION BY g) = 1",
        {"id": "=t.id"},
        "f:t.* f:t.g",
    ),
    "order_alone": ("SELECT id FROM s.t ORDER BY n", {"id": "=t.id"}, ""),
    "top": ("SELECT g AS n FROM s.t ORDER BY n, id LIMIT 1", {"n": "=t.g"}, "s:t.g s:t.id"),
    "distinct_on": (
        "SELECT DISTINCT ON (g) id FROM s.t ORDER BY n",
        {"id": "=t.id"},
        "g:t.g s:t.n",
    ),
    "subquery": (
        "SELECT b FROM (SELECT id, n FROM s.t WHERE g = '') q(a, b)",
        {"b": "=t.n"},
        "f:t.g",
    ),
    "ctes": (
        "WITH a(k) AS (SELECT n + 1 FROM s.t), b AS (SELECT sum(k) AS x FROM a), "
        "unused AS (FROM s.u WHERE m = 1) FROM b",
        {"x": "+t.n"},
        "",
    ),
    "shadowed_cte": (
        "WITH t AS (SELECT m AS n FROM s.u) "
        "SELECT n, (WITH t AS (FROM s.t) SELECT max(n) FROM t) AS x FROM t",
        {"n": "=u.m", "x": "+t.n"},
        "",
    ),
    "recursive": (
        "WITH RECURSIVE r(a, b, c) AS (SELECT id, g, n::TEXT FROM s.t "
        "UNION ALL SELECT b, c, a FROM r WHERE false) SELECT a FROM r",
        {"a": "=t.id =t.g ~t.n"},
        "",
    ),
    "union_all": (
        "SELECT n FROM s.t UNION ALL SELECT m FROM s.u UNION ALL SELECT 0",
        {"n": "=t.n =u.m constant"},
        "",
    ),
    "union": ("SELECT n FROM s.t UNION SELECT m FROM s.u", {"n": "=t.n =u.m"}, "g:t.n g:u.m"),
    "union_by_name": (
        "SELECT id, n FROM s.t UNION ALL BY NAME SELECT m, id FROM s.u",
        {"id": "=t.id =u.id", "n": "=t.n", "m": "=u.m"},
        "",
    ),
    "except": ("SELECT n FROM s.t EXCEPT SELECT m FROM s.u", {"n": "=t.n"}, "f:t.n f:u.m"),
    "correlated": (
        "SELECT (SELECT max(m) FROM s.u WHERE id = g) AS x, n FROM s.t",
        {"x": "+u.m f:u.id f:t.g", "n": "=t.n"},
        "",
    ),
    "in_subquery": (
        "SELECT id FROM s.t WHERE n IN (SELECT m FROM s.u)",
        {"id": "=t.id"},
        "f:t.n f:u.m",
    ),
    "exists": (
        "SELECT id FROM s.t WHERE NOT EXISTS (FROM s.u WHERE m = n)",
        {"id": "=t.id"},
        "f:u.* f:u.m f:t.n",
    ),
    "lateral": ("SELECT x FROM s.t, (SELECT n + m AS x FROM s.u)", {"x": "~t.n ~u.m"}, ""),
    "unnest": ("SELECT x FROM s.t, unnest(split(g, ',')) p(x)", {"x": "~t.g"}, ""),
    "values": (
        "SELECT n * k AS x, k FROM s.t, (VALUES (2)) v(k)",
        {"x": "~t.n", "k": "constant"},
        "",
    ),
    "lambda": ("SELECT list_transform([n], g -> g || id) AS x FROM s.t", {"x": "~t.n ~t.id"}, ""),
    "json_arrow": ("SELECT upper(g -> id) AS x FROM s.t", {"x": "~t.g ~t.id"}, ""),
    "method_call": ("SELECT g.upper() AS x FROM s.t", {"x": "~t.g"}, ""),
    "struct_member": ("SELECT p.a FROM (SELECT {'a': n} AS p FROM s.t)", {"a": "~t.n"}, ""),
    "whole_row": ("SELECT t AS x FROM s.t", {"x": "~t.id ~t.g ~t.n"}, ""),
    "history": ("SELECT _file AS x FROM s.t__history", {"x": "=t._file"}, ""),
    "all_of_time": (
        "SELECT n, _valid_to FROM s.t FOR VALID_TIME ALL",
        {"n": "=t.n", "_valid_to": "=t._valid_to"},
        "",
    ),
    "point_in_time_join": (
        'SELECT n FROM s.u LEFT JOIN s.t FOR VALID_TIME AS OF u."at" ON t.id = u.id',
        {"n": "=t.n"},
        "j:u.at j:u.id j:t.id",
    ),
    "stacked": ("SELECT x + 1 AS y FROM v.group_by WHERE g > ''", {"y": "+t.n"}, "f:t.g g:t.g"),
    "count_of_view": ('SELECT count(*) AS x FROM v."where"', {"x": "+t.*"}, "f:t.n"),
    "vault": ("SELECT n FROM vault.sat_s_t", {"n": "=t.n"}, "f:t.id"),
    "pivot": ("SELECT a FROM s.t PIVOT (sum(n) FOR g IN ('a'))", {"a": "?t.*"}, ""),
    "table_function": (
        "SELECT n, name FROM s.t, pg_timezone_names()",
        {"n": "=t.n", "name": "?"},
        "",
    ),
    "columns_in_call": (
        "SELECT max(COLUMNS('^n')), 1 AS x FROM s.t",
        {"n": "?t.*", "x": "constant"},
        "",
    ),
}


def with_views(p, views, more=""):
    sections = (
        f"[views.{json.dumps(name)}]\nsql = {json.dumps(sql)}\n" for name, sql in views.items()
    )
    p.configure(TABLES + "".join(sections) + more)
    p.deliver(1, "id,g,n\n1,a,10\n2,b,20\n")
    p.deliver(1, "id,m,at\n1,5,2020-01-01\n", "u.0.csv")
    p.run()


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    p = Project(tmp_path_factory.mktemp("shapes"))
    with_views(p, {f"v/{name}": shape[0] for name, shape in SHAPES.items()})
    found = defaultdict(lambda: defaultdict(set))
    for view, column, kind, table, source in p.sql(
        "SELECT table_name, column_name, kind, source_table, source_column FROM varve.lineage "
        "WHERE NOT source_is_view AND column_name <> '*'"
    ):
        found[view][column].add(MARKS[kind] + (f"{table[2:]}.{source}" if table else ""))
    return found


@pytest.mark.parametrize("name", SHAPES)
def test_shape(traced, name):
    _, columns, shared = SHAPES[name]
    expected = {column: set(f"{inputs} {shared}".split()) for column, inputs in columns.items()}
    assert dict(traced[f"v/{name}"]) == expected


REPORTS = {
    "reports/doubled": "SELECT g, n * 2 AS twice FROM s.t; -- with an ending",
    "reports/exposure": "SELECT sum(twice)::BIGINT AS total FROM reports.doubled",
}


def test_stacked_views_travel_with_their_tables(p):
    with_views(p, REPORTS)
    before = p.last_commit()
    p.deliver(2, "id,g,n\n1,a,11\n2,b,20\n")
    p.run()
    assert p.sql("FROM reports.exposure") == [(62,)]
    assert p.sql("FROM reports.exposure", "--valid-time", day(1)) == [(60,)]
    assert p.sql("FROM reports.exposure", "--system-time", before) == [(60,)]
    both = f"FROM reports.exposure FOR VALID_TIME AS OF '{day(1)}' a, reports.exposure b"
    assert p.sql(f"{both} SELECT b.total - a.total") == [(2,)]


def test_a_view_obeys_the_grants_of_whoever_asks(p):
    grants = """
[users.ana]
roles = ["a"]
[users.bo]
roles = ["b"]
[[grants]]
role = "a"
table = "s/t"
rows = "g = 'a'"
[[grants]]
role = "b"
table = "s/t"
columns = ["id", "g"]
"""
    with_views(p, REPORTS, grants)
    assert p.sql("FROM reports.exposure", "--as", "ana") == [(20,)]
    p.varve("sql", "FROM reports.exposure", "--as", "bo", status=2)
    p.varve("sql", "FROM varve.lineage", "--as", "ana", status=2)


def test_lineage_goes_through_views_to_files_and_back(p):
    with_views(p, REPORTS)
    shown = p.varve("lineage", "reports/exposure.total").stdout
    assert "   └─ s/t.n  (transformation: n * 2)" in shown
    assert "sum(twice)" in shown
    assert "s/2020/01/01/t.0.csv" in shown
    assert "u.0.csv" not in shown

    def downstream(name):
        graph = json.loads(p.varve("lineage", name, "--downstream", "--json").stdout)
        return {f"{edge['table']}.{edge['column']}" for edge in graph["edges"]}

    assert downstream("s/t.n") == {"reports/doubled.twice", "reports/exposure.total"}
    assert downstream("s/t.id") == set()
    deepest = "FROM varve.lineage SELECT files, last_file WHERE column_name = 'total' AND depth = 2"
    assert p.sql(deepest) == [(1, "s/2020/01/01/t.0.csv")]
    assert "did you mean 'total'" in p.varve("lineage", "reports/exposure.totl", status=2).stderr


def test_markup_and_escapes_stay_text(p):
    name = '"] --> x["<b>\x1b[2J%%{init}%%'
    quoted = name.replace('"', '""')
    with_views(p, {"r/v": f"SELECT g || '<img>|`' AS \"{quoted}\" FROM s.t"})
    assert "\x1b" not in p.varve("lineage", "r/v").stdout
    chart = p.varve("lineage", "r/v", "--format", "mermaid").stdout
    assert chart.startswith("flowchart LR\n")
    for label in chart.split('"')[1::2]:
        assert not set(label) & set("<>[]|`%\x1b\n")


@pytest.mark.parametrize(
    ("views", "complaint"),
    [
        ({"r/v": "FROM r.w", "r/w": "FROM r.v"}, "r/v -> r/w -> r/v"),
        ({"r/v": "SELECT 1; DROP TABLE x"}, "is not one query"),
        ({"r/v": "SELECT missing FROM s.t"}, "missing"),
    ],
)
def test_a_broken_view_says_why_and_stops_nothing_else(p, views, complaint):
    with_views(p, views | {"r/good": "SELECT n FROM s.t"})
    assert complaint in p.varve("sql", "FROM r.v", status=2).stderr
    whole = p.varve("lineage")
    assert complaint in whole.stderr
    assert "r/good.n" in whole.stdout


@pytest.mark.parametrize("name", ["s/t", "S/t--history", "vault/x", "plain"])
def test_a_view_needs_a_name_of_its_own(p, name):
    p.configure(f'key = ["id"]\n[views."{name}"]\nsql = "SELECT 1"')
    assert "varve.toml:5" in p.run(status=2)


def test_what_cannot_be_seen_through_may_read_each_column_of_its_source_and_no_other(p):
    views = {
        "r/some": "SELECT g, (SELECT max(m) FROM s.u) AS m FROM s.t",
        "r/top": "SELECT max(COLUMNS(*)) FROM r.some",
    }
    with_views(p, views)
    sources = "SELECT DISTINCT source_table, source_column FROM varve.lineage WHERE depth = 2"
    assert sorted(p.sql(sources)) == [("s/t", "g"), ("s/u", "m")]
    assert "r/top" in p.varve("lineage", "s/u.m", "--downstream").stdout
    assert "r/top" not in p.varve("lineage", "s/t.n", "--downstream").stdout
    assert "s/u.m" in p.varve("lineage", "r/top").stdout


def test_the_vault_has_lineage(p):
    with_views(p, {})
    assert "└─ s/t.id" in p.varve("lineage", "vault/hub_s_t.hash_key").stdout.replace("├", "└")
    assert "s/t.n  (identity)" in p.varve("lineage", "vault/sat_s_t").stdout
    assert "did you mean 'vault/hub_s_t'" in p.varve("lineage", "vault/hub_s_tt", status=2).stderr


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT secret FROM s.t",
        "FROM s.secret",
        "FROM s.secret FOR VALID_TIME ALL",
        "SELECT u.secret FROM s.t u",
    ],
)
def test_a_broken_view_tells_a_user_no_name_from_its_sql(p, sql):
    grants = '[users.ana]\nroles = ["a"]\n[[grants]]\nrole = "a"\ntable = "s/t"\n'
    with_views(p, {"r/v": sql}, grants)
    said = p.varve("sql", "FROM r.v", "--as", "ana", status=2).stderr
    assert "the view r.v" in said and "secret" not in said
    assert "secret" in p.sql("SELECT message FROM varve.views")[0][0]
