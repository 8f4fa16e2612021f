"""A column stays one column when it is renamed, whether or not its alias is still there."""

import json

import pytest

KEY = 'key = ["id"]\n'
ALIAS = 'aliases = { mail = ["email"], region = ["area"], no = ["id"] }\n'
ANA = '[users.ana]\nroles = ["r"]\n[[grants]]\nrole = "r"\ntable = "s/t"\n'


@pytest.fixture
def then(p):
    """Renames every column and takes the aliases out. Gives a system time before that."""
    p.deliver(1, "id,email,area\n1,a@x,east\n2,b@x,west\n")
    p.run()
    before = p.last_commit()
    p.configure(KEY + ALIAS)
    p.deliver(2, "no,mail,region\n1,a@x,east\n2,c@x,west\n")
    p.run()
    p.configure('key = ["no"]\n')
    return before


def test_the_audit_trail_and_a_diff_have_one_column(p, then):
    audit = p.sql("SELECT DISTINCT no, mail FROM s.t__audit ORDER BY ALL")
    assert audit == [("1", "a@x"), ("2", "b@x"), ("2", "c@x")]
    diff = p.varve("diff", "s/t", "--axis", "system", "--from", then, "--json").stdout
    cells = [{"column": "mail", "from": "b@x", "to": "c@x"}]
    assert json.loads(diff)["changes"] == [{"op": "update", "key": {"no": "2"}, "cells": cells}]


def test_why_tells_the_whole_life_under_the_present_names(p, then):
    life = json.loads(p.varve("why", "s/t", "--key", "id=2", "--json").stdout)
    assert [[cell["column"] for cell in c["cells"]] for c in life["changes"]] == [
        ["no", "mail", "region"],
        ["mail"],
    ]


def test_the_vault_keeps_its_hashes(p, then):
    query = (
        "SELECT hash_key, hash_diff FROM vault.sat_s_t WHERE load_date = '2020-01-01' ORDER BY 1"
    )
    assert len(p.sql(query)) == 2
    assert p.sql(query) == p.sql(query, "--system-time", then)


def test_lineage_leads_from_a_former_name_to_the_present_column(p, then):
    view = f"SELECT email AS was FROM s.t FOR SYSTEM_TIME AS OF '{then}'"
    p.configure(f'key = ["no"]\n[views."r/v"]\nsql = "{view}"')
    assert p.sql("SELECT column_name, source_column FROM varve.lineage") == [("was", "mail")]
    assert "r/v.was" in p.varve("lineage", "s/t.email", "--downstream").stdout


@pytest.mark.parametrize("mail, region", [("mail", "region"), ("email", "area")])
def test_a_grant_holds_at_every_system_time_by_either_name(p, then, mail, region):
    grant = f'mask = {{ {mail} = "null" }}\nrows = "{region} IS DISTINCT FROM \'west\'"'
    p.configure('key = ["no"]\n' + ANA + grant)
    for options in [[], ["--system-time", then]]:
        assert p.sql("FROM s.t", "--as", "ana", *options) == [("1", None, "east")]


def test_a_file_with_a_former_name_is_not_taken_for_a_new_column(p, then):
    p.configure('key = ["no"]\non_schema_change = "evolve"')
    p.deliver(3, "no,email,region\n1,a@x,east\n2,c@x,west\n")
    p.deliver(4, '{"id": 1, "mail": "a@x", "region": "east"}\n', "t.0.jsonl")
    said = p.run(status=1)
    assert "'email', which was renamed to 'mail'" in said
    assert "'id', which was renamed to 'no'" in said


def test_a_loaded_file_keeps_its_meaning_without_the_alias(p, then):
    p.deliver(0, "no,mail,region\n1,a@x,east\n")
    p.run()
    assert "0 inserted, 0 updated, 0 deleted" in p.varve("rebuild").stderr
    receipt = p.varve("erase", "s/t", "--key", "no=1", "--plan", "--json").stdout
    assert len(json.loads(receipt)["raw_files"]) == 3


def test_so_does_one_whose_name_was_never_more_than_an_alias(p):
    evolve = KEY + 'on_schema_change = "evolve"\n'
    p.configure(evolve + 'aliases = { mail = ["email"] }')
    p.deliver(1, "id,email\n1,a@x\n")
    p.run()
    p.configure(evolve + ANA + 'mask = { email = "null" }')
    for _ in range(2):
        p.varve("rebuild")
        assert p.rows("*", "--as", "ana") == [("1", None)] and p.rows("mail") == [("a@x",)]


