"""The bytes of a delivery, in the formats and spellings that the table's source uses."""

import csv
import datetime as dt
import gzip
import io
import json
import lzma
import re
from decimal import Decimal
from xml.sax.saxutils import escape

import pyarrow
import pyarrow.parquet
from vendor_files import workbook, zipped

from simulation.schema import ALL_GONE, KEPT


def spelled(schema, column, value):
    if isinstance(value, Decimal):
        number = f"{value:f}".replace(".", "," if schema.is_european else ".")
        sign = {"id": "#", "amount": "$"}.get(column, "") if schema.derivation else ""
        return sign + number
    if isinstance(value, dt.datetime):
        if schema.derivation:
            return f"{value.replace(tzinfo=dt.UTC).timestamp() * 1000:.0f}"
        date = value.strftime("%d.%m.%Y" if schema.is_european else "%Y-%m-%d")
        return date if value.time() == dt.time() else f"{date} {value.time()}"
    return "n/a" if value is None and schema.is_european else value


def delimited(schema, suffix, rows):
    if schema.escapes:
        lines = [[re.sub(r"([|\n])", r"\\\1", cell) if cell else r"\N" for cell in r] for r in rows]
        return "".join("|~|".join(line) + "\n" for line in lines).encode()
    delimiter = "\t" if suffix == "tsv" else ";" if schema.is_european else ","
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue().encode("windows-1252" if schema.is_european else "utf-8")


def element(record):
    children = (f"<{name}>{escape(value or '')}</{name}>" for name, value in record.items())
    return f"<row>{''.join(children)}</row>\n"


def change_event(header, row, record):
    """The record in Debezium's envelope."""
    op = {"gone": "d", ALL_GONE: "t"}.get(row.team, "u")
    values = {
        name: "__debezium_unavailable_value" if value == KEPT else value
        for name, value in record.items()
        if name not in (header["seen"], header["n"])
    }
    source = {"ts_ms": int(row.seen.replace(tzinfo=dt.UTC).timestamp()) * 1000, "lsn": int(row.n)}
    return {"op": op, "before" if op == "d" else "after": values, "source": source}


def encoded(schema, suffix, header, rows):
    """`header` is as File has it."""
    names = list(header.values())
    cells = [[spelled(schema, column, getattr(row, column)) for column in header] for row in rows]
    cells += [["Small print"]] if schema.has_footer else []
    records = [dict(zip(names, row, strict=False)) for row in cells]
    if schema.is_partial and suffix in ("jsonl", "odd", "xml"):
        # A former name must be there, to be refused.
        present = {schema.name(column) for column in header}
        records = [{k: v for k, v in r.items() if v != KEPT or k not in present} for r in records]
    if schema.is_debezium:
        records = [change_event(header, *pair) for pair in zip(rows, records, strict=True)]
    if suffix in ("jsonl", "odd"):
        return "".join(json.dumps(record) + "\n" for record in records).encode()
    if suffix == "xml":
        return f"<rows>{''.join(map(element, records))}</rows>".encode()
    if suffix == "xlsx":
        return workbook([["A title"], [], names, *cells])
    if suffix == "parquet":
        texts = pyarrow.schema([(name, pyarrow.string()) for name in names])
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records, texts), out := io.BytesIO())
        return out.getvalue()
    content = delimited(schema, suffix, [names, *cells])
    if suffix == "zip":
        return zipped({"rows.csv": content, "read me.txt": "Not for you."})
    if suffix == "csv.xz":
        return lzma.compress(content, preset=0)
    return gzip.compress(content, mtime=0) if suffix == "csv.gz" else content
