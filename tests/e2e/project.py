"""A firmware project in a temporary folder."""

import json
import os
import re
import subprocess
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("MEMCONTRACT", ROOT / "build/bin/memcontract"))
MACROS = ROOT / "macros/include"
M4 = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb"]


class Project:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    def database(self, *files, compiler=M4, flags=(), build="build"):
        """Writes BUILD/compile_commands.json. A file may be a (name, extra flags) pair."""
        entries = []
        for file in files:
            name, extra = (file, []) if isinstance(file, str) else file
            arguments = [*compiler, f"-I{MACROS}", *flags, *extra, "-c", name]
            entries.append({"directory": str(self.folder), "file": name, "arguments": arguments})
        self.write(f"{build}/compile_commands.json", json.dumps(entries))

    def tool(self, *command):
        """Runs another program, such as a compiler, which must succeed."""
        done = subprocess.run([str(word) for word in command], cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def run(self, *arguments, code=0):
        """Runs memcontract and asserts its exit code, which may be one of several."""
        done = subprocess.run([PROGRAM, *map(str, arguments)], cwd=self.folder, capture_output=True, text=True)
        assert done.returncode in (code if isinstance(code, tuple) else (code,)), (
            f"exit {done.returncode}\n{done.stdout}{done.stderr}"
        )
        return done

    def json(self, *arguments, code=0):
        return json.loads(self.run(*arguments, "--format", "json", code=code).stdout)

    def snapshot(self, code=0):
        return self.json("snapshot", "-p", "build", code=code)

    def measure(self, source, name="a.c", code=0, **options):
        """The snapshot of a one-file firmware."""
        self.write(name, source)
        self.database(name, **options)
        return self.snapshot(code)

    def values(self, name, *expressions, compiler=M4, flags=()):
        """What the compiler makes of constant expressions after the file NAME. One is added so that none is 0."""
        lines = [
            f'#include "{name}"',
            *(f"extern const int v{i}; const int v{i} = 1 + ({e});" for i, e in enumerate(expressions)),
        ]
        query = self.write("values" + Path(name).suffix, "\n".join(lines))
        listing = self.tool(*compiler, *flags, f"-I{MACROS}", "-w", "-S", "-o", "-", query)
        return [int(re.search(rf"^v{i}:\s+\.\w+\s+(-?\d+)", listing, re.M)[1]) - 1 for i in range(len(expressions))]


def type_named(snapshot, name):
    found = [t for t in snapshot["types"] if name == t["name"] or name in t["aliases"]]
    assert len(found) == 1, f"{len(found)} types are called {name}"
    return found[0]


def offsets(found):
    return {field["name"]: field["offset_bits"] for field in found["fields"]}
