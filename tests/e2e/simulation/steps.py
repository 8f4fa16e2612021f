"""The things that happen to a table. Each does the same to the project and to the model."""

import datetime as dt
import json
import re
import shutil
from decimal import Decimal

import deltalake
from sources import export

from simulation.asking import ask
from simulation.downstream import VIEWS, queries_at_a_mark, without_key
from simulation.files import encoded
from simulation.model import FAR_AHEAD, File, day
from simulation.schema import (
    ALL_GONE,
    DERIVATIONS,
    KEPT,
    WIDER,
    Row,
    holds,
    instant,
    marker,
    parsed,
    shown,
)
from simulation.world import Grant

STEPS = {}
DAYS = [day(n) for n in range(1, 7)]
KEYS = {"": [1, 2, 3], ".20200101010000": [4, 5], ".20200101020000": [6]}  # By part.
TEAMS = ["red", "red", "red", "red", "blé", 'x,"y";\nz', None, "gone", "test"]
AMOUNTS = [Decimal("1.5")] * 5 + [Decimal("-20.25"), None]


def step(weight):
    def register(function):
        STEPS[function] = weight
        return function

    return register


def random_row(world, key, extra):
    """Values repeat often, so that versions last, merge and split."""
    rng, schema = world.rng, world.schema
    seen, n = day(1), 1
    if schema.sequenced:
        n = rng.randint(8, 12)
    if schema.timed:
        hours = rng.choice([0, 0, 6, 18]) if schema.columns["seen"].type == "timestamp" else 0
        seen, n = rng.choice(DAYS) + dt.timedelta(hours=hours), rng.randint(8, 12)
    amount = rng.choice(AMOUNTS)
    if len(schema.columns["amount"].types) > 1 and rng.random() < 0.2:
        amount = Decimal("1.5001")
    secret = marker(key) + rng.choice("aaaaab")
    row = Row(Decimal(key), rng.choice(TEAMS), secret, amount, seen, Decimal(n), extra)
    usual = row._replace(team="red", secret=marker(key) + "a", amount=AMOUNTS[0])
    return usual if rng.random() < 0.4 else row


def as_a_feed_has_them(world, rows):
    """Some rows keep values or have no time, and a truncate may stand among them."""
    rng, schema = world.rng, world.schema

    def thinned(row):
        kept = [c for c in ("team", "secret", "amount") if rng.random() < 0.3]
        row = row._replace(**dict.fromkeys(kept, KEPT)) if schema.has_placeholders else row
        return row._replace(seen=None) if schema.takes_null_time and rng.random() < 0.3 else row

    rows = [thinned(row) for row in rows]
    if schema.truncates and rows and rng.random() < 0.15:
        truncate = random_row(world, 0, None)._replace(id=None, team=ALL_GONE, secret=None)
        rows.insert(rng.randint(0, len(rows)), truncate)
    return rows


def spoiled(world, rows):
    """With a record that may be bad. One that is too fine turns good once its column is widened."""
    row = random_row(world, world.rng.choice([1, 4, 7]), None)
    bad = [
        row,
        row._replace(id=None, secret=None),
        row._replace(id=Decimal(8), secret=marker(8), amount=marker(8) + "bad"),
        row._replace(id=Decimal(7), secret=marker(7), amount=Decimal("0.0625")),
    ]
    if world.schema.max_bad_records and world.rng.random() < 0.75:
        first, *others = rows
        return [
            first,
            *(r._replace(amount="bad") if world.rng.random() < 0.6 else r for r in others),
        ]
    return [*rows, world.rng.choice(bad)]


