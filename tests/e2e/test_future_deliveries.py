"""A day far ahead is most likely a slip in a folder's name."""

import datetime as dt

from project import day

KEY = 'key = ["id"]\n'


def in_days(count):
    """The number of a day, as Project.deliver takes it."""
    return (dt.datetime.now(dt.UTC).date() - dt.date(2019, 12, 31)).days + count


def test_it_loads_with_a_warning_and_freshness_ignores_it(p):
    p.configure(KEY + 'expect_every = "1d"')
    p.deliver(1, "id,v\n1,a\n")
    p.deliver(in_days(400), "id,v\n1,b\n")
    assert "future-delivery" in p.run()
    query = "SELECT last_delivery::date, last_change::date AS c, overdue FROM varve.freshness"
    assert p.sql(query) == [(day(1), day(1), True)]


def test_tomorrow_is_no_cause_for_a_warning(p):
    p.deliver(in_days(1), "id,v\n1,a\n")
    assert "future-delivery" not in p.run()


def test_past_max_future_it_waits_to_be_accepted(p):
    p.configure(KEY + 'max_future = "3d"')
    p.deliver(in_days(3), "id,v\n1,a\n")
    p.deliver(far := in_days(30), "id,v\n1,b\n")
    p.run(status=1)
    assert p.sql("SELECT code FROM varve.errors") == [("future-delivery",)]
    assert p.rows() == [("1", "a")]
    p.run("--accept", f"s/t@{day(far)}")
    p.run()
    p.varve("rebuild")
    assert p.rows() == [("1", "b")]


def test_init_sets_the_limit(p):
    (p.folder / "varve.toml").unlink()
    p.deliver(1, "id,v\n1,a\n2,a\n")
    p.varve("init", "lake")
    p.deliver(in_days(30), "id,v\n1,b\n")
    assert "future-delivery" in p.run(status=1)
