"""Every form of debug information gives the types that the sources of the same build give."""

import json
import shutil

import pytest
from project import M4, Project, offsets, type_named

CLANG = ["clang-19", "--target=thumbv7em-none-eabi", "-ffreestanding"]
BARE = ["-nostdlib", "-Wl,-e,main"]

HEADER = """
    #include <stddef.h>
    #include <stdint.h>
    enum colour { red, green };
    typedef struct { int16_t x, y; } point;
    struct shape {
      char kind;
      enum colour colour;
      point corners[2][3];
      unsigned visible : 1, depth : 9;
      signed char tilt : 5;
      union { uint32_t word; struct { uint8_t low, high; }; };
      struct { char tag; long long wide; } inner;
      void (*draw)(const struct shape *, ...);
      char far[300];
      uint8_t tail[];
    };
    struct __attribute__((packed)) wire { char a; uint32_t b; uint32_t c : 3, d : 20; };
    typedef struct hidden hidden_t;
    int other(struct shape *, hidden_t *);
"""
MAIN = """
    #include "shapes.h"
    struct same_name { char only[3]; };
    volatile struct same_name mine;
    volatile struct wire wire;
    struct shape *volatile shape;
    hidden_t *volatile hidden;
    int main(void) {
      volatile struct local { short a; char b; } local = {1, 2};
      return other(shape, hidden) + mine.only[0] + wire.a + local.b;
    }
"""
OTHER = """
    #include "shapes.h"
    struct same_name { long first, second; };
    struct hidden { point at; volatile struct same_name names; };
    int other(struct shape *shape, hidden_t *hidden) { return shape->depth + hidden->names.second; }
"""
FILES = ["src/main.c", "src/other.c"]


def write_sources(project):
    project.write("include/shapes.h", HEADER)
    project.write(FILES[0], MAIN)
    project.write(FILES[1], OTHER)


def build(project, compiler, flags, link=None):
    """Compiles in a build folder, by relative paths. Returns the objects, or the program if LINK gives a linker."""
    (project.folder / "build").mkdir(exist_ok=True)
    inside = Project(project.folder / "build")
    inside.tool(*compiler, *flags, "-I../include", "-c", *(f"../{file}" for file in FILES))
    if link is None:
        return ["build/main.o", "build/other.o"]
    inside.tool(*link, "main.o", "other.o", "-o", "fw.elf")
    return ["build/fw.elf"]


def source_types(project, compiler):
    project.database(*FILES, compiler=compiler, flags=["-Iinclude"])
    return project.snapshot()


def layouts(snapshot):
    keys = ("name", "type", "offset_bits", "size_bits", "element_size", "flexible", "bit_field", "record")
    return [
        (t["name"], t["aliases"], t["file"], t["line"], t["size"], [[f.get(key) for key in keys] for f in t["fields"]])
        for t in snapshot["types"]
    ]


def assert_agree(project, compiler, files):
    elf = project.json("snapshot", "--elf", *files)
    sources = source_types(project, compiler)
    assert len(elf["types"]) == 8
    assert layouts(elf) == layouts(sources)
    assert elf["abi"] == sources["abi"]


FORMS = {
    **{f"dwarf{n}": [f"-gdwarf-{n}"] for n in (2, 3, 4, 5)},
    "strict dwarf2": ["-gdwarf-2", "-gstrict-dwarf"],
    "optimised": ["-g3", "-O2", "-ffunction-sections"],
    "compressed": ["-g", "-gz"],
    "split dwarf4": ["-gdwarf-4", "-gsplit-dwarf"],
    "split dwarf5": ["-gdwarf-5", "-gsplit-dwarf"],
}
LINKED_FORMS = {
    "type units dwarf4": ["-gdwarf-4", "-fdebug-types-section"],
    "type units dwarf5": ["-gdwarf-5", "-fdebug-types-section"],
    "lto": ["-g", "-O2", "-flto"],
    "compressed the old way": ["-g", "-gz=zlib-gnu"],
}


