"""Times apps on the machine beside QEMU, and a check after an edit to Duktape, for docs/performance.md.

QEMU runs GCC's -Os build for a Cortex-M4. Both sides include starting and loading, and the check has no cache.
"""

import os
import resource
import shutil
import tempfile
from functools import partial
from pathlib import Path

from timing import HEADING, ROOT, duration, row, run, seconds

PROGRAM = ROOT / "build/bin/memcontract"
APP_RATIO = 2.5
CHECK_SECONDS = 10
CHECK_MIB = 1024


def freeze_example(folder: Path) -> None:
    shutil.copytree(ROOT / "examples/duktape", folder, dirs_exist_ok=True)
    run([PROGRAM, "init", "-p", "."], folder)
    run([PROGRAM, "baseline", "1.0"], folder)


def time_apps(folder: Path) -> None:
    """The peer is the same engine with no recorder. Both times include starting and loading."""
    board = ROOT / "examples/watch/board"
    (folder / "roomy.ld").write_text((board / "mps2-an386.ld").read_text().replace("256K", "4M"))
    compiler = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "-Os", "-I/usr/share/duktape", "-nostartfiles"]
    link = ["--specs=rdimon.specs", "-Troomy.ld", "-Wl,--defsym=_fini=0", "-lm", "-o", "peer.elf"]
    run([*compiler, "engine.c", board / "startup.c", ROOT / "tests/device/machine/corpus_runner.c", *link], folder)
    qemu = ["qemu-system-arm", "-M", "mps2-an386", "-display", "none", "-semihosting", "-kernel", "peer.elf"]
    apps = {name: (ROOT / "contract/scripts/apps" / name).read_text() for name in ("watch_face.js", "life.js")}
    apps["watch_face.js, 100 times"] = f"for (var turn = 0; turn < 100; turn++) {{ {apps['watch_face.js']}\n}}"
    print(HEADING)
    for name, text in apps.items():
        (folder / "scripts").write_text(text)
        ours = seconds(partial(run, [PROGRAM, "run", "scripts", "--release", "1.0"], folder))
        row(f"`run` of {name}", "Duktape", ours, "QEMU", seconds(partial(run, qemu, folder)), APP_RATIO)


def time_checks(folder: Path) -> None:
    source = (folder / "engine.c").read_text()

    def edit(text: str) -> None:
        (folder / "engine.c").write_text(f"{text}\n{source}\nint added;\n")
        shutil.rmtree(os.environ["XDG_CACHE_HOME"])

    for what, text, code in (("the engine's logic", "#define FASTER_LOOKUP", 1), ("what no script can reach", "", 0)):
        taken = seconds(partial(run, [PROGRAM, "check"], folder, [code]), partial(edit, text), budget=15)
        mib = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
        verdict = "met" if taken <= CHECK_SECONDS and mib <= CHECK_MIB else "missed"
        print(f"A check after an edit to {what}: {duration(taken)}, at most {mib} MiB", end=" ")
        print(f"(limits {CHECK_SECONDS} s and {CHECK_MIB} MiB, {verdict})\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        freeze_example(Path(scratch))
        time_checks(Path(scratch))
        time_apps(Path(scratch))
