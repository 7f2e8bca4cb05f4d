"""API footprints, wrappers, and the rules that compare them between releases."""

import pytest
from firmware import Firmware

APIS = 'apis: {"api*": {}}'
ITEM = "struct item { uint32_t a, b, c; };\n"


@pytest.fixture
def firmware(tmp_path):
    made = Firmware(tmp_path)
    made.contract(APIS)
    return made


def footprints(firmware):
    return {api["name"]: api["bytes"] if api["bounded"] else None for api in firmware.json("snapshot")["apis"]}


def test_footprints(firmware):
    cases = {
        "malloc(8); malloc(sizeof(struct item));": 20,
        "if (n) malloc(8); else malloc(30);": 30,
        "if (n) { malloc(40); return; } malloc(30);": 40,
        "switch (n) { case 0: malloc(1); case 1: malloc(2); break; default: malloc(2); }": 3,
        "for (int i = 0; i < 3; i++) for (int j = 2; j > 0; j--) malloc(5);": 30,
        "static const struct item all[4]; for (size_t i = 0; i < sizeof all / sizeof *all; i++) malloc(2);": 8,
        "several(3, 10); several(2, 1);": 32,
        "if (0) malloc(99); memset(0, 0, n);": 0,
        "while (n--) count();": 0,
        "countdown(n);": 0,
        "while (n--) malloc(1);": None,
        "again: malloc(1); if (n--) goto again;": None,
        "several(n, 1);": None,
        "malloc(n);": None,
        "chain(n);": None,
        "hook();": None,
    }
    firmware.source(
        ITEM
        + "#include <string.h>\nvoid several(int count, size_t each); void count(void); void (*hook)(void);\n"
        + "static void countdown(int n) { if (n) countdown(n - 1); }\n"
        + "static void chain(int n) { malloc(1); if (n) chain(n - 1); }\n"
        + "".join(f"void api{i}(int n) {{ {body} }}\n" for i, body in enumerate(cases))
    )
    firmware.source("void several(int count, size_t each) { while (count--) malloc(each); }", "other.c")
    firmware.database("main.c", "other.c")
    found = footprints(firmware)
    assert {body: found[f"api{i}"] for i, body in enumerate(cases)} == cases


def test_each_allocator_is_priced_by_its_own_heap(firmware):
    firmware.source("void *pool(size_t), *kernel(size_t);\nvoid api(void) { malloc(1); pool(1); kernel(1); }")
    allocators = "allocators: {pool: {size: 1, heap: {unit: 64}}, kernel: {size: 1, tier: internal}}"
    firmware.contract(f"{APIS}\n{allocators}", heap="{header: 4, unit: 8}")
    assert footprints(firmware) == {"api": 8 + 64}


def test_calls_settles_an_indirect_call(firmware):
    firmware.source("""
        static void on_small(void) { malloc(4); }
        static void on_large(void) { malloc(40); }
        extern void (*const handlers[])(int);
        static void dispatch(int n) { handlers[n](n); }
        void api(int n) { dispatch(n); dispatch(n); }
    """)
    assert "dispatch() has an indirect call through handlers" in firmware.run("explain", "api").stdout
    firmware.contract(APIS + '\ncalls: {dispatch: ["on_*"]}')
    assert footprints(firmware) == {"api": 80}
    firmware.contract('apis: {api: {}, apu: {}}\ncalls: {dispatch: ["in_*"]}')
    assert firmware.errors("--no-baseline") == ["type-missing apu", "type-missing in_*"]


def test_wrappers_are_inferred_across_files_and_through_pointers(firmware):
    firmware.source(
        """
        void *checked(size_t size) { void *p = malloc(size); if (!p) abort(); return p; }
        void *tagged(int tag, size_t size) { return checked(size + 4); }
        struct hooks { void (*release)(void *); void *(*allocate)(size_t); } hooks = {free, checked};
    """,
        "wrap.c",
    )
    firmware.source(
        ITEM
        + """
        void *checked(size_t), *tagged(int, size_t);
        extern struct hooks { void (*release)(void *); void *(*allocate)(size_t); } hooks;
        void *plain(void) { return checked(sizeof(struct item)); }
        void *deep(int n) { return tagged(1, n * sizeof(struct item)); }
        void *hooked(void) { return hooks.allocate(2 * sizeof(struct item)); }
    """
    )
    firmware.database("main.c", "wrap.c")
    firmware.contract()
    sites = {
        s["function"]: (s["allocator"], s["type"], s["fixed"], s["per_item"])
        for s in firmware.json("snapshot")["allocations"]
    }
    assert sites == {
        "plain": ("malloc", "item", 12, 0),
        "deep": ("malloc", "item", 4, 12),
        "hooked": ("malloc", "item", 24, 0),
        "tagged": ("malloc", "", 4, 1),
    }


