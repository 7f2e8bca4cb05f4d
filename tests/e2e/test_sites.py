"""Allocation sites: each size reduced to fixed + n * per_item and tied to its type."""

import pytest
from project import M4

PRELUDE = """
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
typedef struct { int a, b, c; } item;
struct word { int w; };
struct text { int length; char flag; short data[]; };
struct big { char c[21]; };
"""
ITEM, WORD, TEXT, BIG = "sizeof(item)", "sizeof(struct word)", "sizeof(struct text)", "sizeof(struct big)"
DATA = "offsetof(struct text, data)"

# The body of `void *f(size_t n, item *p)`, then each size it asks for as (type, fixed, per item).
FORMS = {
    "type": ("return malloc(sizeof(item));", ("item", ITEM, 0)),
    "pointee": ("return malloc(sizeof *p);", ("item", ITEM, 0)),
    "array": ("return malloc(n * sizeof(item));", ("item", 0, ITEM)),
    "calloc": ("return calloc(n, sizeof p[0]);", ("item", 0, ITEM)),
    "realloc": ("return realloc(p, (n + 2) * sizeof(item));", ("item", f"2 * {ITEM}", ITEM)),
    "tail": ("return malloc(sizeof(struct text) + n * sizeof(short));", ("text", TEXT, 2)),
    "offsetof": (f"return malloc({DATA} + 2 * n);", ("text", DATA, 2)),
    "offsetof an element": ("return malloc(offsetof(struct text, data[n]));", ("text", DATA, 2)),
    "old offsetof": ("return malloc((size_t)&((struct text *)0)->data + n);", ("text", DATA, 1)),
    "array type": ("return malloc(sizeof(item[3]));", ("item", f"3 * {ITEM}", 0)),
    "pointers": ("return malloc(n * sizeof(struct word *));", ("", 0, "sizeof(void *)")),
    "as wide as a pointer": (f"return malloc(n * {WORD});", ("word", 0, WORD)),
    "alignof": ("return malloc(_Alignof(struct word));", ("", "_Alignof(struct word)", 0)),
    "macro": ("#define NEW(T, k) malloc((k) * sizeof(T))\nreturn NEW(item, 2);", ("item", f"2 * {ITEM}", 0)),
    "macro of pointers": ("#define NEW(T) malloc(sizeof(T))\nreturn NEW(struct word *);", ("", 4, 0)),
    "enumerator": ("enum { size = sizeof(item) + 1 }; return malloc(size);", ("item", f"{ITEM} + 1", 0)),
    "static constant": (f"static const size_t size = {ITEM}; return malloc(size);", ("item", ITEM, 0)),
    "locals": (f"size_t s = {TEXT}; s += n << 2; size_t t = s + 1; return malloc(t);", ("text", f"{TEXT} + 1", 4)),
    "overwritten": (f"size_t s = {BIG}; s = {ITEM}; return malloc(s);", ("item", ITEM, 0)),
    "branches": (f"size_t s; if (n) s = {BIG}; else s = {ITEM}; return malloc(s);", ("big", BIG, 0), ("item", ITEM, 0)),
    "sometimes more": (
        f"size_t s = {ITEM}; if (n) s += 5; return malloc(s);",
        ("item", ITEM, 0),
        ("item", f"{ITEM} + 5", 0),
    ),
    "table": (f"static const size_t s[] = {{{BIG}, {ITEM}}}; return malloc(s[n]);", ("big", BIG, 0), ("item", ITEM, 0)),
    "rounded": (f"return malloc(({BIG} + 7) & ~7u);", ("big", f"({BIG} + 7) & ~7u", 0)),
    "string": (f"return malloc({TEXT} + strlen((char *)p) + 1);", ("text", f"{TEXT} + 1", 1)),
    "element count": ("static item all[5]; return malloc(sizeof all / sizeof all[0]);", ("", 5, 0)),
    "local type": ("struct local { item i[2]; } *l = malloc(sizeof *l); return l;", ("local", f"2 * {ITEM}", 0)),
    "no name": ("struct { item i[2]; } *l = malloc(sizeof *l); return l;", ("typeof(l)", f"2 * {ITEM}", 0)),
}


def sizes(snapshot, function=None):
    sites = [s for s in snapshot["allocations"] if function in (None, s["function"])]
    assert all(site["known"] for site in sites), sites
    return sorted((site["type"], site["fixed"], site["per_item"]) for site in sites)


