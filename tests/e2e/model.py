"""A naive model of Varve: every answer worked out from scratch, from all the files so far."""

from project import day, in_order


def versions_of(states):
    """From {day: {key: row}}, each the whole table, to rows that end in their two days."""
    versions = []
    days = sorted(states)
    for key in {key for state in states.values() for key in state}:
        rows = [states[n].get(key) for n in days]
        starts = [i for i, row in enumerate(rows) if i == 0 or row != rows[i - 1]]
        for start, end in zip(starts, [*starts[1:], None], strict=True):
            if rows[start] is not None:
                versions.append((*rows[start], day(days[start]), end and day(days[end])))
    return in_order(versions)


class Model:
    """Rows are (id, v, at, n): `at` is a day's number, `n` a sequence. v = 'gone' deletes."""

    def __init__(self, mode, timed):
        self.mode, self.timed = mode, timed
        self.files = {}  # (day, part, version): rows
        self.loaded = {}  # day: the (part, version) of each of its files that count
        self.withdrawn = {}

    def authoritative(self, n):
        highest = {part: version for d, part, version in sorted(self.files) if d == n}
        return frozenset(highest.items())

    def rows_of(self, n, parts):
        return [row for part, version in sorted(parts) for row in self.files[n, part, version]]

    def is_bad(self, rows):
        if any(row[0] is None for row in rows):
            return self.mode != "append"
        if self.mode == "append":
            return False
        if self.timed:
            return len({(id, at, n) for id, _, at, n in rows}) < len(set(rows))
        return len({row[0] for row in rows}) < len(rows)

    def run(self, withdraw=None):
        """Returns the exit status."""
        if withdraw:
            self.loaded.pop(withdraw, None)
            self.withdrawn[withdraw] = self.authoritative(withdraw)
        status = 0
        for n in {n for n, _, _ in self.files}:
            parts = self.authoritative(n)
            if self.withdrawn.get(n) == parts:
                continue
            if self.is_bad(self.rows_of(n, parts)):
                status = 1
            else:
                self.loaded[n] = parts
                self.withdrawn.pop(n, None)
        return status

    def history(self):
        deliveries = {n: self.rows_of(n, parts) for n, parts in sorted(self.loaded.items())}
        if self.mode == "snapshot":
            return versions_of({n: {r[0]: r for r in rows} for n, rows in deliveries.items()})
        events = [
            (row[2] if self.timed else n, row[3] if self.timed else 0, n, row)
            for n, rows in deliveries.items()
            for row in rows
        ]
        if self.mode == "append":
            return in_order((*row, day(at), None) for at, _, _, row in events)
        states, state = {}, {}
        for at, _, _, row in sorted(events, key=lambda event: event[:3]):
            state = state | {row[0]: None if row[1] == "gone" else row}
            states[at] = state
        return versions_of(states)
