import pytest
from inbox import d, examples  # noqa: F401
from project import Project
from served import db, server  # noqa: F401
from streaming import fake, moto, moto_endpoint  # noqa: F401


@pytest.fixture
def p(tmp_path):
    return Project(tmp_path)
