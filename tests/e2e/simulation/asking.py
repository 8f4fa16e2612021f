"""Looking into the project, and comparing what is found."""

import json
import re
from collections import Counter

import pyarrow.parquet


def same(found, expected, what):
    found, expected = Counter(found), Counter(expected)
    assert found == expected, f"{what}:\n  extra {found - expected}\n  missing {expected - found}"


def ask(world, queries, *options):
    """Runs many queries in one process. Gives each one's rows, with their values as text."""
    union = " UNION ALL ".join(
        f"SELECT {i} AS i, to_json(r)::text AS r FROM (SELECT COLUMNS(*)::text FROM ({query})) r"
        for i, query in enumerate(queries.values())
    )
    answers = {name: [] for name in queries}
    for i, row in world.project.sql(union, *options):
        answers[list(queries)[i]].append(json.loads(row))
    return answers


def markers_in(world, path):
    """Data files never change, so each is decoded once."""
    if path.suffix != ".parquet" or "_varve" in path.parts:
        return set(re.findall(r"secret-\d+-", path.read_text("latin-1")))
    known = str(path) if "checkpoint" in path.name else path.name
    if known not in world.markers_in:
        text = str(pyarrow.parquet.ParquetFile(path).read(use_threads=False).to_pydict())
        world.markers_in[known] = set(re.findall(r"secret-\d+-", text))
    return world.markers_in[known]
