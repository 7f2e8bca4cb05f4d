"""With a committed header, a machine that lacks the program builds the same layouts."""

import os
import re
import shutil

import pytest
from manual import environment_with, shell
from project import ROOT, Project

FAILS = None
CONFIGURE = f"cmake -B build -G Ninja --toolchain {ROOT}/examples/watch/board/cortex-m4.cmake"
CONTRACT = "version: 1\ntargets: {watch: {build: build}}\ntypes: {timer: {budget: %d, pad: struct}}\n"


@pytest.fixture
def team(tmp_path):
    project = Project(tmp_path / "the team's firmware")
    project.write("memcontract.yaml", CONTRACT % 32)
    project.write(
        "timer.c", "#include <memcontract/memcontract.h>\nMEMCONTRACT_TYPEDEF_STRUCT(timer, int due;);\ntimer one;"
    )
    project.write(
        "CMakeLists.txt",
        f"""
        cmake_minimum_required(VERSION 3.21)
        project(team C)
        add_subdirectory({ROOT} memcontract)
        add_library(firmware timer.c)
        memcontract_enforce(firmware HEADER include/budgets.h NO_BASELINE)
        """,
    )
    project.run("header", "-o", "include/budgets.h")
    return project


def without_the_program(**variables):
    folders = [folder for folder in os.environ["PATH"].split(":") if not shutil.which("memcontract", path=folder)]
    return environment_with(PATH=":".join(folders), **variables)


def size_built(project):
    return int(project.tool("arm-none-eabi-nm", "-S", "build/libfirmware.a").split()[-3], 16)


def words(text):
    return " ".join(text.split())


def test_without_the_program_the_layouts_are_the_same_and_each_build_says_so(team):
    assert "memory check of firmware is skipped" in shell(team.folder, CONFIGURE, 0, without_the_program())
    for _ in range(2):
        assert "memory check of firmware is skipped" in shell(team.folder, "ninja -C build", 0, without_the_program())
    assert size_built(team) == 32

    in_ci = without_the_program(CI="true")
    assert "CI may not trust" in words(shell(team.folder, CONFIGURE, FAILS, in_ci))
    shell(team.folder, CONFIGURE + " -DMEMCONTRACT_CHECK=OFF", 0, in_ci)
    (team.folder / "include/budgets.h").unlink()
    assert "no memcontract to write it" in words(shell(team.folder, CONFIGURE, FAILS, without_the_program()))
    lists = team.folder / "CMakeLists.txt"
    lists.write_text(lists.read_text().replace("HEADER include/budgets.h", ""))
    assert "pass that file as HEADER" in words(shell(team.folder, CONFIGURE, FAILS, without_the_program()))


def test_a_program_for_another_system_counts_as_missing_and_one_that_moved_is_found_again(team):
    foreign = team.write("../prefix/bin/memcontract", "\x7fELF for another system")
    foreign.chmod(0o755)
    said = shell(
        team.folder, f"{CONFIGURE} -DCMAKE_PREFIX_PATH={foreign.resolve().parents[1]}", 0, without_the_program()
    )
    assert "does not run on this machine, so the memory check of firmware is skipped" in said
    foreign.unlink()
    assert "pass:" in shell(team.folder, f"{CONFIGURE} && ninja -C build")


def test_with_the_program_a_stale_header_fails_and_the_advice_mends_it(team):
    assert "pass:" in shell(team.folder, f"{CONFIGURE} && ninja -C build") and size_built(team) == 32
    team.write("memcontract.yaml", CONTRACT % 48)
    assert "is stale" in shell(team.folder, "ninja -C build", FAILS)
    said = shell(team.folder, CONFIGURE + " -DMEMCONTRACT_CHECK=OFF", FAILS)
    shell("/", re.search(r"^ +(\S*memcontract'? header .*)", said, re.M)[1])
    shell(team.folder, "ninja -C build")
    assert size_built(team) == 48
    header = team.folder / "include/budgets.h"
    header.write_text(header.read_text().replace("48", "64"))
    assert "is stale" in shell(team.folder, "ninja -C build", FAILS)


def test_comparing_writes_nothing_and_overlooks_line_ends(team):
    header, compare = team.folder / "include/budgets.h", ["header", "--check", "-o", "include/budgets.h"]
    on_windows = b"\xef\xbb\xbf" + header.read_bytes().replace(b"\n", b" \r\n") + b"\r\n"
    header.write_bytes(on_windows)
    team.run(*compare)
    team.write("memcontract.yaml", CONTRACT % 48)
    assert "stale" in team.run(*compare, code=1).stderr and header.read_bytes() == on_windows
    assert "not been written" in team.run(*compare[:3], "none.h", code=1).stderr
    team.run(*compare[:2], code=2)
