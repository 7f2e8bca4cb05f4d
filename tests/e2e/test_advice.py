"""Each piece of advice that a check prints is applied as it stands. Then the build compiles, and the check passes
with no warning. Advice that only explains, such as how much padding was left, has nothing to apply."""

import re
import shlex

import pytest
import yaml
from firmware import Firmware, allocated
from project import M4, MACROS
from repository import commit

GENERATIONS = "generations: [sdk2, sdk3]\n"


class Advised(Firmware):
    def start(self, source, keys="", heap=None):
        self.contract(keys, heap)
        self.with_header()
        self.release("1.0", source)

    def said(self, *arguments, code=1):
        return self.run("check", *arguments, code=code).stdout

    def replace(self, old, new):
        file = self.folder / "main.c"
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def edit_contract(self, change):
        file = self.folder / "memcontract.yaml"
        contract = yaml.safe_load(file.read_text())
        change(contract)
        file.write_text(yaml.safe_dump(contract, sort_keys=False))

    def set_types(self, entries):
        for entry in entries:
            self.edit_contract(
                lambda contract, entry=entry: contract.setdefault("types", {}).update(yaml.safe_load(entry))
            )

    def follow_steps(self, *arguments):
        """Does all that stands under "to accept it"."""
        text = self.said(*arguments)
        self.set_types(re.findall(r"raise the budget.*`(.*)`", text))
        self.with_header()
        for command in re.findall(r"run `memcontract (accept .*)`, which writes", text):
            self.run(*shlex.split(command.replace("WHY", "'It is needed.'")))

    def is_clean(self, *arguments):
        self.with_header()
        self.tool(*M4, f"-I{MACROS}", "-include", "build/sizes.h", "-c", "main.c", "-o", "build/main.o")
        return [verdict for verdict in self.verdicts(*arguments, code=0) if not verdict.startswith("note")] == []


@pytest.fixture
def firmware(tmp_path):
    return Advised(tmp_path)


def padded(fields, name="t"):
    body = f"MEMCONTRACT_BEGIN({name}) {fields} MEMCONTRACT_END({name})"
    return allocated(name, body) + f"MEMCONTRACT_ASSERT({name}, struct {name});\n"


def sized(fields, size="MEMCONTRACT_SIZEOF_FOR(t, struct t, generation)"):
    return f"struct t {{ {fields} }};\nvoid *make(int generation) {{ return malloc({size}); }}\n"


def test_moving_a_field_into_the_hole(firmware):
    firmware.start(allocated("t", "char a; int b;"))
    firmware.source(allocated("t", "char a; int b; char c;"))
    field, after = re.search(r"'(\w+)' fits in the hole of .* after '(\w+)'", firmware.said()).groups()
    firmware.replace(f" char {field};", "")
    firmware.replace(f" {after};", f" {after}; char {field};")
    assert firmware.is_clean()


def test_putting_the_fields_in_the_given_order(firmware):
    fields = {"a": "char", "b": "int", "c": "char", "d": "int"}
    firmware.start(allocated("t", "char a; int b; char c;"))
    firmware.source(allocated("t", "char a; int b; char c; int d;"))
    order = re.search(r"in this order the fields take .*: (.*)", firmware.said())[1].split(", ")
    firmware.source(allocated("t", " ".join(f"{fields[name]} {name};" for name in order)))
    assert firmware.is_clean()


CONTAINED = "struct outer { struct t t; int z; };\nMEMCONTRACT_ASSERT(outer, struct outer);\n"
CONTAINED += "void *api(void) { return malloc(sizeof(struct outer)); }"
GROWTH = {
    "no budget": ("", lambda fields: allocated("t", fields)),
    "a cap": ("types: {t: 8}", lambda fields: allocated("t", fields) + "MEMCONTRACT_ASSERT(t, struct t);"),
    "a pattern's budget": ('types: {"t*": 8}', lambda fields: allocated("t", fields)),
    "padding": ("types: {t: {budget: 8, pad: struct}}", padded),
    "a frozen type": ("types: {t: {frozen: true}}", lambda fields: allocated("t", fields)),
    "generations": (
        GENERATIONS + "apis: {make: {}}\ntypes: {t: {budget: {sdk2: 8, sdk3: 32}, pad: allocation}}",
        sized,
    ),
    "budgets above it": (
        "apis: {api: 12}\ntypes: {t: {budget: 8, pad: struct}, outer: 12}",
        lambda fields: padded(fields) + CONTAINED,
    ),
}


@pytest.mark.parametrize("keys, source", GROWTH.values(), ids=GROWTH)
def test_accepting_a_field_that_outgrows(firmware, keys, source):
    firmware.start(source("int a;"), keys)
    firmware.source(source("int a, b, c;"))
    text = firmware.said("--verbose")
    assert text.count(": error: ") == 1 and "no allocation of it costs more" not in text
    assert not re.search(r"\b(\d+) -> \1 bytes", text)
    firmware.follow_steps()
    assert firmware.is_clean()


def test_raising_one_generation_names_it_and_keeps_the_other_promises(firmware):
    firmware.start(sized("int a;"), GENERATIONS + "types: {t: {budget: {sdk2: 8, sdk3: 32}, pad: allocation}}")
    firmware.source(sized("int a, b, c;"))
    text = firmware.said()
    assert "over its budget of 8 for sdk2" in text and "pad: struct" not in text
    assert "`t: {budget: {sdk2: 12, sdk3: 32}, pad: allocation}`" in text
    assert "still to do: raise the budget" in firmware.run("accept", "--reason", "More.", code=1).stdout


