"""Names that differ only in case are one column, in any script."""

import pytest


@pytest.mark.parametrize("lower, upper", [("țară", "ȚARĂ"), ("straße", "STRAẞE"), ("բառ", "ԲԱՌ")])
@pytest.mark.parametrize("runs", [1, 2])
def test_a_header_may_change_its_case(p, lower, upper, runs):
    p.configure(f'key = ["{lower}"]')
    p.deliver(1, f"{upper},v{lower}\n1,a\n")
    if runs == 2:
        p.run()
    p.deliver(2, f"{lower},V{upper}\n1,a\n")
    p.run()
    assert p.sql("SELECT * EXCLUDE (_valid_from, _file, _record) FROM s.t__history") == [
        ("1", "a", None)
    ]


def test_a_header_with_both_spellings_is_refused(p):
    p.deliver(1, "id,țară,ȚARĂ\n1,a,b\n")
    assert "repeated-column" in p.run(status=1)


def test_columns_that_are_stored_apart_stay_apart(p):
    p.configure('key = ["id"]\ncolumns = { "țară" = "text", "ȚARĂ" = "text" }')
    p.deliver(1, "id,țară,ȚARĂ\n1,a,b\n")
    p.run()
    p.configure()
    p.deliver(2, "id,ȚARĂ,țară\n1,c,a\n")
    p.run()
    p.varve("rebuild")
    assert p.rows("*") == [("1", "a", "c")]
