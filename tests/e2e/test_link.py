"""What the linked program decides: its code, its heaps and its heap models. Sizes come from runs under QEMU."""

import json
import re
import shutil

import pytest
import yaml
from board import QEMU
from project import M4, ROOT, Project

BOARD = (ROOT / "tests/edits/board.c").read_text()
SCRIPT = """
    MEMORY { FLASH (rx) : ORIGIN = 0, LENGTH = 512K  RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 128K }
    SECTIONS {
      .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
      .ARM.exidx : { *(.ARM.exidx*) } > FLASH
      .data : { *(.data*) } > RAM
      .bss : { *(.bss*) *(COMMON) . = ALIGN(8); } > RAM
      stack_top = ORIGIN(RAM) + LENGTH(RAM);
      heap_start = .; heap_end = stack_top - 4K;
    }
"""
FLAGS = [*M4, "-Os", "-fno-builtin", "--specs=nano.specs", "-ffunction-sections", "-fdata-sections"]


class Firmware(Project):
    """It is built without -g, unless a test asks for it."""

    def compile(self, program, files, flags=()):
        entries = []
        for name, text in {"board.c": BOARD, **files}.items():
            if not (self.folder / name).exists() or (self.folder / name).read_text() != text:
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / name).write_text(text)
            output = f"build/{program}.dir/{name.replace('/', '_')}.o"
            (self.folder / output).parent.mkdir(parents=True, exist_ok=True)
            language = ["-fno-exceptions"] if name.endswith(".cpp") else []
            command = [*FLAGS, *flags, *language, "-c", name, "-o", output]
            self.tool(*command)
            entries.append({"directory": str(self.folder), "file": name, "arguments": command})
        self.write("link.ld", SCRIPT)
        start = ["-nostartfiles", "--specs=nosys.specs", "-Tlink.ld", "-Wl,--gc-sections,-u,vectors"]
        objects = [entry["arguments"][-1] for entry in entries]
        self.tool(*FLAGS, *flags, *start, *objects, "-lstdc++_nano", "-o", f"build/{program}.elf")
        return entries

    def build(self, files, flags=(), others=()):
        self.write("build/compile_commands.json", json.dumps([*others, *self.compile("fw", files, flags)]))
        (self.folder / "build/fw.elf").touch()

    def contract(self, keys="", target="build: build, elf: build/fw.elf"):
        self.write("memcontract.yaml", f"version: 1\ntargets:\n  fw: {{{target}}}\n{keys}\n")

    def init(self, *arguments):
        said = self.run("init", *(arguments or ["-p", "build"])).stderr
        return yaml.safe_load((self.folder / "memcontract.yaml").read_text()), said

    def printed(self):
        """What app_run() returns on the board."""
        output = self.tool("sh", "-c", '"$@" 2>&1', "-", "timeout", "60", *QEMU, "build/fw.elf")
        return int(re.search(r"free heap: (\d+)", output)[1])

    def heaps(self):
        return {heap["name"]: heap["bytes"] for heap in self.json("snapshot")["heaps"]}

    def causes(self, code):
        findings = self.json("check", code=code)["findings"]
        return {(f["rule"], f["subject"]) for f in findings if f["severity"] != "note"}


@pytest.fixture
def fw(tmp_path):
    return Firmware(tmp_path)


def allocating(name, words, function=None):
    return (
        f"#include <stdlib.h>\nstruct {name} {{ int words[{words}]; }};\n"
        f"unsigned {function or name + '_new'}(void) {{ return (unsigned)malloc(sizeof(struct {name})); }}\n"
    )


