"""A wider type needs no rebuild and no raw file, and restates nothing."""

import shutil

import deltalake
import pytest

ANA = '\n[users.ana]\nroles = ["r"]\n[[grants]]\nrole = "r"\ntable = "s/t"\nmask = { v = "hash" }'

# The two types; a value as each spells it; and one that only the wide type holds.
WIDENINGS = [
    ("decimal(18,2)", "decimal(20,4)", "-9.50", "-9.5000", "0.0001"),
    ("decimal(4,2)", "decimal(5,2)", "99.99", "99.99", "100.00"),
    ("bigint", "decimal(21,2)", "-9223372036854775808", "-9223372036854775808.00", "0.50"),
    ("bigint", "decimal(20,0)", "7", "7", "9223372036854775808"),
    ("date", "timestamp", "1969-12-31", "1969-12-31 00:00:00+00", "1969-12-31 06:00:00+00"),
]


def typed(type, key="id"):
    return f'key = ["{key}"]\ncolumns = {{ v = "{type}" }}\n'


@pytest.mark.parametrize("narrow, wide, before, after, finer", WIDENINGS)
def test_it_makes_no_version_and_no_difference(p, narrow, wide, before, after, finer):
    p.configure(typed(narrow) + ANA)
    p.deliver(1, f"id,v\n1,{before}\n")
    p.run()
    then, hashes = p.last_commit(), p.sql("SELECT hash_key, hash_diff FROM vault.sat_s_t")
    masked = p.rows("v", "--as", "ana")
    shutil.rmtree(p.lake / "s")

    p.configure(typed(wide) + ANA)
    assert f"'v' is widened to {wide}" in p.run()
    assert p.rows("v::text") == p.sql("SELECT v::text FROM s.t__audit") == [(after,)]
    assert p.rows("v::text", "--system-time", then) == [(before,)]
    assert p.sql("SELECT hash_key, hash_diff FROM vault.sat_s_t") == hashes
    assert p.rows("v", "--as", "ana") == masked
    diff = p.varve("diff", "s/t", "--axis", "system", "--from", then).stdout
    assert "0 inserted, 0 updated, 0 deleted" in diff

    p.deliver(2, f"id,v\n1,{after}\n2,{finer}\n")
    assert "1 inserted, 0 updated" in p.run()
    p.varve("compact")
    p.varve("publish", "s/t", "out")
    published = deltalake.DeltaTable(p.folder / "out").to_pyarrow_table()
    assert published.num_rows == len(p.history()) == 2 and published["v"].null_count == 0
    assert p.rows("id, v::text AS v") == [("1", after), ("2", finer)]


@pytest.mark.parametrize("narrow, wide, before, after, finer", WIDENINGS)
def test_a_widened_key_keeps_its_erasures(p, narrow, wide, before, after, finer):
    p.configure(typed(narrow, key="v"))
    p.deliver(1, f"id,v\n1,{before}\n")
    p.run()
    p.varve("erase", "s/t", "--key", f"v={before}", "--reason", "asked")
    p.configure(typed(wide, key="v"))
    p.deliver(2, f"id,v\n1,{after}\n2,{finer}\n")
    p.run()
    assert p.rows("id") == [("2",)]
    assert "erased at" in p.varve("why", "s/t", "--key", f"v={after}").stdout
    p.varve("erase", "s/t", "--key", f"v={finer}", "--reason", "asked")
    assert p.history() == []


@pytest.mark.parametrize(
    "narrow, other",
    [("decimal(18,2)", "decimal(18,4)"), ("bigint", "decimal(18,0)"), ("bigint", "double")],
)
def test_a_type_that_does_not_hold_every_value_needs_a_rebuild(p, narrow, other):
    p.configure(typed(narrow))
    p.deliver(1, "id,v\n1,1\n")
    p.run()
    p.configure(typed(other))
    assert "changed-meaning" in p.run(status=2)


def test_a_write_before_the_next_run_is_not_rounded(p):
    p.configure(typed("decimal(6,2)") + 'mode = "changes"')
    p.deliver(1, "id,v\n1,1\n")
    p.run()
    p.configure(typed("decimal(8,4)") + 'mode = "changes"')
    p.sql("UPDATE s.t SET v = 1.2345")
    assert p.rows("v::text") == [("1.2345",)]
