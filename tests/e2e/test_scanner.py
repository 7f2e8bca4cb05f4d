"""What the scanner makes of flags, headers, linker wrappers and other compilers' builtins."""

import pytest
import stored
import yaml
from firmware import allocated
from project import M4, Project

CXX = ["arm-none-eabi-g++", *M4[1:]]


def outcomes(firmware, code):
    return [text for text in firmware.verdicts(code=code) if not text.startswith("note")]


def requests(firmware):
    return {site["function"]: site["fixed"] for site in firmware.snapshot()["allocations"]}


@pytest.mark.parametrize(
    "flags, code",
    [
        ("-fno-exceptions -fexceptions", "try { return malloc(8); } catch (...) { return 0; }"),
        ("-fno-rtti -frtti", "struct b { virtual ~b(); }; return dynamic_cast<void *>((b *)malloc(8));"),
        ("-fno-asm -fasm", "typeof(1) n = 8; return malloc(n);"),
        ("-fpack-struct -fno-pack-struct", "return malloc(2 * alignof(pair));"),
    ],
    ids=["exceptions", "rtti", "asm", "packing"],
)
def test_the_last_of_two_opposite_flags_counts(firmware, flags, code):
    firmware.database("main.cpp", compiler=CXX, flags=flags.split())
    firmware.source(f"struct pair {{ char c; int i; }};\nvoid *f() {{ {code} }}", "main.cpp")
    assert requests(firmware) == {"f": 8}


def test_a_baseline_has_the_enumerators_that_code_names_but_no_quantities(firmware):
    firmware.release(
        "1.0",
        """
        enum colour { unnamed_red, label_green = 5, macro_blue, table_grey = 9 };
        typedef enum { typed_on = 3 } state;
        enum { counted_first, quantity_bytes = 64 };
        #define BLUE macro_blue
        const int table[] = {table_grey};
        void *f(int c) {
          switch (c) { case label_green: return 0; }
          return c == BLUE || c == typed_on || c == counted_first ? malloc(quantity_bytes) : 0;
        }
        """,
    )
    code = stored.all_bytes(firmware)
    for name, value in {"label_green": 5, "macro_blue": 6, "table_grey": 9, "typed_on": 3}.items():
        assert name.encode() + bytes([2 << 3, value]) in code
    assert b"counted_first" in code and b"unnamed_red" not in code and b"quantity_bytes" not in code


API = """
    #pragma once
    #include <stdlib.h>
    void *take(size_t n);
    static inline int twice(int n) { return 2 * n; }
    static inline void *line_new(void) { return take(@); }
    static inline void line_free(void *line) { free(line); }
"""


def test_an_unused_inline_function_of_a_header_is_read_once_and_is_an_api(firmware):
    files = [f"{name}.c" for name in "bcdefg"]  # enough of them to share a precompiled header
    for name in files:
        firmware.write(name, f'#include "api.h"\nint {name[0]}(void) {{ return twice(1); }}')
    firmware.write("main.c", '#include "api.h"\nvoid *take(size_t n) { return malloc(n); }')
    firmware.write("api.h", API.replace("@", "80"))
    firmware.database(*files, "main.c")
    firmware.contract("api_headers: [api.h]")
    firmware.run("baseline", "1.0")
    assert [api["name"] for api in firmware.json("snapshot")["apis"]] == ["line_free", "line_new", "take"]
    firmware.write("b.c", "int b(void) { return 2; }")
    firmware.write("g.c", '#include "api.h"\nint g(void) { return twice(1); }\n')
    assert outcomes(firmware, 0) == []
    firmware.write("api.h", API.replace("@", "256"))
    assert firmware.errors() == ["allocation-grew line_new", "api-grew line_new"]


def test_init_lists_functions_that_only_free_among_many(project):
    getters = [f"int get_{i}(void)" for i in range(40)]
    project.write("api.h", "".join(f"{getter};\n" for getter in getters) + "void *make(int);\nvoid drop(void *);")
    bodies = "".join(f"{getter} {{ return 1; }}\n" for getter in getters)
    heap = "void *make(int n) { return malloc(n); }\nvoid drop(void *p) { free(p); }"
    project.write("a.c", f'#include <stdlib.h>\n#include "api.h"\n{bodies}{heap}')
    project.database("a.c")
    project.run("init", "-p", "build")
    assert list(yaml.safe_load((project.folder / "memcontract.yaml").read_text())["apis"]) == ["drop", "make"]


@pytest.mark.parametrize(
    "length, place, use",
    [(20_000, 19_000, "malloc(font[19000])"), (400_000, 2, "glyph_for(font)")],
    ids=["indexed by name", "its header, through a pointer"],
)
def test_a_size_from_a_large_table(firmware, length, place, use):
    def source(size):
        return f"""
            extern const uint8_t font[];
            static void *glyph_for(const uint8_t *table) {{ return malloc(table[2]); }}
            void *api(void) {{ return {use}; }}
            const uint8_t font[{length}] = {{[{place}] = {size}, [{length - 1}] = 1}};
        """

    firmware.contract("apis: {api: {}}")
    firmware.release("1.0", source(14))
    assert len(stored.all_bytes(firmware)) < 30_000
    firmware.source(source(48))
    assert [(f["was"], f["now"]) for f in firmware.findings(code=1) if f["rule"] == "api-grew"] == [(14, 48)]