@pytest.mark.parametrize(
    "declaration, call",
    [
        ("jmem_heap_alloc_block(size_t)", "jmem_heap_alloc_block(S)"),
        ("js_mallocz(void *, size_t)", "js_mallocz(0, S)"),
        ("js_malloc(void *, int)", "js_malloc(0, S)"),
        ("pvPortMalloc(size_t)", "pvPortMalloc(S)"),
        ("k_heap_alloc(void *, size_t, int)", "k_heap_alloc(0, S, 0)"),
        ("k_calloc(size_t, size_t)", "k_calloc(1, S)"),
    ],
)
def test_engines_and_kernels_need_no_listing(firmware, declaration, call):
    firmware.source(ITEM + f"#define S sizeof(struct item)\nvoid *{declaration};\nvoid api(void) {{ {call}; }}")
    assert footprints(firmware) == {"api": 12}


def test_allocation_grew_and_new_allocation(firmware):
    firmware.contract(heap="{unit: 16}")
    firmware.release("1.0", "void *buffer(void) { return malloc(50); }")
    firmware.source("\n\nvoid *buffer(void) { return malloc(64); }")
    assert firmware.verdicts(code=0) == []
    firmware.source("void *renamed(void) { return malloc(50); }")
    assert firmware.verdicts(code=0) == []
    firmware.source("void *buffer(void) { malloc(8); return malloc(50); }")
    assert firmware.verdicts(code=1) == ["error function-grew buffer"]
    firmware.source("void *buffer(void) { return malloc(50); } void *feature(int n) { return malloc(n + 8); }")
    assert firmware.verdicts(code=0) == ["warning new-allocation feature"]
    firmware.source("void *buffer(void) { return malloc(128); }")
    (finding,) = firmware.findings(code=1)
    assert [finding[k] for k in ("rule", "was", "now", "cost_was", "cost_now")] == ["allocation-grew", 50, 128, 64, 128]
    firmware.paste_waivers()
    firmware.run("check")
    firmware.source("void *buffer(void) { return malloc(129); }")
    assert firmware.errors() == ["allocation-grew buffer"]


@pytest.mark.parametrize(
    "was, now",
    [
        ("malloc(4 * n)", "malloc(8 * n)"),
        ("malloc(64)", "malloc(n)"),
        ("make(8)", "make(9)"),
        ("malloc(n + 2 * m)", "malloc(n + 4 * m)"),
    ],
)
def test_other_ways_for_a_site_to_grow(firmware, was, now):
    source = (
        ITEM
        + "static void *make(int k) { return malloc(sizeof(struct item) + k); }\nvoid *f(int n, int m) { make(1); return %s; }"
    )
    firmware.contract()
    firmware.release("1.0", source % was)
    firmware.source(source % now)
    assert firmware.errors() == ["allocation-grew f"]


def test_a_waived_type_does_not_hide_a_larger_constant(firmware):
    source = "struct item {{ char c[{}]; }};\nvoid api(void) {{ malloc(sizeof(struct item) + {}); }}"
    firmware.release("1.0", source.format(8, 1))
    firmware.source(source.format(12, 1))
    assert firmware.errors() == ["api-grew api", "type-grew item"]
    assert "because of it, 1 API costs more" in firmware.run("check", code=1).stdout
    assert len(firmware.paste_waivers()) == 1
    firmware.run("check")
    firmware.source(source.format(12, 2))
    assert firmware.errors() == ["allocation-grew api", "api-grew api"]


@pytest.mark.parametrize("unbounded", ["", "while (n--) malloc(3);"])
@pytest.mark.parametrize(
    "now, grew",
    [
        ("static void helper(void) { malloc(16); }\nvoid api(int n) { if (n) helper(); else malloc(8); REST }", False),
        ("void api(int n) { if (n) malloc(12); else malloc(8); REST }", False),
        ("void api(int n) { if (n) malloc(16); else malloc(8); malloc(1); REST }", True),
        ("void api(int n) { malloc(16); malloc(8); REST }", True),
        ("void api(int n) { if (n) for (int i = 0; i < 2; i++) malloc(16); else malloc(8); REST }", True),
        ("void api(int n) { if (n) while (rand()) malloc(16); else malloc(8); REST }", True),
    ],
)
def test_api_grew(firmware, unbounded, now, grew):
    firmware.release("1.0", f"void api(int n) {{ if (n) malloc(16); else malloc(8); {unbounded} }}")
    firmware.source(now.replace("REST", unbounded))
    assert ("error api-grew api" in firmware.verdicts(code=int(grew))) == grew


def test_a_new_allocation_under_recursion_is_caught(firmware):
    source = (
        ITEM
        + """
        static void *make(int depth, size_t size);
        static void walk(int depth) { make(depth, 4); %s }
        static void *make(int depth, size_t size) { if (depth) walk(depth - 1); return malloc(size); }
        void api(int n) { walk(n); }
    """
    )
    firmware.release("1.0", source % "")
    firmware.source((source % "").replace("walk", "visit"))
    assert firmware.verdicts(code=0) == []
    firmware.source(source % "make(depth, sizeof(struct item));")
    (finding,) = [f for f in firmware.findings(code=1) if f["rule"] == "api-grew"]
    assert finding["details"][0]["message"] == "walk() takes 12 bytes here that the release did not"


