"""Each function that changed is compared with its former self, with no API listed."""

import pytest

STRICT = "rules: {unproved-change: error, new-allocation: error}"

STORE = """
    #include <assert.h>
    #include <stdio.h>
    void log_line(const char *file, int line, const char *format, ...);
    enum kind { NOTE, ICON, TIMER };
    struct item { struct item *next; enum kind kind; char *text; int x; };
    struct item *items;
    int ready(void);
    static void consume(char *s) { puts(s); free(s); }
    void say(void) { char *s = calloc(32, 1); if (!s) return; consume(s); }
    struct item *add(enum kind kind, int x) {
      log_line(__FILE__, __LINE__, "add %d", x);
      struct item *t = malloc(sizeof *t);
      if (!t) return 0;
      t->kind = kind; t->x = x + 10; t->text = 0;
      if (kind == ICON) { t->text = malloc(48); if (!t->text) { free(t); return 0; } }
      t->next = items; items = t;
      return t;
    }
    void clear(void) {
      while (items) { struct item *t = items; items = t->next; free(t->text); free(t); }
    }
    void fill(void) { for (int i = 0; i < 4; i++) add(NOTE, i); }
"""


def edit(firmware, source, *replacements, contract=STRICT):
    firmware.contract(contract)
    firmware.release("1.0", source)
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    firmware.source(source)


def functions(result):
    """Each changed function's outcome, or its basis if it is held."""
    ledger = result["targets"][0]["ledger"]
    return {
        e["subject"]: e.get("basis", outcome) for outcome in ledger for e in ledger[outcome] if e["kind"] == "function"
    }


FREE = {
    "a free moves to the caller": ("puts(s); free(s);", "puts(s);", "consume(s); }", "consume(s); free(s); }"),
    "logging": ("t->next = items;", 'log_line("a.c", 7, "kind %d", kind); printf("%d", x); t->next = items;'),
    "an assertion": ("t->next = items;", "assert(x < 100); t->next = items;"),
    "lines move": ("struct item *items;", "\n\nstruct item *items;"),
    "an enum is renumbered": ("NOTE, ICON,", "ALARM, NOTE, BELL, ICON,"),
    "another position": ("x + 10", "x + 20"),
    "a test for null before a free": ("free(t->text);", "if (t->text) free(t->text);"),
    "fewer rounds": ("i < 4", "i < 3"),
    "a helper is taken out": (
        "free(t->text); free(t); }",
        "drop(t); }",
        "void clear",
        "static void drop(struct item *t) { free(t->text); free(t); }\nvoid clear",
    ),
}


@pytest.mark.parametrize("name", FREE)
def test_an_edit_that_takes_and_releases_alike_is_proved(firmware, name):
    edit(firmware, STORE, *FREE[name])
    result = firmware.json("check")
    assert result["findings"] == []
    assert set(functions(result).values()) == {"proved"}


# An item takes 16 bytes on a Cortex-M.
COSTLY = {
    "more rounds": (("i < 4", "i < 16"), "fill", "i < 16", 12 * 16, "keeps 12 more blocks from add()"),
    "a lost free": (("free(t->text); free(t); }", "free(t); }"), "clear", "while (items)", 48, "no longer frees"),
    "an early return": (
        ("consume(s); }", "\nif (!ready()) return;\nconsume(s); }"),
        "say",
        "!ready()",
        32,
        "no longer frees what it gets from calloc()",
    ),
    "a leak when a request fails": (
        ("{ free(t); return 0; }", "return 0;"),
        "add",
        "if (!t->text)",
        16,
        "after a request fails",
    ),
}


@pytest.mark.parametrize("name", COSTLY)
def test_one_more_take_or_one_less_release_fails_at_its_line_with_its_bytes(firmware, name):
    replacements, function, text, more, words = COSTLY[name]
    edit(firmware, STORE, *replacements, contract="")
    (error,) = [f for f in firmware.findings(code=1) if f["severity"] == "error"]
    assert (error["rule"], error["subject"], error["now"] - error["was"]) == ("function-grew", function, more)
    assert words in error["message"]
    assert text in (firmware.folder / "main.c").read_text().splitlines()[error["line"] - 1]


def test_a_waiver_covers_only_the_bytes_that_were_found(firmware):
    edit(firmware, STORE, "i < 4", "i < 6", contract="")
    firmware.run("accept", "--reason", "Two more notes are needed.")
    firmware.run("check")
    firmware.source(STORE.replace("i < 4", "i < 7"))
    assert firmware.errors() == ["function-grew fill"]


def test_a_free_that_a_longjmp_skips_is_lost(firmware):
    source = """
        #include <setjmp.h>
        jmp_buf on_error;
        __attribute__((noreturn)) static void fail(void) { longjmp(on_error, 1); }
        int parse(int c) { char *s = malloc(64); s[0] = c; free(s); if (c < 0) fail(); return c; }
    """
    edit(firmware, source, "free(s); if (c < 0) fail();", "if (c < 0) fail(); free(s);", contract="")
    assert firmware.errors() == ["function-grew parse"]


def test_a_block_that_a_handler_can_find_is_only_in_doubt(firmware):
    source = """
        #include <setjmp.h>
        jmp_buf on_error;
        char *volatile pending;
        __attribute__((noreturn)) static void fail(void) { longjmp(on_error, 1); }
        int parse(int c) { char *s = pending = malloc(64); s[0] = c; free(s); if (c < 0) fail(); return c; }
    """
    edit(firmware, source, "free(s); if (c < 0) fail();", "if (c < 0) fail(); free(s);", contract="")
    assert firmware.verdicts(code=0) == ["warning unproved-change parse"]


