"""What a baseline costs a repository, what a reviewer sees of it, and how its files go missing."""

import json
import random
import shutil

import pytest
import stored
from firmware import Firmware, allocated
from project import ROOT
from repository import Versioned, commit, git

FILES, FUNCTIONS = 10, 60


def function(number, version):
    """Each version has other lines, constants and callees, and some have a new helper."""
    chance = random.Random(f"{number} {version}")
    lines = [f"static int helper_{number}(int n) {{ return n * {version}; }}"] if version else []
    lines.append(f"struct item_{number} {{ int a; short b[{chance.randint(1, 9)}]; }};")
    lines.append(f"int work_{number}(struct item_{number} *item, int n) {{")
    for _ in range(chance.randint(3, 8)):
        other, constant = chance.randrange(FILES * FUNCTIONS), chance.randrange(1000)
        lines.append(
            chance.choice(
                [
                    f"  if (n > {constant}) n -= work_{other}(0, n & {chance.randrange(64)});",
                    f"  for (int i = 0; i < n; i++) item->a += i ^ {constant};",
                    f'  note("step {constant} of {number}", n);',
                    f"  keep(malloc(sizeof *item + {constant}));",
                ]
            )
        )
    return "\n".join([*lines, f"  return {f'helper_{number}(n)' if version else 'n'};", "}"])


def write_sources(project, versions):
    declared = "".join(f"struct item_{n}; int work_{n}(struct item_{n} *, int);\n" for n in range(FILES * FUNCTIONS))
    project.write("api.h", declared + "void note(const char *, int), keep(void *);")
    for file in range(FILES):
        numbers = range(file * FUNCTIONS, (file + 1) * FUNCTIONS)
        project.source('#include "api.h"\n' + "\n".join(function(n, versions.get(n, 0)) for n in numbers), f"f{file}.c")
    project.database(*(f"f{file}.c" for file in range(FILES)))


def packed_bytes(project):
    """Commits the baselines alone."""
    git(project, "add", "baselines")
    git(project, "commit", "-qm", "Release")
    git(project, "gc", "-q", "--prune=now")
    return sum(pack.stat().st_size for pack in project.folder.glob(".git/objects/pack/*.pack"))


def test_ten_releases_take_at_most_twice_the_first(tmp_path):
    project, versions, sizes = Versioned(tmp_path), {}, []
    git(project, "init", "-q")
    project.contract('apis: {"work_1*": {}}')
    for release in range(10):
        if release:
            versions |= dict.fromkeys(random.Random(release).sample(range(FILES * FUNCTIONS), 6), release)
        write_sources(project, versions)
        project.run("baseline", f"1.{release}")
        sizes.append(packed_bytes(project))
    assert sizes[-1] <= 2 * sizes[0], sizes
    for release in range(9):
        shutil.rmtree(tmp_path / f"baselines/1.{release}")
    source = tmp_path / "f0.c"
    source.write_text(source.read_text().replace("malloc(sizeof *item + ", "malloc(sizeof *item + 8 + ", 1))
    assert [error.split()[0] for error in project.errors()] == ["allocation-grew"]


def test_a_second_board_pays_only_for_what_differs(tmp_path):
    project = Versioned(tmp_path)
    git(project, "init", "-q")
    write_sources(project, {})
    project.source("void *board(void) { return malloc(BOARD); }", "board.c")
    for number, board in enumerate(["watch", "band"]):
        project.database(
            "board.c",
            *(f"f{file}.c" for file in range(FILES)),
            flags=[f"-DBOARD={8 << number}"],
            build=f"build/{board}",
        )
    project.write("memcontract.yaml", "version: 1\ntargets: {watch: {build: build/watch}, band: {build: build/band}}")
    project.run("baseline", "1.0", "--target", "watch")
    one = packed_bytes(project)
    project.run("baseline", "1.0", "--target", "band")
    assert packed_bytes(project) < 1.05 * one


def test_what_a_reviewer_reads_differs_only_where_a_cost_does(firmware):
    source = "struct unused { char c[%d]; }; void *buffer(void) { return malloc(%d); }\n"
    firmware.contract("apis: {buffer: {}}")
    firmware.release("1.0", source % (1, 32) + allocated("t", "int a;"))
    firmware.release("1.1", "\n\nint other(int n) { return n + 1; }\n" + allocated("t", "int b;") + source % (2, 32))
    firmware.release("1.2", source % (1, 40) + allocated("t", "int a, b;"))
    first, moved, grown = (
        (firmware.folder / f"baselines/{release}/watch.json").read_text().splitlines()
        for release in ("1.0", "1.1", "1.2")
    )
    assert first == moved and len(first) < 16
    assert [line.strip(" ,") for line in grown if line not in first] == [
        '"types": [{"name": "t", "size": 8}]',
        '"allocations": [{"function": "buffer", "asks_for": "40 bytes"}]',
        '"apis": [{"name": "buffer", "bytes": 40}]',
    ]