def test_declaring_the_former_name_and_rebuilding_undoes_a_rename(p, then):
    p.configure('key = ["no"]\non_schema_change = "evolve"\ncolumns = { email = "text" }')
    for _ in range(2):
        p.varve("rebuild")
        assert p.history("email, mail")[0] == ("a@x", None, "2020-01-01", "2020-01-02")


def test_a_former_name_can_go_to_another_column(p, then):
    p.configure('key = ["no"]\non_schema_change = "evolve"\n' + ANA + 'mask = { mail = "null" }')
    p.deliver(3, "no,mail,region,email\n1,a@x,east,yes\n2,c@x,west,no\n")
    assert "reused-name" in p.run()
    assert p.rows("mail, email", "--as", "ana") == [(None, "no"), (None, "yes")]
    assert p.rows("email", "--as", "ana", "--system-time", then) == [(None,), (None,)]
    assert p.sql("SELECT DISTINCT email FROM s.t__audit ORDER BY 1") == [("no",), ("yes",), (None,)]


@pytest.mark.parametrize("declared", ["", 'columns = { email = "text" }\n'])
def test_a_reused_name_takes_no_mask_away_and_no_old_value_over(p, then, declared):
    evolve = f'key = ["no"]\non_schema_change = "evolve"\n{declared}' + ANA
    p.configure(evolve + 'mask = { email = "null" }')
    p.deliver(3, "no,mail,region,email\n1,a@x,east,yes\n2,c@x,west,no\n")
    p.run()
    for options in [[], ["--system-time", then]]:
        assert "@x" not in str(p.sql("FROM s.t__history", "--as", "ana", *options))
    assert "0 inserted, 0 updated, 0 deleted" in p.varve("rebuild").stderr
    p.configure(evolve + "rows = \"email IS DISTINCT FROM 'a@x'\"")
    p.varve("check", status=0 if declared else 2)


def test_columns_that_swap_names_keep_their_values_through_rebuilds(p):
    p.configure('key = ["a"]')
    p.deliver(1, "a,b\ngone,x\nkept,y\n")
    p.run()
    p.varve("erase", "s/t", "--key", "a=gone", "--reason", "asked")
    for key, aliases in [("c", 'c = ["a"]'), ("c", 'a = ["b"]'), ("b", 'b = ["c"]'), ("b", "")]:
        p.configure(f'key = ["{key}"]\naliases = {{ {aliases} }}')
        p.run()
        assert "0 inserted, 0 updated, 0 deleted" in p.varve("rebuild").stderr
    assert p.rows("b, a") == [("kept", "y")]
    assert "2020/01/01/t.0.csv" in p.varve("erase", "s/t", "--key", "b=kept", "--plan").stdout
    p.deliver(1, "b,a\nkept,z\n")
    p.run()
    assert p.rows("b, a") == [("kept", "z")]


@pytest.mark.parametrize("at_first", ["", 'exclude = ["ssn"]'])
def test_an_excluded_column_stays_out_under_its_former_name(p, at_first):
    evolve = KEY + 'on_schema_change = "evolve"\n'
    p.configure(evolve + at_first)
    p.deliver(1, "id,v,ssn\n1,a,private\n")
    p.run()
    p.configure(evolve + at_first + '\naliases = { tax = ["ssn"] }')
    p.run()
    p.configure(evolve + 'exclude = ["tax"]')
    for n in (2, 3):
        p.varve("rebuild")
        p.deliver(n, "id,v,ssn\n1,a,private\n")
        p.run()
        assert p.rows("*") == [("1", "a")]


def test_a_rule_with_a_former_name_is_refused(p, then):
    p.configure('key = ["no"]\non_schema_change = "evolve"\nskip_rows = "area = \'west\'"')
    assert "was renamed to 'region'" in p.varve("check", status=2).stderr


def test_an_erasure_holds_after_its_key_is_renamed(p):
    p.deliver(1, "id,v\n1,a\n2,b\n")
    p.run()
    p.varve("erase", "s/t", "--key", "id=2", "--reason", "asked")
    p.configure(KEY + 'aliases = { no = ["id"] }')
    assert "'id' is renamed to 'no'" in p.run()
    assert p.sql("SELECT operation FROM varve.commits ORDER BY system_time")[-1] == ("alter",)
    p.configure('key = ["no"]')
    p.deliver(2, "no,v\n1,a\n2,b\n")
    assert "1 erased record held back" in p.run()
    assert p.rows("no") == [("1",)]


