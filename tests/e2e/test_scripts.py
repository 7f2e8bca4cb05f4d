"""Scripts on the engine of a release and of the build: `check`, `run`, and apps with no runner."""

import json
import re
import shutil

import pytest
from browser import Browser
from project import ROOT, Project
from repository import commit
from toy import BINDINGS, TOY


def errors_in(text):
    return re.findall(r"^\S+ error: (.*)", text, re.M)


def test_many_dearer_scripts_are_one_finding_with_the_shortest(toy):
    toy.engine(push="toy_push(toy);")
    text = toy.run("check", code=1).stdout
    (error,) = errors_in(text)
    script = re.match(r"`([^`]*\[[^`]*)` needs \d+ more bytes at its peak than in release 1.0 .*\[price-grew\]", error)[
        1
    ]
    runs = toy.json("run", "--built-in")["scripts"]
    assert len(script) == min(len(run["script"]) for run in runs if "[" in run["script"])
    nodes = script.count("[")
    assert f"toy_push() holds {4 * nodes} more bytes, in {2 * nodes} blocks of 'node', and had {nodes}" in text
    assert text.startswith("engine/toy.c:13: ")
    assert toy.scripts(code=1)["dearer"] == sum("[" in run["script"] for run in runs)


def test_a_waiver_covers_its_rise_and_no_later_one(toy):
    toy.engine(push="toy_push(toy);")
    toy.run("accept", "--reason", "It is faster.", "scripts")
    toy.run("check")
    toy.engine(push="toy_push(toy); toy_push(toy);")
    toy.run("check", code=1)


def test_scripts_join_the_struct_that_explains_them(toy):
    toy.engine(fields="int more;")
    text = toy.run("check", code=1).stdout
    (error,) = errors_in(text)
    assert "new field 'more'" in error and re.search(
        r"` needs \d+ more bytes at its peak .* other scripts need more", text
    )
    toy.run("accept", "--reason", "It is needed.")
    toy.run("check")
    toy.engine(fields="int more;", push="toy_push(toy);")
    toy.run("check", code=1)


def test_a_leak_says_so(toy):
    toy.engine(push="toy->list = 0;")
    (error,) = errors_in(toy.run("check", code=1).stdout)
    lost = 4 * error.split("`")[1].count("[")
    assert f"leaks: each time it is run, it keeps {lost} more bytes, and kept none in release 1.0" in error


def test_a_rise_below_the_compilers_peak_is_uncovered(toy):
    def engine(temporary):
        """The loop that fills the heap takes more than the compiler."""
        text = TOY.replace(
            "if (*text == '\\a')",
            "if (*text == '{' && text[1] == 'a' && text[2] == ':' && text[3] == 'h') malloc(90000); if (*text == '%%')",
        )
        parts = {"fields": "", "start": "", "compiler": "80000", "push": "", "threw": "0", "rare": temporary}
        toy.write("engine/toy.c", text % parts)

    engine("free(malloc(*text));")
    toy.run("baseline", "1.0", "--force")
    engine("void* first = malloc(*text); free(malloc(*text)); free(first);")
    assert "held={a:held};" in json.dumps(toy.json("check", code=1))


def test_a_change_that_scripts_ran_is_held_and_one_that_they_did_not_is_one_line(toy):
    toy.engine(push="toy->binding = 0;")
    text = toy.run("check").stdout
    assert "warning" not in text and "note" not in text and "0 dearer, 0 cheaper" in text
    toy.engine(rare="toy->binding = 0;")
    text = toy.run("check").stdout
    assert "warning" not in text and re.findall(r"note: not covered, because no script .*: (.*)", text) == [
        "changes in toy_eval()"
    ]


def test_one_more_take_that_no_script_reaches_is_a_warning_until_one_does(toy):
    toy.engine(rare="toy_push(toy);")
    assert [(f["severity"], f["subject"]) for f in toy.json("check")["findings"]] == [("warning", "toy_eval")]
    toy.write("scripts/bell.js", "\a")
    toy.contract("scripts: [scripts/*.js]")
    assert errors_in(toy.run("check", code=1).stdout)[0].startswith("scripts/bell.js needs 3 more bytes")
    toy.contract("scripts: [scripts/*.mjs]")
    assert "no file matches scripts/*.mjs" in toy.run("check", code=3).stdout


