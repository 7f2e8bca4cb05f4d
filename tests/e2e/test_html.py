"""The HTML report, in Chromium, and its layout and keys in Firefox too."""

import json
import re

import pytest
import wire
from browser import show, write_page
from firmware import Firmware, allocated
from hostile import FILE, REASON, TYPE, hostile
from project import Project
from recorder import GOLDEN
from selenium.webdriver.common.keys import Keys

pytestmark = pytest.mark.xdist_group("browser")
FIELDS = "char kind; unsigned flags : 3; int due;"


@pytest.fixture(scope="module")
def grown(tmp_path_factory):
    """The page of a check in which a field makes an app outgrow its release."""
    firmware = Firmware(tmp_path_factory.mktemp("grown"))
    firmware.contract(
        "types: {layer: {budget: 16, pad: struct}}\napis: {new_timer: {}}\n"
        "workloads: {clock: {trace: clock.trace}}\nreserve: {total: 8 KiB}",
        heap="freertos-heap4",
    )
    layer = "MEMCONTRACT_TYPEDEF_STRUCT(layer, int x; {});\nvoid *new_layer(void) {{ return malloc(sizeof(layer)); }}\n"
    others = allocated("big", "char bytes[100];") + "struct unused { char c; };"
    firmware.with_header()
    (firmware.folder / "clock.trace").write_bytes(wire.blocks(("timer", 8, 200)))
    firmware.release("1.0", allocated("timer", FIELDS) + layer.format("") + others)
    firmware.source(allocated("timer", FIELDS + "int period;") + layer.format("int y;") + others)
    (firmware.folder / "clock.trace").write_bytes(wire.blocks(("timer", 12, 200)))
    return write_page(firmware, "check", "check", code=1)


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    """The page of a diff of 15 changes, in a file with a long path."""
    project = Project(tmp_path_factory.mktemp("changed"))
    types = "".join(f"struct notification_{i} {{ int a[{i + 1}]; MORE }} v{i};" for i in range(12))
    old = "struct shrinks { char c[404]; } s; struct before { long long x; short y; } b;"
    new = "struct shrinks { char c[4]; } s; struct after { long long x; short y; } b; struct fresh { char c[808]; } f;"
    for name, source in (("old", types.replace("MORE", "") + old), ("new", types.replace("MORE", "int b;") + new)):
        snapshot = project.measure(source)
        for each in snapshot["types"]:
            each["file"] = "firmware/" * 9 + "notifying.h"
        project.write(f"{name}.json", json.dumps(snapshot))
    return write_page(project, "diff", "diff", "old.json", "new.json")


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    """A project with a trace `t` of 20 types, which peaks at its last event."""
    project = Project(tmp_path_factory.mktemp("traced"))
    groups = [("</script><img>", 20, 50), *((f"kind{i:02}", 8, 1) for i in range(19))]
    (project.folder / "t").write_bytes(wire.blocks(*groups))
    write_page(project, "heap", "heap", "report", "t")
    return project


def type_names(browser):
    return [row[0] for row in browser.rows("#types")]


def test_a_check_answers_a_reviewers_questions_in_order(browser, grown):
    browser.open(grown)
    assert browser.one("h1").text == "✗ Do not merge: the contract is violated"
    assert "'timer' grew from 8 to 12" in browser.one("header .lead").text
    assert browser.texts("h2")[:3] == ["What caused it", "Which apps it hurts", "What to do"]
    then, now = (int(text.replace(",", "")) for text in browser.texts("header .bars .number"))
    earlier, later, beyond = (bar.rect for bar in browser.all("header .track :is(.bar, .beyond)"))
    assert now > then and later["width"] / earlier["width"] == pytest.approx(now / then, abs=0.01)
    assert beyond["x"] == pytest.approx(earlier["x"] + earlier["width"], abs=1)
    assert "roomy heap" in browser.one("header figcaption").text
    assert any(text.startswith("not covered1 type, because") for text in browser.texts("#coverage summary"))


