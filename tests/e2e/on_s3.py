"""A real MinIO on loopback, and projects that live in it.

Import the fixtures that a module needs: `from on_s3 import bucket, s3p`.
"""

import atexit
import contextlib
import functools
import http.client
import http.server
import os
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
import time
import urllib.request
import uuid

import boto3
import botocore.config
import pytest
from project import NO_AWS, Project, day


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


class Minio:
    """Takes the keys in NO_AWS. `client` is boto3's, and `env` points a program at it."""

    def __init__(self):
        self.folder = tempfile.mkdtemp(prefix="varve-minio-")
        self.port = free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.env = NO_AWS | {"AWS_ENDPOINT_URL": self.endpoint}
        settings = {
            "MINIO_ROOT_USER": NO_AWS["AWS_ACCESS_KEY_ID"],
            "MINIO_ROOT_PASSWORD": NO_AWS["AWS_SECRET_ACCESS_KEY"],
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_SCANNER_SPEED": "slowest",
            "HOME": self.folder,
        }
        self.process = subprocess.Popen(
            [
                "minio",
                "server",
                "--quiet",
                f"--address=127.0.0.1:{self.port}",
                f"{self.folder}/data",
            ],
            env=os.environ | settings,
            stdout=subprocess.DEVNULL,
        )
        self.client = boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            region_name=NO_AWS["AWS_REGION"],
            aws_access_key_id=NO_AWS["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=NO_AWS["AWS_SECRET_ACCESS_KEY"],
            config=botocore.config.Config(request_checksum_calculation="when_required"),
        )

    def wait_until_ready(self):
        deadline = time.monotonic() + 120
        while True:
            try:
                urllib.request.urlopen(f"{self.endpoint}/minio/health/cluster", timeout=5).close()
                return
            except OSError:
                assert self.process.poll() is None, "MinIO ended"
                assert time.monotonic() < deadline, "MinIO did not start"
                time.sleep(0.1)

    def stop(self):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder)


@functools.cache
def shared_minio():
    """One server for the whole process, started when it is first needed."""
    server = Minio()
    atexit.register(server.stop)
    server.wait_until_ready()
    return server


class Bucket:
    """A new, empty bucket."""

    def __init__(self, suffix=""):
        self.server = shared_minio()
        self.client = self.server.client
        self.name = f"b-{uuid.uuid4().hex[:12]}{suffix}"
        self.url = f"s3://{self.name}"
        self.client.create_bucket(Bucket=self.name)

    def put(self, key, content):
        body = content.encode() if isinstance(content, str) else content
        self.client.put_object(Bucket=self.name, Key=key, Body=body)

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def delete(self, key):
        self.client.delete_object(Bucket=self.name, Key=key)

    def keep_versions(self):
        kept = {"Status": "Enabled"}
        self.client.put_bucket_versioning(Bucket=self.name, VersioningConfiguration=kept)

    def hidden_keys(self, prefix=""):
        """Those of the earlier versions and the markers of deletion."""
        listed = self.client.list_object_versions(Bucket=self.name, Prefix=prefix)
        old = [one for one in listed.get("Versions", []) if not one["IsLatest"]]
        return sorted(one["Key"] for one in old + listed.get("DeleteMarkers", []))

    def keys(self, prefix=""):
        pages = self.client.get_paginator("list_objects_v2").paginate(
            Bucket=self.name, Prefix=prefix
        )
        return [item["Key"] for page in pages for item in page.get("Contents", [])]


class S3Project(Project):
    """A Project whose lake and history are `lake/` and `history/` in `self.bucket`."""

    def __init__(self, folder):
        self.bucket = Bucket()
        self.top = f'lake = "{self.bucket.url}/lake"\nhistory = "{self.bucket.url}/history"'
        super().__init__(folder)
        self.env |= self.bucket.server.env

    def configure(self, table='key = ["id"]', top=None):
        super().configure(table, top or self.top)

    def deliver(self, n, content, name="t.0.csv", source="s"):
        """Returns the file's key in the bucket."""
        key = f"lake/{source}/{day(n).replace('-', '/')}/{name}"
        self.bucket.put(key, content)
        return key


def refusal(status, code):
    return status, [], f"<Error><Code>{code}</Code><Message>injected</Message></Error>".encode()


@contextlib.contextmanager
def proxy(p, meddle, certificate=None):
    """`meddle(request, forward)` gives (status, headers, body), or None to drop the connection."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def forward(self):
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as minio:
                minio.request(self.command, self.path, self.body, dict(self.headers))
                reply = minio.getresponse()
                return reply.status, reply.getheaders(), reply.read()

        def serve(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if reply := meddle(self, self.forward):
                self.send_response_only(reply[0])
                for name, value in reply[1]:
                    if name.lower() != "transfer-encoding":
                        self.send_header(name, value)
                self.send_header("Connection", "close")
                self.end_headers()
                self.wfile.write(reply[2])

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve

    port = p.bucket.server.port
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_name("key.pem"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        p.env["AWS_ENDPOINT_URL"] = (
            f"http{'s' * bool(certificate)}://127.0.0.1:{server.server_port}"
        )
        try:
            yield
        finally:
            p.env |= p.bucket.server.env
            server.shutdown()


@pytest.fixture
def bucket():
    return Bucket()


@pytest.fixture
def s3p(tmp_path):
    return S3Project(tmp_path)


@pytest.fixture(params=["folder", "s3"])
def anywhere(request, tmp_path):
    """Runs a test once in a folder and once on MinIO."""
    return S3Project(tmp_path) if request.param == "s3" else Project(tmp_path)
