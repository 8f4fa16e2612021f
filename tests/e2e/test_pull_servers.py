"""Pulling from S3, SFTP, the web and PostgreSQL."""

import base64
import datetime as dt
import io
import json
import shutil
import time
from decimal import Decimal

import psycopg
import pyarrow.parquet as pq
import pytest
from on_s3 import s3p  # noqa: F401
from served import make_certificate
from sources import (
    configure,
    export,
    growing,
    lake_files,
    make_key,
    postgres_server,
    pull,
    sftp_server,
    web_server,
)

A, B = "id,v\n1,a\n", "id,v\n1,b\n"
SECRET = "hunter2hunter2"


def fails(p, code, status=3):
    done = p.varve("pull", "--json", status=status)
    assert json.loads(done.stdout)["tables"][0]["error"]["code"] == code
    assert SECRET not in done.stdout + done.stderr
    assert lake_files(p) == []
    return done.stderr


def check_a_tree_is_pulled(p, folder):
    """The source is `folder`, and the pattern "%Y/t #%m%d.csv"."""
    export(folder / "2020/t #0101.csv", A)
    export(folder / "2021/t #0102.csv", A)
    export(folder / "2021/notes.txt", "")
    done = p.varve("pull")
    assert done.stdout.split() == ["s/2020/01/01/t.0.csv", "s/2021/01/02/t.0.csv"]
    assert done.stderr.count("notes.txt") == 1
    # Only a download could tell these bytes from the first.
    export(folder / "2020/t #0101.csv", B)
    assert pull(p) == []
    export(folder / "2020/t #0101.csv", B, age=5)
    assert pull(p) == ["s/2020/01/01/t.1.csv"]
    assert (p.lake / "s/2020/01/01/t.1.csv").read_text() == B


def test_from_a_bucket_to_a_bucket(s3p):  # noqa: F811
    for n in range(1, 11):
        s3p.bucket.put(f"in/t_202001{n:02}.csv", f"id,v\n1,{n}\n")
    (s3p.folder / "varve.toml").unlink()
    s3p.varve("init", f"{s3p.bucket.url}/lake", "--from", f"{s3p.bucket.url}/in")
    s3p.run("--pull")
    assert len(s3p.sql("FROM in_files.t__history")) == 10
    assert pull(s3p) == []
    s3p.bucket.put("in/t_20200101.csv", B)
    assert pull(s3p) == ["in_files/2020/01/01/t.1.csv"]
    assert s3p.bucket.get("lake/in_files/2020/01/01/t.1.csv") == B.encode()
    configure(s3p, f"{s3p.bucket.url}/in/t_20200102.csv", name=None)
    assert len(pull(s3p)) == 1


@pytest.fixture(scope="module")
def sftp():
    with sftp_server() as server:
        yield server


def test_sftp(p, sftp):
    url, home = sftp
    p.env["KEY"] = str(home / "key")
    login = f'key_file = "${{KEY}}"\nknown_hosts = "{home}/known_hosts"'
    configure(p, f"{url}{home}/out", "%Y/t #%m%d.csv", login)
    check_a_tree_is_pulled(p, home / "out")
    (home / "latest.csv").write_text(A)
    configure(p, f"{url}{home}/latest.csv", None, login)
    [landed] = pull(p)
    assert (p.lake / landed).read_text() == A


def test_a_file_that_grows_on_an_sftp_server_waits(p, sftp):
    url, home = sftp
    login = f'key_file = "{home}/key"\nknown_hosts = "{home}/known_hosts"'
    configure(p, f"{url}{home}/upload.csv", None, login)
    with growing(home / "upload.csv"):
        assert "unfinished-file" in p.varve("pull").stderr
    assert lake_files(p) == []


def test_sftp_checks_the_host_key_and_the_login(p, sftp):
    url, home = sftp
    p.env["HOME"] = str(p.folder)
    configure(p, f"{url}{home}", more=f'key_file = "{home}/key"')
    fails(p, "untrusted-source")
    other_key = make_key(p.folder / "other")
    address = (home / "known_hosts").read_text().split()[0]
    export(p.folder / ".ssh/known_hosts", f"{address} {other_key}")
    fails(p, "untrusted-source")
    shutil.copy(home / "known_hosts", p.folder / ".ssh")
    configure(p, url.replace("@", f":{SECRET}@") + "/", more='key_file = "other"')
    fails(p, "source-denied")


@pytest.fixture
def web(p):
    with web_server(p.folder / "www", certificate_in=p.folder) as server:
        yield server


