"""Padding at allocation: the SIZEOF macros, their rules, and `import pebble`."""

import json
import subprocess

import pytest
import yaml
from firmware import Firmware
from project import MACROS
from test_macros import COMPILERS, LANGUAGES

CONTRACT = """
allocators: {kernel_alloc: {size: 1, tier: internal}}
generations: [sdk2, sdk3, sdk4]
types:
  layer: {budget: {sdk2: 44, sdk3: 60, sdk4: 60}, pad: allocation}
"""
MORE = "  late: {budget: {sdk3: 24}, pad: allocation}\n  flat: {budget: 16, pad: allocation}\n"
SOURCE = """
typedef struct layer {{ char c[{}]; }} Layer;
void *kernel_alloc(size_t);
void *layer_create(int generation) {{ return malloc(MEMCONTRACT_SIZEOF_FOR(layer, Layer, generation)); }}
void *layers_create(int n) {{ return calloc(n, MEMCONTRACT_SIZEOF(layer, Layer)); }}
void *system_layer(void) {{ return kernel_alloc(MEMCONTRACT_SIZEOF_EXACT(layer, Layer)); }}
"""
SIZES = """
#include <memcontract/memcontract.h>
typedef struct { char c[SIZE]; } Layer;
struct small { char c[3]; };
#define G MEMCONTRACT_GENERATION
#define EXPECT(size, with, without) extern char expected[(size) == (HEADER ? with : without) ? 1 : -1]
EXPECT(MEMCONTRACT_SIZEOF(layer, Layer), 60, SIZE);
EXPECT(MEMCONTRACT_SIZEOF_FOR(layer, Layer, G(sdk2)), 44, SIZE);
EXPECT(MEMCONTRACT_SIZEOF_EXACT(layer, Layer), SIZE, SIZE);
EXPECT(MEMCONTRACT_SIZEOF_FOR(late, struct small, G(sdk2)), 3, 3);
EXPECT(MEMCONTRACT_SIZEOF_FOR(late, struct small, G(sdk3)), 24, 3);
EXPECT(MEMCONTRACT_SIZEOF_FOR(flat, struct small, G(sdk2)), 16, 3);
EXPECT(MEMCONTRACT_SIZEOF(unnamed, struct small), 3, 3);
EXPECT(MEMCONTRACT_HAS(late, G(sdk2)), 0, 1);
#if !MEMCONTRACT_HAS(late, G(sdk3)) || !MEMCONTRACT_HAS(unnamed, G(sdk2))
#error
#endif
unsigned long at_run_time(unsigned generation);
unsigned long at_run_time(unsigned generation) {
  return MEMCONTRACT_HAS(flat, generation) ? MEMCONTRACT_SIZEOF_FOR(layer, Layer, generation) : 0;
}
"""


@pytest.fixture
def firmware(tmp_path):
    made = Firmware(tmp_path)
    made.contract(CONTRACT)
    made.with_header()
    return made


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("compiler", COMPILERS)
def test_sizes_and_the_assertion(firmware, compiler, language):
    firmware.contract(CONTRACT + MORE)
    firmware.run("header", "-o", "build/sizes.h")
    firmware.write("a.c", SIZES)
    command = [
        *COMPILERS[compiler],
        *LANGUAGES[language],
        "-Wall",
        "-Wextra",
        "-Werror",
        f"-I{MACROS}",
        "-fsyntax-only",
        "a.c",
    ]
    header = ["-DHEADER=1", "-include", "build/sizes.h"]
    firmware.tool(*command, "-DHEADER=0", "-DSIZE=45")
    firmware.tool(*command, *header, "-DSIZE=44")
    failed = subprocess.run([*command, *header, "-DSIZE=45"], cwd=firmware.folder, capture_output=True, text=True)
    assert failed.returncode != 0 and "over its budget" in failed.stderr and "44" in failed.stderr
    assert "layer" in failed.stderr.lower()


def test_the_generation_is_chosen_at_run_time(firmware):
    firmware.contract(CONTRACT + MORE)
    firmware.run("header", "-o", "build/sizes.h")
    main = '#include <stdio.h>\nint main(void) { for (unsigned g = 0; g < 4; g++) printf("%lu ", at_run_time(g)); }'
    firmware.write("a.c", SIZES + main)
    firmware.tool("gcc", f"-I{MACROS}", "-DHEADER=1", "-DSIZE=8", "-include", "build/sizes.h", "a.c")
    assert firmware.tool("./a.out").split() == ["44", "60", "60", "60"]


