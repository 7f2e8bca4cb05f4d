"""What `init` finds in firmware of no known platform, and the keys that name APIs by header or by list."""

import pytest
import yaml
from repository import commit

START = "version: 1\ntargets: {fw: {build: build}}\n"
HEAP = "static char heap[999]; static unsigned used; struct t { int a, b; }; struct pool { char *next; };\n"
BUMP = "{ used += n; return heap + used - n; }"


def first_contract(project, source, **options):
    project.write("a.c", source)
    project.database("a.c", **options)
    done = project.run("init", "-p", "build", "-o", "-")
    return yaml.safe_load(done.stdout), done


@pytest.mark.parametrize(
    ("source", "allocators"),
    [
        (
            f"void *take(unsigned n) {BUMP}\nvoid *f(void) {{ return take(sizeof(struct t)); }}",
            {"take": {"size": 1}},
        ),
        # Only the innermost is listed, so that what its wrapper adds is still seen.
        (
            """void *pool_alloc(struct pool *p, int tag, unsigned n) { p->next += n; return p->next - n; }
            void pool_release(struct pool *p, void *block) { p->next = block; }
            void *app_alloc(unsigned n) { static struct pool p; return pool_alloc(&p, 1, n + 4); }
            void *f(void) { return app_alloc(sizeof(struct t)); }""",
            {"pool_alloc": {"size": 3}, "pool_release": {"frees": 2}},
        ),
        (
            """void *os_calloc(unsigned, unsigned); void *os_realloc(void *, unsigned); void os_free(void *);
            int os_allocate(int, void **, unsigned);
            void f(void *p) {
              os_free(os_calloc(3, sizeof(struct t))); os_free(os_realloc(p, sizeof(struct t)));
              os_allocate(0, &p, sizeof(struct t));
            }""",
            {
                "os_calloc": {"size": 2, "count": 1},
                "os_realloc": {"size": 2, "frees": 1},
                "os_allocate": {"size": 3, "output": 2},
                "os_free": {"frees": 1},
            },
        ),
    ],
)
def test_own_allocators_are_found(project, source, allocators):
    contract, _ = first_contract(project, HEAP + source)
    assert contract["allocators"] == allocators


def test_what_may_be_no_allocator_is_only_suggested(project):
    contract, done = first_contract(
        project,
        HEAP
        + """void *malloc(unsigned);
        void *packet_add(struct pool *p, unsigned n) { p->next += n; return p->next - n; }
        void *scratch_alloc(char **next, unsigned n) { return (*next += n) - n; }
        int g(void) { char room[64], *next = room; return *(int *)scratch_alloc(&next, sizeof(struct t)); }
        void *checked_alloc(unsigned n) { return malloc(n); }
        void *f(struct pool *p) { return p ? packet_add(p, sizeof(struct t)) : checked_alloc(sizeof(struct t)); }""",
    )
    assert "allocators" not in contract and "#   packet_add: {size: 2}" in done.stdout
    assert "packet_add" in done.stderr and "checked_alloc" not in done.stderr


@pytest.mark.parametrize(
    "function",
    [
        "void *getAllocatedSpace(unsigned n, void **last) { *last = heap; return heap + n; }",
        "void *plan_alloc(unsigned n, unsigned *spare) { *spare = used - n; return 0; }",
    ],
)
def test_what_only_tells_of_blocks_is_no_allocator(project, function):
    call = f"{function.split('(')[0].removeprefix('void *')}(sizeof(struct t), (void *)&out);"
    source = f"{HEAP}{function}\nvoid *malloc(unsigned);\nvoid *f(void) {{ void *out; {call} return malloc(4); }}"
    assert "allocators" not in first_contract(project, source)[0]


