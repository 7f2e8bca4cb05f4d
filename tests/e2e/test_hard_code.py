"""Code at the edge of what clang and the analysis can read: growth there fails, or is said to be unproved."""

import pytest
from firmware import allocated
from project import M4

CLANG = ["clang-19", "--target=thumbv7em-none-eabi", "-isystem", "/usr/include/newlib"]


def outcomes(firmware, code):
    return [text for text in firmware.verdicts(code=code) if not text.startswith("note")]


def chain(depth, innermost, argument):
    """api() passes an argument down through so many functions, to one that allocates."""
    lines = [f"void *f0(size_t n) {{ return malloc({innermost}); }}"]
    lines += [f"void *f{i}(size_t n) {{ return f{i - 1}(n); }}" for i in range(1, depth)]
    return "\n".join([*lines, f"void *api(void) {{ return f{depth - 1}({argument}); }}"])


def test_a_request_510_calls_down(firmware):
    firmware.release("1.0", chain(510, "n", 16))
    firmware.source(chain(510, "n * 2", 16))
    assert firmware.errors() == ["allocation-grew f0"]
    firmware.source(chain(510, "n", 32))
    assert outcomes(firmware, 0) == ["warning unproved-change api"]
    firmware.source(chain(510, "n", 8))
    assert outcomes(firmware, 0) == []


@pytest.mark.parametrize(
    "statements, code, outcome", [(64, 1, "error allocation-grew f"), (600, 0, "warning unproved-change f")]
)
def test_a_size_summed_in_many_statements(firmware, statements, code, outcome):
    def summed(first):
        steps = "".join(f"if (v[{i}]) n += {4 if i else first};\n" for i in range(statements))
        return f"void *f(const int *v) {{ size_t n = 0;\n{steps}return malloc(n); }}"

    firmware.release("1.0", summed(4))
    firmware.source(summed(40))
    assert outcomes(firmware, code) == [outcome]


def test_a_wrapper_that_is_called_with_size_0_to_free_is_no_site(firmware):
    wrappers = """
        void *plain(void *p, size_t n) { return realloc(p, n); }
        void *headed(void *p, size_t n) { if (n == 0) { free(p); return 0; } return realloc(p, n + 8); }
        void *make(void) { return plain(0, 4) ? headed(0, 4) : 0; }
    """
    firmware.release("1.0", wrappers)
    firmware.source(wrappers + "void drop(void *p, void *q) { plain(p, 0); headed(q, 0); }")
    assert outcomes(firmware, 0) == []
    assert "drop" not in [site["function"] for site in firmware.snapshot()["allocations"]]


@pytest.mark.parametrize("folder, flags", [(".", []), ("assets", ["--embed-dir=assets"])])
def test_an_embedded_file_is_an_input(firmware, folder, flags):
    firmware.database("main.c", compiler=CLANG, flags=["-std=gnu2x", *flags])
    firmware.write(f"{folder}/font.bin", "x" * 10)
    data = 'static const char font[] = {\n#embed "font.bin"\n#if __has_embed("bold.bin")\n, 0, 0\n#endif\n};\n'
    firmware.release("1.0", data + "void *copy(void) { return malloc(sizeof font); }")
    firmware.run("check")
    firmware.write(f"{folder}/bold.bin", "x")
    assert firmware.errors() == ["allocation-grew copy"]
    (firmware.folder / folder / "bold.bin").unlink()
    firmware.run("check")
    firmware.write(f"{folder}/font.bin", "x" * 100)
    assert firmware.errors() == ["allocation-grew copy"]


def test_functions_of_older_c_in_c23(firmware):
    """GCC takes them in every mode, and C23 is its default since version 15."""
    firmware.database("main.c", flags=["-std=gnu2x"])
    old = "void *rows(n) int n; {{ return malloc(n * {}); }}\nimplicit() {{ return malloc(12) != 0; }}"
    firmware.release("1.0", old.format(4))
    assert [site["function"] for site in firmware.snapshot()["allocations"]] == ["rows", "implicit"]
    firmware.source(old.format(8))
    assert firmware.errors() == ["allocation-grew rows"]


def test_any_error_that_the_build_turned_off_stays_off(project):
    source = "struct t { t(const t&); int a; };\nvoid log(...);\nvoid f(t& x) { log(x); }"
    snapshot = project.measure(source, "a.cpp", compiler=CLANG, flags=["-Wno-non-pod-varargs"])
    assert [t["size"] for t in snapshot["types"]] == [4]


def test_an_error_in_a_template_that_nothing_uses_hides_nothing(firmware):
    firmware.database("main.cpp", compiler=["arm-none-eabi-g++", *M4[1:]])
    unused = "template <class T> struct box { T v; int never() { return __builtin_va_arg_pack_len(); } };\n"
    firmware.source(unused + allocated("t", "box<int> a;"), "main.cpp")
    assert [t.get("unread_use") for t in firmware.snapshot()["types"]] == [None, None]


NESTED = "void *f(void) { void *g(void) { return REQUEST; } return g(); }"


@pytest.mark.parametrize(
    "source",
    [
        NESTED.replace("REQUEST", "malloc(@)"),
        "#define LENGTH @\n#define SIZE LENGTH\n" + NESTED.replace("REQUEST", "malloc(SIZE)"),
        "enum { size = @ };\n" + NESTED.replace("REQUEST", "malloc(size)"),
        "static const int size = @;\n" + NESTED.replace("REQUEST", "malloc(size)"),
        "#define NEW(n) malloc(n)\n" + NESTED.replace("REQUEST", "NEW(@)"),
        "void *f(int n; char text[n], int n) { return malloc(@); }",
    ],
    ids=["literal", "macro", "enum", "constant", "call in a macro", "declarator"],
)
def test_a_change_to_code_that_clang_cannot_read_and_that_allocates_is_inconclusive(firmware, source):
    source = allocated("covered", "int a;") + source
    firmware.release("1.0", source.replace("@", "64"))
    firmware.source("int unrelated(void) { return 1; }\n" + source.replace("@", "64"))
    assert outcomes(firmware, 0) == []
    firmware.source(source.replace("@", "4096"))
    assert "f() can allocate" in firmware.run("check", code=3).stdout


def test_code_that_clang_cannot_read_may_get_its_size_from_a_call(firmware):
    source = "size_t size(void) { return @; }\n" + NESTED.replace("REQUEST", "malloc(size())")
    source = allocated("covered", "int a;") + source
    firmware.release("1.0", source.replace("@", "64"))
    firmware.source(source.replace("@", "4096"))
    assert outcomes(firmware, 0) == ["warning unproved-change f"]
