"""Seeded random arrivals against the naive model: order does not matter, and the past stays."""

import gzip
import json
import random
import shutil

import pytest
import spark_stand_in
from model import Model
from project import csv_text, day

COLUMNS = ["id", "v", "at", "n"]
SHOWN = "id, v, \"at\" - DATE '2019-12-31' AS d, n"
PARTS = {"": "abcd", ".20200101010000": "efg", ".20200101020000": "hi"}
VALUES = ["1", "1", "1", "2", None, 'x,"y"\nz', "gone"]
SETTINGS = {
    ("snapshot", False): 'key = ["id"]\nmax_deleted = 1.0',
    ("changes", False): 'key = ["id"]\ndeleted = "v = \'gone\'"',
    ("changes", True): 'key = ["id"]\ndeleted = "v = \'gone\'"\ntime = "at"\nsequence = "n"',
    ("append", False): "",
    ("append", True): 'time = "at"',
}


def random_rows(rng, part, timed):
    keys = [key for key in PARTS[part] if rng.random() < 0.75]
    if timed:
        keys += rng.choices(PARTS[part], k=2)
    if rng.random() < 0.08:
        keys.append(rng.choice(["a", "e", None]))
    rng.shuffle(keys)
    when = (lambda: (rng.randint(1, 6), rng.randint(8, 12))) if timed else lambda: (1, 1)
    return [(key, rng.choice(VALUES), *when()) for key in keys]


def encode(rng, rows):
    """Returns a suffix and the file's content."""
    rows = [(id, v, day(at), n) for id, v, at, n in rows]
    spelling = rng.choice(["csv", "csv", "reversed", "csv.gz", "jsonl"])
    if spelling == "jsonl":
        return spelling, "".join(
            json.dumps(dict(zip(COLUMNS, r, strict=True))) + "\n" for r in rows
        )
    if spelling == "reversed":
        return "csv", csv_text(COLUMNS[::-1], [row[::-1] for row in rows])
    text = csv_text(COLUMNS, rows)
    return spelling, gzip.compress(text.encode()) if spelling == "csv.gz" else text


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "mode, timed, split", [*((*key, False) for key in SETTINGS), ("snapshot", False, True)]
)
def test_random_arrivals_match_the_model(p, mode, timed, split, seed):
    engine = spark_stand_in.install(p) if split else []
    rng = random.Random(f"{mode} {timed} {seed}")
    types = 'columns = { at = "date", n = "bigint" }'
    p.configure(f'mode = "{mode}"\n{types}\n{SETTINGS[mode, timed]}')
    model = Model(mode, timed)
    p.deliver(4, "id,v,at,n\na,1,2020-01-01,1\n")
    model.files[4, "", 0] = [("a", "1", 1, 1)]
    p.run(status=model.run())
    answers = []

    for step in range(16):
        for _ in range(rng.randint(1, 4)):
            n, part, version = rng.randint(1, 7), rng.choice(list(PARTS)), rng.choice([0, 1, 2, 10])
            if (n, part, version) not in model.files:
                rows = model.files[n, part, version] = random_rows(rng, part, timed)
                suffix, content = encode(rng, rows)
                p.deliver(n, content, f"t.{version}{part}.{suffix}")
        if rng.random() < 0.2:
            shutil.rmtree(p.folder / "history/s/t/_varve", ignore_errors=True)
        if rng.random() < 0.15:
            p.run("--withdraw", f"s/t@{day(n)}", *engine, status=model.run(withdraw=n))
        elif rng.random() < 0.1:
            p.varve("rebuild", status=model.run())
        else:
            p.run(*engine, status=model.run())
        assert p.history(SHOWN) == model.history(), f"after step {step}"
        if step % 4 == 0:
            answers.append((p.last_commit(), model.history()))

    for system_time, answer in answers:
        assert p.history(SHOWN, "--system-time", system_time) == answer, system_time
