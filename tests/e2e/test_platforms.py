"""The shipped platforms, with nothing but `init`; and a user's own platform file."""

import shutil

import pytest
import yaml
from extras import QUICKJS, needs_quickjs
from platform_shapes import SHAPES
from project import M4, ROOT
from repository import commit

SMALL, LARGE = "int a[4];", "int a[16];"
START = "version: 1\ntargets: {fw: {build: build}}\n"


def contract_of(project):
    return yaml.safe_load((project.folder / "memcontract.yaml").read_text())


def assert_growth_fails(project, platform, source, *init, **options):
    project.write("fw.c", source.replace("ITEM", SMALL))
    project.database("fw.c", **options)
    project.run("init", "-p", "build", *init)
    assert contract_of(project)["platforms"] == [platform]
    project.run("baseline", "1.0")
    project.write("fw.c", source.replace("ITEM", LARGE))
    assert "[type-grew]" in project.run("check", code=1).stdout


def test_each_shipped_platform_is_tested_and_names_its_versions():
    shipped = {file.stem: yaml.safe_load(file.read_text()) for file in (ROOT / "contract/platforms").glob("*.yaml")}
    assert set(shipped) == {*SHAPES, "duktape", "libc", "newlib", "picolibc"}
    for name, platform in shipped.items():
        assert platform["versions"], name


@pytest.mark.parametrize("platform", SHAPES)
def test_a_grown_item_fails_in_each_platforms_shape(project, platform):
    assert_growth_fails(project, platform, SHAPES[platform])


@pytest.mark.parametrize(
    ("platform", "header", "flags", "body"),
    [
        ("lua", "lauxlib.h", ["-isystem/usr/include/lua5.4"], "lua_newuserdata(luaL_newstate(), SIZE)"),
        pytest.param(
            "quickjs",
            "quickjs/quickjs.h",
            [f"-isystem{QUICKJS}/include"],
            "js_malloc_rt(JS_NewRuntime(), SIZE)",
            marks=needs_quickjs,
        ),
        ("mujs", "mujs.h", [], "js_newuserdata(js_newstate(0, 0, 0), 0, malloc(SIZE), 0)"),
    ],
)
def test_a_binding_to_a_packaged_engine(project, platform, header, flags, body):
    source = f"#include <stdlib.h>\n#include <{header}>\nstruct item {{ ITEM }};\nvoid bind(void) {{ {body}; }}"
    assert_growth_fails(project, platform, source.replace("SIZE", "sizeof(struct item)"), compiler=["gcc"], flags=flags)


def test_duktapes_commonest_object(project):
    engine = shutil.copytree("/usr/share/duktape", project.folder / "engine") / "duktape.c"
    project.database("engine/duktape.c")
    project.run("init", "-p", "build")
    contract = contract_of(project)
    assert (contract["platforms"], contract["api_headers"]) == (["duktape"], ["engine/duktape.h"])
    project.run("baseline", "1.0")
    start = "struct duk_hobject {\n\tduk_heaphdr hdr;"
    engine.write_text(engine.read_text().replace(start, start + " void *extra[2];"))
    assert "duk_hobject" in project.run("check", code=1).stdout


@pytest.mark.parametrize(
    ("platform", "specs", "model"),
    [
        ("newlib", ["--specs=nosys.specs"], "newlib"),
        ("newlib", ["--specs=nosys.specs", "--specs=nano.specs"], "newlib-nano"),
        ("picolibc", ["--specs=picolibc.specs"], {"header": 4, "unit": 4, "minimum": 8}),
    ],
)
def test_the_linked_c_library_gives_the_heap_model(project, platform, specs, model):
    project.write(
        "fw.c", "#include <stdlib.h>\nstruct t { int a; };\nint main(void) { return !malloc(sizeof(struct t)); }"
    )
    project.database("fw.c", flags=specs)
    project.tool(*M4, *specs, "-g", "fw.c", "-o", "fw.elf")
    project.run("init", "-p", "build", "--elf", "fw.elf")
    contract = contract_of(project)
    assert (contract["platforms"], contract["targets"]["firmware"]["heap"]) == ([platform], model)


def test_a_common_name_counts_only_where_its_platform_is_listed(project):
    project.measure(
        "void *malloc(unsigned);\nvoid *mem_malloc(unsigned n) { return malloc(n + 8); }\nvoid *f(void) { return mem_malloc(4); }"
    )
    for platforms, site in (("[]", ("malloc", 12)), ("[lwip]", ("mem_malloc", 4))):
        project.write("memcontract.yaml", f"{START}platforms: {platforms}")
        sites = project.json("snapshot")["allocations"]
        assert [(each["allocator"], each["fixed"]) for each in sites if each["function"] == "f"] == [site]


@pytest.mark.parametrize("heap", ["zephyr", "{header: 8, unit: 8, minimum: 8}"])
@pytest.mark.parametrize(("words", "code"), [((2, 3), 1), ((3, 4), 0)])
def test_k_malloc_is_priced_with_its_prefix_once(project, heap, words, code):
    project.write("memcontract.yaml", f"version: 1\ntargets: {{fw: {{build: build, heap: {heap}}}}}\napis: {{make: }}")
    project.measure(SHAPES["zephyr"].replace("ITEM", f"int a[{words[0]}];"))
    project.run("baseline", "1.0")
    project.write("a.c", SHAPES["zephyr"].replace("ITEM", f"int a[{words[1]}];"))
    project.run("check", code=code)