def test_a_cause_shows_its_bytes(browser, grown):
    browser.open(grown)
    old, new = browser.all("#findings .map")[:2]
    assert old.location["y"] == new.location["y"] < 800 and old.location["x"] < new.location["x"]
    assert browser.texts("#findings .map .changed") == ["+ period"]
    widths = {name: browser.one(f"#findings .map .{name}").size["width"] for name in ("field", "bit-field", "changed")}
    assert (
        widths["changed"]
        == pytest.approx(4 * widths["field"], abs=3)
        == pytest.approx(widths["bit-field"] * 32 / 3, abs=8)
    )
    assert [row[0] for row in browser.rows("#room")] == ["layer"] and browser.rows("#room")[0][-1] == "8 after y"
    assert "new_timer" in browser.one("#apis").text


def test_a_types_bytes_are_shown_below_a_larger_error(browser, firmware):
    buffer = "void *buffer(void) {{ return malloc({}); }}\n"
    firmware.contract("")
    firmware.release("1.0", allocated("timer", FIELDS) + buffer.format(100))
    firmware.source(allocated("timer", FIELDS + "int period;") + buffer.format(900))
    show(browser, firmware, "check", code=1)
    assert "buffer" in browser.one("#findings summary").text
    assert browser.texts("#findings .map .changed") == ["+ period"]
    assert browser.texts("header .bars .number")[:2] == ["100", "900"]


def test_kinds_of_byte_differ_by_more_than_colour(browser, grown):
    browser.open(grown, "#type=layer")
    looks = set()
    for kind in ("field", "bit-field", "hole", "padding", "rounding", "overhead", "changed"):
        box = browser.one(f".legend .{kind}")
        style = [box.value_of_css_property(name) for name in ("background-image", "border-style", "border-width")]
        looks.add(re.sub(r"rgba?\(.*?\)", "", str(style)))
    assert len(looks) == 7


def test_search_sorting_links_and_keys(either_browser, grown):
    browser = either_browser
    browser.open(grown)
    assert type_names(browser) == ["timer", "layer", "big", "unused"]
    next(head for head in browser.all("#types th button") if head.text == "Size").click()
    assert type_names(browser) == ["big", "layer", "timer", "unused"]
    browser.press("/", "struct PERIOD")
    assert type_names(browser) == ["timer"]
    browser.press(Keys.ARROW_DOWN, Keys.ENTER)
    opened = browser.one("#types .opened").text
    assert "Allocated at" in opened and "also called" not in opened
    browser.open(grown, "#type=big")
    assert type_names(browser) == ["big"] and "char[100] bytes" in browser.one("#types .opened").text
    browser.open(grown)
    browser.one("nav a[href='#types']").send_keys(Keys.ENTER)
    browser.press("j")
    assert browser.focused() == browser.one("#types .opener")


def test_the_address_follows_the_reader(browser, grown):
    browser.open(grown, "#type=nosuch")
    assert "no type called 'nosuch'" in browser.one("#types [role=status]").text
    browser.open(grown)
    browser.one("#room a").click()
    browser.wait_until(lambda: type_names(browser) == ["layer"])
    browser.back()
    browser.wait_until(lambda: len(type_names(browser)) == 4)
    for opener in browser.all("#types .opener")[1:3]:
        opener.click()
    browser.refresh()
    assert type_names(browser) == ["big"] and browser.all("#types .opened")


def test_grants_commands_and_waivers_are_copied_by_keyboard(either_browser, grown):
    browser = either_browser
    browser.open(grown)
    pasted = []
    for button in browser.all("#actions .copy"):
        button.send_keys(Keys.ENTER)
        browser.wait_until(lambda button=button: button.text == "Copied")
        pasted.append(browser.paste().strip())
    assert pasted == browser.texts("#actions .copyable pre")
    assert "memcontract accept --reason WHY timer" in pasted
    assert pasted[-1].startswith("- {rule: type-grew") and "grants: " in pasted[-1]


