"""Random programs, really run: the bytes that an API asks for never exceed a bounded figure."""

import os
import random

import pytest

SEEDS = range(int(os.environ.get("SOUNDNESS_SEEDS", 2)))
FUNCTIONS = 150
HEADER = """
#include <stddef.h>
struct small { char c[5]; };
struct large { long l[9]; };
void *take(size_t size);
int coin(int sides);
"""
# The generator of `coin` leans one way in each run, so that long loops and rare branches are both reached.
DRIVER = """
#include <stdio.h>
#include <stdlib.h>
#include <setjmp.h>
#include "all.h"
static size_t taken;
static long fuel;
static int lean;
static jmp_buf spent;
void *take(size_t size) { taken += size; if (--fuel < 0) longjmp(spent, 1); return 0; }
int coin(int sides) { if (--fuel < 0) longjmp(spent, 1); return rand() % 4 < lean ? 0 : rand() % sides; }
static size_t most(void (*api)(void)) {
  static size_t worst;
  static int run;
  for (worst = 0, run = 0; run < 400; run++) {
    taken = 0, fuel = 20000, lean = run % 4;
    if (!setjmp(spent)) api();
    if (taken > worst) worst = taken;
  }
  return worst;
}
"""


class Writer:
    """Writes one function, `void fN(unsigned p)`."""

    def __init__(self, rng, number):
        self.rng, self.number, self.names = rng, number, 0

    def size(self):
        rng = self.rng
        simple = rng.choice([str(rng.randint(1, 40)), "sizeof(struct small)", "sizeof(struct large)", "p", "s", "s"])
        return rng.choice(
            [simple] * 4
            + [
                f"{simple} + {rng.randint(1, 9)}",
                f"{rng.randint(2, 4)} * {simple}",
                f"(({simple} + 7) & ~7ul)",
                f"(coin(2) ? {simple} : {rng.randint(1, 99)})",
                f"({simple} > 16 ? {simple} : 16)",
                "s++",
            ]
        )

    def loop(self, depth):
        rng = self.rng
        self.names += 1
        i, n = f"i{self.names}", rng.choice([0, 1, 2, 3, 3, 5, "p % 4"])
        body = self.block(depth + 1, True) + (f" if (!coin(9)) {i} = 0;" if rng.random() < 0.05 else "")
        return rng.choice(
            [
                f"for (unsigned {i} = 0; {i} < {n}; {i}++) {{ {body} }}",
                f"for (int {i} = 1; {i} <= (int)({n}) && coin(9); ++{i}) {{ {body} }}",
                f"for (int {i} = {n}; {i} >= 0; {i} -= 2) {{ {body} }}",
                f"{{ unsigned {i}; for ({i} = 0; {n} != {i}; {i}++) {{ {body} }} }}",
                f"{{ int {i} = {n}; while ({i}-- > 0) {{ {body} }} }}",
                f"{{ int {i} = {n}; while (--{i} > 0) {{ {body} }} }}",
                f"{{ unsigned {i} = 0; while ({i} < {n}) {{ coin(1); {body} {i}++; }} }}",
                f"{{ unsigned {i} = 0; do {{ {body} }} while (++{i} < {n}); }}",
                f"{{ int {i} = 0; do {{ {body} }} while ({i}++ < (int)({n})); }}",
                f"{{ int {i} = 0; do {{ {body} }} while (0); }}",
                f"{{ int {i} = 0; while (coin(3)) {{ {body} }} }}" if rng.random() < 0.3 else ";",
                f"for (unsigned char {i} = 250; {i} < 255; {i} += 4) {{ coin(1); {body} }}"
                if rng.random() < 0.2
                else ";",
            ]
        )

    def statement(self, depth, in_loop):
        rng = self.rng
        kind = rng.choice("tttttccsssjj" + ("iiwlll" if depth < 3 else ""))
        inner = lambda: self.block(depth + 1, in_loop)  # noqa: E731
        if kind == "c" and self.number > 0:
            callee = rng.randrange(self.number) if rng.random() < 0.99 else self.number
            return f"if (coin(4)) f{callee}({self.size()});"
        if kind == "s":
            return rng.choice([f"s = {self.size().replace('++', '')};", f"s += {rng.randint(1, 9)};", "s *= 2;"])
        if kind == "j":
            jumps = ["return", "goto out", "goto later", *(["break", "continue"] * 2 * in_loop)]
            return f"if (!coin(3)) {{ take({self.size()}); {rng.choice(jumps)}; }}"
        if kind == "i":
            test = rng.choice(["coin(2)", "coin(2)", "0", "1", "p > 8"])
            return f"if ({test}) {{ {inner()} }}" + (f" else {{ {inner()} }}" if rng.random() < 0.6 else "")
        if kind == "w":
            cases = [
                f"{label}: ; {inner()} {rng.choice(['break;', 'break;', ''])}"
                for label in ("case 0", "default", "case 1")
            ]
            return f"switch (coin(3)) {{ {' '.join(cases)} }}"
        return self.loop(depth) if kind == "l" else f"take({self.size()});"

    def block(self, depth, in_loop):
        return " ".join(self.statement(depth, in_loop) for _ in range(self.rng.randint(1, 3 - depth // 2)))

    def function(self):
        again = "if (!coin(3)) goto later;" if self.rng.random() < 0.05 else ""
        middle = self.block(2, False).replace("goto later", "goto out")
        return (
            f"void f{self.number}(unsigned p) {{\n  size_t s = 3;\n  {self.block(0, False)}\n"
            f"later: ;\n  {middle} {again}\nout: ;\n  if (coin(2)) take({self.size()});\n}}\n"
            f"void api{self.number}(void) {{ f{self.number}({self.rng.randint(0, 30)}); }}\n"
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_no_run_exceeds_a_bounded_figure(project, seed):
    rng = random.Random(seed)
    functions = [Writer(rng, n).function() for n in range(FUNCTIONS)]
    project.write("all.h", HEADER + "".join(f"void f{n}(unsigned), api{n}(void);\n" for n in range(FUNCTIONS)))
    for part in range(3):
        project.write(f"part{part}.c", '#include "all.h"\n' + "".join(functions[part::3]))
    runs = "".join(f'printf("%zu\\n", most(api{n}));\n' for n in range(FUNCTIONS))
    project.write("driver.c", f"{DRIVER}int main(void) {{\n{runs}}}\n")
    parts = [f"part{part}.c" for part in range(3)]
    project.tool("gcc", "-w", "driver.c", *parts, "-o", "driver")
    measured = [int(line) for line in project.tool("./driver").split()]

    project.database(*parts, compiler=["gcc"])
    project.write(
        "memcontract.yaml",
        'version: 1\ntargets: {t: {build: build}}\nallocators: {take: {size: 1}}\napis: {"api*": {}}',
    )
    bounds = {int(api["name"][3:]): api["bytes"] for api in project.json("snapshot")["apis"] if api["bounded"]}
    assert [functions[n] for n, bound in bounds.items() if measured[n] > bound] == []
    # A figure that is never bounded, or always far too high, would pass the above.
    exact = sum(measured[n] == bound for n, bound in bounds.items())
    print(f"{len(bounds)} bounded, {exact} of them reached")
    assert len(bounds) > FUNCTIONS / 5 and exact > len(bounds) / 3
