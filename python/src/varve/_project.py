"""A project, and the command line for each of its calls."""

import datetime as dt
import json
import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from varve import _program
from varve._frames import write_parquet
from varve._parameters import parameter
from varve._program import Error
from varve._reports import PullReport, PutReport, RunReport, pull_report, put_report, run_report
from varve._result import Result

Location = str | os.PathLike[str]
Moment = str | dt.date | dt.datetime


def _options(**values: object) -> list[str]:
    """Spells valid_time=x as --valid-time x. None and False are left out, and a list repeats."""
    words = []
    for name, given in values.items():
        option = "--" + name.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            if value is True:
                words.append(option)
            elif value is not None and value is not False:
                words += [option, value.isoformat() if isinstance(value, dt.date) else str(value)]
    return words


def _names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _day(date: Moment | None) -> Moment | None:
    """A datetime stands for its day, in UTC if it has a zone."""
    if not isinstance(date, dt.datetime):
        return date
    return (date if date.utcoffset() is None else date.astimezone(dt.timezone.utc)).date()


def _summary(finished: _program.Finished) -> dict[str, Any]:
    if finished.status != 0 and not (finished.status == 1 and finished.output):
        raise finished.error()
    summary: dict[str, Any] = json.loads(finished.output or "{}")
    return summary


def _summary_of_tables(finished: _program.Finished) -> dict[str, Any]:
    """Raises if any table or source failed, even where the exit status is only 1."""
    summary = _summary(finished)
    tables = summary["tables"] + summary.get("pull", {}).get("tables", [])
    if any(table["error"] for table in tables):
        raise finished.error()
    return summary


class Project:
    """A varve.toml with its lake and its history. Get one from `varve.open`.

    Each call reads the settings afresh, and any number may run at once. A failure is raised as
    `varve.Error`.
    """

    def __init__(self, folder: Path, config: str, program: str) -> None:
        self.folder = folder
        self._start = [program, "-C", str(folder), "--config", config]

    def __repr__(self) -> str:
        return f"<varve.Project at {self.folder}>"

    def put(
        self,
        data: object,
        table: str,
        *,
        date: Moment | None = None,
        time: str | None = None,
        suffix: str | None = None,
    ) -> PutReport:
        """Adds a file or a frame to the lake, as the next version of its day.

        `data` is a path, an s3:// URL, a frame of Polars or pandas, or any object that has
        `__arrow_c_stream__`. A frame is written as Parquet. The default `date` is today, in UTC.
        A `time` of the form YYYYMMDDHHmmss makes it one of several parts of its day.
        """
        options = _options(date=_day(date), time=time, suffix=suffix)
        with tempfile.TemporaryDirectory(prefix="varve-") as scratch:
            if isinstance(data, str | os.PathLike):
                file = os.fspath(data)
            elif suffix is not None:
                raise Error("bad-argument", "a frame is always Parquet", "leave out the suffix")
            else:
                file = os.path.join(scratch, "frame.parquet")
                write_parquet(data, Path(file))
            file = file if "://" in file else os.path.join(os.getcwd(), file)
            return put_report(self.command("put", *options, "--", file, table))

    def pull(self, tables: str | Iterable[str] = (), *, plan: bool = False) -> PullReport:
        """Adds the new and changed files of these tables' sources, or of all, to the lake.

        A source that is down is raised as an error, once the others have been pulled.
        """
        words = ["pull", "--json", *_options(plan=plan), "--", *_names(tables)]
        return pull_report(_summary_of_tables(_program.run(self._start + words)))

    def run(
        self,
        tables: str | Iterable[str] = (),
        *,
        plan: bool = False,
        reason: str | None = None,
        accept: str | Iterable[str] = (),
        withdraw: str | Iterable[str] = (),
        memory_limit: str | int | None = None,
        pull: bool = False,
    ) -> RunReport:
        """Brings the history of these tables, or of all, up to date with the lake.

        A refused delivery is in the report, whose `ok` is then False. `accept` and `withdraw` name
        days as "source/table@YYYY-MM-DD". With `plan`, nothing is written. With `pull`, the
        sources are pulled first.
        """
        options = _options(
            plan=plan,
            pull=pull,
            reason=reason,
            accept=_names(accept),
            withdraw=_names(withdraw),
            memory_limit=memory_limit,
        )
        finished = _program.run([*self._start, "run", "--json", *options, "--", *_names(tables)])
        return run_report(_summary_of_tables(finished))

    def sql(
        self,
        query: str,
        parameters: Sequence[object] = (),
        *,
        valid_time: Moment | None = None,
        system_time: Moment | None = None,
        at: str | None = None,
        user: str | None = None,
        time_limit: str | None = None,
        memory_limit: str | int | None = None,
    ) -> Result:
        """Runs SQL, with `parameters` as the values of $1, $2 and so on.

        The rows are those that were true at `valid_time`, as believed at `system_time`. A time
        without a zone is in UTC. With `at`, tables and views are as that mark has them. With a
        `user`, only what that user's grants show is seen.
        """
        if not isinstance(parameters, list | tuple):
            raise Error("bad-parameter", "the parameters are not a list", "write them as [value]")
        values = [parameter(value) for value in parameters]
        options = _options(
            valid_time=valid_time,
            system_time=system_time,
            at=at,
            time_limit=time_limit,
            memory_limit=memory_limit,
            **{"as": user},
        )
        # On the command line, other users of the machine could see the values.
        with tempfile.NamedTemporaryFile("w", prefix="varve-", suffix=".json") as file:
            json.dump(values, file)
            file.flush()
            words = ["sql", "-", "--format", "arrow", "--parameters", file.name, *options]
            finished = _program.run(self._start + words, query.encode())
        if finished.status != 0:
            raise finished.error()
        return Result(finished.output)

    def mark(
        self, name: str, *, valid_time: Moment | None = None, reason: str | None = None
    ) -> dict[str, Any]:
        """Names what every table and view says now, for good, and returns what it pinned."""
        return self.command("mark", *_options(valid_time=valid_time, reason=reason), "--", name)

    def command(self, name: str, *arguments: str) -> dict[str, Any]:
        """Runs any command that has --json, and returns that summary.

        A summary also comes back if the exit status is 1, which means that it tells of trouble,
        such as an overdue table. Paths are relative to the project's folder.
        """
        return _summary(_program.run([*self._start, name, "--json", *arguments]))


def open(
    folder: Location = ".", *, config: Location = "varve.toml", program: Location | None = None
) -> Project:
    """Opens the project in `folder`, whose settings are in the file `config` there.

    The program is `program`, or else $VARVE, or else `varve` on PATH.
    """
    settings = Path(folder, config)
    if not settings.is_file():
        raise Error("no-config", f"there is no {settings}", "write one with `varve init`")
    return Project(Path(folder).absolute(), os.fspath(config), _program.find(program))
