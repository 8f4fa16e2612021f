"""Input that would cost far more than its size is refused before it does."""

import gzip
import resource

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def run_within(p, megabytes, *args):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)

    with p.start("run", *args, preexec_fn=cap) as process:
        said = process.communicate(timeout=200)[1]
    return process.returncode, said


def repeated(count):
    return pa.DictionaryArray.from_arrays(pa.array([0] * count, pa.int32()), ["x" * (1 << 20)])


@pytest.mark.parametrize("shape", ["flat", "dictionary", "nested"])
def test_a_parquet_file_is_held_to_the_limit_of_expansion(p, shape):
    values = repeated(3000)
    if shape == "nested":
        values = pa.ListArray.from_arrays(range(3001), values)
    path = p.deliver(1, b"", "t.0.parquet")
    pq.write_table(
        pa.table({"id": range(3000), "v": values}),
        path,
        compression="zstd",
        store_schema=shape == "dictionary",
        dictionary_pagesize_limit=1 << 30,
        write_statistics=False,
    )
    status, said = run_within(p, 1200)
    assert status == 1 and "expands-too-far" in said and "several parts" in said, said


@pytest.mark.parametrize("mode", ["snapshot", "changes"])
@pytest.mark.parametrize("line", [b"1,a\n", b'{"id":1}\n'])
def test_a_repeated_key_ends_the_reading(p, mode, line):
    p.configure(f'key = ["id"]\nmode = "{mode}"')
    is_csv = b"," in line
    content = gzip.compress(b"id,v\n" * is_csv + line * 20_000_000, 1)
    p.deliver(1, content, "t.0.csv.gz" if is_csv else "t.0.jsonl.gz")
    status, said = run_within(p, 600)
    assert status == 1 and f".gz:{2 + is_csv}: the key id = '1' is also at" in said, said


def test_keys_that_only_seem_to_repeat_load(p):
    """Until the file's end, 1.000 could be 1."""
    p.configure('key = ["id"]\ncolumns = { id = "decimal(12,3)" }')
    rows = "".join(f"{n};a\n" for n in range(2000, 700_000))
    p.deliver(1, f"id;v\n1;a\n1.000;b\n{rows}0,5;c\n1.000.000;d\n")
    p.run()
    assert p.sql("FROM s.t SELECT count(*)") == [(698_004,)]


def test_equal_repeats_that_are_let_by_do_not_end_it(p):
    p.configure('key = ["id"]\non_repeated_key = "identical"')
    p.deliver(1, "id,v\n1,a\n" + "".join(f"{n},a\n" for n in range(1, 700_000)))
    p.run()
    assert p.sql("FROM s.t SELECT count(*)") == [(699_999,)]


@pytest.fixture
def corrected(p):
    p.configure('key = ["id"]\nmode = "changes"')
    for version in (0, 1):
        p.run()
        rows = "".join(f"{n},{version}\n" for n in range(3_000_000))
        p.deliver(1, "id,v\n" + rows, f"t.{version}.csv")
    return p


def test_a_correction_keeps_to_the_limit_and_without_one_says_what_to_do(corrected):
    for megabytes in (150, 300, 450):
        status, said = run_within(corrected, megabytes)
        assert status > 0 and "out-of-memory" in said and "--memory-limit" in said, said
    assert run_within(corrected, 256, "--memory-limit", "128MB")[0] == 0
    assert corrected.sql("FROM s.t SELECT v, count(*) GROUP BY v") == [("1", 3_000_000)]
