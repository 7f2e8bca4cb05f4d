"""The adapters, on the packaged JavaScript engines."""

import json

from board import NANO
from extras import QUICKJS, needs_quickjs
from recorder import DEVICE, STUB, WRAP, figures_in, for_device, for_host, record, shares

DUKTAPE = ["-DDUKTAPE", "-isystem", "/usr/share/duktape", "-lm"]


def script(rounds):
    """Keeps a few strings, and makes cycles that only a collector can free. It gives the number of rounds."""
    return f"""
        var kept = [], total = 0, collect = typeof gc == "function" ? gc : function () {{}};
        for (var i = 0; i < 20; i++) kept.push("name " + i);
        for (var i = 0; i < {rounds}; i++) {{ var a = {{}}; a.other = {{other: a, list: [i, i]}}; total++; collect(); }}
        total;
    """


def run_engine(project, build, flags, source, collect_every, name="app"):
    project.write("script.h", f"#define SCRIPT {json.dumps(source)}\n")
    more = ["-I.", f"-DCOLLECT_EVERY={collect_every}", STUB / "adapters/allocator.c", *flags]
    log, report = record(project, build(project, "engine_app.c", *more, output=name), trace=f"{name}.trace")
    own = figures_in(log)
    assert report["events"] - report["failed_requests"] == own["calls"] > 1000
    assert sum(group["blocks"] for group in report["at_end"]["groups"]) == own["blocks"]
    assert report["live_peak"] <= own["peak"] < 1.4 * report["live_peak"]
    return own, report


def assert_collection_hides_garbage(project, build, flags):
    peaks = {}
    for rounds, collect_every in ((3, 1), (100, 1), (100, 0)):
        own, report = run_engine(project, build, flags, script(rounds), collect_every)
        assert own["result"] == rounds
        peaks[rounds, collect_every] = report["live_peak"]
    # The source and its bytecode differ by a few bytes.
    assert abs(peaks[100, 1] - peaks[3, 1]) < 32 and peaks[100, 0] > peaks[100, 1] + 5000
    return own, report


def test_mujs(project):
    assert_collection_hides_garbage(project, for_host, ["-DMUJS", STUB / "adapters/mujs_adapter.c", "-lmujs"])


def test_duktapes_adapter_reads_nothing_that_was_never_written(project):
    project.write("script.h", f"#define SCRIPT {json.dumps(script(3))}\n")
    flags = ["-O0", "-I.", f"-I{STUB}", "-DCOLLECT_EVERY=0", DEVICE / "duktape_engine.c", STUB / "adapters/allocator.c"]
    record(project, ["valgrind", "-q", "--error-exitcode=1", *for_host(project, "engine_app.c", *flags, *DUKTAPE)])


@needs_quickjs
def test_quickjs(project):
    library = [QUICKJS / "lib/quickjs/libquickjs.a", "-lm", "-pthread"]
    flags = ["-std=gnu99", "-isystem", QUICKJS / "include/quickjs", STUB / "adapters/quickjs_adapter.c", *library]
    own, _ = assert_collection_hides_garbage(project, for_host, flags)
    assert own["counted"] == own["blocks"]
    own, report = run_engine(project, for_host, flags, "try { new ArrayBuffer(2e6); 1 } catch (e) { 2 }", 0)
    assert (own["result"], report["failed_requests"], report["largest_failed"]) == (2, 1, 2000000)


def test_duktape_on_the_device(project):
    def engine(name, *flags):
        includes = ["-isystem", "/usr/share/duktape", f"-I{STUB}", f"-I{STUB}/include"]
        project.tool(*NANO, "-Wall", "-Werror", *includes, *flags, "-c", DEVICE / "duktape_engine.c", "-o", name)
        return [name, *DUKTAPE, '-DMODEL="newlib-nano"']

    old, new = engine("old.o", "-DNO_STRING_INDEX"), engine("new.o")
    assert_collection_hides_garbage(project, for_device, new)

    # Its peak is its end, where Duktape counts its own strings.
    source = script(3) + "kept.push(new Error('e'), new Uint8Array(4), new Proxy({}, {}), Math.max.bind(0, 1));"
    source += "kept.push(new Duktape.Thread(function () {}), new ArrayBuffer(20000)); 1"
    _, before = run_engine(project, for_device, old, source, 0, "old")
    own, after = run_engine(project, for_device, new, source, 0, "new")
    types = shares(after["at_end"]["by_type"])
    assert types["duk_hstring"]["blocks"] == own["counted"] and "" not in types
    assert [types[name]["blocks"] for name in ("duk_heap", "duk_hproxy", "duk_hboundfunc", "duk_hthread")] == [
        1,
        1,
        1,
        2,
    ]
    untyped = sum(group["bytes"] for group in after["allocated"] if "type" not in group)
    assert untyped < 0.01 * sum(group["bytes"] for group in after["allocated"])

    strings = shares(after["at_peak"]["by_type"])["duk_hstring"]["blocks"]
    assert after["live_peak"] - before["live_peak"] == 4 * strings
    reason = f"  duk_hstring: +4 bytes x {strings} live at the peak = +{4 * strings:,}\nhigh water"
    assert reason in project.run("heap", "diff", "old.trace", "new.trace").stdout

    # Over a recorded malloc, the adapter adds types and no events.
    layered = [*new, "-DOVER_NEWLIB", STUB / "adapters/newlib.c", *WRAP]
    _, report = run_engine(project, for_device, layered, source, 0)
    assert report["at_peak"]["by_type"] == after["at_peak"]["by_type"]
