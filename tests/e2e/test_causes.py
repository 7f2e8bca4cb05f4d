"""One cause is one finding and one decision, and a waiver covers bytes and not findings."""

import json
import re
import shlex

import pytest
import yaml
from firmware import allocated
from repository import Versioned, commit

WAIVERS = "memcontract.waivers.yaml"
APIS = 'apis: {"api_*": {}}'


def errors_in(firmware, *arguments):
    """The blocks of a failing check's text that are errors."""
    return [b for b in firmware.run("check", *arguments, code=1).stdout.split("\n\n") if ": error: " in b]


def accept(firmware, *arguments, code=0):
    firmware.run("accept", "--reason", "It is needed.", *arguments, code=code)
    return yaml.safe_load((firmware.folder / WAIVERS).read_text())["waivers"]


def point_in_six_types(fields):
    text = f"struct point {{ {fields} }};\n"
    for n in range(6):
        text += f"struct shape{n} {{ struct point at; int more[{n + 1}]; }};\n"
        text += f"void *api_{n}(void) {{ return malloc(sizeof(struct shape{n})); }}\n"
    return text


def helper_below_three_apis(helper, first=""):
    return f"""void *kept[4];
static void helper(void) {{ {helper} }}
void api_a(void) {{ helper(); {first} }}
void api_b(void) {{ helper(); kept[1] = malloc(1000); }}
void api_c(void) {{ helper(); }}"""


def test_a_field_in_six_types_and_six_apis_is_one_error_and_one_waiver(firmware):
    firmware.contract(APIS)
    firmware.release("1.0", point_in_six_types("int x, y;"))
    firmware.source(point_in_six_types("int x, y;\nint z;"))
    (error,) = errors_in(firmware)
    assert error.startswith("main.c:6: error: new field 'z' (int) takes 4 bytes at offset 8, so 'point' grew")
    assert "because of it, 6 types and 6 APIs cost more:" in error and error.count("- {rule:") == 1
    result = firmware.json("check", code=1)
    assert len(result["findings"]) == 12
    assert {f["cause"]["id"] for f in result["findings"]} == {cause["id"] for cause in result["causes"]}
    for other in ("markdown", "github"):
        assert firmware.run("check", "--format", other, code=1).stdout.count("so 'point' grew") == 1

    contract = (firmware.folder / "memcontract.yaml").read_bytes()
    assert [(w["rule"], w["subject"], w["accepted"]) for w in accept(firmware)] == [("type-grew", "point", "8 to 12")]
    assert (firmware.folder / "memcontract.yaml").read_bytes() == contract
    assert len(firmware.run("check").stdout.splitlines()) <= 3
    assert f"{WAIVERS}:4: reason: It is needed." in firmware.run("check", "--verbose").stdout


def test_a_new_call_below_three_apis_is_one_waiver_that_covers_only_its_bytes(firmware):
    firmware.contract(APIS)
    firmware.release("1.0", helper_below_three_apis(""))
    firmware.source(helper_below_three_apis("kept[0] = malloc(128);"))
    (error,) = errors_in(firmware)
    assert error.startswith("main.c:6: error: helper() takes 128 bytes here") and "3 APIs cost more" in error
    assert [(w["rule"], w["subject"], w["accepted"]) for w in accept(firmware)] == [
        ("api-grew", "helper", {"more": 128, "keeps": 128})
    ]
    assert "warning" not in firmware.run("check").stdout

    firmware.source(helper_below_three_apis("kept[0] = malloc(132);"))
    assert "accepts `more: 128`, and this is `more: 132`" in errors_in(firmware)[0]
    firmware.source(helper_below_three_apis("kept[0] = malloc(128);", first="kept[2] = malloc(64);"))
    assert firmware.errors() == ["api-grew api_a"]


def test_a_larger_request_below_three_apis_is_one_waiver_that_covers_no_more_calls(firmware):
    firmware.contract(APIS)
    firmware.release("1.0", helper_below_three_apis("kept[0] = malloc(64);"))
    firmware.source(helper_below_three_apis("kept[0] = malloc(72);"))
    (error,) = errors_in(firmware)
    assert error.startswith("main.c:6: error: helper() asks for 72 bytes") and "3 APIs cost more" in error
    assert [(w["rule"], w["subject"], w["accepted"]) for w in accept(firmware)] == [
        ("allocation-grew", "helper", {"asks": "64 to 72"})
    ]
    firmware.run("check")
    for more in ("helper();", "kept[2] = malloc(4);"):
        firmware.source(helper_below_three_apis("kept[0] = malloc(72);", first=more))
        assert firmware.errors() == ["api-grew api_a"]


