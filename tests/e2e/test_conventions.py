"""A file's conventions are settled by all of that file, whatever is then dropped from it."""

import pytest
from project import day

DATES = 'key = ["id"]\ncolumns = { v = "date" }\n'
NUMBERS = 'key = ["id"]\ncolumns = { v = "decimal(9,3)" }\n'
TOTAL = "skip_rows = \"id = 'total'\"\n"


def erase(p, key):
    p.varve("erase", "s/t", "--key", key, "--reason", "asked")


def test_a_rule_sees_a_date_as_the_record_that_it_skips_settles_it(p):
    p.configure(DATES + "skip_rows = \"v > DATE '2021-04-10'\"")
    p.deliver(1, "id,v\na,25/04/2021\nb,12/03/2021\nc,01/05/2021\n")
    p.run()
    assert p.rows() == [("b", "2021-03-12")]


def test_a_record_is_not_skipped_on_a_guess(p):
    p.configure(DATES + "skip_rows = \"v < DATE '2021-04-01'\"")
    p.deliver(1, "id,v\na,2021-05-05\nb,03/04/2021\n")
    assert "t.0.csv:3: '03/04/2021' could be" in p.run(status=1)


@pytest.mark.parametrize("footer", [b'total,"1,234"', b'total,"1234,5"', b"total,\xa3"])
def test_a_skipped_record_that_no_other_depends_on_refuses_nothing(p, footer):
    p.configure(NUMBERS + TOTAL)
    value = "617" if b"1,2" in footer else "617.5"
    p.deliver(1, f"id,v\né,{value}\n".encode() + footer)
    p.run()
    assert p.rows() == [("é", float(value))]


def test_a_skipped_record_that_contradicts_the_rest_leaves_an_unsure_value_open(p):
    p.configure(NUMBERS + TOTAL)
    p.deliver(1, "id;v\na;1.234\nb;0,5\ntotal;1.5\n")
    assert "ambiguous-number" in p.run(status=1)


@pytest.mark.parametrize("mode", ["snapshot", "changes"])
def test_an_erased_record_still_settles_the_others(p, mode):
    p.configure(DATES + f'mode = "{mode}"')
    text = "id,v\na,25/04/2021\nb,03/04/2021\n"
    p.deliver(1, text)
    p.run()
    erase(p, "id=a")
    p.deliver(2, text)
    p.run()
    p.varve("rebuild", "s/t")
    assert p.history() == [("b", "2021-04-03", day(1), None)]


def test_a_refusal_quotes_nothing_of_an_erased_record(p):
    p.configure(DATES)
    p.deliver(1, "id,v\na,2021-01-01\nb,2021-01-01\n")
    p.run()
    erase(p, "id=a")
    p.deliver(2, "id,v\na,25/04/1977\nb,04/25/2021\nc,03/04/2021\n")
    said = p.run(status=1) + str(p.sql("FROM varve.errors"))
    assert "'04/25/2021' on line 3 is written month first, but another on line 2" in said
    assert "1977" not in said


def test_a_refusal_quotes_no_key_that_may_be_an_erased_one(p):
    p.configure('key = ["v"]\ncolumns = { v = "date" }')
    p.deliver(1, "v\n1977-04-03\n2021-01-01\n")
    p.run()
    erase(p, "v=1977-04-03")
    p.deliver(2, "v\n03/04/1977\n2021-01-01\n")
    said = p.run(status=1)
    assert "ambiguous-date" in said
    assert "1977" not in said


def test_a_refusal_blames_the_record_that_is_bad_under_any_conventions(p):
    p.configure('key = ["id"]\ncolumns = { v = "bigint" }')
    p.deliver(1, "id;v\na;1.500\nb;1.000.000\nc;many\n")
    assert "t.0.csv:4: in column 'v', 'many'" in p.run(status=1)
