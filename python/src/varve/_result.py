"""A query's rows, for whichever library the caller has."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from varve._frames import library

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow


class Result:
    """The rows of a query that has finished. They are in memory, and can be read many times."""

    def __init__(self, stream: bytes) -> None:
        self._stream = stream

    def to_arrow(self) -> "pyarrow.Table":
        return library("pyarrow").ipc.open_stream(self._stream).read_all()

    def to_polars(self) -> "polars.DataFrame":
        return library("polars").read_ipc_stream(self._stream)

    def to_pandas(self) -> "pandas.DataFrame":
        """The columns have Arrow's types, since NumPy's would round integers that have a NULL."""
        return self.to_arrow().to_pandas(types_mapper=library("pandas").ArrowDtype)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        has_polars_alone = find_spec("polars") and not find_spec("pyarrow")
        rows = self.to_polars() if has_polars_alone else self.to_arrow()
        return rows.__arrow_c_stream__(requested_schema)
