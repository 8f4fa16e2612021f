"""The bytes of a delivery, in the formats and spellings that the table's source uses."""

import csv
import datetime as dt
import gzip
import io
import json
from decimal import Decimal

import pyarrow
import pyarrow.parquet


def spelled(schema, value):
    if isinstance(value, Decimal):
        return f"{value:f}".replace(".", "," if schema.is_european else ".")
    if isinstance(value, dt.datetime):
        date = value.strftime("%d.%m.%Y" if schema.is_european else "%Y-%m-%d")
        return date if value.time() == dt.time() else f"{date} {value.time()}"
    return "n/a" if value is None and schema.is_european else value


def encoded(schema, suffix, header, rows):
    """`header` is as File has it."""
    names = list(header.values())
    cells = [[spelled(schema, getattr(row, column)) for column in header] for row in rows]
    records = [dict(zip(names, row, strict=True)) for row in cells]
    if suffix == "jsonl":
        return "".join(json.dumps(record) + "\n" for record in records).encode()
    if suffix == "parquet":
        texts = pyarrow.schema([(name, pyarrow.string()) for name in names])
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records, texts), out := io.BytesIO())
        return out.getvalue()
    delimiter = "\t" if suffix == "tsv" else ";" if schema.is_european else ","
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([names, *cells])
    content = text.getvalue().encode("windows-1252" if schema.is_european else "utf-8")
    return gzip.compress(content, mtime=0) if suffix == "csv.gz" else content
