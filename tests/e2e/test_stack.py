"""Worst-case stack, against GCC's own figures and against the stack that a run under QEMU touches."""

import random
import re

import pytest
from board import NANO, boot, link
from project import M4


def frame(name, size, body="", prefix=""):
    return f"{prefix} __attribute__((noinline)) void {name}(void) {{ volatile char b[{size}]; b[0] = 1; {body}; b[0] = 2; }}\n"


def stack(firmware, name="entry"):
    return next(s for s in firmware.json("snapshot")["stacks"] if s["name"] == name)


def gcc_frames(firmware, *flags):
    firmware.tool(*M4, *flags, "-fstack-usage", "-c", "main.c")
    return {m[1]: int(m[2]) for m in re.finditer(r":(\w+)\t(\d+)", (firmware.folder / "main.su").read_text())}


def chain(size):
    return frame("small", 8) + frame("large", size, prefix="static") + frame("entry", 16, "small(); large()")


def test_the_deepest_path_and_its_budget(firmware):
    firmware.write("main.c", chain(200))
    frames = gcc_frames(firmware)
    total = frames["entry"] + frames["large"]
    firmware.contract(f"stack: {{entry: {total + 40}}}")
    found = stack(firmware)
    assert (found["bytes"], found["bounded"]) == (total, True)
    assert [(f["function"], f["bytes"]) for f in found["path"]] == [(n, frames[n]) for n in ("entry", "large")]
    assert f"at most {total} bytes" in firmware.run("explain", "entry").stdout
    firmware.release("1.0")
    assert firmware.verdicts(code=0) == []
    firmware.write("main.c", chain(240))
    assert firmware.verdicts(code=0) == ["warning stack-grew entry"]
    firmware.write("main.c", chain(248))
    assert firmware.errors() == ["over-budget entry"]
    firmware.contract(f"stack: {{entry: {total + 48}, entyr: 1}}")
    assert firmware.errors() == ["budget-raised entry", "type-missing entyr"]


@pytest.mark.parametrize(
    "code,flags,cause",
    [
        ("void a(int n) { if (n) entry(); }", [], "recursion"),
        ("void (*hook)(void); void a(int n) { hook(); }", [], "a() makes an indirect call"),
        ("void a(int n) { volatile char b[n]; b[0] = 0; }", [], "dynamic frame"),
        ("long long q; void a(int n) { q /= n; }", [], "no source for __aeabi_ldivmod"),
        ("void a(int n) {}", ["-flto"], "-flto"),
    ],
)
def test_a_budget_on_what_is_unbounded_is_inconclusive(firmware, code, flags, cause):
    firmware.write("main.c", f"void entry(void); volatile int v;\n{code}\nvoid entry(void) {{ a(v); }}")
    firmware.database("main.c", flags=flags)
    firmware.contract("stack: {entry: 4 KiB}")
    assert cause in firmware.run("check", "--no-baseline", code=3).stdout
    firmware.contract("stack: {entry: {}}")
    assert "unbounded" in firmware.run("check", "--no-baseline", "--verbose").stdout


def test_calls_and_library_stack_give_bounds_also_after_inlining(firmware):
    source = "void (*volatile hook)(void); void vendor(void);\nstatic inline void dispatch(void) { hook(); }\n"
    firmware.write("main.c", source + frame("on_tick", 300, "vendor()") + frame("entry", 8, "dispatch()"))
    firmware.database("main.c", flags=["-O2"])
    frames = gcc_frames(firmware, "-O2")
    assert "dispatch" not in frames
    firmware.contract('stack: {entry: {}}\ncalls: {dispatch: ["on_*"]}\nlibrary_stack: {"ven*": 100}')
    assert (stack(firmware)["bytes"], stack(firmware)["bounded"]) == (frames["entry"] + frames["on_tick"] + 100, True)
    firmware.contract("stack: {entry: {}}\ncalls: {entry: []}")
    assert not stack(firmware)["bounded"]


