"""A waiver accepts what was measured and nothing else, and stays short as releases pass."""

import pytest
import yaml
from firmware import allocated
from repository import Versioned, commit, git

WAIVERS = "memcontract.waivers.yaml"


@pytest.fixture
def repo(tmp_path):
    return Versioned(tmp_path)


def accept(firmware, *arguments, reason="It is needed.", code=0):
    return firmware.run("accept", "--reason", reason, *arguments, code=code).stdout


def entries(firmware):
    return yaml.safe_load((firmware.folder / WAIVERS).read_text())["waivers"] or []


def ints(name, count):
    return allocated(name, f"int a[{count}];")


LAYERS = """
    struct layer { struct layer *next; char rest[52]; };
    struct layer *layers;
    static struct layer *layer_new(void) { return calloc(1, sizeof(struct layer)); }
    void *bitmap_new(int rows) {
      struct layer *own = layer_new();
      for (int i = 0; i < rows; i++) free(malloc(i));
      %s
      return own;
    }
"""
MORE = "own->next = layer_new();"


@pytest.mark.parametrize("contract", ["", "apis: {bitmap_new: {}}"])
@pytest.mark.parametrize(
    "later, code",
    [
        ("struct layer *second = layer_new(); own->next = second;", 0),
        ("if (rows > 3) own->next = layer_new();", 0),
        (MORE + "layers = layer_new();", 1),
        (MORE + "malloc(4);", 1),
        ("own->next = malloc(57);", 1),
    ],
)
def test_one_more_layer_is_accepted_as_that(firmware, contract, later, code):
    firmware.contract(contract)
    firmware.release("1.0", LAYERS % "")
    firmware.source(LAYERS % MORE)
    assert "keeps 56 bytes" in accept(firmware)
    assert len(entries(firmware)) == 1 and "warning" not in firmware.run("check").stdout
    firmware.source(LAYERS % later)
    firmware.run("check", code=code)


def test_a_take_that_was_accepted_for_some_paths_is_not_for_all(firmware):
    firmware.release("1.0", LAYERS % "")
    firmware.source(LAYERS % f"if (rows > 100) {MORE}")
    accept(firmware)
    for wider in (f"if (rows > 10) {MORE}", MORE):
        firmware.source(LAYERS % wider)
        assert firmware.errors() == ["function-grew bitmap_new"]


DOUBT = """
    void vendor_reserve(int items);
    void *list_new(void) { vendor_reserve(%s); return malloc(%s); }
"""


def test_a_waiver_hides_no_doubt_in_its_own_function(firmware):
    firmware.release("1.0", DOUBT % (4, 8))
    firmware.source(DOUBT % (4, 16))
    accept(firmware)
    firmware.source(DOUBT % (4, "16") + "void other(void) {}")
    assert "warning" not in firmware.run("check").stdout
    firmware.source(DOUBT % (400, 16))
    assert "warning unproved-change list_new" in firmware.verdicts(code=0)


def test_a_reviewed_doubt_is_settled_until_its_function_changes(firmware):
    firmware.contract("rules: {unproved-change: error}")
    firmware.release("1.0", DOUBT % (4, 8))
    firmware.source(DOUBT % (5, 8))
    accept(firmware)
    firmware.source("\n\n/* Moved. */" + DOUBT % (5, 8))
    firmware.run("check")
    firmware.source(DOUBT % (500, 8))
    assert "is of code that has changed since" in firmware.run("check", code=1).stdout


def test_a_doubt_that_has_shipped_is_not_raised_again(firmware):
    firmware.release("1.0", DOUBT % (4, 8))
    firmware.source(DOUBT % (5, 8) + allocated("fresh", "int a;"))
    assert len(firmware.findings(code=0)) > 1
    firmware.release("1.1")
    assert firmware.findings(code=0) == []


def test_accept_settles_what_an_inconclusive_check_says_to_waive(firmware):
    nested = (
        allocated("t", "int a;") + "void *make(int n) { int inner(void) { return n; } return malloc(inner() + %d); }"
    )
    firmware.release("1.0", nested % 2)
    firmware.source(nested % 1)
    assert "`memcontract accept`" in firmware.run("check", code=3).stdout
    accept(firmware)
    firmware.run("check")
    firmware.source(nested % 100)
    firmware.run("check", code=3)


def test_growth_that_shipped_or_was_undone_is_not_accepted_twice(firmware):
    firmware.release("1.0", ints("t", 1) + LAYERS % "")
    firmware.source(ints("t", 4) + LAYERS % MORE)
    accept(firmware)
    firmware.release("1.1", ints("t", 2) + LAYERS % MORE)
    firmware.run("check")
    firmware.source(ints("t", 4) + LAYERS % (MORE + "own->next->next = layer_new();"))
    assert firmware.errors() == ["function-grew bitmap_new", "type-grew t"]


def test_a_hotfix_that_is_the_newest_release_reopens_nothing(firmware):
    firmware.release("1.0", ints("t", 1) + LAYERS % "")
    grown = ints("t", 2) + LAYERS % MORE
    firmware.source(grown)
    accept(firmware)
    firmware.release("1.0.1", ints("t", 1) + LAYERS % "" + "int fixed;")
    firmware.source(grown)
    assert "warning" not in firmware.run("check").stdout


