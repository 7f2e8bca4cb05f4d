"""The real program, run as users run it, on small firmware built for real compilers."""

import pytest
from browser import Browser, Firefox
from extras import needs_geckodriver
from firmware import Firmware
from project import Project
from toy import released_toy


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def firmware(tmp_path):
    return Firmware(tmp_path)


@pytest.fixture
def toy(tmp_path):
    return released_toy(tmp_path)


@pytest.fixture(scope="session")
def chromium():
    with Browser() as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.errors() == []
    assert chromium.execute_script("return performance.getEntriesByType('resource').length") == 0


@pytest.fixture(scope="session", params=["chromium", pytest.param("firefox", marks=needs_geckodriver)])
def either_browser(request):
    if request.param == "chromium":
        yield request.getfixturevalue("chromium")
    else:
        with Firefox() as browser:
            yield browser


def pytest_collection_modifyitems(items):
    """The tests that take minutes go first, so that no core waits for one at the end."""
    longest = ("test_examples.py", "test_archive.py", "test_machine.py", "test_watch_needs.py")
    items.sort(key=lambda item: item.path.name not in longest)
