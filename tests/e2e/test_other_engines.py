"""Other engines read a history, and cannot make Varve answer wrongly by writing to it."""

import shutil

import deltalake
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
