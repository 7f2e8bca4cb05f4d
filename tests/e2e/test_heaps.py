"""What apps are given. Sizes are those that binutils print, or that the firmware finds under QEMU."""

import os
import re
import time

import pytest
import wire
from board import QEMU
from browser import Browser
from project import M4, ROOT, Project
from repository import commit

SCRIPT = """
    MEMORY {{ FLASH (rx) : ORIGIN = 0, LENGTH = 512K  RAM (rwx) : ORIGIN = 0x20000000, LENGTH = {ram}
              FAST (rwx) : ORIGIN = 0x10000000, LENGTH = 32K }}
    SECTIONS {{
      .text : {{ KEEP(*(.vectors)) *(.text*) *(.rodata*) }} > FLASH
      .ARM.exidx : {{ *(.ARM.exidx*) }} > FLASH
      .fast (NOLOAD) : {{ *(.fast) }} > FAST
      .data : {{ *(.data*) }} > RAM
      .bss : {{ *(.bss*) *(COMMON) . = ALIGN(8); }} > RAM
      {more}
      stack_top = ORIGIN(RAM) + LENGTH(RAM);
      heap_start = .; heap_end = stack_top - {stack};
    }}
"""
APP = "unsigned heap_room(void);\nunsigned app_run(void) { free(malloc(16)); return heap_room(); }\n"
SYSTEM = "heaps: {system: {from: heap_start, to: heap_end}}"


class Linked(Project):
    def contract(self, keys, target="build: build, elf: fw.elf"):
        self.write("memcontract.yaml", f"version: 1\ntargets:\n  fw: {{{target}}}\n{keys}\n")

    def build(self, source="", ram="128K", stack="4K", more="", app=APP, others=()):
        self.write("main.c", "#include <stdlib.h>\n" + source + "\n" + app)
        self.write("link.ld", SCRIPT.format(ram=ram, stack=stack, more=more))
        compiler = [*M4, "-fno-builtin", "--specs=nano.specs"]
        self.database("main.c", *others, compiler=compiler)
        start = ["-nostartfiles", "--specs=nosys.specs", "-Tlink.ld", ROOT / "tests/edits/board.c"]
        self.tool(*compiler, "-g", *start, "main.c", *others, "-o", "fw.elf")

    def release(self, keys, *source, name="1.0", **link):
        self.contract(keys)
        self.build(*source, **link)
        self.run("baseline", name)

    def symbol(self, name):
        return int(re.search(rf"^(\w+) \w {name}$", self.tool("arm-none-eabi-nm", "fw.elf"), re.M)[1], 16)

    def system_heap(self):
        return self.symbol("heap_end") - self.symbol("heap_start")

    def heaps(self):
        return {heap["name"]: heap["bytes"] for heap in self.json("snapshot")["heaps"]}

    def findings(self, *arguments, code):
        return self.json("check", *arguments, code=code)["findings"]

    def verdicts(self, *arguments, code):
        return sorted(f"{f['severity']} {f['rule']} {f['subject']}" for f in self.findings(*arguments, code=code))

    def details(self):
        (finding,) = self.findings(code=1)
        return [detail["message"] for detail in finding["details"]]


@pytest.fixture
def fw(tmp_path):
    return Linked(tmp_path)


def test_each_kind_of_heap_has_the_size_that_binutils_give(fw):
    fw.contract(
        "heaps:\n  system: {from: heap_start, to: heap_end}\n  less: {from: heap_start, to: stack_top, less: kept}\n"
        "  array: {symbol: pool}\n  inner: {symbol: inner}\n  section: {section: .js}"
    )
    source = "static char pool[3000];\nchar *f(int i) { static char inner[700]; return i ? inner : pool; }"
    fw.build(source, more=".js (NOLOAD) : { . += 5K; } > RAM  kept = 0x600;")
    less = fw.symbol("stack_top") - fw.symbol("heap_start") - 0x600
    assert fw.heaps() == {"system": fw.system_heap(), "less": less, "array": 3000, "inner": 700, "section": 5120}


