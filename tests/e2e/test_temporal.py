"""FOR VALID_TIME and FOR SYSTEM_TIME in a query."""

import datetime as dt
import itertools
import random

import pytest
from project import Project, day, in_order

D1, D2, D3, D4 = map(day, range(1, 5))

TRADES = f"""WITH x(id, moment) AS (VALUES ('A', TIMESTAMP '{D1} 23:59'), ('A', '{D2}'),
    ('B', '{D2}'), ('B', '{D4}'), ('A', NULL))"""
MATCHED = [("A", f"{D1}T23:59:00", "1"), ("A", f"{D2}T00:00:00", "2"), ("B", f"{D4}T00:00:00", "9")]
UNMATCHED = [("B", f"{D2}T00:00:00", None), ("A", None, None)]
AT = "s.t FOR VALID_TIME AS OF x.moment"


def tell_the_story(p):
    p.configure('key = ["id"]\n[users.ana]\nroles = ["r"]\n[[grants]]\nrole = "r"\ntable = "s/t"')
    for n, rows in enumerate(["A,1\nB,8", "A,7", "A,3\nB,9"], 1):
        p.deliver(n, f"id,v\n{rows}\n")
    p.run()
    p.before = p.last_commit()
    p.deliver(2, "id,v\nA,2\n", "t.1.csv")
    p.run()
    return p


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    return tell_the_story(Project(tmp_path_factory.mktemp("temporal")))


@pytest.fixture(scope="module")
def long_story(tmp_path_factory):
    """Another key has so many versions that a join goes by cells of time."""
    p = Project(tmp_path_factory.mktemp("long"))
    for n in range(-200, 0):
        p.deliver(n, f"id,v\nZ,{n}\n")
    return tell_the_story(p)


@pytest.mark.parametrize(
    "clause, values",
    [
        (f"FOR VALID_TIME AS OF '{D2}'", "2"),
        (f"for valid_time as of DATE '{D3}' - INTERVAL 1 DAY AS b", "2"),
        (f"FOR VALID_TIME AS OF TIMESTAMP WITH TIME ZONE '{D2} 00:30:00+01' b", "18"),
        ("FOR VALID_TIME AS OF current_date", "39"),
        ("FOR VALID_TIME AS OF (SELECT min(_valid_from) FROM s.t__history)", "18"),
        ("FOR VALID_TIME AS OF NULL", ""),
        (f"FOR VALID_TIME FROM '{D2}' TO '{D3}'", "2"),
        (f"FOR VALID_TIME BETWEEN '{D2}' AND '{D3}'", "239"),
        (f"FOR VALID_TIME FROM '{D4}' TO '{D4}'", ""),
        ("FOR VALID_TIME ALL", "12389"),
        (f"FOR SYSTEM_TIME AS OF $1 FOR VALID_TIME AS OF '{D2}'", "7"),
        (f"FOR VALID_TIME AS OF '{D2}' FOR SYSTEM_TIME ALL", "27"),
        (f"FOR VALID_TIME AS OF '{D2}' FOR SYSTEM_TIME FROM '2000-01-01' TO $1", ""),
        (f"FOR VALID_TIME AS OF '{D2}' FOR SYSTEM_TIME BETWEEN '2000-01-01' AND $1", "7"),
    ],
)
def test_each_form_picks_its_versions(story, clause, values):
    rows = story.sql(f"SELECT v FROM s.t {clause} ORDER BY v", "--parameter", story.before)
    assert "".join(v for (v,) in rows) == values


def test_ranges_add_their_axis_columns(story):
    def columns(clause):
        return [row[0] for row in story.sql(f"DESCRIBE FROM s.t {clause}")][2:]

    assert columns(f"FOR VALID_TIME AS OF '{D1}'") == []
    assert columns("FOR VALID_TIME ALL") == ["_valid_from", "_valid_to"]
    assert columns("FOR SYSTEM_TIME ALL") == ["_system_from", "_system_to"]


def test_a_clause_beats_the_option_for_its_own_table_and_axis(story):
    query = f"FROM s.t FOR VALID_TIME AS OF '{D2}' a JOIN s.t USING (id) SELECT a.v, s.t.v AS w"
    assert story.sql(query, "--valid-time", D1, "--system-time", story.before) == [("7", "1")]


