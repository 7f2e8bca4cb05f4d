"""Types of every shape, as the cross compiler lays them out."""

import shutil

import pytest
from project import M4, Project, offsets, type_named

M4_CXX = ["arm-none-eabi-g++", *M4[1:]]


def test_names_aliases_and_spellings(project):
    snapshot = project.measure("""
        #include <stdint.h>
        #include <stdio.h>
        enum mode { off, on };
        typedef struct { char c; enum mode m; } plain_t, *plain_p;
        typedef plain_t again_t;
        typedef struct { int a; } *handle;
        static struct { long v; } only;
        struct outer {
          const char *const text;
          void (*callback)(int, struct outer *);
          uint16_t grid[2][3];
          union { long number; struct { char lo; short hi; }; };
          struct { unsigned a : 3, b : 9; } bits;
          plain_t items[];
        };
    """)
    assert [t["name"] for t in snapshot["types"]] == ["*handle", "outer", "outer.bits", "plain_t", "typeof(only)"]
    assert type_named(snapshot, "plain_t")["aliases"] == ["again_t", "plain_t"]
    outer = type_named(snapshot, "outer")
    assert [f["type"] for f in outer["fields"][:3]] == [
        "const char *const",
        "void (*)(int, struct outer *)",
        "uint16_t[2][3]",
    ]
    names = ["grid", "number", "lo", "hi", "bits", "items"]
    expected = project.values(
        "a.c", "sizeof(plain_t)", "sizeof(struct outer)", *(f"8 * __builtin_offsetof(struct outer, {n})" for n in names)
    )
    assert [type_named(snapshot, "plain_t")["size"], outer["size"], *(offsets(outer)[n] for n in names)] == expected
    assert outer["fields"][-1]["flexible"] and outer["fields"][-1]["element_size"] == expected[0]
    assert (outer["file"], outer["line"], outer["certified"]) == ("a.c", 8, True)


def test_two_types_with_one_name_and_one_type_with_two_layouts(project):
    project.write("shared.h", "struct shared { char c[WIDTH]; };")
    project.write("a.c", '#include "shared.h"\nstruct node { char c; };')
    project.write("b.c", '#include "shared.h"\nstruct node { long a, b; };')
    project.database(("a.c", ["-DWIDTH=1"]), ("b.c", ["-DWIDTH=2"]), ("b.c", ["-DWIDTH=3"]))
    found = [(t["name"], t["file"], t["size"]) for t in project.snapshot()["types"]]
    assert found == [("node", "a.c", 1), ("node", "b.c", 8), *(("shared", "shared.h", n) for n in (1, 2, 3))]


def test_a_later_file_adds_its_typedefs_and_its_headers_local_types(project):
    project.write("a.c", "struct thing { int a; };")
    project.write("b.c", "typedef struct thing thing_t; thing_t *p;")
    project.write("c.h", "static inline int unused(void) { union { int i; char c; } pun = {0}; return pun.c; }")
    project.write("c.c", '#include "c.h"')
    project.database("a.c", "b.c", "c.c")
    snapshot = project.snapshot()
    assert type_named(snapshot, "thing_t")["name"] == "thing"
    assert type_named(snapshot, "typeof(pun)")["function"] == "unused"


def test_unusual_function_definitions_hide_no_type(project):
    snapshot = project.measure("""
        int old_style(a) int a; { struct in_old { char c[3]; } v = {{a}}; return v.c[0]; }
        void handler(void) { }
        void other(void) __attribute__((weak, alias("handler")));
        enum __attribute__((packed)) { first, second } small;
        struct point { int x; } origin = (struct point){0}, *returns(void);
        struct made { short s; } make(void) { return (struct made){'}'}; }
        void packs(void) {
        #pragma pack(1)
        }
        struct __attribute__((may_alias)) last { char c; int i; };
    """)
    assert {t["name"]: (t["size"], t["align"]) for t in snapshot["types"]} == {
        "in_old": (3, 1),
        "point": (4, 4),
        "made": (2, 2),
        "last": (5, 1),
    }


def test_a_body_that_needs_the_optimiser(project):
    snapshot = project.measure(
        """
        static inline __attribute__((always_inline)) void call(int n) {
          struct __attribute__((packed)) local { int i; } v = {n};
          __asm__ volatile("svc %0" : : "i"(v.i));
        }
        struct __attribute__((packed)) wire { int a, b; };
        void run(void) { call(1); }
    """,
        flags=["-O2"],
    )
    assert (type_named(snapshot, "wire")["align"], type_named(snapshot, "local")["size"]) == (1, 4)


