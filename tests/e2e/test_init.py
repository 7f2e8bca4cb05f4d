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
        + f"""void *malloc(unsigned), *pvPortMalloc(unsigned); void *ui_alloc(unsigned n) {BUMP}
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
        ([f"src/part_{n}.h" for n in range(50)], []),
        (["core/include/jerryscript.h", "core/include/jerry_init.h", "app/timer.h"], ["jerryscript", "timer"]),
    ],
)
def test_apis_come_from_public_headers_only(project, headers, apis):
    write_library(project, headers)
    project.run("init", "-p", "build")
    assert api_names(project) == apis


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
