"""Each type, site, API and app has exactly one outcome, and `explain coverage` says how to hold what is not held."""

import pytest
import yaml
from firmware import allocated
from repository import Versioned, commit

OUTCOMES = ["held", "grew", "new", "gone", "unproved", "not_covered"]


def outcomes(result):
    ledger = result["targets"][0]["ledger"]
    assert list(ledger) == OUTCOMES
    entries = [(f"{item['kind']} {item['subject']}", outcome) for outcome in OUTCOMES for item in ledger[outcome]]
    assert len(dict(entries)) == len(entries)
    return dict(entries)


def test_everything_of_both_builds_has_one_outcome(firmware):
    common = allocated("kept", "int a;") + "struct local { int a; } local;\nint blob(int);\n"
    firmware.contract('apis: {"api_*": {}}')
    firmware.write("start.S", "nop\n")
    firmware.database("main.c", "start.S")
    firmware.release(
        "1.0",
        common
        + allocated("wider", "int a;")
        + allocated("old", "char x[3];")
        + "int api_calls(void) { return blob(1); }\nint api_same(void) { return 1; }\n"
        + "int api_dropped(void) { return 2; }\nlong api_leaves(long a, long b) { return a * b + 7; }",
    )
    firmware.source(
        common
        + allocated("wider", "int a, b;")
        + allocated("fresh", "double p, q;")
        + "int api_calls(void) { return blob(2); }\nint api_same(void) { return 1; }\n"
        + "void api_added(int *p) { *p = 3; }\nlong other_name(long a, long b) { return a * b + 7; }"
    )
    assert outcomes(firmware.json("check", code=1)) == {
        "type kept": "held",
        "site new_kept": "held",
        "api api_same": "held",
        "type wider": "grew",
        "site new_wider": "grew",
        "type fresh": "new",
        "site new_fresh": "new",
        "api api_added": "new",
        "type old": "gone",
        "site new_old": "gone",
        "api api_dropped": "gone",
        "api api_calls": "unproved",
        "function api_calls": "unproved",
        "function new_wider": "held",
        "type local": "not_covered",
        "api api_leaves": "not_covered",
        "file start.S": "not_covered",
    }
    text = firmware.run("check", code=1).stdout
    assert "4 held, 2 grew, 3 new, 3 gone, 2 unproved, 3 not covered\n" in text
    assert text.endswith("(1 error, 1 warning, 1 unproved change)\n")
    assert "it is now other_name(), which no entry of `apis` matches" in firmware.run("explain", "coverage").stdout


UNLISTED = {
    "no source": "void *os_get(int pool, size_t);\nvoid *f(void) { return os_get(0, sizeof(struct t)); }",
    "own pool": """static char ram[999]; static size_t used;
        static void *take(void *ctx, size_t n) { used += n; return ram + used - n; }
        void *f(void) { return take(0, 2 * sizeof(struct t)); }""",
    "through an argument": "int tx_allocate(void **, size_t);\nint f(void **p) { return tx_allocate(p, sizeof(struct t)); }",
}


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        ("pool->take(sizeof(t))", "Pool::take"),
        ("other->take(sizeof(t))", "types: {t: {}}"),
        ("next()(sizeof(t))", "types"),
    ],
)
def test_coverage_names_an_indirect_allocator_as_the_source_does(firmware, call, remedy):
    def source(fields):
        return f"""
            void *operator new(unsigned); int *held() {{ return new int; }}
            struct Pool {{ virtual void *take(unsigned n); char *next; }} *pool;
            struct Other {{ virtual ~Other(); virtual void *take(unsigned n); }} *other;
            void *Pool::take(unsigned n) {{ return (next += n) - n; }}
            void *(*next())(unsigned);
            struct t {{ {fields} }};
            void *make() {{ return {call}; }}"""

    firmware.write("main.cpp", source("int a;"))
    firmware.database("main.cpp", compiler=["arm-none-eabi-g++"])
    firmware.release("1.0")
    ledger = firmware.json("explain", "coverage")["targets"][0]["ledger"]
    (gap,) = (entry for entry in ledger["not_covered"] if entry["subject"] == "t")
    assert remedy in gap["remedy"]
    firmware.contract(gap["remedy"])
    firmware.write("main.cpp", source("int a, b;"))
    assert firmware.errors() == ["type-grew t"]


@pytest.mark.parametrize("use", UNLISTED.values(), ids=UNLISTED)
def test_the_line_that_coverage_gives_makes_an_unlisted_allocator_fail_the_check(firmware, use):
    firmware.release("1.0", allocated("c", "int a;") + "struct t { int a; };\n" + use)
    firmware.run("check")
    (gap,) = firmware.json("explain", "coverage")["targets"][0]["ledger"]["not_covered"]
    assert f"`{gap['remedy']}`" in firmware.run("explain", "coverage").stdout
    firmware.source(allocated("c", "int a;") + "struct t { int a, b; };\n" + use)
    assert "looks like an allocator" in firmware.run("check", code=3).stdout
    firmware.contract(gap["remedy"])
    assert firmware.errors() == ["type-grew t"]


