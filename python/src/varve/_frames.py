"""Frames go into the lake as Parquet, written by the library that they come from."""

import importlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from varve._program import Error


def library(name: str) -> Any:
    """Imports one of the optional libraries."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as missing:
        package = name.partition(".")[0]
        raise Error("no-library", f"this needs {package}", f"pip install {package}") from missing


def _comes_from(frame: object, package: str) -> bool:
    return any(kind.__module__.partition(".")[0] == package for kind in type(frame).__mro__)


def _from_pandas(frame: Any) -> Any:
    """A level of the index is a column if it has a name, and otherwise only a row's position."""
    levels = [name for name in frame.index.names if name and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    table = library("pyarrow").Table.from_pandas(frame, preserve_index=False)
    return table.replace_schema_metadata()


def _has_unit(kind: Any) -> bool:
    """Parquet keeps a duration or a period of pandas as a bare number, whose unit would be lost."""
    if str(kind).lower().startswith(("duration", "extension<pandas.period")):
        return True
    if _comes_from(kind, "polars"):
        inner = [field.dtype for field in getattr(kind, "fields", [])]
        inner += [kind.inner] if hasattr(kind, "inner") else []
    else:
        inner = [kind.field(i).type for i in range(kind.num_fields)]
    return any(map(_has_unit, inner))


def _check_types(columns: Iterable[tuple[str, Any]]) -> None:
    for name, kind in columns:
        if _has_unit(kind):
            raise Error(
                "bad-argument",
                f"the column {name!r} is a {kind}, for which Varve has no type",
                "convert it to a number of seconds, a date or text",
            )


def write_parquet(frame: Any, path: Path) -> None:
    if _comes_from(frame, "polars") and hasattr(frame, "lazy"):
        frame = frame.lazy().collect()
        _check_types(frame.schema.items())
        frame.write_parquet(path)
        return
    if _comes_from(frame, "pandas") and hasattr(frame, "columns"):
        frame = _from_pandas(frame)
    if not hasattr(frame, "__arrow_c_stream__"):
        raise Error(
            "bad-argument",
            f"a {type(frame).__name__} is neither a path nor a frame",
            "give a frame of Polars or pandas, or any object that has __arrow_c_stream__",
        )
    batches = library("pyarrow").RecordBatchReader.from_stream(frame)
    _check_types((field.name, field.type) for field in batches.schema)
    with library("pyarrow.parquet").ParquetWriter(path, batches.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
