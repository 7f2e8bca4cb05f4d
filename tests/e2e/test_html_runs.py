"""What the pages say of runs: scripts beside a release, `run`, and traces."""

import json

import pytest
import wire
from browser import show, write_page
from selenium.webdriver.common.keys import Keys
from toy import BINDINGS, released_toy

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture(scope="module")
def dearer(tmp_path_factory):
    """The page and the JSON of a check in which scripts with a `[` are dearer, and the others cheaper."""
    toy = released_toy(tmp_path_factory.mktemp("dearer"))
    toy.engine(compiler="3")
    toy.run("baseline", "1.0", "--force")
    toy.engine(push="toy_push(toy);", compiler="2")
    page = write_page(toy, "check", "check", "--report", "json=check.json", code=1)
    return page, json.loads((toy.folder / "check.json").read_text())


def test_the_dearer_and_the_cheaper_are_those_of_the_json(browser, dearer):
    page, report = dearer
    (runs,) = report["targets"][0]["scripts"]
    browser.open(page)
    assert runs["dearer"] > 0 and runs["cheaper"] > 0
    assert browser.texts("header .tally .legend > *")[:2] == [f"{runs[key]:,} {key}" for key in ("dearer", "cheaper")]
    widths = [browser.one(f"header .shares .{key}").rect["width"] for key in ("dearer", "cheaper")]
    assert widths[0] / widths[1] == pytest.approx(runs["dearer"] / runs["cheaper"], rel=0.05)
    for key, sign in (("dearest", "+"), ("cheapest", "−")):
        assert browser.texts(f"#scripts .{key} pre") == [cost["script"].strip() for cost in runs[key]]
        figures = [(f"{c['was']:,}", f"{c['now']:,}", f"{sign}{abs(c['now'] - c['was']):,}") for c in runs[key]]
        assert len(figures) == 5 and browser.texts(f"#scripts .{key} td.number") == [x for row in figures for x in row]


def test_the_line_that_only_dearer_scripts_reach_comes_first(browser, dearer):
    page, report = dearer
    (runs,) = report["targets"][0]["scripts"]
    browser.open(page)
    rows = browser.rows("#scripts .reached")
    assert rows[0] == ["toy_eval() engine/toy.c:13", f"{runs['dearer']:,}", f"{runs['dearer']:,}"]
    assert len(rows) == len(runs["reached"]) and max(line["scripts"] for line in runs["reached"]) == runs["run"]


def test_the_witness_is_copied_and_all_fits_a_phone(either_browser, dearer):
    browser = either_browser
    page, report = dearer
    (script,) = (finding["witness"]["script"] for finding in report["findings"] if finding["subject"] == "scripts")
    browser.open(page)
    button = browser.one("#findings .witness .copy")
    button.send_keys(Keys.ENTER)
    browser.wait_until(lambda: button.text == "Copied")
    assert browser.paste().strip() == script.strip()
    browser.open_at_width(page, 390)
    assert browser.overflowing() == []


def test_a_change_that_no_script_reached_is_listed(browser, toy):
    toy.engine(rare="toy->binding = 0;")
    show(browser, toy, "check")
    assert browser.texts("#scripts .unreached td code.name") == ["toy_eval()"] and browser.all(".witness") == []


def test_a_script_stays_text_with_its_backticks_and_figures(browser, toy):
    script = "\a`</script><img>` 12345"
    toy.write("odd.js", script)
    toy.contract("scripts: [odd.js]")
    toy.engine(rare="toy_push(toy);")
    show(browser, toy, "check", code=1)
    assert browser.one(".witness pre").get_property("textContent") == script and browser.all("img") == []


def test_a_script_that_does_not_fit_is_drawn_against_its_heap(browser, toy):
    toy.write("app.js", "[" * 100)
    run = toy.json("run", "app.js", "--heap", 200, "--report", "html=run.html", code=1)
    browser.open(toy.folder / "run.html")
    assert "its heap 200" in browser.one("header .chart").text
    assert browser.texts("#apps th")[1] == "On a roomy heap" and browser.rows("#apps")[0][1] == f"{run['peak']:,}"
    assert "replay" not in browser.one("#apps").text


def test_what_a_script_printed_is_shown(browser, toy):
    toy.contract("start: add_bindings")
    toy.write("bindings.c", "int puts(const char*);" + BINDINGS % 'puts("<b>beep");')
    toy.write("app.js", "@")
    show(browser, toy, "run", "app.js")
    assert browser.texts("#output pre") == ["<b>beep"]


def test_a_plan_gives_the_prices_of_the_app_that_is_chosen(browser, toy):
    for name, nodes in (("few", 10), ("many", 50)):
        toy.write(f"{name}.js", "[" * nodes)
    toy.contract(more="workloads: {few: {files: few.js}, many: {files: many.js}}")
    plan = toy.json("pad", "--headroom", "100%", "--report", "html=plan.html")
    (node,) = (each for each in plan["types"] if each["name"] == "node")
    browser.open(toy.folder / "plan.html")
    shown = []
    for option in browser.all("#plan option"):
        option.click()
        shown += [row[-1] for row in browser.rows("#plan") if row[0].strip() == "node"]
    assert len(set(shown)) > 1 and shown == [f"{price:,}" for price in node["prices"]]


def test_a_run_that_ran_out_of_memory_says_so_first(browser, project):
    failures = [wire.note(0, 64)] * 1200
    (project.folder / "t").write_bytes(wire.binary(wire.run([wire.allocate(0x1000, 24), *failures])))
    for command in (["report"], ["replay", "--heap", "freertos-heap4", "--size", "4096"]):
        show(browser, project, "heap", command[0], "t", *command[1:])
        assert browser.one("h1").text.startswith("✗ The run ran out of memory: 1,200 requests failed")
    assert ("Smallest heap", "not known, since requests failed") in browser.bars("header")
    assert project.json("heap", "replay", "t", "--heap", "freertos-heap4")["heaps"][0]["failed_requests"] == 1200
    show(browser, project, "heap", "report", "t")
    assert "the first 100 of 1,200 failed requests" in browser.one("header .legend").text
    assert "The first 100 of 1,200 failed requests" in browser.texts("h3")


def test_the_largest_owner_is_named_with_or_without_a_type(browser, project):
    (project.folder / "t").write_bytes(wire.blocks(("timer", 24, 1), ("", 40_000, 1)))
    show(browser, project, "heap", "report", "t")
    assert browser.one("h1").text.endswith("when blocks with no type or call site held 40,000 of them")
    assert "--elf" not in browser.one("#apps").text
    records = [
        wire.note(3, words="timer", type=1),
        wire.allocate(0x1000, 24, 1),
        wire.allocate_at(0x800, 0x2000, 40_000),
    ]
    (project.folder / "t").write_bytes(wire.binary(wire.run(records)))
    show(browser, project, "heap", "report", "t")
    assert browser.one("h1").text.endswith("when 0x800 held 40,000 of them") and "--elf" in browser.one("#apps").text


def test_what_a_search_finds_is_in_view(either_browser, dearer, project):
    browser = either_browser
    (project.folder / "t").write_bytes(wire.blocks(*((f"node{i}", 8, 1) for i in range(20))))
    for page, table in ((dearer[0], "#types"), (write_page(project, "heap", "heap", "report", "t"), "#apps .sides")):
        browser.open_at_width(page, 1280)
        browser.one("h1").click()
        browser.press("/", "node")
        bottom = f"return document.querySelector('{table} tbody tr').getBoundingClientRect().bottom"
        assert browser.focused() == browser.one("#search") and 0 < browser.execute_script(bottom) < 800
