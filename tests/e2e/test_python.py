"""The Python package, over the built program."""

import datetime as dt
import logging
import os
import shutil
import signal
import subprocess
import sys
import uuid
from decimal import Decimal

import pandas as pd
import polars as pl
import psutil
import pyarrow as pa
import pytest
import varve
from project import NO_AWS, ROOT, VARVE, wait_until
from test_manual import block

BONDS = 'lake = "lake"\nhistory = "history"\n[tables."acme/bonds"]\nkey = ["isin"]\n'
ENV = os.environ | NO_AWS | {"VARVE": str(VARVE)}
WITH_PACKAGE = ENV | {"PYTHONPATH": str(ROOT / "python/src")}


@pytest.fixture
def project(p):
    return varve.open(p.folder, program=VARVE)


def one(project, query, *parameters):
    return project.sql(query, parameters).to_arrow().column(0)[0].as_py()


ROW = {
    "id": 2**60 + 1,
    "price": Decimal("0.1000"),
    "day": dt.date(2020, 2, 29),
    "at": dt.datetime(2020, 1, 1, 23, 59, 59, 999999, dt.UTC),
    "flag": True,
    "ratio": 0.1 + 0.2,
    "note": ' "NULL",\n',
}
TABLE = pa.Table.from_pylist([ROW, dict.fromkeys(ROW) | {"id": 2}])
TYPES = """key = ["id"]
[tables."s/t".columns]
id = "bigint"
price = "decimal(12,4)"
day = "date"
at = "timestamp"
flag = "boolean"
ratio = "double"
"""
FRAMES = {
    "arrow": lambda: TABLE,
    "stream": TABLE.to_reader,
    "polars": lambda: pl.from_arrow(TABLE),
    "lazy": lambda: pl.from_arrow(TABLE).lazy(),
    "pandas": TABLE.to_pandas,
    "indexed": lambda: TABLE.to_pandas().set_index("id"),
    "shuffled": lambda: TABLE.to_pandas().iloc[[1, 0]],
}


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_a_frame_goes_in_and_comes_out_with_its_values(p, project, frame):
    p.configure(TYPES)
    assert project.put(frame(), "s/t", date=dt.date(2020, 1, 1)).file == "s/2020/01/01/t.0.parquet"
    assert not project.put(frame(), "s/t", date="2020-01-01").added
    assert project.run().tables[0].inserted == 2
    result = project.sql("FROM s.t ORDER BY id DESC")
    rows = result.to_arrow().to_pylist()
    assert rows == result.to_polars().to_dicts() == pa.table(result).to_pylist()
    rows[0]["at"] = rows[0]["at"].replace(tzinfo=dt.UTC)
    assert rows == TABLE.to_pylist()


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"v": [pd.Timedelta(seconds=1)]}),
        pd.DataFrame({"v": [pd.Period("2024-03")]}),
        pl.DataFrame({"v": [{"a": [dt.timedelta(1)]}]}),
        pa.table({"v": [{"a": [dt.timedelta(1)]}]}),
    ],
)
def test_a_column_whose_unit_would_be_lost_is_refused(project, frame):
    with pytest.raises(varve.Error, match="the column 'v'"):
        project.put(frame, "s/t")


def test_a_time_between_two_others_is_a_duration(project):
    result = project.sql("SELECT TIMESTAMP '2020-03-01 01:00' - TIMESTAMP '2020-01-01' AS span")
    span = dt.timedelta(days=60, hours=1)
    assert result.to_polars().item() == result.to_pandas().span[0] == span
    with pytest.raises(varve.Error, match="month"):
        project.sql("SELECT INTERVAL 1 MONTH")


def test_a_write_with_a_value_to_spare_is_refused(p, project):
    p.configure('key = ["id"]\nmode = "changes"')
    p.deliver(1, "id,v\n1,a\n")
    project.run()
    with pytest.raises(varve.Error, match=r"does not use \$2"):
        project.sql("UPDATE s.t SET v = $1", ["b", 1])
    assert p.rows() == [("1", "a")]


def test_pandas_keeps_a_large_integer_beside_a_null(project):
    frame = project.sql("SELECT unnest([9007199254740993, NULL]) AS n").to_pandas()
    assert frame.n[0] == 9007199254740993 and frame.n[1] is pd.NA


