"""What Debian 12 does not package. `./dev test --all` fetches it, and without it the tests that need it are skipped."""

import os
from pathlib import Path

import pytest
from project import ROOT

PREFIX = Path(os.environ.get("MEMCONTRACT_EXTRAS", ROOT / "build/extras"))
MODULES = ROOT / "node_modules"
ACTIONLINT = PREFIX / "bin/actionlint"
GECKODRIVER = PREFIX / "bin/geckodriver"
QUICKJS = PREFIX


def skip_without(path, name):
    is_excused = not path.exists() and not os.environ.get("MEMCONTRACT_ALL_TESTS")
    return pytest.mark.skipif(is_excused, reason=f"it needs {name}, which `./dev test --all` fetches")


needs_actionlint = skip_without(ACTIONLINT, "actionlint")
needs_geckodriver = skip_without(GECKODRIVER, "geckodriver, to drive Firefox")
needs_npm_packages = skip_without(MODULES, "npm packages")
needs_quickjs = skip_without(QUICKJS / "lib/quickjs", "QuickJS")
