"""What a newcomer meets first: the demo, the help, the completions and the manual's examples."""

import re
import subprocess

import pytest
from project import ROOT, VARVE

PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md")])


def output(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def test_the_demo_answers_one_question_two_ways(tmp_path):
    story = output(ROOT / "examples/demo/run", VARVE, tmp_path)
    now, then = story.split("As we know it now")[1].split("as we believed")
    assert "98.50" in now and "9.85" in then
    assert "bonds.0.csv:3" in story


def test_the_launcher_shows_the_help_that_the_engine_would():
    for words in [["--help"], ["run", "--help"], ["--version"]]:
        assert output(VARVE, *words) == output(VARVE, "-C", ".", *words)


@pytest.mark.parametrize(
    "typed, offered",
    [("ru", "run"), ("-C lake run --with", "--withdraw"), ("sql --format jsonl", "jsonl")],
)
def test_bash_completes(typed, offered):
    script = output(VARVE, "completions", "bash")
    ask = f"COMP_WORDS=(varve {typed}); COMP_CWORD={len(typed.split())}; _varve_complete"
    assert output("bash", "-c", f'{script}\n{ask}\necho "${{COMPREPLY[@]}}"').split() == [offered]


def test_the_readme_works_as_typed(tmp_path):
    (walk,) = [block for block in blocks(ROOT / "README.md", "sh") if "varve init" in block]
    (tmp_path / "monday.csv").write_text("isin,price\nXS1,1.50\nXS2,2.00\n")
    (tmp_path / "tuesday.csv").write_text("isin,price\nXS1,1.75\nXS2,2.00\n")
    shown = output("bash", "-e", "-c", walk, cwd=tmp_path, env={"PATH": f"{VARVE.parent}:/bin"})
    assert "1.50" in shown and "1.75" in shown


def test_every_command_in_the_manual_exists_with_its_options():
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.split("\n")]
    calls = [match for line in lines if (match := re.match(r"varve ([a-z]+)([^#|]*)", line))]
    assert len(calls) > 10
    for call in calls:
        usage = output(VARVE, call[1], "--help")
        for option in re.findall(r" (--[a-z-]+)", call[2]):
            assert option in usage, call[0]


@pytest.mark.parametrize("page", ["settings.md", "from-dbt.md"])
def test_the_manuals_settings_are_accepted(p, page):
    (settings,) = blocks(ROOT / "docs" / page, "toml")
    places = "" if "lake =" in settings else 'lake = "lake"\nhistory = "history"\n'
    (p.folder / "varve.toml").write_text(places + settings)
    assert "up to date" in p.run()


def test_links_in_the_manual_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