def test_forms(project):
    functions = [
        f"void *f{i}(size_t n, item *p) {{\n{body}\n}}\n#undef NEW" for i, (body, *_) in enumerate(FORMS.values())
    ]
    snapshot = project.measure(PRELUDE + "\n".join(functions))
    numbers = iter(project.values("a.c", *(n for _, *forms in FORMS.values() for form in forms for n in form[1:])))
    expected = {
        name: sorted((form[0], next(numbers), next(numbers)) for form in forms) for name, (_, *forms) in FORMS.items()
    }
    assert {name: sizes(snapshot, f"f{i}") for i, name in enumerate(FORMS)} == expected


def test_a_site_takes_the_compilers_size_where_libclang_is_wrong(project):
    snapshot = project.measure("""
        struct three { char v[3]; };
        struct odd { char c; _Atomic struct three v; };
        enum { twice = 2 * sizeof(struct odd) };
        void *f(void) { return __builtin_malloc(twice); }
    """)
    assert sizes(snapshot) == [("odd", *project.values("a.c", "twice"), 0)]


@pytest.mark.parametrize("rounded", ["(size + 7) & ~(size_t)7", "(size + 7) / 8 * 8", "(size + 7) >> 3 << 3"])
def test_rounding_of_a_variable_size_is_kept(project, rounded):
    (site,) = project.measure(PRELUDE + f"void *f(size_t n) {{ size_t size = {ITEM} + n; return malloc({rounded}); }}")[
        "allocations"
    ]
    assert (site["fixed"], site["per_item"], site["round_to"]) == (12, 1, 8)


def test_a_size_that_cannot_be_reduced_still_names_its_type(project):
    snapshot = project.measure(
        PRELUDE
        + """
        size_t grow(size_t);
        struct pool { size_t each; };
        void *unknown_call(void) { return malloc(grow(sizeof(item))); }
        void *loop(int n) { size_t s = 0; while (n--) s += sizeof(struct big); return malloc(s); }
        void *pool_take(struct pool *p) { return malloc(p->each); }
        void pool_start(struct pool *p, size_t each) { p->each = each; }
        void start(struct pool *p) { pool_start(p, sizeof(struct text)); }
    """
    )
    unknown = {
        s["function"]: [u["type"]["name"] for u in s["uses"]]
        for s in snapshot["allocations"]
        if not s["known"] and s["reason"]
    }
    assert unknown == {"unknown_call": ["item"], "loop": ["big"], "pool_take": ["text"]}


def test_cxx_new(project):
    snapshot = project.measure(
        """
        #include <memory>
        #include <new>
        #include <vector>
        namespace ui { struct one { char c[5]; }; }
        struct many { char c[6]; }; struct placed { char c[7]; }; struct quiet { char c[9]; };
        struct owned { char c[10]; }; struct listed { char c[11]; };
        template <class T> struct box { T v[3]; };
        void f(unsigned n, void *at, std::vector<listed> &list) {
          new ui::one;
          new many[n];
          new (at) placed;
          new (std::nothrow) quiet[2]{};
          new box<short>();
          std::make_unique<owned>();
          list.emplace_back();
        }
    """,
        name="a.cpp",
        compiler=["arm-none-eabi-g++", *M4[1:]],
    )
    assert sizes(snapshot, "f") == [
        ("box<short int>", 6, 0),
        ("listed", 0, 11),
        ("many", 0, 6),
        ("owned", 10, 0),
        ("quiet", 18, 0),
        ("ui::one", 5, 0),
    ]
    assert "unread" not in snapshot and not any("unread_use" in t for t in snapshot["types"])


def test_a_listed_allocator_with_the_wrong_argument_is_inconclusive(project):
    project.write("a.c", PRELUDE + "void *take(void *pool, size_t n);\nvoid *f(void) { return take(0, sizeof(item)); }")
    project.database("a.c")
    contract = "version: 1\ntargets: {fw: {build: build}}\nallocators: {take: {size: %d}}"
    project.write("memcontract.yaml", contract % 2)
    assert sizes(project.json("snapshot")) == [("item", 12, 0)]
    project.write("memcontract.yaml", contract % 1)
    assert "argument 1 of take" in project.json("snapshot", code=3)["problems"][0]["message"]