def test_the_inside_of_a_known_allocator_is_not_listed(project):
    contract, _ = first_contract(
        project,
        HEAP
        + f"""static void *inner_alloc(unsigned n) {BUMP}
        void *jmem_heap_alloc_block(unsigned n) {{ return inner_alloc(n); }}
        void *f(void) {{ return jmem_heap_alloc_block(sizeof(struct t)); }}""",
    )
    assert "allocators" not in contract and contract["targets"]["firmware"]["heap"] == "jmem"


def test_a_model_is_given_only_to_the_allocators_that_follow_it(project):
    contract, _ = first_contract(
        project,
        HEAP
        + f"""void *malloc(unsigned); void *ui_alloc(unsigned n) {BUMP}
        void *pvPortMalloc(unsigned n) {{ static char own[8192], *at = own; return at += (n + 15) / 8 * 8; }}
        void *f(void) {{ return malloc(1); }}
        void *g(void) {{ return ui_alloc(sizeof(struct t)); }}
        void *h(int n) {{ return n == 0 ? pvPortMalloc(2) : n == 1 ? pvPortMalloc(3) : pvPortMalloc(4); }}""",
    )
    assert contract["targets"]["firmware"]["heap"] == "freertos-heap4"
    assert contract["allocators"] == {name: {"size": 1, "heap": "exact"} for name in ("malloc", "ui_alloc")}


@pytest.mark.parametrize(
    ("source", "cause"),
    [('#include "generated.h"', "generated.h"), ("int twice(int n) { return 2 * n; }", "would cover nothing")],
)
def test_no_contract_is_left_that_covers_nothing(project, source, cause):
    for name in "abc":
        project.write(f"{name}.c", source.replace("twice", name))
    project.database("a.c", "b.c", "c.c")
    (line,) = project.run("init", "-p", "build", code=3).stderr.splitlines()
    assert cause in line and not (project.folder / "memcontract.yaml").exists()


def test_no_contract_is_written_from_half_a_build(project):
    project.write("a.c", "void *malloc(unsigned);\nvoid *f(void) { return malloc(1); }")
    project.write("board.h", '#include "generated.h"')
    project.write("b.c", '#include "board.h"')
    project.database("a.c", "b.c")
    assert "generated.h" in project.run("init", "-p", "build", code=3).stderr
    assert not (project.folder / "memcontract.yaml").exists()


def write_library(project, headers, body=""):
    """Each header declares one function, which is named after it."""
    names = [header.split("/")[-1].removesuffix(".h") for header in headers]
    for header, name in zip(headers, names, strict=True):
        project.write(header, f"void *{name}(void);")
    lines = [f'#include "{header}"' for header in headers] + ["void *malloc(unsigned);"]
    project.write(
        "core/a.c", "\n".join(lines + [f"void *{name}(void) {{ {body} return malloc(4); }}" for name in names])
    )
    project.database("core/a.c", flags=["-I."])


def api_names(project):
    return [api["name"] for api in project.json("snapshot")["apis"]]


@pytest.mark.parametrize(
    ("headers", "apis"),
    [
        (["include/a.h", "include/ui/b.h", "src/c.h", "third_party/x/include/d.h"], ["a", "b"]),
        (["include/a.h", "include/a_private.h", "include/internal/b.h"], ["a"]),
        (["src/a.h", "src/a_internal.h"], ["a"]),
        ([f"src/part_{n}.h" for n in range(10, 60)], [f"part_{n}" for n in range(10, 60)]),
        (["lib/jerryscript-2.4/include/jerryscript.h", "lib/jerryscript-2.4/jerry_init.h", "app/timer.h"], ["timer"]),
        (["core/include/jerryscript.h", "core/include/jerry_init.h", "app/timer.h"], ["jerryscript", "timer"]),
    ],
)
def test_apis_come_from_public_headers_only(project, headers, apis):
    write_library(project, headers)
    project.run("init", "-p", "build")
    assert api_names(project) == apis


