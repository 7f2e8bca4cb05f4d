"""`pad`: its plan, and what it writes and removes. Sizes and offsets come from GCC."""

import json
import os
import shutil
import subprocess

import pytest
from board import run_on_qemu
from firmware import Firmware, allocated
from project import M4, PROGRAM, ROOT, Project

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
TIMER = allocated("timer", "int due; void* callback; char kind;")


def files_of(project):
    return {
        str(path.relative_to(project.folder)): path.read_bytes()
        for path in project.folder.rglob("*")
        if path.is_file() and path.relative_to(project.folder).parts[0] not in ("build", ".memcontract")
    }


def budgets(plan):
    return {each["name"]: each["budget"] for each in plan["types"]}


def reasons(plan):
    return {each["name"]: each["reason"] for each in plan["left_alone"]}


def spent_on(project):
    """The new fields that a check, which must pass without a finding, sees in padding."""
    result = project.json("check")
    assert result["findings"] == []
    return [field for room in result["targets"][0]["room"] for field in room["history"][-1]["spent_on"]]


def plain(project, text, name="main.c"):
    """A source that knows nothing of the macros."""
    project.write(name, "#include <stddef.h>\n#include <stdlib.h>\n" + text)


def round_trip(project, *arguments):
    """Pads, and shows that a second time changes nothing. The function that it gives removes the padding."""
    original = files_of(project)
    assert project.json("pad", *arguments)["written"] is False and files_of(project) == original
    plan = project.json("pad", *arguments, "--write")
    padded = files_of(project)
    assert {name for name in padded if padded[name] != original.get(name)} == set(plan["files"])
    assert project.json("pad", *arguments, "--write")["files"] == [] and files_of(project) == padded

    def remove():
        project.run("pad", "--remove")
        assert files_of(project) == padded
        project.run("pad", "--remove", "--write")
        assert files_of(project) == original

    return plan, remove


APPS = {
    "clock": "var t = []; for (var i = 0; i < 60; i++) t.push({h: i, f: function () { return i; }}); t.length",
    "json": "var s = JSON.stringify({a: [1, 2, {b: 'text'}], c: new Uint8Array(9).length}); JSON.parse(s).a[2].b + s",
}


def test_duktape_is_padded_within_its_allowance_and_restored(project):
    for name in ("duktape.c", "duktape.h", "duk_config.h"):
        shutil.copy(f"/usr/share/duktape/{name}", project.folder)
    shutil.copy(ROOT / "tests/device/machine/steady_engine.c", project.folder)
    for name, text in APPS.items():
        project.write(f"apps/{name}.js", text)
    project.database("steady_engine.c", flags=["-I."])
    project.write(
        "memcontract.yaml",
        "version: 1\ntargets: {t: {build: build}}\nplatforms: [duktape]\nworkloads: {store: {files: apps/*.js}}\n",
    )

    def under_qemu():
        """By app, its peak and its result."""
        (project.folder / "build/scripts").write_text("".join(text + "\0" for text in APPS.values()))
        sources = [project.folder / "steady_engine.c", ROOT / "tests/device/machine/corpus_runner.c"]
        printed = run_on_qemu(Project(project.folder / "build"), "-I..", "-DWITH_RESULT", *sources)
        return [(int(line.split()[3]), line.split()[4]) for line in printed.splitlines()]

    original, before = files_of(project), under_qemu()
    plan = project.json("pad", "--allow", "3%", "--write")
    assert len(plan["types"]) >= 8 and plan["verified"]["scripts"] > 3000
    planned = {app["name"].split("/")[-1].removesuffix(".js"): app["price"] for app in plan["apps"]}
    for name, (peak, result), (padded_peak, padded_result) in zip(APPS, before, under_qemu(), strict=True):
        assert padded_result == result and 0 < padded_peak - peak <= 0.03 * peak
        assert planned[name] == pytest.approx(padded_peak - peak, rel=0.1)

    project.run("baseline", "1.0")
    source = project.folder / "duktape.c"
    padded = source.read_bytes()
    source.write_bytes(padded.replace(b"MEMCONTRACT_END(duk_heap)", b"int uptime;\nMEMCONTRACT_END(duk_heap)"))
    assert spent_on(project) == ["uptime"]
    source.write_bytes(padded)
    project.run("pad", "--remove", "--write")
    shutil.rmtree(project.folder / "baselines")
    assert files_of(project) == original


