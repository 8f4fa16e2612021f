"""What the history should be. It knows nothing of indexes, amendments or commits."""

import datetime as dt
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from simulation.schema import ALL_GONE, KEPT, Row, holds, passes_guard

FAR_AHEAD = dt.datetime(2142, 3, 2)


def day(n):
    return dt.datetime(2020, 1, n)


@dataclass(eq=False)
class File:
    """One content of one name in the lake. Overwriting it makes another."""

    key: str
    day: dt.datetime
    part: tuple  # The table's name and the time specifier.
    version: int
    header: dict  # From the model's name of each column to the file's.
    rows: list
    writes: list = field(default_factory=list)  # Of a SQL write: each row's (time, is_delete).


class Version(NamedTuple):
    row: Row
    start: dt.datetime
    end: dt.datetime | None


class Record(NamedTuple):
    file: File
    number: int
    row: Row
    is_bad = False


class BadRecord(Record):
    """One of a snapshot that was let by. Only its key counts."""

    is_bad = True


class Refused(Exception):
    """Its arguments are the codes that the refusal may have."""


def versions_of(states):
    """From {time: {key: row}}, each the whole table from then on."""
    versions, times = [], sorted(states)
    for key in {key for state in states.values() for key in state}:
        rows = [states[time].get(key) for time in times]
        starts = [i for i, row in enumerate(rows) if i == 0 or row != rows[i - 1]]
        for start, end in zip(starts, [*starts[1:], None], strict=True):
            if rows[start] is not None:
                versions.append(Version(rows[start], times[start], end and times[end]))
    return versions