def test_accepted_scripts_hide_no_doubt(toy):
    toy.engine(push="toy_push(toy);")
    toy.run("accept", "--reason", "It is faster.")
    more = "void toy_rare(struct toy* toy) { %s }\nint toy_eval("
    text = (toy.folder / "engine/toy.c").read_text().replace("(*text == '\\a') {", "(*text == '\\a') { toy_rare(toy);")
    toy.write("engine/toy.c", text.replace("int toy_eval(", more % "if (!toy->list) toy_push(toy);"))
    assert "[unproved-change]" in toy.run("check").stdout


def test_another_result_is_only_counted_unless_nothing_is_left_to_compare(toy):
    toy.engine(push="toy_push(toy);", threw="toy->list != 0")
    assert [f["rule"] for f in toy.json("check", code=1)["findings"]] == ["function-grew"]
    runs = toy.scripts(code=1)
    assert runs["other_result"] > 100 and runs["dearer"] == 0
    toy.engine(threw="text[-2] != '2'")
    assert "hardly any script gives the result" in toy.run("check", code=3).stdout


def test_no_script_runs_when_nothing_that_the_engine_reaches_has_changed(toy):
    toy.write("other.c", "int other(void) { return 2; }")
    toy.write("engine/toy.c", "\n\n/* Moved. */\n" + (toy.folder / "engine/toy.c").read_text())
    assert toy.json("check")["targets"][0]["scripts"] == []


def test_the_firmwares_bindings_are_measured(toy):
    toy.write("beep.js", "@")
    toy.contract("start: add_bindings, scripts: [beep.js]")
    toy.write("bindings.c", BINDINGS % "free(malloc(read_sensor() + 8));")
    toy.run("baseline", "1.0", "--force")
    toy.write("bindings.c", BINDINGS % "void* first = malloc(read_sensor() + 8); free(malloc(8)); free(first);")
    text = toy.run("check", code=1).stdout
    assert "beep.js needs 8 more bytes" in text and "answered neutrally: read_sensor()" in text
    commit(toy)
    toy.contract("scripts: [beep.js]")
    assert "[contract-loosened]" in toy.run("check", "--against", "HEAD", code=1).stdout


def test_a_constructor_that_needs_the_board_does_not_stop_the_engine(toy):
    constructors = """static int size;
        __attribute__((constructor)) static void read_rom(void) { (*(void (**)(void))0x18)(); }
        __attribute__((constructor)) static void choose_size(void) { size = 5000; }"""
    toy.write("bindings.c", constructors + BINDINGS % "free(malloc(size));")
    toy.contract("start: add_bindings")
    toy.write("beep.js", "@")
    run = toy.json("run", "beep.js")
    assert run["peak"] > 5000 and run["met"] == ["the constructor read_rom()"]


def test_the_many_ignored_files_of_an_engine_are_named_by_their_folder(toy):
    for number in range(9):
        toy.write(f"engine/table{number}.h", f'static const char table{number}[] = "{number}ab";')
    sums = " + ".join(f"table{number}[*text & 1]" for number in range(9))
    toy.engine(compiler=sums)
    includes = "".join(f'#include "table{number}.h"\n' for number in range(9))
    toy.write("engine/toy.c", includes + (toy.folder / "engine/toy.c").read_text())
    toy.write(".gitignore", "build\ntable*.h")
    commit(toy)
    assert "9 files in engine" in toy.run("baseline", "1.1").stdout
    assert len(json.loads((toy.folder / "baselines/1.1/t.json").read_text())["engine_data"]) == 9


