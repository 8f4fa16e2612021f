"""One entity's life, on the default backfill."""

import json

from harness import Bench, scalar, varve

# Each version can be in another row group, so the entity with the most is the slowest.
BUSIEST = "SELECT id FROM desk.bonds__history GROUP BY id ORDER BY count(*) DESC, id LIMIT 1"


def run(bench: Bench) -> None:
    project = bench.history()
    key = f"id={scalar(project, BUSIEST)}"
    why = bench.median(lambda: varve(project, "why", "desk/bonds", "--key", key, "--json"))
    if not json.loads(why.out)["changes"]:
        raise SystemExit(f"why found nothing for {key}")
    idle = bench.median(lambda: varve(project, "sql", "SELECT 1"))
    bench.cost("why, times SELECT 1", why, idle, most=3)