@pytest.mark.parametrize(
    "query, outer",
    [
        (f"SELECT x.*, v FROM x LEFT JOIN {AT} b ON b.id = x.id", True),
        (f"SELECT * EXCLUDE (b.id) FROM x LEFT OUTER JOIN {AT} AS b ON b.id = x.id", True),
        (f"SELECT x.*, b.* EXCLUDE id FROM x LEFT JOIN {AT} b ON b.id = x.id WHERE true", True),
        (f"FROM x LEFT JOIN {AT} USING (id)", True),
        (f"FROM x LEFT JOIN {AT} b(v, id) ON b.v = x.id SELECT x.*, b.id AS w", True),
        (f"FROM x x(k, moment) LEFT JOIN {AT} b(k, w) USING (k)", True),
        (
            f"FROM x x(id, v) LEFT JOIN {AT.replace('x.moment', 'v')} b USING (id) "
            "SELECT x.*, b.v AS w",
            True,
        ),
        (f"SELECT *, (SELECT v FROM {AT} b WHERE b.id = x.id) FROM x", True),
        (f"FROM x JOIN {AT} ON t.id = x.id SELECT x.*, COLUMNS('^v')", False),
        (f"SELECT x.*, s.t.v FROM x, {AT} WHERE t.id = x.id OR false ORDER BY 1", False),
        (f"SELECT x.*, v FROM x CROSS JOIN {AT} b WHERE b.id = x.id", False),
        (f"SELECT * FROM x NATURAL JOIN {AT}", False),
    ],
)
def test_the_point_in_time_join_in_each_way_of_writing_it(story, long_story, query, outer):
    expected = in_order(MATCHED + UNMATCHED * outer)
    for p in story, long_story:
        assert in_order(p.sql(f"{TRADES} {query}")) == expected
        assert in_order(p.sql(f"{TRADES} {query}", "--as", "ana")) == expected


@pytest.mark.parametrize("join", ["JOIN {} ON b.id = x.id", ", {} WHERE b.id = x.id"])
def test_a_join_to_a_long_life_finds_what_an_asof_join_finds(p, join):
    p.configure('key = ["id"]\nmode = "changes"\ntime = "at"\ncolumns = { at = "timestamp" }')
    draw, start = random.Random(1), dt.datetime(1969, 12, 1)
    steps = (dt.timedelta(microseconds=1 + int(2 ** draw.uniform(0, 46))) for _ in range(500))
    times = itertools.accumulate(steps, initial=start)
    p.deliver(1, "id,at,v\n" + "".join(f"1,{at},{i}\n" for i, at in enumerate(times)))
    p.run()
    x = """(SELECT id, _valid_from + to_microseconds(unnest([-1, 0, 1])) AS moment
        FROM s.t__history) x"""
    ours = f"SELECT moment, v FROM {x} {join.format(AT + ' b')}"
    theirs = f"SELECT moment, v FROM {x} ASOF JOIN s.t__history b ON moment >= _valid_from"
    assert sorted(p.sql(ours)) == sorted(p.sql(theirs))
    assert "varve:cell" in p.sql("EXPLAIN (FORMAT json) " + ours)[0][1].replace("valid_", "")


@pytest.mark.parametrize(
    "query, status",
    [
        (f"SELECT v FROM x JOIN {AT} b ON b.id = id", 2),
        (f"SELECT s.t.v FROM x JOIN {AT} ON s.t.id = x.id ORDER BY 1", None),
        (f"SELECT v FROM x, {AT} b ANTI JOIN (SELECT '2' v) USING (v) WHERE b.id = x.id", None),
        (f"SELECT v FROM x, {AT} b ANTI JOIN (SELECT '2' w) ON v = w WHERE b.id = x.id", None),
    ],
)
def test_a_long_life_does_not_change_what_a_join_means(story, long_story, query, status):
    short, long = (p.varve("sql", f"{TRADES} {query}", status=status) for p in (story, long_story))
    assert short.returncode == long.returncode
    assert sorted(short.stdout.splitlines()) == sorted(long.stdout.splitlines())


def test_two_joins_at_their_own_times_show_no_more_columns(story, long_story):
    query = f"""{TRADES} SELECT * FROM x JOIN {AT} a ON a.id = x.id
        JOIN {AT} + INTERVAL 1 DAY b ON b.id = a.id WHERE x.moment = '{D2}'"""
    assert (
        story.sql(query) == long_story.sql(query) == [("A", f"{D2}T00:00:00", "A", "2", "A", "3")]
    )


def test_a_join_can_take_its_system_time_from_each_row(story, long_story):
    query = f"""SELECT v FROM varve.commits c
        JOIN s.t FOR SYSTEM_TIME AS OF c.system_time FOR VALID_TIME AS OF '{D2}' b ON true
        ORDER BY c.system_time"""
    assert story.sql(query) == long_story.sql(query) == [("7",), ("2",)]


def test_the_join_is_by_hash_on_the_key(story):
    plan = story.sql(f"EXPLAIN {TRADES} SELECT * FROM x LEFT JOIN {AT} b ON b.id = x.id")[0][1]
    assert "HASH_JOIN" in plan and "DELIM" not in plan and "NL_JOIN" not in plan


@pytest.mark.parametrize(
    "query, said",
    [
        ("FROM s.t b FOR VALID_TIME ALL", "before the alias"),
        ("FROM s.t FOR VALID_TIME ALL FOR VALID_TIME ALL", "two clauses"),
        ("FROM s.t FOR VALID_TIME AS OF", "cannot read"),
        ("FROM s.t FOR VALID_TIME AS OF 'noon'", "a date or a timestamp"),
        ("FROM varve.files FOR SYSTEM_TIME ALL", "keeps no history"),
        (f"{TRADES} FROM x FULL JOIN {AT} ON true", "LEFT JOIN"),
    ],
)
def test_a_bad_clause_says_what_is_wrong(story, query, said):
    assert said in story.varve("sql", query, status=2).stderr
