"""`varve sql --format arrow` writes a stream that any Arrow library reads, in plain types."""

import json
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pytest

ID = "00000000-0000-0000-0000-0000000000ff"


def stream(p, query, *args, status=0):
    with p.start("sql", query, "--format", "arrow", *args, encoding=None) as process:
        out, err = process.communicate()
    assert process.returncode == status, err
    return out if status == 0 else err.decode()


def table(p, query, *args):
    result = pa.ipc.open_stream(stream(p, query, *args)).read_all()
    result.validate(full=True)
    return result


@pytest.mark.parametrize(
    "expression, kind, value",
    [
        ("true", "bool", True),
        ("-170141183460469231731687303715::hugeint", "decimal128(38, 0)",
         Decimal(-170141183460469231731687303715)),
        ("340282366920938463463374607431768211455::uhugeint", "string", str(2**128 - 1)),
        (f"'{ID}'::uuid", "string", ID),
        ("'{\"a\": 1}'::json", "string", '{"a": 1}'),
        ("'101'::bit", "string", "101"),
        ("'12345678901234567890'::bignum", "string", "12345678901234567890"),
        ("'01:02:03+02'::timetz", "string", "01:02:03+02:00"),
        ("'b'::enum('a', 'b')", "dictionary", "b"),
        ("[true, NULL, false]", "list", [True, None, False]),
        ("[true, false]::boolean[2]", "fixed_size_list", [True, False]),
        (f"{{'a': ['{ID}'::uuid], 'b': 1::hugeint}}", "struct", {"a": [ID], "b": Decimal(1)}),
        ("map {'k': false}", "map", [("k", False)]),
    ],
)  # fmt: skip
def test_a_type_is_plain_in_every_batch(p, expression, kind, value):
    query = f"SELECT if(range % 3 = 0, NULL, {expression}) AS v FROM range(5000)"
    if kind == "fixed_size_list":
        query = "SELECT if(range % 3 = 0, NULL, [true, false])::boolean[2] AS v FROM range(5000)"
    column = table(p, query)["v"]
    assert str(column.type).startswith(kind)
    assert column.to_pylist() == [value if n % 3 else None for n in range(5000)]
    assert pl.read_ipc_stream(stream(p, query))["v"].null_count() == 1667


def test_no_rows_still_have_columns_and_repeated_names_are_told_apart(p):
    empty = table(p, "SELECT 1 AS a, 'x' AS a WHERE false")
    assert (empty.num_rows, empty.column_names) == (0, ["a", "a_1"])


def test_an_integer_that_arrow_cannot_hold_is_refused(p):
    assert "more digits" in stream(p, f"SELECT {10**38}::hugeint", status=2)


def test_parameters_come_from_a_file_with_types_and_nulls(p):
    file = p.folder / "values.json"
    file.write_text(json.dumps([{"text": "2", "type": "BIGINT"}, {"text": None}]))
    rows = table(p, "SELECT $1 + 1 AS a, $2 AS b", "--parameters", "values.json").to_pylist()
    assert rows == [{"a": 3, "b": None}]
    for text in ["", "{}", "[1]", '[{"text": 1}]', '[{"text": "1", "type": "INT), (2"}]']:
        file.write_text(text)
        assert "bad-parameter" in stream(p, "SELECT $1", "--parameters", file, status=2)


@pytest.mark.parametrize("count", [2, 300])
def test_the_index_of_a_null_enum_is_zero(p, count):
    names = ", ".join(f"'v{i}'" for i in range(count))
    query = f"SELECT if(range % 3 = 0, NULL, 'v1'::enum({names})) AS v FROM range(5000)"
    chunks = [chunk.indices for chunk in table(p, query)["v"].chunks]
    bare = [type(c).from_buffers(c.type, len(c), [None, c.buffers()[1]]) for c in chunks]
    assert [i for c in bare for i in c.to_pylist()] == [int(n % 3 != 0) for n in range(5000)]
