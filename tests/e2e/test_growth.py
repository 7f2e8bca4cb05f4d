"""type-grew: nothing may cost more than in any supported release."""

import pytest
from firmware import allocated

UNIT_16 = "{header: 0, unit: 16, minimum: 16}"
TWO, THREE, FIVE = "int a, b;", "int a, b, c;", "int a, b, c, d, e;"


def test_growth_fails_with_its_field_site_and_release(firmware):
    firmware.contract(heap="newlib-nano")
    firmware.release("1.0", allocated("t", "\nuint8_t kind;\nvoid *data;\n"))
    assert firmware.findings(code=0) == []
    firmware.source(allocated("t", "\nuint8_t kind;\nvoid *data;\nuint16_t hash;\n"))
    (finding,) = firmware.findings(code=1)
    expected = {"rule": "type-grew", "severity": "error", "subject": "t", "target": "watch", "release": "1.0"}
    expected |= {"was": 8, "now": 12, "cost_was": 16, "cost_now": 20, "file": "main.c", "line": 5}
    assert finding.items() >= expected.items()
    text = firmware.run("check", code=1).stdout
    assert text.startswith(
        "main.c:8: error: new field 'hash' (uint16_t) takes 2 bytes at offset 8, "
        "so 't' grew from 8 to 12 bytes since release 1.0 [type-grew]\n"
    )
    assert "main.c:10: new_t() takes 20 bytes of heap" in text
    assert "'hash' fits in the hole of 3 bytes after 'kind'" in text
    firmware.source(allocated("t", "uint8_t kind; uint16_t hash; void *data;"))
    assert firmware.findings(code=0) == []


def test_every_supported_release_counts_until_it_is_retired(firmware):
    firmware.release("1.9", allocated("t", TWO))
    firmware.release("1.10", allocated("t", FIVE))
    firmware.source(allocated("t", THREE))
    result = firmware.json("check", code=1)
    assert [finding["release"] for finding in result["findings"]] == ["1.9"]
    assert result["targets"][0]["releases"] == ["1.9", "1.10"]
    firmware.contract('retired: {"1.9": No device runs it.}')
    assert firmware.findings(code=0) == []
    firmware.contract('retired: {"1.9": Gone., "1.10": Gone.}')
    firmware.run("check", code=3)


@pytest.mark.parametrize(
    "size, code",
    [
        ("sizeof(struct t)", 0),
        ("sizeof(struct t) + 16 * n", 0),
        ("(sizeof(struct t) + 31) & ~31u", 0),
        ("sizeof(struct t) + 8", 1),
        ("2 * sizeof(struct t)", 1),
        ("n * sizeof(struct t)", 1),
        ("sizeof(struct t) + n", 1),
        ("opaque(sizeof(struct t))", 1),
        ("opaque(sizeof(struct t)) + 16", 1),
    ],
)
def test_rounding_must_absorb_growth_at_every_site_and_length(firmware, size, code):
    other_site = f"size_t opaque(size_t);\nvoid *other(size_t n) {{ return malloc({size}); }}"
    firmware.contract(heap=UNIT_16)
    firmware.release("1.0", allocated("t", TWO) + other_site)
    firmware.source(allocated("t", THREE) + other_site)
    assert firmware.verdicts(code=code) == [f"{'error' if code else 'note'} type-grew t"]


def sized_by(body, fields):
    """`t` with a site of its own, which blocks of 16 hide its growth at, and one more."""
    macros = "#define T sizeof(struct t)\n#define MIN(a, b) (a < b ? a : b)\n#define MAX(a, b) (a > b ? a : b)\n"
    return macros + allocated("t", fields) + f"void *other(size_t n, size_t m) {{ {body} }}"


@pytest.mark.parametrize(
    "body",
    [
        "return malloc((32 * n + T) / 2);",  # 4 and then 6 bytes into the last block
        "return malloc((T + 15) / 16 * 16 * n + m);",
        "return malloc(MIN((T + n), 16));",
        "return malloc(MAX((T * (n % 4)), 48));",
        "return n > 4 ? NULL : malloc(T + n);",
    ],
)
def test_growth_that_no_input_feels_passes_whatever_the_form_of_the_size(firmware, body):
    firmware.contract(heap=UNIT_16)
    firmware.release("1.0", sized_by(body, TWO))
    firmware.source(sized_by(body, THREE))
    assert firmware.verdicts(code=0) == ["note type-grew t"]