def random_content(world, keys, *, clean=False):
    """A header and rows. A late file may have the names that the columns once had."""
    rng, schema = world.rng, world.schema
    extra = "x" if schema.evolves and rng.random() < 0.25 else None
    columns = rng.sample(list(Row._fields[: 7 if extra else 6]), 7 if extra else 6)
    header = {c: rng.choice([schema.name(c)] * 3 + schema.columns[c].aliases) for c in columns}
    # JSON Lines with no good record would have no columns either.
    needs_a_row = schema.converts or schema.is_debezium or schema.max_bad_records > 0
    keys = [key for key in keys if rng.random() < 0.8] or keys[:needs_a_row]
    may_repeat = schema.timed or schema.sequenced or schema.in_file_order
    keys += rng.choices(keys, k=2) if keys and may_repeat else []
    rows = [random_row(world, key, extra) for key in rng.sample(keys, len(keys))]
    rows = as_a_feed_has_them(world, rows)
    rows += rows[:1] if schema.takes_repeats and rng.random() < 0.4 else []
    is_spoiled = not clean and rng.random() < (0.5 if schema.max_bad_records else 0.15)
    return header, spoiled(world, rows) if is_spoiled else rows


def write_file(world, file):
    path = world.site / "lake" / file.key
    path.parent.mkdir(parents=True, exist_ok=True)
    suffix = re.sub(r".*\d\.", "", path.name)
    path.write_bytes(encoded(world.schema, suffix, file.header, file.rows))
    world.model.add(file)
    world.log.append(f"{file.key}: {[tuple(map(str, row)) for row in file.rows]}")


def add_version(world, on, part, version):
    table, time = part
    header, rows = random_content(world, KEYS[time])
    suffix = world.rng.choice(world.schema.formats) if rows else "csv"
    key = f"s/{on:%Y/%m/%d}/{table}.{version}{time}.{suffix}"
    write_file(world, File(key, on, part, version, header, rows))


def add_file(world, on):
    rng, files = world.rng, world.model.files.values()
    table = next((f.part[0] for f in files if f.day == on), world.schema.table)
    part, version = rng.choice(["", *KEYS]), rng.choice([0, 0, 1, 2, 10])
    if all((f.day, f.part, f.version) != (on, (table, part), version) for f in files):
        add_version(world, on, (table, part), version)


def is_loaded(world):
    """Whether the table has columns. Steps that name them wait for that."""
    return bool(world.model.loaded)


@step(5)
def deliver(world):
    """New days, late ones, further parts and corrections are all just more files."""
    for _ in range(world.rng.randint(2, 6)):
        add_file(world, world.rng.choice(DAYS))
    world.run()


def delivered(world):
    """The authoritative files that the source sent, as against those that Varve landed."""
    files = [f for on in DAYS for f in world.model.authoritative(on) if f.part[1] in KEYS]
    return sorted(files, key=lambda file: file.key)


@step(3)
def correct(world):
    """The next version of a part. One of a withdrawn day brings the whole day back."""
    files = delivered(world)
    files += [file for file in files if file.day in world.model.withdrawn] * 5
    if not files:
        return False
    old = world.rng.choice(files)
    add_version(world, old.day, old.part, old.version + world.rng.choice([1, 9]))
    world.run()


@step(2)
def pull(world):
    """An export is new or has changed. Earlier ones add nothing, whatever became of their days."""
    on, model = world.rng.choice(DAYS), world.model
    header, rows = random_content(world, KEYS[""])
    earlier = [file for file in model.every_file if file.day == on]
    if not rows or any(file.rows == rows for file in earlier):
        return False
    table = earlier[0].part[0] if earlier else world.schema.table
    suffix = world.rng.choice(world.schema.formats)
    for old in world.folder.glob(f"exports/t_{on:%Y%m%d}.*"):
        old.unlink()
    content = encoded(world.schema, suffix, header, rows)
    export(world.folder / f"exports/t_{on:%Y%m%d}.{suffix}", content)
    version = max((file.version + 1 for file in earlier if file.part[1] == ""), default=0)
    key, lake = f"s/{on:%Y/%m/%d}/{table}.{version}.{suffix}", world.site / "lake"
    before = set(lake.rglob("*.*"))
    world.disturbed("pull")
    assert set(lake.rglob("*.*")) - before == {lake / key} and (lake / key).read_bytes() == content
    model.add(File(key, on, (table, ""), version, header, rows))
    world.log.append(f"{key}: {[tuple(map(str, row)) for row in rows]}")
    world.run()
    world.next_steps = [archive, withdraw, lose_the_primary, rename_table, pull]