def test_a_path_is_the_callers_and_may_look_like_an_option(project, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    with open("--plan.csv", "w") as file:
        file.write("id,v\n1,a\n")
    late_in_lima = dt.datetime(2020, 1, 1, 23, tzinfo=dt.timezone(dt.timedelta(hours=-5)))
    assert project.put("--plan.csv", "s/t", date=late_in_lima).file == "s/2020/01/02/t.0.csv"


def test_a_refusal_is_data_and_can_be_decided(p, project):
    p.deliver(1, "id,v\n1,a\n")
    p.deliver(2, "id,v\n1,a\n1,b\n")
    report = project.run()
    assert not report.ok and report.tables[0].deliveries == 1
    assert [(r.delivery, r.code) for r in report.refused] == [("2020-01-02", "repeated-key")]
    assert project.run(withdraw="s/t@2020-01-02", reason="--a test").ok
    then = report.tables[0].system_time
    assert len(project.sql("FROM s.t", system_time=then).to_arrow()) == 1
    assert project.command("verify")["tables"][0]["ok"]


def test_a_failure_has_a_code_a_message_and_a_hint(p, project):
    with pytest.raises(varve.Error) as raised:
        project.run("s/tt")
    assert (raised.value.code, raised.value.hint) == ("unknown-table", "did you mean 's/t'?")
    assert "'s/tt'" in raised.value.message

    p.deliver(1, "id,v\n1,a\n")
    project.run()
    p.configure('key = ["v"]')
    p.deliver(2, "id,v\n1,a\n")
    calls = {
        "changed-meaning": project.run,
        "bad-query": lambda: project.sql(
            "SELECT if(range < 9e5, 1, error('x')) FROM range(1000000)"
        ),
        "bad-parameter": lambda: project.sql("SELECT $1", "text"),
        "bad-argument": lambda: project.put([1], "s/t"),
        "no-config": lambda: varve.open(p.lake),
        "no-program": lambda: varve.open(p.folder, program="/no/varve"),
    }
    for code, call in calls.items():
        with pytest.raises(varve.Error) as raised:
            call()
        assert raised.value.code == code


def test_warnings_go_to_the_log(p, project, caplog):
    p.deliver(1, "", "misnamed")
    with caplog.at_level(logging.WARNING, "varve"):
        assert project.run().strays[0].code == "misnamed-file"
    assert "[misnamed-file]" in caplog.text


@pytest.mark.parametrize(
    "value",
    [
        *[None, "", "--help", "[a,b]", "'; DROP TABLE x; --", "$1 ?", "a\0b", "é😀\n\\"],
        pytest.param("x" * 300_000, id="long"),
        *[True, -(2**63), 2**100, 0.1 + 0.2, float("inf"), Decimal("-0.0010"), Decimal("1E+3")],
        *[dt.date(1, 1, 1), dt.datetime(2020, 1, 1, 1, 2, 3, 4), dt.time(1, 2, 3, 4), b"\0\xff'\\"],
        dt.datetime(2020, 1, 1, tzinfo=dt.timezone(dt.timedelta(hours=2))),
        *[[], [1, None], ["a'b", 'c,"d', "\\", " e ", "NULL", "", "[f]", None], [b"\0\\"]],
        [Decimal("1.5"), Decimal("10.25")],
    ],
    ids=repr,
)
def test_a_parameter_comes_back_as_it_went(project, value):
    assert one(project, "SELECT $1", value) == value


def test_parameters_have_their_types(project):
    assert one(project, "SELECT $1 + $2", dt.date(2020, 1, 1), -dt.timedelta(hours=1)).hour == 23
    assert one(project, "SELECT $1 IS NULL AND $2", pd.NaT, pd.Series([1]).all()) is True
    assert one(project, "SELECT 1 = ANY($1::BIGINT[])", []) is False
    assert one(project, "SELECT typeof($1)", uuid.uuid4()) == "UUID"
    assert one(project, "SELECT DATE '2020-01-02' > $1 LIMIT $2", "2020-01-01", 1) is True


def test_a_user_sees_what_the_grants_show(p, project):
    grant = '[users.ana]\nroles = ["r"]\n[[grants]]\nrole = "r"\ntable = "s/t"\ncolumns = ["id"]'
    p.configure('key = ["id"]\n' + grant)
    p.deliver(1, "id,v\n1,a\n")
    project.run()
    assert project.sql("FROM s.t", user="ana").to_arrow().column_names == ["id"]
    with pytest.raises(varve.Error, match="unknown-user"):
        project.sql("FROM s.t", user="")


def test_an_interrupt_stops_the_program(p):
    script = "import varve; varve.open().sql('SELECT sum(hash(range)) FROM range(1000000000000)')"
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler); {script}"
    options = {"cwd": p.folder, "env": WITH_PACKAGE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **options) as python:
        (program,) = wait_until(psutil.Process(python.pid).children, python)
        wait_until(lambda: program.cpu_times().user > 0.5, python)
        python.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in python.communicate()[1]
    assert not program.is_running()


