"""Finding the program, running it, and reading its errors."""

import logging
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

_SECONDS_TO_STOP = 15
_MESSAGE = re.compile(r"^(error|warning)\[([\w-]+)\]: (.*)(?:\n  hint: (.*))?", re.MULTILINE)


class Error(Exception):
    """A failure. Its `code` is stable, for programs, and its `hint` says how to mend the cause."""

    def __init__(self, code: str, message: str, hint: str = "") -> None:
        super().__init__(code, message, hint)
        self.code = code
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"[{self.code}] {self.message}" + (f"\n  hint: {self.hint}" if self.hint else "")


@dataclass(frozen=True)
class Finished:
    """What a run of the program left."""

    status: int
    output: bytes
    said: str

    def error(self) -> Error:
        """Returns the failure that set the exit status, which is the last that was printed."""
        errors = [found[1:] for found in _MESSAGE.findall(self.said) if found[0] == "error"]
        if errors and self.status > 0:
            return Error(*errors[-1])
        ending = f"by signal {-self.status}" if self.status < 0 else f"with status {self.status}"
        return Error(
            "program-ended",
            f"the program ended {ending}. {self.said}".strip(),
            "what was committed stands; call again to go on",
        )


def find(program: str | os.PathLike[str] | None) -> str:
    wanted = os.fspath(program or os.environ.get("VARVE") or "varve")
    found = shutil.which(wanted)
    if found is None:
        raise Error(
            "no-program",
            f"there is no program {wanted!r}",
            "install Varve and put it on PATH, or set VARVE to its path",
        )
    return os.path.abspath(found)


def run(command: Sequence[str], given: bytes = b"") -> Finished:
    """Waits for the program. On Ctrl-C, or any other exception, it is stopped first."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        try:
            output, errors = process.communicate(given)
        except BaseException:
            _stop(process)
            raise
    said = errors.decode(errors="replace")
    for level, *parts in _MESSAGE.findall(said):
        if level == "warning":
            logging.getLogger("varve").warning("%s", Error(*parts))
    return Finished(process.returncode, output, said)


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """Gives an ingest time to save its checkpoints. A kill at any moment loses no commit."""
    try:
        process.terminate()
        process.wait(_SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        pass
    finally:
        process.kill()
        process.wait()
