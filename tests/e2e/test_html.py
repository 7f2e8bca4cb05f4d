"""The HTML report, in Chromium."""

import json
import re

import pytest
import wire
from browser import Browser
from firmware import allocated
from hostile import FILE, REASON, TYPE, hostile
from recorder import GOLDEN
from selenium.webdriver.common.keys import Keys

pytestmark = pytest.mark.xdist_group("browser")
FIELDS = "char kind; unsigned flags : 3; int due;"


@pytest.fixture(scope="module")
def chromium():
    with Browser() as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.errors() == []
    assert chromium.execute_script("return performance.getEntriesByType('resource').length") == 0


def show(browser, project, *arguments, code=0, fragment=""):
    project.run(*arguments, "--report", "html=page.html", code=code)
    browser.open(project.folder / "page.html", fragment)


@pytest.fixture
def grown(firmware):
    firmware.contract("types: {layer: {budget: 16, pad: struct}}\napis: {new_timer: {}}", heap="freertos-heap4")
    layer = "MEMCONTRACT_TYPEDEF_STRUCT(layer, int x; {});\nvoid *new_layer(void) {{ return malloc(sizeof(layer)); }}\n"
    firmware.with_header()
    firmware.release("1.0", allocated("timer", FIELDS) + layer.format("") + allocated("big", "char bytes[100];"))
    firmware.source(
        allocated("timer", FIELDS + "int period;") + layer.format("int y;") + allocated("big", "char bytes[100];")
    )
    return firmware


def test_the_first_screen_has_the_verdict_and_the_bytes(browser, grown):
    show(browser, grown, "check", code=1)
    assert "violated" in browser.one("h1").text and "'timer' grew from 8 to 12" in browser.one("#findings summary").text
    old, new = browser.all("#findings .map")[:2]
    assert old.location["y"] == new.location["y"] < 600 and old.location["x"] < new.location["x"]
    assert browser.texts("#findings .map .changed") == ["+ period"]
    widths = {name: browser.one(f"#findings .map .{name}").size["width"] for name in ("field", "bit-field", "changed")}
    assert (
        widths["changed"]
        == pytest.approx(4 * widths["field"], abs=3)
        == pytest.approx(widths["bit-field"] * 32 / 3, abs=8)
    )
    assert [row[0] for row in browser.rows("#room")] == ["layer"] and "spent on y: 8" in browser.one("#room").text
    assert "new_timer" in browser.one("#apis").text


def test_a_types_bytes_are_shown_below_a_larger_error(browser, firmware):
    buffer = "void *buffer(void) {{ return malloc({}); }}\n"
    firmware.contract("")
    firmware.release("1.0", allocated("timer", FIELDS) + buffer.format(100))
    firmware.source(allocated("timer", FIELDS + "int period;") + buffer.format(900))
    show(browser, firmware, "check", code=1)
    assert "buffer" in browser.one("#findings summary").text
    assert browser.texts("#findings .map .changed") == ["+ period"]


def test_kinds_of_byte_differ_by_more_than_colour(browser, grown):
    show(browser, grown, "check", code=1, fragment="#type=layer")
    looks = set()
    for kind in ("field", "bit-field", "hole", "padding", "rounding", "overhead", "changed"):
        box = browser.one(f".legend .{kind}")
        style = [box.value_of_css_property(name) for name in ("background-image", "border-style", "border-width")]
        looks.add(re.sub(r"rgba?\(.*?\)", "", str(style)))
    assert len(looks) == 7


def test_search_sorting_links_and_keys(browser, grown):
    def names():
        return [row[0] for row in browser.rows("#types")]

    show(browser, grown, "check", code=1)
    assert names() == ["timer", "layer", "big"]
    next(head for head in browser.all("#types th button") if head.text == "Size").click()
    assert names() == ["big", "layer", "timer"]
    browser.press("/", "PERIOD")
    assert names() == ["timer"]
    browser.press(Keys.ARROW_DOWN, Keys.ENTER)
    assert "Allocated at" in browser.one("#types .opened").text
    browser.open(grown.folder / "page.html", "#type=big")
    assert names() == ["big"] and "char[100] bytes" in browser.one("#types .opened").text


def test_light_and_dark(browser, grown):
    def paper():
        return int(re.search(r"\d+", browser.one("body").value_of_css_property("background-color"))[0])

    show(browser, grown, "check", code=1)
    browser.prefer("dark")
    assert paper() < 50
    browser.prefer("light")
    assert paper() > 200
    browser.one("#theme").click()
    assert paper() < 50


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
    assert browser.rows("#changes")[0][:2] == ["t09000", "grew"]
    assert browser.execute_script("return document.querySelectorAll('*').length") < 2000
    browser.press("/", "t0777")
    assert browser.one("#types [role=status]").text == "10 of 10,000"


def test_a_snapshot_and_a_trace(browser, firmware):
    firmware.source(allocated("timer", FIELDS))
    show(browser, firmware, "snapshot")
    assert browser.one("h1").text == "1 type and 1 allocation site"
    (firmware.folder / "t").write_bytes(wire.blocks(("</script><img>", 20, 50), ("b", 8, 2)))
    show(browser, firmware, "heap", "report", "t")
    assert "Live peak 1,016 bytes" in browser.one("h1").text
    assert browser.rows("#apps .sides")[:2] == [["</script><img>", "50", "1,000"], ["b", "2", "16"]]
    (firmware.folder / "t").write_bytes(wire.blocks(("a", 20, 50))[:-30])
    show(browser, firmware, "heap", "report", "t", code=3)
    assert "incomplete" in browser.one("h1").text


def test_the_fragmentation_map(browser, project):
    """On heap_4, requests of 24, 56, 24 and 120 bytes take 32, 64, 32 and 128; the second is freed."""
    requests = [wire.allocate(0x1000 * i, size) for i, size in enumerate((24, 56, 24), 1)]
    (project.folder / "t").write_bytes(
        wire.binary(wire.run([*requests, wire.free(0x2000), wire.allocate(0x4000, 120)]))
    )
    show(browser, project, "heap", "replay", "t", "--heap", "freertos-heap4")
    assert browser.rows("#replays") == [["32", "64"]]
    painted = """const taken = document.querySelector('.chart .taken');
        return arguments[0].map(offset => taken.isPointInFill(new DOMPoint(72 + 928 * offset / 256, 9)))"""
    assert browser.execute_script(painted, [31, 33, 95, 97, 255]) == [True, False, False, True, True]
    show(browser, project, "heap", "replay", GOLDEN / "allocators/pebble.trace")
    assert "gives the recorded address" in browser.one("#replays").text
