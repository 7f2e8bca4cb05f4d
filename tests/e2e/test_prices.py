"""The price list, on the packaged MuJS and QuickJS. The watch's is in test_examples.py."""

import json
import shutil

import pytest
import yaml
from browser import Browser
from extras import QUICKJS, needs_quickjs
from firmware import Firmware, allocated
from project import ROOT
from recorder import GOLDEN, STUB, for_host
from repository import commit

pytestmark = [pytest.mark.xdist_group("prices"), needs_quickjs]
ENGINES = {
    "mujs": ["-DMUJS", STUB / "adapters/mujs_adapter.c", "-lmujs"],
    "quickjs": [
        *("-std=gnu99", "-isystem", QUICKJS / "include/quickjs", STUB / "adapters/quickjs_adapter.c"),
        *(QUICKJS / "lib/quickjs/libquickjs.a", "-lm", "-pthread"),
    ],
}
BUILT_IN = list(yaml.safe_load((ROOT / "contract/probes.yaml").read_text()))
RUNNERS = {
    "mujs": ("mujs", "-DCOLLECT_EVERY=1"),
    "quickjs": ("quickjs", "-DCOLLECT_EVERY=1"),
    "uncollected": ("quickjs", "-DCOLLECT_EVERY=0"),
    "unrecorded": ("quickjs", "-DCOLLECT_EVERY=1", "-DUNRECORDED"),
}


@pytest.fixture(scope="module")
def runners(tmp_path_factory):
    project = Firmware(tmp_path_factory.mktemp("runners"))
    for name, (engine, *flags) in RUNNERS.items():
        for_host(project, "engine_runner.c", *flags, STUB / "adapters/allocator.c", *ENGINES[engine], output=name)
    return project.folder


@pytest.fixture
def vm(firmware, runners):
    """A firmware whose bindings are JavaScript: `./run` puts bindings.js before each script."""

    def contract(runner="quickjs", only=None, keys="", **prices):
        script = f'#!/bin/sh\ncat bindings.js "$1" >"$1.all" && exec {runners / runner} "$1.all" "$2"\n'
        firmware.write("run", script).chmod(0o755)
        skip = [] if only is None else [name for name in BUILT_IN if name not in ("null", "garbage", *only)]
        Firmware.contract(
            firmware, f"prices: {json.dumps({'run': ['./run', '{script}', '{heap}'], 'skip': skip, **prices})}\n{keys}"
        )

    firmware.contract = contract
    firmware.write("bindings.js", "")
    firmware.source(allocated("t", "int a;"))
    return firmware


def price_list(project):
    (listed,) = project.json("prices")["targets"]
    return listed | {"prices": {price["name"]: price for price in listed["prices"]}}


def timers(size):
    return f"function timer() {{ return new ArrayBuffer({size}); }}\n"


TIMER = {"timer": {"what": "a <timer>", "each": "timer();"}}


@pytest.mark.parametrize(("engine", "absent"), [("mujs", ["uint8array16", "promise", "map4"]), ("quickjs", [])])
def test_every_probe_has_a_price_or_is_skipped_by_name(vm, engine, absent):
    vm.contract(engine)
    listed = price_list(vm)
    assert (listed["absent"], listed["inexact"]) == (absent, None)
    each = {name: price["each"] for name, price in listed["prices"].items()}
    assert sorted(each) == sorted({"start", *BUILT_IN} - set(absent))
    assert each["null"] == each["garbage"] == each["for_in"] == 0 < each["object0"] < each["object16"]
    # With no heap model, a character is a byte.
    assert each["string256"] - each["string32"] == 256 - 32
    assert listed["prices"]["upper"]["transient"] > 256 and listed["prices"]["start"]["first_use"] > 10_000
    assert price_list(vm) == listed