@step(0.5)
def deliver_far_ahead(world):
    add_file(world, FAR_AHEAD)
    world.run()


@step(1)
def overwrite(world):
    files = [file for file in delivered(world) if (world.site / "lake" / file.key).exists()]
    if not files:
        return False
    old = world.rng.choice(files)
    header, rows = random_content(world, KEYS[old.part[1]])
    earlier = [f.rows for f in world.model.every_file if f.key == old.key]
    if not rows or rows in earlier:
        return False
    write_file(world, File(old.key, old.day, old.part, old.version, header, rows))
    world.run()


@step(1)
def accept(world):
    days = sorted({*world.refusals, *world.model.withdrawn})
    if not days:
        return False
    world.run(accept=world.rng.choice(days))


def write_twin(world, on):
    """Gives the key of a new file that doubles one of the day. The model never learns of it."""
    lake = world.site / "lake"
    twins = [
        (re.sub(r"(?<=\d\.)\D+$", suffix, file.key), suffix, file)
        for file in delivered(world)
        for suffix in world.schema.formats
        if file.day == on and file.rows and (lake / file.key).exists()
    ]
    twins = [twin for twin in twins if twin[0] not in world.model.files]
    if not twins:
        return None
    key, suffix, file = world.rng.choice(twins)
    (lake / key).write_bytes(encoded(world.schema, suffix, file.header, file.rows))
    world.log.append(f"{key} is a twin of {file.key}, until the day is withdrawn")
    return key


@step(2.5)
def withdraw(world):
    model = world.model
    days = [on for on in model.days() if model.loaded.keys() - {on}]
    if not days:
        return False
    # A belief that must cite another day goes without its record if that day cannot be read.
    loaded = [file for files in model.loaded.values() for file in files]
    for file in loaded:
        reads_alike = model.read(file) == (model.loaded[file.day][file], set())
        world.may_lack_records |= model.files[file.key] is not file or not reads_alike
    on = world.rng.choice(days)
    twin = write_twin(world, on) if world.rng.random() < 0.4 else None
    world.run(withdraw=on, rebuild=world.rng.random() < 0.15)
    if twin:
        for site in filter(None, [world.site, world.replica]):
            (site / "lake" / twin).unlink(missing_ok=True)
        world.run()


@step(1)
def rebuild(world):
    world.run(rebuild=True)


def alter(world, change):
    """A change of settings that the next run takes, with or without a delivery."""
    world.configure(change)
    if world.rng.random() < 0.5:
        add_file(world, world.rng.choice(DAYS))
    world.run()


@step(2)
def rename_column(world):
    if not is_loaded(world):
        return False
    key = world.rng.choice(["id", "team", "team", "secret", "secret", "amount", "seen", "n"])
    if world.schema.is_debezium and key in world.schema.hidden:
        return False
    column = world.schema.columns[key]
    column.aliases.append(column.name)
    column.names.append(f"{key}_{len(column.names)}")
    alter(world, f"{key} is renamed to {column.name}")
    world.next_steps = [take_out_or_put_back_aliases, change_the_grant]


@step(1.5)
def take_out_or_put_back_aliases(world):
    renamed = [column for column in world.schema.columns.values() if len(column.names) > 1]
    if not renamed:
        return False
    for column in renamed:
        column.aliases = [] if column.aliases else column.names[:-1]
    alter(world, f"the aliases are {[column.aliases for column in renamed]}")
    world.next_steps = [change_the_grant, rebuild, erase]


@step(2)
def widen(world):
    key = world.rng.choice(["id", "amount", "seen", "n"])
    column = world.schema.columns[key]
    if not is_loaded(world) or column.type not in WIDER:
        return False
    column.types.append(WIDER[column.type])
    alter(world, f"{key} is widened to {column.type}")


