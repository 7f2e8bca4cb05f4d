"""`baseline --git` and `check --against`, on real repositories."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from firmware import allocated
from project import PROGRAM, Project
from repository import Versioned, commit, git

SMALL, LARGE = allocated("t", "int a;"), allocated("t", "int a, b;")
AGAINST = ["--against", "base"]
# Stands in for a build system: it writes a database that names the folder it runs in.
CONFIGURE = """#!/bin/sh
mkdir -p build
echo '[{"directory": "'$PWD'", "file": "main.c", "command": "arm-none-eabi-gcc -c main.c"}]' >build/compile_commands.json
"""


@pytest.fixture
def repo(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    return Versioned(tmp_path / "my repo")


def plain_source(project, text, name="main.c"):
    project.write(name, "#include <stdlib.h>\n" + text)


def configured(project, text="", command="[sh, configure.sh]"):
    project.write("configure.sh", CONFIGURE)
    project.write("memcontract.yaml", f"version: 1\ntargets:\n  watch: {{build: build, configure: {command}}}\n{text}")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and "baselines" not in path.parts}


def leftovers():
    return list(Path(os.environ["TMPDIR"]).iterdir())


def test_a_tag_is_frozen_as_it_would_have_been_then_and_nothing_is_touched(repo, monkeypatch):
    firmware = Project(repo.folder / "fw")
    configured(firmware, "types: {t: 4}")
    repo.write("lib/shared.h", "struct shared { int s; };")
    plain_source(firmware, '#include "../lib/shared.h"\n' + SMALL)
    commit(repo, "v1")
    firmware.tool("sh", "configure.sh")
    firmware.run("baseline", "then")
    configured(firmware, "types: {t: 8}")
    plain_source(firmware, LARGE)
    git(repo, "add", "fw/main.c")
    repo.write(".git/hooks/post-checkout", "#!/bin/sh\nexit 1").chmod(0o755)

    before = contents(repo.folder)
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.folder / ".git/index"))  # as in a hook
    firmware.run("baseline", "1.0", "--git", "v1")
    assert contents(repo.folder) == before and leftovers() == []
    frozen = [(firmware.folder / f"baselines/{name}/watch.code").read_bytes() for name in ("then", "1.0")]
    assert frozen[0] == frozen[1] and "lib/shared.h" in firmware.run("snapshot", "--release", "1.0").stdout


def test_a_tag_from_before_the_contract_with_its_own_submodule(repo, tmp_path):
    library = Project(tmp_path / "library")
    plain_source(library, SMALL, "t.h")
    commit(library)
    (repo.folder / "memcontract.yaml").unlink()
    repo.write("configure.sh", CONFIGURE)
    repo.write("main.c", '#include "library/t.h"')
    commit(repo)
    git(repo, "submodule", "add", "-q", library.folder, "library")
    commit(repo, "v1")
    shutil.rmtree(library.folder)
    plain_source(repo, LARGE, "library/t.h")
    commit(Project(repo.folder / "library"))
    configured(repo)
    repo.run("baseline", "1.0", "--git", "v1")
    assert repo.errors() == ["type-grew t"]


def test_a_tag_that_cannot_be_built_freezes_nothing(repo):
    plain_source(repo, SMALL)
    commit(repo, "v1")

    def refused(*arguments):
        said = repo.run("baseline", "1.0", "--git", *(arguments or ["v1"]), code=2).stderr
        assert leftovers() == [] and not (repo.folder / "baselines").exists()
        return said

    assert "`configure: [cmake" in refused()
    assert "knows no commit '--all'" in refused("--all") and "is empty" in refused("")
    configured(repo, command="[sh, -c, 'echo $((6 * 7)); exit 1']")
    assert "42\n" in refused()
    configured(repo, command=f"[cp, -r, '{repo.folder}/build', .]")
    assert "from the work tree" in refused()
    repo.write("memcontract.yaml", f"version: 1\ntargets: {{watch: {{build: {repo.folder}/build, configure: 'true'}}}}")
    assert "relative to the contract" in refused()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_checkout_and_no_process(repo, tmp_path, number):
    started = tmp_path / "pid"
    repo.write("slow.sh", f"trap '' INT TERM\nsleep 600 &\necho $! >{started}.new\nmv {started}.new {started}\nwait")
    configured(repo, command="[sh, slow.sh]")
    commit(repo, "v1")
    command = ["env", "--default-signal", PROGRAM, "baseline", "1.0", "--git", "v1"]
    with subprocess.Popen(command, cwd=repo.folder) as program:
        while not started.exists():
            assert program.poll() is None
            time.sleep(0.01)
        assert leftovers()
        program.send_signal(number)
    assert program.returncode == -number and leftovers() == []
    assert not Path("/proc", started.read_text().strip()).exists()


def test_a_shallow_clone_is_told_how_to_get_the_ref(repo, tmp_path):
    configured(repo)
    plain_source(repo, SMALL)
    commit(repo, "v1")
    old = git(repo, "rev-parse", "HEAD")
    git(repo, "branch", "stable")
    commit(repo)
    for index, ref in enumerate(["v1", "origin/stable", old, "HEAD~1"]):
        git(repo, "clone", "-q", "--depth=1", repo.folder.as_uri(), tmp_path / str(index))
        clone = Project(tmp_path / str(index))
        said = clone.run("check", "--against", ref, code=2).stderr
        assert "shallow" in said
        clone.tool(*re.search("`(.*?)`", said)[1].split())
        clone.run("baseline", "1.0", "--git", ref)


def released(repo, contract="", source=SMALL):
    repo.contract(contract)
    repo.release("1.0", source)
    commit(repo, "base")


@pytest.mark.parametrize(
    "cheat, subject",
    [
        ("rules: {type-grew: off}", "type-grew"),
        ("rules: {type-grew: warning}", "type-grew"),
        ("types: {t: {tier: internal}}", "t"),
        ("types: {'*': {tier: internal}}", "*"),
        ("allocators: {malloc: {size: 1, tier: internal}}", "malloc"),
        ("exclude: [main.c]", "main.c"),
        ("groups: {g: {was: {t: 9}, now: {t: 1}}}", "g"),
    ],
)
def test_growth_cannot_pass_by_an_edit_of_the_contract(repo, cheat, subject):
    repo.write("other.c", "int other;")
    repo.database("main.c", "other.c")
    released(repo)
    repo.source(LARGE)
    repo.contract(cheat)
    if "groups" not in cheat:
        repo.run("check")
    assert repo.errors(*AGAINST) == [f"contract-loosened {subject}", "type-grew t"]


def test_growth_cannot_pass_by_way_of_the_baselines(repo):
    released(repo)
    file = repo.folder / "baselines/1.0/watch.json"
    file.write_text(json.dumps(json.loads(file.read_text()), indent=1).replace("\n", "\r\n"))
    assert repo.findings(*AGAINST, code=0) == []
    repo.source(LARGE)
    expected = ["contract-loosened 1.0", "type-grew t"]
    repo.run("baseline", "1.0", "--force")
    assert repo.errors(*AGAINST) == expected
    file.parent.rename(repo.folder / "baselines/1.1")
    assert repo.errors(*AGAINST) == expected
    repo.contract("rules: {contract-loosened: off}")
    assert repo.errors(*AGAINST) == [expected[0], "contract-loosened contract-loosened", expected[1]]
    repo.contract()
    git(repo, "mv", "memcontract.yaml", "renamed.yaml")
    assert repo.errors(*AGAINST, "-c", "renamed.yaml") == expected

    repo.contract("retired: {'1.0': No device runs it.}")
    (retirement,) = repo.json("check", *AGAINST)["new_waivers"]
    assert (retirement["subject"], retirement["reason"]) == ("1.0", "No device runs it.")


API = "void hook_a(void) {} void hook_b(void) {} void run(void (*f)(void)) { f(); }\nstruct kept { int k; };\n"


@pytest.mark.parametrize(
    "was, now, subject",
    [
        ("types: {t: 4}", "types: {t: 8}", "t"),
        ("types: {t: 4}", "types: {t: {}}", "t"),
        ("types: {t: {frozen: true}}", "", "t"),
        ("types: {t: {was: u}}", "", "t"),
        ("types: {'k*': {}}", "", "k*"),
        ("apis: {'new_*': {}}", "", "new_*"),
        ("apis: {new_t: 4}", "apis: {new_t: 8}", "new_t"),
        ("apis: {run: {}}\ncalls: {run: [hook_a, hook_b]}", "apis: {run: {}}\ncalls: {run: hook_a}", "run"),
        ("allocators: {pool: {size: 1}}", "", "pool"),
        ("allocators: {pool: {size: 1, cell: 512}}", "allocators: {pool: {size: 1, cell: 1024}}", "pool"),
        ("allocators: {pool: {size: 1}}", "allocators: {pool: {size: 2}}", "pool"),
        ("allocators: {pool: {size: 1}}", "allocators: {pool: {size: 1, heap: tlsf}}", "pool"),
        ("exclude: ['*/gen']", "exclude: ['**/gen']", "**/gen"),
        ("rules: {new-heap-type: error}", "", "new-heap-type"),
        ("stack: {hook_a: 64}", "stack: {hook_a: 128}", "hook_a"),
        ("library_stack: {malloc: 64}", "library_stack: {malloc: 8}", "malloc"),
    ],
)
def test_a_looser_contract_needs_the_printed_waiver_and_a_tighter_one_none(repo, was, now, subject):
    repo.source(SMALL + API)
    arguments = [*AGAINST, "--no-baseline"]
    repo.contract(was)
    commit(repo, "base")
    repo.contract(now)
    (finding,) = (f for f in repo.findings(*arguments, code=1) if f["severity"] == "error")
    assert (finding["rule"], finding["subject"]) == ("contract-loosened", subject)
    repo.contract(f"{now}\nwaivers:\n{finding['proposed_waiver']}")
    assert [waiver["subject"] for waiver in repo.json("check", *arguments)["new_waivers"]] == [subject]
    assert "waiver-unused" not in repo.run("check", "--no-baseline").stdout
    if "size: 2" not in now and "heap:" not in now:
        commit(repo, "base")
        repo.contract(was)
        repo.run("check", *arguments)


def test_targets_and_heap_models(repo):
    repo.write("memcontract.yaml", "version: 1\ntargets: {watch: {build: build, heap: tlsf}, band: {build: build}}")
    repo.release("1.0", SMALL)
    commit(repo, "base")
    repo.contract(heap="{header: 4, unit: 4, minimum: 16}")
    assert repo.errors(*AGAINST) == ["contract-loosened band"]
    repo.database("main.c", build="elsewhere")
    repo.write("memcontract.yaml", "version: 1\ntargets: {watch: {build: elsewhere}, band: {build: build}}")
    assert repo.errors(*AGAINST) == ["contract-loosened build", "contract-loosened heap"]


def test_ordinary_changes_pass_and_new_waivers_are_listed_everywhere(repo):
    old = "{rule: type-missing, subject: absent, reason: Old.}"
    gone = "struct gone { char g[7]; }; void gone_api(void) {}"
    repo.contract(f"types: {{absent: {{}}, t: 4, gone: {{}}}}\nexclude: [tests]\nwaivers: [{old}]")
    repo.release("1.0", SMALL + gone)
    commit(repo, "base")
    repo.source(LARGE)
    new = "{rule: type-grew, subject: t, up_to: 8, reason: It needs a period.}"
    repo.contract(f"types: {{absent: {{}}, t: 8}}\nexclude: ['tests/**']\nwaivers: [{old}, {new}]")
    assert [(w["rule"], w["up_to"]) for w in repo.json("check", *AGAINST)["new_waivers"]] == [("type-grew", 8)]
    for name in ("text", "markdown", "github", "gitlab", "html"):
        report = repo.run("check", *AGAINST, "--format", name).stdout
        assert "to approve" in report and "up to 8 bytes" in report
    commit(repo, "base")
    assert repo.json("check", *AGAINST)["new_waivers"] == []
    repo.write("memcontract.yaml", (repo.folder / "memcontract.yaml").read_text().replace("up_to: 8", "up_to: 80"))
    assert [w["up_to"] for w in repo.json("check", *AGAINST)["new_waivers"]] == [80]


def test_a_ref_without_a_contract_is_noted_and_a_bad_one_is_named(repo):
    repo.write("memcontract.yaml", "version: 1\ntargets: 3")
    commit(repo, "bad")
    (repo.folder / "memcontract.yaml").unlink()
    commit(repo, "base")
    repo.contract()
    repo.release("1.0", SMALL)
    assert "base has no memcontract.yaml" in repo.run("check", *AGAINST).stdout
    assert "bad:memcontract.yaml:2" in repo.run("check", "--against", "bad", code=2).stderr
    shutil.rmtree(repo.folder / ".git")
    assert "no git repository" in repo.run("check", *AGAINST, code=2).stderr


def test_nothing_that_the_ref_names_is_run(repo):
    repo.release("1.0", SMALL)
    trap = repo.write("trap-gcc", f"#!/bin/sh\ntouch '{repo.folder}/ran'")
    trap.chmod(0o755)
    repo.database("main.c", compiler=[str(trap)], build="old")
    repo.write("memcontract.yaml", "version: 1\ntargets: {watch: {build: old, configure: ./trap-gcc}}")
    commit(repo, "base")
    repo.contract()
    assert repo.errors(*AGAINST) == ["contract-loosened build"]
    assert not (repo.folder / "ran").exists()
