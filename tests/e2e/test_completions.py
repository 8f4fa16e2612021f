"""Each shell, on a terminal, completes a line when Tab is pressed."""

import os
import pty
import re
import select
import shutil
import subprocess
import termios

import pytest
from project import VARVE

ZSH = "autoload compinit; compinit -uD"
SHELLS = {
    "bash": ("bash --norc -i", "source <(varve completions bash)"),
    "zsh": ("zsh -f", f"{ZSH}; source <(varve completions zsh)"),
    "zsh, from fpath": ("zsh -f", f"varve completions zsh >_varve; fpath+=$PWD; {ZSH}"),
    "fish": ("fish --no-config --features no-query-term", "varve completions fish | source"),
}

LINES = {
    "ru": "run",
    "--vers": "--version",
    "-C lak": "-C lake",
    "-C lake reb": "-C lake rebuild",
    "-C lake run --with": "-C lake run --withdraw",
    "-C sql run --pl": "-C sql run --plan",
    "sql --format parq": "sql --format parquet",
    "why s/t --key a=1 --ke": "why s/t --key a=1 --key",
    "put expo": "put export.csv",
    "run --replay expo": "run --replay export.csv",
    "completions fi": "completions fish",
}

# It stands in for the program, to show the words that the shell would have run.
STAND_IN = f"""#!/bin/sh
case "$*" in *ENTERED) echo "<$*>" ;; *) exec '{VARVE}' "$@" ;; esac
"""


def enter(terminal, keys):
    os.write(terminal, f"{keys} ENTERED\n".encode())
    shown = b""
    while not (found := re.search(rb"<([^<>\n]*?)/? ?ENTERED>", shown)):
        assert select.select([terminal], [], [], 60)[0], shown
        shown += os.read(terminal, 4096)
    return found[1].decode()


@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes(tmp_path, name):
    command, set_up = SHELLS[name]
    if not shutil.which(command.split()[0]):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}")
    (tmp_path / "lake").mkdir()
    (tmp_path / "export.csv").touch()
    (tmp_path / "varve").write_text(STAND_IN)
    (tmp_path / "varve").chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "HOME": str(tmp_path), "TERM": "dumb"}

    terminal, inside = pty.openpty()
    termios.tcsetwinsize(inside, (50, 200))
    with subprocess.Popen(
        command.split(), cwd=tmp_path, env=env, preexec_fn=lambda: os.login_tty(inside)
    ) as shell:
        try:
            enter(terminal, f"{set_up}; varve")
            assert {typed: enter(terminal, f"varve {typed}\t") for typed in LINES} == LINES
        finally:
            shell.kill()
            os.close(terminal)
            os.close(inside)