@pytest.mark.parametrize("marker", ["LICENSE", "COPYING.txt", ".git"])
def test_a_library_is_known_by_its_licence_or_its_repository(project, marker):
    write_library(project, ["libs/radio/include/scan.h", "app/alarm.h"])
    project.write(f"libs/radio/{marker}", "")
    project.run("init", "-p", "build")
    assert api_names(project) == ["alarm"]
    assert "# Left out: 1 vendored" in (project.folder / "memcontract.yaml").read_text()


def test_the_folder_with_main_is_no_library(project):
    write_library(project, ["core/include/alarm.h"])
    project.write("core/LICENSE", "")
    project.write("core/main.c", "int main(void) { return 0; }")
    project.database("core/a.c", "core/main.c", flags=["-I."])
    project.run("init", "-p", "build")
    assert api_names(project) == ["alarm"]


def test_a_long_list_keeps_what_only_frees_and_counts_the_rest(project):
    bodies = {f"get_{n}": "return 0;" for n in range(45)} | {"make": "return malloc(4);", "drop": "free(p); return 0;"}
    project.write("a.h", "\n".join(f"void *{name}(void *);" for name in bodies))
    definitions = "\n".join(f"void *{name}(void *p) {{ {body} }}" for name, body in bodies.items())
    contract, done = first_contract(project, f'#include <stdlib.h>\n#include "a.h"\n{definitions}')
    assert list(contract["apis"]) == ["drop", "make"] and "45 that neither allocate nor free" in done.stdout


@pytest.mark.parametrize(
    ("header", "source"),
    [
        (
            "duktape.h",
            """static duk_ret_t wrapped(duk_context *c) { return !malloc(8); }
            static duk_ret_t listed(duk_context *c) { return !malloc(8); }
            static void on_fatal(void *data, const char *text) { malloc(8); }
            static const duk_function_list_entry list[] = {{"listed", listed, 0}, {0}};
            static void add(duk_context *c, duk_c_function f) { duk_push_c_function(c, f, 0); }
            void start(void) {
              duk_context *c = duk_create_heap(0, 0, 0, 0, on_fatal);
              add(c, wrapped); duk_put_function_list(c, 0, list);
            }""",
        ),
        (
            "mujs.h",
            """static void wrapped(js_State *J) { malloc(8); }
            static void listed(js_State *J) { malloc(8); }
            static void report(js_State *J, const char *text) { malloc(8); }
            static void add(js_State *J, js_CFunction f) { js_newcfunction(J, f, "f", 0); }
            void start(int i) { js_State *J = js_newstate(0, 0, 0); js_setreport(J, report); add(J, i ? wrapped : listed); }""",
        ),
    ],
)
def test_what_is_handed_to_an_engine_is_an_api(project, header, source):
    source = f"#include <stdlib.h>\n#include <{header}>\n{source}"
    contract, _ = first_contract(project, source, compiler=["gcc"])
    assert list(contract["apis"]) == ["listed", "wrapped"]


def test_an_export_table_outranks_the_name_of_a_folder(project):
    """As in PebbleOS, whose `include` is the kernel's. Neither a driver's nor a console's table exports anything."""
    types = ["char", "short", "int", "long long", "float"]
    exported = {f"ui_new_{n}": types[n % 5] for n in range(41)} | {"launch": "int"}
    kernel = {f"os_{n}": types[n % 5] for n in range(41)}
    project.write("include/os.h", "\n".join(f"void *{name}({kind});" for name, kind in kernel.items()))
    lines = [f"void *{name}({kind} x) {{ return malloc(4); }}" for name, kind in (exported | kernel).items()]
    lines.append(f"const void *const table[] = {{{', '.join(exported)}}};")
    fields = " ".join(f"void *(*f{n})({kind});" for n, kind in enumerate(types))
    lines.append(f"const struct ops {{ {fields} }} ops = {{os_0, os_1, os_2, os_3, os_4}};")
    commands = ", ".join(f'{{"{name}", {name}}}' for name in kernel)
    lines.append(f"const struct command {{ const char *name; void *run; }} console[] = {{{commands}}};")
    contract, done = first_contract(project, '#include <stdlib.h>\n#include "include/os.h"\n' + "\n".join(lines))
    assert list(contract["apis"]) == ["ui_*", "launch"] and "api_headers" not in contract
    assert "41 internal" in done.stdout


