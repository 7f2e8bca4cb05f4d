"""An error carries the input that shows it, and what cannot be shown is a warning on the line that changed."""

import shutil
import subprocess

import pytest
from project import M4, ROOT

APIS = 'apis: {"api*": {}}'
CXX = ["arm-none-eabi-g++", *M4[1:], "-fno-exceptions"]
COUNTING_HEAP = """
#include <stdio.h>
static size_t taken;
void *counted(size_t size) { taken += size; return 0; }
#define malloc counted
"""


def edited(firmware, source, old, new, contract=APIS):
    """Freezes the source, and then replaces one piece of it."""
    assert source.count(old) == 1
    firmware.contract(contract)
    firmware.release("1.0", source)
    firmware.source(source.replace(old, new))


def really_takes(firmware, source, call):
    """The bytes that a call asks for when it is compiled and run."""
    firmware.write(
        "real.c", f'#include <stdlib.h>\n{COUNTING_HEAP}{source}\nint main(void) {{ {call}; printf("%zu", taken); }}'
    )
    firmware.tool("gcc", "-m32", "-w", "real.c", "-o", "real")
    return int(firmware.tool("./real"))


@pytest.mark.parametrize(
    "old, new",
    [("w * h", "w * h * 2"), ("w * h", "(w + 7) / 8 * 8 * h"), ("w * h", "w * h + (w == 1234 && h > w ? 9 : 0)")],
)
def test_a_witness_is_a_test_case(firmware, old, new):
    source = "void *api(unsigned w, unsigned h) { return malloc(w * h); }"
    edited(firmware, source, old, new)
    found = {finding["rule"]: finding for finding in firmware.findings(code=1)}
    for rule, values in [
        ("api-grew", found["api-grew"]["witness"]["calls"][0]["arguments"]),
        ("allocation-grew", found["allocation-grew"]["witness"]["inputs"]),
    ]:
        call = "api({w}, {h})".format(**values)
        measured = [really_takes(firmware, text, call) for text in (source, source.replace(old, new))]
        assert [found[rule]["was"], found[rule]["now"]] == measured


def test_a_dropped_free_is_one_cause_however_many_apis_feel_it(firmware):
    source = """
        static void done(void *p) {
          free(p);
        }
        void api_a(void) { done(malloc(8)); }
        void api_b(void) { done(malloc(24)); }
    """
    edited(firmware, source, "free(p);", "")
    text = firmware.run("check", code=1).stdout
    assert text.count("error:") == 1 and "done() no longer frees" in text and "api_a() 2 times takes 16 bytes" in text


def test_an_object_comes_from_the_api_that_makes_it(firmware):
    source = """
        struct box { int is_large; void *data; };
        struct box *api_new(void) { struct box *b = malloc(sizeof *b); b->is_large = 0; b->data = malloc(4); return b; }
        void api_delete(struct box *b) { free(b->data); free(b); }
        void api_use(struct box *b) { if (b->is_large) free(malloc(1)); }
    """
    edited(firmware, source, "free(b->data);", "")
    assert firmware.errors() == ["api-grew api_delete"]
    # No call makes a large box, so no run shows this. The path is one that the release has too.
    firmware.source(source.replace("free(malloc(1));", "{ void *p = malloc(1); free(malloc(1)); free(p); }"))
    assert firmware.errors() == ["function-grew api_use"]


def test_a_field_is_the_same_input_wherever_the_layout_puts_it(firmware):
    source = "struct config { int count, flags; };\nvoid *api(const struct config *c) { return malloc(c->count); }"
    edited(firmware, source, "int count, flags;", "int added, flags, count;")
    assert firmware.verdicts(code=0) == []
    firmware.source(source.replace("count", "length"))
    assert firmware.verdicts(code=0) == []
    firmware.source(source.replace("flags;", "flags, extra;").replace("c->count)", "c->count + c->extra)"))
    assert "error api-grew api" not in firmware.verdicts(code=1)


@pytest.mark.parametrize("old, new", [("radio(1);", "radio(2);"), ("radio(1);", "radio(1); modem();")])
def test_a_changed_call_into_unknown_code_is_unproved(firmware, old, new):
    source = "void radio(int), modem(void);\nstatic void start(void) {\nradio(1);\n}\nvoid api_a(void) { start(); }\nvoid api_b(void) { start(); }"
    edited(firmware, source, old, new)
    (finding,) = firmware.findings(code=0)
    assert (finding["rule"], finding["subject"], finding["line"]) == ("unproved-change", "start", 7)
    assert "no source" in finding["details"][0]["message"]


