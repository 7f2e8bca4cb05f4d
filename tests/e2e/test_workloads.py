"""`workloads`, `reserve` and `heap sweep`."""

import json

import pytest
import wire
from firmware import allocated
from project import M4, MACROS

SOURCE = allocated("t", "int a;")


def app(firmware, *groups, name="app"):
    (firmware.folder / f"{name}.trace").write_bytes(wire.blocks(*groups))


def spread(firmware, gap):
    """Two blocks of 100 bytes, GAP bytes apart."""
    records = [wire.allocate(0x1000, 100), wire.allocate(0x1000 + 100 + gap, 100)]
    (firmware.folder / "app.trace").write_bytes(wire.binary(wire.run(records)))


def contract(firmware, more="", settings="", source="run: [cat, app.trace]", **options):
    firmware.contract(f"workloads:\n  app: {{{source}{', ' if settings else ''}{settings}}}\n{more}", **options)


@pytest.fixture
def released(firmware):
    contract(firmware)
    app(firmware, ("string", 20, 50))
    firmware.release("1.0", SOURCE)
    return firmware


@pytest.mark.parametrize("source", ["run: [cat, app.trace]", "trace: app.trace"])
def test_one_byte_more_fails_and_says_why(released, source):
    contract(released, source=source)
    assert released.findings(code=0) == []
    app(released, ("string", 19, 50))
    assert released.findings(code=0) == []
    app(released, ("string", 20, 50), ("timer", 1, 1))
    (finding,) = released.findings(code=1)
    assert (finding["rule"], finding["release"], finding["was"], finding["now"]) == ("workload-grew", "1.0", 1000, 1001)
    assert finding["details"][0]["message"].startswith("timer: +1 block")
    released.run("accept", "--reason", "Few run it.", "--without-grant")
    assert released.verdicts(code=0) == ["note workload-grew app"]


@pytest.mark.parametrize(("margin", "code"), [("50", 0), ("49", 1), ("5%", 0), ("4.9 %", 1)])
def test_the_margin_on_the_live_peak(released, margin, code):
    contract(released, settings=f"margin: {{live_peak: {margin}}}")
    app(released, ("string", 21, 50))
    released.run("check", code=code)


def test_the_high_water_has_a_margin_of_its_own(firmware):
    contract(firmware)
    spread(firmware, 0)
    firmware.release("1.0", SOURCE)
    spread(firmware, 1024)
    firmware.run("check")
    spread(firmware, 1028)
    assert [(f["was"], f["now"]) for f in firmware.findings(code=1)] == [(200, 1228)]


def test_growth_cannot_creep_in_over_releases(released):
    contract(released, settings="margin: {live_peak: 50}")
    app(released, ("string", 21, 50))
    released.release("1.1")
    app(released, ("string", 22, 50))
    assert [f["release"] for f in released.findings(code=1)] == ["1.0"]


def test_a_grant_covers_growth_and_must_fit_the_reserve(firmware):
    other = "  other: {trace: other.trace}\n"
    contract(firmware, other)
    for name in ("app", "other"):
        app(firmware, ("string", 16, 50), name=name)
    firmware.release("1.0", SOURCE)
    app(firmware, ("string", 18, 50))
    app(firmware, ("string", 20, 50), name="other")
    helps = {f["subject"]: f["help"][0] for f in firmware.findings(code=1)}
    assert "a grant of at least 100 bytes (200 for every app)" in helps["app"]
    (pasted,) = {text.split("`")[1] for text in helps.values()}
    contract(firmware, other + pasted)
    assert firmware.verdicts(code=0) == ["note workload-grew app", "note workload-grew other"]
    contract(firmware, other + 'reserve: {total: 200, grants: {"1.0": 199, "1.1": 200}}')
    assert firmware.errors() == ["workload-grew other"]
    contract(firmware, other + 'reserve: {total: 199, grants: {"1.0": 200}}')
    assert firmware.errors() == ["reserve-exceeded 1.0"]


def test_a_full_heap_cannot_hide_growth(firmware):
    contract(firmware, 'reserve: {total: 1K, grants: {"1.0": 1K}}')
    block = wire.allocate(0x1000, 100)
    (firmware.folder / "app.trace").write_bytes(wire.binary(wire.run([block])))
    firmware.release("1.0", SOURCE)
    (firmware.folder / "app.trace").write_bytes(wire.binary(wire.run([block, wire.note(0, 40)])))
    assert firmware.errors() == ["workload-grew app"]


def test_a_budget_holds_and_is_a_promise(firmware):
    contract(firmware, settings="budget: 300")
    spread(firmware, 100)
    firmware.release("1.0", SOURCE)
    spread(firmware, 104)
    assert firmware.errors() == ["over-budget app"]
    contract(firmware, settings="budget: 304")
    assert firmware.errors() == ["budget-raised app"]


def test_a_workload_cannot_be_dropped_and_a_new_one_is_not_growth(released):
    released.contract("workloads: {other: {trace: app.trace}}")
    assert released.errors() == ["budget-raised app"]
    assert "release 1.0 did not measure it" in released.run("check", code=1).stdout


def test_a_new_heap_model_neither_hides_nor_invents_growth(released):
    contract(released, heap="o1heap")
    assert "workload-grew" not in released.run("check").stdout
    app(released, ("string", 21, 50))
    assert "workload-grew app" in released.errors()


