"""`varve init --from`: from the names in a folder of exports to tables and their patterns."""

import datetime as dt
import gzip
import hashlib
import json

import pytest
import tomllib
from sources import export, lake_files

DAYS = [dt.date(2024, 2, 28), dt.date(2024, 3, 4), dt.date(2024, 3, 14)]


def init(p, paths, folder="exports"):
    """Returns each table's `name`, and what was said."""
    (p.folder / "varve.toml").unlink()
    p.lake.rmdir()
    for n, path in enumerate(paths):
        rows = f"id,v\nK1,{n}\nK2,9\nK3,9\n".encode()
        export(p.folder / folder / path, gzip.compress(rows) if path.endswith(".gz") else rows)
    said = p.varve("init", "--from", folder).stderr
    tables = tomllib.loads((p.folder / "varve.toml").read_text())["tables"]
    return {name: table["pull"]["name"] for name, table in tables.items()}, said


def landed_days(p):
    p.varve("pull")
    return [dt.date(*map(int, name.split("/")[1:4])) for name in lake_files(p)]


@pytest.mark.parametrize(
    "spelling, pattern",
    [
        ("PX_%Y%m%d.csv", None),
        ("px-%Y-%m-%d.csv", None),
        ("%Y_%m_%d px.CSV", None),
        ("px %d-%m-%Y.csv", None),
        ("px.%m.%d.%Y.csv", None),
        ("px%m%d%Y.csv", None),
        ("px%y%m%d.csv", None),
        ("px_%d%b%Y.csv", None),
        ("px %B %-d, %Y.csv", "px %b %d, %Y.csv"),
        ("px %a %-dth %b %Y.csv", "px * %d* %b %Y.csv"),
        ("%Y/%m/%d/px.csv", None),
        ("px/year=%Y/month=%m/day=%d/part-00000.csv", "px/year=%Y/month=%m/day=%d/part-%N.csv"),
        ("%Y/%m/px_%Y%m%d.csv", None),
        ("px_%Y%m%d_2359%d.csv", "px_%Y%m%d_%H%M%S.csv"),
        ("px_%Y-%m-%dT06:%d:00Z.csv", "px_%Y-%m-%dT%H:%M:%SZ.csv"),
        ("px_%Y%m%d1200%d.csv", "px_%Y%m%d%H%M%S.csv"),
        ("px_%Y%m%d_000%j.csv", "px_%Y%m%d_*.csv"),
        ("px_%Y%m%d_HASH.csv", "px_%Y%m%d_*.csv"),
        ("px 100%% ${A}*_%Y%m%d.csv", "px 100%% ${A}%*_%Y%m%d.csv"),
    ],
)
def test_a_spelling_of_the_date(p, spelling, pattern):
    def path(on):
        return on.strftime(spelling).replace("HASH", hashlib.md5(str(on).encode()).hexdigest()[:8])

    tables, said = init(p, map(path, DAYS))
    [(name, found)] = tables.items()
    assert name.startswith("exports/px") and found == (pattern or spelling)
    assert "guess" not in said and "left out" not in said
    assert landed_days(p) == DAYS


@pytest.mark.parametrize("spelling", ["px_%Y%m.csv", "px_%Y-%m.csv", "px %B %Y.csv", "px%m%y.csv"])
def test_a_month_stands_for_its_first_day(p, spelling):
    months = [dt.date(2011, 11, 1), dt.date(2011, 12, 1), dt.date(2012, 1, 1)]
    init(p, [month.strftime(spelling) for month in months])
    assert landed_days(p) == months


def test_a_series_that_fits_both_orders_is_said_to_be_a_guess(p):
    tables, said = init(p, [f"px_03-0{n}-2024.csv" for n in (4, 5, 6)])
    assert tables == {"exports/px": "px_%m-%d-%Y.csv"}
    assert "guess that 'px_03-04-2024.csv' is for 2024-03-04, and not for 2024-04-03" in said


