"""What must hold after every step.

The model says what the history should be now, whatever order its files came in. What each commit
was seen to hold is then kept, and must never change but by erasure and retention.
"""

import contextlib
import datetime as dt
import hashlib
import itertools
import json
from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

from simulation.asking import ask, markers_in, same
from simulation.downstream import check_marks, check_published, published_query
from simulation.model import FAR_AHEAD, Version, day, versions_of
from simulation.schema import KEPT, Row, holds, instant, marker, parsed, shown


class Cited(NamedTuple):
    version: Version
    file: str | None
    record: str | None


@dataclass
class Commit:
    """What the table was at one system time."""

    rows: list  # Of Cited.
    names: dict  # By the model's name of each column that it had.
    types: dict  # All that each column had had by then.

    def versions(self):
        return [cited.version for cited in self.rows]

    def erase(self, key):
        self.rows = [cited for cited in self.rows if cited.version.row.id != key]


def row_of(world, record):
    cells = {world.schema.column_called(name): text for name, text in record.items()}
    return Row(*(parsed(column, cells.get(column)) for column in Row._fields))


def period_of(record):
    return instant(record["_valid_from"]), instant(record["_valid_to"])


def cited_of(world, record):
    version = Version(row_of(world, record), *period_of(record))
    return Cited(version, record["_file"], record["_record"])


def valid_at(versions, time):
    return [v.row for v in versions if v.start <= time and (not v.end or time < v.end)]


def as_of(time):
    return f"FOR SYSTEM_TIME AS OF '{time}'"


def check_filters(world, answers, table):
    """A filter gives the joins inside a view another plan, and must only leave rows out."""
    key = next(name for name in answers["audit"][0] if world.schema.column_called(name) == "id")
    value = answers["audit"][0][key]
    for view in ("history", "audit"):
        query = f"FROM {table}__{view} WHERE \"{key}\" = '{value}'"
        found = world.project.sql(
            f"SELECT to_json(r)::text FROM (SELECT COLUMNS(*)::text {query}) r"
        )
        same(
            (tuple(json.loads(row).items()) for (row,) in found),
            (tuple(record.items()) for record in answers[view] if record[key] == value),
            f"one key's {view}",
        )


def check_everything(world):
    table, rng = f"s.{world.schema.table}", world.rng
    valid_time = day(rng.randint(1, 9)) + dt.timedelta(hours=rng.choice([0, 7]))
    draws = [rng.random(), rng.random()]
    times = list(world.commits)
    past = {times[int(draw * len(times))] for draw in draws if times}
    answers = ask(
        world,
        {
            "commits": "SELECT system_time, operation FROM varve.commits",
            "refusals": "SELECT delivery, code FROM varve.deliveries WHERE state = 'refused'",
            "faults": "SELECT delivery, code FROM varve.errors WHERE refused",
            "days": "SELECT delivery, state FROM varve.deliveries WHERE delivery < '2020-02-01'",
            "columns": f"SELECT column_name FROM (DESCRIBE {table})",
            "now": f"FROM {table}",
            "then": f"FROM {table} FOR VALID_TIME AS OF '{valid_time}'",
            "history": f"FROM {table}__history",
            "audit": f"FROM {table}__audit",
            "events": f"FROM {table}__events",
        }
        | {time: f"FROM {table}__history {as_of(time)}" for time in past}
        | world.consumer.queries(table)
        | published_query(world),
    )
    history = [cited_of(world, record) for record in answers["history"]]
    versions = [cited.version for cited in history]
    check_the_past_stays(world, answers)
    check_against_the_model(world, versions)
    check_columns(world, [record["column_name"] for record in answers["columns"]])
    check_views_of_time(world, answers, versions, valid_time)
    if answers["audit"] and draws[0] < 0.2:
        check_filters(world, answers, table)
    for time in past:
        check_earlier_answer(world, time, answers[time])
    if world.commits:
        same(history, list(world.commits.values())[-1].rows, "the history and the audit trail")
    check_citations(world, history)
    refusals = {instant(record["delivery"]): record["code"] for record in answers["refusals"]}
    assert refusals == world.refusals, (refusals, world.refusals)
    assert refusals.items() <= {(instant(r["delivery"]), r["code"]) for r in answers["faults"]}
    check_days(world, answers["days"])
    check_stored_bytes(world)
    world.consumer.check(answers)
    check_published(world, answers)
    check_marks(world)
    if world.grant:
        check_the_grant(world)