def test_start_up_code_is_held_without_being_listed(firmware):
    source = """
        long xTaskCreate(void (*)(void *), const char *, uint16_t, void *, unsigned long, void **);
        static void task(void *argument) { for (;;); }
        __attribute__((constructor)) static void early(void) { malloc(4); }
        int main(void) { xTaskCreate(task, "a", 64, 0, 1, 0); for (;;); }
    """
    edited(firmware, source, "0); for", '0); xTaskCreate(task, "b", 4096, 0, 1, 0); for', contract="")
    assert firmware.errors() == ["api-grew main"]
    firmware.source(source.replace("malloc(4);", "malloc(4); malloc(4);"))
    assert firmware.errors() == ["api-grew constructors"]


def test_a_renamed_api_is_followed_and_a_removed_one_costs_nothing(firmware):
    source = "void *api_a(void) { return malloc(4); }\nvoid *api_b(int n) { return malloc(n); }"
    edited(firmware, source, "api_a", "renamed", contract="apis: {api_a: {}, api_b: {}}")
    firmware.contract("apis: {renamed: {}, api_b: {}}")
    assert firmware.json("check")["findings"] == [] and "APIs" not in str(firmware.json("check")["notes"])
    firmware.source(source.splitlines()[1])
    firmware.contract("apis: {api_b: {}}")
    assert firmware.verdicts(code=0) == []


def test_listed_frees_and_string_copies_count(firmware):
    source = "char *copy(const char *); void drop(int, void *);\nvoid api(const char *s) { drop(0, copy(s)); }"
    contract = APIS + "\nallocators: {copy: {string: 1}, drop: {frees: 2}}"
    edited(firmware, source, "drop(0, copy(s));", "drop(0, copy(s)); drop(0, copy(s));", contract)
    assert firmware.verdicts(code=0) == []
    firmware.source(source.replace("drop(0, copy(s))", "copy(s)"))
    assert firmware.errors() == ["api-grew api"]


def test_a_waiver_reaches_as_far_as_its_witness(firmware):
    edited(firmware, "void api(size_t n) { malloc(n); }", "malloc(n);", "malloc(n); malloc(n);")
    firmware.paste_waivers()
    firmware.run("check")
    firmware.source("void api(size_t n) { malloc(n); malloc(n * 100); }")
    assert firmware.errors() == ["api-grew api"]


def test_an_app_passes_valid_strings_and_vectors(firmware):
    source = """
        #include <string>
        #include <vector>
        size_t api_name(const std::string &name) { const auto &own = name; return own.size(); }
        size_t api_sum(const std::vector<long> &all) { const auto &own = all; return own.size(); }
    """
    firmware.contract(APIS)
    firmware.database("main.cpp", compiler=CXX)
    firmware.source(source, "main.cpp")
    firmware.run("baseline", "1.0")
    firmware.source(source.replace("const auto &own", "auto own"), "main.cpp")
    found = {
        f["subject"]: (f["now"], f["witness"]["inputs"]) for f in firmware.findings(code=1) if f["severity"] == "error"
    }
    # libstdc++ keeps up to 15 characters in the string itself.
    assert found == {"api_name": (17, {"strlen(name)": 16}), "api_sum": (4, {"all.size()": 1})}


@pytest.mark.parametrize(
    ("contract", "error"), [(APIS, "api-grew api"), ("rules: {unproved-change: error}", "unproved-change api")]
)
def test_the_parts_of_a_struct_in_two_registers_are_told_apart(firmware, contract, error):
    source = "struct span {{ size_t start, length; }};\nvoid *api(struct span s) {{ return malloc({}); }}"
    firmware.contract(contract)
    firmware.database("main.c", compiler=["gcc"])
    firmware.release("1.0", source.format("s.length + 1"))
    firmware.source(source.format("1 + s.length"))
    assert firmware.findings(code=0) == []
    firmware.source(source.format("s.start + 1"))
    assert firmware.errors() == [error]


@pytest.mark.parametrize(
    "statement",
    [
        "text = std::string(n + 24, ' ');",
        "text.reserve(n + 24);",
        "text.resize(n + 24);",
        "text.append(n + 24, ' ');",
        "items.resize(n + 24);",
        "items.insert(items.end(), n + 24, 0);",
        "lengthen(n + 24);",
    ],
)
def test_a_longer_container_is_not_passed_in_silence_without_apis(firmware, statement):
    source = f"""
        #include <string>
        #include <vector>
        std::string text;
        std::vector<long> items;
        void lengthen(size_t length) {{ text.resize(length); }}
        void fill(size_t n) {{ {statement} }}
    """
    firmware.contract("rules: {unproved-change: error}")
    firmware.database("main.cpp", compiler=CXX)
    firmware.source(source, "main.cpp")
    firmware.run("baseline", "1.0")
    firmware.source(source.replace("24", "20"), "main.cpp")
    firmware.run("check")
    firmware.source(source.replace("24", "64"), "main.cpp")
    assert firmware.errors() == ["unproved-change fill" if "items" in statement else "function-grew fill"]


