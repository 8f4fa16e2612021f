"""Real servers on loopback to pull from: a web server with TLS, sshd and PostgreSQL."""

import contextlib
import http.server
import os
import pwd
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
from pathlib import Path

import psycopg
from on_s3 import free_port
from project import wait_until
from served import make_certificate

LONG_AGO = 1_600_000_000


def export(path, content, age=0):
    """Writes a file that has long stood still. A higher `age` makes it that many seconds newer."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    os.utime(path, (LONG_AGO + age, LONG_AGO + age))
    return path


@contextlib.contextmanager
def growing(path):
    """Appends to a file over and over, and closes it each time."""
    stop = threading.Event()

    def append():
        while not stop.wait(0.01):
            with path.open("a") as file:
                file.write("3,x\n")

    path.touch()
    writer = threading.Thread(target=append)
    writer.start()
    try:
        yield
    finally:
        stop.set()
        writer.join()


def configure(p, url, name="t_%Y%m%d.csv", more="", table='key = ["id"]'):
    """Gives s/t a source."""
    pattern = f'name = "{name}"' if name else ""
    p.configure(f'{table}\n[tables."s/t".pull]\nurl = "{url}"\n{pattern}\n{more}')


def pull(p, *args):
    """Returns the lake's names of the files that were added."""
    return p.varve("pull", *args).stdout.split()


def lake_files(p):
    return sorted(str(path.relative_to(p.lake)) for path in p.lake.rglob("*") if path.is_file())


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def web_server(folder, *, certificate_in=None):
    """Serves a folder. `requests` has each one's method, path and headers, and a function in
    `answers` stands in for the file at its path."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *args):
            super().__init__(*args, directory=folder)

        def send_head(self):
            server.requests.append((self.command, self.path, self.headers))
            return server.answers.get(self.path, http.server.SimpleHTTPRequestHandler.send_head)(
                self
            )

        def log_message(self, *args):
            pass

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.answers = [], {}
    server.url = f"http{'s' if certificate_in else ''}://127.0.0.1:{server.server_port}"
    if certificate_in:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(make_certificate(certificate_in), certificate_in / "key.pem")
        server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    with server:
        yield server
        server.shutdown()


@contextlib.contextmanager
def running(command, is_ready, **options):
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **options)
    try:
        wait_until(is_ready, process)
        yield
    finally:
        process.terminate()
        process.wait()


def make_key(path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return Path(f"{path}.pub").read_text()


def unprivileged(folder):
    """Returns the user that a server is to run as, and how to start it in `folder`, which becomes
    that user's. PostgreSQL does not run as root, and sshd would need an account of its own."""
    user = pwd.getpwuid(os.geteuid()) if os.geteuid() else pwd.getpwnam("daemon")
    options = {"cwd": folder, "stdout": subprocess.DEVNULL}
    if os.geteuid() == 0:
        options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        for path in [folder, *folder.iterdir()]:
            os.chown(path, user.pw_uid, user.pw_gid)
    return user.pw_name, options


@contextlib.contextmanager
def sftp_server():
    """Gives its URL, and a folder that it can read. That has the user's `key`, and a `known_hosts`
    that lists the server."""
    with tempfile.TemporaryDirectory(prefix="varve-sshd-") as scratch:
        folder, port = Path(scratch), free_port()
        (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {make_key(folder / 'host_key')}")
        make_key(folder / "key")
        settings = {
            "ListenAddress": f"127.0.0.1:{port}",
            "HostKey": folder / "host_key",
            "AuthorizedKeysFile": folder / "key.pub",
            "PidFile": "none",
            "StrictModes": "no",
            "PerSourcePenalties": "no",
            "PasswordAuthentication": "no",
            "KbdInteractiveAuthentication": "no",
            "Subsystem": "sftp internal-sftp",
            "ForceCommand": "internal-sftp -R",
        }
        (folder / "config").write_text("".join(f"{k} {v}\n" for k, v in settings.items()))
        user, options = unprivileged(folder)
        command = [shutil.which("sshd"), "-D", "-e", "-f", folder / "config"]
        with running(command, lambda: listens(port), **options):
            yield f"sftp://{user}@127.0.0.1:{port}", folder


@contextlib.contextmanager
def postgres_server(password, **more):
    """Gives its URL with the password in it, and the path of its certificate."""
    with tempfile.TemporaryDirectory(prefix="varve-postgres-") as scratch:
        folder, port = Path(scratch), free_port()
        certificate = make_certificate(folder)
        (folder / "key.pem").chmod(0o600)
        (folder / "password").write_text(password)
        _, options = unprivileged(folder)
        setup = "initdb -D data -U ana --pwfile password -A scram-sha-256 -N -E UTF8 --no-locale"
        subprocess.run(setup.split(), check=True, **options)
        settings = {
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            "port": port,
            "fsync": "off",
            "wal_level": "logical",
            "ssl": "on",
            "ssl_cert_file": certificate,
            "ssl_key_file": folder / "key.pem",
            "timezone": "Asia/Tokyo",
            "datestyle": "German",
        } | more
        url = f"postgresql://ana:{password}@127.0.0.1:{port}/postgres"

        def is_ready():
            return psycopg.pq.PGconn.ping(url.encode()) == psycopg.pq.Ping.OK

        command = ["postgres", "-D", "data", *(f"--{k}={v}" for k, v in settings.items())]
        with running(command, is_ready, **options):
            yield url, certificate
