"""The simulated table: its columns, which steps rename and widen, and its settings."""

import datetime as dt
import json
import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple


class Row(NamedTuple):
    """The columns go by these names in the model, whatever the table calls them."""

    id: Decimal | None
    team: str | None
    secret: str | None  # It has the key's marker in it, which an erasure must leave nowhere.
    amount: Decimal | str | None  # Text is a bad value.
    seen: dt.datetime
    n: Decimal
    extra: str | None = None  # Only some files of an evolving table have it.


WIDER = {
    "date": "timestamp",
    "bigint": "decimal(20,0)",
    "decimal(20,0)": "decimal(24,2)",
    "decimal(6,2)": "decimal(10,4)",
    "decimal(10,4)": "decimal(22,6)",
}

KEPT = "~"  # In a row of a feed, this value stays as it was.
ALL_GONE = "all gone"  # A record of this team is a truncate.
FIGURE = "count(*) + coalesce(sum({id}), 0) + count({amount}) + count(*) FILTER ({team} = 'red')"

DERIVATIONS = ["ltrim({}, '#')", "replace({}, '#', '')"]


def passes_guard(new, old):
    """One delivery in five fails, and nearly any wrong row changes which."""

    def figure(rows):
        return sum(1 + (r.id or 0) + (r.amount is not None) + (r.team == "red") for r in rows)

    return (3 * figure(new) + figure(old)) % 5 != 1


def marker(key):
    return f"secret-{int(key)}-"


def scale_of(type):
    return int(re.sub(r".*,|\)|bigint", "", type) or 0)


def holds(type, value):
    if value is None or type in ("text", "timestamp"):
        return True
    if type == "date":
        return value.time() == dt.time()
    return isinstance(value, Decimal) and round(value, scale_of(type)) == value


def shown(type, value):
    """As SQL casts a value of this type to text."""
    if value is None or type == "text":
        return value
    if type in ("date", "timestamp"):
        return str(value.date()) if type == "date" else f"{value}+00"
    return f"{value:.{scale_of(type)}f}"


def parsed(column, text):
    """The reverse, for any type that the column can have."""
    if text is None or column in ("team", "secret", "extra"):
        return text
    return instant(text) if column == "seen" else Decimal(text)


def instant(text):
    return text and dt.datetime.fromisoformat(text).replace(tzinfo=None)


@dataclass
class Column:
    names: list  # The last is the present one.
    types: list
    aliases: list = field(default_factory=list)  # The former names that varve.toml has.

    @property
    def name(self):
        return self.names[-1]

    @property
    def type(self):
        return self.types[-1]


