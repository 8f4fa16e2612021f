"""The worked example of docs/concepts.md, run as it is printed.

System times differ from run to run. So the page's nth system time stands for that of the real nth
load, both in the commands and in what they print.
"""

import datetime as dt
import re

import pytest
from project import Project
from test_manual import block, blocks, shell

# A command may go on over lines that are indented by four spaces.
STEP = re.compile(r"^\$ (.*\n(?:    .*\n)*)((?:[^$].*\n)*)", re.M)
TIME = re.compile(r"\d{4}-\d\d-\d\d[ T][\d:.]+(?:Z|\+00)")


def times_in(text):
    return [dt.datetime.fromisoformat(time) for time in TIME.findall(text)]


def loads(p):
    commits = p.sql("SELECT system_time FROM varve.commits ORDER BY 1")
    return [dt.datetime.fromisoformat(time) for (time,) in commits]


def with_times(text, replacements):
    def replaced(time):
        return replacements.get(dt.datetime.fromisoformat(time[0]), time[0])

    return TIME.sub(replaced, text)


def comparable(output, system_times):
    """Names the system times S1, S2 and so on. One that ends in 0 is printed shorter, so the widths
    of columns are left out of an output that has any."""
    named = with_times(output, {time: f"S{n}" for n, time in enumerate(system_times, 1)})
    return output if named == output else re.sub(r"([ -])\1+", r"\1", named)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The project after all of the page's commands, and for each what is shown and what it said."""
    p = Project(tmp_path_factory.mktemp("concepts"))
    (p.folder / "varve.toml").write_text(block("concepts", "toml"))
    on_page = times_in(block("concepts", "console", "FROM varve.commits"))
    steps = []
    for command, shown in STEP.findall("".join(blocks("concepts", "console"))):
        real = {old: new.isoformat() for old, new in zip(on_page, loads(p), strict=False)}
        said = shell(f"exec 2>&1\n{with_times(command, real)}", p.folder)
        steps.append((command, comparable(shown, on_page), comparable(said, loads(p))))
    return p, steps


def test_each_command_prints_what_is_shown(example):
    _, steps = example
    assert len(steps) == len(re.findall(r"^\$ ", "".join(blocks("concepts", "console")), re.M)) > 0
    for command, shown, said in steps:
        assert said == shown, command


def test_each_band_of_the_picture_is_the_history_after_one_load(example):
    p, _ = example
    picture = block("concepts", "text", "valid time").splitlines()
    bands = [prices for line in picture if (prices := re.findall(r"\d+\.\d\d", line))]
    query = "SELECT isin, price::text FROM acme.bonds__history ORDER BY _valid_from"
    believed = [p.sql(query, "--system-time", load.isoformat()) for load in loads(p)]
    assert bands == [[price for isin, price in rows if isin == "XS1"] for rows in believed]


def test_a_filter_on_the_key_does_not_bring_back_the_corrected_price(example):
    p, _ = example
    query = "SELECT price::text FROM acme.bonds__history WHERE isin = 'XS1' ORDER BY _valid_from"
    for _ in range(10):  # It depends on the timing of threads.
        assert p.sql(query) == [("99.50",), ("99.70",), ("99.80",)]