TRUST = 'ca_file = "cert.pem"\n'


def answer(status=200, body=b"", **headers):
    def send(handler):
        handler.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        return io.BytesIO(body)

    return send


def test_an_index_page(p, web):
    configure(p, f"{web.url}/out", "%Y/t #%m%d.csv", TRUST)
    check_a_tree_is_pulled(p, p.folder / "www/out")
    downloads = [path for method, path, _ in web.requests if method == "GET" and ".csv" in path]
    assert len(downloads) == 3


def test_dead_links_hold_no_other_back_and_a_shared_name_is_told_of(p, web):
    links = [f"/eu/t_2020010{n}.csv" for n in range(1, 6)] + ["/us/t_20200105.csv"]
    export(p.folder / "www/out/index.html", "".join(f'<a href="{link}">x</a>' for link in links))
    export(p.folder / "www/eu/t_20200105.csv", A)
    configure(p, f"{web.url}/out", more=TRUST)
    assert "same-name" in p.varve("pull", status=3).stderr
    assert lake_files(p) == ["s/2020/01/05/t.0.csv"]


def test_a_certificate_is_checked(p, web):
    export(p.folder / "www/t.csv", A)
    configure(p, f"{web.url}/t.csv?token={SECRET}".replace("//", f"//ana:{SECRET}@"), None)
    fails(p, "untrusted-source")
    configure(p, f"{web.url}/t.csv".replace("127.0.0.1", "localhost"), None, TRUST)
    fails(p, "untrusted-source")
    web.answers["/t.csv"] = answer(302, Location=web.url.replace("https", "http"))
    configure(p, f"{web.url}/t.csv", None, TRUST)
    fails(p, "untrusted-source")


def test_secrets_go_only_to_the_server_that_is_named(p):
    p.env["TOKEN"] = SECRET
    export(p.folder / "cdn/t_20200101.csv", A)
    export(p.folder / "cdn/t_20200102.csv", B)
    with web_server(p.folder / "www") as own, web_server(p.folder / "cdn") as other:
        links = f"<a href='{other.url}/t_20200101.csv'>1</a> <A HREF=t_20200102.csv?a&amp;b>2</A>"
        own.answers["/page?key=typed-secret"] = answer(body=links.encode())
        own.answers["/t_20200102.csv?a&b"] = answer(302, Location=f"{other.url}/t_20200102.csv")
        url = own.url.replace("//", "//ana:${TOKEN}@") + "/page?key=typed-secret"
        configure(p, url, more='headers = { X-Key = "${TOKEN}" }')
        done = p.varve("run", "--pull", "--json")
    assert SECRET not in done.stdout + done.stderr and "typed-secret" not in done.stdout
    assert len(p.history()) == 2
    login = "Basic " + base64.b64encode(f"ana:{SECRET}".encode()).decode()
    assert {(h["X-Key"], h["Authorization"]) for _, _, h in own.requests} == {(SECRET, login)}
    assert {(h["X-Key"], h["Authorization"]) for _, _, h in other.requests} == {(None, None)}


@pytest.mark.parametrize(
    "reply, code",
    [
        (answer(body=b"id,v\n1,", Content_Length=99), "broken-transfer"),
        (answer(503, A.encode()), "source-down"),
        (answer(401), "source-denied"),
        (answer(302, Location="/t.csv"), "source-down"),
    ],
)
def test_a_bad_answer_lands_nothing(p, web, reply, code):
    web.answers["/t.csv"] = reply
    configure(p, f"{web.url}/t.csv", None, TRUST)
    fails(p, code)


def test_a_file_that_grows_on_a_web_server_waits(p, web):
    def grow(handler):
        body = (A + "2,b\n" * len(web.requests)).encode()
        return answer(body=body, Last_Modified="Sun, 13 Sep 2020 12:26:40 GMT")(handler)

    web.answers["/t.csv"] = grow
    configure(p, f"{web.url}/t.csv", None, TRUST)
    assert "unfinished-file" in p.varve("pull").stderr
    assert lake_files(p) == []


def test_a_server_that_answers_only_get_is_asked_whether_the_file_has_changed(p, web):
    def only_get(handler):
        if handler.command != "GET":
            return answer(405)(handler)
        is_known = handler.headers["If-None-Match"] == '"1"'
        return (answer(304) if is_known else answer(body=A.encode(), ETag='"1"'))(handler)

    web.answers["/export"] = only_get
    configure(p, f"{web.url}/export", None, TRUST)
    assert pull(p)[0].endswith("/t.0.dat")
    assert pull(p) == []
    assert web.requests[-1][2]["If-None-Match"] == '"1"'


