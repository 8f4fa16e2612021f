"""The program's JSON summaries, as typed objects. Members that a later program adds are ignored."""

import datetime as dt
from dataclasses import dataclass, fields
from typing import Any

from varve._program import Error


@dataclass(frozen=True)
class PutReport:
    file: str
    """The file's name in the lake."""
    version: int
    added: bool
    """False if the highest version had these bytes already."""
    size: int
    checksum: str


@dataclass(frozen=True)
class PulledFile:
    source: str
    """Its path or URL, with no password or query string."""
    file: str
    """Its name in the lake."""
    size: int


@dataclass(frozen=True)
class TablePull:
    table: str
    added: list[PulledFile]
    unchanged: int
    """How many of the source's files had been pulled already."""
    warnings: list[Error]


@dataclass(frozen=True)
class PullReport:
    plan: bool
    tables: list[TablePull]
    unmatched: list[Error]
    """The files that match no table's `name`."""


@dataclass(frozen=True)
class Refusal:
    """A delivery that was not loaded, and why."""

    delivery: str
    code: str
    message: str
    hint: str
    file: str | None
    line: int | None


@dataclass(frozen=True)
class TableReport:
    table: str
    system_time: dt.datetime | None
    """The time of the last commit, if there was one."""
    deliveries: int
    corrections: int
    withdrawn: int
    inserted: int
    updated: int
    deleted: int
    skipped: int
    erased: int
    faults: int
    files: list[str]
    alterations: list[str]
    refused: list[Refusal]
    warnings: list[Error]
    notices: list[str]


@dataclass(frozen=True)
class Refreshed:
    """What a run did for one [[publish]] of the settings."""

    table: str
    url: str
    view: str
    changed: bool
    rows: int
    files: int
    bytes: int
    error: Error | None
    """Why the place is behind. It does not fail the run."""


@dataclass(frozen=True)
class RunReport:
    run: str
    """The id that the run's commits have in varve.commits."""
    plan: bool
    tables: list[TableReport]
    strays: list[Error]
    """The files that are misnamed, and were not loaded."""
    unlisted: list[str]
    """The tables that are in the lake, but not in the settings."""
    pull: PullReport | None = None
    """What was pulled first, if that was asked for."""
    published: tuple[Refreshed, ...] = ()

    @property
    def refused(self) -> list[Refusal]:
        return [refusal for table in self.tables for refusal in table.refused]

    @property
    def ok(self) -> bool:
        """Whether every table is up to date, with nothing refused."""
        return not self.refused


def _members(kind: type, summary: dict[str, Any]) -> dict[str, Any]:
    return {field.name: summary.get(field.name) for field in fields(kind)}


def _error(summary: dict[str, Any]) -> Error:
    place = ":".join(str(summary[part]) for part in ("file", "line") if summary.get(part))
    message = f"{place}: {summary['message']}" if place else summary["message"]
    return Error(summary["code"], message, summary["hint"])


def _table_report(summary: dict[str, Any]) -> TableReport:
    members = _members(TableReport, summary)
    if time := summary["system_time"]:
        members["system_time"] = dt.datetime.fromisoformat(time.replace("Z", "+00:00"))
    members["refused"] = [Refusal(**_members(Refusal, one)) for one in summary["refused"]]
    members["warnings"] = [_error(one) for one in summary["warnings"]]
    return TableReport(**members)


def put_report(summary: dict[str, Any]) -> PutReport:
    return PutReport(**_members(PutReport, summary))


def _table_pull(summary: dict[str, Any]) -> TablePull:
    members = _members(TablePull, summary)
    members["added"] = [PulledFile(**_members(PulledFile, one)) for one in summary["added"]]
    members["warnings"] = [_error(one) for one in summary["warnings"]]
    return TablePull(**members)


def pull_report(summary: dict[str, Any]) -> PullReport:
    tables = [_table_pull(one) for one in summary["tables"]]
    return PullReport(summary["plan"], tables, [_error(one) for one in summary["unmatched"]])


def _refreshed(summary: dict[str, Any]) -> Refreshed:
    members = _members(Refreshed, summary)
    members["error"] = summary["error"] and _error(summary["error"])
    return Refreshed(**members)


def run_report(summary: dict[str, Any]) -> RunReport:
    members = _members(RunReport, summary)
    members["tables"] = [_table_report(one) for one in summary["tables"]]
    members["strays"] = [_error(one) for one in summary["strays"]]
    members["pull"] = pull_report(summary["pull"]) if "pull" in summary else None
    members["published"] = tuple(_refreshed(one) for one in summary.get("published", []))
    return RunReport(**members)