@pytest.mark.parametrize(
    "use",
    [
        "#include <string.h>\nvoid *f(void *p) { return memset(p, 0, sizeof(struct t)); }",
        "void *dma_copy(void *, size_t);\nvoid f(void *p) { dma_copy(p, sizeof(struct t)); }",
        "int send(void *, size_t);\nint f(void *p) { return send(p, sizeof(struct t)); }",
        "char *at(char *p, int i, size_t n) { return p + i * n; }\nvoid *f(char *p) { return at(p, 2, sizeof(struct t)); }",
        """void *clear(void *p, size_t n) { while (n--) ((volatile char *)p)[n] = 0; return p; }
           void *f(void *p) { return clear(p, sizeof(struct t)); }""",
    ],
)
def test_other_uses_of_a_size_do_not_look_like_allocators(firmware, use):
    firmware.release("1.0", allocated("c", "int a;") + "struct t { int a; };\n" + use)
    firmware.source(allocated("c", "int a;") + "struct t { int a, b; };\n" + use)
    firmware.run("check")


def test_a_build_that_covers_nothing_is_told_what_would(firmware):
    firmware.source("struct t { int a; };\n" + UNLISTED["own pool"])
    assert "nothing is covered" in firmware.run("baseline", "1.0").stderr
    advice = firmware.run("check", code=3).stdout.split("add `")[1].split("`")[0]
    assert yaml.safe_load(advice) == {"allocators": {"take": {"size": 2}}}
    firmware.contract(advice)
    firmware.run("check")


def system_and_api(system, api):
    return (
        f"struct job {{ int a[{system}]; }};\nstruct timer {{ int a[{api}]; }};\n"
        "static void *make(void) { return malloc(sizeof(struct timer)); }\nvoid *api_timer(void) { return make(); }\n"
        f"void *kept[2];\nvoid jobs(void) {{ kept[0] = malloc(sizeof(struct job)); }}\n"
        f"int main(void) {{ jobs(); kept[1] = malloc({system} * 100); }}"
    )


@pytest.mark.parametrize("frozen_with", ["", "scope: apis"])
def test_scope_apis_covers_only_what_apis_reach(firmware, frozen_with):
    firmware.contract(f"apis: {{api_timer: {{}}}}\n{frozen_with}")
    firmware.release("1.0", system_and_api(1, 1))
    firmware.contract("apis: {api_timer: {}}\nscope: apis")
    firmware.source(system_and_api(2, 1))
    found = outcomes(firmware.json("check"))
    assert [found[name] for name in ("type job", "site main", "type timer")] == ["not_covered", "not_covered", "held"]
    firmware.source(system_and_api(1, 2))
    assert firmware.errors() == ["api-grew api_timer", "type-grew timer"]
    firmware.source(system_and_api(2, 1))
    for keys in ("scope: all", "scope: apis\ntypes: {job: {}}"):
        firmware.contract(f"apis: {{api_timer: {{}}}}\n{keys}")
        assert "type-grew job" in firmware.errors()


WRAPPED = """void *kept; void *os_get(size_t); void os_put(void *);
void *app_alloc(size_t n) { return malloc(n + 8); }
void api(void) { kept = app_alloc(64); }"""


@pytest.mark.parametrize(
    "keys, subject",
    [
        ("scope: apis", "scope"),
        ("allocators: {app_alloc: {size: 1}}", "app_alloc"),
        ("allocators: {calloc: {size: 1}}", "calloc"),
        ("allocators: {os_put: {frees: 1}}", "os_put"),
        ("calls: {api: []}", "api"),
        ("library_stack: {malloc: 0}", "malloc"),
        ("allocators: {os_get: {size: 1}}", None),
        ("scope: all", None),
        ("generations: [sdk1]", None),
        ("rules: {new-allocation: error}", None),
        ("# A comment.", None),
    ],
)
def test_against_lets_only_known_harmless_changes_through(tmp_path, keys, subject):
    firmware = Versioned(tmp_path)
    firmware.contract("apis: {api: {}}")
    firmware.release("1.0", WRAPPED)
    commit(firmware)
    firmware.contract("apis: {api: {}}\n" + keys)
    expected = [f"error contract-loosened {subject}"] if subject else []
    assert firmware.verdicts("--against", "HEAD", code=1 if subject else 0) == expected


def test_each_held_item_has_its_basis(firmware):
    source = "void *same(void) { return malloc(8); }\nvoid *less(void) { return malloc(@); }"
    firmware.release("1.0", source.replace("@", "32"))
    firmware.source(source.replace("@", "16"))
    held = firmware.json("check")["targets"][0]["ledger"]["held"]
    assert {item["subject"]: item["basis"] for item in held} == {"same": "unchanged", "less": "proved"}