def test_an_error_in_a_system_header_changes_no_meaning(tmp_path):
    """Clang lacks `__builtin_lceil`, and would take the typedef for `int`."""
    project = Project(tmp_path / "firmware")
    Project(tmp_path).write(
        "system/traits.h",
        """
        namespace sdk {
        typedef __typeof__(__builtin_lceil(1.0)) wide_t;
        template <class T> struct is_wide { static const bool value = false; };
        template <> struct is_wide<wide_t> { static const bool value = true; };
        enum { first = 1, broken = sizeof(__builtin_lceil(1.0)) };
        }
        """,
    )
    source = """
        #include <stdlib.h>
        #include <traits.h>
        void *f() { return malloc(sdk::is_wide<int>::value ? 64 : 4); }
        void *g() { return malloc(sdk::broken); }
    """
    snapshot = project.measure(source, "a.cpp", compiler=CXX, flags=["-isystem", f"{tmp_path}/system"])
    assert [(site["function"], site["fixed"]) for site in snapshot["allocations"]] == [("f", 4)]
    assert [function["message"].split(":")[0] for function in snapshot["unread"]] == ["g()"]


# What GCC 15 gives for the unsigned short 0x0170.
BITS = {
    "bit_ceil": 512,
    "bit_floor": 256,
    "bit_width": 9,
    "count_ones": 4,
    "count_zeros": 12,
    "first_leading_one": 8,
    "first_leading_zero": 1,
    "first_trailing_one": 5,
    "first_trailing_zero": 1,
    "has_single_bit": 0,
    "leading_ones": 0,
    "leading_zeros": 7,
    "trailing_ones": 0,
    "trailing_zeros": 4,
}


def test_the_builtins_of_gcc_15(firmware):
    compiler = firmware.write("gcc", f'#!/bin/sh\nexec {" ".join(M4)} -w -U__GNUC__ -D__GNUC__=15 "$@"\n')
    compiler.chmod(0o755)
    firmware.database("main.c", compiler=[str(compiler)])
    lines = [f"void *{name}(void) {{ return malloc(1 + __builtin_stdc_{name}((uint16_t)0x170)); }}" for name in BITS]
    firmware.source(
        "\n".join(lines)
        + """
        void *rotate(void) { return malloc(1 + __builtin_stdc_rotate_right((uint16_t)0x170, 20)); }
        struct list { uint8_t count; int items[] __attribute__((counted_by(count))); };
        struct text { uint8_t length; char letters[]; };
        void *counter(struct list *p) { return malloc(sizeof *__builtin_counted_by_ref(p->items)); }
        void *none(struct text *p) { return malloc(__builtin_counted_by_ref(p->letters) ? 9 : 2); }
        """
    )
    assert requests(firmware) == {name: 1 + n for name, n in BITS.items()} | {"rotate": 24, "counter": 1, "none": 2}


def test_a_line_directive_moves_no_site(project):
    source = '#include <stdlib.h>\n#line 191 "part.c"\nvoid *f(void) { return malloc(8); }'
    assert [(site["file"], site["line"]) for site in project.measure(source)["allocations"]] == [("a.c", 3)]


WRAPPERS = {
    "real": "void *__real_malloc(size_t);\nvoid *__wrap_malloc(size_t n) { return __real_malloc(n + @); }",
    "own": "void *pvPortMalloc(size_t);\nvoid *malloc(size_t n) { return pvPortMalloc(n); }\n"
    "void *__wrap_malloc(size_t n) { return malloc(n + @); }\n"
    "void *__wrap__malloc_r(struct _reent *r, size_t n) { return malloc(n); }",
}


@pytest.mark.parametrize("kind", WRAPPERS)
def test_a_wrapper_of_the_linker_is_followed(firmware, kind):
    firmware.source(WRAPPERS[kind].split("void *__wrap")[0], "wrap.c")
    firmware.database("main.c", "wrap.c")
    firmware.release("1.0", "void *f(void) { return malloc(16); }")
    firmware.source(WRAPPERS[kind].replace("@", "0"), "wrap.c")
    assert outcomes(firmware, 0) == []
    firmware.source(WRAPPERS[kind].replace("@", "8"), "wrap.c")
    assert [(f["was"], f["now"]) for f in firmware.findings(code=1) if f["severity"] == "error"] == [(16, 24)]


@pytest.mark.parametrize(
    "size, doubted",
    [("sizeof(struct a)", ["a"]), ("sizeof(b_t)", ["b"]), ("sizeof *holder->b", ["b"]), ("SIZE", ["a"]), ("4", [])],
)
def test_a_function_that_clang_refuses_puts_only_its_own_types_in_doubt(firmware, size, doubted):
    firmware.source(
        f"""
        struct a {{ int x; }} one; typedef struct b {{ int x; }} b_t; struct c {{ int x; }} other;
        struct holder {{ b_t *b; }} *holder;
        #define SIZE sizeof(struct a)
        void *f(void) {{ void *g(void) {{ return malloc({size}); }} return g(); }}
        """
    )
    assert [t["name"] for t in firmware.snapshot()["types"] if "unread_use" in t and t["name"] != "holder"] == doubted


def test_a_function_that_clang_refuses_changes_with_the_variables_that_it_names(firmware):
    firmware.database("main.c", "config.c")
    firmware.source("const unsigned ring_bytes = 64;", "config.c")
    refused = (
        "extern const unsigned ring_bytes;\nvoid *f(void) { int g(void) { return 1; } return malloc(ring_bytes); }"
    )
    firmware.release("1.0", allocated("covered", "int a;") + refused)
    firmware.source("const unsigned ring_bytes = 4096;", "config.c")
    assert "f() can allocate" in firmware.run("check", code=3).stdout
