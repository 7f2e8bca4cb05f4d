"""The newlib heap models, against the real allocators on a Cortex-M4 under QEMU."""

import pytest
from project import M4, ROOT

BOARD = ROOT / "examples/watch/board"
SIZES = range(1, 41)


@pytest.mark.parametrize("heap,specs", [("newlib", []), ("newlib-nano", ["--specs=nano.specs"])])
def test_a_cost_is_what_the_real_allocator_takes(project, heap, specs):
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
        }}""",
    )
    link = ["-nostartfiles", "--specs=rdimon.specs", *specs, f"-T{BOARD}/mps2-an386.ld", BOARD / "startup.c"]
    project.tool(*M4, "-DGROWTH=0", "main.c", *link, "-o", "fw.elf")
    real = project.tool("qemu-system-arm", "-M", "mps2-an386", "-display", "none", "-semihosting", "-kernel", "fw.elf")

    project.write("memcontract.yaml", f"version: 1\ntargets: {{fw: {{build: build, heap: {heap}}}}}")
    project.database("main.c", flags=["-DGROWTH=0"])
    project.run("baseline", "1.0")
    project.database("main.c", flags=["-DGROWTH=64"])
    priced = {f["subject"]: f["cost_was"] for f in project.json("check", code=1)["findings"]}
    assert [priced[f"s{n}"] for n in SIZES] == [int(line) for line in real.split()]
