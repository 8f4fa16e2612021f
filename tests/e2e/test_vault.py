"""References, orphans and the Data Vault."""

import hashlib
import json

import pytest
from project import day, in_order

CONFIG = """key = ["id"]
references = { issuer = "s/issuers" }
[tables."s/issuers"]
key = ["no"]
columns = { no = "bigint" }
"""

GRANTS = """
[users.ana]
roles = ["a"]
[[grants]]
role = "a"
table = "s/t"
rows = "id = 'a'"
columns = ["id", "v"]
"""


def md5(text):
    return hashlib.md5(text.encode()).hexdigest()


def days(*columns):
    return ", ".join(f"{column}::DATE::TEXT AS {column}" for column in columns)


@pytest.fixture
def bonds(p):
    p.configure(CONFIG + GRANTS)
    p.deliver(1, "no,name\n1,Acme\n2,Umbra\n", "issuers.0.csv")
    p.deliver(3, "no,name\n1,Acme AG\n2,Umbra\n", "issuers.0.csv")
    p.deliver(1, "id,issuer,v\na,01,x\n")
    p.deliver(2, "id,issuer,v\na,2,x\nb,1,y\nc,,z\n")
    p.run()
    return p


def test_hubs_satellites_and_links_join_on_hash_keys(bonds):
    bonds.varve("check")
    hub = bonds.sql(f"SELECT hash_key, id, {days('load_date')}, record_source FROM vault.hub_s_t")
    assert in_order(hub) == in_order(
        (md5(id), id, day(n), "s/t") for id, n in [("a", 1), ("b", 2), ("c", 2)]
    )
    assert bonds.sql(
        f"SELECT {days('load_date', 'load_end_date')}, hash_diff, record_file "
        "FROM vault.sat_s_t WHERE hash_key = md5('a') ORDER BY 1"
    ) == [
        (day(1), day(2), md5("issuer=01||v=x"), "s/2020/01/01/t.0.csv"),
        (day(2), None, md5("issuer=2||v=x"), "s/2020/01/02/t.0.csv"),
    ]
    assert bonds.sql(
        "SELECT b.id, i.no FROM vault.link_s_t_issuer l "
        "LEFT JOIN vault.hub_s_t b ON b.hash_key = l.hub_hash_key "
        "LEFT JOIN vault.hub_s_issuers i ON i.hash_key = l.parent_hash_key ORDER BY ALL"
    ) == [("a", 1), ("a", 2), ("b", 1)]


def test_a_point_in_time_table_finds_each_days_satellite_rows(bonds):
    assert bonds.sql(
        f"SELECT {days('snapshot_date')}, i.name FROM vault.pit_s_t p "
        "JOIN vault.sat_s_t USING (hash_key, load_date) JOIN vault.sat_s_issuers i "
        "ON i.hash_key = p.issuer_hash_key AND i.load_date = p.issuer_load_date "
        "WHERE p.hash_key = md5('b') ORDER BY 1"
    ) == [(day(2), "Acme"), (day(3), "Acme AG")]


def test_the_vault_travels_in_time(bonds):
    before = bonds.last_commit()
    bonds.deliver(4, "id,issuer,v\na,2,x\nb,1,y\nc,,z\nd,1,w\n")
    bonds.run()
    count = "SELECT count(*) FROM vault.hub_s_t"
    assert bonds.sql(count) == [(4,)]
    assert bonds.sql(count, "--system-time", before) == [(3,)]
    assert bonds.sql(count, "--valid-time", day(1)) == [(1,)]
    assert bonds.sql(f"{count} FOR VALID_TIME AS OF '{day(2)}'") == [(3,)]


def test_the_vault_obeys_grants(bonds):
    shown = bonds.varve("sql", "FROM vault.sat_s_t", "--as", "ana", "--format", "json").stdout
    (row,) = json.loads(shown)
    assert (row["hash_key"], row["hash_diff"]) == (md5("a"), md5("v=x"))
    assert not {"issuer", "record_file"} & set(row)
    assert bonds.sql("SELECT count(*) FROM vault.pit_s_t", "--as", "ana") == [(1,)]
    for hidden in ("hub_s_issuers", "link_s_t_issuer"):
        said = bonds.varve("sql", f"FROM vault.{hidden}", "--as", "ana", status=2).stderr
        assert "unknown-table" in said


def test_keys_that_would_read_alike_have_different_hashes(p):
    p.configure('key = ["a", "b"]')
    p.deliver(1, "a,b,hash_key\nx||y,z,1\nx,y||z,2\nx,,3\nx,^^,4\n")
    p.run()
    assert p.sql("SELECT count(DISTINCT hash_key), min(length(hash_key)) FROM vault.sat_s_t") == [
        (4, 32)
    ]


def orphans(p):
    return p.sql(f"SELECT value, {days('valid_from', 'valid_to')} FROM varve.orphans ORDER BY ALL")


def test_orphans_are_found_as_of_each_rows_valid_time(p):
    p.configure(CONFIG)
    for n, issuers in [(2, "1\n2"), (3, "1\n3"), (5, "1\n2")]:
        p.deliver(n, f"no\n{issuers}\n", "issuers.0.csv")
    p.deliver(1, "id,issuer\na,1\n")
    p.deliver(2, "id,issuer\na,1\nb,2\nc,1.2\nd,\n")
    p.deliver(3, "id,issuer\na,1\nb,2\nc,3\nd,\n")
    p.run()
    assert orphans(p) == [
        ("1", day(1), day(2)),
        ("1.2", day(2), day(3)),
        ("2", day(3), day(5)),
        ("3", day(5), None),
    ]
    found = p.varve("check", "--json", status=1)
    assert json.loads(found.stdout)["orphans"]["count"] == 4
    assert f"issuer = '2', which is not in s/issuers from {day(3)} until {day(5)}" in found.stderr
    p.varve("check", "s/issuers")


def test_a_logs_row_needs_its_parent_only_at_its_own_time(p):
    p.configure(CONFIG.replace('key = ["id"]', 'mode = "append"'))
    p.deliver(1, "no\n1\n", "issuers.0.csv")
    p.deliver(2, "no\n2\n", "issuers.0.csv")
    p.deliver(1, "issuer\n1\n2\n")
    p.run()
    assert orphans(p) == [("2", day(1), None)]


def test_a_reference_from_no_column_is_an_error(p):
    p.configure(CONFIG)
    p.deliver(1, "id,isuer\na,1\n")
    p.run()
    assert "did you mean 'isuer'" in p.varve("check", status=2).stderr


def test_where_a_record_came_from_is_no_part_of_its_hash_diff(d):
    d.configure('key = ["id"]\nmode = "changes"')
    d.dataset([d.put("a.jsonl", '{"id": "a", "v": "x"}\n')])
    d.ingest()
    assert d.sql("SELECT hash_diff, _origin_dataset FROM vault.sat_s_t") == [(md5("v=x"), "D")]