def test_a_price_is_exact_to_the_byte_and_so_is_a_first_use(vm):
    lazy = {"each": "void (table = table || new ArrayBuffer(@))", "setup": "var table"}
    probes = {f"buffer{n}": {"each": f"new ArrayBuffer({n})"} for n in (100, 101)}
    probes |= {f"passing{n}": {"each": f"void new ArrayBuffer({n})"} for n in (1000, 1500)}
    probes |= {f"lazy{n}": {key: text.replace("@", str(n)) for key, text in lazy.items()} for n in (300, 700)}
    vm.contract(only=[], probes=probes)
    prices = price_list(vm)["prices"]
    assert prices["buffer101"]["each"] - prices["buffer100"]["each"] == 1
    assert (prices["passing1500"]["transient"] - prices["passing1000"]["transient"], prices["passing1500"]["each"]) == (
        500,
        0,
    )
    assert (prices["lazy700"]["first_use"] - prices["lazy300"]["first_use"], prices["lazy700"]["each"]) == (400, 0)


def test_a_higher_price_fails_and_its_waiver_has_a_ceiling(vm):
    vm.contract(only=["object0"], probes=TIMER)
    vm.write("bindings.js", timers(200))
    vm.release("1.0")
    was = price_list(vm)["prices"]["timer"]["each"]
    assert vm.findings(code=0) == []
    vm.write("bindings.js", timers(240))
    (finding,) = vm.findings(code=1)
    assert finding["message"] == f"a <timer> costs {was + 40} bytes, and cost {was} in release 1.0"
    assert f"{was + 40} (+40)" in vm.run("prices").stdout
    vm.run("check", "--report", "html=page.html", code=1)
    with Browser() as browser:
        browser.open(vm.folder / "page.html")
        assert browser.rows("#prices")[0][:3] == ["a <timer>", "timer", f"{was} → {was + 40} +40"]
        assert browser.errors() == []
    assert "'timer': 40 more bytes" in vm.run("accept", "--reason", "It has a period now.").stdout
    assert vm.verdicts(code=0) == ["note price-grew timer"]
    assert "the prices" in vm.run("check", "--skip", "workloads").stdout
    assert vm.verdicts("--skip", "workloads", code=0) == []
    vm.write("bindings.js", timers(241))
    assert vm.errors() == ["price-grew timer"]
    vm.write("bindings.js", timers(100))
    assert vm.verdicts(code=0) == ["warning waiver-unused timer"]


def test_several_prices_are_one_cause(vm):
    vm.contract(only=[], probes=TIMER | {"pair": {"each": "[timer(), timer()]"}})
    vm.write("bindings.js", timers(200))
    vm.release("1.0")
    vm.write("bindings.js", timers(210))
    text = vm.run("check", code=1).stdout
    assert text.count(": error: ") == 1 and "2 prices are higher than in release 1.0, by up to 20 bytes" in text
    vm.run("accept", "--reason", "It has a period now.")
    vm.run("check")


def test_the_page_for_app_authors_is_a_table_in_which_names_stay_text(vm):
    vm.contract("mujs", only=["object0", "promise"], probes={"own": {"what": "a <b>|bold", "each": "[i]"}})
    vm.run("prices", "--format", "markdown", "-o", "prices.md")
    page = vm.tool("cmark-gfm", "--unsafe", "-e", "table", "prices.md")
    assert "<td>a &lt;b&gt;|bold</td>" in page and page.count("<tr>") == 3
    assert f'<td>an empty object</td>\n<td align="right">{price_list(vm)["prices"]["object0"]["each"]}</td>' in page
    assert "Not available: a pending Promise." in page