def test_a_write_is_held_to_rules_that_use_either_name(p):
    p.configure(KEY + 'mode = "changes"')
    p.deliver(1, "id,email\n1,a@x\n")
    p.run()
    checks = """checks = ["email LIKE '%@%'", "mail <> 'no@x'"]"""
    p.configure(KEY + f'mode = "changes"\naliases = {{ mail = ["email"] }}\n{checks}')
    assert "checks" in p.varve("sql", "UPDATE s.t SET email = 'no@x'", status=2).stderr
    p.sql("UPDATE s.t SET email = 'b@x'")
    assert p.rows("mail") == [("b@x",)]


def test_the_column_of_deleted_can_be_renamed(p):
    p.configure(KEY + 'mode = "changes"\ndeleted = "op = \'D\'"\nexclude = ["op"]')
    p.deliver(1, "id,v,op\n1,a,I\n2,b,I\n")
    p.run()
    renamed = KEY + 'mode = "changes"\ndeleted = "action = \'D\'"\nexclude = ["action"]\n'
    p.configure(renamed + 'aliases = { action = ["op"] }')
    p.run()
    p.configure(renamed)
    p.deliver(2, "id,v,action\n1,a,D\n")
    p.run()
    assert p.rows() == [("2", "b")]


def test_a_column_that_no_grant_can_be_matched_to_is_hidden(p):
    """Nothing says that `mail` was `email`: the files were replaced, and the table rebuilt."""
    p.deliver(1, "id,email,area\n1,a@x,east\n2,b@x,west\n")
    p.run()
    before = ["--as", "ana", "--system-time", p.last_commit()]
    p.deliver(1, "id,mail,region\n1,a@x,east\n2,b@x,west\n", "t.1.csv")
    p.varve("rebuild")
    p.configure(KEY + ANA + 'mask = { mail = "null" }')
    assert p.rows("*", *before) == [("1",), ("2",)]
    p.configure(KEY + ANA + "rows = \"region IS DISTINCT FROM 'west'\"")
    assert p.rows("*", *before) == []
    assert p.rows("id", "--as", "ana") == [("1",)]


def test_an_excluded_column_stays_out_after_another_takes_its_former_name(p):
    evolve = KEY + 'on_schema_change = "evolve"\n'
    p.configure(evolve + 'exclude = ["note"]')
    p.deliver(1, "id,v,note\n1,a,secret\n")
    p.run()
    p.configure(evolve + 'exclude = ["private"]\naliases = { private = ["note"] }')
    p.run()
    p.configure(evolve + 'exclude = ["private"]\naliases = { note = ["v"] }')
    p.deliver(2, "id,note,private\n1,b,secret\n")
    p.run()
    for _ in range(2):
        assert "0 inserted, 0 updated, 0 deleted" in p.varve("rebuild").stderr
        assert p.sql("SELECT note FROM s.t__history ORDER BY 1") == [("a",), ("b",)]


@pytest.mark.parametrize("is_reused", [True, False])
def test_excluding_a_former_name_leaves_the_renamed_column_whole(p, then, is_reused):
    evolve = 'key = ["no"]\non_schema_change = "evolve"\n'
    both = "no,mail,region,email\n1,a@x,east,secret\n2,c@x,west,secret\n"
    if is_reused:
        p.configure(evolve)
        p.deliver(3, both)
        p.run()
    p.configure(evolve + 'exclude = ["email"]')
    assert ("reused-name" in p.varve("rebuild").stderr) != is_reused
    p.deliver(4, both)
    p.run()
    for _ in range(2):
        assert "0 inserted, 0 updated, 0 deleted" in p.varve("rebuild").stderr
        assert p.sql("SELECT mail FROM s.t__history ORDER BY 1") == [("a@x",), ("b@x",), ("c@x",)]


def test_each_json_record_must_show_that_a_former_name_is_another_columns(p, then):
    p.configure('key = ["no"]\non_schema_change = "evolve"')
    p.deliver(3, '{"no": 1, "mail": "a@x"}\n{"no": 2, "email": "c@x"}\n', "t.0.jsonl")
    assert "'email', which was renamed to 'mail'" in p.run(status=1)