def test_raising_a_budget_that_no_release_recorded(firmware):
    source = allocated("t", "int a, b, c;") + "MEMCONTRACT_ASSERT(t, struct t);"
    firmware.start(source)
    firmware.contract("types: {t: 8}")
    firmware.with_header()
    firmware.follow_steps()
    assert firmware.is_clean() and not (firmware.folder / "memcontract.waivers.yaml").exists()


@pytest.mark.parametrize(
    "entry",
    ["{budget: {sdk2: 12, sdk3: 32}, pad: allocation}", "{budget: {sdk3: 32}, pad: allocation}", "{}"],
)
def test_keeping_a_promise(firmware, entry):
    firmware.start(
        sized("int a;"), GENERATIONS + "types: {t: {budget: {sdk2: 8, sdk3: 32}, pad: allocation, frozen: true}}"
    )
    firmware.contract(GENERATIONS + f"types: {{t: {entry}}}")
    firmware.with_header()
    firmware.set_types(set(re.findall(r"keep the promise: `(.*)`", firmware.said())))
    assert firmware.is_clean()


@pytest.mark.parametrize("budget", ["16", "{sdk2: 16, sdk3: 32}"])
@pytest.mark.parametrize("released", ["sizeof(struct t)", "MEMCONTRACT_SIZEOF_FOR(t, struct t, generation)"])
def test_allocating_with_the_macro(firmware, budget, released):
    firmware.start(sized("int a;", released), GENERATIONS + f"types: {{t: {{budget: {budget}, pad: allocation}}}}")
    firmware.source(sized("int a;", "sizeof(struct t)"))
    text = firmware.said()
    firmware.source(sized("int a;", re.search(r"in system code, write (.*)", text)[1]))
    assert firmware.is_clean()
    macro, rest = re.search(r"where an app pays, write (MEMCONTRACT\w+\(.*?\))(.*)", text).groups()
    firmware.source(sized("int a;", macro.replace("GENERATION", "generation")))
    assert ("memcontract accept" in rest) == (released == "sizeof(struct t)")
    if rest:
        firmware.run("accept", "--reason", "Room to grow.")
    assert firmware.is_clean()


def test_adding_the_assertion(firmware):
    firmware.start(allocated("t", "int a;"), "types: {t: 8}")
    firmware.source(allocated("t", "int a;") + re.search(r"add `(.*?)` after the type", firmware.said(code=0))[1])
    assert firmware.is_clean()


def test_padding_the_fields_and_writing_the_header_again(firmware):
    firmware.start(padded("int a;"), "types: {t: {budget: 12, pad: struct}}")
    firmware.source(allocated("t", "int a;") + "MEMCONTRACT_ASSERT(t, struct t);")
    begin, end = re.search(r"put its fields between (\S+) and ([^\s,]+)", firmware.said()).groups()
    firmware.replace("int a;", f"{begin} int a; {end}")
    assert firmware.is_clean()
    firmware.contract("types: {t: {budget: 8, pad: struct}}")
    assert "run `memcontract header` again" in firmware.said()
    assert firmware.is_clean()


def test_packing_the_padding(firmware):
    source = padded("char a; int b;").replace("struct t {", "struct __attribute__((packed)) t {")
    firmware.start(source, "types: {t: {budget: 12, pad: struct}}")
    begin, end = re.search(r"in a packed struct, use (\S+) and (\S+)", firmware.said()).groups()
    firmware.replace("MEMCONTRACT_BEGIN(", begin + "(")
    firmware.replace("MEMCONTRACT_END(", end + "(")
    assert firmware.is_clean()


def test_renaming_an_entry(firmware):
    firmware.start(allocated("timer", "int a, b;"), "types: {timer: {frozen: true}}")
    firmware.source(allocated("alarm", "int a, b;"))
    name, was = re.search(r"rename the entry to `(.*?)` and add `(.*?)` to it", firmware.said()).groups()
    firmware.contract(f"types: {{{name}: {{frozen: true, {was}}}}}")
    assert firmware.is_clean()


def test_correcting_a_name(firmware):
    firmware.start(allocated("timer", "int a;"))
    firmware.contract("types: {timmer: {}}")
    firmware.contract(f"types: {{{re.search(r'''did you mean '(.*)'[?]''', firmware.said())[1]}: {{}}}}")
    assert firmware.is_clean()


def test_waiving_what_could_not_be_judged(firmware):
    source = "int blob(int);\nint api(void) {{ return blob({}); }}"
    firmware.start(source.format(1), "apis: {api: {}}")
    firmware.source(source.format(2))
    assert firmware.verdicts(code=0) == ["warning unproved-change api"]
    firmware.run("accept", "--reason", "It allocates nothing.", "api")
    assert firmware.is_clean()


def test_restoring_a_baseline(firmware):
    firmware.write(".gitignore", "build/\n")
    firmware.start(allocated("t", "int a, b;"))
    commit(firmware)
    firmware.source(allocated("t", "int a;"))
    firmware.run("baseline", "1.0", "--force")
    firmware.tool(*shlex.split(re.search(r"`(git checkout .*)` restores it", firmware.said("--against", "HEAD"))[1]))
    firmware.source(allocated("t", "int a, b;") + "void unrelated(void) {}")
    assert firmware.is_clean("--against", "HEAD")
