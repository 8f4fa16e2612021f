"""What the history should be. It knows nothing of indexes, amendments or commits."""

import datetime as dt
from dataclasses import dataclass, field
from typing import NamedTuple

from simulation.schema import Row, holds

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
        schema, records = self.schema, []
        is_understood = file in self.once_read or schema.can_read(file.header)
        faults = set() if is_understood else {"changed-columns"}
        for number, row in enumerate(file.rows, 1):
            if row.id in self.erased or (schema.skips and row.team == "test"):
                continue
            if row.id is None and schema.mode != "append":
                faults.add("null-key")
            if not holds(schema.columns["amount"].type, row.amount):
                faults |= set() if schema.nulls_bad_values else {"bad-value"}
                row = row._replace(amount=None)
            records.append(Record(file, number, row))
        return records, faults

    def take(self, day, files, *, whole, guarded):
        """A day's records by file. Unless `whole`, a file that is loaded is not read again."""
        schema, taken, faults = self.schema, {}, set()
        for file in files:
            if not whole and file in self.loaded.get(day, {}):
                taken[file] = self.loaded[day][file]
                continue
            taken[file], found = self.read(file)
            faults |= found
        records = [r for some in taken.values() for r in some if not r.file.writes]
        if schema.mode == "changes" and schema.timed:
            rows = {record.row for record in records}
            if len({(row.id, row.seen, row.n) for row in rows}) < len(rows):
                faults.add("tied-changes")
        elif schema.mode != "append" and len({r.row.id for r in records}) < len(records):
            faults.add("repeated-key")
        delivered = [row for file in files for row in file.rows]
        is_empty = all(
            schema.skips and r.team == "test" and r.id not in self.erased for r in delivered
        )
        if guarded and schema.mode == "snapshot" and is_empty:
            faults.add("empty-snapshot")
        if guarded and schema.limits_future and day == FAR_AHEAD:
            faults = {"future-delivery"}
        if faults:
            raise Refused(*faults)
        return taken

    def may_need_the_dropped(self, day, withdrawing):
        """Whether Varve may refuse to change a day, for what retention has dropped."""
        unsaid = set(self.loaded.get(day, ())) - (set() if withdrawing else self.authoritative(day))
        if not self.horizon or self.schema.mode == "append" or not unsaid:
            return False
        if self.schema.mode == "snapshot":
            return withdrawing and day <= self.horizon
        records = [record for file in unsaid for record in self.loaded[day][file]]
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
                    loaded[day] = self.take(day, files, whole=whole, guarded=day != accept)
                    withdrawn.pop(day, None)
                    continue
                except Refused as refused:
                    refusals[day] = set(refused.args)
            if rebuild and day in loaded:
                as_now = [self.files[file.key] for file in loaded[day]]
                loaded[day] = self.take(day, as_now, whole=True, guarded=False)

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
        if self.schema.timed:
            return record.row.seen
        return record.file.writes[record.number - 1][0] if record.file.writes else record.file.day

    def history(self):
        days = {
            day: [record for records in files.values() for record in records]
            for day, files in self.loaded.items()
        }
        if self.schema.mode == "snapshot":
            return versions_of({day: {r.row.id: r.row for r in rs} for day, rs in days.items()})
        records = [record for some in days.values() for record in some]
        if self.schema.mode == "append":
            return [Version(record.row, self.time_of(record), None) for record in records]

        def order(record):
            sequence = record.row.n if self.schema.timed else 0
            return self.time_of(record), sequence, record.file.day, record.file.key, record.number

        states, state = {}, {}
        for record in sorted(records, key=order):
            writes = record.file.writes
            ends = record.row.team == "gone" or (writes and writes[record.number - 1][1])
            state = state | {record.row.id: None if ends else record.row}
            states[self.time_of(record)] = state
        return versions_of(states)
