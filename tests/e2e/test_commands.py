"""The commands around `check`, and everything that must not be taken for a pass."""

import json
import os
import pty
import shutil
import subprocess

import pytest
import wire
from firmware import allocated
from project import M4, PROGRAM, ROOT

SOURCE = allocated("t", "char a; int b; char c;")
GOLDEN = ROOT / "tests/golden"


def test_init_writes_a_contract_that_works_and_never_replaces_one(firmware):
    firmware.source(SOURCE)
    firmware.run("init", "-p", "build", code=2)
    firmware.run("init", "-p", "build", "-c", "sub folder/contract.yaml", "--target", "band")
    firmware.run("baseline", "1.0", "-c", "sub folder/contract.yaml")
    assert (firmware.folder / "sub folder/baselines/1.0/band.json").exists()
    firmware.source(allocated("t", "char a; int b, c, d;"))
    assert firmware.errors("-c", "sub folder/contract.yaml") == ["type-grew t"]


def test_baseline_replaces_only_with_force_and_refuses_what_it_cannot_measure(firmware):
    firmware.release("1.0", SOURCE)
    file = firmware.folder / "baselines/1.0/watch.json"
    frozen = file.read_text()
    assert "--force" in firmware.run("baseline", "1.0", code=2).stderr
    firmware.run("baseline", "../1.0", code=2)
    firmware.source(SOURCE + '#include "absent.h"')
    firmware.run("baseline", "1.0", "--force", code=3)
    assert file.read_text() == frozen
    assert firmware.json("check", code=3)["verdict"] == "inconclusive"
    assert firmware.snapshot(code=3)["problems"]
    firmware.source(allocated("t", "int a[9];"))
    firmware.run("baseline", "1.0", "--force")
    firmware.run("check")


def test_no_baseline_is_no_pass(firmware):
    firmware.source(SOURCE)
    assert "has no baseline" in firmware.run("check", code=3).stdout
    firmware.run("check", "--no-baseline")
    firmware.release("1.0")
    firmware.source(allocated("t", "int a[9];"))
    firmware.run("check", "--no-baseline", code=1)


def test_a_baseline_of_another_abi_or_target_is_no_pass(firmware):
    firmware.release("1.0", SOURCE)
    firmware.database("main.c", flags=["-mbig-endian"])
    assert "another ABI" in firmware.run("check", code=3).stdout
    firmware.write("memcontract.yaml", "version: 1\ntargets: {band: {build: build}}")
    firmware.release("2.0")
    assert "one for 'watch'" in firmware.run("check", code=3).stdout
    for file in (firmware.folder / "baselines/1.0").iterdir():
        file.rename(file.with_name(file.name.replace("watch", "band")))
    assert "is of target 'watch'" in firmware.run("check", code=3).stdout


