"""What an edit really costs: both sides are compiled for i386 and run on every input of a grid."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from project import Project

GCC = ["gcc", "-m32", "-fno-builtin"]
GXX = ["g++", "-m32", "-fno-builtin", "-std=gnu++17", "-fno-exceptions", "-fno-rtti"]
JUDGED_CALLS = (1, 8)
CALLS = 24  # Calls past the judged ones only keep an edit from being taken for free.


class Call(NamedTuple):
    """One of a run's repeated calls. `requests` and `peak` count from the start of the run."""

    requests: list
    peak: int
    live: int


@dataclass
class Cost:
    """Each field describes the first run that shows it, or is empty."""

    higher_peak: str = ""  # of an API, called once or 8 times
    larger_request: str = ""  # among as many requests as before, so that each has a counterpart
    larger_block: str = ""  # the largest request is larger, though it may have no counterpart
    other: str = ""  # after another number of calls, in bytes that stay live, or in a helper that is called directly


def sources(files):
    return [name for name in files if name.endswith((".c", ".cpp"))]


def compiler(files):
    return GXX if any(name.endswith(".cpp") for name in files) else GCC


def read_calls(line):
    requests = []
    for call in line.split(";")[:-1]:
        sizes, totals = call.split("|")
        requests = sorted([*requests, *map(int, sizes.split())])
        yield Call(requests, *map(int, totals.split()))


class Runner(Project):
    """Runs a module of a firmware: anything with a `name`, `files()` and `entry_points()` that shares no state."""

    def __init__(self, folder):
        super().__init__(folder)
        folder.mkdir()
        self.tool(*GCC, "-O1", "-rdynamic", Path(__file__).with_suffix(".c"), "-o", "real_runs")
        self.known = {}

    def runs(self, module):
        """The output of each run, by the function's name in the release and its arguments."""
        files = module.files()
        key = tuple(files.items())
        if key not in self.known:
            for name, text in files.items():
                self.write(name, text)
            self.tool(*compiler(files), "-w", "-shared", "-fPIC", "-I.", *sources(files), "-o", "module.so")
            runs = {
                (released_as, arguments): " ".join(map(str, [function, *arguments, 0, 0, 0][:4])) + "\n"
                for released_as, function, grid in module.entry_points()
                for arguments in grid
            }
            command = ["./real_runs", "./module.so", str(CALLS)]
            done = subprocess.run(
                command, input="".join(runs.values()), cwd=self.folder, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr
            self.known[key] = dict(zip(runs, done.stdout.splitlines(), strict=True))
        return self.known[key]

    def cost(self, released, edited):
        cost, after = Cost(), self.runs(edited)
        for (function, arguments), line in self.runs(released).items():
            if line == after[function, arguments]:
                continue
            calls = zip(read_calls(line), read_calls(after[function, arguments]), strict=True)
            for count, (was, now) in enumerate(calls, 1):
                run = f"{count} x {function}({', '.join(map(str, arguments))})"
                if now.peak > was.peak and count in JUDGED_CALLS and function.startswith("api_"):
                    cost.higher_peak = cost.higher_peak or f"{run} peaks at {now.peak} bytes, and did at {was.peak}"
                elif now.peak > was.peak or now.live > was.live:
                    cost.other = cost.other or run
                if len(now.requests) == len(was.requests) and any(map(int.__gt__, now.requests, was.requests)):
                    cost.larger_request = cost.larger_request or f"{run} asks for {now.requests}, not {was.requests}"
                if now.requests[-1:] > was.requests[-1:]:
                    cost.larger_block = cost.larger_block or run
        return cost