def test_a_copy_is_dated_as_the_other_files_are(p):
    paths = ["px_28-06-24.csv", "px_04-07-24.csv", "px_11-07-24.csv", "px_11-07-24 (1).csv"]
    tables, _ = init(p, paths)
    assert tables == {"exports/px": ["px_%d-%m-%y.csv", "px_%d-%m-%y (*).csv"]}


def test_of_two_dates_the_first_is_guessed(p):
    tables, said = init(p, [f"px_{on:%Y%m%d_2025%m%d}.csv" for on in DAYS])
    assert tables == {"exports/px": "px_%Y%m%d_*.csv"}
    assert "is for 2024-02-28, and not for 2025-02-28" in said


def test_a_mixed_folder(p):
    series = ["fund1_{}.csv", "fund2_{}.csv", "{}-Order.csv", "eu/px_{}.csv", "us/px_{}.csv"]
    left_out = {
        "README.txt": "no date",
        "fund1_20240230.csv": "no date",
        "fund1_20240304.csv.md5": "holds no table",
        "fund1_20240304.csv.gz": "also come as",
        "fund2_20240315.csv.part": "still being written",
    }
    paths = [name.format(f"{on:%Y%m%d}") for name in series for on in DAYS]
    tables, said = init(p, [*paths, *left_out, ".hidden"], "2024 Vendor.drop")
    names = ["eu_px", "fund1", "fund2", "order_files", "us_px"]
    assert list(tables) == [f"t_2024_vendor_drop/{name}" for name in names]
    reasons = dict(line[9:].split(": ", 1) for line in said.splitlines() if "left out " in line)
    assert reasons.keys() == left_out.keys()
    assert all(left_out[path] in reason for path, reason in reasons.items())
    p.run("--pull")
    for name in names:
        assert len(p.sql(f"FROM t_2024_vendor_drop.{name}__history")) == 5


def test_a_series_that_changes_its_suffix_and_spelling_is_one_table(p):
    paths = ["PX_20240301.csv", "PX_20240302.csv.gz", "px-2024-03-03.csv", "PX_20240301_v2.csv"]
    tables, said = init(p, paths)
    assert list(tables) == ["exports/px"]
    assert "'PX_20240301_v2.csv' is taken to replace 'PX_20240301.csv'" in said
    p.run("--pull")
    values = p.sql("SELECT v FROM exports.px__history WHERE id = 'K1' ORDER BY _valid_from")
    assert values == [(3,), (1,), (2,)]


def test_numbered_files_of_a_day_are_its_parts(p):
    tables, _ = init(p, [f"px_{on:%Y%m%d}_{n:03}.csv" for on in DAYS for n in (1, 2)])
    assert tables == {"exports/px": "px_%Y%m%d_%N.csv"}
    assert landed_days(p) == sorted(DAYS * 2)
    assert all("/px.0." in name for name in lake_files(p))


def test_random_tails_are_one_table(p):
    tails = ["xKqz", "Lm9w", "pp3Q"]
    tables, _ = init(
        p, [f"px_{on:%Y%m%d}_{tail}.csv" for on, tail in zip(DAYS, tails, strict=True)]
    )
    assert tables == {"exports/px": "px_%Y%m%d*.csv"}


def test_the_project_may_be_in_the_folder_of_exports(p):
    init(p, [f"px_{on:%Y%m%d}.csv" for on in DAYS], ".")
    p.run("--pull", "--plan")
    p.run("--pull")
    summary = json.loads(p.varve("pull", "--json").stdout)
    assert summary["unmatched"] == [] and summary["tables"][0]["unchanged"] == 3


@pytest.mark.parametrize("folder", ["absent", "undated", "lake"])
def test_nothing_is_written_without_exports(p, folder):
    (p.folder / "varve.toml").unlink()
    export(p.folder / "undated/px.csv", "id\n1\n")
    assert "hint:" in p.varve("init", "--from", folder, status=2).stderr
    assert not (p.folder / "varve.toml").exists()
