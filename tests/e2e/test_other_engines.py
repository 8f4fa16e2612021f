"""Other engines read a history, and cannot make Varve answer wrongly by writing to it."""

import json
import shutil

import deltalake
import pyarrow.parquet as pq
import pytest
from project import ROOT


def test_they_read_it_and_refuse_to_write(p):
    for n in range(1, 13):
        p.deliver(n, f"id,v\n1,{n}\n2,b\n")
        p.run()
    table = deltalake.DeltaTable(p.folder / "history/s/t")
    assert table.protocol().writer_features == ["varve"]
    assert "12" in table.to_pyarrow_table(columns=["c2"])["c2"].to_pylist()
    for write in [table.optimize.compact, table.delete]:
        with pytest.raises(deltalake.exceptions.DeltaError):
            write()
    assert p.rows() == [("1", "12"), ("2", "b")]


@pytest.mark.parametrize("checkpoint", [False, True])
@pytest.mark.parametrize(
    "write", [lambda table: table.optimize.compact(), lambda table: table.delete("kind = 'belief'")]
)
def test_a_history_of_format_1_that_one_has_rewritten_is_refused(p, write, checkpoint):
    shutil.copytree(ROOT / "tests/fixtures/format-1", p.folder, dirs_exist_ok=True)
    table = deltalake.DeltaTable(p.folder / "history/s/snapshot")
    write(table)
    if checkpoint:
        table.create_checkpoint()
    for command in [["sql", "FROM s.snapshot"], ["run"], ["compact"]]:
        assert "later-format" in p.varve(*command, status=2).stderr


def test_checkpoints_keep_the_tombstones_that_have_not_expired(p):
    # Delta's PROTOCOL.md, "Checkpoints" and "Action Reconciliation".
    log, removed = p.folder / "history/s/t/_delta_log", {}
    for n in range(1, 12):
        p.deliver(n, f"id,v\n1,{n}\n")
        p.run()
        p.varve("compact")
    last = max(log.glob("*.checkpoint.parquet"))
    for commit in (path for path in log.glob("*.json") if path.name[:20] <= last.name[:20]):
        actions = map(json.loads, commit.read_text().splitlines())
        removes = [action["remove"] for action in actions if "remove" in action]
        removed |= {remove["path"]: (remove["deletionTimestamp"], False) for remove in removes}
    removes = filter(None, pq.read_table(last)["remove"].to_pylist())
    kept = {r["path"]: (r["deletionTimestamp"], r["dataChange"]) for r in removes}
    assert kept == removed and len(kept) > 20
    # They have a row group of their own, which a load or a query does not read.
    assert pq.read_metadata(last).row_group(1).num_rows == len(kept)
    assert deltalake.DeltaTable(log.parent).version() == len(list(log.glob("*.json"))) - 1


def test_a_history_can_be_kept_in_the_codec_that_every_engine_reads(p):
    # Trino 434's ParquetCompressionUtils.java has no case for LZ4_RAW.
    def codecs():
        files = (pq.read_metadata(path) for path in p.folder.glob("history/s/t/kind=*/*.parquet"))
        chunks = (file.row_group(0).column(i) for file in files for i in range(file.num_columns))
        return {chunk.compression for chunk in chunks} - {"UNCOMPRESSED"}

    def deliver(n):
        p.deliver(n, "id,v\n" + "".join(f"{i},{i} is {'long ' * 20}{n}\n" for i in range(999)))
        p.run()

    deliver(1)
    assert codecs() - {"SNAPPY"}
    p.configure('key = ["id"]\ncompression = "snappy"')
    p.varve("compact", "--grace", "0s")
    deliver(2)
    assert codecs() == {"SNAPPY"} and p.sql("FROM s.t__history SELECT count(*)") == [(1998,)]
