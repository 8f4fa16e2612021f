"""t__changes, and varve.resets, which tells its consumer when to start again."""

import re
from collections import Counter

import pytest
import varve
from project import VARVE, day
from served import PASSWORD, Server, crm, edit, state_of, verifier
from test_manual import block

CHANGES = "SELECT _change, id, v, _valid_from::date::text, _valid_to::date::text FROM s.t__changes"


def since_last_load(p, *deliveries, args=()):
    last = p.last_commit()
    for delivery in deliveries:
        p.deliver(*delivery)
    p.run(*args)
    return p.sql(f"{CHANGES} WHERE _system_time > '{last}'")


@pytest.fixture
def loaded(p):
    p.deliver(1, "id,v\n1,a\n2,b\n")
    p.run()
    return p


def test_it_has_the_tables_columns_and_four_more(loaded):
    columns = [name for name, *_ in loaded.sql("DESCRIBE s.t__changes")]
    assert columns == ["id", "v", "_valid_from", "_valid_to", "_system_time", "_change"]


def test_an_update_retracts_the_open_version_first(loaded):
    first, *others = since_last_load(loaded, (3, "id,v\n1,c\n2,b\n"))
    assert first == ("retract", "1", "a", day(1), None)
    assert sorted(others) == [
        ("assert", "1", "a", day(1), day(3)),
        ("assert", "1", "c", day(3), None),
    ]


def test_a_late_day_retracts_a_version_with_the_end_that_it_had(loaded):
    since_last_load(loaded, (3, "id,v\n1,c\n2,b\n"))
    assert sorted(since_last_load(loaded, (2, "id,v\n1,x\n2,b\n"))) == [
        ("assert", "1", "a", day(1), day(2)),
        ("assert", "1", "x", day(2), day(3)),
        ("retract", "1", "a", day(1), day(3)),
    ]


def test_compaction_changes_no_row_and_a_system_time_ends_it(loaded):
    first, then = loaded.sql(CHANGES), loaded.last_commit()
    for n in (3, 2, 4):
        since_last_load(loaded, (n, f"id,v\n1,{n}\n"))
    everything = Counter(loaded.sql("FROM s.t__changes"))
    loaded.varve("compact")
    assert Counter(loaded.sql("FROM s.t__changes")) == everything
    assert Counter(loaded.sql(CHANGES, "--system-time", then)) == Counter(first)
    assert loaded.sql("FROM varve.resets") == []


def test_after_a_rebuild_it_has_the_types_of_the_history(p):
    p.deliver(1, "id,v\n1,1.50\n")
    p.run()
    p.configure('key = ["id"]\ncolumns = { v = "double" }')
    p.varve("rebuild")
    assert p.sql("SELECT _change, v FROM s.t__changes") == [
        ("assert", 1.5),
        ("retract", 1.5),
        ("assert", 1.5),
    ]
    assert p.sql("SELECT table_name, cause FROM varve.resets") == [("s/t", "columns")]


def test_a_table_that_is_called_like_a_feed_keeps_its_name(loaded):
    loaded.configure('key = ["id"]\n[tables."s/t__changes"]\nkey = ["own"]')
    loaded.deliver(1, "own\n7\n", "t__changes.0.csv")
    loaded.run()
    assert loaded.sql("FROM s.t__changes") == [("7",)]


def test_the_manuals_consumer_holds_the_history_through_all_that_can_happen(p):
    settings = p.folder / "varve.toml"
    settings.write_text(block("downstream", "toml", "[views"))
    project, scope = varve.open(p.folder, program=VARVE), {}
    exec(block("downstream", "python"), scope)
    copy = scope["Copy"](project)

    def deliver(n, version, *rows):
        p.deliver(n, "\n".join(["isin,issuer,value", *rows]), f"bonds.{version}.csv", "acme")
        p.run()

    def retain():
        edit(p, 'key = ["isin"]', 'key = ["isin"]\nretain = "1d"')
        p.varve("compact")

    steps = [
        lambda: deliver(1, 0, "A,x,1", "B,x,2", "secret,y,3"),
        lambda: deliver(4, 0, "A,x,5", "B,x,2", "secret,y,3"),
        lambda: deliver(2, 0, "A,x,7", "B,x,2", "secret,y,4"),
        lambda: deliver(4, 1, "A,x,7", "B,x,9", "secret,y,3"),
        lambda: p.run("--withdraw", f"acme/bonds@{day(2)}"),
        lambda: p.varve("rebuild"),
        lambda: p.varve("erase", "acme/bonds", "--key", "isin=secret", "--reason", "asked"),
        retain,
    ]
    for step in steps:
        step()
        copy.catch_up()
        history = project.sql("SELECT * EXCLUDE (_file, _record) FROM acme.bonds__history")
        assert copy.rows == Counter(tuple(row.items()) for row in history.to_arrow().to_pylist())
    assert p.sql("SELECT cause FROM varve.resets") == [("erasure",), ("retention",)]
    assert "secret" not in str(p.sql("FROM acme.bonds__changes") + p.sql("FROM varve.resets"))


@pytest.fixture
def served(tmp_path):
    p = crm(tmp_path)
    job = f'[users.job]\nroles = ["job"]\npassword = "{verifier(PASSWORD)}"\n'
    job += '[[grants]]\nrole = "job"\ntable = "crm/people"\nrows = "region = \'emea\'"\n'
    edit(p, "[serve]", job + "[serve]")
    with Server(p) as server:
        yield server


def test_it_needs_the_grants_of_the_audit_trail(served):
    with served.connect("ana") as db:
        assert state_of(db, "FROM crm.people__changes") == state_of(db, "FROM crm.people__audit")
    assert set(served.ask("SELECT name FROM crm.people__changes", "job")) == {("Zoë",), ("Cy",)}


def test_a_user_learns_of_resets_only_for_the_feeds_that_they_can_read(served):
    for table in ("crm/people", "crm/notes"):
        served.p.varve("erase", table, "--key", "id=1", "--reason", "asked")
    resets = "SELECT table_name, cause FROM varve.resets"
    assert served.ask(resets, "job") == [("crm/people", "erasure")]
    assert served.ask(resets, "ana") == []
    assert not [name for (name,) in served.ask("SHOW TABLES", "job") if re.match(r"varve\.", name)]


@pytest.mark.parametrize("dialect", ["duckdb", "postgresql"])
@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo", "America/Lima"])
def test_the_endpoint_gives_one_load_in_any_zone(served, dialect, zone):
    with served.connect("job", options=f"-c varve.dialect={dialect} -c TimeZone={zone}") as db:
        [(last,)] = db.execute("SELECT max(_system_time) FROM crm.people__changes")
        served.p.deliver(2, "id,name,region,balance,born\n2,Bo,apac,1,\n", "people.1.csv", "crm")
        served.p.run("--accept", f"crm/people@{day(2)}")
        query = "SELECT _change, name FROM crm.people__changes WHERE _system_time > {}"
        expected = [("retract", "Cy"), ("retract", "Zoë"), ("assert", "Cy")]
        assert db.execute(query.format("%s"), [last]).fetchall() == expected
        local = f"'{last.replace(tzinfo=None)}'"
        assert db.execute(query.format(local)).fetchall() == expected