def test_a_size_that_loses_its_bound_gets_a_waiver_that_can_be_read(firmware):
    source = "unsigned limit;\nvoid set(unsigned n) {{ limit = n; }}\nvoid *table(void) {{ return malloc({}); }}"
    firmware.release("1.0", source.format("25 * 6"))
    firmware.source(source.format("limit * 6"))
    assert [(w["subject"], w["accepted"]) for w in accept(firmware)] == [("table", {"asks": "limit * 6"})]
    firmware.run("check")
    firmware.source(source.format("limit * 7"))
    assert "accepts `asks: limit * 6`, and this is `asks: limit * 7`" in errors_in(firmware)[0]


def test_a_costlier_heap_model_is_one_decision(firmware):
    firmware.contract(heap="{header: 4, unit: 4}")
    firmware.release("1.0", "".join(allocated(f"t{n}", f"int a[{n + 1}];") for n in range(5)))
    firmware.contract(heap="{header: 8, unit: 4}")
    assert len(errors_in(firmware)) == 1
    assert [(w["subject"], w["accepted"]) for w in accept(firmware)] == [("heap:custom", {"more": 4})]
    firmware.run("check")


def test_a_passing_check_is_a_few_lines_however_many_waivers_apply(firmware):
    firmware.release("1.0", "".join(allocated(f"t{n}", "int a;") for n in range(42)))
    firmware.source("".join(allocated(f"t{n}", "int a, b;") for n in range(42)))
    assert len(accept(firmware)) == 42
    lines = firmware.run("check").stdout.splitlines()
    assert len(lines) <= 3 and lines[-1] == "pass: the contract holds (42 waived)"
    assert firmware.run("check", "--verbose").stdout.count(": waived: ") == 42


def test_a_pasted_placeholder_is_a_warning_and_no_reason(firmware):
    firmware.release("1.0", allocated("t", "int a;"))
    firmware.source(allocated("t", "int a, b;"))
    for reason in ("Say why here.", "WHY", " "):
        assert "say why" in firmware.run("accept", "--reason", reason, code=2).stderr
    firmware.paste_waivers(reason="Say why here.")
    assert firmware.verdicts(code=0) == ["note type-grew t", "warning waiver-unexplained t"]


def test_accept_takes_subjects_and_raises_a_waiver_in_place(firmware):
    firmware.release("1.0", allocated("one", "int a;") + allocated("two", "int a;"))
    firmware.source(allocated("one", "int a, b;") + allocated("two", "int a, b;"))
    assert "did you mean 'two'?" in firmware.run("accept", "--reason", "x y", "twoo", code=2).stderr
    assert not (firmware.folder / WAIVERS).exists()
    assert [w["subject"] for w in accept(firmware, "one")] == ["one"]
    assert firmware.errors() == ["type-grew two"]

    file = firmware.folder / WAIVERS
    file.write_bytes(b"\xef\xbb\xbf# Ours.\r\n" + file.read_bytes().replace(b"\n", b"\r\n"))
    firmware.source(allocated("one", "int a, b, c;") + allocated("two", "int a, b;"))
    reason = 'Größe: "a, b" # {c}\nand more'
    firmware.run("accept", "--reason", reason)
    waivers = yaml.safe_load(file.read_text())["waivers"]
    assert [(w["subject"], w["accepted"]) for w in waivers] == [("one", "4 to 12"), ("two", "4 to 8")]
    assert [w["reason"] for w in waivers] == [f"It is needed. Then: {reason}", reason]
    assert file.read_bytes().startswith(b"# Ours.\r\n") and "warning" not in firmware.run("check").stdout
    assert "Nothing to accept" in firmware.run("accept", "--reason", "Again.").stdout


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("waivers: [{rule: new-allocation, subject: f, reason: Old.}]\n", "the file is unchanged"),
        ("version: 3\nwaivers: []\n", f"{WAIVERS}:1:10: this memcontract reads waivers of version 1"),
        ("waivers:\n  - {rule: type-grew, subject: t, up_to: 4 * m, reason: x}\n", f"{WAIVERS}:2:"),
        ("waivers:\n  - {rule: type-grew, subject: t, up_to: 8, grant: 8, releases: a, reason: x}\n", "`reserve"),
    ],
)
def test_accept_leaves_a_file_that_it_cannot_add_to(firmware, text, complaint):
    firmware.release("1.0", allocated("t", "int a;"))
    firmware.source(allocated("t", "int a, b;"))
    file = firmware.write(WAIVERS, text)
    assert complaint in firmware.run("accept", "--reason", "More.", code=2).stderr
    assert file.read_text() == text