def test_a_finding_says_where_the_bytes_went_largest_first(fw):
    fw.release(SYSTEM, 'char log_ring[800];\n__attribute__((section(".fast"))) char elsewhere[8];')
    was = fw.system_heap()
    source = 'char log_ring[1000]; static char glyphs[2048]; char *g = glyphs;\n__attribute__((section(".fast")))'
    fw.build(source + " char elsewhere[9000];", stack="5K")
    (finding,) = fw.findings(code=1)
    assert (finding["rule"], finding["was"], finding["now"]) == ("heap-shrank", was, fw.system_heap())
    assert fw.details()[:3] == [
        "'glyphs' of main.c takes 2048 bytes, and is new",
        "the stack's reserve above it takes 5120 bytes, and took 4096",
        "'log_ring' takes 1000 bytes, and took 800",
    ]
    assert "elsewhere" not in str(fw.details())


def test_less_ram_is_not_blamed_on_the_stack(fw):
    fw.release(SYSTEM)
    fw.build(ram="96K")
    assert fw.details() == ["nothing took the 32768 bytes: the heap was given less"]


def test_a_heap_may_grow_and_its_bytes_are_no_static_ram(fw):
    fw.release("heaps: {rtos: {symbol: ucHeap}}\nstatic_ram: {budget: 1 KiB}", "char ucHeap[16384];")
    fw.build("char ucHeap[32768];")
    assert fw.findings(code=0) == []
    data, bss = map(int, fw.tool("arm-none-eabi-size", "fw.elf").splitlines()[1].split()[1:3])
    assert fw.json("snapshot")["static_ram"]["bytes"] == data + bss - 32768
    (heap,) = fw.json("check")["targets"][0]["heaps"]
    assert (heap["bytes"], heap["releases"]) == (32768, [{"release": "1.0", "bytes": 16384, "items": None}])


def test_a_heap_that_took_another_heaps_bytes_is_named(fw):
    fw.release("heaps: {system: {from: heap_start, to: heap_end}, rtos: {symbol: ucHeap}}", "char ucHeap[16384];")
    fw.build("char ucHeap[20480];")
    assert fw.details() == ["heap 'rtos' has 20480 bytes, and had 16384"]


@pytest.mark.parametrize(("margin", "allowed"), [("256", 256), ("1%", 160)])
def test_a_margin_counts_from_every_release(fw, margin, allowed):
    fw.release(f"heaps: {{h: {{symbol: h, margin: {margin}}}}}", "char h[16000];")
    fw.build(f"char h[{16000 - allowed}];")
    fw.run("check")
    fw.run("baseline", "1.1")
    fw.build(f"char h[{16000 - allowed - 1}];")
    assert [finding["release"] for finding in fw.findings(code=1)] == ["1.0"]


def test_one_buffer_is_one_cause_and_its_waiver_has_a_floor(fw):
    fw.release(SYSTEM + "\nstatic_ram: {}")
    fw.build("char cache[4096];")
    text = fw.run("check", code=1).stdout
    assert (text.count(": error: "), text.count(": warning: "), text.count("- {rule:")) == (1, 0, 1)
    assert f" to {fw.system_heap()} left" in fw.run("accept", "--reason", "A cache.").stdout
    assert fw.verdicts(code=0) == ["note heap-shrank system", "note static-ram-grew static_ram"]
    fw.build("char cache[4104];")
    assert f"accepts `left: {fw.system_heap() + 8}`" in fw.run("check", code=1).stdout
    fw.run("accept", "--reason", "A larger one.")
    assert (fw.folder / "memcontract.waivers.yaml").read_text().count("- {rule:") == 1
    fw.run("check")


def test_a_pool_is_counted_in_items(fw):
    pool = "struct cell {{ int a; {} }};\nstruct cell *first; char cells[{}];"
    fw.release("heaps: {cells: {symbol: cells, item: cell}}", pool.format("", 4000))
    fw.build(pool.format("int b;", 8000))
    fw.run("check")
    fw.build(pool.format("int b;", 7999))
    (finding,) = fw.findings(code=1)
    assert (finding["was"], finding["now"]) == (1000, 999) and "new field 'b'" in str(fw.details())