def test_a_type_waiver_never_covers_an_app(released):
    released.source(allocated("t", "int a, b;"))
    contract(released, "waivers: [{rule: type-grew, subject: t, up_to: 8, reason: Agreed.}]")
    app(released, ("t", 24, 50))
    assert released.errors() == ["workload-grew app"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ('run: [sh, -c, "cat app.trace; echo no room >&2; exit 1"]', "exited with code 1 (no room)"),
        ('run: [sh, -c, "cat app.trace; kill -SEGV $$"]', "crashed"),
        ('run: [sh, -c, "cat app.trace; sleep 60"], timeout: 1', "did not finish in 1 seconds"),
        ("run: [head, -c, '200', app.trace]", "no end"),
        ("run: [cat, gap.trace]", "lost"),
        ("run: [cat, empty.trace]", "no events"),
        ("run: [echo, hello]", "no frame"),
        ("run: [./absent]", "could not start"),
        ("trace: absent.trace", "record it first"),
    ],
)
def test_what_was_not_measured_in_full_is_never_a_pass_or_a_baseline(released, source, cause):
    frames = wire.run([wire.allocate(0x1000 + 32 * i, 20) for i in range(3)])
    (released.folder / "gap.trace").write_bytes(wire.binary(frames[:2] + frames[3:]))
    (released.folder / "empty.trace").write_bytes(wire.binary(wire.run([])))
    contract(released, source=source)
    assert cause in released.run("check", code=3).stdout
    released.run("baseline", "1.1", code=3)
    assert not (released.folder / "baselines/1.1").exists()


def test_skipping_runs_no_app_and_says_so(released):
    contract(released, source="run: [touch, ran]")
    assert "skipped" in released.run("check", "--skip", "workloads").stdout
    assert not (released.folder / "ran").exists()


def test_a_command_gets_its_target_and_heap_and_no_shell(firmware):
    firmware.write("run", '#!/bin/sh\nprintf "%s\\n" "$@" > words\ncat app.trace\n').chmod(0o755)
    contract(firmware, source='run: [./run, "{target}.elf", "-m{heap}", "$(touch x); *"], heap: 2K')
    app(firmware, ("t", 4, 1))
    firmware.release("1.0", SOURCE)
    assert (firmware.folder / "words").read_text().splitlines() == ["watch.elf", "-m2048", "$(touch x); *"]


def test_the_header_gives_each_release_its_grant(firmware):
    grants = {"1.0": 2048, "1.0.1": 16, 'a"b\\ */ ??/\né': 24}
    names = [*grants, "1", "1.00", ""]
    calls = "".join(f'printf("%zu ", MEMCONTRACT_GRANT({json.dumps(name, ensure_ascii=False)}));' for name in names)
    firmware.source(
        f"#include <stdio.h>\nint main(void) {{ const char *none = NULL; {calls.replace('??', '?' + chr(92) + '?')}"
        'printf("%zu %u", MEMCONTRACT_GRANT(none), MEMCONTRACT_RESERVE); return 0; }'
    )
    firmware.contract(f"reserve: {{total: 4K, grants: {json.dumps(grants)}}}")
    firmware.run("header", "-o", "sizes.h")
    strict = ["-Wall", "-Wextra", "-Werror", "-pedantic", f"-I{MACROS}", "main.c"]
    for language in (["gcc", "-std=c99"], ["clang++-19", "-xc++", "-std=c++17"]):
        firmware.tool(*language, *strict, "-include", "sizes.h")
        assert firmware.tool("./a.out") == "2048 16 24 0 0 0 0 4096"
        firmware.tool(*language, *strict)
        assert firmware.tool("./a.out") == "0 0 0 0 0 0 0 0"
    firmware.tool(*M4, *strict, "-include", "sizes.h", "-c")


def test_a_sweep_tries_every_size(firmware):
    firmware.write("run", "#!/bin/sh\necho $1 >> tried\ncat app.trace\n[ $1 -ge 1100 -a $1 != 1150 -a $1 != 1200 ]\n")
    contract(firmware, source='run: [sh, run, "{heap}"]')
    app(firmware, ("t", 20, 50))
    sweep = firmware.json("heap", "sweep", "app", "--from", 1000, "--to", 1300, "--step", 50)
    assert (sweep["smallest_passing"], sweep["failing"], sweep["safe_from"]) == (1100, [1150, 1200], 1250)
    assert sorted(map(int, (firmware.folder / "tried").read_text().split())) == list(range(1000, 1301, 50))
    chosen = firmware.json("heap", "sweep", "app")
    assert 1100 <= chosen["smallest_passing"] < 1100 + chosen["step"] <= 1120
    sampled, whole = (firmware.run("heap", "sweep", "app", "--from", 1250, "--to", 1300, "--step", n) for n in (50, 8))
    assert "1 size in every 50 bytes" in sampled.stdout and "in every" not in whole.stdout
    assert "go higher" in firmware.run("heap", "sweep", "app", "--from", "1k", "--to", 1050, code=3).stdout
    assert "did you mean 'app'" in firmware.run("heap", "sweep", "ap", code=2).stderr
    contract(firmware)
    assert "{heap}" in firmware.run("heap", "sweep", "app", code=2).stderr