@pytest.mark.parametrize("form", [*FORMS, *LINKED_FORMS])
def test_gcc_programs(project, form):
    write_sources(project)
    flags = (FORMS | LINKED_FORMS)[form]
    assert_agree(project, M4, build(project, M4, flags, [*M4, *flags, *BARE]))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("compiler", [M4, CLANG], ids=["gcc", "clang"])
def test_object_files(project, compiler, form):
    write_sources(project)
    assert_agree(project, compiler, build(project, compiler, FORMS[form]))


@pytest.mark.parametrize("form", ["dwarf2", "dwarf5", "split dwarf5"])
def test_clang_programs(project, form):
    write_sources(project)
    assert_agree(project, CLANG, build(project, CLANG, FORMS[form], [*M4, *BARE]))


def test_clang_lto_describes_a_type_in_one_unit_for_all(project):
    project.write("a.h", "struct inner { virtual int f(); long long x; };\n")
    project.write("a.cpp", '#include "a.h"\nint inner::f() { return 1; }\ninner one;\n')
    project.write(
        "b.cpp", '#include "a.h"\nstruct outer { char c; inner i[2]; } two;\nint main() { return two.i[0].f(); }\n'
    )
    compiler = ["clang++-19", "-fno-rtti"]
    project.tool(*compiler, "-g", "-flto", "a.cpp", "b.cpp", "-o", "fw.elf")
    outer = type_named(project.json("snapshot", "--elf", "fw.elf"), "outer")
    size, align = project.values("b.cpp", "sizeof two.i", "alignof(outer)", compiler=compiler)
    assert (outer["fields"][1]["size_bits"], outer["align"], outer["fields"][1]["record"]["name"]) == (
        size * 8,
        align,
        "inner",
    )


@pytest.mark.parametrize(
    "compiler",
    [
        [*M4, "-mbig-endian"],
        ["clang-19", "--target=powerpc-none-eabi", "-ffreestanding"],
        ["avr-gcc", "-mmcu=atmega328p"],
        ["xtensa-lx106-elf-gcc", "-ffreestanding"],
        ["riscv64-unknown-elf-gcc", "-march=rv32imac", "-mabi=ilp32", "-ffreestanding"],
        ["gcc"],
    ],
    ids=lambda compiler: " ".join(compiler[:2]),
)
def test_archives_of_other_machines(project, compiler):
    write_sources(project)
    for version in (2, 4):
        objects = build(project, compiler, [f"-gdwarf-{version}"])
        project.tool("ar", "rcs", "build/libfw.a", *objects)
        assert_agree(project, compiler, objects)
        assert_agree(project, compiler, ["build/libfw.a"])


def test_big_endian_bit_fields_are_where_the_compiler_stores_them(project):
    project.write("a.c", "struct s { char c; unsigned a : 3, b : 9; } v = {.b = 0x1ff};\n")
    for version in (2, 5):
        project.tool(*M4, "-mbig-endian", f"-gdwarf-{version}", "-c", "a.c")
        project.tool("arm-none-eabi-objcopy", "-O", "binary", "-j", ".data", "a.o", "a.bin")
        bits = "".join(f"{byte:08b}" for byte in (project.folder / "a.bin").read_bytes())
        assert offsets(type_named(project.json("snapshot", "--elf", "a.o"), "s"))["b"] == bits.index("1")


@pytest.mark.parametrize("flags", [["-flto"], ["-flto", "-ffat-lto-objects"]], ids=["slim", "fat"])
def test_lto_object_files(project, flags):
    write_sources(project)
    assert_agree(project, M4, build(project, M4, ["-g", "-O2", *flags]))


CLASSES = """
    namespace ui {
    struct base { virtual int f(); long long stamp; };
    template <class T> struct box { T value; char mark; };
    class widget : public base { box<char> label; base parts[2]; public: struct style { short w; } look; };
    }
"""


