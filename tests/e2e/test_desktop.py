"""The pre-commit hook, run by pre-commit, and the editor's problem matcher."""

import json
import re

from firmware import allocated
from manual import environment_with, shell
from project import ROOT, Project
from repository import Versioned, commit


def test_the_hook_stops_a_commit_that_costs_memory(tmp_path):
    hooks = Project(tmp_path / "hooks")
    hooks.write(".pre-commit-hooks.yaml", (ROOT / ".pre-commit-hooks.yaml").read_text())
    commit(hooks)
    firmware = Versioned(tmp_path / "firmware")
    firmware.release("1.0", allocated("t", "int a;"))
    repository = {"repo": str(hooks.folder), "rev": hooks.tool("git", "rev-parse", "HEAD").strip()}
    firmware.write(".pre-commit-config.yaml", json.dumps({"repos": [repository | {"hooks": [{"id": "memcontract"}]}]}))
    commit(firmware)
    environment = environment_with(PRE_COMMIT_HOME=str(tmp_path / "home"))
    install = "pre-commit install -t pre-commit -t commit-msg -t post-commit"
    assert shell(firmware.folder, f"{install} && git commit --allow-empty -m Same", 0, environment).count("Passed") == 1
    firmware.source(allocated("t", "int a, b;"))
    assert "'t' grew" in shell(firmware.folder, "git commit -am Grown", 1, environment)


def test_the_problem_matcher_finds_each_finding_at_its_line(firmware):
    (task,) = json.loads((ROOT / "editors/vscode/tasks.json").read_text())["tasks"]
    pattern = task["problemMatcher"]["pattern"]

    def problems(code):
        lines = firmware.run(*task["args"], code=code).stdout.splitlines()
        found = filter(None, (re.match(pattern["regexp"], line) for line in lines))
        return [tuple(match[pattern[part]] for part in ("file", "line", "severity", "code")) for match in found]

    firmware.release("1.0", allocated("t", "int a;"))
    assert problems(0) == []
    firmware.source(allocated("t", "int a, b;"))
    firmware.source(allocated("u", "int a;"), "new file.c")
    firmware.database("main.c", "new file.c")
    line = next(str(n) for n, text in enumerate((firmware.folder / "main.c").open(), 1) if "int a, b" in text)
    grew, new = problems(1)
    assert grew == ("main.c", line, "error", "type-grew") and new[::2] == ("new file.c", "warning")
    firmware.write("new file.c", "\nint broken = ;")
    assert ("new file.c", "1", None, None) in problems(1)
