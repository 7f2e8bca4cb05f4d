"""Compiles C++ sources alone. In a unity build each sees what its neighbours include, which hides a missing include.

All of them take over five minutes on two cores, so CI takes the ones that changed last, where a new fault most likely
is, and a sample of the rest, for the sources that a changed header broke. The commit decides the sample, so a failure
can be repeated.
"""

import argparse
import json
import os
import random
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

RECENT = 12
SAMPLED = 4


def git(*arguments: str) -> list[str]:
    return subprocess.check_output(["git", *arguments], text=True).splitlines()


def commands_by_source(database: Path) -> dict[str, list[str]]:
    entries = json.loads(database.read_text())
    return {os.path.relpath(e["file"]): shlex.split(e["command"]) for e in entries if e["file"].endswith(".cpp")}


def chosen(sources: set[str]) -> list[str]:
    changed = git("ls-files", "--others", "--exclude-standard") + git("diff", "--name-only", "HEAD")
    changed += git("log", "--name-only", "--format=", "--", "*.cpp", "*.hpp")
    latest_first = dict.fromkeys(file.replace(".hpp", ".cpp") for file in changed)
    recent = [source for source in latest_first if source in sources][:RECENT]
    rest = sorted(sources.difference(recent))
    return recent + random.Random(git("rev-parse", "HEAD")[0]).sample(rest, SAMPLED)


def compiles(command: list[str]) -> bool:
    output = command.index("-o")
    return subprocess.run([*command[:output], *command[output + 2 :], "-fsyntax-only"], check=False).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path, help="the compile_commands.json of a build without unity")
    parser.add_argument("--all", action="store_true", help="compile every source")
    options = parser.parse_args()
    commands = commands_by_source(options.database)
    sources = sorted(commands) if options.all else chosen(set(commands))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(compiles, (commands[source] for source in sources))).count(False)
    print(f"separate: tried {len(sources)} of {len(commands)} sources, and {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