def install(tmp_path, source, *options):
    """Installs the package into a new folder, without an index, and gives an environment for it."""
    pip = [sys.executable, "-m", "pip", "--isolated", "--disable-pip-version-check", "--quiet"]
    pip += [*(options or ["install", "--target", "site"]), "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--no-cache-dir", source], cwd=tmp_path, check=True)
    return ENV | {"PYTHONPATH": str(tmp_path / "site")}


def test_from_a_git_url_the_manuals_first_lines_run(tmp_path):
    shutil.copytree(ROOT / "python", tmp_path / "repository/python")
    git = [
        "git",
        "-C",
        tmp_path / "repository",
        "-c",
        "user.name=t",
        "-c",
        "user.email=t@localhost",
    ]
    for words in (["init"], ["add", "."], ["commit", "-m", "t"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    env = install(tmp_path, f"git+file://{tmp_path}/repository#subdirectory=python")
    (tmp_path / "varve.toml").write_text(block("python", "toml"))
    script = block("python", "python", 'varve.open(".")')
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=env)
    assert printed.decode() == block("python", "text")


def test_from_a_wheel_it_needs_no_other_package(tmp_path):
    shutil.copytree(ROOT / "python", tmp_path / "source")
    install(tmp_path, "./source", "wheel")
    (wheel,) = tmp_path.glob("varve-*-py3-none-any.whl")
    env = install(tmp_path, wheel)
    assert (tmp_path / "site/varve/py.typed").exists()
    (tmp_path / "varve.toml").write_text(BONDS)
    (tmp_path / "a.csv").write_text("isin\nXS1\n")
    script = "import varve; p = varve.open(); p.put('a.csv', 'acme/bonds'); print(p.run().ok)"
    script += "; p.sql('FROM acme.bonds').to_arrow()"
    command = [sys.executable, "-S", "-c", script]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.stdout == "True\n" and "hint: pip install pyarrow" in done.stderr


def test_polars_needs_no_pyarrow(p):
    script = """import sys; sys.modules["pyarrow"] = None
import polars, varve
p = varve.open()
p.put(polars.DataFrame({"id": ["1"]}), "s/t")
p.run()
print(p.sql("FROM s.t").to_polars().rows(), polars.DataFrame(p.sql("FROM s.t")).rows())"""
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=p.folder, env=WITH_PACKAGE
    )
    assert printed == b"[('1',)] [('1',)]\n"


def test_as_a_task_of_a_scheduler(p):
    example = ROOT / "examples/scheduler/bonds.py"
    assert block("python", "python", "luigi") in example.read_text()
    shutil.copy(example, p.folder)
    (p.folder / "varve.toml").write_text(BONDS)
    (p.folder / "exports").mkdir()

    def schedule(rows):
        (p.folder / "exports/bonds-2024-03-04.csv").write_text("isin,price\n" + rows)
        luigi = [sys.executable, "-m", "luigi", "--module", "bonds", "LoadBonds"]
        luigi += ["--day", "2024-03-04", "--local-scheduler"]
        done = subprocess.run(luigi, cwd=p.folder, env=WITH_PACKAGE, capture_output=True, text=True)
        return done.stderr

    refused = schedule("XS1,1\nXS1,2\n")
    assert "1 failed" in refused and "repeated-key" in refused
    assert "1 ran successfully" in schedule("XS1,1\n")
    assert "1 complete ones" in schedule("XS1,3\n")
    assert p.sql("FROM acme.bonds") == [("XS1", "1")]