@pytest.mark.parametrize("width", [390, 768, 1150])
def test_pages_are_readable_at_any_width(either_browser, grown, changed, traced, width):
    browser = either_browser
    heights = "return [...document.querySelectorAll(arguments[0])].map(e => e.getBoundingClientRect().height)"
    browser.open_at_width(changed, width)
    assert browser.overflowing() == []
    assert max(browser.execute_script(heights, ".opener")) < 25
    browser.open_at_width(grown, width, "#type=timer")
    assert browser.overflowing() == []
    old, new = (box.rect for box in browser.all("#types .map"))
    assert (old["y"] < new["y"]) == (width == 390) and new["x"] + new["width"] <= width
    browser.open_at_width(traced.folder / "heap.html", width)
    assert browser.overflowing() == []
    assert min(browser.execute_script(heights, ".chart text")) >= 11


def test_the_largest_changes_come_first_and_the_rest_are_counted(browser, changed):
    browser.open(changed)
    assert [(row[0], row[4]) for row in browser.rows("#changes")[:2]] == [("fresh", "+808"), ("shrinks", "−400")]
    assert browser.texts("header .bars .number")[:4] == ["808", "404", "4", "48"]
    assert browser.one("#changes .show-more").text == "Show more (5 left)"
    browser.press("/", "before")
    assert [row[:2] for row in browser.rows("#types")] == [["after", "renamed from before"]]


def test_a_plan_is_drawn_as_room_against_price(browser, firmware):
    firmware.source(allocated("small", "int a;") + allocated("large", "int a[10];") + "struct fixed { int a; } one;")
    show(browser, firmware, "pad", "--headroom", "100%")
    assert browser.texts(".plan code") == ["large", "small"]
    assert browser.texts(".plan .room .number") == browser.texts(".plan .price .number") == ["40", "4"]
    large, small = (bar.rect["width"] for bar in browser.all(".room .plan-bar"))
    assert large == pytest.approx(10 * small, rel=0.05)
    assert [row[0] for row in browser.rows("#plan")] == ["large", "small"] and "main.c" in browser.texts("#files td")
    assert browser.rows("#left-alone")[0][1] == "it is no heap block"


def test_light_and_dark_and_paper(browser, grown):
    def paper():
        return int(re.search(r"\d+", browser.one("body").value_of_css_property("background-color"))[0])

    browser.open(grown)
    browser.prefer("dark")
    assert paper() < 50
    placeholder = "return getComputedStyle(document.querySelector('#search'), '::placeholder').color"
    assert min(map(int, re.findall(r"\d+", browser.execute_script(placeholder)))) > 150
    browser.prefer("light")
    assert paper() > 200
    browser.one("#theme").click()
    browser.open(grown)
    browser.execute_script("localStorage.clear()")
    assert paper() < 50
    browser.one("#findings summary").click()
    browser.execute_script("dispatchEvent(new Event('beforeprint'))")
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    on_paper = (paper() > 200, browser.one("nav").is_displayed(), browser.one("#findings .map").is_displayed())
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    assert on_paper == (True, False, True)


def test_waived_findings_promises_and_fits(browser, firmware):
    def contract(waivers=""):
        firmware.contract(
            "generations: [sdk1, sdk2]\ntypes: {window: {budget: {sdk1: 12, sdk2: 16}, pad: allocation}}\n"
            'workloads: {clock: {run: [sh, -c, \'test "$0" -ge "$(cat need)"\', "{heap}"], fit: true}}\n' + waivers
        )

    sites = "".join(f"void *site{i}(void) {{ return malloc(sizeof(struct timer)); }}\n" for i in range(22))
    window = "struct window { int a; };\n"
    contract()
    firmware.write("need", "8000")
    firmware.release("1.0", allocated("timer", FIELDS) + window)
    firmware.source(allocated("timer", FIELDS + "int period;") + window + sites)
    firmware.write("need", "8001")
    contract("waivers: [{rule: type-grew, subject: timer, up_to: 12, reason: It repeats.}]")
    browser.open(write_page(firmware, "page", "check", code=1), "#type=timer")
    assert browser.texts("header .bars .number") == ["ran from 8,000", "fails on 8,000"]
    assert browser.rows("#room")[0][2] == "padded at allocation: sdk1 12, sdk2 16"
    browser.one("#types .opened summary").click()
    browser.wait_until(lambda: len(browser.all("#types .opened li")) == 23)
    browser.execute_script("dispatchEvent(new Event('beforeprint'))")
    assert "type-grew of 'timer', up to 12 bytes memcontract.yaml:7" in browser.one("#findings").text