def test_commands_in_a_table_are_apis(project):
    contract, _ = first_contract(
        project,
        """void *malloc(unsigned);
        static void *list(void) { return malloc(4); } static void *load(void) { return malloc(8); }
        const struct command { const char *name; void *(*run)(void); } commands[] = {{"ls", list}, {"load", load}};""",
    )
    assert list(contract["apis"]) == ["list", "load"]


def test_api_headers_leave_out_what_apps_cannot_call(project):
    project.write(
        "sdk/ui.h",
        """
        #define DECLARE(name) void name##_create();
        DECLARE(label)
        extern "C" void *pvPortMalloc(unsigned);
        namespace ui { class Window { void layout(); public: void show(); }; }
        """,
    )
    project.write(
        "a.cpp",
        """
        #include "sdk/ui.h"
        void label_create() {} void hidden() {} void *pvPortMalloc(unsigned) { return nullptr; }
        void ui::Window::layout() {} void ui::Window::show() { layout(); }
        """,
    )
    project.database("a.cpp")
    project.write("memcontract.yaml", START + "api_headers: sdk/*.h")
    assert api_names(project) == ["label_create", "ui::Window::show"]
    project.write("memcontract.yaml", START + "api_headers: [sdk/*.h, skd/*.h]")
    assert "'skd/*.h' under `api_headers`" in project.run("check", "--no-baseline", code=1).stdout


@pytest.mark.parametrize(
    ("key", "file", "narrower"),
    [
        ("api_headers: sdk", "memcontract.yaml", START + "api_headers: sdk/b.h"),
        ("api_list: apis.txt", "apis.txt", "b"),
    ],
)
def test_an_api_cannot_leave_by_an_edit_of_its_key(project, key, file, narrower):
    write_library(project, ["sdk/a.h", "sdk/b.h"])
    project.write("apis.txt", "a\nb")
    project.write("memcontract.yaml", START + key)
    project.write(".gitignore", "build/\n")
    project.run("baseline", "1.0")
    commit(project, "base")
    write_library(project, ["sdk/a.h", "sdk/b.h"], body="malloc(1);")
    project.write(file, narrower)
    findings = project.json("check", "--against", "base", code=1)["findings"]
    assert {(each["rule"], each["subject"]) for each in findings} >= {("api-grew", "a"), ("api-grew", "b")}
    assert [each["rule"] for each in findings].count("contract-loosened") == 1


def test_a_function_that_joins_a_header_is_a_new_api(project):
    write_library(project, ["sdk/a.h"])
    project.write("memcontract.yaml", START + "api_headers: sdk")
    project.run("baseline", "1.0")
    write_library(project, ["sdk/a.h", "sdk/b.h"])
    assert "did not measure" not in project.run("check", "-v").stdout and api_names(project) == ["a", "b"]


def test_an_api_list_as_people_save_it(project):
    write_library(project, ["a.h", "b.h", "c.h"])
    (project.folder / "apis.txt").write_text("# Exported\r\n  a \r\n\r\nb  # since 2.0\r\na", encoding="utf-16")
    project.write("memcontract.yaml", START + "api_list: apis.txt")
    assert api_names(project) == ["a", "b"]
    project.write("memcontract.yaml", START + 'api_list: apis.txt\napis: {"b*": 2}')
    assert "over-budget" in project.run("check", "--no-baseline", code=1).stdout
    project.write("apis.txt", "a\nb, c")
    assert "apis.txt:2:1: expected one function's name on each line" in project.run("check", code=2).stderr
