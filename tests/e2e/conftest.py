"""The real program, run as users run it, on small firmware built for real compilers."""

import pytest
from project import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