@pytest.mark.parametrize(
    "body, costs, inputs",
    [
        ("return malloc(n * T / 3);", (16, 32), "n is 5"),  # 13 and 20 bytes
        ("return malloc(T * n + 16 * m);", (32, 48), "n is 2"),  # 32 and 40, with one m
        ("return malloc(MAX((T * n), 48));", (48, 64), "n is 5"),  # 48 and 60
        ("return malloc(n > T ? T : 64);", (16, 64), "n is 9"),
        ("return malloc(n < T ? 64 : 16);", (16, 64), "n is 8"),
    ],
)
def test_growth_that_some_input_feels_fails_with_that_input(firmware, body, costs, inputs):
    firmware.contract(heap=UNIT_16)
    firmware.release("1.0", sized_by(body, TWO))
    firmware.source(sized_by(body, THREE))
    (finding,) = firmware.findings(code=1)
    assert (finding["rule"], finding["cost_was"], finding["cost_now"]) == ("type-grew", *costs)
    assert inputs in firmware.run("check", code=1).stdout


@pytest.mark.parametrize("size", ["T + 16 * box->size", "(T + 15) / 16 * 16 + box->size"])
def test_a_size_that_is_stored_on_its_way_is_compared_exactly(firmware, size):
    def source(fields):
        box = "struct box { size_t size; }; void fill(struct box *box) { box->size = T + 8; }"
        return sized_by("return NULL;", fields) + f"{box} void *take(struct box *box) {{ return malloc({size}); }}"

    firmware.contract(heap=UNIT_16)
    firmware.release("1.0", source(TWO))
    firmware.source(source(THREE))
    assert firmware.errors() == ["type-grew t"]
    assert "it is compared exactly, because its cost in take()" in firmware.run("check", code=1).stdout


@pytest.mark.parametrize(
    "was, now, code",
    [
        ("malloc(T + 8)", "malloc(T + 4)", 0),  # 16 bytes both times
        ("malloc(T)", "malloc(T + 8)", 1),  # either change alone would fit
        ("malloc(2 * T)", "NULL", 0),
    ],
)
def test_a_site_that_changed_too_is_priced_as_it_was_and_as_it_is(firmware, was, now, code):
    firmware.contract(heap=UNIT_16)
    firmware.release("1.0", sized_by(f"return {was};", TWO))
    firmware.source(sized_by(f"return {now};", THREE))
    assert firmware.verdicts(code=code) == [f"{'error' if code else 'note'} type-grew t"]


def test_a_type_is_compared_exactly_once_one_of_its_sites_is_out_of_sight(firmware):
    def source(fields):
        return "void *pool(size_t);\n" + sized_by("return pool(2 * T);", fields)

    firmware.contract("allocators: {pool: {size: 1}}", heap=UNIT_16)
    firmware.release("1.0", source(TWO))
    firmware.contract(heap=UNIT_16)
    firmware.source(source(THREE))
    assert firmware.errors() == ["type-grew t"]


@pytest.mark.parametrize("function", ["make", "renamed"])
def test_types_at_one_site_are_priced_together(firmware, function):
    def pair(a, b, name):
        site = f"void *{name}(void) {{ return malloc(sizeof(struct a) + sizeof(struct b)); }}"
        return f"struct a {{ int x[{a}]; }}; struct b {{ int y[{b}]; }}; {site}"

    firmware.contract(heap=UNIT_16)
    firmware.release("1.0", pair(1, 2, "make"))
    firmware.source(pair(2, 2, function))
    firmware.run("check")
    firmware.source(pair(2, 3, function))
    assert firmware.errors() == ["type-grew a", "type-grew b"]