ARENAS = {
    "direct": "void *vm, *state;\nvoid vm_start(void) { state = malloc(STATE); vm = malloc(@); }",
    "wrapper": "void *vm, *state;\nvoid *must(size_t n) { void *p = malloc(n); if (!p) for (;;); return p; }\n"
    "void vm_start(void) { state = must(STATE); vm = must(@); }",
    "parameter": "void *vm, *state;\nvoid vm_start(size_t n) { state = malloc(STATE); vm = calloc(n, 1); }\n"
    "void boot(void) { vm_start(@); }",
    "struct": "struct vm { char heap[@]; } *vm; void *state;\n"
    "void vm_start(void) { state = malloc(STATE); vm = malloc(sizeof *vm); }",
}


@pytest.mark.parametrize("shape", ARENAS)
def test_an_arena_is_supply_and_the_requests_beside_it_are_costs(fw, shape):
    def source(arena, state=64):
        return ARENAS[shape].replace("@", str(arena)).replace("STATE", str(state))

    fw.release("heaps: {js: {allocated_by: vm_start}}\napis: {vm_start: {budget: 100}}", source(32768))
    assert fw.heaps() == {"js": 32768}
    fw.build(source(65536))
    assert fw.findings(code=0) == []
    fw.build(source(16384))
    assert fw.verdicts(code=1) == ["error heap-shrank js"]
    fw.build(source(32768, state=96))
    assert "error allocation-grew vm_start" in fw.verdicts(code=1)


def test_an_arena_that_is_sized_at_run_time_is_never_held(fw):
    source = "unsigned heap_room(void); void *vm;\nvoid vm_start(void) { vm = malloc(heap_room() / @); }"
    fw.release("heaps: {js: {allocated_by: vm_start}}", source.replace("@", "2"))
    assert "worked out at run time" in fw.run("explain", "coverage").stdout
    fw.build(source.replace("@", "4"))
    assert fw.verdicts(code=1) == ["error heap-shrank js"]
    fw.build(source.replace("/ @", "- 4096"))
    assert fw.verdicts(code=0) == ["warning unproved-change js"]


def test_a_printed_figure_is_what_the_firmware_finds(fw):
    keys = f"heaps: {{boot: {{run: {[*QEMU, 'fw.elf']}, prints: 'free heap: {{bytes}}'}}}}"
    fw.release(keys)
    taking = APP.replace("return", "extern char *heap_limit; heap_limit -= 1000; return")
    fw.build(app=taking)
    (finding,) = fw.findings(code=1)
    assert finding["was"] - finding["now"] == 1000 and 0 <= fw.system_heap() - finding["was"] < 100
    assert "its run was skipped: heap 'boot'" in fw.run("check", "--skip", "workloads").stdout


@pytest.mark.parametrize(
    ("printed", "figure"),
    [
        (r"\033[0;32mI (310) free heap:\t 12,345 bytes\033[0m\r\n", 12345),
        (r"free heap: 0x400 bytes", 1024),
        (r"free heap: 900 bytes\nfree heap: 700 bytes\nfree heap: 800 bytes", 700),
        (r"nonfree heap: 5 bytes\nfree heap:6bytes", 6),
        (r"free heap: 12 KiB", None),
        (r"free heap: 1.5 bytes", None),
        (r"free heap: -4 bytes", None),
        (r"free heap: 99999999999999999999999 bytes", None),
        ("", None),
    ],
)
def test_a_figure_is_read_as_firmware_prints_it_or_not_at_all(fw, printed, figure):
    fw.build()
    fw.contract(f"heaps: {{boot: {{run: [printf, '{printed}%s'], prints: 'free heap: {{bytes}} bytes'}}}}")
    result = fw.json("check", "--no-baseline", code=0 if figure else 3)
    assert [heap["bytes"] for heap in result["targets"][0]["heaps"]] == ([figure] if figure else [])


@pytest.mark.parametrize("prints", ["free heap: {bytes}", "free heap: {bytes} KB"])
def test_a_printed_unit_counts(fw, prints):
    fw.build()
    fw.contract(f"heaps: {{boot: {{run: [echo, 'free heap: 12 KB'], prints: '{prints}'}}}}")
    assert fw.json("check", "--no-baseline")["targets"][0]["heaps"][0]["bytes"] == 12 * 1024


