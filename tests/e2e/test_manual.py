"""The manual's examples, run as they are printed."""

import functools
import re
import shutil
import subprocess

import pytest
from project import NO_AWS, ROOT, VARVE, Project

PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
PLACES = 'lake = "lake"\nhistory = "history"\n'

# The lake that the examples speak of.
TABLES = """
[tables."acme/bonds"]
key = ["isin"]
columns = { price = "decimal(12,2)", quantity = "bigint" }
references = { issuer_id = "crm/issuers" }
[tables]
"acme-bonds/bond-a" = { key = ["isin"], columns = { price = "decimal(12,2)" } }
"crm/issuers" = { key = ["id"] }
"crm/addresses" = { key = ["id"], mode = "changes", columns = { id = "bigint" } }
"crm/moves" = { key = ["id"], columns = { id = "bigint" } }
"crm/people" = { key = ["id"] }
"desk/trades" = { mode = "append", columns = { traded_at = "timestamp" } }
"web/logs" = { mode = "append" }
"""
BONDS = "isin,issuer_id,quantity,price\nXS1,1,10,"
FILES = {
    "lake/acme/2024/03/01/bonds.0.csv": BONDS + "99.50",
    "lake/acme/2024/03/02/bonds.1.csv": BONDS + "99.70",
    "lake/acme-bonds/2020/03/30/bond-a.0.csv": "isin,price\nXS01,99.50",
    "lake/acme-bonds/2020/03/31/bond-a.0.csv": "isin,price\nXS01,99.75\nXS02,100",
    "lake/crm/2024/03/01/issuers.0.csv": "id,name,country\n1,Globex,FR",
    "lake/crm/2024/03/01/addresses.0.csv": "id,city\n1,Paris",
    "lake/crm/2024/03/01/moves.0.csv": "id,city\n1,Nice",
    "lake/crm/2024/03/01/people.0.csv": "id\n4711\n4712",
    "lake/desk/2020/03/30/trades.0.csv": "id,isin,traded_at\n1,XS01,2020-03-30 12:00",
    "inbox/Nov22/a.jsonl": '{"path": "/a"}',
    "inbox/Nov22/b.jsonl": '{"path": "/b"}',
    "report.sql": "FROM acme.bonds",
}


def blocks(page, language, having=""):
    found = re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(), re.M | re.S)
    return [block for block in found if having in block]


def block(page, language, having=""):
    (only,) = blocks(page, language, having)
    return only


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")


def shell(script, folder):
    env = NO_AWS | {"PATH": f"{VARVE.parent}:/usr/bin:/bin"}
    done = subprocess.run(
        ["bash", "-e", "-c", script], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def check_session(session, folder):
    """Each `$ command` prints what follows it, in which a line of `...` stands for any lines."""
    for command, printed in re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*)", session, re.M):
        pattern = "(?s:.*)".join(map(re.escape, printed.split("...\n")))
        shown = shell(command, folder)
        assert re.fullmatch(pattern, shown), shown


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    p = Project(tmp_path_factory.mktemp("manual"))
    write(p.folder, FILES | {"varve.toml": PLACES + TABLES + block("lineage", "toml", "[views")})
    p.run()
    return p.folder


@pytest.fixture
def acme(p, loaded):
    shutil.copytree(loaded, p.folder, dirs_exist_ok=True)
    return p


def test_the_readme_works_as_typed(tmp_path):
    for day, price in [("04", "1.50"), ("05", "1.75")]:
        write(tmp_path, {f"exports/HOLDINGS_202403{day}.csv": f"isin,price\nXS1,{price}"})
    history, monday = shell(block("README", "sh", "varve init"), tmp_path).split("isin")[1:]
    assert "1.50" in history and "1.75" in history
    assert "1.50" in monday and "1.75" not in monday


def test_onboarding_from_a_folder_of_exports(tmp_path):
    write(tmp_path, {f"exports/march-{n}.csv": f"isin,price\nXS1,{n}\nXS2,9" for n in (1, 2)})
    shell(block("onboarding", "sh", "varve put"), tmp_path)
    counted = shell('varve sql --format csv "SELECT count(*) n FROM acme.bonds__history"', tmp_path)
    assert counted == "n\n3\n"


def test_put_prints_what_is_shown(p):
    write(p.folder, {"export.csv": "isin\nXS1", "mended.csv": "isin\nXS2"})
    shell("gzip mended.csv", p.folder)
    check_session(block("onboarding", "console", "varve put"), p.folder)


@pytest.mark.parametrize("page, command", [("sql", "diff"), ("lineage", "lineage")])
def test_a_command_prints_what_is_shown(acme, page, command):
    check_session(block(page, "console", f"$ varve {command}"), acme.folder)