SHAPES = """
    typedef struct { int x, y; } point;  /* a comment */
    struct base { int kind; char flag; };
    struct derived { int more; struct base last; };
    struct text { short length; char data[]; };
    struct __attribute__((packed)) frame { char tag; int value; };
    union either { int number; char bytes[6]; };
    struct options {
      int always;
    #if 1
      int sometimes;  // the last
    #endif
    };
    void* make(int which) {
      const size_t n = which;
      if (which == 0) return malloc(sizeof(point));
      if (which == 1) return malloc(sizeof(struct base));
      if (which == 2) return malloc(sizeof(struct derived));
      if (which == 3) return malloc(sizeof(struct frame));
      if (which == 4) return malloc(sizeof(struct options));
      return malloc(sizeof(struct text) + n);
    }
"""


@pytest.mark.parametrize("ends", ["\n", "\r\n"])
def test_every_shape_gets_its_budget_and_no_field_moves(firmware, ends):
    firmware.database("main.c", flags=STRICT)
    text = "\ufeff#include <stddef.h>\n#include <stdlib.h>" + SHAPES.rstrip()
    (firmware.folder / "main.c").write_bytes(text.replace("\n", ends).encode())
    contract = "\ufeffversion: 1  # why\n\ntargets:\n    watch: {build: build}"
    (firmware.folder / "memcontract.yaml").write_bytes(contract.replace("\n", ends).encode())
    places = [
        f"offsetof(struct {field})" for field in ("base, flag", "derived, last", "frame, value", "options, sometimes")
    ]
    offsets = firmware.values("main.c", *places)
    (firmware.folder / "values.c").unlink()

    plan, remove = round_trip(firmware, "--headroom", "50%")
    assert set(budgets(plan)) == {"point", "base", "derived", "text", "frame", "options"}
    firmware.tool(*M4, *STRICT, "-fsyntax-only", "main.c")
    sizes = [f"sizeof({'' if name == 'point' else 'struct '}{name})" for name in budgets(plan)]
    assert firmware.values("main.c", *places, *sizes) == [*offsets, *budgets(plan).values()]
    (firmware.folder / "values.c").unlink()
    assert all(each["room"] >= each["size"] / 2 for each in plan["types"])
    for name in ("main.c", "memcontract.yaml"):
        assert b"\n" not in (firmware.folder / name).read_bytes().replace(ends.encode(), b"")
    remove()


def test_cxx_classes_keep_their_methods(firmware):
    plain(
        firmware,
        """
        namespace ui {
        struct Label {
          int width() const { return size; }
          int size;
          char text[6];
        };
        struct Owner { Owner(); int id; };
        struct Holder { Owner owner; };
        }
        void* label() { return new ui::Label; }
        void* holder() { return new ui::Holder; }
        """,
        "main.cpp",
    )
    firmware.database("main.cpp")
    plan, remove = round_trip(firmware, "--headroom", "25%")
    assert list(budgets(plan)) == ["ui::Label"] and "ui::Holder" in reasons(plan)
    assert firmware.values("main.cpp", "sizeof(ui::Label)") == [budgets(plan)["ui::Label"]]
    (firmware.folder / "values.cpp").unlink()
    remove()


@pytest.mark.parametrize(
    ("use", "reason"),
    [
        ('_Static_assert(sizeof(struct item) == 8, "on the wire");', "it does not compile: main.c"),
        ("struct item origin = {1, 2};", "initialises it by position"),
        ("struct item table[4];", "element of the array 'table'"),
        ("void* many(int n) { return malloc(n * sizeof(struct item)); }", "allocates an array of it"),
        ("struct outer { struct item first; int after; } o;", "'outer' holds it before other fields"),
        ("void push(void*, size_t); void f(struct item* p) { push(p, sizeof *p); }", "gives its size to push()"),
        (
            "static long long cells[9]; static int used; void* pool(size_t n) { return n > 8 ? 0 : &cells[used++]; }"
            "void* g(void) { return pool(sizeof(struct item)); }",
            "a cell of pool(), which holds 8 bytes",
        ),
    ],
)
def test_a_type_whose_size_matters_is_left_alone_with_the_reason(firmware, use, reason):
    firmware.contract("allocators: {pool: {size: 1}}" if "pool" in use else "")
    plain(firmware, TIMER + allocated("item", "int a, b;") + "struct local { int x; } one;\n" + use)
    plan = firmware.json("pad", "--headroom", "25%")
    assert list(budgets(plan)) == ["timer"]
    assert reason in reasons(plan)["item"] and reasons(plan)["local"] == "it is no heap block"