def test_a_merged_waiver_excuses_no_later_loosening(fw):
    fw.release("heaps: {h: {symbol: h}}", "char h[9000];")
    fw.write(".gitignore", "build\nfw.elf\n")
    commit(fw)
    fw.contract("heaps: {h: {symbol: h, margin: 16}}")
    fw.run("accept", "--against", "HEAD", "--reason", "Alignment.")
    fw.run("check", "--against", "HEAD")
    commit(fw)
    fw.contract("heaps: {h: {symbol: h, margin: 50%}}")
    fw.build("char h[5000];")
    assert fw.verdicts("--against", "HEAD", code=1) == ["error contract-loosened h", "error heap-shrank h"]
    fw.run("accept", "--against", "HEAD", "--reason", "A cache.")
    assert "contract-loosened" in [waiver["rule"] for waiver in fw.json("check", "--against", "HEAD")["new_waivers"]]


def test_an_app_with_a_safe_heap_is_known_not_to_fit(fw):
    apps = "workloads: {clock: {run: [test, '{heap}', -ge, '8000'], fit: true}}"
    fw.release("heaps: {js: {symbol: js}}\n" + apps, "char js[9000];")
    fw.build("char js[7992];")
    assert fw.details()[-1] == "'clock' needs 8000 bytes, and no longer fits"


def test_a_trace_gives_its_heaps_size_and_an_app_that_no_longer_fits_is_named(fw):
    def record(size):
        requests = [wire.allocate(0x1000, 3000), wire.allocate(0x1000 + 3000, 2000)]
        (fw.folder / "app.trace").write_bytes(wire.binary(wire.run(requests, [wire.heap(0, 0x1000, size)])))

    record(8192)
    fw.release("heaps: {app: {trace: app.trace}}\nworkloads: {clock: {trace: app.trace}}")
    record(6000)
    assert fw.details() == ["no measured app takes more than is left; 'clock' takes most, 5000 bytes"]
    record(4096)
    assert fw.details() == ["'clock' takes 5000 bytes, and may no longer fit"]
    record(0)
    assert "gives no heap's size" in fw.run("check", code=3).stdout


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("{from: heap_strat, to: heap_end}", "no symbol 'heap_strat'; did you mean 'heap_start'?"),
        ("{from: heap_end, to: heap_start}", "lies below 'heap_end'"),
        ("{from: heap_start, to: heap_end, less: stack_top}", "must be sizes"),
        ("{symbol: heap_start}", "is no array"),
        ("{symbol: twin}", 'as in "other.c:twin"'),
        ("{symbol: 'other.c:twin', item: nothing}", "no struct or union 'nothing'"),
        ("{section: .heap}", "no section '.heap'"),
        ("{allocated_by: vm_start}", "no function vm_start()"),
        ("{run: ['false'], prints: 'free {bytes}'}", "exited with code 1"),
        ("{run: [no-such-emulator], prints: 'free {bytes}'}", "no-such-emulator"),
        ("{trace: gone.trace}", "gone.trace is missing"),
    ],
)
def test_a_heap_that_cannot_be_measured_is_inconclusive(fw, entry, cause):
    fw.write("other.c", "static char twin[20]; char *b = twin;")
    fw.build("static char twin[10]; char *a = twin;", others=["other.c"])
    fw.contract(f"heaps:\n  h: {entry}")
    text = fw.run("check", "--no-baseline", code=3).stdout
    assert "memcontract.yaml:5: inconclusive: heap 'h' was not measured: " in text and cause in text
    fw.run("baseline", "1.0", code=3)


