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
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def driver(downloads):
    with start_chromium(downloads) as running:
        yield running
