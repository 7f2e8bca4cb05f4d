"""Layouts that libclang gets wrong or cannot reach, judged by the compiler that builds them."""

import os
import re

import pytest
from project import M4, type_named
from random_structs import Generator, true_layouts

COMPILERS = {
    "m4": M4,
    "m4-big-endian": [*M4, "-mbig-endian"],
    "rv32": ["riscv64-unknown-elf-gcc", "-march=rv32imac", "-mabi=ilp32"],
    "avr": ["avr-gcc", "-mmcu=atmega328p"],
    "xtensa": ["xtensa-lx106-elf-gcc"],
    "i386": ["gcc", "-m32"],
    "x86-64": ["gcc"],
    "clang-arm": ["clang-19", "--target=thumbv7em-none-eabi"],
    "clang-host": ["clang-19"],
}


@pytest.mark.parametrize("seed", range(int(os.environ.get("MEMCONTRACT_SEEDS", 1))))
@pytest.mark.parametrize("target", COMPILERS)
def test_random_structs(project, target, seed):
    generator = Generator(f"{target} {seed}", 150)
    expected = true_layouts(project, COMPILERS[target], generator, "big" if "big" in target else "little")
    snapshot = project.measure(generator.source, compiler=COMPILERS[target])
    for name, layout in expected.items():
        found = type_named(snapshot, name)
        fields = {field["name"]: (field["offset_bits"], field["size_bits"]) for field in found["fields"]}
        assert (found["size"], found["align"], fields) == layout, name


def confirm(project, source, compiler, name="a.c"):
    """Measures SOURCE, and has the compiler assert the result at each `/*= reported name | type */` comment.

    With `/*~`, the alignment may instead be marked as derived.
    """
    source = "#define PACKED __attribute__((packed))\n#define ALIGNED(n) __attribute__((aligned(n)))\n" + source
    snapshot = project.measure(source, name, compiler=compiler)

    def assertion(match):
        found = type_named(snapshot, match[2])
        test = f"sizeof({match[3]}) == {found['size']}"
        if found.get("align_derived"):
            assert match[1] == "~", f"the alignment of {match[2]} is only derived"
        else:
            test += f" && __alignof__({match[3]}) == {found['align']}"
        return f"typedef char holds_{match.start()}[{test} ? 1 : -1];"

    asserting, count = re.subn(r"/\*([=~]) (.+?) \| (.+?) \*/", assertion, source)
    assert count > 0
    project.tool(*compiler, "-w", "-fsyntax-only", project.write("asserting-" + name, asserting))
    return snapshot


DISPUTED = """
    struct three { char c[3]; }; struct eight { char c[8]; };
    struct atomic3 { char c; _Atomic struct three a; }; /*= atomic3 | struct atomic3 */
    struct atomic8 { char c; _Atomic struct eight a; }; /*= atomic8 | struct atomic8 */
    typedef int wide_int ALIGNED(16);
    struct wide_bits { char c; wide_int a : 3, b : 3; }; /*= wide_bits | struct wide_bits */
    struct PACKED forward; struct forward { char c; long l; }; /*= forward | struct forward */
    enum ALIGNED(8) mode { on }; struct moded { char c; enum mode m; }; /*= moded | struct moded */
    struct inside { char c;
    #pragma pack(push, 1)
      long l; }; /*= inside | struct inside */
    struct under { char c; int b : 3 ALIGNED(4); }; /*= under | struct under */
    #pragma pack(pop)
    typedef float quad __attribute__((vector_size(16))); typedef char big __attribute__((vector_size(64)));
    struct vectors { char c; quad q; big b; }; /*= vectors | struct vectors */
    typedef struct { char c; } roomy ALIGNED(16); /*= roomy | roomy */
    typedef struct { long l; } lax ALIGNED(1); /*= lax | lax */
    struct holder { char c; lax l; roomy r; }; /*= holder | struct holder */
    struct empty {}; /*= empty | struct empty */
    struct zero { char c; long : 0; char d; long long none[0]; }; /*= zero | struct zero */
    struct moded_int { char c; int i __attribute__((mode(DI))); }; /*= moded_int | struct moded_int */
"""

