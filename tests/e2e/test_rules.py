"""Each rule but type-grew, passing and failing."""

import pytest
from firmware import allocated

PADDED = "MEMCONTRACT_TYPEDEF_STRUCT(timer, {});\nvoid *make(void) {{ return malloc(sizeof(timer)); }}"
QUIET = "rules: {assert-missing: off}\n"


def test_over_budget(firmware):
    firmware.source("struct t { char a; int b; char c; };")
    firmware.contract(QUIET + "types: {t: 12}")
    assert firmware.findings("--no-baseline", code=0) == []
    firmware.contract(QUIET + 'types: {t: 8, "*": 100}')
    (finding,) = firmware.findings("--no-baseline", code=1)
    assert (finding["rule"], finding["was"], finding["now"]) == ("over-budget", 8, 12)
    assert finding["help"] == ["in this order the fields take 8 bytes: b, a, c"]
    firmware.source("struct t { int b; char a; char c; };")
    firmware.run("check", "--no-baseline")


@pytest.mark.parametrize(
    "types, code",
    [
        ("{t: {budget: 12, frozen: true}}", 0),
        ('{"*": {budget: 16, frozen: true}}', 0),
        ("{t: {budget: 20, frozen: true}}", 1),
        ("{t: {frozen: true}}", 1),
        ("{t: 16}", 1),
        ("{}", 1),
    ],
)
def test_budget_raised(firmware, types, code):
    firmware.contract(QUIET + "types: {t: {budget: 16, frozen: true}}")
    firmware.release("1.0", "struct t { int a; };")
    firmware.contract(QUIET + f"types: {types}")
    assert firmware.verdicts(code=code) == ["error budget-raised t"] * code


def test_a_type_that_vanishes_with_its_promise_needs_a_waiver(firmware):
    firmware.contract(QUIET + "types: {t: 4}")
    firmware.release("1.0", "struct t { int a; };")
    firmware.source("struct unlike { char x[9]; };")
    firmware.contract()
    assert firmware.errors() == ["budget-raised t"]
    firmware.paste_waivers()
    firmware.run("check")


def test_padding_absorbs_growth_and_one_waiver_covers_a_raised_budget(firmware):
    def build(budget, fields, extra=""):
        firmware.contract(f"types: {{timer: {{budget: {budget}, pad: struct}}}}\n{extra}")
        firmware.with_header()
        firmware.source(PADDED.format(fields))

    build(16, "int a;")
    firmware.release("1.0")
    build(16, "int a; int b[3];")
    assert firmware.findings(code=0) == []
    build(20, "int a; int b[4];")
    assert firmware.errors() == ["budget-raised timer", "type-grew timer"]
    assert "release 1.0 had 12 bytes of padding left" in firmware.run("check", code=1).stdout
    (waiver,) = firmware.paste_waivers()
    assert firmware.verdicts(code=0) == ["note budget-raised timer", "note type-grew timer"]
    build(24, "int a; int b[4];", "waivers:\n" + waiver)
    assert firmware.errors() == ["budget-raised timer", "type-grew timer"]


@pytest.mark.parametrize(
    "inner, outer, code",
    [
        ("short x, y;", "struct inner in; int renamed; char b;", 0),
        ("short x, y;", "int a; struct inner in; char b;", 1),
        ("short x, y;", "struct inner in; int a; char b, in_the_hole;", 1),
        ("short x, y;", "struct inner in; int a : 31; char b;", 1),
        ("short y, x;", "struct inner in; int a; char b;", 1),
    ],
)
def test_layout_changed(firmware, inner, outer, code):
    firmware.contract("types: {t: {frozen: true}}")
    firmware.release("1.0", "struct inner { short x, y; }; struct t { struct inner in; int a; char b; };")
    firmware.source(f"struct inner {{ {inner} }}; struct t {{ {outer} }};")
    assert firmware.verdicts(code=code) == ["error layout-changed t"] * code


def test_type_missing(firmware):
    firmware.contract("types: {timer_t2: {}}")
    firmware.release("1.0", "typedef struct tag { int due, period; } timer_t2;")
    assert firmware.findings(code=0) == []
    firmware.source("struct alarm { int due, period; };")
    (finding,) = firmware.findings(code=1)
    assert (finding["rule"], finding["file"], finding["line"]) == ("type-missing", "memcontract.yaml", 4)
    assert "`alarm`" in finding["help"][0] and "was: timer_t2" in finding["help"][0]
    firmware.contract("types: {alram: {}}")
    assert "did you mean 'alarm'" in firmware.run("check", code=1).stdout