def test_padding_that_changes_a_result_is_not_proposed(project):
    shutil.copy(ROOT / "tests/device/machine/program_driver.c", project.folder)
    program = """#include <stdio.h>
        void program(const char* script) {
          const unsigned size = sizeof(struct item);
          free(new_timer()), free(new_item());
          printf("%d", *script == '[' && size > 8);
        }"""
    plain(project, TIMER + allocated("item", "int a, b;") + program.replace("printf(", "if (*script) printf("))
    project.write("empty.c", "int unused;")
    project.database("main.c", "empty.c")
    project.write("memcontract.yaml", "version: 1\ntargets: {t: {build: build}}\nengine: {driver: program_driver.c}")
    plan = project.json("pad", "--headroom", "25%")
    assert list(budgets(plan)) == ["timer"] and "gives another result" in reasons(plan)["item"]


def test_without_counts_only_the_room_that_rounding_gives_away_is_bought(firmware):
    firmware.contract(heap="jmem")
    plain(firmware, TIMER + allocated("even", "int a, b;"))
    plan = firmware.json("pad")
    assert [(each["name"], each["budget"], each["block_price"]) for each in plan["types"]] == [("timer", 16, 0)]
    assert "no counts" in reasons(plan)["even"]


COUNTED = """
    #include <stdio.h>
    struct common { int a, b; %s };
    struct rare { int a, b, c, d; %s };
    void program(const char* script) {
      for (int i = 0; i < 100; i++) *(void* volatile*)malloc(sizeof(struct common)) = 0;
      *(void* volatile*)malloc(sizeof(struct rare)) = 0;
    }
"""


@pytest.fixture
def counted(tmp_path):
    """An app with 100 blocks of one type, and one of another."""
    project = Firmware(tmp_path)
    shutil.copy(ROOT / "tests/device/machine/program_driver.c", project.folder)
    plain(project, COUNTED % ("", ""))
    project.write("empty.c", "int unused;")
    project.write("app.js", "1")
    project.database("main.c", "empty.c")
    project.contract("engine: {driver: program_driver.c}\nworkloads: {app: {files: app.js}}")
    return project


def test_the_allowance_goes_to_types_that_are_few(counted):
    plan = counted.json("pad", "--allow", "3%")
    (rare,), (app,) = plan["types"], plan["apps"]
    assert (rare["name"], app["peak"]) == ("rare", 1 + 100 * 8 + 16)  # the driver takes a byte
    assert app["price"] == rare["room"] == rare["prices"][0] <= 0.03 * app["peak"]
    assert reasons(plan)["common"] == "its room costs more than is allowed"
    named = counted.json("pad", "common")
    assert budgets(named) == {"common": 12} and named["apps"][0]["price"] == 400


def test_past_updates_show_what_padding_and_a_reserve_would_have_absorbed(counted):
    for release, fields in {"1": ("", ""), "2": ("", "int e;"), "3": ("int c;", "int e;")}.items():
        plain(counted, COUNTED % fields)
        counted.run("baseline", release, "--force")
    plan = counted.json("pad", "--allow", "3%")
    assert [(each["name"], each["growths"]) for each in plan["types"]] == [("rare", 1)]
    reserve = plan["reserve"]
    assert reserve["bytes"] == plan["apps"][0]["price"]
    assert [reserve[key]["updates"] for key in ("tried", "by_padding", "by_reserve")] == [2, 1, 1]
    assert "have not paid for this padding" in " ".join(plan["notes"])


