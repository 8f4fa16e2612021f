"""What `check` and `run` say of the settings when no delivery is pending."""

import pytest

KEY = 'key = ["id"]\nmode = "changes"\n'
ANA = '[users.ana]\nroles = ["r"]\n[[grants]]\nrole = "r"\ntable = "s/t"\n'


@pytest.fixture(autouse=True)
def loaded(p):
    p.configure(KEY)
    p.deliver(1, "id,v\n1,a\n")
    p.run()


@pytest.mark.parametrize(
    "settings, said",
    [
        ('checks = ["wrong IS NOT NULL"]', "'wrong'"),
        ("skip_rows = \"wrong = 'x'\"", "'wrong'"),
        ('checks = ["no_such_function(v)"]', "no_such_function"),
        ('skip_rows = "v + 1 > 0"', "bad-"),
        ('owner_column = "wrong"', "'wrong'"),
        (ANA + "rows = \"wrong = 'x'\"", "bad-grant"),
        (ANA + 'mask = { wrong = "hash" }', "bad-grant"),
        ('[views."r/v"]\nsql = "SELECT wrong FROM s.t"', "wrong"),
    ],
)
def test_check_binds_every_setting_that_is_sql(p, settings, said):
    p.configure(KEY + settings)
    assert said in p.varve("check", status=2).stderr


def test_a_column_that_may_yet_come_is_only_a_warning(p):
    p.configure(KEY + 'on_schema_change = "evolve"\nchecks = ["later IS NULL"]')
    assert "'later', which no file has had" in p.varve("check").stderr
    p.configure(KEY + '[tables."s/new"]\nkey = ["id"]\n[views."r/v"]\nsql = "SELECT v FROM s.new"')
    assert "warning" in p.varve("check").stderr


def test_a_changed_setting_is_pointed_out_until_a_rebuild_applies_it(p):
    p.configure(KEY + 'null_values = ["a"]')
    p.deliver(2, "id,v\n2,a\n")
    for command in ["run", "run", "check"]:
        assert "change to null_values; `varve rebuild s/t`" in p.varve(command).stderr
    assert "rebuild s/t" not in p.varve("rebuild").stderr + p.run()
    assert p.rows() == [("1", None), ("2", None)]


def test_a_setting_that_only_lets_more_through_is_not(p):
    p.configure(KEY + 'on_bad_value = "null"\nshort_rows = "pad"\nmax_bad_records = 3')
    assert "rebuild" not in p.run()
