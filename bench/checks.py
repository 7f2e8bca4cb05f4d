"""Times memcontract beside GCC, pahole, codiff and abidiff, for docs/performance.md.

It needs `pahole` and `abigail-tools`. It builds Duktape, which is one large file, and 2,000 generated files, both for a
Cortex-M4, and gives medians. No script runs. A changed file costs more than compiling it, because all code is linked and
searched for sites again.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from generate import COMPILER, DEBUG_BUILD, generate
from timing import CORES, HEADING, ROOT, row, run, seconds


@dataclass
class Firmware:
    name: str
    folder: Path
    program: Path

    def __post_init__(self) -> None:
        entries = json.loads((self.folder / "build/compile_commands.json").read_text())
        self.commands: dict[Path, list[str]] = {Path(entry["file"]): entry["arguments"] for entry in entries}

    def compile(self, source: Path) -> None:
        run(self.commands[source], self.folder / "build")

    def link(self, name: str) -> None:
        objects = [source.stem + ".o" for source in self.commands]
        run([*COMPILER, "--specs=nosys.specs", *objects, "-lm", "-o", self.folder / name], self.folder / "build")

    def build(self, name: str, sources: Iterable[Path]) -> None:
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(self.compile, sources))
        self.link(name)

    def freeze(self, release: str = "1.0") -> None:
        run([self.program, "baseline", "--force", release], self.folder)

    def build_and_read(self) -> None:
        self.build("old.elf", self.commands)
        run(["pahole", "old.elf"], self.folder)

    def check(self) -> None:
        run([self.program, "check"], self.folder)

    def forget(self) -> None:
        shutil.rmtree(self.folder / "build/.memcontract", ignore_errors=True)

    def first_check_memory(self) -> float:
        """The peak, in MiB, of the resident memory of the check and of all its children together."""
        self.forget()
        check = subprocess.Popen(
            [self.program, "check"], cwd=self.folder, stdout=subprocess.DEVNULL, start_new_session=True
        )
        peak = 0
        while check.poll() is None:
            listing = subprocess.run(["ps", "-o", "rss=", "-s", str(check.pid)], capture_output=True, text=True).stdout
            peak = max(peak, sum(map(int, listing.split())))
            time.sleep(0.05)
        return peak / 1024


def edit(source: Path) -> None:
    with source.open("a") as stream:
        stream.write(f"int edit_{time.time_ns()}(void) {{ return 1; }}\n")
    time.sleep(0.02)


def time_checks(firmware: Firmware, label: str, edited: dict[str, Path], peer: float, rebuild: bool) -> None:
    """Prints the rows of one contract."""
    firmware.freeze()
    first = seconds(firmware.check, firmware.forget)
    row("First check", label, first, "`gcc -O0 -g`, pahole", peer, 0.5)
    unchanged = seconds(firmware.check)
    row(
        "Nothing changed", label, unchanged, "pahole", seconds(lambda: run(["pahole", "old.elf"], firmware.folder)), 0.3
    )

    def change(source: Path) -> None:
        edit(source)
        if rebuild:
            firmware.build("old.elf", [source])
            time.sleep(0.02)

    for work, source in edited.items():
        row(work, label, seconds(firmware.check, partial(change, source)), "a fixed limit", 2.0, 1)


def compare(firmware: Firmware, edited: dict[str, Path], grow: Callable[[], Path], everything: str) -> None:
    """Prints the rows of one firmware."""
    name, folder = firmware.name, firmware.folder
    peer = seconds(firmware.build_and_read, budget=10)
    contract = folder / "memcontract.yaml"
    plain = contract.read_text()
    contract.write_text(plain.replace("build: build", "build: build, elf: old.elf") + everything)
    time_checks(firmware, f"{name}, all on", edited, peer, rebuild=True)
    contract.write_text(plain)
    time_checks(firmware, name, edited, peer, rebuild=False)

    firmware.build("new.elf", [grow()])
    diff = seconds(lambda: run([firmware.program, "diff", "old.elf", "new.elf"], folder))
    row("`diff`", name, diff, "codiff", seconds(lambda: run(["codiff", "old.elf", "new.elf"], folder)), 1)
    abidiff = seconds(lambda: run(["abidiff", "-t", "old.elf", "new.elf"], folder, (0, 4, 12)))
    row("`diff`", name, diff, "`abidiff -t`", abidiff, 0.1)


def replace_once(file: Path, old: str, new: str) -> None:
    text = file.read_text()
    if old not in text:
        raise SystemExit(f"{file} has no {old!r}")
    file.write_text(text.replace(old, new, 1))


def everything_on(functions: str) -> str:
    return f'apis: {{"{functions}": {{}}}}\nstack: {{"{functions}": {{}}}}\nstatic_ram: {{}}\n'


def duktape(folder: Path, program: Path) -> None:
    shutil.copytree("/usr/share/duktape", folder)
    (folder / "build").mkdir()
    (folder / "main.c").write_text('#include "duktape.h"\nint main(void) { return !duk_create_heap_default(); }\n')
    sources = [folder / "duktape.c", folder / "main.c"]
    entries = [
        {"directory": str(folder / "build"), "file": str(s), "arguments": [*COMPILER, *DEBUG_BUILD, "-c", str(s)]}
        for s in sources
    ]
    (folder / "build/compile_commands.json").write_text(json.dumps(entries))
    (folder / "memcontract.yaml").write_text("version: 1\ntargets:\n  firmware: {build: build, heap: newlib-nano}\n")

    def grow() -> Path:
        replace_once(sources[0], "struct duk_hstring {", "struct duk_hstring { duk_heaphdr_string first;")
        return sources[0]

    compare(Firmware("Duktape", folder, program), {"One file changed": sources[0]}, grow, everything_on("duk_push_*"))


def scaling(large: Firmware, small: Firmware) -> None:
    """In turns, since a shared machine's speed drifts by more than the target's margin."""
    turns = [[seconds(firmware.check, firmware.forget, 6) for firmware in (large, small)] for _ in range(3)]
    ours, theirs = (statistics.median(turn[side] for turn in turns) for side in (0, 1))
    row("10 times the files", large.name, ours, small.name, theirs, 11)


def one_edit(firmware: Firmware, source: Path) -> None:
    row("One file changed", firmware.name, seconds(firmware.check, partial(edit, source)), "a fixed limit", 1.0, 1)


def fresh_runner(firmware: Firmware, source: Path) -> None:
    """A new copy of the checkout and its cache at another path, with one edit, against that edit in place."""
    local = seconds(firmware.check, partial(edit, source))
    elsewhere = firmware.folder.with_name("elsewhere")

    def restore() -> None:
        shutil.rmtree(elsewhere, ignore_errors=True)
        shutil.copytree(firmware.folder, elsewhere, ignore=shutil.ignore_patterns("*.o", "*.ci", "*.elf"))
        database = elsewhere / "build/compile_commands.json"
        database.write_text(database.read_text().replace(str(firmware.folder), str(elsewhere)))
        edit(elsewhere / source.relative_to(firmware.folder))

    restored = seconds(lambda: run([firmware.program, "check"], elsewhere), restore)
    row("One file changed, on a fresh runner", firmware.name, restored, "in place", local, 1)


def generated(folder: Path, program: Path, count: int) -> None:
    sources = [folder / "large" / name for name in generate(folder / "large", count)]
    middle = sources[len(sources) // 2 :] + sources
    typed = next(source for source in middle if "typedef struct" in source.read_text())
    plain = next(source for source in middle if "typedef struct" not in source.read_text())

    def grow() -> Path:
        replace_once(typed, "int32_t count;", "int32_t count; uint64_t added;")
        return typed

    large = Firmware(f"{count:,} files", folder / "large", program)
    compare(
        large, {"One file changed": plain, "One that declares a type": typed}, grow, everything_on("sub*_file0_step0")
    )
    small_sources = [folder / "small" / name for name in generate(folder / "small", count // 10)]
    small = Firmware(f"{count // 10:,} files", folder / "small", program)
    small.freeze()
    one_edit(small, small_sources[len(small_sources) // 2])
    large.freeze()
    fresh_runner(large, plain)
    scaling(large, small)
    print(
        f"\nA first check of {large.name} holds at most {large.first_check_memory():.0f} MiB, its compilers included (target: 1,024)."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/memcontract")
    parser.add_argument("--files", type=int, default=2000, help="of the generated firmware; 0 leaves it out")
    options = parser.parse_args()
    print(HEADING)
    with tempfile.TemporaryDirectory() as folder:
        duktape(Path(folder, "duktape"), options.program.resolve())
        if options.files:
            generated(Path(folder), options.program.resolve(), options.files)


if __name__ == "__main__":
    main()
