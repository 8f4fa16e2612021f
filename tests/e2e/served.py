"""A project with users and grants, and `varve serve` running on it at a free loopback port."""

import base64
import contextlib
import hashlib
import hmac
import os
import queue
import signal
import socket
import struct
import subprocess
import threading

import psycopg
import pytest
from project import Project

PASSWORD = "correct horse"


def verifier(password, salt=b"sixteen bytes ..", iterations=4096):
    """Made without Varve, so that each checks the other."""
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), salt, iterations)
    stored = hashlib.sha256(hmac.digest(salted, b"Client Key", "sha256")).digest()
    parts = salt, stored, hmac.digest(salted, b"Server Key", "sha256")
    return "SCRAM-SHA-256${}:{}${}:{}".format(
        iterations, *(base64.b64encode(part).decode() for part in parts)
    )


CONFIG = f"""
lake = "lake"
history = "history"

[tables."crm/people"]
key = ["id"]
columns = {{ id = "bigint", balance = "decimal(12,2)", born = "date" }}

[tables."crm/notes"]
key = ["id"]
mode = "changes"
columns = {{ id = "bigint" }}

[users.ana]
roles = ["emea"]
password = "{verifier(PASSWORD)}"

[users.root]
roles = ["all"]
password = "{verifier(PASSWORD)}"

[users.keyless]
roles = ["all"]

[[grants]]
role = "emea"
table = "crm/people"
rows = "region = 'emea'"
columns = ["id", "name", "balance"]

[[grants]]
role = "all"
table = "crm/people"

[[grants]]
role = "all"
table = "crm/notes"
write = ["id", "note"]

[[grants]]
role = "all"
table = "varve/*"
"""

HEADER = "id,name,region,balance,born\n"
PEOPLE = HEADER + "1,Zoë,emea,{},1990-01-31\n2,Bo,apac,7.00,\n3,Cy,emea,-0.05,2001-12-01\n"


def crm(folder, serve=""):
    """Two days of crm/people, on which Zoë's balance is 10.50 and then 20.25."""
    p = Project(folder)
    (p.folder / "varve.toml").write_text(f"{CONFIG}\n[serve]\n{serve}\n")
    p.deliver(1, PEOPLE.format("10.50"), "people.0.csv", "crm")
    p.deliver(2, PEOPLE.format("20.25"), "people.0.csv", "crm")
    p.deliver(1, "id,note\n1,first\n", "notes.0.csv", "crm")
    p.run()
    return p


def edit(p, old, new):
    path = p.folder / "varve.toml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def state_of(db, query, *parameters):
    """The SQLSTATE that it fails with."""
    with pytest.raises(psycopg.Error) as caught:
        db.execute(query, parameters or None)
    return caught.value.sqlstate


def make_certificate(folder):
    """Writes cert.pem and key.pem, for 127.0.0.1."""
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    names = "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(f"{request} {names}".split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem"


class Server:
    def __init__(self, p, *args, host="127.0.0.1"):
        self.p = p
        self.process = p.start("serve", "--postgres", f"{host}:0", *args)
        self.lines = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()
        try:
            self.port = int(self.wait_for("listening on postgresql://").rsplit(":", 1)[1])
        except BaseException:
            self.stop(signal.SIGKILL)
            raise

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        if self.process.poll() is None or self.process.returncode not in (0, -signal.SIGKILL):
            assert self.stop() == 0

    def _listen(self):
        for line in self.process.stderr:
            self.lines.put(line)
        self.lines.put(None)

    def wait_for(self, text):
        """The next line of the server's stderr that holds `text`."""
        said = []
        while (line := self.lines.get(timeout=60)) is not None:
            if text in line:
                return line
            said.append(line)
        raise AssertionError(f"the server ended, having said: {''.join(said)}")

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()

    def connect(self, user="root", **options):
        usual = {"password": PASSWORD, "dbname": "any", "autocommit": True, "connect_timeout": 60}
        return psycopg.connect(host="127.0.0.1", port=self.port, user=user, **(usual | options))

    def ask(self, query, user="root", **options):
        with self.connect(user, **options) as connection:
            return connection.execute(query).fetchall()

    def psql(self, *commands, user="root"):
        words = ["psql", "-XAt", "-v", "ON_ERROR_STOP=1", "-h", "127.0.0.1", "-p", str(self.port)]
        words += ["-U", user, *(f"--command={command}" for command in commands)]
        env = os.environ | {"PGPASSWORD": PASSWORD}
        done = subprocess.run(words, env=env, capture_output=True, encoding="utf-8", timeout=60)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.splitlines()

    def socket(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    @contextlib.contextmanager
    def wire(self, user="root"):
        """A connection that has logged in, to send messages on by hand."""
        with (
            self.connect(user) as connection,
            socket.socket(fileno=os.dup(connection.fileno())) as raw,
        ):
            raw.settimeout(60)
            yield Wire(raw)


def message(kind, *fields):
    """Strings get their closing zero; bytes go as they are."""
    body = b"".join(f.encode() + b"\0" if isinstance(f, str) else f for f in fields)
    return kind.encode() + struct.pack("!I", len(body) + 4) + body


class Wire:
    def __init__(self, raw):
        self.raw = raw
        self.file = raw.makefile("rb")

    def exchange(self, *messages):
        """The types of the replies up to ReadyForQuery or the end, an error with its SQLSTATE."""
        self.raw.sendall(b"".join(messages))
        replies = []
        while replies[-1:] != ["Z"] and (head := self.file.read(5)):
            kind, body = chr(head[0]), self.file.read(int.from_bytes(head[1:]) - 4)
            replies.append(kind + (body.split(b"\0C")[1][:5].decode() if kind == "E" else ""))
        return " ".join(replies)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(crm(tmp_path_factory.mktemp("served"))) as running:
        yield running


@pytest.fixture
def db(server):
    with server.connect() as connection:
        yield connection