def test_a_site_is_priced_by_its_own_allocator(firmware):
    site = "void *pool(size_t);\nvoid *pooled(void) { return pool(sizeof(struct t)); }"
    firmware.contract("allocators: {pool: {size: 1, heap: {header: 0, unit: 4, minimum: 4}}}", heap=UNIT_16)
    firmware.release("1.0", allocated("t", TWO) + site)
    firmware.source(allocated("t", THREE) + site)
    (finding,) = firmware.findings(code=1)
    assert (finding["cost_was"], finding["cost_now"]) == (8, 12)


def test_a_release_keeps_its_own_heap_model(firmware):
    firmware.contract(heap="pebble")
    firmware.release("1.0", allocated("t", TWO))
    firmware.contract(heap="{header: 0, unit: 64, minimum: 64}")
    assert firmware.errors() == ["type-grew t"]
    firmware.source(allocated("t", THREE))
    (finding,) = firmware.findings(code=1)
    assert (finding["cost_was"], finding["cost_now"]) == (12, 64)


def test_a_named_type_without_a_site_is_compared_exactly_and_others_never_fail(firmware):
    firmware.contract("types: {named: {}}", heap=UNIT_16)
    firmware.release("1.0", f"struct named {{ {TWO} }}; struct other {{ char x; }};")
    firmware.source(f"struct named {{ {THREE} }}; struct other {{ char x[99]; }};")
    assert firmware.verdicts(code=1) == ["error type-grew named"]
    firmware.contract(heap=UNIT_16)
    assert firmware.errors() == ["type-grew named"]


@pytest.mark.parametrize("then, now", [(True, False), (False, True)])
def test_a_type_allocated_then_or_now_is_covered(firmware, then, now):
    firmware.release("1.0", allocated("t", TWO) if then else f"struct t {{ {TWO} }};")
    firmware.source(allocated("t", THREE) if now else f"struct t {{ {THREE} }};")
    assert firmware.errors() == ["type-grew t"]


@pytest.mark.parametrize(
    "fields, size",
    [
        ("int length; char flag; short data[];", "sizeof(struct t) + n * sizeof(short)"),
        ("int length; char flag, more; char data[];", "offsetof(struct t, data) + n"),
    ],
)
def test_a_tail_counts_though_sizeof_stays(firmware, fields, size):
    def source(fields, size):
        return f"struct t {{ {fields} }}; void *make(size_t n) {{ return malloc({size}); }}"

    firmware.contract(heap=UNIT_16)
    firmware.release("1.0", source("int length; char flag; char data[];", size.replace("short", "char")))
    firmware.source(source(fields, size))
    (finding,) = firmware.findings(code=1)
    assert (finding["rule"], finding["was"], finding["now"]) == ("type-grew", 8, 8)
    assert "tail 'data'" in finding["message"]


def test_a_tail_written_as_one_element_counts_too(firmware):
    source = "struct t { int n; T data[1]; }; void *make(size_t n) { return malloc(sizeof(struct t) + n * sizeof(T)); }"
    firmware.release("1.0", source.replace("T", "char"))
    firmware.source(source.replace("T", "short"))
    assert firmware.errors() == ["type-grew t"]


def test_a_rename_does_not_hide_growth(firmware):
    firmware.release("1.0", allocated("old", TWO))
    firmware.source(allocated("recognised", THREE))
    assert firmware.verdicts(code=1) == ["error type-grew recognised"]
    firmware.source(allocated("declared", "int x, y, z;"))
    assert firmware.verdicts(code=0) == ["warning new-allocation new_declared", "warning new-heap-type declared"]
    firmware.contract("types: {declared: {was: old}}")
    assert firmware.verdicts(code=1) == ["error type-grew declared"]


def test_namesakes_are_judged_and_waived_apart(firmware):
    firmware.database("main.c", "other.c")
    firmware.source(allocated("node", FIVE).replace("new_", "other_"), "other.c")
    firmware.release("1.0", allocated("node", "int x;"))
    firmware.source(allocated("node", FIVE + "int f;").replace("new_", "other_"), "other.c")
    firmware.paste_waivers()
    firmware.run("check")
    firmware.source(allocated("node", "int x, y;"))
    assert [(f["file"], f["severity"]) for f in firmware.findings(code=1)] == [("main.c", "error"), ("other.c", "note")]


