"""A check's page against its JSON, for each outcome: it shows every decision, and no figure that was not measured."""

import json
import re

import pytest
import wire
from browser import show
from firmware import allocated
from repository import commit

pytestmark = pytest.mark.xdist_group("browser")

TIMER = allocated("timer", "int due;")
GROWN_TIMER = allocated("timer", "int due, period;")
PADDED = "MEMCONTRACT_TYPEDEF_STRUCT(late, int a;);"
OPEN_IT = "void log_it(void *); void *open_it(void) { void *it = malloc(20); %s return it; }\n"
TRACED = "workloads: {clock: {trace: clock.trace}}\n"
FITTED = "workloads: {clock: {run: [sh, app.sh, '{heap}'], fit: true}}\nreserve: {total: 8 KiB}\n"
HOLDERS = ["bell", "chime", "dial"]


def trace(firmware):
    (firmware.folder / "clock.trace").write_bytes(wire.blocks(("timer", 8, 200)))


def need(firmware, size):
    firmware.write("app.sh", f'test "$1" -ge {size}')


def numbers_in(text):
    return {int(number.replace(",", "")) for number in re.findall(r"(?<![\w.])\d[\d,]*(?![\w.])", text)}


def measured_by(report):
    """Every figure that a bar may have."""
    figures = {finding[key] for finding in report["findings"] for key in ("was", "now", "cost_was", "cost_now")}
    for target in report["targets"]:
        for app in (app for app in target["workloads"] if app["complete"]):
            figures |= {run["high_water"] for run in (app, *app["releases"])}
        for fit in target["fits"]:
            figures |= {fit["safe_heap"], fit["failed_at"]}
            figures |= {fit["safe_heap"] + fit["grant"]} if fit["sizes"] else set()
    return figures


def plain(text):
    """Without what a page sets in its own way: the marks around code, arrows, and the commas in figures."""
    return re.sub(r"`|->|→|(?<=\d),(?=\d{3})", "", text)


def assert_tells_everything(browser, report):
    top, page = (plain(browser.texts(part)[0]) for part in ("header", "main"))
    told = [entry["message"] for entry in report["problems"] + report["notes"]]
    told += [waiver[key] for waiver in report["waivers"] for key in ("sentence", "reason")]
    told += [finding["message"] for finding in report["findings"] if "waiver" in finding]
    told += [cause["message"] for cause in report["causes"]]
    assert [text for text in told if plain(text) not in page] == []
    first = [skipped["message"] for skipped in report["skipped"]]
    for target in report["targets"]:
        first += [f"grants {size} bytes to the apps of release {name}" for name, size in target["grants"].items()]
    first += [f"has {len(report['waivers'])} waiver"] if report["waivers"] else []
    assert [text for text in first if text not in top] == []


def check(browser, firmware, *flags, code):
    """Shows the page of a check, unfolded, and holds it to the JSON of the same check, which it returns."""
    show(browser, firmware, "check", *flags, "--report", "json=page.json", code=code)
    browser.unfold()
    report = json.loads((firmware.folder / "page.json").read_text())
    assert_tells_everything(browser, report)
    if "The largest" not in browser.texts("header")[0]:
        assert numbers_in(" ".join(browser.texts("header .bars > .number"))) <= measured_by(report)
    is_clean = not report["skipped"] and all(cause["level"] in ("waived", "note") for cause in report["causes"])
    assert browser.texts("h1")[0].startswith("✓") == (report["verdict"] == "pass" and is_clean)
    browser.execute_script("document.querySelectorAll('code').forEach(code => code.hidden = true)")
    sentences = browser.texts("header p, .card > summary, #findings li, #waivers b")
    browser.execute_script("document.querySelectorAll('code').forEach(code => code.hidden = false)")
    assert [text for text in sentences if re.search(r"`|\s\d{4,}\b", text)] == []
    return report