def test_other_programs_of_the_database_cost_nothing(fw):
    def build(app=4, recovery=4, shared=8):
        common = "#include <stdlib.h>\nchar marks[SIZE];\nvoid *log_new(void) { return marks[0] ? 0 : malloc(SIZE); }\n"
        calls = (
            "void *log_new(void); unsigned own_new(void);\nunsigned app_run(void) { log_new(); return own_new(); }\n"
        )
        theirs = {"log.c": common, "recovery/main.c": calls, "flasher.c": allocating("page", recovery, "own_new")}
        others = fw.compile("recovery", theirs, [f"-DSIZE={shared}"])
        files = {"log.c": common, "app/main.c": calls, "menu.c": allocating("menu", app, "own_new")}
        fw.build(files, ["-DSIZE=16"], others)

    fw.contract()
    build()
    fw.run("baseline", "1.0")
    build(recovery=40, shared=64)
    assert fw.causes(code=0) == set()
    # Only the app is ever built here, so nothing is linked again after an edit to the other program.
    shutil.rmtree(fw.folder / "build/recovery.dir")
    fw.write("flasher.c", allocating("page", 80, "own_new"))
    assert fw.causes(code=0) == set()
    build(app=40)
    assert fw.causes(code=1) == {("type-grew", "menu")}


def test_a_contract_that_names_what_only_another_program_has_still_passes(fw):
    others = fw.compile("recovery", {"flasher.c": allocating("page", 4, "app_run") + allocating("sector", 4)})
    fw.build({"menu.c": allocating("menu", 4, "app_run")}, others=others)
    keys = "types: {page: {}}\napis: {sector_new: {}}"
    fw.contract(keys, "build: build")
    fw.run("baseline", "1.0")
    fw.contract(keys)
    assert fw.run("check").stdout.count("it is not in the linked program") == 2
    fw.run("baseline", "1.0", "--force")
    fw.run("check")
    fw.contract(keys.replace("sector_new", "sector_neu"))
    assert fw.causes(code=1) == {("type-missing", "sector_neu")}


@pytest.mark.parametrize("target", ["build: build, elf: build/fw.elf", "build: build"])
def test_dropped_code_costs_nothing_until_it_is_called(fw, target):
    def build(words, calls=""):
        main = f"unsigned mesh_new(void), menu_new(void);\nunsigned app_run(void) {{ {calls} return menu_new(); }}\n"
        fw.build({"main.c": main, "lib.c": allocating("menu", 4) + allocating("mesh", words)})

    fw.contract("apis: {mesh_new: {}}", target)
    build(4)
    fw.run("baseline", "1.0")
    build(40)
    assert fw.causes(code=0) == set()
    assert "the linker left its code out" in fw.run("explain", "coverage").stdout
    build(40, "mesh_new();")
    assert ("type-grew", "mesh") in fw.causes(code=1)


def test_a_sample_beside_a_librarys_database_hides_none_of_the_library(fw):
    def build(words):
        fw.build({"sample.c": allocating("menu", 4, "app_run"), "lib.c": allocating("mesh", words)})

    fw.contract(target="build: build")
    build(4)
    fw.run("baseline", "1.0")
    build(40)
    assert fw.causes(code=1) == {("type-grew", "mesh")}


def test_a_function_that_was_inlined_away_is_held(fw):
    def build(words):
        main = "unsigned menu_new(void);\nunsigned app_run(void) { return menu_new(); }\n"
        fw.build({"main.c": main, "menu.c": allocating("menu", words)}, ["-flto", "-Wl,-u,_sbrk"])
        assert "menu_new" not in fw.tool("arm-none-eabi-nm", "build/fw.elf")

    build(4)
    assert fw.init()[0]["targets"]["firmware"]["elf"] == "build/fw.elf"
    fw.run("baseline", "1.0")
    build(40)
    assert ("type-grew", "menu") in fw.causes(code=1)


def test_an_array_behind_sbrk_is_the_only_heap(fw):
    board = re.sub(r"(?s)void\s*\*\s*_sbrk\(.*?\n}\n", "", BOARD)
    board += """static char heap[8192]; static unsigned used;
        void *_sbrk(int more) { return used + more > sizeof heap - 512 ? (void *)-1 : heap + (used += more) - more; }"""
    app = "#include <stdlib.h>\nvoid *volatile kept;\nunsigned app_run(void) { return !(kept = malloc(4)); }"
    fw.build({"main.c": app, "board.c": board})
    assert fw.init()[0]["heaps"] == {"system": {"served_by": "_sbrk"}} and fw.heaps() == {"system": 8192 - 512}