def test_cxx_classes_and_template_instances(project):
    snapshot = project.measure(
        """
        namespace ui {
        template <class T, int N> struct ring { T items[N]; char head; };
        class widget { struct __attribute__((packed)) state { int a; }; state s; public: virtual ~widget(); };
        struct button : widget { ring<short, 3> log; };
        }
        using never_used = ui::ring<long long, 2>;
    """,
        name="a.cpp",
        compiler=M4_CXX,
    )
    names = ["ui::widget", "ui::button", "never_used"]
    expected = project.values("a.cpp", *(f"{op}({n})" for n in names for op in ("sizeof", "alignof")), compiler=M4_CXX)
    assert [type_named(snapshot, n)[key] for n in names for key in ("size", "align")] == expected
    assert type_named(snapshot, "ui::widget::state")["align"] == 1
    assert list(offsets(type_named(snapshot, "ui::button"))) == ["(base ui::widget)", "log"]


def test_files_that_differ_only_where_clang_cannot_see(project):
    project.write("t.h", "struct ATTRIBUTE t { unsigned char a : 3; unsigned b : 3; };")
    for name in "ab":
        project.write(f"{name}.c", '#include "t.h"')
    project.database(
        ("a.c", ["-DATTRIBUTE="]),
        ("b.c", ["-DATTRIBUTE=__attribute__((gcc_struct))"]),
        compiler=["gcc", "-mms-bitfields"],
    )
    assert [t["size"] for t in project.snapshot()["types"]] == [4, 8]


def test_feature_tests_get_the_compilers_answers(project):
    project.write("a.c", "int first;")
    project.write(
        "b.c",
        """
        #if __has_attribute(noclone) && !__has_builtin(__builtin_assume)
        struct only_gcc { int a; };
        void *make(void) { return __builtin_malloc(sizeof(struct only_gcc)); }
        #endif
    """,
    )
    project.database("a.c", "b.c")
    assert [site["type"] for site in project.snapshot()["allocations"]] == ["only_gcc"]


def test_system_types_appear_only_when_held_or_allocated(project):
    snapshot = project.measure("""
        #include <stdlib.h>
        #include <time.h>
        struct alarm { struct tm at; };
        void *make(void) { return malloc(sizeof(div_t)); }
    """)
    assert [t["name"] for t in snapshot["types"]] == ["alarm", "div_t", "tm"]


def test_two_checkouts_give_the_same_bytes(tmp_path):
    outputs = []
    for name in ("one", "two words é"):
        checkout = Project(tmp_path / name)
        checkout.write("include/t.h", "typedef struct { int a; } t;")
        checkout.write("src/a.c", '#include <stdlib.h>\n#include "t.h"\nvoid *f(void) { return malloc(sizeof(t)); }')
        checkout.database(str(checkout.folder / "src/a.c"), flags=[f"-I{checkout.folder}/src/../include"])
        outputs.append(checkout.run("snapshot", "-p", "build").stdout)
    assert outputs[0] == outputs[1] and '"include/t.h"' in outputs[0]


@pytest.mark.parametrize(
    "source, cause",
    [
        ("struct a { int x; };\nvoid f(void) { return undeclared + ; }", "undeclared"),
        ('int a;\n#include "generated.h"', "build first"),
        ('struct a { int x; };\n_Static_assert(sizeof(struct a) == 1, "too big");', "too big"),
    ],
)
def test_a_file_that_does_not_compile_is_inconclusive(project, source, cause):
    (problem,) = project.measure(source, code=3)["problems"]
    assert (problem["file"], problem["line"]) == ("a.c", 2) and cause in problem["message"]


def test_files_for_two_machines_are_inconclusive(project):
    assert shutil.which("avr-gcc")
    project.write("a.c", "struct a { int x; };")
    project.write("b.c", "struct b { int x; };")
    project.database("a.c", "b.c")
    database = project.folder / "build/compile_commands.json"
    database.write_text(
        database.read_text().replace('"arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb"', '"avr-gcc"', 1)
    )
    assert "exclude" in project.snapshot(code=3)["problems"][0]["message"]


def test_line_directives_that_name_no_file_are_undone(project):
    snapshot = project.measure("""
        #line 1 "part.h"
        #include <stddef.h>

        struct first { int a; };
        #line 40 "other.c"
        struct second { int a; };
    """)
    assert [(t["file"], t["line"]) for t in snapshot["types"]] == [("a.c", 4), ("a.c", 6)]