def test_every_waiver_is_shown_also_where_several_share_a_cause(browser, firmware):
    def source(more):
        holders = (allocated(name, "struct timer timer;") for name in HOLDERS)
        return allocated("timer", "int due;" + more) + "".join(holders)

    firmware.release("1.0", source(""))
    firmware.source(source("int period;"))
    waivers = [
        {"rule": "type-grew", "subject": name, "up_to": 8, "reason": f"For {name}."} for name in ("timer", *HOLDERS)
    ]
    firmware.contract(f"waivers: {json.dumps(waivers)}")
    assert len(check(browser, firmware, code=0)["waivers"]) == 4
    assert browser.texts("#waivers .reason") == [f"Reason: {waiver['reason']}" for waiver in waivers]
    assert browser.texts("header .badge") == ["waived"] * 4
    assert "'timer' grew from 4 to 8" in browser.texts("#waivers .card")[0]


def test_an_app_with_fit_that_grew_then_had_a_grant_then_broke(browser, firmware):
    firmware.contract(FITTED)
    need(firmware, 8000)
    firmware.release("1.0", TIMER)
    need(firmware, 9000)
    check(browser, firmware, code=1)
    assert browser.all("header .track .needs-more") and browser.bars("header")[1][1].startswith("fails on 8,")

    firmware.run("accept", "--reason", "It has a second face.")
    (target,) = check(browser, firmware, code=0)["targets"]
    assert target["grants"] == {"1.0": 1000} and browser.rows("#waivers") == [["1.0", "1,000"]]
    assert browser.bars("header") == [("Release 1.0", "ran from 8,000"), ("This build", "ran from 9,000")]
    then, now = (bar.rect["width"] for bar in browser.all("header .bar"))
    assert now / then == pytest.approx(9 / 8, abs=0.01)

    check(browser, firmware, "--skip", "workloads", code=0)
    assert browser.one("h1").text.endswith("alone: nothing failed, but it skipped 1 of the workloads")
    assert browser.bars("header")[1] == ("This build", "not measured: it was skipped")

    for code, what_happened in ((7, "exited with code 7"), (0, "it runs on a heap of any size")):
        firmware.write("app.sh", f"exit {code}")
        (target,) = check(browser, firmware, code=3)["targets"]
        assert what_happened in browser.bars("header")[1][1] and len(browser.all("header .bar")) == 1
        assert [entry["subject"] for entry in target["ledger"]["unproved"]] == ["clock"]


def test_a_missing_trace_has_no_figures(browser, firmware):
    firmware.contract(TRACED)
    trace(firmware)
    firmware.release("1.0", TIMER)
    (firmware.folder / "clock.trace").unlink()
    check(browser, firmware, code=3)
    ((_, text),) = browser.bars("header")
    assert text.startswith("not measured: ") and "clock.trace" in text
    assert "live peak" not in browser.one("#apps").text.lower() and browser.all(".chart") == []


def test_the_type_of_an_unreadable_file_is_not_called_removed(browser, firmware):
    firmware.database("main.c", "other.c")
    firmware.source(allocated("bell", "int pitch;"), "other.c")
    firmware.release("1.0", TIMER)
    firmware.write("other.c", "#error unfinished")
    (target,) = check(browser, firmware, code=3)["targets"]
    assert browser.one("header .lead").text == "other.c:1: #error unfinished"
    assert browser.rows("#changes")[0][:5] == ["bell", "not compared", "4", "", ""] and target["ledger"]["gone"] == []

    firmware.write("now.json", json.dumps(firmware.snapshot(code=3)))
    for sides in (["baselines/1.0/watch.json", "now.json"], ["now.json", "baselines/1.0/watch.json"]):
        show(browser, firmware, "diff", *sides, code=3)
        assert browser.one("h1").text == "? No type is known to differ: 1 not compared"
        assert "other.c" in browser.one("header .caveat").text


def test_an_unproved_change_has_a_next_step_that_settles_it(browser, firmware):
    firmware.contract("apis: {open_it: {}}")
    firmware.release("1.0", OPEN_IT % "")
    firmware.source(OPEN_IT % "log_it(it);")
    check(browser, firmware, code=0)
    assert browser.one("h1").text.startswith("! This may merge once you review 1 unproved change")
    advice = firmware.json("explain", "unproved-change")["advice"]
    assert plain(advice).split() == plain(browser.one("#actions ul").text).split()
    browser.one("#apis .opener").click()
    assert "20 bytes known" in browser.one("#apis").text and "at most" not in browser.one("#apis .opened").text
    (command,) = browser.texts("#actions .copyable pre")
    firmware.run(*command.replace("WHY", "Reviewed.").split()[1:])
    check(browser, firmware, code=0)
    assert browser.one("h1").text == "✓ This may merge: the contract holds"


