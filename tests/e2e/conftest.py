import pytest
from project import Project


@pytest.fixture
def p(tmp_path):
    return Project(tmp_path)
