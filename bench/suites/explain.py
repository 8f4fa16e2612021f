"""One entity's life, on the default backfill."""

import json

from harness import Bench, varve


def run(bench: Bench) -> None:
    project = bench.history()
    key = f"id={bench.rows // 2}"
    why = bench.median(lambda: varve(project, "why", "desk/bonds", "--key", key, "--json"))
    if not json.loads(why.out)["changes"]:
        raise SystemExit(f"why found nothing for {key}")
    idle = bench.median(lambda: varve(project, "sql", "SELECT 1"))
    bench.cost("why, times SELECT 1", why, idle, most=3)
