"""The example that `explain RULE` prints gives the finding that it shows."""

import re
import shutil

import pytest
import wire
from firmware import PRELUDE
from project import M4, ROOT, Project
from repository import commit

RULES = Project(ROOT).run("explain", "--help").stdout.split("Rules:")[1].split()
ALWAYS = {"main.c": PRELUDE, "memcontract.yaml": "version: 1\ntargets: {watch: {build: build%s}}\n"}


def side_of(change, mark):
    """The files of the release, for `-`, or of the build, for `+`."""
    _, *parts = re.split(r"^@@ (\S+)\n", change, flags=re.M)
    return {
        name: "".join(line[1:] + "\n" for line in text.splitlines() if line[0] in (" ", mark))
        for name, text in zip(parts[::2], parts[1::2], strict=True)
    }


def build(project, files):
    is_linked = re.search("^(heaps|static_ram):", files.get("memcontract.yaml", ""), re.M)
    start = ALWAYS | {"memcontract.yaml": ALWAYS["memcontract.yaml"] % (", elf: build/elf" if is_linked else "")}
    files = {"main.c": "", "memcontract.yaml": ""} | files
    for name, text in files.items():
        project.write(name, start.get(name, "") + text)
    if not (project.folder / "build/budgets.h").exists():
        project.run("header", "-o", "build/budgets.h")
    flags = ["-Os", "-include", "build/budgets.h", "-I/usr/share/duktape"]
    project.database(*(name for name in files if name.endswith(".c")), flags=flags)
    if is_linked:
        project.tool(*M4, *flags, f"-I{ROOT}/macros/include", "-g", "-nostdlib", "-e0", "main.c", "-o", "build/elf")


def record_an_app(project):
    project.write("traces/.keep", "")
    (project.folder / "traces/clock.trace").write_bytes(wire.blocks(("timer", 4, 100)))


def freeze_with_an_old_version(project):
    shutil.rmtree(project.folder / "baselines")
    shutil.copytree(ROOT / "tests/golden/release-v1-apis", project.folder, dirs_exist_ok=True)


# What an example says in words is done here, once the build is written.
GIVEN = {"predicted-growth": record_an_app, "baseline-outdated": freeze_with_an_old_version}


def findings_of(project, rule, change):
    build(project, side_of(change, "-"))
    project.run("baseline", "1.0")
    against = ["--against", "HEAD"] if rule == "contract-loosened" else []
    if against:
        project.write(".gitignore", "build\n")
        commit(project)
    build(project, side_of(change, "+"))
    GIVEN.get(rule, lambda _: None)(project)
    findings = project.json("check", *against, code=(0, 1))["findings"]
    return [f"{f['severity']}: {f['message']} [{rule}]" for f in findings if f["rule"] == rule]


@pytest.mark.parametrize("rule", RULES)
def test_the_example_gives_its_finding(project, rule):
    text = project.run("explain", rule).stdout
    parts = dict(re.findall(r"^## (.*)\n\n((?:(?!## ).*\n)+)", text, re.M))
    assert list(parts) == ["What it checks", "Why", "Example", "Fix"] and all(map(str.strip, parts.values()))
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", parts["Example"], re.M | re.S))
    assert blocks["text"].strip() in findings_of(project, rule, blocks.get("diff", ""))
