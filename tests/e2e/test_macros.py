"""What must and must not compile, on each compiler and language that the macros serve."""

import subprocess

import pytest
from project import M4, MACROS

COMPILERS = {"gcc": ["gcc"], "clang": ["clang-19"], "arm": M4, "avr": ["avr-gcc", "-mmcu=atmega328p"]}
LANGUAGES = {"c99": ["-std=c99"], "c11": ["-std=c11"], "c++17": ["-xc++", "-std=c++17"]}
CHECKER = "-DMEMCONTRACT_CHECKER=1"

CONTRACT = """
    version: 1
    targets: {fw: {build: build}}
    types:
      timer: &padded {budget: 32, pad: struct}
      text: *padded
      bits: *padded
      renamed: *padded
      full: {budget: 8, pad: struct}
      outer: {budget: 64, pad: struct}
      wire: {budget: 11, pad: struct}
      frame: {budget: 11, pad: struct}
      odd: {budget: 30, pad: struct}
      capped: 8
"""

# <stdint.h> brings in glibc's own _Static_assert.
PRELUDE = """
#include <memcontract/jerry.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#define EXPECT(condition) extern char expected[(condition) ? 1 : -1]
"""

TYPES = """
JERRY_TYPEDEF_STRUCT(timer, uint8_t kind; uint32_t due, period; void *callback;);
MEMCONTRACT_TYPEDEF_STRUCT(full, uint32_t a, b;);
MEMCONTRACT_TYPEDEF_STRUCT(outer, uint8_t flag; struct timer inner; uint8_t last;);
MEMCONTRACT_TYPEDEF_STRUCT(bits, unsigned a : 3; unsigned : 0; unsigned b : 9; uint8_t after;);
MEMCONTRACT_TYPEDEF_STRUCT(capped, uint16_t a;);
MEMCONTRACT_TYPEDEF_STRUCT(unnamed, uint16_t a;);
MEMCONTRACT_TYPEDEF_STRUCT_PACKED(frame, uint8_t kind; uint32_t value;);
struct text {
  MEMCONTRACT_BEGIN(text)
  uint16_t length;
#if 1
  uint32_t hash;
#endif
  MEMCONTRACT_END(text)
  char data[];
};
MEMCONTRACT_ASSERT(text, struct text);
struct __attribute__((packed)) wire {
  MEMCONTRACT_BEGIN_PACKED(wire)
  uint8_t kind;
  uint32_t value;
  MEMCONTRACT_END_PACKED(wire)
};
MEMCONTRACT_ASSERT(wire, struct wire);
"""

PLAIN_TYPES = """
typedef struct timer { uint8_t kind; uint32_t due, period; void *callback; } timer;
typedef struct full { uint32_t a, b; } full;
typedef struct outer { uint8_t flag; struct timer inner; uint8_t last; } outer;
typedef struct bits { unsigned a : 3; unsigned : 0; unsigned b : 9; uint8_t after; } bits;
typedef struct capped { uint16_t a; } capped;
typedef struct unnamed { uint16_t a; } unnamed;
typedef struct __attribute__((packed)) frame { uint8_t kind; uint32_t value; } frame;
struct text { uint16_t length; uint32_t hash; char data[]; };
struct __attribute__((packed)) wire { uint8_t kind; uint32_t value; };
"""

# Its code depends on the offset of each field, and on no size.
FIELD_USE = """
void fill(timer *t, outer *o, bits *b, frame *f, struct text *s, struct wire *w) {
  t->kind = 1; t->due = 2; t->period = 3; t->callback = o; o->inner.due = 4;
  b->a = 5; b->b = 6; b->after = 7; f->value = 8; s->length = 9; s->hash = 10; w->value = 11;
}
"""

SIZE_USE = """
size_t sizes[] = {sizeof(timer), sizeof(full), sizeof(outer), sizeof(bits), sizeof(capped), sizeof(unnamed),
                  sizeof(frame), sizeof(struct text), sizeof(struct wire), offsetof(struct text, data)};
"""