def test_a_function_that_clang_refuses_costs_only_itself(firmware):
    source = """
        struct unused { int a; };
        void *odd(void) { void *inner(void) { return malloc(64); } return inner(); }
        void *plain(void) { return malloc(8); }
    """
    edited(firmware, source, "int a;", "int a, b;", contract="")
    assert "cannot read odd()" in firmware.run("check").stdout
    firmware.source(source.replace("malloc(8)", "malloc(9)"))
    assert firmware.errors() == ["allocation-grew plain"]
    firmware.source(source.replace("64", "4096"))
    assert "odd() can allocate and has changed" in firmware.run("check", code=3).stdout


@pytest.mark.parametrize(
    "compiler, assembly",
    [
        (["xtensa-lx106-elf-gcc"], '"rsr.ccount %0" : "=a"(ticks)'),
        (["avr-gcc", "-mmcu=atmega328p"], '"in %0, 0x26" : "=r"(ticks)'),
        (["riscv64-unknown-elf-gcc"], '"rdcycle %0" : "=r"(ticks)'),
    ],
)
def test_code_is_read_for_targets_with_their_own_assembly(firmware, compiler, assembly):
    source = f"""
        void *malloc(__SIZE_TYPE__);
        void api(int n) {{ unsigned char ticks; __asm__ volatile({assembly}); if (ticks > 7) malloc(n * 2); }}
    """
    firmware.contract(APIS)
    firmware.database("main.c", compiler=compiler)
    firmware.write("main.c", source)
    firmware.run("baseline", "1.0")
    firmware.write("main.c", source.replace("n * 2", "n * 3"))
    assert firmware.errors() == ["allocation-grew api", "api-grew api"]


def test_a_function_of_an_interpreter_is_proved_or_fails(firmware):
    shutil.copytree("/usr/share/duktape", firmware.folder, dirs_exist_ok=True)
    firmware.database("duktape.c")
    firmware.contract('apis: {"duk_*": {}}')
    firmware.run("baseline", "1.0")
    source = (firmware.folder / "duktape.c").read_text()
    start = "DUK_INTERNAL duk_ret_t duk_bi_array_prototype_pop(duk_hthread *thr) {\n"
    assert source.count(start) == 1
    for added, expected in [("thr->heap->rnd_state[0]++;", []), ("duk_push_array(thr);", ["error function-grew"])]:
        (firmware.folder / "duktape.c").write_text(source.replace(start, start + added))
        assert firmware.verdicts(code=len(expected)) == [f"{text} duk_bi_array_prototype_pop" for text in expected]


def test_a_release_is_the_same_bytes_in_every_folder(firmware, tmp_path_factory):
    firmware.contract(APIS)
    firmware.release("1.0", "#include <assert.h>\nconst char *api(int n) { assert(malloc(n)); return __TIME__; }")
    moved = type(firmware)(tmp_path_factory.mktemp("elsewhere"))
    moved.contract(APIS)
    shutil.copy(firmware.folder / "main.c", moved.folder)
    moved.release("1.0")
    assert subprocess.run(["diff", "-r", firmware.folder / "baselines", moved.folder / "baselines"]).returncode == 0


def test_code_that_is_missing_damaged_or_another_releases_is_refused(firmware):
    firmware.release("1.0", "void *f(void) { return malloc(1); }")
    firmware.release("2.0", "void *f(void) { return malloc(2); }")
    firmware.source("void *f(void) { return 0; }")
    code = firmware.folder / "baselines/1.0/watch.code"
    good = code.read_bytes()
    other = (firmware.folder / "baselines/2.0/watch.code").read_bytes()
    for bad in [b"", good[:-9], good[:40] + b"x" + good[41:], good[:-4] + b"\xff\xff\xff\x7f", other]:
        code.write_bytes(bad)
        assert "baselines/1.0/watch.code" in firmware.run("check", code=2).stderr
    code.unlink()
    assert "is missing" in firmware.run("check", code=2).stderr


def test_the_golden_baseline_with_code_keeps_its_meaning(firmware):
    shutil.copytree(ROOT / "tests/golden/release-v2", firmware.folder, dirs_exist_ok=True)
    assert firmware.findings(code=0) == []
    source = (firmware.folder / "main.c").read_text()
    firmware.write("main.c", source.replace("free(scratch);", ""))
    assert firmware.errors() == ["api-grew api_checksum"]
    firmware.write("main.c", source.replace(".buffer = 64", ".buffer = 65"))
    assert firmware.errors() == ["allocation-grew api_open", "api-grew api_open"]
