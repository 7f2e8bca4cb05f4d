"""The real program, run as users run it, on small firmware built for real compilers."""

import pytest
from firmware import Firmware
from project import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def firmware(tmp_path):
    return Firmware(tmp_path)
