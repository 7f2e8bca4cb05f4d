"""Times checks beside the firmware's own build, in CPU seconds, for docs/performance.md.

The figures there are of one run each, with --c-files 200 --cxx-files 20, beside -Os compilation.
With no arguments it generates a C and a C++ firmware. With --project it times yours, which needs a contract and a
baseline: the database, --source and --header are edited in place and put back, and the cache is made anew.
"""

import argparse
import json
import os
import resource
import shlex
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from generate import generate
from generate_cxx import generate_cxx
from timing import HEADING, ROOT, row, run

SHARE_OF_BUILD = {"C": 0.4, "C++": 0.8}
SECONDS_FOR_A_CHANGE = 3.0
Entry = dict[str, Any]


def cpu_seconds(work: Callable[[], object]) -> float:
    """User and system time of all the processes that the work starts."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    work()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def words_of(entry: Entry) -> list[str]:
    return list(entry["arguments"]) if "arguments" in entry else shlex.split(entry["command"])


def language_of(entry: Entry) -> str | None:
    ending = Path(entry["file"]).suffix
    return "C" if ending == ".c" else "C++" if ending in (".cc", ".cpp", ".cxx") else None


@contextmanager
def rewritten(file: Path, change: Callable[[bytes], bytes]) -> Iterator[None]:
    text, status = file.read_bytes(), file.stat()
    try:
        file.write_bytes(change(text))
        time.sleep(0.02)  # a file stamped in the clock tick in which a check starts is not cached
        yield
    finally:
        file.write_bytes(text)
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


def with_commit_flag(database: bytes) -> bytes:
    entries = json.loads(database)
    for entry in entries:
        entry["arguments"] = [*words_of(entry), "-DBENCH_COMMIT=c5ff787b1"]
        entry.pop("command", None)
    return json.dumps(entries).encode()


@dataclass
class Firmware:
    name: str
    folder: Path
    database: Path
    source: Path
    header: Path

    def compile(self, language: str, scratch: Path) -> None:
        """As the build does, but into the scratch folder. Nothing is linked."""
        for entry in json.loads(self.database.read_text()):
            if language_of(entry) != language:
                continue
            words = words_of(entry)
            for at, word in enumerate(words[:-1]):
                if word in ("-o", "-MF"):
                    words[at + 1] = str(scratch / f"output{word}")
            run(words if "-o" in words else [*words, "-o", str(scratch / "output")], Path(entry["directory"]))

    def measure(self, program: Path, scratch: Path) -> None:
        def check() -> float:
            return cpu_seconds(lambda: run([program, "check"], self.folder, codes=(0, 1)))

        def change(work: str) -> None:
            row(work, self.name, check(), "a fixed limit", SECONDS_FOR_A_CHANGE, 1)

        builds = {each: cpu_seconds(partial(self.compile, each, scratch)) for each in SHARE_OF_BUILD}
        build = sum(builds.values())
        allowed = sum(SHARE_OF_BUILD[each] * seconds for each, seconds in builds.items())
        for cache in (self.database.parent / ".memcontract", scratch / "memcontract"):
            shutil.rmtree(cache, ignore_errors=True)
        row("First check", self.name, check(), "its build", build, round(allowed / build, 2))
        with rewritten(self.database, with_commit_flag):
            change("A new `-D` for every file")
            with rewritten(self.header, lambda text: b"/* A comment. */\n#define BENCH_UNUSED 1\n" + text):
                change("A comment and a macro atop a shared header")
                with rewritten(self.source, lambda text: text + b"\nint bench_edit(void) { return 1; }\n"):
                    change("One file changed")


def generated_c(folder: Path, count: int) -> Firmware:
    sources = generate(folder, count)
    database = folder / "build/compile_commands.json"
    database.write_text(database.read_text().replace('"-O0"', '"-Os"'))
    return Firmware(
        f"{count} files of C", folder, database, folder / sources[count // 2], folder / "include/platform0.h"
    )


def generated_cxx(folder: Path, count: int) -> Firmware:
    source = folder / generate_cxx(folder, count)[count // 2]
    database = folder / "build/compile_commands.json"
    return Firmware(f"{count} files of C++", folder, database, source, folder / "include/framework.h")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/memcontract")
    parser.add_argument("--c-files", type=int, default=400, help="0 leaves the generated C out")
    parser.add_argument("--cxx-files", type=int, default=40, help="0 leaves the generated C++ out")
    parser.add_argument("--project", type=Path, help="the folder of your contract")
    parser.add_argument("--database", default="build/compile_commands.json", help="from the project")
    parser.add_argument("--source", help="a file to edit, from the project")
    parser.add_argument("--header", help="a header that many files include, from the project")
    options = parser.parse_args()
    if options.project and not (options.source and options.header):
        parser.error("--project needs --source and --header")
    program = options.program.resolve()
    print(HEADING)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["XDG_CACHE_HOME"] = name
        if options.project:
            folder = options.project.resolve()
            files = (folder / each for each in (options.database, options.source, options.header))
            Firmware(folder.name, folder, *files).measure(program, scratch)
            return
        for write, count in ((generated_c, options.c_files), (generated_cxx, options.cxx_files)):
            if count:
                firmware = write(scratch / write.__name__, count)
                run([program, "baseline", "1.0"], firmware.folder)
                firmware.measure(program, scratch)


if __name__ == "__main__":
    main()