def test_padding_missing(firmware):
    types = "types: {timer: {budget: 16, pad: struct}}"
    firmware.contract(types)
    firmware.write("timer.h", "MEMCONTRACT_TYPEDEF_STRUCT(timer, int due;);\n")
    for name in "main.c", "other.c":
        firmware.source('#include "timer.h"', name)
    firmware.with_header("main.c", "other.c")
    assert firmware.findings("--no-baseline", code=0) == []
    firmware.contract(types.replace("16", "24"))
    assert firmware.errors("--no-baseline") == ["padding-missing timer"]
    firmware.contract(types)
    firmware.database(("main.c", ["-include", "build/sizes.h"]), "other.c")
    (finding,) = firmware.findings("--no-baseline", code=1)
    assert finding["rule"] == "padding-missing" and finding["message"].startswith("other.c sees 'timer' without")
    assert "proposed_waiver" not in finding


@pytest.mark.parametrize(
    "body, code",
    [
        ("{ MEMCONTRACT_BEGIN(t) char a; int b; MEMCONTRACT_END(t) char tail[]; }", 0),
        ("{ MEMCONTRACT_BEGIN_PACKED(t) char a; int b; MEMCONTRACT_END_PACKED(t) } __attribute__((packed))", 0),
        ("{ MEMCONTRACT_BEGIN(t) char a; int b; MEMCONTRACT_END(t) } __attribute__((packed))", 1),
        ("{ MEMCONTRACT_BEGIN(t) int b; char tail[0]; MEMCONTRACT_END(t) }", 1),
    ],
)
def test_padding_moved_field(firmware, body, code):
    firmware.contract(QUIET + "types: {t: {budget: 16, pad: struct}}")
    firmware.with_header()
    firmware.source(f"struct t {body};")
    assert firmware.verdicts("--no-baseline", code=code) == ["error padding-moved-field t"] * code


def test_assert_missing(firmware):
    firmware.contract("types: {t: 8}")
    firmware.with_header()
    firmware.source("struct t { int a; };")
    (finding,) = firmware.findings("--no-baseline", code=0)
    assert (finding["rule"], finding["severity"]) == ("assert-missing", "warning")
    firmware.contract("types: {t: 8}\nrules: {assert-missing: error}")
    assert firmware.errors("--no-baseline") == ["assert-missing t"]
    firmware.source("struct t { int a; };\n" + finding["help"][0].split("`")[1])
    assert firmware.findings("--no-baseline", code=0) == []


def test_new_heap_type(firmware):
    firmware.release("1.0", allocated("t", "int a;") + "struct u { char b; };")
    firmware.contract("rules: {new-heap-type: error}")
    assert firmware.findings(code=0) == []
    firmware.source(allocated("t", "int a;") + allocated("u", "char b;"))
    assert firmware.errors() == ["new-heap-type u"]
    firmware.contract()
    assert firmware.verdicts(code=0) == ["warning new-allocation new_u", "warning new-heap-type u"]


def test_an_allocator_that_a_release_did_not_know_brings_nothing_new(firmware):
    firmware.release("1.0", "struct t { int a; }; void *pool(size_t); void *f(void) { return pool(sizeof(struct t)); }")
    firmware.contract("allocators: {pool: {size: 1}}")
    result = firmware.json("check")
    assert result["findings"] == [] and "not covered" in result["notes"][0]["message"]


def test_waiver_unused(firmware):
    waiver = "waivers: [{rule: type-grew, subject: t, up_to: 8, reason: Needed.}]"
    firmware.release("1.0", allocated("t", "int a;"))
    firmware.contract(waiver)
    assert firmware.verdicts(code=0) == ["warning waiver-unused t"]
    firmware.contract(waiver + "\nrules: {waiver-unused: error}")
    assert firmware.errors() == ["waiver-unused t"]
    firmware.source(allocated("t", "int a, b;"))
    assert firmware.verdicts(code=0) == ["note type-grew t"]
