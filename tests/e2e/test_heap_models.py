"""The heap models of newlib and picolibc, against the real allocators on a Cortex-M4 under QEMU."""

import pytest
from board import BOARD, QEMU
from project import M4
from recorder import CORE, DEVICE, PICOLIBC, STUB, record

SIZES = range(1, 41)
NEWLIB = ["-nostartfiles", "--specs=rdimon.specs", f"-T{BOARD}/mps2-an386.ld", BOARD / "startup.c"]
# picolibc prints to the semihosting console, which is otherwise QEMU's standard error.
CONSOLE = ["-chardev", "file,id=out,path=/dev/stdout", "-semihosting-config", "chardev=out"]


@pytest.mark.parametrize(
    "heap,link", [("newlib", NEWLIB), ("newlib-nano", ["--specs=nano.specs", *NEWLIB]), ("picolibc", PICOLIBC)]
)
def test_a_cost_is_what_the_real_allocator_takes(project, heap, link):
    types = "".join(f"struct s{n} {{ char a[{n} + GROWTH]; }};\n" for n in SIZES)
    blocks = "".join(f"malloc(sizeof(struct s{n})); used[{n}] = mallinfo().uordblks;\n" for n in SIZES)
    project.write(
        "main.c",
        f"""#include <malloc.h>\n#include <stdio.h>\n#include <stdlib.h>\n{types}
        void _fini(void) {{}}
        int main(void) {{
          int used[{len(SIZES) + 1}];
          malloc(1); /* the first block also pays for aligning the heap */
          used[0] = mallinfo().uordblks;
          {blocks}
          for (int i = 0; i < {len(SIZES)}; i++) printf("%d\\n", used[i + 1] - used[i]);
          exit(0);
        }}""",
    )
    project.tool(*M4, "-DGROWTH=0", "main.c", *link, "-o", "fw.elf")
    real = project.tool(*QEMU, "fw.elf", *CONSOLE)

    project.write("memcontract.yaml", f"version: 1\ntargets: {{fw: {{build: build, heap: {heap}}}}}")
    project.database("main.c", flags=["-DGROWTH=0"])
    project.run("baseline", "1.0")
    project.database("main.c", flags=["-DGROWTH=64"])
    priced = {f["subject"]: f["cost_was"] for f in project.json("check", code=1)["findings"]}
    assert [priced[f"s{n}"] for n in SIZES] == [int(line) for line in real.split()]


def test_picolibc_places_blocks_as_its_model_does(project):
    def run(size, trace="app.trace"):
        flags = ["-Os", f"-DHEAP_SIZE={size}", "-DSTEPS=20000", f'-DALLOCATOR="{DEVICE}/picolibc_heap.h"']
        sources = [DEVICE / "churn.c", *CORE, STUB / "ports/semihosting.c"]
        project.tool(*M4, *PICOLIBC, "--crt0=hosted", *flags, *sources, "-o", "app.elf")
        return record(project, [*QEMU, "app.elf"], trace=trace)[1]

    assert run(100_000, "roomy.trace")["failed_requests"] == 0
    (heap,) = project.json("heap", "replay", "roomy.trace", "--step", 4)["heaps"]
    assert heap["addresses"]["match"] and heap["addresses"]["compared"] > 10_000
    need = heap["sizes"]["safe_from"]
    assert run(need)["failed_requests"] == 0 < run(need - 4)["failed_requests"]