def test_accept_writes_nothing_if_the_build_was_not_measured(firmware):
    firmware.release("1.0", allocated("t", "int a;"))
    firmware.source(allocated("t", "int a, b;"))
    firmware.database("main.c", "missing.c")
    firmware.run("accept", "--reason", "More.", code=3)
    assert not (firmware.folder / WAIVERS).exists()


def test_against_shows_accepted_waivers_for_approval_once(tmp_path):
    firmware = Versioned(tmp_path)
    firmware.release("1.0", allocated("t", "int a;"))
    commit(firmware)
    firmware.source(allocated("t", "int a, b;"))
    accept(firmware)
    (waiver,) = firmware.json("check", "--against", "HEAD")["new_waivers"]
    assert (waiver["subject"], waiver["file"], waiver["line"]) == ("t", WAIVERS, 4)
    assert (
        f"file={WAIVERS},line=4::new waiver" in firmware.run("check", "--against", "HEAD", "--format", "github").stdout
    )
    commit(firmware)
    assert firmware.json("check", "--against", "HEAD")["new_waivers"] == []


def test_the_printed_command_accepts_a_loosening_whatever_its_subject(tmp_path):
    firmware = Versioned(tmp_path)
    firmware.release("1.0", allocated("t", "int a;"))
    commit(firmware)
    firmware.contract(f"exclude: [{json.dumps('''-it's $(here)/*''')}]")
    (error,) = errors_in(firmware, "--against", "HEAD")
    command = shlex.split(error.split("run `")[1].split("`, which")[0])
    firmware.run(*["Vendored." if word == "WHY" else word for word in command[1:]])
    firmware.run("check", "--against", "HEAD")


@pytest.mark.parametrize(
    ("released", "accepted", "later"),
    [
        (("malloc(1000)", "malloc(16)"), ("malloc(1004)", "malloc(16)"), ("malloc(1004)", "malloc(900)")),
        (("malloc(16)", "malloc(4000)"), ("own(16)", "malloc(4000)"), ("own(16)", "own(4000)")),
    ],
    ids=["growth", "move"],
)
def test_a_waiver_for_one_request_does_not_cover_the_next_in_its_function(firmware, released, accepted, later):
    source = "void *own(size_t), *a, *b;\nvoid f(void) {{\n a = {};\n b = {};\n}}"
    firmware.contract("allocators: {own: {size: 1, from: pool}}")
    firmware.release("1.0", source.format(*released))
    firmware.source(source.format(*accepted))
    (waiver,) = accept(firmware)
    firmware.run("check")
    firmware.source(source.format(*later))
    assert "the waiver for 'f' " in firmware.run("check", code=1).stdout
    old = {"rule": waiver["rule"], "subject": "f", "sites": 1, "reason": "Old."}
    old |= {"up_to": 1004} if waiver["rule"] == "allocation-grew" else {}
    firmware.write(WAIVERS, yaml.safe_dump({"version": 1, "waivers": [old]}))
    assert "covers 1 of its requests, and this needs 2" in firmware.run("check", code=1).stdout
    assert len(accept(firmware)) == 1
    firmware.run("check")


