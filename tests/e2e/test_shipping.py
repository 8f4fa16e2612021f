"""What a newcomer meets first: the demo, the help, the install and the package's recipe."""

import io
import os
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from project import ROOT, VARVE
from test_manual import blocks


def output(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def test_the_demo_closes_a_month_and_shows_what_was_restated(tmp_path):
    story = output(ROOT / "examples/demo/run", VARVE, tmp_path)
    reported, restated = story.split("The mark still gives")[1].split("What has been restated")
    assert "10.10" in reported and "101.00" not in reported
    assert "price: 10.10 -> 101.00" in restated and "acme/2024/03/29/bonds.1.csv" in restated


def test_the_demo_answers_one_question_two_ways(tmp_path):
    story = output(ROOT / "examples/demo/run", VARVE, tmp_path)
    now, then = story.split("As we know it now")[1].split("as we believed")
    assert "98.50" in now and "9.85" in then
    assert "bonds.0.csv:3" in story


def test_the_launcher_shows_the_help_that_the_engine_would():
    for words in [["--help"], ["run", "--help"], ["--version"]]:
        assert output(VARVE, *words) == output(VARVE, "-C", ".", *words)


def test_arrow_is_loaded_only_by_a_command_that_needs_it(p, tmp_path):
    def alone(*words):
        return subprocess.run([engine, "-C", p.folder, *words], capture_output=True, text=True)

    engine = shutil.copy(Path(VARVE).with_name("varve-engine"), tmp_path)
    assert "libarrow" not in output("ldd", engine)
    p.configure()
    p.deliver(1, "id,v\n1,1\n")
    assert alone("run").returncode == 0
    for n in range(2, 13):
        p.deliver(n, f"id,v\n1,{n}\n")
        p.run()
    # A checkpoint that cannot be read for this cause is not damaged.
    for words in [["verify"], ["sql", "FROM s.t"]]:
        failed = alone(*words)
        assert failed.returncode == 3 and "cannot load Arrow" in failed.stdout + failed.stderr


def test_a_long_listing_changes_no_answer_with_or_without_arrow(p, tmp_path):
    p.configure()
    p.deliver(1, "id,v\n1,1\n")
    for n in range(1, 3000):
        p.deliver(n, "id\n", "unlisted.0.csv")
    engine = shutil.copy(Path(VARVE).with_name("varve-engine"), tmp_path)
    output(engine, "-C", p.folder, "run")
    assert p.rows() == [("1", "1")]

    p.deliver(2, "id,v\n1,2\n")
    p.run()
    assert p.rows() == [("1", "2")]


def test_an_idle_run_needs_no_thread_but_its_own(p):
    def leave_no_room_for_a_thread():
        resource.setrlimit(resource.RLIMIT_STACK, (2**50, resource.RLIM_INFINITY))

    p.deliver(1, "id,v\n1,1\n")
    p.run()
    with p.start("run", preexec_fn=leave_no_room_for_a_thread) as run:
        assert "up to date" in run.communicate()[1] and run.returncode == 0


def test_a_preloaded_allocator_changes_no_answer(p):
    jemalloc = Path(sys.prefix) / "lib/libjemalloc.so"
    assert jemalloc.exists()
    p.env["LD_PRELOAD"] = str(jemalloc)
    for n in range(1, 13):
        file = io.BytesIO()
        pq.write_table(pa.table({"id": [1, 2], "v": [n, 0]}), file)
        p.deliver(n, file.getvalue(), "t.0.parquet")
        p.run()
    assert p.rows() == [("1", "12"), ("2", "0")]
    p.varve("verify")


def test_help_is_a_command_too():
    assert output(VARVE, "help") == output(VARVE, "--help")
    assert output(VARVE, "help", "run") == output(VARVE, "run", "--help")


@pytest.mark.parametrize(
    "typed, hint",
    [
        ("rnu", "did you mean 'run'?"),
        ("version", "did you mean '--version'?"),
        ("-V", "see `varve --help`"),
        ("run --withdrw x", "did you mean '--withdraw'?"),
        ("run --dry-run", "did you mean '--plan'?"),
        ("sql --json", "did you mean '--format json'?"),
        ("sql FROM s.t", 'write it like `varve sql "SHOW TABLES"`; see `varve sql --help`'),
        ("why s/t 7", "write it like `varve why acme/bonds --key isin="),
    ],
)
def test_a_mistyped_command_is_shown_the_way(p, typed, hint):
    assert f"hint: {hint}" in p.varve(*typed.split(), status=2).stderr


def test_the_installed_program_needs_neither_the_checkout_nor_its_environment(tmp_path):
    for _ in range(2):
        output(ROOT / "dev", "install", "my prefix", cwd=tmp_path)
    prefix = tmp_path / "my prefix"
    traced = {"PATH": "/usr/bin:/bin", "LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(tmp_path / "ld")}
    demo = [ROOT / "examples/demo/run", prefix / "bin/varve", tmp_path / "demo"]
    assert "98.50" in output(*demo, env=traced)

    traces = "".join(trace.read_text() for trace in tmp_path.glob("ld.*"))
    sought = {Path(file).resolve() for file in re.findall(r"(?:file=|init: )(/.*)", traces)}
    assert prefix / "lib/varve/lib/libduckdb.so" in sought
    own = [file for file in sought if not str(file).startswith(("/lib", "/usr/"))]
    assert [file for file in own if not file.is_relative_to(prefix)] == []

    # What S3 takes besides.
    home = prefix / "lib/varve"
    assert list(home.glob("duckdb/extensions/*/*/httpfs.duckdb_extension"))
    assert os.fsencode(home / "ssl/cacert.pem") in (home / "lib/libcurl.so.4").read_bytes()
    assert "BEGIN CERTIFICATE" in (home / "ssl/cacert.pem").read_text()

    for shell, file in {
        "bash": "bash-completion/completions/varve",
        "zsh": "zsh/site-functions/_varve",
        "fish": "fish/vendor_completions.d/varve.fish",
    }.items():
        assert (prefix / "share" / file).read_text() == output(VARVE, "completions", shell)


def test_a_program_builds_against_the_installed_library_and_runs_the_main_job(tmp_path):
    output(ROOT / "dev", "install", "prefix", cwd=tmp_path)
    shutil.copytree(ROOT / "examples/embed", tmp_path / "embed")
    compiler, prefix = "-DCMAKE_CXX_COMPILER=clang++", f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix"
    output("cmake", "-S", "embed", "-B", "out", "-G", "Ninja", compiler, prefix, cwd=tmp_path)
    commands = output("cmake", "--build", "out", "--verbose", cwd=tmp_path)
    assert f"{ROOT}/include" not in commands and f"{ROOT}/build" not in commands

    manual = "".join(blocks("cpp", "cpp"))
    output(
        "clang++",
        "-std=c++23",
        "-Iprefix/include",
        "-fsyntax-only",
        "-xc++",
        "-",
        input=manual,
        cwd=tmp_path,
    )

    story = output(tmp_path / "out/embed", tmp_path / "story", env={"PATH": "/usr/bin:/bin"})
    assert story.endswith(
        "As we know it now:\nprice\n98.50\nAs we believed it then:\nprice\n9.85\n3 versions\n"
    )
    exported = output("nm", "-DC", "--defined-only", tmp_path / "prefix/lib/varve/lib/libvarve.so")
    assert all(" varve::" in line for line in exported.splitlines())


def includes_of(*folders):
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.[ch]*")]
    return {name for file in files for name in re.findall("#include (.*)", file.read_text())}


def test_the_public_headers_need_only_the_standard_library():
    own = re.compile(r'"varve/\w+\.h"|<\w+>')
    assert [name for name in includes_of("include") if not own.fullmatch(name)] == []


def test_the_program_uses_only_the_public_headers_and_the_servers_one():
    own = {name.split()[0] for name in includes_of("src/cli") if name.startswith('"')}
    others = {name for name in own if not name.startswith(('"cli/', '"varve/'))}
    assert others == {'"server/serve.h"', '"commands.inc"'}


def test_the_recipe_asks_for_what_the_environment_holds():
    def versions(file):
        found = re.findall(r"^ +- ([\w-]+)(?: ([\d.*]+))?$", (ROOT / file).read_text(), re.M)
        return {(name, version.removesuffix(".*")) for name, version in found}

    only_for_work = {"conda-forge", "ccache", "compiler-rt", "gtest"}
    missing = versions("environment.yml") - versions("packaging/recipe.yaml")
    assert {name for name, _ in missing} == only_for_work
    assert (
        f"version: {output(VARVE, '--version').split()[1]}\n"
        in (ROOT / "packaging/recipe.yaml").read_text()
    )
    assert f'version = "{output(VARVE, "--version").split()[1]}"' in (
        (ROOT / "python/pyproject.toml").read_text()
    )
