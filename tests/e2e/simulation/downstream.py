"""Those who use the table: a consumer of its feed, its marks, and its published copies."""

from collections import Counter

import deltalake

from simulation.asking import ask, markers_in, same
from simulation.schema import marker, parsed

VIEWS = {"history": "__history", "current": "", "audit": "__audit"}


def frozen(records, *left_out):
    return [frozenset(cell for cell in one.items() if cell[0] not in left_out) for one in records]


class Consumer:
    """It holds rows as the feed spelled them, and starts again only when it is told to."""

    def __init__(self):
        self.rows, self.last, self.resets = Counter(), "-infinity", []

    def queries(self, table):
        return {
            "resets": "FROM varve.resets SELECT system_time, cause",
            "all changes": f"FROM {table}__changes",
            "new changes": f"FROM {table}__changes WHERE _system_time > '{self.last}'",
        }

    def check(self, answers):
        changes = answers["new changes"]
        if Counter(frozen(answers["resets"])) != Counter(self.resets):
            self.rows, self.resets = Counter(), frozen(answers["resets"])
            changes = answers["all changes"]
        for change in sorted(changes, key=lambda c: (c["_system_time"], c["_change"] == "assert")):
            [row] = frozen([change], "_system_time", "_change")
            self.rows[row] += {"assert": 1, "retract": -1}[change["_change"]]
            assert self.rows[row] >= 0, f"{change} retracts what was never asserted"
            self.last = change["_system_time"]
        same(self.rows.elements(), frozen(answers["history"], "_file", "_record"), "the consumer")


def queries_at_a_mark(world, since, table, clause=""):
    """`since` says which of its names the table had at the mark."""
    names = [table + suffix for suffix in [*VIEWS.values(), "__changes"]]
    if world.schema.mode != "append":
        names.append(f"vault.hub_s_{world.schema.tables[since]}")
    return dict(enumerate(f"FROM {name} {clause}" for name in [*names, "r.v"]))


def without_key(world, records, key):
    def is_of_it(record):
        cells = {world.schema.column_called(name): text for name, text in record.items()}
        return parsed("id", cells["id"]) == key

    return [record for record in records if not is_of_it(record)]


def check_marks(world):
    """Each is asked by any name that the table has had since, in either of the two ways."""
    for name, (since, expected) in world.marks.items():
        table = "s." + world.rng.choice([world.schema.tables[since], world.schema.table])
        if world.rng.random() < 0.5:
            found = ask(world, queries_at_a_mark(world, since, table), "--at", name)
        else:
            found = ask(
                world,
                queries_at_a_mark(
                    world, since, table, "FOR MARK '" + name.replace("'", "''") + "'"
                ),
            )
        for query, records in found.items():
            same(frozen(records), frozen(expected[query]), f"query {query} at the mark {name}")


def published_query(world):
    place = world.folder / "published"
    if not (place / "_delta_log").is_dir():
        return {}
    return {"published": f"FROM read_parquet({deltalake.DeltaTable(place).file_uris()})"}


def check_published(world, answers):
    """It has the table's rows after a run, and until the next it stays as it was."""
    if not world.published_view:
        return
    view = {"current": "now"}.get(world.published_view, world.published_view)
    found = frozen(answers.get("published", []))
    if world.is_refreshed or Counter(found) != Counter(world.last_published):
        same(found, frozen(answers[view]), f"the published {view}")
    world.last_published = found
    erased = {marker(key) for key in world.model.erased}
    for path in (world.folder / "published").rglob("*") if erased else ():
        assert path.is_dir() or not erased & markers_in(world, path), f"{path}: {erased}"
