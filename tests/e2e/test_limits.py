"""Input past a limit, files as people save them, and runs that end badly."""

import gzip
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
import stored
from firmware import Firmware, allocated
from project import M4, PROGRAM, ROOT

SOURCE = allocated("t", "int a;")
BASELINE = "baselines/1.0/watch.json"
DATABASE = "build/compile_commands.json"
MIB = 1 << 20


def capped(project, *arguments, code, file_size=resource.RLIM_INFINITY):
    """Runs with 512 MiB of data and 20 seconds of processor time, and gives all that it printed."""

    def cap():
        for limit, most in (
            (resource.RLIMIT_DATA, 512 * MIB),
            (resource.RLIMIT_CPU, 20),
            (resource.RLIMIT_FSIZE, file_size),
        ):
            resource.setrlimit(limit, (most, most))

    done = subprocess.run(
        [PROGRAM, *arguments], cwd=project.folder, capture_output=True, text=True, preexec_fn=cap, restore_signals=False
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def sparse(path, start, size):
    path.write_bytes(start)
    os.truncate(path, size)


@pytest.fixture
def released(firmware):
    firmware.release("1.0", SOURCE)
    return firmware


@pytest.mark.parametrize("file", [BASELINE, DATABASE])
def test_json_past_its_limits(released, file):
    whole = (released.folder / file).read_text()
    for text, cause in (
        ("\n" + "[" * 5_000_000, ":2: the depth of nesting is limited to 64"),
        (json.dumps({str(i): 0 for i in range(500_000)}), ":1: the number of keys in an object is limited to 1024"),
        (whole[: len(whole) // 2], ": not valid JSON"),
        ('"' + "x" * 5_000_000, ": not valid JSON"),
        ("", ": not valid JSON"),
    ):
        (released.folder / file).write_text(text)
        said = capped(released, "check", code=2)
        assert file + cause in said and len(said) < 1000
    sparse(released.folder / file, b"[", 257 * MIB)
    assert f"{file}: it is larger than the limit of 256 MiB" in capped(released, "check", code=2)


def test_a_contract_past_its_limits(firmware):
    laughs = "a0: &a0 [x, x, x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(20))
    for text, cause in ((laughs, "4 MiB"), ("exclude: &a [*a]", "alias"), ("exclude: " + "[" * 100_000, "nest")):
        firmware.contract(text)
        assert re.search(rf"memcontract.yaml:\d+:\d+: .*{cause}", capped(firmware, "header", code=2))
    sparse(firmware.folder / "memcontract.yaml", b"version: 1", 8192 * MIB)
    assert "limited to 1 MiB" in capped(firmware, "header", code=2)


@pytest.mark.parametrize(
    "file, key",
    [("memcontract.waivers.yaml", ""), ("own.yaml", "platforms: [./own.yaml]"), ("apis.txt", "api_list: apis.txt")],
)
def test_the_contracts_other_files_past_their_limits(firmware, file, key):
    firmware.contract(key)
    laughs = "a0: &a0 [x, x, x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(20))
    many = "".join(f"name{i}\n" for i in range(50_000))
    for text in (laughs, "types: " + "[" * 100_000, "\0\1\2" * 1000, many):
        firmware.write(file, text)
        said = capped(firmware, "header", code=2)
        assert file in said and len(said) < 1000
    sparse(firmware.folder / file, b"version: 1", 8192 * MIB)
    assert f"{file}: it is larger than the limit of 1 MiB" in capped(firmware, "header", code=2)


def test_a_releases_code_past_its_limits(released):
    released.source(SOURCE + "int changed(void) { return 1; }")
    code = released.folder / "baselines/1.0/watch.code"
    whole, (measurements, program, _) = code.read_bytes(), stored.fields(code)
    bombs = [stored.packed(bytes(size * MIB)) for size in (20, 255, 600)]
    empty_symbols = b"\x12\x00" * 400_000
    programs = [[bomb] for bomb in bombs] + [[program[1]] * 33, [program[1][:-1]], [stored.zstd(b"no size")]]
    programs += [[stored.packed(b"\x0a" + stored.varint(len(empty_symbols)) + empty_symbols)]]
    forged = [[measurements, *((stored.PROGRAM, layer) for layer in layers)] for layers in programs]
    forged += [[(stored.MEASUREMENTS, layer), program] for layer in (*bombs, stored.packed(b"{}"))]
    for parts in forged:
        stored.write(code, parts)
        assert "watch.code: the release's code is damaged" in capped(released, "check", code=2)
    stored.write(code, [measurements, program])
    capped(released, "check", code=0)
    sparse(code, whole, 8192 * MIB)
    assert "larger than the limit of 256 MiB" in capped(released, "check", code=2)


def test_the_code_of_format_2_past_its_limits(firmware):
    shutil.copytree(ROOT / "tests/golden/release-v2", firmware.folder, dirs_exist_ok=True)
    code = firmware.folder / "baselines/1.0/watch.code.gz"
    whole = code.read_bytes()
    for packed in (whole[:-9], whole[:-4] + b"\xff" * 4, *(gzip.compress(bytes(n * MIB), 1) for n in (200, 257))):
        code.write_bytes(packed)
        assert "watch.code.gz: the release's code is damaged" in capped(firmware, "check", code=2)
    sparse(code, whole, 8192 * MIB)
    assert "larger than the limit of 256 MiB" in capped(firmware, "check", code=2)


def test_prices_past_their_limits(released):
    probes = {f"p{i}": {"each": "0"} for i in range(1001)}
    released.contract(f"prices: {json.dumps({'run': ['cat', '{script}'], 'probes': probes})}")
    assert re.search(r"memcontract.yaml:\d+:\d+: .*1,?000", capped(released, "header", code=2))


def test_a_run_that_prints_without_end_is_stopped(released):
    released.contract("heaps: {boot: {run: [yes, 'free: 100'], prints: 'free: {bytes}'}}")
    assert "printed more than 64 MiB" in capped(released, "check", code=3)


def test_other_files_past_their_limits(released):
    sparse(released.folder / "fw.elf", b"\x7fELF", 4097 * MIB)
    assert "fw.elf: it is larger than the limit" in capped(released, "snapshot", "--elf", "fw.elf", code=2)
    sparse(released.folder / "m.log", b"= Start\n", 8192 * MIB)
    assert "m.log:2: the line is longer" in capped(released, "heap", "report", "m.log", code=2)
    released.write("flags", "@flags " + "-g " * 100_000)
    released.database("main.c", flags=["@flags"])
    assert "limit of 4 MiB" in capped(released, "check", code=3)


def test_a_trace_with_no_frame_takes_no_memory(project):
    (project.folder / "t").write_bytes(b"\0\5" + b"x" * 8 * MIB + b"@mct" + b"A" * 8 * MIB)
    assert "no frame" in capped(project, "heap", "report", "t", code=2)


def test_a_call_graph_past_its_limit_is_made_again(firmware):
    firmware.contract("stack: {f: 1K}")
    firmware.source("int f(int n) { return n; }")
    firmware.database("main.c", flags=["-fcallgraph-info=su", "-o", "main.o"])
    sparse(firmware.folder / "main.ci", b"graph: {", 8192 * MIB)
    assert re.search(r"stack of f\(\): \d+ bytes", capped(firmware, "check", "--no-baseline", "--verbose", code=0))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "  \r\n\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: re.sub(r": (\d+)", r': "\1"', text).encode(),
        lambda text: re.sub(r": (\d+)", lambda number: f': "{int(number[1]):#x}"', text).encode(),
    ],
)
def test_baselines_and_databases_as_people_save_them(tmp_path, save):
    firmware = Firmware(tmp_path / "mon projet é")
    firmware.contract("generations: [a]\nallocators: {f: {size: 1}}\ntypes: {t: {budget: {a: 8}}}", heap="newlib-nano")
    firmware.release("1.0 bêta", SOURCE)
    firmware.source(allocated("t", "int a, b;"))
    clean = firmware.json("check", code=1)
    for file in (firmware.folder / "baselines/1.0 bêta/watch.json", firmware.folder / DATABASE):
        file.write_bytes(save(file.read_text()))
    assert firmware.json("check", code=1) == clean


def with_hanging_compiler(firmware):
    """It hangs on slow.c, in a process whose id goes to the file `hung`."""
    script = f'#!/bin/sh\ncase "$*" in *slow.c*) sleep 600 & echo $! > hung; wait;; esac\nexec {" ".join(M4)} "$@"\n'
    firmware.write("gcc", script).chmod(0o755)
    firmware.source(SOURCE)
    firmware.source(allocated("u", "int a;"), "slow.c")
    firmware.database("main.c", "slow.c", compiler=["./gcc"])


def still_hangs(firmware):
    status = Path("/proc", (firmware.folder / "hung").read_text().strip(), "stat")
    return status.exists() and ") Z" not in status.read_text()


def test_a_compiler_that_hangs_is_inconclusive(firmware, monkeypatch):
    with_hanging_compiler(firmware)
    monkeypatch.setenv("MEMCONTRACT_TIME_LIMIT", "4")
    (problem,) = firmware.json("check", "--no-baseline", code=3)["problems"]
    assert problem["file"] == "slow.c" and "did not finish in 4 seconds" in problem["message"]
    assert not still_hangs(firmware)
    monkeypatch.setenv("MEMCONTRACT_TIME_LIMIT", "4s")
    assert "MEMCONTRACT_TIME_LIMIT" in firmware.run("check", code=2).stderr


def test_a_crash_of_clang_costs_only_that_file(firmware):
    firmware.source(SOURCE)
    firmware.source("#pragma clang __debug crash\n", "crash.c")
    firmware.database("crash.c", "main.c")
    snapshot = firmware.snapshot(code=3)
    assert [(p["file"], p["message"].split()[0]) for p in snapshot["problems"]] == [("crash.c", "clang")]
    assert [t["name"] for t in snapshot["types"]] == ["t"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing(firmware, tmp_path_factory, number):
    with_hanging_compiler(firmware)
    scratch = tmp_path_factory.mktemp("scratch")
    run = subprocess.Popen([PROGRAM, "baseline", "1.0"], cwd=firmware.folder, env=os.environ | {"TMPDIR": str(scratch)})
    while not (firmware.folder / "hung").exists() or not (firmware.folder / "hung").read_text():
        assert run.poll() is None
        time.sleep(0.02)
    assert list(scratch.iterdir())
    run.send_signal(number)
    assert run.wait(30) == -number
    assert not still_hangs(firmware) and not list(scratch.iterdir()) and not (firmware.folder / "baselines").exists()


def test_a_full_disk_leaves_every_release_as_it_was(firmware):
    """The first target's baseline fits, and the second's does not."""
    firmware.write("memcontract.yaml", "version: 1\ntargets: {a: {build: build}, b: {build: large}}")
    firmware.source("".join(allocated(f"t{i}", "int a;") for i in range(300)), "large.c")
    firmware.database("large.c", build="large")
    firmware.release("1.0", SOURCE)
    firmware.source(SOURCE + "struct added { int a; };")
    firmware.run("check")

    def tree():
        return {path: path.is_file() and path.read_bytes() for path in (firmware.folder / "baselines").rglob("*")}

    before = tree()
    for release in ("1.0", "1.1"):
        assert re.search(
            r"/b\.\w+: cannot write it", capped(firmware, "baseline", release, "--force", code=2, file_size=5_000)
        )
        assert tree() == before
    assert "No space left" in firmware.run("check", "-o", "/dev/full", code=2).stderr