class Compiler:
    def __init__(self, project, name, language):
        self.project, self.name, self.language = project, name, language
        project.write("memcontract.yaml", CONTRACT)
        project.run("header", "-o", "budgets.h")

    def run(self, source, flags, header):
        self.project.write("unit.c", PRELUDE + source + "\n")
        command = [*COMPILERS[self.name], *LANGUAGES[self.language], "-Wall", "-Wextra", "-Werror", f"-I{MACROS}"]
        command += ["-include", "budgets.h"] if header else []
        command += [*flags, "-c", "unit.c", "-o", "unit.o"]
        return subprocess.run(command, cwd=self.project.folder, capture_output=True, text=True)

    def accepts(self, source, *flags, header=True):
        """Gives the object file."""
        done = self.run(source, flags, header)
        assert done.returncode == 0, done.stderr
        return (self.project.folder / "unit.o").read_bytes()

    def refuses(self, source, *flags):
        """Gives the lines of the errors, without the excerpts, which quote the macros."""
        done = self.run(source, flags, True)
        assert done.returncode != 0
        return "\n".join(line for line in done.stderr.splitlines() if "error: " in line)


@pytest.fixture(params=COMPILERS)
def name(request):
    return request.param


@pytest.fixture(params=LANGUAGES)
def cc(request, project, name):
    return Compiler(project, name, request.param)


def test_without_the_header_the_object_file_is_that_of_plain_structs(cc):
    use = FIELD_USE + SIZE_USE
    assert cc.accepts(TYPES + use, "-O2", header=False) == cc.accepts(PLAIN_TYPES + use, "-O2", header=False)


def test_padding_fills_the_budget_and_moves_no_field(cc):
    sizes = """
        EXPECT(sizeof(timer) == 32 && sizeof(full) == 8 && sizeof(outer) == 64 && sizeof(bits) == 32);
        EXPECT(sizeof(frame) == 11 && sizeof(struct wire) == 11 && sizeof(capped) == 2 && sizeof(unnamed) == 2);
        EXPECT(sizeof(struct text) == 32 && offsetof(struct text, data) == 32);
        EXPECT(offsetof(outer, last) == offsetof(outer, inner) + 32);
    """
    cc.accepts(TYPES + sizes)
    assert cc.accepts(TYPES + FIELD_USE) == cc.accepts(PLAIN_TYPES + FIELD_USE)


def test_a_struct_past_its_budget_is_named_with_the_budget(cc):
    source = """
        MEMCONTRACT_TYPEDEF_STRUCT(full, uint32_t a, b; uint8_t c;);
        MEMCONTRACT_TYPEDEF_STRUCT_PACKED(frame, uint8_t a[12];);
        struct vendor { char a[9]; };
        MEMCONTRACT_ASSERT(capped, struct vendor);
        struct text { MEMCONTRACT_BEGIN(text) char a; MEMCONTRACT_END(text) char outside; };
        MEMCONTRACT_ASSERT(text, struct text);
    """
    errors = cc.refuses(source)
    for key, budget in [("full", 8), ("frame", 11), ("capped", 8), ("text", 32)]:
        assert f"{key} is over its budget of {budget} bytes" in errors
    cc.accepts(source, CHECKER)


def test_a_misaligned_budget_has_its_own_error(cc):
    source = "MEMCONTRACT_TYPEDEF_STRUCT(odd, uint32_t a __attribute__((aligned(4))););"
    errors = cc.refuses(source)
    assert "odd is padded to a budget of 30 bytes, which is not a multiple of its alignment" in errors
    assert "over its budget" not in errors
    cc.accepts(source, CHECKER)


def test_a_key_may_be_the_name_of_a_macro(cc):
    cc.accepts("""
        #define renamed vendor_name
        #define text 1 + 1
        JERRY_TYPEDEF_STRUCT(renamed, char a;);
        struct tag { MEMCONTRACT_BEGIN(text) char a; MEMCONTRACT_END(text) };
        MEMCONTRACT_ASSERT(text, struct tag);
        EXPECT(sizeof(struct vendor_name) == 32 && sizeof(renamed) == 32 && sizeof(struct tag) == 32);
    """)
    assert "capped is over" in cc.refuses("#define capped other\nMEMCONTRACT_ASSERT(capped, char[9]);")


def test_what_the_checker_relies_on(cc):
    source = """
        MEMCONTRACT_ASSERT(timer, timer);
        void local(void) { MEMCONTRACT_ASSERT(timer, timer); MEMCONTRACT_ASSERT(timer, timer); }
        #ifdef __cplusplus
        template <class A, class B> struct Pair { A a; B b; };
        class Owner { MEMCONTRACT_ASSERT(capped, Pair<char, char>); MEMCONTRACT_TYPEDEF_STRUCT(full, char a;); };
        #endif
        EXPECT(sizeof(((timer *)0)->memcontract_pad_timer) == 32);
    """
    cc.accepts(TYPES + source)
    marks = "memcontract_asserted_capped a; memcontract_asserted_text b; int memcontract_asserted_unnamed;"
    cc.accepts(TYPES + source + marks, CHECKER)
    plain = "EXPECT(sizeof(frame) == 5 && sizeof(timer) == 32); int memcontract_asserted_frame;"
    cc.accepts(TYPES + plain, CHECKER, "-DMEMCONTRACT_PLAIN_frame=1")