class Model:
    def __init__(self, schema):
        self.schema = schema
        self.files = {}  # By key.
        self.every_file = []  # Also those that were overwritten.
        self.loaded = {}  # For each day and each of its files, the records that were taken.
        self.withdrawn = {}  # For each day, the files that were.
        self.ever_loaded = set()  # The files whose columns count.
        self.once_read = set()  # The files that need no alias any more.
        self.erased = set()
        self.horizon = None

    def add(self, file):
        self.files[file.key] = file
        self.every_file.append(file)

    def days(self):
        return sorted({file.day for file in self.files.values()})

    def authoritative(self, day):
        files = sorted((f for f in self.files.values() if f.day == day), key=lambda f: f.version)
        return set({file.part: file for file in files}.values())

    def read(self, file):
        """The records that a file gives today, and the codes that it is refused with."""
        schema, records, bad = self.schema, [], []
        header = {c: name for c, name in file.header.items() if c in schema.shown_columns}
        is_understood = file in self.once_read or schema.can_read(
            header if schema.is_debezium else file.header
        )
        faults = set() if is_understood else {"changed-columns"}
        if faults and schema.derivation and not schema.can_read({"id": file.header["id"]}):
            faults |= {
                "missing-column",
                "no-header",
            }  # The `from` of the id misses its field first.
        for number, row in enumerate(file.rows, 1):
            if row.id in self.erased or (schema.skips and row.team == "test"):
                continue
            if schema.is_partial and "extra" not in file.header:
                row = row._replace(extra=KEPT)
            code = None
            if row.amount != KEPT and not holds(schema.columns["amount"].type, row.amount):
                is_excused = schema.nulls_bad_values or row.team == ALL_GONE
                is_excused |= self.deletes(Record(file, number, row))
                code, row = None if is_excused else "bad-value", row._replace(amount=None)
            if row.id is None and schema.mode != "append" and row.team != ALL_GONE:
                code = "null-key"
            bad += [code] if code else []
            if not code or schema.mode == "snapshot":
                records.append((BadRecord if code else Record)(file, number, row))
        if len(bad) > schema.max_bad_records or (schema.mode == "snapshot" and "null-key" in bad):
            faults |= {*bad, "bad-value"}
        return records, faults

    def deletes(self, record):
        writes = record.file.writes
        is_marked = record.row.team == "gone" or (writes and writes[record.number - 1][1])
        return self.schema.mode == "changes" and bool(is_marked)

    def clashes(self, records):
        """The codes for two records of one delivery that may not both be there."""
        schema, alike = self.schema, {}
        if schema.mode == "append" or schema.in_file_order:
            return set()
        for record in records:
            row = record.row
            if not record.file.writes and not record.is_bad and row.team != ALL_GONE:
                place = row.id, self.time_of(record), schema.sequenced and row.n
                effect = None if self.deletes(record) else schema.without_hidden(row)
                alike.setdefault(place, []).append(effect)
        count = (lambda some: len(set(some))) if schema.sequenced or schema.takes_repeats else len
        code = "tied-changes" if schema.sequenced else "repeated-key"
        return {code for effects in alike.values() if count(effects) > 1}

    def take(self, day, files, loaded, *, whole, guarded):
        """A day's records by file. Unless `whole`, a file that is loaded is not read again."""
        schema, taken, faults = self.schema, {}, set()
        for file in files:
            if not whole and file in self.loaded.get(day, {}):
                taken[file] = self.loaded[day][file]
                continue
            taken[file], found = self.read(file)
            faults |= found
        faults |= self.clashes([record for some in taken.values() for record in some])
        delivered = [row for file in files for row in file.rows]
        is_empty = all(
            schema.skips and r.team == "test" and r.id not in self.erased for r in delivered
        )
        if guarded and schema.mode == "snapshot" and is_empty:
            faults.add("empty-snapshot")
        if guarded and schema.has_guard and not faults:
            earlier = {on: some for on, some in loaded.items() if on < day}
            new, old = (
                [version.row for version in self.history(days) if not version.end]
                for days in (earlier | {day: taken}, earlier)
            )
            faults |= set() if passes_guard(new, old) else {"failed-guard"}
        if guarded and schema.limits_future and day == FAR_AHEAD:
            faults = {"future-delivery"}
        if faults:
            raise Refused(*faults)
        return taken

    def may_need_the_dropped(self, day, withdrawing):
        """Whether Varve may refuse to change a day, for what retention has dropped."""
        unsaid = set(self.loaded.get(day, ())) - (set() if withdrawing else self.authoritative(day))
        if not self.horizon or self.schema.mode == "append":
            return False
        offered = [record for file in self.authoritative(day) for record in self.read(file)[0]]
        if self.schema.mode == "snapshot":
            return (withdrawing or any(r.is_bad for r in offered)) and day <= self.horizon
        records = [record for file in unsaid for record in self.loaded[day][file]]
        records += offered if self.schema.looks_back else []
        return any(self.time_of(record) <= self.horizon for record in records)

    def run(self, *, accept=None, withdraw=None, rebuild=False, before_horizon=(), only=None):
        """Returns the codes that each refused day may have. A rebuild that must not happen raises.

        Varve may either get a day of `before_horizon` right or refuse it, and has refused these.
        """
        loaded, withdrawn, refusals = dict(self.loaded), dict(self.withdrawn), {}
        for day in [only] if only else self.days():
            files = self.authoritative(day)
            is_loaded = set(loaded.get(day, ())) == files
            if day in before_horizon:
                assert self.may_need_the_dropped(day, day == withdraw), f"{day} needs no rebuild"
                refusals[day] = {"before-horizon"}
            elif day == withdraw:
                loaded.pop(day, None)
                withdrawn[day] = files
            elif not is_loaded and (withdrawn.get(day) != files or day == accept):
                try:
                    whole = rebuild or self.schema.mode == "snapshot"
                    loaded[day] = self.take(day, files, loaded, whole=whole, guarded=day != accept)
                    withdrawn.pop(day, None)
                    continue
                except Refused as refused:
                    refusals[day] = set(refused.args)
            if rebuild and day in loaded:
                as_now = [self.files[file.key] for file in loaded[day]]
                loaded[day] = self.take(day, as_now, loaded, whole=True, guarded=False)

        self.loaded, self.withdrawn = loaded, withdrawn
        kept = set() if rebuild else {f for f in self.ever_loaded if f.day in loaded}
        self.ever_loaded = kept | {file for files in loaded.values() for file in files}
        self.once_read |= self.ever_loaded
        return refusals

    def erase(self, key):
        self.erased.add(key)
        for files in self.loaded.values():
            for file, records in files.items():
                files[file] = [record for record in records if record.row.id != key]

    def time_of(self, record):
        if self.schema.timed and record.row.seen:
            return record.row.seen
        return record.file.writes[record.number - 1][0] if record.file.writes else record.file.day

    def history(self, loaded=None):
        days = {
            day: [record for records in files.values() for record in records]
            for day, files in (self.loaded if loaded is None else loaded).items()
        }
        if self.schema.mode == "snapshot":
            return versions_of(snapshot_states(days))
        records = [record for some in days.values() for record in some]
        if self.schema.mode == "changes":
            return versions_of(self.states_after(records))
        return [Version(self.schema.without_hidden(r.row), self.time_of(r), None) for r in records]

    def order(self, record):
        file, sequence = record.file, (record.row.n or 0) if self.schema.sequenced else 0
        part = re.findall(r"\.\d{14}\.", file.key)
        return self.time_of(record), sequence, file.day, bool(file.writes), part, record.number

    def states_after(self, records):
        """The whole table after each time at which a record takes effect."""
        schema, states, state = self.schema, {}, {}
        highest, floor = {}, 0  # The highest sequence of each key, and of the truncates.
        for record in sorted(records, key=self.order):
            row = record.row
            truncates = row.team == ALL_GONE
            keys = list(state) if truncates else [row.id]
            if schema.goes_by_sequence and not record.file.writes:
                keys = [key for key in keys if row.n >= max(floor, highest.get(key, 0))]
                highest |= dict.fromkeys(keys, row.n)
                floor = max(floor, row.n) if truncates else floor
            for key in keys:
                before = state.get(key) or [None] * len(row)
                whole = Row(*(b if v == KEPT else v for b, v in zip(before, row, strict=True)))
                ends = truncates or self.deletes(record)
                state = state | {key: None if ends else schema.without_hidden(whole)}
            states[self.time_of(record)] = state
        return states


def snapshot_states(days):
    states, state = {}, {}
    for day, records in sorted(days.items()):
        carried = {r.row.id: state.get(r.row.id) for r in records if r.is_bad}
        states[day] = state = carried | {r.row.id: r.row for r in records if not r.is_bad}
    return states
