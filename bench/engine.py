"""Times apps on the machine beside QEMU, and a check after an edit to Duktape. Run `./dev demo` first."""

import itertools
import resource
import shutil
import tempfile
from functools import partial
from pathlib import Path

from timing import HEADING, ROOT, duration, row, run, seconds

WATCH = ROOT / "build/demo"
PROGRAM = ROOT / "build/bin/memcontract"
APP_RATIO = 2.5
CHECK_SECONDS = 10
CHECK_MIB = 1024


def time_apps() -> None:
    print(HEADING)
    for app in sorted((WATCH / "apps").glob("*.js")):
        ours = seconds(partial(run, [PROGRAM, "run", app, "--release", "1.0"], WATCH))
        theirs = seconds(partial(run, ["./run-on-qemu", f"apps/{app.name}"], WATCH))
        row(f"`run {app.name}`", "watch", ours, "QEMU", theirs, APP_RATIO)


def time_checks(folder: Path) -> None:
    shutil.copytree(ROOT / "examples/duktape", folder, dirs_exist_ok=True)
    run([PROGRAM, "init", "-p", "."], folder)
    run([PROGRAM, "baseline", "1.0"], folder)
    source = (folder / "engine.c").read_text()
    numbers = itertools.count()

    def edit(text: str) -> None:
        """Each one is new, and nothing comes from the cache."""
        number = next(numbers)
        (folder / "engine.c").write_text(f"{text}\n{source}\nint edit{number};\n")
        for remembered in folder.rglob("*-run-*"):
            remembered.unlink()

    for what, text, code in (("the engine's logic", "#define FASTER_LOOKUP", 1), ("what no script can reach", "", 0)):
        taken = seconds(partial(run, [PROGRAM, "check"], folder, [code]), partial(edit, text), budget=15)
        mib = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
        verdict = "met" if taken <= CHECK_SECONDS and mib <= CHECK_MIB else "missed"
        print(f"\nA check after an edit to {what}: {duration(taken)}, at most {mib} MiB", end=" ")
        print(f"(limits {CHECK_SECONDS} s and {CHECK_MIB} MiB, {verdict})")


if __name__ == "__main__":
    time_apps()
    with tempfile.TemporaryDirectory() as scratch:
        time_checks(Path(scratch))