@pytest.fixture(scope="module")
def postgres():
    with postgres_server(SECRET) as server:
        yield server


def ask(p, url, query, more=""):
    configure(p, url, None, f"query = {json.dumps(query)}\n{more}")


def test_a_result_keeps_its_types(p, postgres):
    values = {
        "1::int2": 1,
        "9223372036854775807": 2**63 - 1,
        "true": True,
        "0.1::float8 + 0.2::float8": 0.1 + 0.2,
        "(-12345678901234567890.10)::numeric(30, 2)": Decimal("-12345678901234567890.10"),
        "0.000::numeric(5, 3)": Decimal("0.000"),
        "1e40 + 0.5": "1" + "0" * 40 + ".5",
        "DATE '2020-01-31'": dt.date(2020, 1, 31),
        "TIME '09:30:00.5'": dt.time(9, 30, 0, 500_000),
        "TIMESTAMP '1969-01-31 09:30:00.000001'": dt.datetime(1969, 1, 31, 9, 30, 0, 1),
        "TIMESTAMPTZ '2020-01-31 09:30+02'": dt.datetime(2020, 1, 31, 7, 30, tzinfo=dt.UTC),
        r"'\x00ff'::bytea": b"\0\xff",
        "'blé'": "blé",
        "''": "",
        "NULL::int": None,
        "ARRAY[1, 2]": "{1,2}",
    }
    columns = ", ".join(f"{sql} AS c{n}" for n, sql in enumerate(values))
    ask(p, postgres[0], f"SELECT 1 AS id, {columns};", f'ca_file = "{postgres[1]}"')
    p.run("--pull")
    [row] = pq.read_table(p.lake / lake_files(p)[0]).drop("id").to_pylist()
    assert [(type(v), v) for v in row.values()] == [(type(v), v) for v in values.values()]
    assert p.rows("id, c4::text") == [("1", "-12345678901234567890.10")]


def test_the_same_rows_in_another_order_add_nothing(p, postgres):
    ask(p, postgres[0], "SELECT * FROM bonds")
    with psycopg.connect(postgres[0], autocommit=True) as db:
        db.execute("CREATE TABLE bonds (id int, v text)")
        assert pq.read_table(p.lake / pull(p)[0]).shape == (0, 2)
        db.execute("INSERT INTO bonds VALUES (1, 'a'), (2, NULL)")
        assert len(pull(p)) == 1
        db.execute("UPDATE bonds SET v = v WHERE id = 1")
        assert pull(p) == []
        db.execute("UPDATE bonds SET v = '' WHERE id = 2")
        assert len(pull(p)) == 1


@pytest.mark.parametrize(
    "query, code, status",
    [
        ("CREATE TABLE made (id int)", "bad-query", 2),
        ("COMMIT; CREATE TABLE made (id int)", "bad-query", 2),
        ("SELECT 1 / (9999 - n) FROM generate_series(1, 9999) n", "bad-query", 2),
        ("SELECT 'infinity'::date AS until", "bad-value", 1),
        ("SELECT 'NaN'::numeric(5, 2)", "bad-value", 1),
        ("SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(9)", "source-down", 3),
    ],
)
def test_a_query_that_fails_lands_nothing(p, postgres, query, code, status):
    ask(p, postgres[0], query)
    fails(p, code, status)


def test_a_database_checks_the_password_and_is_checked(p, postgres):
    ask(p, postgres[0].replace(SECRET, SECRET + "3"), "SELECT 1")
    assert "password" in fails(p, "source-down")
    ask(p, postgres[0], "SELECT 1", f'ca_file = "{make_certificate(p.folder)}"')
    assert "certificate verify failed" in fails(p, "source-down")


def test_a_large_result_takes_bounded_memory(p, postgres):
    ask(p, postgres[0], "SELECT n, repeat(md5(n::text), 128) FROM generate_series(1, 100000) n")
    with p.start("pull") as process:
        peak_kb = 0
        while process.poll() is None:
            with open(f"/proc/{process.pid}/status") as status:
                peak_kb = max([peak_kb, *(int(s.split()[1]) for s in status if "VmHWM" in s)])
            time.sleep(0.01)
    assert pq.read_metadata(p.lake / lake_files(p)[0]).num_rows == 100_000
    assert 0 < peak_kb < 250_000  # The result has 400 MB.