@pytest.mark.parametrize("page", ["gate", "change-feeds", "downstream"])
def test_a_worked_example_prints_what_is_shown(p, page):
    events = "".join(blocks(page, "json")).strip()
    settings = PLACES + blocks(page, "toml")[0].removeprefix(PLACES)
    write(p.folder, {"varve.toml": settings, "events.jsonl": events})
    for session in blocks(page, "console"):
        check_session(session, p.folder)


def test_the_commands_of_sql(acme):
    assert "acme_bonds.bond_a" in shell(block("sql", "sh", "SHOW TABLES"), acme.folder)
    assert acme.sql("SELECT price FROM 'report.parquet'") == [(99.7,)]


def test_accepting_and_withdrawing(acme):
    write(acme.folder, {"lake/acme/2024/03/01/bonds.1.csv": BONDS.split()[0]})
    acme.run(status=1)
    shell(block("loading", "sh", "--accept"), acme.folder)
    assert acme.sql("FROM acme.bonds__history") == []


def test_erasing(acme):
    shell(block("storage", "sh", "varve erase"), acme.folder)
    assert acme.sql("SELECT id FROM crm.people__audit") == [("4712",)]


def test_the_first_dataset(acme):
    write(acme.folder, {"logs.json": block("ingest", "json", "NovemberLogs")})
    acme.varve("ingest", "logs.json")
    assert acme.sql("SELECT path FROM web.logs ORDER BY 1") == [("/a",), ("/b",)]


@pytest.mark.parametrize(
    "page, having, rows",
    [
        ("sql", "JOIN", [("1", 99.5)]),
        ("vault", "vault.pit", [(99.5, "Globex")]),
        ("lineage", "varve.freshness", [("acme-bonds", "2020-03-31T00:00:00Z")]),
    ],
)
def test_a_query_answers(acme, page, having, rows):
    assert set(rows) <= set(acme.sql(block(page, "sql", having)))


def test_the_writes(acme):
    for statement in block("sql", "sql", "INSERT").splitlines():
        assert acme.sql(statement) == [(1,)]
    assert acme.sql("FROM crm.addresses SELECT id, city") == [(1, "Nice")]


def test_a_dbt_snapshot_moves_with_its_periods(p):
    versions = """(VALUES
        ('1', '5', DATE '2020-01-01', DATE '2020-01-02'), ('1', '6', DATE '2020-01-02', NULL),
        ('2', '7', DATE '2020-01-01', DATE '2020-01-03'), ('2', '7', DATE '2020-01-05', NULL)
        ) v(id, price, dbt_valid_from, dbt_valid_to)"""
    export = f"WITH snap AS (FROM {versions}) {block('from-dbt', 'sql')}"
    p.deliver(9, p.varve("sql", export, "--format", "csv").stdout, "prices.0.csv", "warehouse")
    write(p.folder, {"varve.toml": PLACES + block("from-dbt", "toml")})
    p.run()
    moved = "SELECT id, price, _valid_from::date, _valid_to::date FROM warehouse.prices__history"
    assert p.sql(f"{moved} ORDER BY ALL") == p.sql(f"FROM {versions} ORDER BY ALL")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")])
def test_settings_are_accepted(p, page):
    verifier = p.varve("passwd", stdin="a long secret\n").stdout.strip()
    for text in blocks(page, "toml"):
        text = re.sub(r'SCRAM-SHA-256[^"]*', verifier, text)
        text = re.sub(r'https?://[^"]*', NO_AWS["AWS_ENDPOINT_URL"], text)
        places = "" if re.search("^lake =", text, re.M) else PLACES
        named = re.findall(r'(?:table|_id) = "((?!varve/)[^"]*)"', text)
        tables = [f'[tables."{name.replace("*", "t")}"]\nkey = ["id"]\n' for name in set(named)]
        write(p.folder, {"varve.toml": places + text + "".join(tables)})
        # This is as far as a command goes without touching storage.
        assert "has no table 'no/such'" in p.varve("status", "no/such", status=2).stderr


@functools.cache
def usage(command):
    return shell(f"varve {command} --help", ROOT)


def test_every_command_that_is_named_exists_with_its_options():
    text = "\n".join(page.read_text() for page in PAGES.values())
    calls = re.findall(r"(?:^|^\$ |`|&& )varve ([a-z]+)([^#|&`\n]*)", text, re.M)
    assert len(calls) > 50
    for command, words in calls:
        assert f"varve {command} " in usage(command)
        for option in re.findall(r"--[a-z-]+", words):
            assert f" {option} " in usage(command), (command, words)


def test_links_lead_somewhere():
    for page in PAGES.values():
        for file, section in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (file or page.name)
            assert target.exists(), f"{page.name}: {file}"
            if section:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                anchors = [re.sub(r"[^\w -]", "", line).replace(" ", "-") for line in headings]
                assert section in anchors, f"{page.name}: {file}#{section}"
