"""Times a check as the heap types, APIs and releases grow in number.

Releases with the same code are compared once. Each API that reaches a change is run by itself, and each release with other
code adds a comparison.
"""

import argparse
import json
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from checks import Firmware, edit, replace_once
from generate import COMPILER, generate
from timing import HEADING, ROOT, row, seconds

CONTRACT = "version: 1\ntargets:\n  firmware: {build: build, heap: newlib-nano}\n"


def one_file(folder: Path, program: Path, source: str, contract: str = "") -> Firmware:
    (folder / "build").mkdir(parents=True)
    (folder / "main.c").write_text("#include <stdlib.h>\n" + source)
    file = str(folder / "main.c")
    entry = {"directory": str(folder / "build"), "file": file, "arguments": [*COMPILER, "-c", file]}
    (folder / "build/compile_commands.json").write_text(json.dumps([entry]))
    (folder / "memcontract.yaml").write_text(CONTRACT + contract)
    firmware = Firmware(folder.name, folder, program)
    firmware.freeze()
    return firmware


def after_an_edit(firmware: Firmware) -> float:
    source = next(iter(firmware.commands))
    return seconds(firmware.check, lambda: edit(source))


def heap_types(folder: Path, program: Path) -> None:
    def declared(i: int) -> str:
        return f"typedef struct {{ int a; char b[{i % 60 + 1}]; }} t{i};\nvoid *new{i}(void) {{ return malloc(sizeof(t{i})); }}\n"

    many, few = (one_file(folder / str(n), program, "".join(map(declared, range(n)))) for n in (10_000, 1_000))
    first = [seconds(firmware.check, firmware.forget) for firmware in (many, few)]
    row("First check", "10,000 heap types", first[0], "1,000", first[1], 12)
    row("One file changed", "10,000 heap types", after_an_edit(many), "1,000", after_an_edit(few), 12)


def shared_sites(folder: Path, program: Path) -> None:
    """If the work on the sites were done for each API, ten times the APIs would take ten times as long."""

    def firmware(apis: int) -> Firmware:
        source = "".join(f"void *kept{i};\nvoid site{i}(void) {{ kept{i} = malloc({64 + i}); }}\n" for i in range(500))
        source += "void shared(void) {\n" + "".join(f"  site{i}();\n" for i in range(500)) + "}\n"
        source += "".join(f"int api{i}(int n) {{ shared(); return n + {i}; }}\n" for i in range(apis))
        return one_file(folder / str(apis), program, source, 'apis: {"api*": {}}\n')

    many, few = firmware(500), firmware(50)
    where = "500 APIs that reach 500 sites"
    row("A change elsewhere", where, after_an_edit(many), "50 APIs", after_an_edit(few), 2)
    for each in (many, few):
        replace_once(each.folder / "main.c", "malloc(300)", "malloc(200)")
    row("A change to one site", where, after_an_edit(many), "50 APIs", after_an_edit(few), 2)


def releases(folder: Path, program: Path) -> None:
    """Of each ten releases, one has other code than the one before."""
    sources = generate(folder, 200)
    firmware = Firmware("200 files", folder, program)
    times = {}
    for number in range(1, 51):
        if number % 10 == 1:
            edit(folder / sources[number])
            firmware.freeze(f"1.{number}")
        else:
            shutil.copytree(folder / f"baselines/1.{number - 1}", folder / f"baselines/1.{number}")
        if number in (5, 50):
            times[number] = after_an_edit(firmware)
    row("One file changed", "50 releases", times[50], "5 releases", times[5], 3)


BENCHMARKS: dict[str, Callable[[Path, Path], None]] = {"types": heap_types, "apis": shared_sites, "releases": releases}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/memcontract")
    parser.add_argument("--only", choices=BENCHMARKS)
    parser.add_argument("--keep", type=Path, help="a new folder in which the firmware stays, to profile it")
    options = parser.parse_args()
    print(HEADING)
    with tempfile.TemporaryDirectory() as temporary:
        for name in [options.only] if options.only else BENCHMARKS:
            BENCHMARKS[name](Path(options.keep or temporary, name).resolve(), options.program.resolve())


if __name__ == "__main__":
    main()