def test_the_whole_snapshot_of_a_release_can_be_printed(firmware):
    firmware.release("1.0", allocated("t", "int a; char b;") + "\n\n" + allocated("s", "short c;"))
    assert firmware.json("snapshot", "--release", "1.0") == firmware.json("snapshot")


def test_an_sdk_anywhere_gives_the_same_bytes_and_the_same_verdict(tmp_path):
    sdk_source = '#include <assert.h>\n#include <stdlib.h>\n#include "os.h"\nstatic int count;\n'
    sdk_source += "void *task(void) { assert(count++ < 9); return malloc(sizeof(struct task) + %d); }"
    projects = []
    for folder, sdk in (("here/firmware", "here/sdk"), ("there/deep/down/firmware", "tools/sdk-5")):
        project = Firmware(tmp_path / folder)
        project.sdk = tmp_path / sdk
        project.write(project.sdk / "os.h", "struct task { int id; };")
        project.write(project.sdk / "os.c", sdk_source % 8)
        project.source(allocated("t", "int a;"))
        project.database(
            "main.c",
            str(project.sdk / "os.c"),
            ROOT.joinpath("runtime-stub/recorder.c").as_posix(),
            flags=[f"-I{ROOT}/runtime-stub/include"],
        )
        project.release("1.0")
        projects.append(project)
    here, there = projects
    held = stored.all_bytes(here)
    assert held == stored.all_bytes(there)
    assert not any(part.encode() in held for part in (str(tmp_path), str(ROOT), "/usr/", "sdk/"))
    there.write(there.sdk / "os.c", sdk_source % 12)
    there.write(there.sdk / "os.h", "struct task { int id, priority; };")
    assert there.errors() == ["allocation-grew task", "type-grew task"]
    assert there.json("check", code=1)["targets"][0]["ledger"]["gone"] == []


@pytest.mark.parametrize("compiler", [["arm-none-eabi-g++"], ["clang++-19"]], ids=["gcc", "clang"])
def test_what_has_no_name_is_not_named_by_its_path(firmware, compiler):
    firmware.source(
        """
        struct S { S(); ~S(); };
        struct T { struct { S s; } unnamed; };
        template <class F> void *start(F work) { work(); return nullptr; }
        void *api(S s) { delete new T; return start([s] {}); }
        """,
        "main.cpp",
    )
    firmware.database("main.cpp", compiler=compiler)
    firmware.release("1.0")
    assert str(firmware.folder).encode() not in stored.all_bytes(firmware)


@pytest.mark.parametrize(("rule", "ignored"), [("*.code", "watch.code"), ("*.json", "watch.json"), ("*.gz", None)])
def test_a_file_that_git_ignores_is_named_at_once(tmp_path, rule, ignored):
    project = Versioned(tmp_path)
    project.write(".gitignore", f"build/\n{rule}\n")
    project.source(allocated("t", "int a;"))
    commit(project)
    said = project.run("baseline", "1.0").stderr
    assert f"git ignores baselines/1.0/{ignored}," in said if ignored else said == ""


@pytest.mark.parametrize("golden", ["release-v2", "release-v3"])
def test_a_lost_file_or_a_pointer_into_lfs_stops_the_check(firmware, golden):
    shutil.copytree(ROOT / "tests/golden" / golden, firmware.folder, dirs_exist_ok=True)
    firmware.release("2.0", allocated("t", "int a;"))
    (code,) = firmware.folder.glob("baselines/1.0/watch.code*")
    code.write_text(f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 512\n")
    assert "Git LFS" in firmware.run("check", code=2).stderr
    code.with_name("watch.json").unlink()
    for command in ("check", "history"):
        assert "baselines/1.0/watch.json: it is missing" in firmware.run(command, code=2).stderr


def test_a_cost_that_was_edited_by_hand_is_noticed(firmware):
    firmware.release("1.0", allocated("t", "int a;"))
    file = firmware.folder / "baselines/1.0/watch.json"
    file.write_text(json.dumps(json.loads(file.read_text()), sort_keys=True))
    firmware.run("check")
    file.write_text(file.read_text().replace('"size": 4', '"size": 8'))
    assert "watch.json: the baseline is damaged: its costs" in firmware.run("check", code=2).stderr