def test_a_heap_needs_an_elf_file_that_is_up_to_date(fw):
    fw.release(SYSTEM)
    fw.write("main.c", (fw.folder / "main.c").read_text() + "char cache[4096];")
    os.utime(fw.folder / "main.c", (time.time() + 5,) * 2)
    assert "build first" in fw.run("check", code=3).stdout
    fw.contract(SYSTEM, target="build: build")
    assert "give the target an `elf`" in fw.run("check", code=3).stdout


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("{}", "say where the heap is"),
        ("{symbol: a, section: b}", "each give the heap's size"),
        ("{from: a}", "'to' is missing"),
        ("{symbol: a, to: b}", "'to' goes with 'from'"),
        ("{run: [x], prints: free}", "one {bytes}"),
        ("{run: [x], prints: '{bytes}'}", "words around the figure"),
        ("{symbl: a}", "did you mean 'symbol'"),
    ],
)
def test_a_bad_entry_is_refused_at_its_line(fw, entry, cause):
    fw.contract(f"heaps:\n  h: {entry}")
    message = fw.run("check", code=2).stderr
    assert "memcontract.yaml:5:" in message and cause in message


def test_a_renamed_heap_is_still_held_and_one_that_is_new_or_gone_is_told(fw):
    fw.release("heaps: {old: {symbol: h}, dropped: {symbol: d}}", "char h[9000], d[100], n[100];")
    fw.contract("heaps: {new: {symbol: h}, added: {symbol: n}}")
    fw.build("char h[8000], d[100], n[100];")
    result = fw.json("check", code=1)
    assert [finding["subject"] for finding in result["findings"]] == ["new"]
    notes = " ".join(note["message"] for note in result["notes"])
    assert "did not measure it: heap 'added'" in notes and "had a heap 'dropped'" in notes


@pytest.mark.parametrize(
    ("keys", "errors"),
    [
        ("", ["contract-loosened h", "heap-shrank h"]),
        ("heaps: {h: {symbol: h, margin: 2 KiB}}", ["contract-loosened h", "heap-shrank h"]),
        ("heaps: {h: {symbol: other}}", ["contract-loosened h"]),
        ("heaps: {h: {symbol: h}, js: {allocated_by: app_run}}", ["contract-loosened js", "heap-shrank h"]),
        ("heaps: {h: {symbol: h, apps: [clock]}, more: {symbol: other}}", ["heap-shrank h"]),
    ],
)
def test_a_pull_request_cannot_hide_a_smaller_heap(fw, keys, errors):
    fw.release("heaps: {h: {symbol: h}}", "char h[9000], other[9000];")
    fw.write(".gitignore", "build\nfw.elf\n")
    commit(fw)
    fw.build("char h[8000], other[9000];")
    fw.contract(keys)
    assert fw.verdicts("--against", "HEAD", code=1) == [f"error {error}" for error in errors]


def test_a_command_that_only_the_ref_names_is_never_run(fw):
    fw.release("heaps: {boot: {run: [sh, -c, 'touch ran; echo free 9'], prints: 'free {bytes}'}}")
    commit(fw)
    (fw.folder / "ran").unlink()
    fw.contract("")
    assert fw.verdicts("--against", "HEAD", code=1) == ["error contract-loosened boot"]
    assert not (fw.folder / "ran").exists()


def test_init_finds_the_heaps_of_the_elf_file(fw):
    more = ".js_heap (NOLOAD) : { . += 8K; } > RAM"
    fw.build("char ucHeap[16384]; char heap_lock[16];", more=more)
    fw.run("init", "-p", "build", "--elf", "fw.elf")
    assert sorted(fw.heaps().values()) == [8192, 16384, fw.system_heap()]
    fw.run("baseline", "1.0")
    fw.build("char ucHeap[8192]; char heap_lock[16];", more=more)
    assert [finding["rule"] for finding in fw.findings(code=1)] == ["heap-shrank"]


def test_the_report_draws_each_region_then_and_now(fw):
    fast = '__attribute__((section(".fast"))) char quick[512];'
    fw.release(SYSTEM, fast)
    was = fw.system_heap()
    fw.build(fast + "char cache[32768];")
    fw.run("check", "--report", "html=page.html", code=1)
    with Browser() as browser:
        browser.open(fw.folder / "page.html")
        assert [text.split(":")[0] for text in browser.texts("#heaps figcaption")] == [
            "RAM at 0x10000000",
            "RAM at 0x20000000",
        ]
        then, now = (bar.size["width"] for bar in browser.all("#heaps .ram-heap"))
        assert now / then == pytest.approx(fw.system_heap() / was, abs=0.01)
        assert browser.rows("#heaps")[0][-1] == "−32,768" and browser.errors() == []
