"""Commands on ELF files, and every way in which one could pass without having been read."""

import json
import random
import re
import subprocess

import pytest
from project import M4, MACROS, PROGRAM, type_named

TIMER = "struct timer { int due; } timer;\nstruct spare { char c; } spare;\n"
GROWN = TIMER.replace("int due;", "int due; int period;")


def link(project, source, *flags, output="fw.elf"):
    project.write("main.c", source + "\nint main(void) { return 0; }\n")
    project.tool(*M4, f"-I{MACROS}", *(flags or ["-g"]), "main.c", "--specs=nosys.specs", "-o", output)


def contract(project, text="", target="elf: fw.elf"):
    project.write("memcontract.yaml", f"version: 1\ntargets:\n  watch: {{{target}}}\n{text}\n")


def refusal(project, *files, code=2):
    message = project.run("snapshot", "--elf", *files, code=code).stderr
    assert files[-1] in message
    return message


def section(project, file, name):
    """Its offset and size."""
    found = re.search(rf"{name}\s+PROGBITS\s+\w+ (\w+) (\w+)", project.tool("readelf", "-SW", file))
    return int(found[1], 16), int(found[2], 16)


def test_diff_takes_elf_files_snapshots_and_baselines(project):
    link(project, TIMER, output="old.elf")
    project.database("main.c")
    contract(project, target="build: build")
    project.run("baseline", "1.0")
    project.run("snapshot", "--elf", "old.elf", "-o", "old.json")
    link(project, GROWN)
    for old in ("old.elf", "old.json", "baselines/1.0/watch.json"):
        (change,) = project.json("diff", old, "fw.elf")["types"]
        assert [change[key] for key in ("name", "change", "was", "now")] == ["timer", "grew", 4, 8]
        assert project.json("diff", "fw.elf", old)["types"][0]["change"] == "shrank"
    assert "new field 'period'" in project.run("diff", "old.elf", "fw.elf").stdout


def test_a_long_diff_keeps_every_change_of_size_and_lists_the_rest(project):
    def types(more, name):
        return "".join(f"struct g{i} {{ int a; {more} }} g{i}; struct s{i} {{ int {name}; }} s{i};\n" for i in range(8))

    link(project, types("", "old"), output="old.elf")
    link(project, types("char b, c, d, e; int large[4];", "new"))
    text = project.run("diff", "old.elf", "fw.elf").stdout
    assert text.count("grew from 4 to 24 bytes") == text.count("'large'") == text.count("and 2 more fields") == 8
    assert "changed: s0 (4), s1 (4)" in text
    assert [len(t["fields"]) for t in project.json("diff", "old.elf", "fw.elf")["types"]] == [5] * 8 + [1] * 8


def test_from_init_to_a_failing_check_without_sources(project):
    link(project, TIMER)
    (project.folder / "main.c").unlink()
    project.run("init", "--elf", "fw.elf")
    project.run("baseline", "1.0")
    assert "no allocation sites" in project.run("check").stdout
    link(project, GROWN)
    (finding,) = project.json("check", code=1)["findings"]
    assert [finding[key] for key in ("rule", "subject", "was", "now")] == ["type-grew", "timer", 4, 8]
    (explained,) = project.json("explain", "timer")["types"]
    assert (explained["size"], explained["releases"][0]["size"]) == (8, 4)
    assert project.json("explain", "timer", "--elf", "fw.elf")["types"][0]["size"] == 8


def test_a_list_of_files_and_a_target_picked_by_its_file(project):
    project.write("a.c", "struct a { int x; } a;\n")
    project.write("b.c", "struct b { int x; } b;\n")
    project.tool(*M4, "-g", "-c", "a.c", "b.c")
    project.run("init", "--elf", "a.o", "b.o")
    assert [t["name"] for t in project.json("snapshot")["types"]] == ["a", "b"]
    project.write("memcontract.yaml", "version: 1\ntargets: {one: {elf: a.o}, two: {elf: b.o}}\n")
    assert [t["name"] for t in project.json("snapshot", "--elf", "b.o")["types"]] == ["b"]
    project.tool("gcc", "-g", "-c", "b.c")
    assert "another ABI" in project.run("snapshot", "--target", "one", "--elf", "a.o", "b.o", code=2).stderr


def test_covering_nothing_is_no_pass(project):
    link(project, TIMER)
    contract(project)
    assert "no type is covered" in project.run("baseline", "1.0", code=3).stderr
    project.run("check", "--no-baseline", code=3)


def test_a_release_from_sources_holds_its_allocated_types_in_an_elf_file(project):
    allocates = "#include <stdlib.h>\nvoid *make(void) { return malloc(sizeof timer); }\n"
    link(project, TIMER + allocates)
    project.database("main.c")
    contract(project, target="build: build")
    project.run("baseline", "1.0")
    contract(project)
    link(project, GROWN + allocates)
    assert [f["subject"] for f in project.json("check", code=1)["findings"]] == ["timer"]


