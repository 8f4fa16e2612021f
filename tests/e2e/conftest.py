import datetime as dt
import time

import pytest
from console import start_chromium
from inbox import d, examples  # noqa: F401
from project import Project
from served import db, server  # noqa: F401
from streaming import fake, moto, moto_endpoint  # noqa: F401


@pytest.fixture
def p(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="module")
def today():
    """The date in UTC. Just before midnight it waits for the next, so that it stays true."""
    date = (dt.datetime.now(dt.UTC) + dt.timedelta(minutes=2)).date()
    while dt.datetime.now(dt.UTC).date() < date:
        time.sleep(1)
    return date


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def driver(downloads):
    with start_chromium(downloads) as running:
        yield running
