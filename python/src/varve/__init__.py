"""A bitemporal, governed history of the files in a data lake.

    project = varve.open("path")
    project.put(frame, "acme/bonds", date="2024-03-04")
    report = project.run()
    project.sql("FROM acme.bonds WHERE isin = $1", ["XS1"], valid_time="2024-03-04").to_polars()

Each call runs the `varve` program. Its warnings go to the logger named "varve".
"""

from varve._program import Error
from varve._project import Project, open
from varve._reports import (
    PulledFile,
    PullReport,
    PutReport,
    Refreshed,
    Refusal,
    RunReport,
    TablePull,
    TableReport,
)
from varve._result import Result

__all__ = [
    "Error",
    "Project",
    "PullReport",
    "PulledFile",
    "PutReport",
    "Refreshed",
    "Refusal",
    "Result",
    "RunReport",
    "TablePull",
    "TableReport",
    "open",
]