def test_a_damaged_baseline_is_refused(firmware):
    firmware.contract("types: {t: 12}")
    firmware.release("1.0", SOURCE)
    file = firmware.folder / "baselines/1.0/watch.json"
    text = file.read_text()
    good = json.loads(text)
    damaged = ["", "[]", text[: len(text) // 2], "<<<<<<< HEAD\n" + text, json.dumps(good["snapshot"])]
    damaged += [json.dumps({name: value for name, value in good.items() if name != key}) for key in good]
    changes = [{"version": 4}, {"heap": good["heap"] | {"unit": 0}}, {"promises": None}, {"promises": [{"key": "t"}]}]
    for variant in damaged + [json.dumps(good | change) for change in changes]:
        file.write_text(variant)
        assert "baselines/1.0/watch.json" in firmware.run("check", code=2).stderr
    file.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    firmware.run("check")


def test_targets_are_checked_together_or_one_at_a_time(firmware):
    firmware.write("memcontract.yaml", "version: 1\ntargets: {watch: {build: build}, band: {build: band}}")
    firmware.database("main.c", flags=["-DWIDE"], build="band")
    firmware.release("1.0", SOURCE)
    firmware.source(allocated("t", "char a; int b; char c;\n#ifdef WIDE\nint d;\n#endif\n"))
    assert [finding["target"] for finding in firmware.findings(code=1)] == ["band"]
    firmware.run("check", "--target", "watch")
    assert "--target" in firmware.run("snapshot", code=2).stderr
    assert firmware.json("snapshot", "-p", "band")["types"][0]["size"] == 16


def test_diff_lists_every_kind_of_change_and_exits_0(firmware):
    firmware.release("1.0", SOURCE + "struct s { int p, q; }; struct old { int m, n; }; struct gone { char g; };")
    firmware.source(
        allocated("t", "char a; int b; int c, d;")
        + "struct s { int p; }; struct new { int m, n; }; struct x { int x; };"
    )
    firmware.run("snapshot", "-o", "now.json")
    arguments = ["diff", "baselines/1.0/watch.json", "now.json"]
    assert [(t["name"], t["change"], t["was"], t["now"]) for t in firmware.json(*arguments)["types"]] == [
        ("t", "grew", 12, 16),
        ("s", "shrank", 8, 4),
        ("new", "renamed", 8, 8),
        ("x", "added", None, 4),
        ("gone", "removed", 1, None),
    ]
    assert "new field 'd' (int)" in firmware.run(*arguments).stdout
    assert firmware.json("diff", "now.json", "now.json") == {"types": []}
    assert "main.c" in firmware.run("diff", "main.c", "now.json", code=2).stderr


def test_explain(firmware):
    firmware.contract(heap="jmem")
    firmware.release("1.0", SOURCE + "struct outer { struct t in; };")
    (explained,) = firmware.json("explain", "t")["types"]
    assert [(hole["after"], hole["size_bits"]) for hole in explained["holes"]] == [("a", 24), ("c", 24)]
    assert explained["embedded_in"] == [{"type": "outer", "field": "in"}]
    assert (explained["allocations"][0]["cost"], explained["rounding_room"]) == (16, 4)
    assert "1.0: 12 bytes" in firmware.run("explain", "struct t").stdout
    assert "did you mean 'outer'" in firmware.run("explain", "outr", code=2).stderr
    assert "cannot be waived" in firmware.run("explain", "padding-missing").stdout


@pytest.mark.parametrize(
    "members",
    [
        {"a": "char a;", "b": "long long b;", "c": "short c;", "d": "int d;", "e": "char e;"},
        {"a": "char a;", "p": "void *p;", "x": "unsigned x : 3;", "y": "unsigned y : 4;", "q": "void *q;"},
        {"a": "char a;", "b": "int b;", "c": "char c;", "d": "int d;", "tail": "char tail[];"},
    ],
)
def test_the_compiler_agrees_with_a_smaller_order(firmware, members):
    firmware.source(f"struct t {{ {' '.join(members.values())} }};")
    (explained,) = firmware.json("explain", "t")["types"]
    order = explained["smaller_order"]
    assert order["size"] < explained["size"]
    firmware.source(f"struct t {{ {' '.join(members[name] for name in order['fields'])} }};")
    assert firmware.snapshot()["types"][0]["size"] == order["size"]


def test_the_golden_baseline_and_snapshot_keep_their_meaning(firmware):
    shutil.copytree(GOLDEN / "release-v1", firmware.folder, dirs_exist_ok=True)
    firmware.with_header()
    assert firmware.verdicts(code=0) == ["warning baseline-outdated 1.0"]
    firmware.run("snapshot", "-o", "now.json")
    assert firmware.json("diff", "snapshot.json", "now.json") == {"types": []}
    firmware.write("main.c", (firmware.folder / "main.c").read_text().replace("char data[]", "short data[]"))
    firmware.write("memcontract.yaml", (firmware.folder / "memcontract.yaml").read_text().replace("frozen: true", ""))
    assert firmware.errors() == ["budget-raised header", "type-grew string"]


def test_the_golden_baseline_of_apis_ram_and_apps_keeps_its_meaning(firmware):
    shutil.copytree(GOLDEN / "release-v1-apps", firmware.folder, dirs_exist_ok=True)
    shutil.copy(GOLDEN / "trace-v1.bin", firmware.folder / "app.trace")

    def build():
        firmware.tool(*M4, "-g", "-c", "main.c")

    build()
    assert firmware.verdicts(code=0) == ["warning baseline-outdated 1.0"]
    firmware.write("main.c", (firmware.folder / "main.c").read_text().replace("COUNT 2", "COUNT 8"))
    build()
    (firmware.folder / "app.trace").write_bytes(wire.blocks(("timer", 100, 100)))
    assert firmware.verdicts(code=1) == [
        "error workload-grew app",
        "warning baseline-outdated 1.0",
        "warning stack-grew open_all",
    ]


def test_progress_shows_on_a_terminal_only(firmware):
    firmware.source(SOURCE)
    reader, writer = pty.openpty()
    done = subprocess.run([PROGRAM, "snapshot"], cwd=firmware.folder, stdout=subprocess.PIPE, stderr=writer)
    assert json.loads(done.stdout)["types"] and b"[1/1]" in os.read(reader, 4096)
    os.close(reader)
    os.close(writer)
    assert firmware.run("snapshot").stderr == ""


@pytest.mark.parametrize(
    "arguments", [[], ["chekc"], ["check", "--format", "xml"], ["baseline"], ["check", "-c", "no"]]
)
def test_bad_usage_exits_2(firmware, arguments):
    done = firmware.run(*arguments, code=2)
    assert done.stderr and not done.stdout