def test_the_c_librarys_heap_is_what_sbrk_grants(fw):
    app = """#include <stdlib.h>
        void *_sbrk(int);
        void *volatile kept;
        unsigned app_run(void) {
          unsigned bytes = 0;
          while (_sbrk(1) != (void *)-1) bytes++;
          kept = malloc(4);
          return bytes;
        }"""
    fw.build({"main.c": app})
    contract, said = fw.init()
    assert contract["heaps"] == {"system": {"served_by": "_sbrk"}}
    assert contract["targets"]["firmware"]["heap"] == "newlib-nano"
    assert fw.heaps() == {"system": fw.printed()}
    assert f"system: {fw.printed():,} bytes" in said
    fw.run("baseline", "1.0")
    was = fw.printed()
    # No symbol moves.
    fw.build({"main.c": app, "board.c": BOARD.replace("> heap_limit)", "> heap_limit - 1024)")})
    [finding] = fw.json("check", code=1)["findings"]
    assert (finding["rule"], finding["was"], finding["now"]) == ("heap-shrank", was, fw.printed())


RTOS = """#include <stddef.h>
    extern char heap_start[], heap_end[];
    static char *next;
    void *pvPortMalloc(size_t size) {
      if (!next) next = heap_start;
      size = (size + HEADER + UNIT - 1) / UNIT * UNIT;
      if (size > (size_t)(heap_end - next)) return 0;
      next += size;
      return next - size + HEADER;
    }
    void *malloc(size_t size) { return pvPortMalloc(size); }
    void free(void *block) {}
"""


def widgets(words):
    return f"""struct widget {{ int words[{words}]; }};
        widget *volatile made[2];
        extern "C" unsigned app_run() {{
          for (auto &each : made) each = new widget;
          return (char *)made[1] - (char *)made[0];
        }}"""


@pytest.mark.parametrize(
    ("header", "unit", "model"), [(8, 8, "freertos-heap4"), (4, 16, {"header": 4, "unit": 16}), (0, 1, None)]
)
def test_new_is_priced_by_the_allocator_that_it_reaches(fw, header, unit, model):
    def cost(words):
        fw.build({"rtos.c": RTOS, "main.cpp": widgets(words)}, [f"-DHEADER={header}", f"-DUNIT={unit}"])
        return fw.printed()

    released = cost(1)
    contract, _ = fw.init()
    assert contract["targets"]["firmware"].get("heap") == model
    assert contract["heaps"] == {"freertos": {"served_by": "pvPortMalloc"}}
    fw.run("baseline", "1.0")
    for words in (2, 3):
        fw.run("check", code=int(cost(words) > released))


def test_a_model_that_the_allocator_refutes_absorbs_nothing(fw):
    def cost(words):
        fw.build({"rtos.c": RTOS, "main.cpp": widgets(words)}, ["-DHEADER=4", "-DUNIT=8"])
        return fw.printed()

    fw.contract(target="build: build, elf: build/fw.elf, heap: freertos-heap4")
    released = cost(1)
    fw.run("baseline", "1.0")
    assert "its blocks follow `heap: {header: 4, unit: 8}`" in fw.run("check").stdout
    assert cost(2) > released
    assert fw.causes(code=1) == {("type-grew", "widget")}