def test_a_ceiling_does_not_cover_the_loss_of_a_bound(firmware):
    firmware.release("1.0", "void api(int n) { malloc(4); }")
    firmware.contract(APIS + "\nwaivers: [{rule: api-grew, subject: api, up_to: 64, reason: Grew once.}]")
    firmware.source("void api(int n) { while (n--) malloc(4); }")
    assert firmware.errors() == ["api-grew api"]


def test_api_budgets(firmware):
    firmware.contract('apis: {"api*": {budget: 8}, api: {budget: 16}}')
    firmware.release("1.0", "void api(int n) { malloc(16); }")
    assert firmware.verdicts(code=0) == []
    firmware.contract("apis: {api: 15}")
    assert firmware.errors() == ["over-budget api"]
    for looser in ("apis: {api: 17}", "apis: {api: {}}", ""):
        firmware.contract(looser)
        assert firmware.errors() == ["budget-raised api"]
    firmware.contract("apis: {api: 16}\nrules: {api-grew: off}")
    firmware.source("void api(int n) { while (n--) malloc(1); }")
    assert "no bound" in firmware.run("check", code=3).stdout
    firmware.run("baseline", "2.0", code=3)


def test_an_api_that_a_release_did_not_measure_is_not_covered(firmware):
    firmware.contract()
    firmware.release("1.0", "void api(void) { malloc(4); }")
    firmware.contract(APIS)
    assert "not covered" in firmware.run("check").stdout


def test_explain_shows_who_allocates_what(firmware):
    firmware.source(
        ITEM
        + "static void add(void) { malloc(sizeof(struct item)); }\nvoid make(int n) { if (n) malloc(1);\nelse for (int i = 0; i < 2; i++) add(); }"
    )
    lines = [" ".join(line.split()[:-1]) for line in firmware.run("explain", "make").stdout.splitlines()[1:4]]
    assert lines == ["(1) malloc: 1 byte", "24 2 x add()", "12 malloc: 12 bytes for item"]
    (api,) = firmware.json("explain", "make")["apis"]
    assert (api["bytes"], api["parts"][1]["parts"][0]["type"]) == (24, "item")


def test_init_proposes_the_functions_that_headers_declare(project):
    project.write("timer.h", "void timer_start(void); void timer_stop(void);")
    source = '#include <stdlib.h>\n#include "timer.h"\nvoid timer_start(void) { malloc(8); }\nvoid timer_stop(void) { %s }\nvoid private(void) {}'
    project.write("timer.c", source % "")
    project.database("timer.c")
    project.run("init", "-p", "build")
    assert [api["name"] for api in project.json("snapshot")["apis"]] == ["timer_start", "timer_stop"]
    project.run("baseline", "1.0")
    project.write("timer.c", source % "malloc(1);")
    assert "api-grew" in project.run("check", code=1).stdout


def test_init_keeps_the_functions_that_allocate_when_there_are_too_many(project):
    idle = [f"void Assert{i}(void)" for i in range(50)]
    project.write("a.h", ";".join([*idle, "void zebra(void);"]))
    project.write(
        "a.c", '#include <stdlib.h>\n#include "a.h"\n' + "{}".join([*idle, "void zebra(void) { malloc(8); }"])
    )
    project.database("a.c")
    assert "  zebra: {}" in project.run("init", "-p", "build", "-o", "-").stdout


def test_nine_in_ten_of_duktapes_sites_with_a_sizeof_have_a_type_or_formula(project):
    project.database("/usr/share/duktape/duktape.c")
    sites = [site for site in project.snapshot()["allocations"] if site.get("uses")]
    reduced = [site for site in sites if site["known"] or site["type"]]
    print(f"{len(reduced)} of {len(sites)}")
    assert len(sites) > 50 and len(reduced) >= 0.9 * len(sites)
    (size,) = project.values("/usr/share/duktape/duktape.c", "sizeof(duk_hstring)")
    direct = [(s["fixed"], s["per_item"]) for s in sites if s["function"] == "duk__strtable_alloc_hstring"]
    assert direct == [(size + 1, 1)]


def test_sizes_that_a_grown_type_shifts_onto_each_other_are_one_finding(firmware):
    source = "struct item {{ char c[{}]; }};\nvoid api(int n) {{ while (n--) {{ malloc(sizeof(struct item) + 4); malloc(sizeof(struct item) + 8); }} }}"
    firmware.release("1.0", source.format(8))
    firmware.source(source.format(12))
    assert firmware.errors() == ["api-grew api", "type-grew item"]
    assert len(firmware.paste_waivers()) == 1
    firmware.run("check")


def test_a_call_into_a_recursion_is_named_by_its_callee(firmware):
    firmware.contract("apis: {api: {}}")
    firmware.source(
        """
        void odd(int n);
        void even(int n) { if (n) odd(n - 1); else free(malloc(8)); }
        void odd(int n) { even(n - 1); }
        void api(int n) { odd(n); }
        """
    )
    assert "  odd()  main.c" in firmware.run("explain", "api").stdout.splitlines()[1]