def test_a_named_type_that_is_unused_gets_the_flag(project):
    source = "struct timer { int due; };\nstruct timers { int n; } used;"
    link(project, source)
    contract(project, "types: {timer: 4}")
    assert "-fno-eliminate-unused-debug-types" in project.run("check", "--no-baseline", code=1).stdout
    assert "-fno-eliminate-unused-debug-types" in project.run("explain", "timer", code=2).stderr
    link(project, source, "-g", "-fno-eliminate-unused-debug-types")
    project.run("check", "--no-baseline")


def test_a_released_type_that_is_absent_is_an_open_question(project):
    link(project, TIMER)
    contract(project, 'types: {"*": {}}')
    project.run("baseline", "1.0")
    link(project, GROWN.replace("} timer;", "};"))
    (problem,) = project.json("check", code=3)["problems"]
    assert "'timer'" in problem["message"] and "-fno-eliminate-unused-debug-types" in problem["message"]
    contract(project, 'types: {"*": {}}\nwaivers: [{rule: type-missing, subject: timer, reason: Removed.}]')
    assert [f["waiver"]["reason"] for f in project.json("check")["findings"]] == ["Removed."]


def test_an_elf_file_beside_sources_must_agree_with_them(project):
    link(project, TIMER)
    project.database("main.c")
    contract(project, "types: {timer: {}}", target="build: build, elf: fw.elf")
    project.run("baseline", "1.0")
    project.write("main.c", GROWN)
    assert "'timer' takes 4 bytes in it and 8 in the sources" in project.run("check", code=1).stdout
    project.run("baseline", "1.1", code=3)
    link(project, GROWN)
    project.run("check", code=1)
    project.run("baseline", "1.0", "--force")
    project.write("main.c", GROWN.replace("int due; int period;", "int period; int due;"))
    assert "stale" in project.run("check", code=3).stdout
    project.write("else.c", "struct unrelated { int x; } u;\n")
    project.tool(*M4, "-g", "-c", "else.c", "-o", "fw.elf")
    assert "none of its types" in project.run("check", code=3).stdout
    project.tool("gcc", "-g", "-c", "main.c", "-o", "fw.elf")
    assert "ABI" in project.run("check", code=3).stdout
    (project.folder / "fw.elf").unlink()
    assert "build first" in project.run("check", code=3).stdout


def test_padding_is_judged_by_what_the_layout_shows(project):
    def padded(before):
        fields = f"{before} MEMCONTRACT_BEGIN(timer) char kind; int due; MEMCONTRACT_END(timer)"
        return f"#include <memcontract/memcontract.h>\nstruct timer {{ {fields} }} timer;\n"

    def rules():
        return {f["rule"] for f in project.json("check", "--no-baseline", code=1)["findings"]}

    contract(project, "types: {timer: {budget: 16, pad: struct}}")
    project.run("header", "-o", "sizes.h")
    link(project, padded(""), "-g", "-include", "sizes.h")
    assert "that padding moved" in project.run("check", "--no-baseline").stdout
    link(project, padded(""))
    assert rules() == {"padding-missing"}
    link(project, padded("char first;"), "-g", "-include", "sizes.h")
    assert "padding-moved-field" in rules()
    (moved,) = type_named(project.json("snapshot"), "timer")["padding"]["moved"]
    assert [moved["plain_offset_bits"]] == project.values("main.c", "8 * __builtin_offsetof(struct timer, kind)")


def test_a_program_without_types_of_its_own_is_refused(project):
    link(project, TIMER, "-g0")
    assert section(project, "fw.elf", ".debug_info")[1] > 0, "the C library has debug information"
    assert "with -g" in refusal(project, "fw.elf")
    link(project, TIMER, "-g1")
    assert "-g1" in refusal(project, "fw.elf", code=3)
    project.run("diff", "fw.elf", "fw.elf", code=3)
    project.tool("clang-19", "-gline-tables-only", "-c", "main.c")
    assert "-g1" in refusal(project, "main.o")
    project.tool("avr-gcc", "-g", "-c", "main.c")
    assert "STABS" in refusal(project, "main.o")

    link(project, TIMER)
    project.tool("arm-none-eabi-objcopy", "--only-keep-debug", "fw.elf", "fw.debug")
    project.tool("arm-none-eabi-strip", "fw.elf")
    assert "no debug information" in refusal(project, "fw.elf")
    project.run("diff", "fw.debug", "fw.elf", code=2)
    project.tool("arm-none-eabi-objcopy", "--add-gnu-debuglink=fw.debug", "fw.elf")
    assert "separate file" in refusal(project, "fw.elf")
    assert type_named(project.json("snapshot", "--elf", "fw.debug"), "timer")["size"] == 4