def check_days(world, records):
    """Each has one state, and is missing only if nothing came for it."""
    states = {instant(record["delivery"]): record["state"] for record in records}
    assert len(states) == len(records), records
    for on in world.model.withdrawn.keys() - world.refusals.keys():
        assert on > day(31) or states[on] in ("withdrawn", "pending"), (on, states)
    loaded = [on for on in world.model.loaded if on != FAR_AHEAD]
    days = [day(n) for n in range(1, 32) if loaded and min(loaded) < day(n) < max(loaded)]
    if world.schema.rests_on_weekends:
        days = [on for on in days if on.weekday() < 5 and on != day(2)]
    missing = [on for on, state in states.items() if state == "missing"]
    same(missing, set(days) - {*loaded, *world.model.days()}, "the missing days")


def check_against_the_model(world, versions):
    """Promises 1 and 3. Before a horizon rows may be missing, but none may be wrong."""
    expected, horizon = world.model.history(), world.model.horizon

    def clipped(some):
        kept = [v for v in some if not v.end or v.end > horizon]
        return [v._replace(start=max(v.start, horizon)) for v in kept]

    if not horizon:
        return same(versions, expected, "the history and the model")
    same(clipped(versions), clipped(expected), "the history and the model, from the horizon on")
    for time in {v.start for v in versions + expected} | {v.end for v in expected if v.end}:
        wrong = Counter(valid_at(versions, time)) - Counter(valid_at(expected, time))
        assert not wrong, f"at {time}, before the horizon: {wrong}"


def check_the_past_stays(world, answers):
    """Promise 2, at every system time, by the audit trail. Keeps what the new commits hold."""
    schema = world.schema
    commits = sorted((instant(r["system_time"]), r["operation"]) for r in answers["commits"])
    times = [time for time, _ in commits]
    assert times[: len(world.commits)] == list(world.commits), "commits were lost"
    has_retained = any(op == "retain" for _, op in commits[len(world.commits) :])
    if has_retained:
        world.model.horizon = world.horizon

    audit = [
        (cited_of(world, r), instant(r["_system_from"]), instant(r["_system_to"]))
        for r in answers["audit"]
    ]
    present = {schema.column_called(record["column_name"]) for record in answers["columns"]}
    for time, operation in commits:
        rows = [c for c, start, end in audit if start <= time and (not end or time < end)]
        if time not in world.commits and operation == "retain":
            # It may have won a race against the run that takes a rename or a widening.
            world.commits[time] = replace(list(world.commits.values())[-1], rows=rows)
        elif time not in world.commits:
            names = {key: schema.name(key) for key in schema.columns if key in present}
            types = {key: list(column.types) for key, column in schema.columns.items()}
            world.commits[time] = Commit(rows, names, types)
        elif has_retained:
            assert not Counter(rows) - Counter(world.commits[time].rows), f"rows came into {time}"
            world.commits[time].rows = rows
        same(rows, world.commits[time].rows, f"the audit trail at {time}")


def check_columns(world, names):
    schema, model = world.schema, world.model
    if not model.loaded:
        return
    own = {name for name in names if not name.startswith("_origin_")}
    same(own - {"extra"}, (schema.name(key) for key in schema.shown_columns), "the columns")
    has_extra = any("extra" in file.header for file in model.ever_loaded)
    # A snapshot's JSON that the index knows is not parsed, and is taken to have every column.
    has_json = any(file.key.endswith("jsonl") for file in model.every_file)
    is_exact = schema.mode != "snapshot" or not has_json
    assert has_extra or "extra" not in own or not is_exact, "only withdrawn files have had `extra`"


def check_views_of_time(world, answers, versions, valid_time):
    now, then = ([row_of(world, record) for record in answers[name]] for name in ("now", "then"))
    same(now, (v.row for v in versions if not v.end), "the present rows")
    same(then, valid_at(versions, valid_time), f"the rows at {valid_time}")

    starts, ends = {(v.row.id, v.start) for v in versions}, {(v.row.id, v.end) for v in versions}
    expected = [
        ("update" if (v.row.id, v.start) in ends else "insert", v.start, v.row) for v in versions
    ]
    expected += [
        ("delete", v.end, v.row) for v in versions if v.end and (v.row.id, v.end) not in starts
    ]
    events = [(r["_op"], instant(r["_valid_from"]), row_of(world, r)) for r in answers["events"]]
    same(events, expected, "the events")


def own_cells(record):
    """But for `extra`, which a commit in the midst of a step may have had or not."""
    return frozenset((k, v) for k, v in record.items() if k[0] != "_" and k != "extra")


def check_earlier_answer(world, time, records):
    """It has the names and types that the columns had then."""
    commit = world.commits[time]
    same((cited_of(world, record) for record in records), commit.rows, f"the history at {time}")
    expected = [
        {name: shown(commit.types[c][-1], getattr(v.row, c)) for c, name in commit.names.items()}
        for v in commit.versions()
    ]
    same(map(own_cells, records), map(own_cells, expected), f"the spelling at {time}")