OWN = "allocators:\n  os_get: {arguments: 2, pool: 1, size: 2}\nlibrary: ./os.c\n"
MODEL = """
    #include "model.h"
    void *os_get(void *, size_t);
    void *os_queue(size_t length) { return os_get(0, 16 + 4 * length); }
"""
USER = "void *os_queue(unsigned);\nvoid *start(void) { return os_queue(%d); }"


@pytest.fixture
def own(project):
    project.write("os/rtos.yaml", OWN)
    project.write("os/os.c", MODEL)
    project.write("memcontract.yaml", START + "platforms: [./os/rtos.yaml]\napis: {start: {}}\n")
    project.write(".gitignore", "build/\n")
    project.measure(USER % 8)
    return project


def test_an_own_platform_and_its_models_are_read_again_when_they_change(own):
    def cost():
        return own.json("snapshot")["apis"][0]["bytes"]

    assert cost() == 48
    own.write("os/os.c", MODEL.replace("16", "20"))
    assert cost() == 52
    own.write("os/rtos.yaml", OWN.replace("size: 2", "size: 2, prefix: 8"))
    assert cost() == 60
    own.write("os/os.c", "void *os_queue(unsigned length) { return undeclared; }")
    assert "os/os.c" in own.run("snapshot", code=3).stderr


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("os/rtos.yaml", "allocators: {malloc: {size: 1}}"),
        ("os/os.c", MODEL.replace("4 * length", "0")),
        ("memcontract.yaml", START + "apis: {start: {}}\n"),
    ],
)
def test_against_holds_the_build_to_the_refs_platform(own, file, text):
    own.run("baseline", "1.0")
    commit(own, "base")
    own.write("a.c", USER % 9)
    own.write(file, text)
    rules = {finding["rule"] for finding in own.json("check", "--against", "base", code=1)["findings"]}
    assert rules >= {"contract-loosened", "allocation-grew"}


@pytest.mark.parametrize(("added", "code"), [("lwip", 1), ("./wrap.yaml", 1), ("lvgl", 0), ("./new.yaml", 0)])
def test_a_new_platform_is_a_loosening_only_if_it_hides_code(project, added, code):
    project.measure("void *malloc(unsigned);\nvoid *mem_malloc(unsigned n) { return malloc(n + 8); }")
    project.write("wrap.yaml", "allocators: {mem_malloc: {size: 1}}")
    project.write("new.yaml", "allocators: {os_get: {size: 1}}")
    project.write("memcontract.yaml", START)
    project.run("baseline", "1.0")
    commit(project, "base")
    project.write("memcontract.yaml", f"{START}platforms: [{added}]")
    assert ("contract-loosened" in project.run("check", "--against", "base", code=code).stdout) == (code == 1)


def test_init_takes_a_users_platform(project):
    project.write("os.yaml", "heap: {unit: 8}\nallocators: {os_get: {size: 1}}")
    source = "struct t { ITEM };\nvoid *os_get(unsigned);\nvoid *f(void) { return os_get(sizeof(struct t)); }"
    assert_growth_fails(project, "./os.yaml", source, "--platform", "os.yaml")
    assert contract_of(project)["targets"]["firmware"]["heap"] == {"unit": 8}


@pytest.mark.parametrize(
    ("platforms", "text", "message"),
    [
        ("zephir", "", "memcontract.yaml:3:12: unknown platform 'zephir'; did you mean 'zephyr'?"),
        ("[lua, Lua]", "", "platform 'lua' is listed twice"),
        ("none.yaml", "", "memcontract.yaml:3:12: there is no file 'none.yaml'"),
        ("os.yaml", "", "os.yaml:1:1: the platform is empty"),
        ("os.yaml", "name: a\nalocators: {}", "os.yaml:2:1: unknown platform key 'alocators'; did you mean"),
        ("os.yaml", "allocators: {a: }", "'size'"),
        ("os.yaml", "allocators: {a: {arguments: 1, size: 2}}", "os.yaml:1:38: 'size' is past the last"),
        ("os.yaml", "allocators: {a: [{size: 1}, {arguments: 2, size: 2}]}", "its own number of 'arguments'"),
        ("os.yaml", "allocators: {a: {size: 1, pool: 1}}", "'pool' and 'size' name the same argument"),
        ("os.yaml", "library: gone.c", "os.yaml:1:10: there is no file 'gone.c'"),
        pytest.param("os.yaml", "#" * (1 << 20) + "#", "1 MiB", id="large"),
    ],
)
def test_a_bad_platform_is_refused_with_its_place(project, platforms, text, message):
    project.write("os.yaml", text)
    project.write("memcontract.yaml", f"{START}platforms: {platforms}")
    assert message in project.run("header", code=2).stderr


@pytest.mark.parametrize("edit", ["", "int other(void) { return 1; }"])
def test_a_type_is_not_new_because_its_allocator_is_newly_known(project, edit):
    source = "struct t { int a; };\nvoid *malloc(unsigned), *get(int, unsigned);\n"
    source += "void *f(void) { return get(0, sizeof(struct t)); }\nvoid *g(void) { return malloc(1); }\n"
    project.measure(source)
    project.write("memcontract.yaml", START + "platforms: [./os.yaml]\nrules: {new-heap-type: error}")
    project.write("os.yaml", "allocators: {get: {arguments: 1, size: 1}}")
    project.run("baseline", "1.0")
    project.write("os.yaml", "allocators: {get: {arguments: 2, size: 2}}")
    project.write("a.c", source + edit)
    assert "did not look for their allocations: t" in project.run("check").stdout
    project.write("a.c", source.replace("int a;", "int a, b;") + edit)
    project.run("check", code=1)