def test_an_engine_that_cannot_start_says_so_once_with_the_remedy(toy):
    toy.run("baseline", "1.1")
    toy.engine(start="void (*volatile hook)(void) = 0; hook();")
    text = toy.run("check", code=3).stdout
    assert text.count("the engine cannot be run") == 1 and "toy_new() at engine/toy.c:4" in text
    assert "`engine.start`" in text
    toy.engine()
    toy.contract("start: add_binding")
    assert "add_binding" in toy.run("check", code=3).stdout


@pytest.fixture(scope="module")
def duktape(tmp_path_factory):
    """The example, with one app, after the change to its logic."""
    project = Project(tmp_path_factory.mktemp("duktape"))
    shutil.copytree(ROOT / "examples/duktape", project.folder, dirs_exist_ok=True)
    project.run("init", "-p", ".")
    project.run("baseline", "1.0")
    project.write("app.js", "var all = []; for (var i = 0; i < 50; i++) all.push({a: 1, b: 2, c: 3, d: i}); all.length")
    project.write("engine.c", "#define FASTER_LOOKUP\n" + (project.folder / "engine.c").read_text())
    return project


on_duktape = pytest.mark.xdist_group("duktape")


@on_duktape
def test_the_example_fails_a_change_to_the_engines_logic_with_a_script(duktape):
    text = duktape.run("check", code=1).stdout
    (error,) = errors_in(text)
    script, was, now = re.match(r"`(.+)` keeps .* \(([\d,]+) -> ([\d,]+)\) \[price-grew\]", error).groups()
    assert "warning" not in text and "duk_hobject_realloc_props() holds" in text
    duktape.write("witness.js", script)
    kept = [duktape.json("run", "witness.js", *release)["kept"] for release in (["--release", "1.0"], [])]
    assert [f"{figure:,}" for figure in kept] == [was, now]


@on_duktape
def test_run_tells_an_author_whether_an_app_fits_a_release(duktape):
    release = ["run", "app.js", "--release", "1.0"]
    run = duktape.json(*release, "--heap", "200K", "--report", "html=app.html")
    assert run["result"] == "50" and sum(group["bytes"] for group in run["at_peak"]) == run["peak"]
    smallest = run["smallest_heap"]
    assert "app.js fits a heap" in duktape.run(*release, "--heap", smallest).stdout
    text = duktape.run(*release, "--heap", smallest - 8, code=1).stdout
    assert "app.js does not fit" in text and f"The smallest heap is {smallest:,} bytes" in text
    assert "duk_hstring" in text and re.search(r"duktape\.c:\d+", text)
    duktape.run("run", "app.js", "--heap", smallest, code=1)
    with Browser() as browser:
        browser.open(duktape.folder / "app.html")
        assert "app.js fits a heap of 204,800 bytes on release 1.0" in browser.texts("body")[0]
        assert browser.all(".chart") and browser.errors() == []


@on_duktape
def test_run_names_what_is_wrong(duktape):
    duktape.write("throws.js", "\ufeffvar a;\r\nmissing();\r\n")
    assert "ReferenceError" in duktape.run("run", "throws.js", "--release", "1.0", code=1).stdout
    assert "there is no release '1.1'" in duktape.run("run", "app.js", "--release", "1.1", code=2).stderr
    assert "absent.js" in duktape.run("run", "absent.js", code=2).stderr


@on_duktape
def test_apps_and_prices_need_no_runner_and_no_new_baseline(duktape):
    contract = (duktape.folder / "memcontract.yaml").read_text()
    duktape.write(
        "apps.yaml", contract + "workloads: {app: {files: app.js}, store: {files: app.js, fit: true}}\nprices: {}\n"
    )
    report = duktape.json("check", "--contract", "apps.yaml", code=1)
    findings = {(finding["rule"], finding["subject"]): finding for finding in report["findings"]}
    peaks = [duktape.json("run", "app.js", *release)["peak"] for release in (["--release", "1.0"], [])]
    grew = findings["workload-grew", "app/app.js"]
    assert [grew["was"], grew["now"]] == peaks
    assert {("app-outgrew", "store/app.js"), ("price-grew", "object4")} <= findings.keys()