ODD_PLACES = """
    #define BODY { long a, b; } PACKED
    #define DECLARE(name) struct name BODY
    DECLARE(by_macro); /*= by_macro | struct by_macro */
    typedef struct BODY *handle; /*= *handle | __typeof__(*(handle)0) */
    typedef struct BODY *pointer_first, then_plain; /*= then_plain | then_plain */
    struct BODY table[2][3]; /*= typeof(table) | __typeof__(table[0][0]) */
    struct BODY const constant = {1, 2}; /*= typeof(constant) | __typeof__(constant) */
    struct outer {
      struct BODY member, *const link;
      union { struct { struct BODY deep[2]; struct tagged BODY t; } *middle; };
    } o;
    /*= outer.member | __typeof__(o.member) */ /*= outer.middle | __typeof__(*o.middle) */
    /*= outer.middle.deep | __typeof__(o.middle->deep[0]) */ /*= tagged | struct tagged */
    typedef struct { struct BODY in; } nest; /*= nest.in | __typeof__(((nest *)0)->in) */
    char bytes[sizeof(struct in_sizeof BODY)]; /*= in_sizeof | struct in_sizeof */
    __typeof__(struct in_typeof BODY) typed; /*= in_typeof | struct in_typeof */
    struct returned BODY make(void) { struct returned r = {0, 0}; return r; } /*= returned | struct returned */
    long parameter(struct in_list BODY *p) { /*= in_list | struct in_list */ return p->a; }
    long old_style(p) struct in_old BODY *p; { /*~ in_old | __typeof__(*p) */ return p->a; }
    static __inline__ long unused(void) { struct in_inline BODY v = {1, 2}; /*= in_inline | struct in_inline */ return v.a; }
    long places(int n) {
      long sum = __extension__({ struct in_expression BODY v = {1, 2}; /*= in_expression | struct in_expression */ v.a; });
      if (n) { struct no_variable BODY; /*= no_variable | struct no_variable */ sum++; }
      switch (n) { case 1: { typedef struct BODY in_case; /*= in_case | in_case */ sum++; } }
      { struct in_cast *p; sum += sizeof(struct counted BODY); { /*= counted | struct counted */ } }
      if (n) sum += sizeof(struct in_branch { char c[3]; }); else sum++;
      return sum;
    }
"""

LOOPS = """
    long loops(int n, long sum) {
      for (struct BODY i = {0, 0}; i.a < n; i.a++) { /*= typeof(i) | __typeof__(i) */ sum++; }
      for (struct BODY j = {0, 0}; j.a < n; j.a++) if (n) { /*~ typeof(j) | __typeof__(j) */ sum++; }
      return sum;
    }
"""

CLASSES = """
    #define BODY { long a, b; } PACKED
    template <class T> struct box { struct PACKED lid { T a, b; } l; T t; };
    using unused = box<long>; /*= unused | unused */
    struct later; typedef box<later> never_complete;
    namespace { struct hidden BODY; } /*= hidden | hidden */
    namespace a { inline namespace v1 { struct versioned BODY; } } /*= a::v1::versioned | a::versioned */
    struct nothing {};
    struct overlap { [[no_unique_address]] nothing n; long l; }; /*= overlap | overlap */
    struct base { base() = default; long l; char c; }; struct tail : base { char d; }; /*= tail | tail */
    struct built { built(); long l; char c; }; struct reuse : built { char d; }; /*= reuse | reuse */
    struct PACKED holds_built { char c; built b; }; /*= holds_built | holds_built */
    struct left : virtual base { virtual void f(); }; struct right : virtual base {};
    struct diamond : left, right { char c; }; /*= diamond | diamond */
    union choice { choice(); built b; long long wide; static int shared; }; /*= choice | choice */
    struct oversized { char c : 20; char d; }; /*= oversized | oversized */
    struct members { char c; void (left::*call)(); long base::*data; long &ref; }; /*= members | members */
    class secret { struct inner BODY; public: typedef inner open; }; /*= secret::inner | secret::open */
    struct outer { struct BODY member[2]; union { struct BODY *link; }; } o;
    /*= outer.member | __typeof__(o.member[0]) */ /*= outer.link | __typeof__(*o.link) */
    typedef struct BODY *handle; /*= *handle | __typeof__(*(handle)0) */
    struct stat BODY; int stat(int); /*= stat | struct stat */
    long local() { struct in_function BODY v = {1, 2}; /*~ in_function | in_function */ return v.a; }
"""


@pytest.mark.parametrize("target", COMPILERS)
def test_layouts_that_compilers_dispute(project, target):
    confirm(project, DISPUTED, COMPILERS[target])