def test_a_call_that_allocates_only_on_its_way_to_a_halt_is_free(firmware):
    source = """
        char *report;
        __attribute__((noreturn)) static void croak(void) { report = malloc(512); abort(); }
        int locked, count;
        void lock(void) { if (locked) croak(); locked = 1; }
        void *tick(void) { count++; return malloc(8); }
    """
    edit(firmware, source, "count++;", "lock(); count++;")
    assert functions(firmware.json("check")) == {"tick": "proved"}


def test_the_error_of_a_new_check_is_one_line_and_no_finding(firmware):
    source = """
        char *pending;
        int throw_range_error(void) { pending = malloc(64); return -1; }
        int level;
        int set_level(int n) { if (n < 0) return throw_range_error(); level = n; return 0; }
        int get_level(int channel) { return level + channel; }
    """
    edit(firmware, source, "return level +", "if (channel > 7) return throw_range_error(); return level +")
    result = firmware.json("check")
    assert result["findings"] == [] and functions(result) == {"get_level": "not_covered"}
    assert "their cost could not be followed: changes in get_level()" in firmware.run("check").stdout


def test_another_mode_for_a_call_that_allocates_far_away_is_not_held(firmware):
    source = """
        struct label { int mode, dirty; void *motion; };
        void animate(struct label *l) { if (l->dirty) l->motion = malloc(40); }
        void lay_out(struct label *l) { if (l->dirty) animate(l); }
        void refresh(struct label *l) { if (l->dirty) lay_out(l); }
        void set_mode(struct label *l, int mode) { l->mode = mode; if (l->dirty) refresh(l); }
        void show(struct label *a, struct label *b) { set_mode(a, 2); set_mode(b, 1); }
    """
    edit(firmware, source, "set_mode(b, 1)", "set_mode(b, 2)")
    assert functions(firmware.json("check")) == {"show": "not_covered"}


def test_a_take_inside_an_old_inline_function_is_blamed_on_its_new_caller(firmware):
    firmware.write("note.h", "#include <stdlib.h>\nstatic inline void *note_new(void) { return malloc(24); }\n")
    source = '#include "note.h"\nvoid *first, *second;\nvoid show(void) {\n  first = malloc(8);\n}\n'
    edit(firmware, source, "malloc(8);", "malloc(8);\n  second = note_new();", contract="")
    (error,) = [f for f in firmware.findings(code=1) if f["severity"] == "error"]
    assert "note_new" in (firmware.folder / error["file"]).read_text().splitlines()[error["line"] - 1]
    assert error["file"] == "main.c"


def test_five_of_500_apis_that_all_get_a_prefix_fail(firmware):
    def apis(prefix, grown=()):
        return "".join(
            f"void *{prefix}make{i}(void) {{ return malloc({64 if i in grown else 16}); }}\n" for i in range(500)
        )

    firmware.contract('apis: {"*make*": {}}')
    firmware.release("1.0", apis(""))
    firmware.source(apis("os_", range(0, 500, 100)))
    causes = firmware.json("check", code=1)["causes"]
    assert sorted(cause["subject"] for cause in causes) == [f"os_make{i}" for i in range(0, 500, 100)]


def test_a_function_that_replaces_another_is_not_taken_for_it(firmware):
    source = "void *ui_beep_new(void) { return malloc(8); }\nvoid *ui_text_new(void) { return malloc(4); }"
    edit(
        firmware,
        source,
        "ui_beep_new(void) { return malloc(8)",
        "ui_canvas_new(void) { return malloc(900)",
        contract="",
    )
    assert firmware.verdicts(code=0) == ["warning new-allocation ui_canvas_new"]


CELLS = """
    typedef struct cell { int locks, value, next; } cell;
    cell *cell_new(void), *cell_lock(cell *c), *root;
    void cell_unlock(cell *c);
    static cell *get_root(void) { return cell_lock(root); }
    static int value_and_unlock(cell *c) { int value = c->value; cell_unlock(c); return value; }
    int twice(void) { cell *c = get_root(); int value = c->value; cell_unlock(c); return 2 * value; }
"""
POOL = "allocators: {cell_new: {item: cell}, cell_lock: {retains: 1}, cell_unlock: {releases: 1}}\n"


@pytest.mark.parametrize(
    "old, new, more",
    [
        ("int value = c->value; cell_unlock(c); return 2", "int value = value_and_unlock(c); return 2", 0),
        ("return 2 * value", "return value + value_and_unlock(get_root())", 0),
        ("cell_unlock(c); return 2", "return 2", 12),
        ("return 2 * value", "root->next = cell_new()->value; return 2 * value", 12),
    ],
)
def test_cells_and_references_are_counted(firmware, old, new, more):
    edit(firmware, CELLS, old, new, contract=POOL + STRICT)
    found = firmware.findings(code=int(more > 0))
    assert [(f["rule"], f["subject"], f["now"] - f["was"]) for f in found] == [("function-grew", "twice", more)] * (
        more > 0
    )


def test_an_allocator_of_cells_has_no_size(firmware):
    firmware.source(CELLS)
    firmware.contract("allocators: {cell_new: {item: cell, size: 1}}")
    assert "counts cells, and has no 'size'" in firmware.run("check", code=2).stderr