def test_the_smaller_of_two_layouts_may_not_grow_to_the_larger(firmware):
    firmware.write("t.h", "struct t { int a;\n#ifdef WIDE\nint b;\n#endif\n};\n")
    firmware.source('#include "t.h"', "other.c")
    firmware.database("main.c", ("other.c", ["-DWIDE"]))
    firmware.release("1.0", '#include "t.h"\nvoid *make(void) { return malloc(sizeof(struct t)); }')
    assert firmware.findings(code=0) == []
    firmware.database("main.c", "other.c", flags=["-DWIDE"])
    assert firmware.errors() == ["type-grew t"]


def test_internal_types_and_allocators_may_grow(firmware):
    def source(fields):
        kernel = (
            "void *kernel(size_t); void *k(void) { return kernel(sizeof(struct task)), kernel(sizeof(struct both)); }"
        )
        return allocated("debug_log", fields) + allocated("both", fields) + f"struct task {{ {fields} }}; {kernel}"

    firmware.contract('allocators: {kernel: {size: 1, tier: internal}}\ntypes: {"debug_*": {tier: internal}}')
    firmware.release("1.0", source(TWO))
    firmware.source(source(THREE))
    assert firmware.verdicts(code=1) == ["error type-grew both"]


def holders(inner, own=""):
    rest = "".join(allocated(f"holder{i}", f"char tag; struct inner in[{i}];") for i in range(1, 10))
    return f"struct inner {{ {inner} }};\n" + allocated("holder0", f"struct inner in; {own}") + rest


def test_one_field_reads_as_one_cause_and_needs_one_waiver(firmware):
    firmware.release("1.0", holders(TWO))
    firmware.source(holders(THREE))
    assert [f["subject"] for f in firmware.findings(code=1)][:2] == ["holder9", "holder8"]
    text = firmware.run("check", code=1).stdout
    assert text.count("error:") == 1 and "new field 'c'" in text and "10 types" in text
    (waiver,) = firmware.paste_waivers()
    assert 'subject: inner, accepted: 8 to 12, since: "1.0"' in waiver
    assert {finding["severity"] for finding in firmware.findings(code=0)} == {"note"}
    firmware.source(holders(THREE, own="int smuggled;"))
    assert firmware.errors() == ["type-grew holder0"]
    firmware.source(holders(FIVE))
    assert len(firmware.errors()) == 10


def test_a_waiver_holds_only_for_its_releases_and_shows_in_reports(firmware):
    firmware.release("1.0", allocated("t", TWO))
    firmware.release("1.1")
    firmware.source(allocated("t", THREE))
    firmware.contract('waivers: [{rule: type-grew, subject: t, up_to: 12, releases: ["1.0"], reason: For the cache.}]')
    assert [(f["release"], f["severity"]) for f in firmware.findings(code=1)] == [("1.1", "error"), ("1.0", "note")]
    assert "For the cache." in firmware.run("check", "--format", "json", code=1).stdout
    firmware.contract()
    (waiver,) = firmware.paste_waivers()
    assert 'since: "1.1"' in waiver
    firmware.run("check")


def test_an_array_of_one_that_becomes_the_last_field_is_no_tail_in_an_array_of_the_type(firmware):
    source = "struct t {{ {} }};\nvoid *make(size_t n) {{ return calloc(n, sizeof(struct t)); }}"
    firmware.release("1.0", source.format("char mark[1]; char kind;"))
    firmware.source(source.format("char kind; char mark[1];"))
    assert firmware.findings(code=0) == []


def test_two_types_that_shrink_under_an_unbounded_api_are_each_compared_with_itself(firmware):
    source = """struct a {{ char x[{}]; }}; struct b {{ char x[{}]; }};
        void api(size_t n) {{ malloc(sizeof(struct a)); malloc(sizeof(struct b)); calloc(n, 1); }}"""
    firmware.contract("apis: {api: {}}")
    firmware.release("1.0", source.format(40, 16))
    firmware.source(source.format(32, 12))
    assert firmware.findings(code=0) == []