POOL = """#include <stddef.h>
    struct pool { char *next, *end; };
    struct pool *START(void *memory, size_t size) {
      struct pool *pool = memory;
      *pool = (struct pool){(char *)(pool + 1), (char *)memory + size};
      return pool;
    }
    void *TAKE(struct pool *pool, size_t size) {
      size = ((size + 3) & ~3u) + HEADER;
      if (size > (size_t)(pool->end - pool->next)) return 0;
      pool->next += size;
      return pool->next - size + HEADER;
    }
"""
POOL_APP = """static int memory[1024];
    struct pool *START(void *, unsigned);
    char *TAKE(struct pool *, unsigned);
    unsigned app_run(void) {
      struct pool *pool = START(memory, sizeof memory);
      char *first = TAKE(pool, 1);
      return TAKE(pool, 1) - first;
    }
"""


def test_an_allocator_that_needs_a_start_is_run_by_its_platforms_trial(fw):
    def cost(header):
        names = ["-DSTART=tlsf_create_with_pool", "-DTAKE=tlsf_malloc"]
        fw.build({"pool.c": POOL, "main.c": POOL_APP}, [*names, f"-DHEADER={header}"])
        return fw.printed()

    released = cost(4)
    fw.init()
    assert fw.heaps() == {"tlsf": 4096}
    fw.run("baseline", "1.0")
    with_canary = cost(12)
    [finding] = fw.json("check", code=1)["findings"]
    assert (finding["subject"], finding["was"], finding["now"]) == ("tlsf_malloc", released, with_canary)
    fw.run("accept", "--reason", "Canaries.")
    fw.run("check")
    cost(16)
    fw.run("check", code=1)


def test_another_header_in_an_allocator_that_cannot_be_run_is_not_held(fw):
    def build(header):
        fw.build({"pool.c": POOL, "main.c": POOL_APP}, ["-DSTART=pool_new", "-DTAKE=pool_take", f"-DHEADER={header}"])

    fw.contract("allocators: {pool_take: {size: 2}}")
    build(4)
    fw.run("baseline", "1.0")
    build(12)
    assert fw.causes(code=0) == {("unproved-change", "pool_take")}


SEGMENTS = """#include <stdbool.h>
    #include <stdlib.h>
    extern char heap_start[], heap_end[];
    enum sdk { SDK_OLD = 2, SDK_NEW = 4 };
    struct app { enum sdk sdk; unsigned code; };
    struct segment { char *start, *end; };
    volatile unsigned launches, given;
    enum sdk sdk_of(const struct app *app) { return app->sdk; }
    bool split(struct segment *parent, struct segment *child, unsigned size) {
      if (size > (unsigned)(parent->end - parent->start)) return false;
      if (child) *child = (struct segment){parent->start, parent->start + size};
      parent->start += (size + 7) & ~7u;
      return true;
    }
    bool load(const struct app *app, struct segment *into) { return split(into, 0, app->code); }
    bool resources_are_sound(void) { return ++launches < 100; }
    void heap_init(void *start, void *end) { given = (char *)end - (char *)start; }
    static unsigned segment_size(const struct app *app) { return sdk_of(app) == SDK_OLD ? 24 << 10 : 64 << 10; }
    bool app_start(const struct app *app) {
      struct segment ram = {heap_start, heap_end}, own;
      if (!split(&ram, &own, segment_size(app))) __builtin_trap();
      if (!split(&own, 0, sdk_of(app) == SDK_OLD ? 2048 : STACK)) __builtin_trap();
      if (!load(app, &own) || !resources_are_sound()) return false;
      heap_init(own.start, own.end);
      return true;
    }
    unsigned app_run(void) { return app_start(&(struct app){SDK_NEW, 0}) ? given : 0; }
"""


def test_a_heap_that_start_up_cuts_from_a_region_is_held_for_each_generation(fw):
    def build(stack):
        fw.build({"main.c": SEGMENTS}, [f"-DSTACK={stack}"])
        return fw.printed()

    entry = "{{passed_to: heap_init, start: 1, end: 2, in: app_start, given: {{sdk_of: {}, load: 1}}}}".format
    fw.contract(f"types: {{app: {{}}}}\nheaps:\n  old: {entry('SDK_OLD')}\n  new: {entry('SDK_NEW')}")
    released = build(4100)
    assert fw.heaps() == {"old": 22 << 10, "new": released}
    fw.run("baseline", "1.0")
    now = build(7 << 10)
    [finding] = fw.json("check", code=1)["findings"]
    assert (finding["subject"], finding["was"], finding["now"]) == ("new", released, now)
    fw.build({"main.c": SEGMENTS}, [f"-DSTACK={70 << 10}"])
    assert "heap 'new' was not measured: app_start() does not come to heap_init()" in fw.run("check", code=3).stdout


