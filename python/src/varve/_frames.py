"""Frames go into the lake as Parquet, written by the library that they come from."""

import importlib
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


def write_parquet(frame: Any, path: Path) -> None:
    if _comes_from(frame, "polars") and hasattr(frame, "lazy"):
        frame.lazy().collect().write_parquet(path)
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
    with library("pyarrow.parquet").ParquetWriter(path, batches.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
