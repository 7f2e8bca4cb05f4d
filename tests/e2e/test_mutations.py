"""No false pass and no false alarm: after a random edit, the check fails exactly if a real run allocates more."""

import collections
import json
import os
import random
import subprocess

import pytest
from mutants import COSTLY, HARMLESS, LAYOUT, Program
from project import PROGRAM

SEEDS = range(int(os.environ.get("MUTATION_SEEDS", 2)))
EDITS = 25
GCC = ["gcc", "-m32"]
CONTRACT = 'version: 1\ntargets: {t: {build: build}}\napis: {"api_*": {}}\n'
DRIVER = """
#include <stdio.h>
static size_t taken;
void *__wrap_malloc(size_t size) { taken += size; return 0; }
void *__wrap_calloc(size_t count, size_t size) { taken += count * size; return 0; }
void keep(void *block) {}
static void run(void (*api)(int, size_t)) {
  for (int mode = 0; mode < 5; mode++)
    for (size_t n = 0; n < 100; n = 7 * n + 1) { taken = 0; api(mode, n); printf("%zu ", taken); }
}
"""


def build_and_run(project, program):
    """The bytes that each API takes, for each of its inputs."""
    files = program.files()
    for name, text in files.items():
        project.write(name, text)
    sources = [name for name in files if name.endswith(".c")]
    project.database(*sources, compiler=GCC, flags=["-I."])
    calls = "".join(f"run({api.name});" for api in program.apis)
    whole = "".join(files[name].replace('#include "firmware.h"', "") for name in sources)
    project.write("run.c", f"{files['firmware.h']}{whole}{DRIVER}int main(void) {{ {calls} }}\n")
    project.tool(*GCC, "-w", "-fno-builtin", "-Wl,--wrap=malloc,--wrap=calloc", "run.c", "-o", "run")
    return [int(word) for word in project.tool("./run").split()]


def edit(released, rng):
    """Half of the edits that can cost memory hide behind one that cannot."""
    while True:
        names = [rng.choice(rng.choice([COSTLY, LAYOUT + HARMLESS]))]
        names += [rng.choice(HARMLESS)] * (rng.random() < 0.5)
        program = released.copy()
        try:
            for name in names:
                getattr(program, name)()
        except IndexError:
            continue
        return program, names


@pytest.mark.parametrize("seed", SEEDS)
def test_a_check_fails_exactly_the_edits_that_cost_memory(project, seed):
    rng = random.Random(seed)
    released = Program(rng)
    project.write("memcontract.yaml", CONTRACT)
    before = build_and_run(project, released)
    project.run("baseline", "1.0")
    counts, wrong = collections.Counter(), []
    for number in range(EDITS):
        program, names = edit(released, rng)
        costs = any(now > was for was, now in zip(before, build_and_run(project, program), strict=True))
        done = subprocess.run([PROGRAM, "check", "--format", "json"], cwd=project.folder, capture_output=True)
        counts["costly" if costs else "free"] += 1
        if done.returncode != int(costs):
            findings = [f"{f['severity']} {f['message']}" for f in json.loads(done.stdout)["findings"]]
            wrong.append((number, names, "missed" if costs else "false alarm", findings))
            project.tool("cp", "run.c", f"wrong-{number}.c")
    print(dict(counts))
    assert wrong == []
    assert min(counts["costly"], counts["free"]) >= 3