@step(1.5)
def change_a_derivation(world):
    """The new `from` gives the same keys, but only a rebuild can know that."""
    schema = world.schema
    if not schema.derivation or not is_loaded(world):
        return False
    old, [schema.derivation] = schema.derivation, set(DERIVATIONS) - {schema.derivation}
    world.configure(f"the key is from {schema.derivation}")
    assert "changed-meaning" in world.varve("run", status=2).stderr
    world.run(rebuild=True)
    if world.varve("check", status=None).returncode == 2:
        schema.derivation = old
        world.configure("the rebuild was refused, so the key is made as before")


@step(1)
def rename_table(world):
    if not is_loaded(world):
        return False
    world.schema.tables.append(f"t{len(world.schema.tables)}")
    world.saved_caches = None
    alter(world, f"the table is renamed to {world.schema.table}")


def erasure(world, key):
    return "erase", world.name, "--key", f"{world.schema.name('id')}={key}", "--reason", "asked"


@step(2)
def erase(world):
    if not is_loaded(world):
        return False
    key = Decimal(world.rng.choice([1, 1, 2, 4, 8]))
    receipt = json.loads(world.disturbed(*erasure(world, key), "--json").stdout)
    world.model.erase(key)
    world.saved_caches = None
    for commit in world.commits.values():
        commit.erase(key)
    for _, answers in world.marks.values():
        answers |= {query: without_key(world, rows, key) for query, rows in answers.items()}
    world.is_refreshed = (world.folder / "published").exists()
    for file in world.model.files.values():
        if any(row.id == key for row in file.rows):
            assert any(url.endswith(file.key) for url in receipt["raw_files"]), (file.key, receipt)


@step(1.5)
def lift(world):
    if not world.model.erased:
        return False
    key = world.rng.choice(sorted(world.model.erased))
    world.varve(*erasure(world, key), "--lift")
    world.model.erased.remove(key)


@step(1)
def compact(world):
    world.disturbed("compact", *world.rng.choice([[], ["--grace", "0s"]]))


@step(1.5)
def retain(world):
    """The horizon falls at about noon, when nothing happens, and only ever moves on."""
    horizon = world.rng.choice(DAYS[1:5]) + dt.timedelta(hours=12)
    # A guard cannot see what retention has dropped.
    if not is_loaded(world) or horizon < (world.horizon or horizon) or world.schema.has_guard:
        return False
    now = dt.datetime.now(dt.UTC).replace(tzinfo=None)
    world.horizon, world.schema.retain_hours = horizon, (now - horizon) // dt.timedelta(hours=1)
    world.configure(f"retention drops what ended by {horizon}")
    world.disturbed("compact")
    world.next_steps = [correct, withdraw, deliver]


@step(1.5)
def archive(world):
    place = world.folder / f"archive-{len(world.log)}"
    world.disturbed("archive", "--before", world.rng.choice(DAYS).date(), "--to", place)
    world.next_steps = [correct, withdraw, rebuild]


def landed_by(world, command):
    """Runs it, and gives the key and the records of each file that it puts in the lake."""
    lake = world.site / "lake"
    before = set(lake.rglob("*.jsonl"))
    done = world.varve(*command, status=None)
    new = sorted(set(lake.rglob("*.jsonl")) - before)
    records = [[json.loads(line, parse_float=str) for line in path.open()] for path in new]
    return done, [(str(path.relative_to(lake)), rs) for path, rs in zip(new, records, strict=True)]


def add_landed(world, key, header, rows, writes=()):
    on = dt.datetime.strptime(key[2:12], "%Y/%m/%d")
    part = (world.schema.table, "landed " + key.split(".")[-2])
    world.model.add(File(key, on, part, 0, header, rows, list(writes)))


