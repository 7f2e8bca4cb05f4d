"""`history`: figures from the baselines alone."""

import shutil

import pytest
from browser import Browser

TIMER = "MEMCONTRACT_TYPEDEF_STRUCT(timer, int a[{}];);\nvoid *new_timer(void) {{ return malloc(sizeof(timer)); }}"
# For each release: the ints in a timer, the heap, and what the app needs.
RELEASES = {"1.0": (1, 9000, 8000), "1.2": (2, 9000, 8200), "1.10": (3, 8500, 8400)}


@pytest.fixture
def released(firmware):
    for name, (ints, heap, need) in RELEASES.items():
        firmware.contract(
            "types: {timer: {budget: 32, pad: struct}}\nreserve: {total: 1000}\n"
            f"heaps: {{js: {{run: [echo, free {heap}], prints: 'free {{bytes}}'}}}}\n"
            f"workloads: {{clock: {{run: [test, '{{heap}}', -ge, '{need}'], fit: true}}}}"
        )
        firmware.with_header()
        firmware.release(name, TIMER.format(ints))
    return firmware


def trends(firmware):
    (target,) = firmware.json("history")["targets"]
    assert target["releases"] == list(RELEASES)
    return {trend["name"]: (trend["values"], trend["releases_left"]) for trend in target["trends"]}


def test_each_figure_and_what_is_left_at_its_pace(released):
    shutil.rmtree(released.folder / "build")
    assert trends(released) == {
        "js": ([9000, 9000, 8500], None),
        "clock": ([8000, 8200, 8400], None),
        "timer": ([28, 24, 20], 5),
        "reserve": ([1000, 800, 600], 3),
    }
    text = released.run("history").stdout
    assert "heap 'js', bytes given: 9,000 in 1.0, 8,500 in 1.10 (-500)\n" in text
    assert "28 in 1.0, 24 in 1.2 (-4), 20 in 1.10 (-4); at that pace it lasts 5 more releases" in text

    with open(released.folder / "memcontract.yaml", "a") as contract:
        contract.write('retired: {"1.0": No device runs it.}\n')
    assert trends(released)["reserve"] == ([None, 1000, 800], 4)


def test_both_pages_chart_it(released):
    released.run("history", "--report", "html=history.html")
    released.run("check", "--report", "html=check.html", code=1)
    with Browser() as browser:
        for page in ("history.html", "check.html"):
            browser.open(released.folder / page)
            assert len(browser.all("#history figure")) == 4
            assert browser.bars("#history figure:first-child") == [("1.0", "28"), ("1.2", "24"), ("1.10", "20")]
            assert browser.bars("#history")[-5:-3] == [("1.0, 1.2", "9,000"), ("1.10", "8,500")]
            assert "lasts 5 more releases" in browser.texts("#history figcaption")[0] and browser.errors() == []


def test_a_target_without_baselines_says_so(firmware):
    assert firmware.run("history").stdout == "watch: no release is frozen yet\n"
