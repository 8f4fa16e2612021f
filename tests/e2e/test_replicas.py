"""Replicas, failover, promotion, restoring and residency."""

import json
import shutil

import pytest
from on_s3 import bucket, s3p  # noqa: F401
from served import PASSWORD, Server, edit, verifier

PLACES = 'lake = "lake"\nhistory = "history"\n'
HASHED = f"""key = ["id"]
[users.ana]
roles = ["reader"]
password = "{verifier(PASSWORD)}"
[[grants]]
role = "reader"
table = "s/t"
mask = {{ v = "hash" }}
"""
HASHES = "SELECT v FROM s.t ORDER BY id"
KEY = "history/_policy/mask.key"


def replica(url, region="far"):
    return f'\n[[replicas]]\nurl = "{url}"\nregion = "{region}"\n'


def load(p, *days):
    for n in days:
        p.deliver(n, f"id,v\n1,a\n2,v{n}\n")
        p.run()


def lag(p):
    (copy,) = json.loads(p.varve("status", "--json").stdout)["replicas"]
    return copy["commits"], copy["raw_files"]


def test_status_shows_the_lag_until_replicate_ends_it(p):
    load(p, 1, 2)
    p.configure(top=PLACES + replica("copy"))
    assert lag(p) == (2, 2)
    p.varve("replicate")
    assert lag(p) == (0, 0)
    p.deliver(2, "id,v\n1,a\n2,v9\n")
    assert lag(p) == (0, 1)
    p.run()
    assert lag(p) == (0, 0)
    assert "v9" in (p.folder / "copy/lake/s/2020/01/02/t.0.csv").read_text()


def test_queries_prefer_a_near_replica_only_while_it_is_current(p):
    p.configure(top=PLACES + replica("copy", "near"))
    load(p, 1)
    p.env["VARVE_REGION"] = "near"
    beliefs = p.folder / "history/s/t/kind=belief"
    beliefs.rename(p.folder / "aside")
    assert p.rows() == [("1", "a"), ("2", "v1")]
    (p.folder / "aside").rename(beliefs)
    p.configure()
    load(p, 2)
    p.configure(top=PLACES + replica("copy", "near"))
    assert p.rows() == [("1", "a"), ("2", "v2")]


def test_queries_fail_over_when_the_primary_is_down(s3p):  # noqa: F811
    p, endpoint = s3p, s3p.bucket.server.endpoint
    p.configure(top=p.top + replica(f"{p.bucket.url}/copy") + f'endpoint = "{endpoint}"')
    load(p, 1, 2)
    p.env |= {"AWS_ENDPOINT_URL": "http://127.0.0.1:9", "AWS_MAX_ATTEMPTS": "2"}
    answer = p.varve("sql", "SELECT v FROM s.t WHERE id = '2'", "--format", "csv")
    assert answer.stdout.split() == ["v", "v2"]
    assert "warning[failover]" in answer.stderr
    p.run(status=3)


def test_a_replica_that_is_down_does_not_stop_a_load(p):
    p.configure(top=PLACES + replica("s3://away/copy"))
    p.env["AWS_MAX_ATTEMPTS"] = "1"
    p.deliver(1, "id,v\n1,a\n")
    assert "not up to date" in p.run()
    p.varve("replicate", status=3)
    erased = p.varve("erase", "s/t", "--key", "id=1", "--reason", "asked", status=3)
    assert "NOT YET" in erased.stdout


def test_a_promoted_replica_goes_on_and_the_old_primary_cannot_overwrite_it(p):
    p.configure(top=PLACES + replica("copy"))
    load(p, 1, 2)
    history = p.history()
    p.configure(top='lake = "copy/lake"\nhistory = "copy/history"')
    p.varve("verify")
    p.run()
    assert p.history() == history
    p.lake = p.folder / "copy/lake"
    load(p, 3)
    assert p.rows() == [("1", "a"), ("2", "v3")]

    p.configure(top=PLACES + replica("copy"))
    p.lake = p.folder / "lake"
    p.deliver(3, "id,v\n1,other\n")
    assert "diverged" in p.run()
    p.varve("replicate", status=1)
    assert "v3" in (p.folder / "copy/lake/s/2020/01/03/t.0.csv").read_text()


