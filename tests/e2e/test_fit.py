"""`fit`, patterns of apps, shards and steady runs. An app here is a script that fails at the sizes that it is given."""

import json
from collections import Counter

import pytest
import wire
from firmware import allocated
from project import M4, MACROS
from repository import commit

SOURCE = allocated("t", "int a;")
RUN = """#!/bin/sh
echo "$1 $2" >>runs.log
read -r need holes <"$1"
case " $holes " in *" $2 "*) exit 1 ;; esac
[ "$2" -ge "$need" ]
"""
STORE = 'workloads: {store: {files: "apps/*.js", run: [./run, "{file}", "{heap}"], fit: true}}\n'
RESERVE = "reserve: {total: 8 KiB}\n"


def app(firmware, name, need, *holes):
    firmware.write(f"apps/{name}.js", " ".join(map(str, (need, *holes))) + "\n")


def sizes_run(firmware):
    """Each app's heap sizes since the last call."""
    log = firmware.folder / "runs.log"
    sizes = {}
    for line in log.read_text().splitlines() if log.exists() else []:
        sizes.setdefault(line.split()[0], []).append(int(line.split()[1]))
    log.unlink(missing_ok=True)
    return sizes


def safe_heaps(firmware, release="1.0"):
    return {
        fit["name"]: fit["safe_heap"]
        for fit in json.loads((firmware.folder / f"baselines/{release}/watch.json").read_text())["snapshot"]["fits"]
    }


@pytest.fixture
def store(firmware):
    firmware.write("run", RUN).chmod(0o755)
    firmware.source(SOURCE)
    firmware.contract(STORE + RESERVE)
    return firmware


def test_a_safe_heap_lies_above_every_failure_in_its_window(store):
    app(store, "plain", 8000)
    app(store, "holes", 8000, 8040, 8512, 9280)
    store.release("1.0")
    assert safe_heaps(store) == {"store/holes.js": 9288, "store/plain.js": 8000}
    assert [
        size for size, tries in Counter(sizes_run(store)["apps/plain.js"]).items() if tries > 1 and size >= 8000
    ] == [1 << 20]
    assert "`fit` is a sample and no proof" in store.run("check").stdout


def test_a_failure_above_the_old_need_is_found_though_the_app_runs_there(store):
    app(store, "clock", 8000)
    store.release("1.0")
    app(store, "clock", 7000, 8640)
    (finding,) = store.findings(code=1)
    assert (finding["rule"], finding["was"], finding["now"]) == ("app-outgrew", 8000, 8640)
    assert "'store/clock.js' fails on a heap of 8,640 bytes" in finding["message"]


def test_a_grant_is_enough_only_once_every_app_was_scanned_with_it(store):
    app(store, "game", 16000)
    app(store, "clock", 8000)
    store.release("1.0")
    # The grant that the game needs puts the clock on a size at which it fails.
    app(store, "game", 17000)
    app(store, "clock", 8000, 9008)
    text = store.run("check", code=1).stdout
    assert text.count(": error: ") == 1 and 'grants: {"1.0": 1016},' in text
    store.contract(STORE + "reserve: {total: 8 KiB, grants: {'1.0': 1000}}")
    assert store.errors() == ["app-outgrew store/clock.js"]
    store.contract(STORE + RESERVE)
    store.run("accept", "--reason", "The reserve pays.")
    assert store.findings(code=0) == []


def test_without_a_reserve_a_waiver_limits_what_apps_may_lack(store):
    store.contract(STORE)
    app(store, "clock", 8000)
    store.release("1.0")
    app(store, "clock", 8400)
    refusal = store.run("accept", "--reason", "Few run it.", code=1).stdout
    assert "`reserve: {total: 400}`" in refusal and "run out of memory: store/clock.js" in refusal
    assert not (store.folder / "memcontract.waivers.yaml").exists()
    assert "apps lack 400 bytes" in store.run("accept", "--reason", "Few run it.", "--without-grant").stdout
    assert store.verdicts(code=0) == ["note app-outgrew store/clock.js"]
    app(store, "clock", 8408)
    store.run("check", code=1)


def test_only_an_unchanged_firmware_and_app_skip_the_scan(store):
    def link(more=""):
        store.source(SOURCE + more)
        store.tool(*M4, "-g", f"-I{MACROS}", "-c", "main.c", "-o", "fw.o")

    def scanned():
        sizes_run(store)
        store.run("check")
        return sorted(name for name, sizes in sizes_run(store).items() if len(sizes) > 1)

    store.write("memcontract.yaml", "version: 1\ntargets: {watch: {build: build, elf: fw.o}}\n" + STORE)
    link()
    app(store, "a", 8000)
    app(store, "b", 8000)
    store.release("1.0")
    assert scanned() == [] and "`fit` did not run 2 apps" in store.run("check").stdout
    app(store, "b", 7992)
    assert scanned() == ["apps/b.js"]
    link("int more;")
    assert scanned() == ["apps/a.js", "apps/b.js"]