def test_a_part_that_cannot_be_read_is_inconclusive(project):
    project.write("lib.c", "struct lib { int x; } lib;\n")
    project.tool(*M4, "-g1", "-c", "lib.c")
    contract(project, "types: {timer: 4}")
    for flags in ([], ["-fdebug-types-section"]):
        link(project, TIMER, "-g", *flags, "lib.o")
        assert "lib.c was compiled with -g1" in project.run("check", "--no-baseline", code=3).stdout
    contract(project, "types: {timer: 4}\nexclude: [lib.c]")
    project.run("check", "--no-baseline")

    contract(project, "types: {timer: 4}")
    for version in (4, 5):
        project.tool(*M4, f"-gdwarf-{version}", "-gsplit-dwarf", "-c", "lib.c")
        link(project, TIMER, "-g", "lib.o")
        project.run("check", "--no-baseline")
        project.tool(*M4, f"-gdwarf-{version}", "-gsplit-dwarf", "-Dx=y", "-c", "lib.c")
        assert "lib.dwo" in project.run("check", "--no-baseline", code=3).stdout
        (project.folder / "lib.dwo").unlink()
        assert "lib.dwo" in project.run("check", "--no-baseline", code=3).stdout

    project.tool(*M4, "-c", "lib.c")
    project.tool(*M4, "-g", "-c", "main.c")
    project.tool("ar", "rcs", "fw.a", "main.o", "lib.o")
    assert "lib.o: it has no debug information" in refusal(project, "fw.a", code=3)
    project.tool("arm-none-eabi-strip", "--strip-unneeded", "lib.o")
    project.write("start.s", ".global start\n.type start, %function\nstart: nop\n")
    project.tool(*M4, "-c", "start.s")
    project.tool("ar", "rcs", "fw.a", "lib.o", "start.o")
    assert refusal(project, "fw.a", code=3).count("no debug information") == 1


def test_files_of_other_kinds_are_refused_with_the_cause(project):
    link(project, TIMER)
    assert "no such file" in refusal(project, "absent.elf")
    assert "neither an ELF file" in refusal(project, "main.c")
    assert "no regular file" in refusal(project, ".")
    project.tool("clang-19", "-g", "-flto", "-c", "main.c")
    assert "bitcode" in refusal(project, "main.o")
    project.tool("ar", "rcS", "bitcode.a", "main.o")
    assert "bitcode" in refusal(project, "bitcode.a")
    project.tool(*M4, "-g", "-fdebug-types-section", "-c", "main.c")
    assert "link it first" in refusal(project, "main.o")
    project.tool("ar", "rcT", "thin.a", "main.o")
    assert "thin archive" in refusal(project, "thin.a")


@pytest.mark.parametrize("file", ["fw.elf", "main.o", "fw.a"])
def test_a_file_cut_short_is_refused(project, file):
    link(project, TIMER)
    project.write("lib.c", "struct lib { int x; } lib;\n")
    project.tool(*M4, "-g", "-c", "main.c", "lib.c")
    project.tool("ar", "rcs", "fw.a", "main.o", "lib.o")
    whole = (project.folder / file).read_bytes()
    last_member = [whole.index(b"lib.o/") + extra for extra in (0, 30, 60)] if file == "fw.a" else []
    for length in [0, 4, 20, len(whole) - 2, *last_member, *range(60, len(whole), len(whole) // 25)]:
        (project.folder / "cut").write_bytes(whole[:length])
        refusal(project, "cut")


def test_damage_never_crashes_and_zeros_never_hide_a_type(project):
    source = "".join(f"struct t{i} {{ char a[{i + 1}]; struct t{i} *next; int b : 3; }} v{i};\n" for i in range(12))
    link(project, source, "-g", "-nostdlib", "-Wl,-e,main")
    whole = (project.folder / "fw.elf").read_bytes()
    start, size = section(project, "fw.elf", ".debug_info")

    def read(at, new):
        (project.folder / "bad.elf").write_bytes(whole[:at] + new + whole[at + len(new) :])
        done = subprocess.run(
            [PROGRAM, "snapshot", "--elf", "bad.elf"], cwd=project.folder, capture_output=True, timeout=60
        )
        assert done.returncode in (0, 2, 3) and b"internal error" not in done.stderr, (at, new, done.stderr)
        return done

    for at in range(start, start + size - 150, 23):
        done = read(at, bytes(64))
        assert done.returncode != 0 or len(json.loads(done.stdout)["types"]) == 12
    rng = random.Random(1)
    for _ in range(150):
        read(rng.randrange(start, len(whole)), rng.randbytes(2))
