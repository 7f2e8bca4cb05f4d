"""Prices and grants on the watch under QEMU. The demo's own steps are in test_examples.py."""

import json
import re
import shutil
import subprocess

from project import MACROS, PROGRAM, ROOT


def build(watch, *options):
    settings = [f"-DMEMCONTRACT={PROGRAM}", f"-DMEMCONTRACT_INCLUDE_DIR={MACROS}", *options]
    watch.tool("cmake", "-B", "build", "-G", "Ninja", *settings)
    watch.tool("cmake", "--build", "build")


def edit(watch, name, old, new):
    text = (watch.folder / name).read_text()
    assert old in text
    (watch.folder / name).write_text(text.replace(old, new))


def runs(watch, app, heap):
    command = ["timeout", "60", "./run-on-qemu", f"apps/{app}.js", str(heap), "1.0"]
    return subprocess.run(command, cwd=watch.folder, capture_output=True, stdin=subprocess.DEVNULL).returncode == 0


def test_optimisation_moves_no_price_and_the_proposed_grant_makes_every_app_run(project):
    watch = project
    shutil.copytree(
        ROOT / "examples/watch", watch.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("build", "baselines")
    )
    # A search takes over a hundred runs, so one of the four apps gets one.
    edit(watch, "memcontract.yaml", 'steps.js, "{heap}"]', 'steps.js, "{heap}"], fit: true')
    edit(watch, "CMakeLists.txt", "-Og", "-O0")
    build(watch)
    unoptimised = watch.json("prices")
    edit(watch, "CMakeLists.txt", "-O0", "-Og")
    build(watch)
    assert watch.json("prices") == unoptimised

    watch.run("baseline", "1.0")
    fits = json.loads((watch.folder / "baselines/1.0/watch.json").read_text())["snapshot"]["fits"]
    safe = {fit["name"]: fit["safe_heap"] for fit in fits}
    assert len(safe) == 1 and all(
        runs(watch, app, heap) and not runs(watch, app, heap - 8) for app, heap in safe.items()
    )

    build(watch, "-DWATCH_STRING_INDEX=ON")
    assert not any(runs(watch, app, heap) for app, heap in safe.items())
    written = watch.run("accept", "--reason", "Faster array indexing.").stdout
    assert re.search(r"Wrote 1 waiver .*\n.*'duk_hstring': 24 to 28 bytes.* grant of \d+", written)
    # The firmware now adds the grant itself. These sizes are not those that the check sampled.
    build(watch)
    for app, heap in safe.items():
        assert [size for size in (heap, *range(heap + 24, heap + heap // 10, 808)) if not runs(watch, app, size)] == []