@pytest.mark.parametrize(
    ("accepted", "total", "later", "later_total"),
    [((1004, 20), 8, (1004, 900), 888), ((1004, 16), 4, (1000, 900), 884)],
    ids=["both grew", "the other grows in its place"],
)
@pytest.mark.parametrize("contract", ["", "apis: {f: {}}"])
def test_a_small_request_cannot_grow_up_to_the_limit_of_a_large_one(
    firmware, contract, accepted, total, later, later_total
):
    source = "void *a, *b;\nvoid f(void) {{\n a = malloc({});\n b = malloc({});\n}}"
    firmware.contract(contract)
    firmware.release("1.0", source.format(1000, 16))
    firmware.source(source.format(*accepted))
    assert accept(firmware)[0]["accepted"]["asks instead of 1000"] == 1004
    firmware.run("check")
    firmware.source(source.format(*later))
    assert "`asks instead of 16: 900`" in firmware.run("check", code=1).stdout
    old = f"waivers:\n- {{rule: allocation-grew, subject: f, up_to: 1004, total: {total}, reason: Old.}}"
    firmware.write(WAIVERS, old)
    assert f"grow by {total} bytes together, and this needs {later_total}" in firmware.run("check", code=1).stdout
    assert accept(firmware)[0]["accepted"]["asks instead of 16"] == 900
    firmware.run("check")


def test_requests_that_one_constant_enlarges_are_each_set_against_their_own_size(firmware):
    source = "enum {{ HEAD = {} }};\nvoid *a, *b;\nvoid f(void) {{\n a = malloc(HEAD + 984);\n b = malloc(HEAD);\n}}"
    firmware.contract("")
    firmware.release("1.0", source.format(16))
    firmware.source(source.format(20))
    said = " ".join(finding["message"] for finding in firmware.json("check", code=1)["findings"])
    assert sorted(re.findall(r"asks for (\d+) bytes, and asked for (\d+)", said)) == [("1004", "1000"), ("20", "16")]
    assert len(accept(firmware)) == 1
    firmware.run("check")


@pytest.mark.parametrize(("chosen", "other"), [("t", "g"), ("g", "t")])
def test_accepting_one_cause_leaves_another_that_the_same_api_feels(firmware, chosen, other):
    rest = "void *g(void) {{ return malloc({}); }}\nvoid *a, *b;\nvoid api(void) {{ a = new_t(); b = g(); }}"
    firmware.contract("apis: {api: {}}")
    firmware.release("1.0", allocated("t", "int a;") + rest.format(9))
    firmware.source(allocated("t", "int a, b;") + rest.format(9000))
    assert [waiver["subject"] for waiver in accept(firmware, chosen)] == [chosen]
    assert other in [error.split()[1] for error in firmware.errors()]
    accept(firmware, other)
    firmware.run("check")


def test_a_type_that_a_wrapper_serves_from_its_own_pool_cannot_grow_in_silence(firmware):
    source = """
        char pool[999], *top = pool;
        void *get(size_t n) {{ if (n > 32) return malloc(n); top += n > 16 ? 32 : 16; return top; }}
        struct small {{ int a[{}]; }};
        void *small(void) {{ return get(sizeof(struct small)); }}
        void *large(void) {{ return get(100); }}
    """
    firmware.release("1.0", source.format(4))
    firmware.source(source.format(5))
    assert "get()" in firmware.run("check", code=3).stdout


def test_of_two_new_fields_the_larger_is_blamed(firmware):
    firmware.release("1.0", allocated("t", "int a;"))
    firmware.source(allocated("t", "int a; int small; char large[32];"))
    assert "error: new field 'large'" in firmware.run("check", code=1).stdout


@pytest.mark.parametrize("container", ["map", "unordered_map"])
def test_a_field_of_a_containers_value_is_blamed(firmware, container):
    firmware.database("main.cpp", compiler=["arm-none-eabi-g++", "-mcpu=cortex-m4", "-mthumb"])
    source = f"#include <{container}>\nstruct timer {{ int due; @ }};\nstd::{container}<int, timer> all;\n"
    source += "void add(int id) { all[id].due = 1; }"
    firmware.source(source.replace("@", ""), "main.cpp")
    firmware.release("1.0")
    firmware.source(source.replace("@", "int period;"), "main.cpp")
    assert "error: new field 'period'" in firmware.run("check", code=1).stdout
    assert ["subject: timer" in waiver for waiver in firmware.paste_waivers()] == [True]
    firmware.run("check")