@step(2.5)
def write_by_sql(world):
    """The time and the sequence are Varve's to choose; every other value is held to the model's."""
    rng, schema, model = world.rng, world.schema, world.model
    if schema.mode != "changes" or not is_loaded(world):
        return False
    key, name, table = rng.choice([1, 2, 4, 9]), schema.name, f"s.{schema.table}"
    old = next((v.row for v in model.history() if v.row.id == key and not v.end), None)
    verb = rng.choice(["INSERT", "UPDATE", "DELETE"]) if old else "INSERT"
    row = random_row(world, key, None)._replace(team="blé") if verb == "INSERT" else old
    statement = f"DELETE FROM {table} WHERE {name('id')} = {key}"
    if verb == "INSERT":
        cells = {
            name(c): shown(schema.columns[c].type, getattr(row, c)) for c in schema.shown_columns
        }
        values = ", ".join("NULL" if v is None else f"'{v}'" for v in cells.values())
        statement = f"INSERT INTO {table} ({', '.join(cells)}) VALUES ({values})"
    elif verb == "UPDATE":
        row = old._replace(amount=Decimal("7.25"))
        statement = f"UPDATE {table} SET {name('amount')} = 7.25 WHERE {name('id')} = {key}"

    today = [on for on in model.days() if DAYS[-1] < on < FAR_AHEAD]
    if any(set(model.loaded.get(on, ())) != model.authoritative(on) for on in today):
        return False  # The write would load that day as well.
    done, landed = landed_by(world, ["sql", statement])
    if schema.has_guard and "the guard 'g' is false" in done.stderr:
        assert done.returncode == 2 and not landed, done.stderr
        return None
    if Decimal(key) in model.erased:
        assert done.returncode == 2 and "erased" in done.stderr and not landed, done.stderr
        return None
    if "its changes may build on" in done.stderr:
        assert schema.looks_back and schema.timed and row.seen <= model.horizon and not landed
        return None
    assert done.returncode == 0, done.stderr
    [(file, [record])] = landed
    header = {c: name(c) for c in Row._fields if name(c) in record}
    chosen = [c for c in ("seen", "n") if c not in schema.hidden]
    row = schema.without_hidden(
        row._replace(**{c: parsed(c, str(record[name(c)])) for c in chosen})
    )
    add_landed(world, file, header, [row], [(instant(record["_origin_time"]), verb == "DELETE")])
    assert not model.run(only=model.files[file].day)


def run_dataset(world, name, on):
    """Gives the files that it lands."""
    dataset = {
        "datasetName": name,
        "readConnector": {"connectorDestination": "LOCAL", "directory": "."},
        "writeConnector": {"connectorDestination": "LAKE", "table": world.name, "date": f"{on:%F}"},
        "manifestFile": {"fileContents": "\n".join(world.datasets[name])},
    }
    (world.folder / f"{name}.json").write_text(json.dumps(dataset))
    done, landed = landed_by(world, ["ingest", f"{name}.json"])
    assert done.returncode in (0, 1), done.stderr
    return landed


@step(1.5)
def ingest(world):
    """A dataset is new, or gets one more line."""
    rng, schema = world.rng, world.schema
    header, rows = random_content(world, [11, 12, 13], clean=True)
    rows = [
        r
        for r in rows
        if r.team != "test" and (r.amount == KEPT or holds("decimal(6,2)", r.amount))
    ]
    if all(row.team == ALL_GONE for row in rows) or not is_loaded(world):
        return False
    name, on = rng.choice([f"d{len(world.log)}", *world.datasets]), rng.choice(DAYS)
    source = world.folder / f"line{len(world.log)}.{rng.choice(schema.formats)}"
    source.write_bytes(encoded(schema, source.name.split(".", 1)[1], header, rows))
    world.datasets.setdefault(name, []).append(source.name)
    landed = run_dataset(world, name, on)
    assert [len(records) <= len(rows) for _, records in landed] == [True], landed
    world.log.append(f"{landed[0][0]}: {[tuple(map(str, row)) for row in rows]}")
    add_landed(world, landed[0][0], header, rows)
    world.run()
    world.next_steps = [lose_the_primary]


