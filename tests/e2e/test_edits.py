"""Everyday edits whose cost is known: the check fails each costly one and passes each free one. See tests/edits."""

import json
import re
from pathlib import Path

import pytest
import yaml
from project import MACROS, ROOT
from repository import commit

CASES = sorted((ROOT / "tests/edits").glob("*.case"))
FLAGS = ["-mcpu=cortex-m4", "-mthumb", "-Os", "-g", "-I.", "-Irtos"]
COMPILERS = {".c": ["arm-none-eabi-gcc"], ".cpp": ["arm-none-eabi-g++", "-std=gnu++20", "-fno-exceptions", "-fno-rtti"]}
EXIT_STATUS = {"pass": 0, "warn": 0, "fail": 1, "refuse": 3}


def read_case(path):
    """Its opening lines by key, and its files before the edit, after it, and of an edit that is accepted first."""
    head, *parts = re.split(r"^-- (\S+) --\n", path.read_text(), flags=re.M)
    files = dict(zip(parts[::2], parts[1::2], strict=True))
    before = {name: text for name, text in files.items() if not name.startswith(("after/", "gone/", "accepted/"))}
    after = {name: text for name, text in before.items() if f"gone/{name}" not in files}
    after |= {name.removeprefix("after/"): text for name, text in files.items() if name.startswith("after/")}
    accepted = {name.removeprefix("accepted/"): text for name, text in files.items() if name.startswith("accepted/")}
    return dict(line.split(": ", 1) for line in head.splitlines()), before, after, accepted


def write_firmware(project, files):
    """The files and their compile database, which can name two compilers."""
    for name, text in files.items():
        project.write(name, text)
    flags = [*FLAGS, *files.get("flags", "").split()]
    if any("<memcontract/" in text for text in files.values()):
        project.run("header", "-o", "build/budgets.h")
        flags += ["-include", "build/budgets.h", f"-I{MACROS}"]
    entries = [
        {"directory": str(project.folder), "file": name, "arguments": [*compiler, *flags, "-c", name]}
        for name in sorted(files)
        if (compiler := COMPILERS.get(Path(name).suffix)) and not name.startswith(("app.", "prebuilt/"))
    ]
    project.write("build/compile_commands.json", json.dumps(entries))
    if "link.ld" in files:
        link(project, sorted(files), flags)


def link(project, names, flags):
    objects = []
    for name in names if "board.c" in names else [ROOT / "tests/edits/board.c", *names]:
        if compiler := COMPILERS.get(Path(name).suffix):
            objects.append(f"build/{len(objects)}.o")
            is_unread = str(name).startswith(("/", "app.", "prebuilt/"))
            project.tool(*compiler, *flags, *(["-g0"] if is_unread else []), "-c", name, "-o", objects[-1])
    start = ["-nostartfiles", "--specs=nosys.specs", "-Tlink.ld"]
    project.tool("arm-none-eabi-gcc", *flags, *start, *objects, "-o", "build/fw.elf")


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_an_edit_gets_its_verdict(project, case):
    head, before, after, accepted = read_case(case)
    print(head)
    write_firmware(project, before)
    if "memcontract.yaml" not in before:
        project.run("init", "-p", "build", *(["--elf", "build/fw.elf"] if "link.ld" in before else []))
    if "add.yaml" in before:
        written = yaml.safe_load((project.folder / "memcontract.yaml").read_text())
        project.write("memcontract.yaml", yaml.safe_dump(written | yaml.safe_load(before["add.yaml"])))
    project.run("baseline", "1.0")
    against = ["--against", "HEAD"] if "against" in head else []
    if against:
        project.write(".gitignore", "build\n")
        commit(project)
    if accepted:
        write_firmware(project, before | accepted)
        project.run("accept", "--reason", "The first edit is worth it.")
        project.run("check")
    for name in before.keys() - after.keys():
        (project.folder / name).unlink()
    write_firmware(project, after)
    result = project.json("check", *against, code=EXIT_STATUS[head["expect"]])
    if "cause" in head:
        found = {f"{f['rule']} {f['cause']['subject']}" for f in result["findings"] if f["severity"] != "note"}
        assert found == set() if head["cause"] == "none" else head["cause"] in found
