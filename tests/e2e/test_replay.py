"""`heap replay`, `heap predict` and `field_traces`."""

import pytest
import wire
from firmware import allocated
from recorder import GOLDEN, figures_in, for_device, record

RECORDED = sorted((GOLDEN / "allocators").glob("*.trace"))
MODELS = [trace.stem for trace in RECORDED if not trace.stem.startswith("jerryscript")]


def replayed(project, trace, *flags):
    (heap,) = project.json("heap", "replay", trace, *flags)["heaps"]
    return heap


@pytest.mark.parametrize("trace", RECORDED, ids=lambda trace: trace.stem)
def test_each_model_gives_its_real_allocators_addresses(project, trace):
    heap = replayed(project, trace)
    assert heap["addresses"]["match"] and heap["addresses"]["compared"] > 1800 and heap["fits"]
    assert heap["live_peak"] == project.json("heap", "report", trace, "--heap", heap["model"])["live_peak"]
    assert heap["live_peak"] <= sum(size for _, size in heap["used_at_peak"]) <= heap["high_water"]


@pytest.mark.parametrize("seed", [1, 2])
def test_newlib_nano_on_the_device(project, seed):
    log, _ = record(project, for_device(project, "churn.c", f"-DSEED={seed}", "-DSTEPS=20000"))
    own = figures_in(log)
    assert own["failed"] > 100
    assert replayed(project, "app.trace")["addresses"] == {
        "match": True,
        "compared": own["requests"],
        "first_difference": None,
    }


def test_the_heap_that_it_names_is_the_smallest_that_the_device_runs_in(project):
    def failures(size, trace="app.trace"):
        return record(project, for_device(project, "churn.c", f"-DHEAP_SIZE={size}"), trace=trace)[1]["failed_requests"]

    assert failures(100_000, "roomy.trace") == 0
    need = replayed(project, "roomy.trace")["sizes"]["safe_from"]
    assert failures(need) == 0 < failures(need - 4)
    assert [replayed(project, "roomy.trace", "--size", size)["fits"] for size in (need, need - 4)] == [True, False]


@pytest.mark.parametrize(("release", "smallest"), [("v2.0", 8400), ("v2.2.0", 8424)])
def test_jerryscripts_pools_go_back_before_a_request_fails(project, release, smallest):
    """The sizes are from a replay on the engine's own heap rules, made apart from this one."""
    trace = GOLDEN / f"allocators/jerryscript-{release}.trace"
    assert replayed(project, trace, "--step", 8)["sizes"]["smallest_passing"] == smallest


@pytest.mark.parametrize("model", MODELS)
def test_the_passing_sizes_are_those_that_fit(project, model):
    trace = GOLDEN / "allocators/jmem.trace"
    sizes = replayed(project, trace, "--heap", model, "--step", 64)["sizes"]
    expected = {sizes["smallest_passing"]: True, sizes["safe_from"]: True, sizes["safe_from"] - 64: False}
    for size, fits in expected.items():
        assert replayed(project, trace, "--heap", model, "--size", size)["fits"] == fits


@pytest.mark.parametrize("model", MODELS + ["newlib-nano"])
def test_an_app_past_the_largest_heap_is_not_said_to_fit(project, model):
    (project.folder / "t").write_bytes(wire.blocks(("a", 600 << 20, 3)))
    assert not replayed(project, "t", "--heap", model, "--size", 1500 << 20)["fits"]


def test_a_trace_of_another_allocator_than_it_names_is_told(project):
    records = [wire.allocate(0x1008 + 64 * i, 20) for i in range(3)]
    (project.folder / "t").write_bytes(wire.binary(wire.run(records, [wire.heap(0, 0x1000, 4096, "freertos-heap4")])))
    assert "differ from the recorded ones from event 2" in project.run("heap", "replay", "t").stdout


def test_what_cannot_be_replayed(project):
    (project.folder / "t").write_bytes(wire.blocks(("a", 20, 5)))
    assert "--heap takes" in project.run("heap", "replay", "t", code=2).stderr
    assert "only prices" in project.run("heap", "replay", "t", "--heap", "o1heap", code=2).stderr
    (project.folder / "cut").write_bytes(wire.blocks(("a", 20, 5))[:-30])
    assert project.json("heap", "replay", "cut", "--heap", "tlsf", code=3)["live_peak"] is None


