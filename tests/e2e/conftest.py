import pytest
from inbox import d, examples  # noqa: F401
from project import Project


@pytest.fixture
def p(tmp_path):
    return Project(tmp_path)
