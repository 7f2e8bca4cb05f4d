"""Groups, renames, proposed budgets and the room that is left."""

import yaml
from firmware import allocated

GROUP = "groups: {properties: {was: {property: 2}, now: {pair: 1}}}"


def test_a_rework_is_judged_by_its_sum(firmware):
    firmware.contract("types: {property: 12}", heap="newlib-nano")
    firmware.release("1.0", allocated("property", "void *next; int key, value;"))
    firmware.contract(GROUP, heap="newlib-nano")
    firmware.source(allocated("pair", "int slots[8];"))
    (finding,) = firmware.findings(code=0)
    assert (finding["severity"], finding["cost_was"], finding["cost_now"]) == ("note", 40, 40)
    firmware.source(allocated("pair", "int slots[9];"))
    assert firmware.verdicts(code=1) == ["error group-grew properties"]
    firmware.paste_waivers()
    firmware.run("check")


def test_a_release_after_the_rework_is_held_type_by_type(firmware):
    firmware.release("1.0", allocated("property", "void *next; int key, value;"))
    firmware.contract(GROUP)
    firmware.release("2.0", "struct property { void *next; int key, value; };" + allocated("pair", "int slots[4];"))
    firmware.source(allocated("pair", "int slots[5];"))
    errors = [f for f in firmware.findings(code=1) if f["severity"] == "error"]
    assert [(f["rule"], f["release"]) for f in errors] == [("type-grew", "2.0")]


def test_a_field_that_moves_between_members(firmware):
    firmware.release("1.0", allocated("a", "int x, y;") + allocated("b", "int z;"))
    firmware.source(allocated("a", "int x;") + allocated("b", "int z, y;"))
    assert firmware.errors() == ["type-grew b"]
    firmware.contract("groups: {both: {was: {a: 1, b: 1}, now: {a: 1, b: 1}}}")
    firmware.run("check")
    firmware.source(allocated("a", "int x;") + allocated("b", "int z, y, w;"))
    assert firmware.errors() == ["group-grew both"]


def test_a_misspelt_member_is_no_pass(firmware):
    firmware.release("1.0", allocated("property", "int key;"))
    firmware.source(allocated("pair", "char slots[99];"))
    firmware.contract(GROUP.replace("property:", "proprety:"))
    assert firmware.errors() == ["type-missing proprety"]
    firmware.contract(GROUP.replace("pair:", "piar:"))
    assert firmware.errors() == ["type-missing piar"]


def test_a_renamed_type_is_suggested(firmware):
    firmware.contract("types: {function: 12}")
    firmware.release("1.0", allocated("function", "void *code, *scope; int arity;"))
    firmware.source(allocated("closure", "void *code, *scope; int arity;"))
    assert "rename the entry to `closure` and add `was: function`" in firmware.run("check", code=1).stdout


def test_headroom_lands_on_size_classes(firmware):
    firmware.source(allocated("a", "int x[5];") + allocated("b", "char x[3];") + allocated("c", "double x[3];"))

    def budgets(heap):
        done = firmware.run("init", "-p", "build", "--force", "--headroom", "25%", "--heap", heap)
        types = yaml.safe_load((firmware.folder / "memcontract.yaml").read_text())["types"]
        firmware.run("check", "--no-baseline")
        return {name: entry["budget"] for name, entry in types.items()}, done.stderr

    # Full newlib hands out 12, 20, 28 or 36 bytes, and takes 4 more.
    sizes, told = budgets("newlib")
    assert sizes == {"a": 28, "b": 12, "c": 32} and "costs 16 bytes" in told
    assert budgets("o1heap")[0] == {"a": 48, "b": 16, "c": 48}
    assert "percentage" in firmware.run("init", "-p", "build", "--force", "--headroom", "a lot", code=2).stderr


def test_room_is_shown_from_release_to_release(firmware):
    firmware.contract("types: {timer: {budget: 24, pad: struct}}")
    firmware.with_header()
    for release, fields in (("1.0", "int due;"), ("1.1", "int due, period;"), ("", "int due, period; char name[8];")):
        firmware.source(f"MEMCONTRACT_TYPEDEF_STRUCT(timer, {fields});")
        if release:
            firmware.release(release)
    history = "20 in 1.0, 16 in 1.1 (spent on period), 8 now (spent on name)"
    assert history in firmware.run("check", "--verbose").stdout
    assert history in firmware.run("explain", "timer").stdout
    (room,) = firmware.json("check")["targets"][0]["room"]
    assert (room["subject"], room["left"], [step["used"] for step in room["history"]]) == ("timer", 8, [4, 8, 16])
