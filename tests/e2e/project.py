"""A firmware project in a temporary folder."""

import json
import os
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
        """Runs memcontract and asserts its exit code."""
        done = subprocess.run([PROGRAM, *map(str, arguments)], cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == code, f"exit {done.returncode}\n{done.stdout}{done.stderr}"
        return done

    def json(self, *arguments, code=0):
        return json.loads(self.run(*arguments, "--format", "json", code=code).stdout)

    def snapshot(self, code=0):
        return self.json("snapshot", "-p", "build", code=code)