def test_a_lost_lake_and_history_are_restored_from_a_replica(p, bucket):  # noqa: F811
    p.env |= bucket.server.env
    p.configure(top=PLACES + replica(bucket.url))
    load(p, 1, 2)
    p.varve("compact", "--grace", "0s")
    p.varve("replicate")
    before = sorted(p.sql("FROM s.t__audit"), key=str)
    shutil.rmtree(p.folder / "history")
    shutil.rmtree(p.lake)
    p.varve("replicate", "--restore-from", bucket.url)
    p.varve("verify", "--replicas")
    p.run()
    assert sorted(p.sql("FROM s.t__audit"), key=str) == before
    assert len(list(p.lake.rglob("*.csv"))) == 2


def test_hashes_are_the_same_after_failover_promotion_and_restoring(p):
    p.configure(HASHED, PLACES + replica("copy"))
    load(p, 1)
    hashes = p.sql(HASHES, "--as", "ana")
    shutil.rmtree(p.folder / "history")
    assert p.sql(HASHES, "--as", "ana") == hashes
    assert "v (hash)" in p.varve("grants", "ana").stdout
    p.varve("replicate", "--restore-from", "copy")
    for places in (PLACES, 'lake = "copy/lake"\nhistory = "copy/history"'):
        p.configure(HASHED, places)
        assert p.sql(HASHES, "--as", "ana") == hashes


def test_a_server_starts_and_hashes_while_the_primary_is_down(s3p):  # noqa: F811
    p = s3p
    p.configure(HASHED, p.top + replica("copy"))
    load(p, 1)
    hashes = p.sql(HASHES, "--as", "ana")
    p.env |= {"AWS_ENDPOINT_URL": "http://127.0.0.1:9", "AWS_MAX_ATTEMPTS": "1"}
    with Server(p) as server:
        assert server.ask(HASHES, "ana") == hashes


def test_a_reload_takes_up_a_new_replica(p):
    p.configure(HASHED)
    load(p, 1)
    with Server(p) as server:
        hashes = server.ask(HASHES, "ana")
        edit(p, "[users.ana]", replica("copy") + "[users.ana]")
        server.wait_for("reloaded")
        p.varve("replicate")
        (p.folder / "history/s").rename(p.folder / "aside")
        assert server.ask(HASHES, "ana") == hashes


def test_a_mask_key_that_differs_or_is_damaged_is_never_copied_over_another(p):
    p.configure(HASHED, PLACES + replica("copy"))
    load(p, 1)
    key = (p.folder / "copy" / KEY).read_text()
    for other, status in [("0" * 64, 1), ("cut", 3)]:
        (p.folder / KEY).write_text(other)
        assert "bad-mask-key" in p.varve("replicate", status=status).stderr
        assert (p.folder / "copy" / KEY).read_text() == key


def test_a_table_stays_in_its_regions(p):
    top = PLACES + 'region = "eu"' + replica("inside", "eu") + replica("outside", "us")
    p.configure('regions = ["eu"]\n' + HASHED, top)
    p.deliver(1, "id,v\n1,a\n")
    assert "residency" in p.run(status=2)
    assert not (p.folder / "history").exists()
    p.env["VARVE_REGION"] = "eu"
    p.run()
    assert (p.folder / "inside/history/s/t").exists() and (p.folder / "inside" / KEY).exists()
    p.varve("publish", "s/t", "outside2", "--region", "us", status=2)
    p.varve("archive", "--before", "2021-01-01", "--to", "outside3", "--region", "us", status=2)
    assert list(p.folder.glob("outside*")) == []
    p.env["VARVE_REGION"] = "us"
    assert "residency" in p.varve("sql", "FROM s.t", status=2).stderr


def test_an_unknown_region_is_refused(p):
    p.configure('key = ["id"]\nregions = ["eu"]')
    p.env |= {"AWS_REGION": "", "AWS_DEFAULT_REGION": ""}
    p.deliver(1, "id,v\n1,a\n")
    assert "unknown" in p.run(status=2)
    assert "residency" in p.varve("put", "varve.toml", "s/t", status=2).stderr
    p.configure('key = ["id"]\nregions = ["eu"]\ncontinues = ["old"]')
    assert "residency" in p.varve("put", "varve.toml", "s/old", status=2).stderr


@pytest.mark.parametrize("section", ['[[replicas]]\nurl = "copy"', replica("history/copy")])
def test_a_replica_needs_a_region_and_a_place_of_its_own(p, section):
    p.configure(top=PLACES + section)
    assert "varve.toml:" in p.run(status=2)