def test_initialisers(cc):
    source = "full f = MEMCONTRACT_INIT(full, 1, 2); capped c = MEMCONTRACT_INIT(capped, 3);"
    plain = cc.accepts(PLAIN_TYPES + "full f = {1, 2}; capped c = {3};")
    assert cc.accepts(TYPES + source) == cc.accepts(TYPES + source, header=False) == plain
    if cc.language != "c++17":
        assert cc.accepts(TYPES + "full f = {.a = 1, .b = 2}; capped c = {3};") == plain
        assert "braces" in cc.refuses(TYPES + "full f = {1, 2};")


def test_pedantic(cc):
    typedef = "MEMCONTRACT_TYPEDEF_STRUCT(timer, char a;); MEMCONTRACT_TYPEDEF_STRUCT(unnamed, char a;);"
    tagged = "struct text { MEMCONTRACT_BEGIN(text) char a; MEMCONTRACT_END(text) };"
    cc.accepts(typedef + tagged, "-pedantic", header=False)
    cc.accepts(typedef + "__extension__ " + tagged, "-pedantic")
    if cc.language == "c99" and cc.name != "clang":
        assert "no named members" in cc.refuses(tagged, "-pedantic")
    else:
        cc.accepts(tagged, "-pedantic")


def test_packing_reaches_the_fields_by_pragma_but_not_by_attribute(project):
    fields = "MEMCONTRACT_BEGIN(text) char a; uint32_t b; MEMCONTRACT_END(text)"
    Compiler(project, "arm", "c11").accepts(f"""
        struct __attribute__((packed)) moved {{ {fields} }};
        #pragma pack(1)
        struct kept {{ {fields} }};
        EXPECT(offsetof(struct moved, b) == 4 && offsetof(struct kept, b) == 1);
    """)


def test_a_member_with_a_constructor_takes_a_budget_but_no_padding(project, name):
    cc = Compiler(project, name, "c++17")
    member = "struct Name { Name(); char a; };"
    cc.accepts(member + "MEMCONTRACT_TYPEDEF_STRUCT(capped, Name name;); capped c;")
    if name != "clang":
        assert "constructor" in cc.refuses(member + "MEMCONTRACT_TYPEDEF_STRUCT(timer, Name name;); timer t;")


def test_memset_clears_the_padding(project):
    Compiler(project, "gcc", "c11").accepts(
        TYPES
        + """
        int main(void) {
          static const char zeros[32] = {0};
          timer t;
          memset(t.memcontract_pad_timer, 0xff, 32);
          memset(&t, 0, sizeof t);
          return memcmp(t.memcontract_pad_timer, zeros, 32) != 0;
        }
        """
    )
    project.tool("gcc", "unit.o", "-o", "unit")
    project.tool("./unit")


def test_the_generated_header_suits_assembler_files(project, name):
    Compiler(project, name, "c11")
    project.write("start.S", "#include <memcontract/jerry.h>\n.data\n.space MEMCONTRACT_BUDGET_timer\n")
    project.tool(*COMPILERS[name], "-Wall", "-Werror", f"-I{MACROS}", "-include", "budgets.h", "-c", "start.S")


@pytest.mark.parametrize(
    "source",
    [
        "struct __attribute__((packed)) text { MEMCONTRACT_BEGIN(text) char a; int b; MEMCONTRACT_END(text) };",
        "struct text { MEMCONTRACT_BEGIN(text) int a; char tail[]; MEMCONTRACT_END(text) };",
    ],
)
def test_the_checker_catches_what_the_compiler_lets_through(project, source):
    project.write(
        "memcontract.yaml", "version: 1\ntargets: {fw: {build: build}}\ntypes: {text: {budget: 32, pad: struct}}"
    )
    project.run("header", "-o", "budgets.h")
    project.write("unit.c", PRELUDE + source)
    project.database("unit.c", flags=["-include", "budgets.h"])
    findings = project.json("check", "--no-baseline", code=1)["findings"]
    assert {f["rule"] for f in findings} == {"padding-moved-field", "assert-missing"}