@pytest.mark.parametrize(
    "compiler",
    [
        [*M4, "-fpack-struct"],
        [*M4, "-fpack-struct=2"],
        [*M4, "-mabi=apcs-gnu", "-mstructure-size-boundary=32"],
        ["gcc", "-m32", "-mms-bitfields", "-malign-double"],
    ],
    ids=lambda compiler: compiler[-1],
)
def test_flags_that_move_fields(project, compiler):
    confirm(project, DISPUTED, compiler)


@pytest.mark.parametrize("flag", ["-std=c89", "-O2"])
@pytest.mark.parametrize("target", ["m4", "avr", "xtensa", "clang-arm"])
def test_types_defined_in_odd_places(project, target, flag):
    confirm(project, ODD_PLACES + ("" if "89" in flag else LOOPS), [*COMPILERS[target], flag])


@pytest.mark.parametrize("target", ["m4", "avr", "i386", "clang-arm", "clang-host"])
def test_classes(project, target):
    confirm(project, CLASSES, [*COMPILERS[target], "-std=c++14", "-O2"], "a.cpp")


def test_a_layout_that_depends_on_access_rights(project):
    source = """
        class shy { shy(); struct PACKED inner { long l; }; public: typedef inner open; }; /*~ shy::inner | shy::open */
        template <class T> char makes(decltype(T()) *); template <class T> long long makes(...);
        struct by_access { decltype(makes<shy>(0)) field; }; /*= by_access | by_access */
    """
    confirm(project, source, M4, "a.cpp")


def test_avr_address_spaces(project):
    source = "struct far { const __memx char *p; const __flash char *q; __int24 i; }; /*= far | struct far */"
    confirm(project, source, COMPILERS["avr"])


def test_xtensa_allocations_are_not_the_hosts(project):
    source = "struct s { char c; long l; void *p; }; void *f(void) { return __builtin_malloc(SIZE); }"
    size = "sizeof(struct s) + sizeof(long) + sizeof(long double)"
    compiler = [*COMPILERS["xtensa"], f"-DSIZE={size}"]
    snapshot = project.measure(source, compiler=compiler)
    assert [site["fixed"] for site in snapshot["allocations"]] == project.values("a.c", size, compiler=compiler)
    assert snapshot["abi"]["architecture"] == "xtensa"


@pytest.mark.parametrize("name", ["a.c", "a.cpp"])
def test_code_that_needs_the_builds_optimiser_and_assembler_flags(project, name):
    project.write("assets/logo.bin", "logo")
    source = r"""
        __asm__(".pushsection .rodata; .incbin \"logo.bin\"; .popsection");
        static inline __attribute__((always_inline)) void call(int n) { __asm__("svc %0; moveq r0, r1" : : "i"(n)); }
        void run(void) { struct local { char c[3]; } v = {{1}}; /*= local | struct local */ call(v.c[0]); }
        struct PACKED wire { struct PACKED { long a; } in; } w; /*= wire.in | __typeof__(w.in) */
    """
    confirm(project, source, [*M4, "-O2", "-Iassets", "-Wa,-mimplicit-it=always,-a=listing"], name)
    assert not (project.folder / "listing").exists()


@pytest.mark.parametrize(
    "compiler, header",
    [
        (M4, "struct t { char c;\n#if SECOND\n#pragma pack(1)\n#endif\nlong l; };"),
        (M4, 'struct t { char c;\n#if SECOND\n_Pragma("pack(1)")\n#endif\nlong l; };'),
        (COMPILERS["avr"], "typedef const\n#if SECOND\n__memx\n#endif\nchar *text;\n\n\nstruct t { text p; };"),
        (
            ["gcc", "-mms-bitfields"],
            "struct t { char a : 3; int b : 3; }\n#if SECOND\n__attribute__((gcc_struct))\n#endif\n;",
        ),
    ],
    ids=["pragma", "operator", "address-space", "trailing-attribute"],
)
def test_files_whose_layouts_differ_only_for_the_compiler(project, compiler, header):
    project.write("t.h", header)
    sizes = []
    for second, name in enumerate(["a.c", "b.c"]):
        project.write(name, f'#define SECOND {second}\n#include "t.h"')
        sizes += project.values(name, "sizeof(struct t)", compiler=compiler)
    project.database("a.c", "b.c", compiler=compiler)
    assert [t["size"] for t in project.snapshot()["types"]] == sorted(sizes)