@pytest.mark.parametrize(
    ("probe", "cause"),
    [
        ({"each": "new ArrayBuffer(2e6)", "needs": "ArrayBuffer"}, "it ran out of memory; raise `heap`"),
        ({"each": "misspelt()"}, "` exited with code 1"),
        ({"each": "Math.misspelt()", "needs": "Math"}, "` exited with code 1"),
        ({"each": "[i", "needs": "new ArrayBuffer(2e6)"}, "` exited with code 1"),
        ({"each": "new ArrayBuffer(6400)"}, "the trace does not show the script's marks"),
    ],
)
def test_a_probe_that_fails_is_not_taken_for_an_absent_feature(vm, probe, cause):
    vm.contract(only=[], probes={"own": probe})
    assert cause in vm.run("check", "--no-baseline", code=3).stdout.partition("probe 'own' was not priced: ")[2]
    assert cause in vm.run("prices", code=3).stderr
    vm.run("baseline", "1.0", code=3)


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        (["true", "{script}", "{heap}"], "must fail when its script throws"),
        (["false", "{script}"], "an empty script failed"),
        (["grep", "-qv", "throw", "{script}"], 'has no "{heap}"'),
        (["sh", "-c", "grep -qv throw $0", "{script}", "{heap}"], "runs on a heap of any size"),
    ],
)
def test_a_runner_that_shows_nothing_is_inconclusive(vm, run, cause):
    vm.contract(run=run)
    assert cause in vm.run("check", "--no-baseline", code=3).stdout


@pytest.mark.parametrize(("runner", "why"), [("unrecorded", "no recorder"), ("uncollected", "count garbage")])
def test_prices_that_are_not_exact_say_so_and_only_warn(vm, runner, why):
    vm.write("bindings.js", timers(200))
    vm.contract(only=[], probes=TIMER)
    exact = price_list(vm)["prices"]["timer"]["each"]
    vm.contract(runner, only=[], probes=TIMER)
    listed = price_list(vm)
    assert why in listed["inexact"] and listed["prices"]["timer"]["each"] == pytest.approx(exact, rel=0.1)
    vm.release("1.0")
    vm.write("bindings.js", timers(400))
    assert vm.verdicts(code=0) == ["warning price-grew timer"]


@pytest.mark.parametrize(
    ("change", "errors"),
    [
        ({"probes": {"timer": {"each": "0"}}}, ["contract-loosened prices.probes.timer.each"]),
        ({"probes": {}}, ["contract-loosened prices.probes.timer"]),
        ({"probes": TIMER | {"more": {"each": "0"}}}, ["price-grew timer"]),
    ],
)
def test_a_pull_request_cannot_hide_a_price(vm, change, errors):
    vm.contract(only=[], probes=TIMER)
    vm.write("bindings.js", timers(200))
    vm.release("1.0")
    commit(vm)
    vm.write("bindings.js", timers(400))
    vm.contract(only=[], **change)
    assert vm.errors("--against", "HEAD") == errors


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"run": ["./run"]}, '"{script}"'),
        ({"probes": {"bound": {"each": "0"}}}, "is a built-in price"),
        ({"probes": {"own": {}}}, "'each' is missing"),
        ({"skip": ["promis"]}, "did you mean 'promise'"),
        ({"skip": ["null"]}, "rest on this probe"),
    ],
)
def test_a_bad_entry_is_refused_at_its_line(vm, keys, cause):
    vm.contract(**keys)
    message = vm.run("prices", code=2).stderr
    assert "memcontract.yaml:4:" in message and cause in message


def test_a_stored_baseline_keeps_its_prices_heaps_and_safe_heaps(vm):
    shutil.copytree(GOLDEN / "release-v2-runs", vm.folder / "baselines/1.0")
    vm.write("bindings.js", timers(4000))
    keys = "heaps: {js: {run: [echo, free 500], prints: 'free {bytes}'}}\n"
    keys += "workloads: {app: {run: [test, '{heap}', -ge, '9000'], fit: true}}"
    vm.contract(only=[], probes=TIMER, keys=keys)
    errors = {f["rule"]: f["was"] for f in vm.findings(code=1) if f["subject"] in ("js", "app", "timer")}
    assert errors.keys() == {"heap-shrank", "app-outgrew", "price-grew"}
    assert (errors["heap-shrank"], errors["app-outgrew"]) == (1000, 8000)