@step(1.5)
def lose_the_primary(world):
    """It is restored from the replica, or the replica takes its place."""
    if not world.replica or not is_loaded(world):
        return False
    world.disturbed("replicate")
    world.endpoint.close()
    world.forget_caches()
    shutil.rmtree(world.site / "history")
    world.alerts.unlink(missing_ok=True)
    if world.rng.random() < 0.5:
        shutil.rmtree(world.site / "lake")
        (world.site / "lake").mkdir()
        world.disturbed("replicate", "--restore-from", world.replica)
    else:
        world.site, world.replica = world.replica, world.folder / f"site-{len(world.log)}"
        world.configure("the replica is promoted")
        world.varve("replicate")
    for name in world.datasets:
        assert run_dataset(world, name, DAYS[0]) == [], "a dataset has landed its records again"
    world.run()
    world.next_steps = [ingest] if world.datasets else []


@step(2)
def change_the_grant(world):
    """It may name a column by any name that the column has had."""
    rng, columns = world.rng, world.schema.columns
    if not is_loaded(world):
        return False
    masks = {"secret": rng.choice(["null", "hash", "last4"])} if rng.random() < 0.9 else {}
    masks |= {"amount": "hash"} if rng.random() < 0.3 else {}
    hidden = rng.choice([None, None, "seen", "n"])
    names = {key: rng.choice(columns[key].names) for key in world.schema.shown_columns}
    world.grant = Grant(names, rng.choice([None, "red", "blé"]), masks, hidden)
    world.configure(f"ana's grant is {world.grant}")


@step(1.5)
def spoil_the_caches(world):
    """They are lost, damaged, or those of an earlier time."""
    caches, saved = world.history / "_varve", world.saved_caches
    world.saved_caches = {path.name: path.read_bytes() for path in caches.glob("*")}
    world.forget_caches()
    harm = world.rng.choice(["lost", "damaged", "stale"])
    world.log.append(f"the caches are {harm}")
    damaged = {name: content[:-9] + b"damaged!!" for name, content in world.saved_caches.items()}
    for name, content in {"lost": {}, "damaged": damaged, "stale": saved or {}}[harm].items():
        caches.mkdir(exist_ok=True)
        (caches / name).write_bytes(content)
    deliver(world)


@step(0.7)
def share_the_settings(world):
    """They are split into included files, with places from the environment, or joined again."""
    world.is_shared = not world.is_shared
    world.configure(f"the settings are {'shared' if world.is_shared else 'in one file'}")
    deliver(world)


@step(2)
def mark(world):
    if not is_loaded(world) or len(world.marks) == 2:
        return False
    name = f"{len(world.log)}: it's ../é"
    at = world.rng.choice([[], ["--valid-time", world.rng.choice(DAYS).date()]])
    expected = ask(world, queries_at_a_mark(world, -1, f"s.{world.schema.table}"), *at)
    world.varve("mark", name, *at)
    world.marks[name] = len(world.schema.tables) - 1, expected
    world.edition += 1
    world.configure("the view is edited")
    world.next_steps = [correct, retain, rename_table, rename_column, lose_the_primary, erase]


@step(1)
def trouble_the_published_table(world):
    """It is out of reach for a run, is given another view, or another engine writes to it."""
    place, aside = world.folder / "published", world.folder / "aside"
    if not place.exists():
        return False
    trouble = world.rng.choice(["down", "view", "compacted", "emptied"])
    world.log.append(f"the published table's trouble is: {trouble}")
    if trouble == "down":
        place.rename(aside)
        place.write_text("no folder")
        world.is_place_down = True
        deliver(world)
        world.is_place_down = False
        place.unlink()
        aside.rename(place)
        world.next_steps = [erase, deliver]
        return None
    if trouble == "view":
        world.published_view = world.rng.choice(list(VIEWS))
        world.configure()
    else:
        table = deltalake.DeltaTable(place)
        table.optimize.compact() if trouble == "compacted" else table.delete()
    world.run()