def test_a_struct_may_grow_up_to_its_smallest_promise(firmware):
    firmware.contract(CONTRACT + 'apis: {"layer*": {}}')
    firmware.release("1.0", SOURCE.format(20))
    sites = [(s["function"], s["type"], s["fixed"], s["per_item"]) for s in firmware.json("snapshot")["allocations"]]
    assert sites == [
        ("layer_create", "layer", 44, 0),
        ("layer_create", "layer", 60, 0),
        ("layers_create", "layer", 0, 60),
        ("system_layer", "layer", 20, 0),
    ]
    firmware.source(SOURCE.format(44))
    assert firmware.verdicts(code=0) == ["note type-grew layer"]
    firmware.source(SOURCE.format(45))
    assert firmware.errors() == ["over-budget layer"]


def test_raw_allocation(firmware):
    firmware.source(SOURCE.format(20) + "void *f(void) { return kernel_alloc(sizeof(Layer)); }")
    assert firmware.verdicts("--no-baseline", code=0) == []
    firmware.source(SOURCE.format(20) + "void *f(void) { return malloc(sizeof(Layer)); }")
    assert firmware.errors("--no-baseline") == ["raw-allocation layer"]
    # Without the header the macros give the true size too.
    firmware.source(SOURCE.format(20))
    firmware.database("main.c")
    assert set(firmware.errors("--no-baseline")) == {"raw-allocation layer"}


@pytest.mark.parametrize(
    "promises", ["sdk2: 44, sdk3: 64, sdk4: 60", "sdk2: 48, sdk3: 60, sdk4: 60", "sdk2: 44, sdk4: 60"]
)
def test_each_generations_promise_is_kept(firmware, promises):
    firmware.release("1.0", SOURCE.format(20))
    firmware.contract(CONTRACT.replace("sdk2: 44, sdk3: 60, sdk4: 60", promises))
    assert firmware.errors() == ["budget-raised layer"]


def test_a_new_generation_may_be_promised_more(firmware):
    source = SOURCE.replace("calloc(n, MEMCONTRACT_SIZEOF(layer, Layer))", "0")
    firmware.release("1.0", source.format(20))
    firmware.contract(CONTRACT.replace("sdk4]", "sdk4, sdk5]").replace("sdk4: 60", "sdk4: 60, sdk5: 80"))
    firmware.with_header()
    firmware.source(source.format(24))
    firmware.run("check")


def test_starting_to_pad_costs_old_apps_memory(firmware):
    firmware.contract()
    firmware.with_header()
    firmware.release("1.0", SOURCE.format(20))
    firmware.contract(CONTRACT)
    firmware.with_header()
    assert firmware.errors() == ["allocation-grew layer_create", "allocation-grew layers_create"]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("generations: [sdk2]\ntypes: {a: {budget: {sdk3: 8}}}", "did you mean 'sdk2'"),
        ("generations: [a]\ntypes: {a: {budget: {a: 8}, pad: struct}}", "pad: allocation"),
        ("generations: [a, a]", "listed twice"),
        ("generations: [2.x]", "letters, digits and _"),
    ],
)
def test_bad_generations(firmware, text, cause):
    firmware.contract(text)
    assert cause in firmware.run("header", code=2).stderr


def test_import_pebble(project):
    # Three entries with the sizes that PebbleOS promises.
    types = [
        {"name": "Layer", "size_2x": 44, "size_3x_padding": 16, "size_3x": 60},
        {"name": "ActionBarLayer", "size_3x_padding": 28, "size_3x": 172, "dependencies": ["Layer"]},
        {"name": "AnimationLegacy2", "size_2x": 40, "_comment": ["two", "lines"]},
        {"_comment": "no type"},
    ]
    project.write("applib_malloc.json", json.dumps({"headers": ["applib/ui/layer.h"], "types": types}))
    project.run("import", "pebble", "applib_malloc.json", "-o", "memcontract.yaml")
    contract = yaml.safe_load((project.folder / "memcontract.yaml").read_text())
    assert {name: entry["budget"] for name, entry in contract["types"].items()} == {
        "Layer": {"sdk2": 44, "sdk3": 60},
        "ActionBarLayer": {"sdk3": 172},
        "AnimationLegacy2": {"sdk2": 40},
    }
    project.run("header", "-o", "sizes.h")
    project.write("a.c", '#include "sizes.h"\n#include <memcontract/memcontract.h>\ntypedef struct { int a; } Layer;')
    sizes = [f"MEMCONTRACT_SIZEOF_FOR(Layer, Layer, MEMCONTRACT_GENERATION({g}))" for g in ("sdk2", "sdk3")]
    assert project.values("a.c", *sizes) == [44, 60]

    assert "--force" in project.run("import", "pebble", "applib_malloc.json", "-o", "memcontract.yaml", code=2).stderr
    for bad, cause in [
        ({"name": "A", "size_3x": -1}, "size_3x is -1"),
        ({"name": "a b"}, "identifier"),
        (types[0], "twice"),
    ]:
        project.write("bad.json", json.dumps({"types": [types[0], bad]}))
        error = project.run("import", "pebble", "bad.json", code=2).stderr
        assert "bad.json: entry 2" in error and cause in error