def test_names_and_reasons_stay_text(browser, firmware):
    show(browser, hostile(firmware), "check", code=1)
    text = browser.execute_script("return document.querySelector('main').textContent")
    assert TYPE in text and FILE in text and REASON.split("\n")[0] in text
    assert browser.all("img") == [] and len(browser.all("script")) == 2


def test_ten_thousand_types_draw_only_what_is_seen(browser, project):
    snapshot = project.measure("struct t { int a; char b; };")
    snapshot["types"] = [snapshot["types"][0] | {"name": f"t{i:05}"} for i in range(10_000)]
    project.write("old.json", json.dumps(snapshot))
    snapshot["types"][9000] = snapshot["types"][9000] | {"size": 12}
    project.write("new.json", json.dumps(snapshot))
    show(browser, project, "diff", "old.json", "new.json")
    assert browser.one("h1").text == "Types differ: 1 grew"
    assert browser.rows("#changes")[0][:2] == ["t09000", "grew"]
    assert browser.execute_script("return document.querySelectorAll('*').length") < 2000
    browser.press("/", "t0777")
    assert browser.one("#types [role=status]").text == "10 of 10,000"


def test_a_snapshot_and_an_incomplete_trace(browser, firmware):
    firmware.source(allocated("timer", FIELDS))
    show(browser, firmware, "snapshot")
    assert browser.one("h1").text == "This build has 1 type and 1 allocation site"
    assert browser.texts("header .bars > *") == ["timer", "", "8"]
    (firmware.folder / "t").write_bytes(wire.blocks(("a", 20, 50))[:-30])
    show(browser, firmware, "heap", "report", "t", code=3)
    assert "incomplete" in browser.one("h1").text


def test_a_trace_says_when_its_peak_was_and_who_held_it(browser, traced):
    browser.open(traced.folder / "heap.html")
    answer = "The live peak was 1,152 bytes, at event 69 of 69, when </script><img> held 1,000 of them"
    assert browser.one("h1").text == answer
    assert "events (allocations and frees)" in browser.one("header .chart").text
    assert all(words in browser.one("#apps").text for words in ("as requested", "the recorder was given none"))
    assert browser.rows("#apps .sides")[0] == ["</script><img>", "50", "1,000"]
    browser.one("#apps .show-more").send_keys(Keys.ENTER)
    assert browser.focused().text.startswith("kind07")
    browser.press("/", "kind18")
    assert browser.rows("#apps .sides") == [["kind18", "1", "8"]]


def test_a_replay_that_does_not_fit_says_so_first(browser, traced):
    show(browser, traced, "heap", "replay", "t", "--heap", "freertos-heap4", "--size", "1024")
    assert browser.one("h1").text.startswith(
        "✗ On freertos-heap4, the run does not fit a heap of 1,024 bytes: it needs 1,9"
    )
    assert browser.all("header .beyond") and browser.all("#replays .chart .limit")
    assert "header and rounding of freertos-heap4" in browser.one("#replays").text
    assert "searches" not in browser.one(".keys").text


def test_the_fragmentation_map(browser, project):
    """On heap_4, requests of 24, 56, 24 and 120 bytes take 32, 64, 32 and 128; the second is freed."""
    requests = [wire.allocate(0x1000 * i, size) for i, size in enumerate((24, 56, 24), 1)]
    (project.folder / "t").write_bytes(
        wire.binary(wire.run([*requests, wire.free(0x2000), wire.allocate(0x4000, 120)]))
    )
    show(browser, project, "heap", "replay", "t", "--heap", "freertos-heap4")
    assert browser.rows("#replays") == [["32", "64"]]
    painted = """const taken = document.querySelector('.chart .taken');
        const heap = document.querySelector('.chart .free').getBBox();
        return arguments[0].map(offset => taken.isPointInFill(new DOMPoint(heap.x + heap.width * offset / 256, 9)))"""
    assert browser.execute_script(painted, [31, 33, 95, 97, 255]) == [True, False, False, True, True]
    show(browser, project, "heap", "replay", GOLDEN / "allocators/pebble.trace")
    assert "gives the recorded address" in browser.one("#replays").text