class Schema:
    def __init__(self, rng):
        self.mode = rng.choice(["snapshot", "snapshot", "changes", "changes", "append"])
        self.timed = self.mode != "snapshot" and rng.random() < 0.5
        self.evolves = rng.random() < 0.3
        self.takes_repeats = self.mode != "append" and rng.random() < 0.3
        self.max_bad_records = rng.choice([0, 0, 1, 2])
        self.has_guard = rng.random() < 0.3
        self.has_alerts = rng.random() < 0.3
        self.rests_on_weekends = rng.random() < 0.5
        self.draw_the_feed(rng)
        self.nulls_bad_values = rng.random() < 0.4
        self.skips = rng.random() < 0.3  # The rows of the team "test".
        self.limits_future = rng.random() < 0.5
        self.is_european = rng.random() < 0.25  # Its files need settings to be read.
        self.has_footer = rng.random() < 0.25
        self.escapes = not self.is_european and rng.random() < 0.2  # With a long delimiter.
        # If it is set, keys have a # before them, amounts a $, and times are in milliseconds.
        self.derivation = rng.choice([None, None, None, *DERIVATIONS])
        self.converts = not self.is_european and rng.random() < 0.1
        formats = ["csv", "csv.gz", "csv.xz", "zip", "xlsx"]
        formats += [] if self.is_european else ["tsv", "jsonl", "parquet", "xml"]
        self.formats = ["odd"] if self.converts else rng.sample(formats, rng.randint(1, 5))
        if self.is_debezium:
            self.is_european = self.has_footer = self.converts = self.escapes = False
            self.formats = ["jsonl"]
        types = Row("bigint", "text", "text", "decimal(6,2)", "date", "bigint", "text")
        self.columns = {name: Column([name], [type]) for name, type in types._asdict().items()}
        self.tables = ["t"]  # The last is the present name.
        self.retain_hours = None

    def draw_the_feed(self, rng):
        def sometimes(chance):
            return self.mode == "changes" and rng.random() < chance

        self.is_debezium = sometimes(0.2)
        self.timed |= self.is_debezium
        self.sequenced = (self.timed and self.mode == "changes") or sometimes(0.5)
        self.in_file_order = self.is_debezium or sometimes(0.4)
        self.is_partial = sometimes(0.3)
        self.evolves |= self.is_partial
        self.has_placeholders = self.is_debezium or self.is_partial or sometimes(0.25)
        self.truncates = self.is_debezium or sometimes(0.35)
        self.takes_null_time = self.timed and not self.is_debezium and rng.random() < 0.3
        ordering = ["seen"] * self.timed + ["n"] * self.sequenced
        self.hidden = ordering if self.is_debezium or rng.random() < 0.3 else []

    @property
    def goes_by_sequence(self):
        return self.sequenced and not self.timed

    @property
    def looks_back(self):
        return self.has_placeholders or self.goes_by_sequence

    @property
    def shown_columns(self):
        return [key for key in Row._fields[:6] if key not in self.hidden]

    def without_hidden(self, row):
        return row._replace(**dict.fromkeys(self.hidden))

    @property
    def table(self):
        return self.tables[-1]

    def name(self, column):
        return self.columns[column].name

    def column_called(self, name):
        return next((key for key, column in self.columns.items() if name in column.names), None)

    def can_read(self, header):
        """Whether each of a file's names is a present one, or has its alias."""
        return all(
            name in (self.columns[column].name, *self.columns[column].aliases)
            for column, name in header.items()
        )

    def declared(self, key):
        """What stands after a column's name in `columns`."""
        more = {
            "id": f'from = "{(self.derivation or "").format(self.name("id"))}"',
            "amount": 'unit = "$"',
            "seen": 'format = "epoch_ms"',
        }
        type = f'"{self.columns[key].type}"'
        return f"{{ type = {type}, {more[key]} }}" if self.derivation and key in more else type

    def settings(self):
        """The table's section of varve.toml."""
        name, columns = self.name, self.columns.values()
        typed = [key for key, column in self.columns.items() if column.type != "text"]
        is_plain = not self.is_debezium
        typed = [key for key in typed if is_plain or key not in self.hidden]
        sequence = [name("n")] * self.sequenced + ["_record"] * self.in_file_order
        figure = FIGURE.format(**{key: name(key) for key in self.columns})
        guard = f"SELECT (3 * (SELECT {figure} FROM new) + (SELECT {figure} FROM old)) % 5 <> 1"
        types = ", ".join(f"{name(key)} = {self.declared(key)}" for key in typed)
        aliases = ", ".join(f"{c.name} = {json.dumps(c.aliases)}" for c in columns if c.aliases)
        lines = {
            f'[tables."s/{self.table}"]\nmode = "{self.mode}"\ncolumns = {{ {types} }}': True,
            f"continues = {json.dumps(self.tables[:-1])}": len(self.tables) > 1,
            f"aliases = {{ {aliases} }}": aliases,
            f'key = ["{name("id")}"]': self.mode != "append",
            f"deleted = \"{name('team')} = 'gone'\"": self.mode == "changes",
            f'time = "{name("seen")}"': self.timed and is_plain,
            f"sequence = {json.dumps(sequence)}": sequence and is_plain,
            f"exclude = {json.dumps([name(key) for key in self.hidden])}": self.hidden and is_plain,
            f"truncated = \"{name('team')} = '{ALL_GONE}'\"": self.truncates and is_plain,
            f'unchanged_values = ["{KEPT}"]': self.has_placeholders and is_plain,
            'envelope = "debezium"': self.is_debezium,
            "partial_updates = true": self.is_partial,
            'null_time = "day"': self.takes_null_time,
            'on_repeated_key = "identical"': self.takes_repeats,
            f"max_bad_records = {self.max_bad_records}": self.max_bad_records,
            'expect_on = ["mon", "tue", "wed", "thu", "fri"]': self.rests_on_weekends,
            'holidays = [2020-01-02]\nexpect_by = "07:00"': self.rests_on_weekends,
            f'guards = [{{ name = "g", sql = "{guard}" }}]': self.has_guard,
            f"skip_rows = \"{name('team')} = 'test'\"": self.skips,
            'on_schema_change = "evolve"': self.evolves,
            'on_bad_value = "null"': self.nulls_bad_values,
            'max_future = "3d"': self.limits_future,
            f'retain = "{self.retain_hours}h"': self.retain_hours,
            'delimiter = ";"\ndecimal_mark = ","\nencoding = "windows-1252"': self.is_european,
            'date_format = "%d.%m.%Y"\nnull_values = ["n/a"]': self.is_european,
            "delimiter = '|~|'\nquote = ''\nescape = '\\'": self.escapes,
            "footer_rows = 1": self.has_footer,
            'convert = ["cat"]': self.converts,
            'member = "*.csv"\npull = { url = "exports", name = "t_%Y%m%d.*" }': True,
        }
        return "".join(f"{line}\n" for line, applies in lines.items() if applies)