def test_a_trace_gives_the_counts(project):
    plain(
        project, "#include <mcheck.h>\n" + COUNTED % ("", "") + "int main(void) { mtrace(); program(0); muntrace(); }"
    )
    project.database("main.c", compiler=["gcc"])
    project.write("memcontract.yaml", "version: 1\ntargets: {t: {build: build, elf: build/app}}")
    project.tool("gcc", "-g", "-no-pie", "main.c", "-o", "build/app")
    project.tool("env", "LD_PRELOAD=libc_malloc_debug.so.0", "MALLOC_TRACE=app.log", "build/app")
    plan = project.json("pad", "--trace", "app.log")
    assert list(budgets(plan)) == ["rare"] and plan["apps"][0]["measured"] is False
    assert plan["apps"][0]["price"] == plan["types"][0]["room"]


def test_an_upgrade_gets_the_budgets_that_the_release_paid_for(firmware):
    plain(firmware, TIMER)
    (budget,) = budgets(firmware.json("pad", "timer", "--headroom", "100%", "--write")).values()
    firmware.run("baseline", "1.0")
    firmware.run("pad", "--remove", "--write")
    plain(firmware, "\n\n" + TIMER.replace("char kind;", "char kind; int period;"))
    assert budgets(firmware.json("pad", "--write")) == {"timer": budget}
    assert spent_on(firmware) == ["period"]


@pytest.mark.parametrize(
    "types",
    [
        "types:\n  timer: 32  # chosen\n",
        "types: {timer: {budget: 32}, other: {frozen: true}}\n",
        "types:\n    # why\n    timer:\n        budget: '32'\n\n# the end",
    ],
)
def test_a_budget_in_the_contract_is_used_and_its_comments_stay(firmware, types):
    plain(firmware, TIMER + "struct other { int x; } o;")
    firmware.contract(types)
    plan, remove = round_trip(firmware)
    assert budgets(plan) == {"timer": 32}
    written = (firmware.folder / "memcontract.yaml").read_text()
    assert all(comment in written for comment in ("# chosen", "# why", "# the end") if comment in types)
    firmware.run("check", "--no-baseline")
    remove()


def test_each_target_has_its_own_budget(firmware):
    plain(firmware, TIMER)
    firmware.database("main.c", compiler=["gcc"], build="build/host")
    firmware.write(
        "memcontract.yaml", "version: 1\ntargets:\n  watch: {build: build}\n  host:\n    build: build/host\n"
    )
    original = files_of(firmware)
    plan = firmware.json("pad", "--target", "watch", "timer", "--write")
    assert "`memcontract header`" in " ".join(plan["notes"])
    assert firmware.errors("--no-baseline") == ["padding-missing timer"]
    firmware.run("header", "--target", "watch", "-o", "build/budgets.h")
    firmware.database("main.c", flags=["-include", "build/budgets.h"])
    firmware.run("check", "--no-baseline")
    firmware.run("pad", "--remove", "--write")
    assert files_of(firmware) == original


def test_a_build_that_went_through_a_link_is_padded(tmp_path):
    firmware = Firmware(tmp_path / "real")
    (tmp_path / "link").symlink_to("real")
    plain(firmware, TIMER)
    entry = {"directory": f"{tmp_path}/link/build", "file": f"{tmp_path}/link/main.c"}
    firmware.write("build/compile_commands.json", json.dumps([entry | {"arguments": [*M4, "-c", entry["file"]]}]))
    assert list(budgets(firmware.json("pad", "timer"))) == ["timer"]


def test_a_write_that_fails_changes_nothing(firmware):
    plain(firmware, TIMER)
    firmware.run("pad", "timer")
    firmware.write("memcontract.padding/shared", "A file is in the way.")
    original = files_of(firmware)
    done = subprocess.run([PROGRAM, "pad", "timer", "--write"], cwd=firmware.folder, capture_output=True, text=True)
    assert done.returncode == 2 and "memcontract.padding" in done.stderr and files_of(firmware) == original