def as_far_as_given(schema, row, whole):
    """A record's row, with what it does not say taken from `whole`."""
    row = row._replace(extra=KEPT) if schema.is_partial and not row.extra else row
    filled = (own if value == KEPT else value for value, own in zip(row, whole, strict=True))
    return schema.without_hidden(Row(*filled))


def check_citations(world, history):
    """Each version cites a record that has its values, in a delivery that is not withdrawn."""
    model = world.model
    for version, key, number in history:
        if number is None:
            assert world.may_lack_records, f"{version} cites no record"
        else:
            files = [file for file in model.every_file if file.key == key]
            said = [row for file in files for row in file.rows[int(number) - 1 : int(number)]]
            said += [row._replace(amount=None) for row in said if world.schema.nulls_bad_values]
            said = [as_far_as_given(world.schema, row, version.row) for row in said]
            assert version.row in said, f"{version} cites record {number} of {key}"
        assert not key or model.files[key].day in model.loaded, f"{version} cites {key}, withdrawn"


def check_stored_bytes(world):
    """No erased value is in any file of the history, and none is left under an earlier name."""
    erased = {marker(key) for key in world.model.erased}
    for root in [site / "history" for site in (world.site, world.replica) if site]:
        earlier = [root / "s" / name for name in world.schema.tables[:-1]]
        left = [path for folder in earlier for path in folder.rglob("*") if path.is_file()]
        assert not left, f"{root} still has {left}"
        for path in root.rglob("*") if erased else ():
            with contextlib.suppress(FileNotFoundError):  # The server renames what it has written.
                assert path.is_dir() or not erased & markers_in(world, path), f"{path}: {erased}"


def seen_by_ana(world, commit, mask_key):
    """Her versions at one commit: (cells, start, end)."""
    grant = world.grant

    def cell(column, value):
        mask, types = grant.masks.get(column), commit.types[column]
        if value is None or not mask:
            return shown(types[-1], value)
        text = shown(next(type for type in types if holds(type, value)), value)
        digest = hashlib.sha256((mask_key + text).encode()).hexdigest()[:32]
        return {"null": None, "hash": digest, "last4": "****" + text[-4:]}[mask]

    def cells(row):
        names = {c: name for c, name in commit.names.items() if c != grant.hidden}
        return own_cells({name: cell(c, getattr(row, c)) for c, name in names.items()})

    visible = [v for v in commit.versions() if not grant.team or v.row.team != grant.team]
    if world.schema.mode == "append":
        return [(cells(v.row), v.start, v.end) for v in visible]
    return merged((v.row.id, cells(v.row), v.start, v.end) for v in visible)


def merged(versions):
    """Joins the neighbouring versions of a key that look alike."""
    versions = list(versions)
    times = {time for *_, start, end in versions for time in (start, end) if time}
    states = {
        time: {key: cells for key, cells, a, z in versions if a <= time and (not z or time < z)}
        for time in times
    }
    return [tuple(version) for version in versions_of(states)]


def check_the_grant(world):
    """At every system time she sees just what today's grant allows of the table as it was."""
    table = f"s.{world.schema.table}__history"
    # Commits in a row that hold the same are asked about at the last of them.
    times = [list(run)[-1] for _, run in itertools.groupby(world.commits, world.commits.get)]
    answers = ask(world, {time: f"FROM {table} {as_of(time)}" for time in times}, "--as", "ana")
    key_file = world.site / "history/_policy/mask.key"
    mask_key = key_file.read_text().strip() if key_file.exists() else ""
    name = world.schema.column_called
    for time, records in answers.items():
        found = [(own_cells(record), *period_of(record)) for record in records]
        if world.schema.mode != "append":
            # `extra` and the origins can part versions that look alike without them.
            keys = [next(v for k, v in r.items() if name(k) == "id") for r in records]
            found = merged((key, *version) for key, version in zip(keys, found, strict=True))
        same(found, seen_by_ana(world, world.commits[time], mask_key), f"ana's rows at {time}")
    if times and answers[times[-1]]:
        check_the_endpoint(world, table, answers[times[-1]])


def check_the_endpoint(world, table, expected):
    """A warm server gives her what a new process does, for all keys and for each."""
    world.endpoint.follow(world.settings())
    called = {world.schema.column_called(name): name for name in expected[0]}
    # Numbers with a fraction are spelled otherwise in the two dialects.
    names = [
        name for column, name in called.items() if column != "amount" and "_origin" not in name
    ]

    def cells(records):
        return [tuple(record[name] for name in names) for record in records]

    for key in {record[called["id"]] for record in expected} - {None}:
        found = world.endpoint.records(table, names, f'"{called["id"]}" = %s', key)
        same(cells(found), cells(r for r in expected if r[called["id"]] == key), f"the key {key}")
    same(cells(world.endpoint.records(table, names)), cells(expected), "the endpoint's rows")