def field_app(firmware, name, size, *groups):
    """A trace on a nano heap of SIZE bytes."""
    names = [kind for kind, _, _ in groups]
    records = [wire.note(3, words=kind, type=i + 1) for i, kind in enumerate(names) if kind]
    sizes = [(size, i + 1 if kind else 0) for i, (kind, size, count) in enumerate(groups) for _ in range(count)]
    records += [wire.allocate(0x1000 + 4096 * i, *block) for i, block in enumerate(sizes)]
    firmware.write(f"traces/{name}", "").write_bytes(wire.binary(wire.run(records, [wire.heap(0, 0, size)])))


@pytest.fixture
def fleet(firmware):
    """`timer` goes from 4 to 8 bytes, so its blocks go from 12 to 16."""
    firmware.contract("field_traces: traces", heap="newlib-nano")
    field_app(firmware, "roomy", 4000, ("timer", 4, 100))
    field_app(firmware, "tight", 1300, ("timer", 4, 100))
    field_app(firmware, "tighter", 1020, ("timer", 4, 50), ("", 200, 2))
    firmware.release("1.0", allocated("timer", "int due;"))
    assert firmware.findings(code=0) == []
    firmware.source(allocated("timer", "int due, period;"))
    return firmware


def test_a_prediction_ranks_the_apps_and_names_the_field(fleet):
    fleet.run("snapshot", "-o", "now.json")
    command = [
        "heap",
        "predict",
        "traces",
        "--from",
        "baselines/1.0/watch.json",
        "--to",
        "now.json",
        "--heap",
        "newlib-nano",
    ]
    result = fleet.json(*command)
    assert (result["estimate"], result["grant"]) == (True, 300)
    assert [(app["trace"], app["fits"], app["shortfall"], round(app["unattributed"], 2)) for app in result["apps"]] == [
        ("traces/tight", False, 300, 0),
        ("traces/tighter", False, 196, 0.67),
        ("traces/roomy", True, 0, 0),
    ]
    assert result["apps"][0]["causes"] == [{"subject": "timer", "cause": "timer.period", "blocks": 100, "bytes": 400}]
    assert "estimate" in fleet.run(*command).stdout
    fleet.write("traces/cut", "").write_bytes(wire.blocks(("timer", 4, 5))[:-30])
    assert "could not be replayed" in fleet.run(*command, code=3).stdout


def test_duktapes_tables_follow_the_values_in_them(firmware):
    """On a 32-bit Duktape, four properties take 52 bytes with values of 8 bytes, and 84 with values of 16."""
    field_app(firmware, "app", 4000, ("property table", 52, 10), ("string table", 256, 1), ("buffer data", 90, 1))
    firmware.release("1.0", allocated("duk_propvalue", "int words[2];"))
    firmware.source(allocated("duk_propvalue", "int words[4];"))
    firmware.run("snapshot", "-o", "now.json")
    builds = ["--from", "baselines/1.0/watch.json", "--to", "now.json"]
    (app,) = firmware.json("heap", "predict", "traces", *builds, "--heap", "newlib-nano")["apps"]
    assert app["unattributed"] == 0
    assert [(cause["subject"], cause["bytes"]) for cause in app["causes"]] == [("property table", 10 * (84 - 52))]


def test_a_check_warns_of_field_traces_that_no_grant_covers(fleet):
    waived = "field_traces: traces\nwaivers: [{rule: type-grew, subject: timer, up_to: 8, reason: Agreed.}]\n"
    fleet.contract(waived, heap="newlib-nano")
    warnings = [f"warning predicted-growth {name}" for name in ("tight", "tighter")]
    assert fleet.verdicts(code=0) == ["note type-grew timer", *warnings]
    fleet.contract(waived + 'reserve: {total: 1K, grants: {"1.0": 196}}', heap="newlib-nano")
    assert fleet.verdicts(code=0) == ["note type-grew timer", warnings[0]]