def test_against_a_ref_its_warnings_are_shown_and_new_waivers_wait(browser, firmware):
    firmware.release("1.0", OPEN_IT % "" + TIMER)
    firmware.source(OPEN_IT % "log_it(it);" + TIMER)
    firmware.write(".gitignore", "build/\n")
    commit(firmware)
    firmware.source(OPEN_IT % "log_it(it);" + GROWN_TIMER)
    firmware.run("accept", "--reason", "It repeats.")
    show(browser, firmware, "check", "--against", "HEAD")
    assert browser.one("h1").text == "! This may merge once you approve 1 new waiver: the contract holds"
    assert "(inherited from HEAD)" in browser.one("#findings").text and "--verbose" not in browser.one("body").text
    assert browser.texts("#approvals .reason") == ["Reason: It repeats."]


def test_a_heap_that_shrank_is_a_loss_and_comes_before_the_apps(browser, firmware):
    heap = TRACED + "heaps: {js: {run: [echo, free %d], prints: 'free {bytes}'}}"
    firmware.contract(heap % 220_928)
    trace(firmware)
    firmware.release("1.0", TIMER)
    firmware.contract(heap % 218_880)
    check(browser, firmware, code=1)
    assert browser.texts("header .bars-title")[0] == "heap 'js' −2,048 bytes"
    summary = browser.texts("#findings summary")[0]
    assert "from 220,928 to 218,880" in summary and summary.endswith("−2,048")


def test_without_a_baseline_the_command_can_be_copied(browser, firmware):
    firmware.source(TIMER)
    check(browser, firmware, code=3)
    assert browser.texts("#actions .copyable pre") == ["memcontract baseline RELEASE"]
    show(browser, firmware, "check", "--no-baseline")
    assert browser.one("h1").text.startswith("!") and "compared with no release" in browser.one("header").text


def test_two_targets_are_named_wherever_they_have_a_bar(browser, firmware):
    firmware.write(
        "memcontract.yaml",
        "version: 1\ntargets: {watch: {build: build}, ring: {build: build}}\ntypes: {late: {budget: 64, pad: struct}}",
    )
    firmware.run("header", "--target", "watch", "-o", "build/sizes.h")
    firmware.database("main.c", flags=["-include", "build/sizes.h"])
    firmware.release("1.0", TIMER + PADDED)
    firmware.source(GROWN_TIMER + PADDED)
    check(browser, firmware, code=1)
    assert sorted(title.split(":")[0] for title in browser.texts("header .bars-title")) == ["ring", "watch"]
    show(browser, firmware, "history")
    assert sorted(title.split(":")[0] for title in browser.texts("#history figcaption")) == ["ring", "watch"]


def test_history_has_every_figure_whole_on_a_phone(either_browser, firmware):
    firmware.release("1.0", TIMER)
    firmware.contract("types: {late: {budget: 64, pad: struct}}")
    firmware.with_header()
    firmware.release("1.2", TIMER + PADDED)
    firmware.run("history", "--report", "html=page.html")
    either_browser.open_at_width(firmware.folder / "page.html", 390)
    assert either_browser.bars("#history") == [("1.0", "not measured"), ("1.2", "60")]
    assert either_browser.overflowing() == []


def test_alignment_shows_and_local_namesakes_have_a_link_each(browser, firmware):
    local = "int %s(void) { struct item { char c[%d]; } item = {0}; return item.c[0]; }\n"
    others = TIMER + local % ("first", 3) + local % ("second", 5)
    firmware.release("1.0", others + "struct frame { int a, b; } frame;")
    firmware.source(others + "struct __attribute__((aligned(8))) frame { int a, b; } frame;")
    check(browser, firmware, code=0)
    assert browser.rows("#changes")[0][:2] == ["frame", "changed, alignment 4 → 8"]
    for name, size in (("first", "3"), ("second", "5")):
        browser.open(firmware.folder / "page.html")
        next(opener for opener in browser.all("#types .opener") if name in opener.text).click()
        browser.refresh()
        assert [(row[0], row[3]) for row in browser.rows("#types")] == [(f"item in {name}()", size)]
