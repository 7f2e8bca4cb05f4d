"""`import pebble` on a small program of ours in PebbleOS's shape."""

import json

import pytest
import yaml
from manual import shell
from project import MACROS

SIZES = "src/fw/applib/applib_malloc.json"
EXPORTS = "tools/generate_native_sdk/exported_symbols.json"
FIRMWARE = """
    #include "applib_malloc.auto.h"
    void *task_malloc(size_t size), *kernel_malloc(size_t size);
    typedef struct { int frame[LAYER]; } Layer;
    typedef struct { int state[DRIVER]; } Driver;
    void *applib_malloc(size_t size) { return task_malloc(size); }
    Layer *layer_create(void) { return applib_type_malloc(Layer); }
    void *text_copy_impl(void) { kernel_malloc(sizeof(Driver)); return task_malloc(TEXT); }
    """


def build(project, layer=4, driver=1, text=16):
    flags = [f"-DLAYER={layer}", f"-DDRIVER={driver}", f"-DTEXT={text}", "-include", "build/budgets.h"]
    project.database("fw.c", flags=flags)


@pytest.fixture
def pebble(project):
    functions = [
        {"type": "function", "name": "layer_create"},
        {"type": "function", "name": "text_copy", "implName": "text_copy_impl"},
        {"type": "function", "name": "old", "removed": "true"},
        {"type": "function", "name": "not_linked", "internal": True},
        {"type": "function", "name": "strcmp"},
        {"type": "function", "name": "atoi"},
        {"type": "type", "name": "Layer"},
    ]
    project.write(EXPORTS, json.dumps({"exports": [{"type": "group", "name": "UI", "exports": functions}]}))
    project.write(SIZES, json.dumps({"types": [{"name": "Layer", "size_2x": 44, "size_3x": 60}]}))
    project.write("fw.c", FIRMWARE)
    return project


def test_the_contract_and_the_header_hold_a_firmware(pebble):
    pebble.run("import", "pebble", SIZES, "-o", "memcontract.yaml", "--header", "applib_malloc.auto.h")
    listed = (pebble.folder / "pebble-apis.txt").read_text().splitlines()[1:]
    assert listed == ["layer_create", "text_copy_impl"]
    pebble.run("header", "-o", "build/budgets.h")
    build(pebble)
    # A Pebble block has a header of 4 bytes.
    assert {api["name"]: api["bytes"] for api in pebble.json("snapshot")["apis"]} == {
        "layer_create": 64,
        "text_copy_impl": 20,
    }
    pebble.run("baseline", "1.0")
    build(pebble, layer=11, driver=50)
    pebble.run("check")
    build(pebble, text=20)
    assert "text_copy_impl" in pebble.run("check", code=1).stdout


def test_the_header_gives_each_caller_its_size(pebble):
    pebble.run("import", "pebble", SIZES, "-o", "memcontract.yaml", "--header", "applib_malloc.auto.h")
    pebble.run("header", "-o", "budgets.h")
    pebble.write(
        "sizes.c",
        """
        #include <stdio.h>
        #include "applib_malloc.auto.h"
        typedef struct { int frame[4]; } Layer;
        static int caller;
        bool mcu_state_is_thread_privileged(void) { return caller == 0; }
        bool process_manager_compiled_with_legacy2_sdk(void) { return caller == 1; }
        int main(void) { for (; caller < 3; caller++) printf("%d ", (int)applib_type_size(Layer)); }
        """,
    )
    compiler = f"gcc -Wall -Werror -I{MACROS} sizes.c"
    assert shell(pebble.folder, f"{compiler} -include budgets.h && ./a.out") == "16 44 60 "
    assert "no type is padded" in shell(pebble.folder, compiler, None)


@pytest.mark.parametrize(
    "own",
    [
        "platforms: [freertos]\nallocators: {pool_get: {size: 1}, kernel_calloc: {size: 2}}\ntypes: {}\n",
        "platforms:\n- freertos\nallocators:\n    # Ours.\n    pool_get: {size: 1}\nexclude: []\n",
    ],
)
def test_joining_keeps_every_word_of_the_contract(pebble, own):
    text = "# Why.\nversion: 1\ntargets: {fw: {build: out}}  # Here.\n" + own
    file = pebble.write("memcontract.yaml", text)
    join = ["import", "pebble", SIZES, "--join", "memcontract.yaml", "-o", "memcontract.yaml"]
    pebble.run(*join)
    joined = file.read_text()
    remaining = iter(joined)
    assert all(character in remaining for character in text)
    contract = yaml.safe_load(joined)
    assert contract["platforms"] == ["pebbleos", "freertos"] and contract["api_list"] == "pebble-apis.txt"
    assert contract["allocators"]["kernel_calloc"]["tier"] == "internal" and "pool_get" in contract["allocators"]
    assert contract["types"]["Layer"]["budget"] == {"sdk2": 44, "sdk3": 60}
    assert "keeps its own" not in pebble.run(*join).stderr and file.read_text() == joined
    file.write_text(joined.replace("sdk3: 60", "sdk3: 56") + "api_headers: [include]\n")
    said = [line for line in pebble.run(*join).stderr.splitlines() if line.startswith("memcontract.yaml")]
    assert len(said) == 2 and "types.Layer" in said[0] and "sdk3: 60" in said[0] and "`api_headers`" in said[1]


def test_joining_what_init_wrote(pebble):
    pebble.write("applib_malloc.auto.h", "#include <stddef.h>\n#define applib_type_malloc(t) applib_malloc(sizeof(t))")
    pebble.write("build/budgets.h", "")
    build(pebble)
    pebble.run("init", "-p", "build")
    join = ["--join", "memcontract.yaml", "-o", "memcontract.yaml", "--header", "applib_malloc.auto.h"]
    pebble.run("import", "pebble", SIZES, *join)
    pebble.run("header", "-o", "build/budgets.h")
    pebble.run("baseline", "1.0")
    build(pebble, layer=11, driver=50)
    pebble.run("check")


def test_standard_output_gets_a_contract_that_stands_alone(pebble):
    assert "layer_create" in yaml.safe_load(pebble.run("import", "pebble", SIZES).stdout)["apis"]
    assert not (pebble.folder / "pebble-apis.txt").exists()


def test_bad_input_writes_nothing(pebble):
    def error(*flags):
        said = pebble.run("import", "pebble", SIZES, "-o", "new.yaml", "--header", "new.h", *flags, code=2).stderr
        assert not list(pebble.folder.glob("new.*"))
        return said

    pebble.write("own.yaml", "version: 1\ntargets: {fw: {build: out}}\nexclude: tests\n")
    assert "own.yaml:3:10: to add to 'exclude'" in error("--join", "own.yaml")
    pebble.write("own.yaml", "version: 1\ntargets: {fw: {biuld: out}}\n")
    assert "biuld" in error("--join", "own.yaml")
    pebble.write("bad.json", json.dumps({"exports": [{"type": "function", "name": "a\n*"}]}))
    assert "bad.json: the function" in error("--exports", "bad.json")
    assert "no exported_symbols.json" in error("--exports", SIZES)
    pebble.write("pebble-apis.txt", "my_own\n")
    assert "--force" in error()