def test_comments_and_the_mode_are_kept_and_format_1_is_rewritten(firmware):
    firmware.release("1.0", ints("t", 1) + ints("u", 1))
    file = firmware.write(
        WAIVERS,
        "# Ours.\nversion: 1\nwaivers:\n"
        '  # Ask first.\n  - {rule: type-grew, subject: u, up_to: 64, reason: "Room # 4."}  # see {issue 7}\n# End.\n',
    )
    file.chmod(0o664)
    firmware.source(ints("t", 2) + ints("u", 2))
    assert "Rewrote 1 waiver" in accept(firmware)
    assert file.stat().st_mode & 0o777 == 0o664
    assert file.read_text().splitlines() == [
        "# Ours.",
        "version: 2",
        "waivers:",
        '  - {rule: type-grew, subject: t, accepted: 4 to 8, since: "1.0", reason: "It is needed."}',
        "  # Ask first.",
        "  # see {issue 7}",
        '  - {rule: type-grew, subject: u, accepted: 4 to 8, since: "1.0", reason: "Room # 4."}',
        "# End.",
    ]


def test_a_conflict_marker_is_named(firmware):
    firmware.release("1.0", ints("t", 1))
    firmware.write(WAIVERS, "version: 2\nwaivers:\n<<<<<<< HEAD\n=======\n>>>>>>> topic\n")
    assert f"{WAIVERS}:3:1: a merge left its conflict marker" in firmware.run("check", code=2).stderr


def test_a_budget_rises_by_the_one_edit_that_is_printed(firmware):
    entry = "menu: {budget: {sdk2: 8, sdk3: 12}, pad: allocation}"
    source = "typedef struct { int a[%d]; } menu;\n"
    source += "void *menu_new(int sdk) { return malloc(MEMCONTRACT_SIZEOF_FOR(menu, menu, sdk)); }"
    firmware.contract(f"generations: [sdk2, sdk3]\ntypes:\n  {entry}")
    firmware.with_header()
    firmware.release("1.0", source % 2)
    firmware.source(source % 4)
    said = accept(firmware, code=1)
    assert "8 to 16 bytes for sdk2 apps, 12 to 16 bytes for sdk3 apps" in said and "memcontract.yaml:6: `" in said
    firmware.contract(f"generations: [sdk2, sdk3]\ntypes:\n  {said.split('`')[1]}")
    firmware.with_header()
    assert "warning" not in firmware.run("check").stdout


def test_losing_a_header_of_apis_is_one_error(firmware):
    firmware.write("sdk/api.h", "".join(f"void *make{i}(void);\n" for i in range(30)))
    firmware.contract("api_headers: sdk")
    functions = "".join(f"void *make{i}(void) {{ return malloc(8); }}\n" for i in range(30))
    firmware.release("1.0", '#include "sdk/api.h"\n' + functions)
    firmware.contract()
    assert firmware.errors() == ["budget-raised api_headers"]
    accept(firmware)
    firmware.run("check")


def test_a_year_of_releases(repo):
    """Twelve releases, a hotfix, two branches that merge, and a release that is retired."""
    state = {"timer": 1, "layer": 1, "font": 1, "cache": 0, "text": 8}

    def write():
        repo.source(ints("timer", state["timer"]), "timer.c")
        repo.source(ints("layer", state["layer"]), "layer.c")
        repo.source(ints("font", state["font"]), "font.c")
        loop = f"for (int i = 0; i < {state['cache']}; i++) cache[i] = malloc(32);"
        repo.source(
            f"void *cache[16];\nvoid *text_new(int n) {{ return malloc(n + {state['text']}); }}\n"
            f"void *start(void) {{ {loop} return malloc(4); }}"
        )

    def passes():
        text = repo.run("check").stdout
        assert len(text.splitlines()) < 10 and "warning" not in text, text
        return text

    def grow(reason, **steps):
        for name, step in steps.items():
            state[name] += step
        write()
        repo.run("check", code=1)
        accept(repo, reason=reason)
        passes()
        commit(repo)

    repo.database("main.c", "timer.c", "layer.c", "font.c")
    write()
    repo.release("1.0")
    commit(repo, "v1.0")
    for month in range(1, 12):
        if month == 1:
            git(repo, "checkout", "-q", "-b", "topic")
            grow("Bold.", font=1)
            git(repo, "checkout", "-q", "main")
            state["font"] -= 1
            grow("Hidden layers.", layer=1)
            git(repo, "merge", "-q", "topic")
            state["font"] += 1
        if month <= 5:
            grow(f"Month {month}.", timer=1, cache=1)
        if month == 3:
            today = dict(state)
            state.update(timer=1, layer=1, font=1, cache=0)
            write()
            repo.release("1.0.1")
            state.update(today)
            write()
        if month == 7:
            grow("A length.", text=4)
        passes()
        repo.release(f"1.{month}")
        passes()
        commit(repo)

    reasons = {entry["subject"]: entry["reason"] for entry in entries(repo)}
    assert len(entries(repo)) == 5 and reasons["timer"] == " Then: ".join(f"Month {month}." for month in range(1, 6))
    repo.contract("retired: {'1.0': No device runs it., '1.0.1': No device runs it.}")
    assert "no supported release needs 2 waivers" in passes()
    repo.run("accept", "--prune")
    assert [entry["subject"] for entry in entries(repo)] == ["start", "text_new", "timer"]
    assert "prune" not in passes()
    state["timer"] += 1
    state["cache"] += 1
    write()
    assert set(repo.errors()) == {"type-grew timer", "function-grew start"}