ENGINES = {
    "through wrappers": (
        "passed_to: vm_create, size: 2",
        "void vm_create(void *, unsigned);\nvoid boot(unsigned n) { vm_create(malloc(4), n - 64); }\n"
        "void start(void) { boot(SIZE); }",
    ),
    "in a block from malloc": (
        "passed_to: vm_create, start: 1, size: 2",
        "void vm_create(void *, unsigned);\nvoid boot(unsigned n) { vm_create(malloc(n), n); }\n"
        "void start(void) { boot(SIZE); free(malloc(4)); }",
    ),
    "the larger of two": (
        "passed_to: vm_create, size: 2",
        "void vm_create(void *, unsigned);\nvoid start(void) { vm_create(malloc(4), 100); vm_create(0, SIZE); }",
    ),
    "in a record": (
        "passed_to: vm_create, size: 1, member: config.heap",
        "struct config { int stack, heap; };\nvoid vm_create(const struct config *c) { free(malloc(c->heap > 0)); }\n"
        "static const struct config own = {64, SIZE};\nvoid start(void) { vm_create(&own); }",
    ),
    "a formula": (
        "passed_to: vm_create, size: 2",
        "void vm_create(void *, unsigned);\nunsigned free_ram(void);\n"
        "void start(void) { vm_create(malloc(4), free_ram() - (16384 - SIZE)); }",
    ),
}


@pytest.mark.parametrize("how", ENGINES)
def test_the_size_that_an_engine_is_told_may_grow_and_not_shrink(fw, how):
    entry, source = ENGINES[how]
    fw.contract(f"heaps: {{js: {{{entry}}}}}", "build: build")
    fw.write("main.c", f"#include <stdlib.h>\n{source}\n")
    fw.database("main.c", flags=["-DSIZE=8192"])
    fw.run("baseline", "1.0")
    fw.database("main.c", flags=["-DSIZE=9216"])
    assert ("heap-shrank", "js") not in fw.causes(code=0)
    fw.database("main.c", flags=["-DSIZE=7168"])
    assert ("heap-shrank", "js") in fw.causes(code=1)


def test_rdimons_two_words_are_no_heap_and_symbols_are_enough(fw):
    def link(variables):
        main = f"#include <stdlib.h>\nchar taken[{variables}];\nint main(void) {{ return malloc(taken[0]) != 0; }}\n"
        fw.tool(*M4, "--specs=rdimon.specs", fw.write("main.c", main), "-o", "fw.elf")

    link(16)
    assert "HeapLimit" in fw.tool("arm-none-eabi-nm", "fw.elf")
    assert fw.init("--elf", "fw.elf")[0]["heaps"] == {"system": {"from": "_end", "to": "end of RAM"}}
    fw.run("baseline", "1.0")
    fw.run("check")
    link(16 + 1024)
    assert "heap 'system' shrank by 1024 bytes" in fw.run("check", code=1).stdout


def test_without_a_heap_init_names_the_remedy_that_is_left(fw):
    arena = "void *pool_alloc(unsigned);\nstruct menu { int rows; };\n"
    fw.build({"main.c": arena + "void *pool_alloc(unsigned n) { static char *at; return at += n; }\n"
              "unsigned app_run(void) { return ((struct menu *)pool_alloc(sizeof(struct menu)))->rows; }\n"})  # fmt: skip
    said = fw.init("-p", "build", "--elf", "build/fw.elf")[1]
    assert "say under `heaps` where it is" in said
    assert "--elf" not in said