@pytest.mark.parametrize(
    "flags",
    [[], ["-fdebug-types-section"], ["-fdebug-types-section", "-gsplit-dwarf"], ["-gdwarf-4", "-fdebug-types-section"]],
    ids=str,
)
@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_classes_that_another_unit_describes(project, compiler, flags):
    project.write("ui.hpp", CLASSES)
    project.write("base.cpp", '#include "ui.hpp"\nint ui::base::f() { return 0; }\nui::base one;\n')
    project.write("main.cpp", '#include "ui.hpp"\nui::widget w;\nint main() { return w.look.w; }\n')
    project.tool(compiler, "-g", *flags, "-c", "base.cpp", "main.cpp")
    project.tool(compiler, "base.o", "main.o", "-o", "fw.elf")
    project.database("base.cpp", "main.cpp", compiler=[compiler])
    if "-gsplit-dwarf" in flags and compiler == "g++":
        assert "type units" in project.run("snapshot", "--elf", "fw.elf", code=3).stderr
        return
    elf = project.json("snapshot", "--elf", "fw.elf")
    assert len(elf["types"]) == 4
    assert layouts(elf) == layouts(project.snapshot())


def test_a_class_that_no_unit_describes_leaves_its_holder_unconfirmed(project):
    project.write("a.cpp", "struct base { virtual int f(); long stamp; };\nstruct holder { base b; char c; } h;\n")
    project.tool("g++", "-g", "-c", "a.cpp")
    project.database("a.cpp", compiler=["g++"])
    project.run("snapshot", "-p", "build", "-o", "sources.json")
    assert project.json("diff", "sources.json", "a.o") == {"types": []}
    project.run("init", "--elf", "a.o")
    assert "-femit-class-debug-always" in project.run("baseline", "1.0", code=3).stderr
    project.tool("g++", "-g", "-femit-class-debug-always", "-c", "a.cpp")
    project.run("baseline", "1.0")


def test_the_toolchains_types_are_left_out_unless_held(project):
    project.write(
        "a.c",
        """
        #include <stdio.h>
        #include <time.h>
        struct alarm { struct tm when; } alarm;
        int main(void) { return fprintf(stdout, "%f", 1.0 / alarm.when.tm_sec); }
        """,
    )
    project.tool(*M4, "-g", "a.c", "--specs=nosys.specs", "-o", "fw.elf")
    project.database("a.c")
    elf = project.json("snapshot", "--elf", "fw.elf")
    assert [t["name"] for t in elf["types"]] == ["alarm", "tm"]
    assert layouts(elf) == layouts(project.snapshot())


def test_checkouts_give_the_same_bytes_wherever_the_program_was_built(tmp_path):
    first, second = Project(tmp_path / "one"), Project(tmp_path / "deeper/two")
    for project in (first, second):
        write_sources(project)
        build(project, M4, ["-g"], [*M4, *BARE])
    expected = first.run("snapshot", "--elf", "build/fw.elf").stdout
    assert str(tmp_path) not in expected
    assert second.run("snapshot", "--elf", "build/fw.elf").stdout == expected
    # Only the linker gives RAM its addresses.
    unlinked, linked = second.json("snapshot", "--elf", "build/other.o", "build/main.o"), json.loads(expected)
    assert unlinked.pop("static_ram")["bytes"] == linked.pop("static_ram")["bytes"] and unlinked == linked
    shutil.copy(first.folder / "build/fw.elf", second.folder / "theirs.elf")
    assert second.run("snapshot", "--elf", "theirs.elf").stdout == expected
    for place in (".", "C:\\work\\fw"):
        for version in (4, 5):
            build(second, M4, [f"-gdwarf-{version}", f"-ffile-prefix-map={second.folder}={place}"], [*M4, *BARE])
            assert second.run("snapshot", "--elf", "build/fw.elf").stdout == expected