def test_shards_run_each_app_once_and_only_one_fails(store):
    for name in "abcde":
        app(store, name, 800)
    store.release("1.0")
    app(store, "d", 900)
    sizes_run(store)
    shares = []
    for shard, code in (("1/3", 1), ("2/3", 0), ("3/3", 0)):
        assert "they were skipped" in store.run("check", "--shard", shard, code=code).stdout
        shares += sizes_run(store)
    assert sorted(shares) == [f"apps/{name}.js" for name in "abcde"]
    for bad in ("0/3", "4/3", "3", "1/0", "a/b"):
        assert "expected K/N" in store.run("check", "--shard", bad, code=2).stderr


def test_an_app_cannot_leave_the_store_or_lose_its_fit_in_silence(store):
    app(store, "a", 800)
    app(store, "b", 800)
    store.release("1.0")
    commit(store)
    (store.folder / "apps/b.js").unlink()
    app(store, "new", 900)
    assert store.errors() == ["budget-raised store/b.js"]
    app(store, "b", 800)
    store.contract(STORE.replace("fit: true", "fit: false") + RESERVE)
    assert {"budget-raised store/a.js", "contract-loosened store/a.js"} <= set(store.errors("--against", "HEAD"))


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('{run: ["true", "{heap}"], fit: true}', "runs on a heap of any size"),
        ('{run: ["false", "{heap}"], fit: true}', "exited with code 1"),
        ('{run: [test, "{heap}", -gt, "800"], fit: true, budget: 1 KiB}', "no frame"),
        ('{run: [./run, "{file}", "{heap}"], files: "nowhere/*.js", fit: true}', "no file matches nowhere/*.js"),
    ],
)
def test_an_app_that_shows_no_need_is_not_frozen(store, entry, cause):
    store.contract(f"workloads: {{app: {entry}}}")
    assert cause in store.run("baseline", "1.0", code=3).stderr


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("{run: [./run], fit: true}", '"{heap}"'),
        ("{trace: app.trace, fit: true}", '"{heap}"'),
        ('{run: [./run], files: "*.js"}', '"{file}"'),
        ('{run: [./run, "{file}"]}', "'files' is missing"),
    ],
)
def test_a_bad_entry_is_refused_at_its_line(store, entry, cause):
    store.contract(f"workloads: {{app: {entry}}}")
    message = store.run("check", code=2).stderr
    assert "memcontract.yaml:4:" in message and cause in message


def test_a_workload_that_does_not_repeat_is_told_so_and_frozen_at_its_larger_run(store):
    for name, count in (("first", 50), ("second", 60)):
        (store.folder / name).write_bytes(wire.blocks(("string", 20, count)))
    store.contract("workloads:\n  steady: {run: [cat, first]}\n  racy: {run: [sh, -c, 'cat now && cp second now']}")
    store.tool("cp", "first", "now")
    message = store.run("baseline", "1.0").stderr
    assert (
        "memcontract.yaml:6: warning: workload 'racy' does not repeat: its live peak was 1,000 and then 1,200"
        in message
    )
    assert "-icount" in message and "'steady'" not in message
    store.run("check")


def test_a_failure_is_tried_again_and_a_flaky_runner_is_named(store):
    store.write(
        "run", RUN.replace("read -r", '[ $(($2 % 64)) != 0 ] || ! mkdir "failed-$2" 2>/dev/null || exit 1\nread -r')
    )
    app(store, "clock", 8000)
    frozen = store.run("baseline", "1.0")
    assert safe_heaps(store) == {"store/clock.js": 8000} and "8,000" in frozen.stdout
    for mark in store.folder.glob("failed-*"):
        mark.rmdir()
    assert "the runner of 'store/clock.js' is flaky" in store.run("check").stdout


def test_a_runner_that_no_longer_fails_is_inconclusive(store):
    app(store, "clock", 8000)
    store.release("1.0")
    store.write("run", "#!/bin/sh\n")
    assert "it runs on a heap of any size" in store.run("check", code=3).stdout


def test_a_runner_that_refuses_the_default_heap_is_shown_as_it_was_run(store):
    store.write("run", '#!/bin/sh\necho "no heap of $2" >&2\nexit 2\n')
    app(store, "clock", 8000)
    told = store.run("baseline", "1.0", code=3).stderr
    assert "`./run apps/clock.js 1048576`" in told and "no heap of 1048576" in told
