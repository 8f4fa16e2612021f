"""SQLAlchemy, pandas, asyncpg and ADBC, as the manual says to connect them, in both dialects."""

import datetime as dt
import json
import os
import subprocess
from decimal import Decimal

import pandas as pd
import pytest
import sqlalchemy as sa
from served import PASSWORD, Server, crm

ROWS = [(1, "Zoë", Decimal("20.25")), (3, "Cy", Decimal("-0.05"))]


@pytest.fixture(scope="module", params=["duckdb", "postgresql"])
def url(request, tmp_path_factory):
    p = crm(tmp_path_factory.mktemp("drivers"), f'dialect = "{request.param}"')
    with Server(p) as server:
        yield f"postgresql://ana:{PASSWORD.replace(' ', '%20')}@127.0.0.1:{server.port}/varve"


@pytest.fixture
def engine(url):
    engine = sa.create_engine(url.replace("postgresql", "postgresql+psycopg"), pool_pre_ping=True)
    yield engine
    engine.dispose()


def test_sqlalchemy_reflects_only_what_the_user_may_see(engine):
    inspector = sa.inspect(engine)
    assert inspector.get_table_names("crm") == ["people"]
    assert "people__history" in inspector.get_view_names("crm")
    people = sa.Table("people", sa.MetaData(), schema="crm", autoload_with=engine)
    types = {column.name: str(column.type) for column in people.columns}
    assert types == {"id": "BIGINT", "name": "TEXT", "balance": "NUMERIC(12, 2)"}
    assert people.primary_key.columns.keys() == ["id"]
    with engine.connect() as db:
        assert db.execute(people.select().where(people.c.id.in_([2, 3]))).all() == ROWS[1:]


def test_pandas_reads_a_table_and_a_query(engine):
    assert sorted(pd.read_sql_table("people", engine, schema="crm")["name"]) == ["Cy", "Zoë"]
    query = sa.text("SELECT balance FROM crm.people FOR VALID_TIME AS OF :day WHERE id = 1")
    then = pd.read_sql(query, engine, params={"day": dt.date(2020, 1, 1)})
    assert then["balance"].tolist() == [10.5]


def printed_by(program, url):
    """Runs it in the drivers' own environment."""
    command = [os.environ["DRIVERS_PYTHON"], "-c", program, url]
    return json.loads(subprocess.check_output(command, timeout=120))


ASYNCPG = """
import asyncio, json, sys, asyncpg

async def read():
    async with asyncpg.create_pool(sys.argv[1], min_size=1, max_size=1) as pool:
        async with pool.acquire() as db:
            await db.execute("SET varve.valid_time = '2020-01-01'")
            then = await db.fetchval("SELECT balance FROM crm.people WHERE id = $1", 1)
        query = "SELECT * FROM crm.people WHERE id = ANY($1) ORDER BY id"
        return then, [tuple(row) for row in await pool.fetch(query, [1, 2, 3])]

print(json.dumps(asyncio.run(read()), default=repr))
"""


def test_asyncpg_reads_through_a_pool_that_resets_its_connection(url):
    now = [[key, name, repr(balance)] for key, name, balance in ROWS]
    assert printed_by(ASYNCPG, url) == ["Decimal('10.50')", now]


ADBC = """
import json, sys
from adbc_driver_postgresql import dbapi

with dbapi.connect(sys.argv[1]) as db, db.cursor() as cursor:
    names = db.adbc_get_table_schema("people", db_schema_filter="crm").names
    cursor.execute("SELECT id, name FROM crm.people ORDER BY id")
    print(json.dumps([names, cursor.fetch_arrow_table().to_pydict()]))
"""


def test_adbc_reads_a_schema_and_an_arrow_table(url):
    names, table = printed_by(ADBC, url)
    assert (names, table) == (["id", "name", "balance"], {"id": [1, 3], "name": ["Zoë", "Cy"]})