@pytest.mark.parametrize("how", ["pad", "by hand"])
def test_a_changed_budget_rebuilds_only_the_files_that_use_it(project, how):
    text = "#include <memcontract/memcontract.h>\nMEMCONTRACT_TYPEDEF_STRUCT(timer, int due;);\ntimer one;"
    plain(project, TIMER if how == "pad" else text, "timer.c")
    plain(project, allocated("layer", "int x;"), "layer.c")
    project.write(
        "CMakeLists.txt",
        f"""
        cmake_minimum_required(VERSION 3.21)
        project(team C)
        add_subdirectory({ROOT} memcontract)
        add_library(firmware timer.c layer.c)
        memcontract_enforce(firmware NO_BASELINE)
        """,
    )
    types = "" if how == "pad" else "types: {timer: {budget: 24, pad: struct}}"
    contract = project.write("memcontract.yaml", "version: 1\ntargets: {watch: {build: build}}\n" + types)
    toolchain = ROOT / "examples/watch/board/cortex-m4.cmake"
    project.tool("cmake", "-B", "build", "-G", "Ninja", "--toolchain", toolchain, f"-DMEMCONTRACT={PROGRAM}")
    if how == "pad":
        assert budgets(project.json("pad", "--headroom", "100%", "--write")) == {"layer": 8, "timer": 24}
    project.tool("ninja", "-C", "build")
    contract.write_text(contract.read_text().replace("budget: 24", "budget: 40"))
    later = contract.stat().st_mtime_ns + 10**7
    os.utime(contract, ns=(later, later))
    rebuilt = project.tool("ninja", "-C", "build")
    assert "timer.c.obj" in rebuilt and "layer.c.obj" not in rebuilt
    assert next(t for t in project.json("snapshot")["types"] if t["name"] == "timer")["size"] == 40


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["timre"], "did you mean 'timer'"),
        (["--allow", "much"], "--allow takes a percentage"),
        (["--remove", "timer"], "has no padding that"),
        (["--remove", "--allow", "3%"], "takes no --allow"),
    ],
)
def test_bad_input_is_refused(firmware, arguments, words):
    plain(firmware, TIMER)
    assert words in firmware.run("pad", *arguments, code=2).stderr


def test_a_contract_with_lone_carriage_returns_is_refused_by_name(firmware):
    plain(firmware, TIMER)
    (firmware.folder / "memcontract.yaml").write_bytes(b"version: 1\rtargets: {watch: {build: build}}\r")
    assert "lone CR" in firmware.run("pad", "timer", "--write", code=2).stderr


POOLS = {
    "a free list": (
        "static union cell { union cell* next; char room[8]; } cells[16], *first;"
        "void pool_start(void) { for (int i = 0; i < 16; i++) cells[i].next = first, first = &cells[i]; }"
        "void* pool(size_t n) { union cell* c = first; if (c) first = c->next; return c; }",
        "",
        True,
    ),
    "a pool that refuses": (
        "static long long cells[16]; static int used; void* pool(size_t n) { return n > 8 ? 0 : &cells[used++]; }",
        "",
        True,
    ),
    "a pool with no source": ("void* pool(size_t n);", ", cell: 8", True),
    "a pool that falls back on the heap": (
        "static long long cells[16]; static int used;"
        "void* pool(size_t n) { return n <= 8 ? &cells[used++] : malloc(n); }",
        "",
        False,
    ),
    "a wrapper that chooses": (
        "void* pool(size_t n); static void* any(size_t n) { return n <= 8 ? pool(n) : malloc(n); }\n#define pool any",
        ", cell: 8",
        False,
    ),
}


@pytest.mark.parametrize("kind", POOLS)
def test_a_type_that_outgrows_its_cell_is_an_error(firmware, kind):
    pool, cell, is_outgrown = POOLS[kind]
    firmware.contract(f"allocators: {{pool: {{size: 1{cell}}}}}")
    user = "\nstruct pair { int a, b%s; };\nvoid* pair(void) { return pool(sizeof(struct pair)); }"
    plain(firmware, pool + user % "")
    firmware.run("check", "--no-baseline")
    plain(firmware, pool + user % ", c")
    assert firmware.verdicts("--no-baseline", code=int(is_outgrown)) == ["error cell-outgrown pair"] * is_outgrown
