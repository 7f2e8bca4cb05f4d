"""The watch example, as the demo uses it. The tests share one run of the demo."""

import json
import re
import shutil

import pytest
from browser import Browser
from project import ROOT, Project

pytestmark = pytest.mark.xdist_group("watch")
APPS = ["json", "steps", "strings", "watchface"]
CHECKSUM = "result: 446428"  # what Node.js makes of watchface.js


@pytest.fixture(scope="module")
def watch(tmp_path_factory):
    """The firmware as the demo leaves it: with larger strings, a grant and a waiver."""
    project = Project(tmp_path_factory.mktemp("watch"))
    project.shown = project.tool(ROOT / "examples/demo.sh", project.folder)
    project.steps = (project.folder / "demo.log").read_text().split("\n== ")[1:]
    return project


def test_the_demo_tells_its_story(watch):
    release, absorbed, buffer, no_struct, grown, shipped, granted, _ = watch.steps
    assert CHECKSUM in release
    assert "period_ms" in absorbed and "-grew]" not in absorbed
    assert re.findall(r"error: (.*) from .*\n  (.*)", buffer) == [
        ("heap 'app' shrank by 2048 bytes,", "'glyph_cache' of window.c takes 2048 bytes, and is new")
    ]
    assert re.findall(r"\[(\S+)\]$", no_struct, re.M) == ["price-grew"]
    assert re.search(r"error: `.+` keeps [\d,]+ more bytes", no_struct) and "4 apps cost more" in no_struct
    # One error, with its four apps under it and one way out.
    (error,) = [block for block in grown.split("\n\n") if ": error: " in block]
    assert grown.count(": error: ") == 1 and re.search(r": error: new field 'arridx'.* so 'duk_hstring' grew", error)
    assert sorted(re.findall(r"^    \S+ '(\w+)' needs more heap", error, re.M)) == APPS
    assert error.count("help:") == error.count("- {rule:") == 1
    assert re.search(r"Wrote 1 waiver .*\n.*'duk_hstring': 24 to 28 bytes.* grant of \d+", granted)
    assert "watch: out of memory" in shipped and "result" not in shipped
    assert "pass: the contract holds" in granted and CHECKSUM in granted


def test_the_demo_shows_the_point_of_each_step_in_few_lines(watch):
    points = [
        [CHECKSUM, "Froze release 1.0"],
        ["spent on period_ms", "pass: "],
        ["[heap-shrank]", "'glyph_cache'", "fail: "],
        ["[price-grew]", "` keeps ", "'watchface' needs more heap", "fail: "],
        ["new field 'arridx'", "'watchface' needs more heap", "memcontract accept", "fail: "],
        ["watch: out of memory"],
        ["grant of ", "pass: ", CHECKSUM],
        ["report.html"],
    ]
    for step, expected in zip(watch.shown.split("\n== ")[1:], points, strict=True):
        assert [point for point in expected if point not in step] == []
    assert len(watch.shown.splitlines()) <= 65 and "demo.log" in watch.shown


def test_the_string_field_raises_the_price_of_every_string_by_4(watch):
    (listed,) = watch.json("prices")["targets"]
    rises = {price["name"]: price["each"] - price["was"]["each"] for price in listed["prices"]}
    assert [rises[f"string{length}"] for length in (*range(8, 16), 32, 256)] == [4] * 10
    assert rises["object0"] == rises["array4"] == 0 and listed["absent"] == ["promise", "map4"]


def test_sources_and_the_linked_program_agree(watch):
    watch.run("snapshot", "-o", "sources.json")
    linked = {t["name"] for t in watch.json("snapshot", "--elf", "build/watch.elf")["types"]}
    sources = {t["name"] for t in json.loads((watch.folder / "sources.json").read_text())["types"]}
    assert watch.json("diff", "sources.json", "build/watch.elf") == {"types": []}
    assert {"duk_hstring", "watch_timer"} <= linked
    assert all(name.startswith("memcontract_") for name in linked - sources)  # its headers come by -isystem
    changes = watch.json("diff", "baselines/1.0/watch.json", "build/watch.elf")["types"]
    assert ("duk_hstring", 24, 28) in [(t["name"], t["was"], t["now"]) for t in changes]


def test_the_report_draws_each_app_against_its_release(watch):
    with Browser() as browser:
        browser.open(watch.folder / "report.html")
        assert sorted(text.split()[0] for text in browser.texts("#apps summary")) == APPS
        assert len(browser.all("#apps .chart path.was")) == len(browser.all("#apps .chart path.now")) == 2
        assert browser.all("#apps .chart line.budget") and browser.rows("#apps .sides")[0][0] == "duk_hstring"
        assert browser.errors() == []


def test_a_prediction_is_within_a_hundredth_of_the_real_run(watch, tmp_path):
    old = Project(tmp_path)
    shutil.copytree(ROOT / "examples/watch", tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("build"))
    found = re.findall(r"^MEMCONTRACT\w*:\w+=.*", (watch.folder / "build/CMakeCache.txt").read_text(), re.M)
    old.tool("cmake", "-B", "build", "-G", "Ninja", *(f"-D{setting}" for setting in found))
    old.tool("cmake", "--build", "build")
    for app in APPS:
        old.run("heap", "record", "-o", f"traces/{app}", "--", "./run-on-qemu", f"apps/{app}.js")
    sites = old.json("heap", "report", "traces/steps", "--elf", "build/watch.elf")["at_peak"]["groups"]
    assert "window_create" in {group.get("function") for group in sites}

    watch.run("snapshot", "-o", "now.json")
    builds = ["--from", watch.folder / "baselines/1.0/watch.json", "--to", watch.folder / "now.json"]
    estimates = {app["trace"]: app for app in old.json("heap", "predict", "traces", *builds)["apps"]}
    for real in watch.json("check")["targets"][0]["workloads"]:
        estimate, then = estimates[f"traces/{real['name']}"], real["releases"][0]
        assert estimate["addresses"]["match"] and estimate["causes"][0]["cause"] == "duk_hstring.arridx"
        assert estimate["unattributed"] < 0.1
        assert abs(estimate["now"]["live_peak"] - real["live_peak"]) <= real["live_peak"] / 100
        # Growth is little more than a hundredth, so the old peak must not pass for an estimate.
        assert estimate["now"]["live_peak"] - then["live_peak"] > 0.9 * (real["live_peak"] - then["live_peak"]) > 0