def test_static_and_weak_functions_across_files(firmware):
    weak = frame("hook", 8, prefix="__attribute__((weak))")
    firmware.write("main.c", frame("own", 8, prefix="static") + weak + frame("entry", 8, "own(); hook()"))
    firmware.write("other.c", frame("own", 4000, prefix="static") + frame("keep", 8, "own()") + frame("hook", 500))
    firmware.database("main.c", "other.c")
    firmware.contract("stack: {entry: {}}")
    assert [(f["function"], f["file"]) for f in stack(firmware)["path"]] == [("entry", "main.c"), ("hook", "other.c")]


def test_constructors(firmware):
    firmware.write("a.cpp", "struct A { A(); };\nA::A() { volatile int b[50]; b[0] = 1; }\nvoid entry() { A a; }")
    firmware.database("a.cpp")
    firmware.contract("stack: {entry: {}}")
    assert stack(firmware)["bounded"] and stack(firmware)["bytes"] > 200


def test_the_builds_own_call_graph_is_used_only_while_it_is_fresh_and_whole(firmware):
    firmware.write("main.c", chain(200))
    firmware.database("main.c", flags=["-fcallgraph-info=su"])
    firmware.contract("stack: {entry: {}}")
    firmware.tool(*M4, "-fcallgraph-info=su", "-c", "main.c")
    graph = (firmware.folder / "main.ci").read_text()

    def with_graph(text):
        firmware.tool("sh", "-c", "rm -rf build/.memcontract; sleep 0.02")
        (firmware.folder / "main.ci").write_text(text)
        return stack(firmware)["bytes"]

    true = with_graph(graph)
    assert with_graph(graph.replace("\\n208 bytes", "\\n1208 bytes")) == true + 1000
    assert with_graph(graph[: graph.rindex("edge")]) == true
    with_graph(graph)
    firmware.write("main.c", chain(400))
    assert stack(firmware)["bytes"] == true + 200


PAINT = """
    #include <stdio.h>
    extern volatile unsigned choice;
    void entry(void);
    int main(void) {
      char *top;
      __asm__ volatile("mov %0, sp" : "=r"(top));
      for (volatile char *p = top - 8192; p < top; ++p) *p = 0x5a;
      for (choice = 0; choice < 256; ++choice) entry();
      volatile char *p = top - 8192;
      while (*p == 0x5a) ++p;
      return printf("%d", (int)(top - p)) < 0;
    }
"""


@pytest.mark.parametrize("level", ["-O0", "-Os", "-O2"])
def test_no_run_takes_more_than_the_bound(firmware, level):
    rng = random.Random(level)
    text = "#include <stdarg.h>\nvolatile unsigned choice; struct big { int a[6]; } big;\n"
    shapes = [
        ("int n", "n", ""),
        ("int n, ...", "n, 1, 2", "va_list v; va_start(v, n); b[1] = va_arg(v, int); va_end(v);"),
        ("int n, struct big s", "n, big", "b[1] = s.a[n];"),
    ]
    calls = []
    for i in range(12):
        parameters, arguments, use = rng.choice(shapes)
        body = "".join(f"if (choice & {1 << rng.randrange(8)}) {c};" for c in rng.sample(calls, min(2, len(calls))))
        text += f"{rng.choice(['', 'static'])} void f{i}({parameters}) {{ volatile char b[{rng.randrange(8, 200, 8)}];"
        text += f" b[0] = 1; {use} {body} b[0] = 2; }}\n"
        calls = [*calls[-2:], f"f{i}({arguments})"]
    firmware.write("main.c", text + f"void entry(void) {{ int n = choice & 1; {calls[-1]}; }}\n")
    firmware.write("paint.c", PAINT)
    firmware.database("main.c", compiler=NANO, flags=[level])
    firmware.contract("stack: {entry: {}}")
    link(firmware, level, "main.c", "paint.c")
    used, found = int(boot(firmware)), stack(firmware)
    assert found["bounded"] and used <= found["bytes"] <= used * 1.15
