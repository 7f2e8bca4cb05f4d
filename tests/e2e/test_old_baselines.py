"""Baselines that earlier releases of memcontract wrote. No unchanged build fails, and types are held in full."""

import json
import shutil

import pytest
import stored
from firmware import Firmware
from project import M4, ROOT
from repository import commit

GOLDEN = ROOT / "tests/golden"
C, CXX, MISREAD, INLINE = "release-v1-apis", "release-v1-cxx", "release-v1-misread", "release-v1-inline"
FLOATS, SECRETS, NEWEST = "release-v2-floats", "release-v2-secrets", "release-v3-newest"
GXX = ["arm-none-eabi-g++", *M4[1:], "-std=gnu++17", "-fno-exceptions", "-fno-rtti"]
OUTDATED = "warning baseline-outdated 1.0"


class Upgraded(Firmware):
    def __init__(self, folder, golden):
        super().__init__(folder)
        shutil.copytree(GOLDEN / golden, folder, dirs_exist_ok=True)
        (self.main,) = folder.glob("main.c*")
        self.configure()

    def configure(self, password="not-a-real-password"):
        compiler = GXX if self.main.suffix == ".cpp" else M4
        self.database(self.main.name, compiler=compiler, flags=[f'-DWIFI_PASS="{password}"'])

    def edit(self, old, new):
        assert self.main.read_text().count(old) == 1
        self.main.write_text(self.main.read_text().replace(old, new))


@pytest.mark.parametrize("golden", [C, CXX, MISREAD, INLINE, FLOATS])
def test_an_unchanged_build_passes_with_one_warning_until_it_is_frozen_again(tmp_path, golden):
    project = Upgraded(tmp_path, golden)
    with open(tmp_path / "memcontract.yaml", "a") as contract:
        contract.write("\nrules: {unproved-change: error, new-allocation: error, new-heap-type: error}\n")
    assert project.verdicts(code=0) == [OUTDATED]
    assert "`memcontract baseline 1.0 --git TAG --force`" in project.run("check").stdout
    project.run("baseline", "1.0", "--force")
    assert project.findings(code=0) == []
    assert sorted(file.name for file in tmp_path.glob("baselines/1.0/*")) == ["watch.code", "watch.json"]


@pytest.mark.parametrize(
    ("golden", "subject", "edit"),
    [
        (C, "timer", ("uint32_t due;", "uint32_t due, period;")),
        (C, "layer", ("int16_t x, y;", "int32_t x, y;")),
        (C, "text", ("uint16_t length;", "uint32_t length;")),
        (C, "tracking", ("size_t size;", "size_t size, canary;")),
        (CXX, "ui::Widget", ("Widget* parent;", "Widget *parent, *sibling;")),
        (CXX, "ui::Cell", ("Widget* widget = nullptr;", "Widget* widget = nullptr;\n  int span = 1;")),
        (FLOATS, "sample", ("float value;", "float value, weight;")),
        (NEWEST, "sample", ("float value;", "float value, weight;")),
    ],
)
def test_a_grown_type_fails(tmp_path, golden, subject, edit):
    project = Upgraded(tmp_path, golden)
    project.edit(*edit)
    assert [error for error in project.errors() if error.startswith("type-grew")] == [f"type-grew {subject}"]


def test_format_1_is_priced_by_its_own_heap_model_and_its_own_requests(tmp_path):
    project = Upgraded(tmp_path, C)
    project.edit("uint32_t due;", "uint32_t due, period;")
    (finding,) = [each for each in project.findings(code=1) if each["rule"] == "type-grew"]
    assert (finding["cost_was"], finding["cost_now"]) == (16, 20)
    # This request is 16 bytes with either layout, and the release's was 8.
    project.edit("app_alloc(sizeof(struct timer))", "app_alloc((sizeof(struct timer) + 15) & ~15u)")
    assert project.errors() == ["type-grew timer"]


@pytest.mark.parametrize(("unit", "code"), [(16, 0), (4, 1)])
def test_rounding_absorbs_growth_since_a_release_of_format_1(tmp_path, unit, code):
    project = Upgraded(tmp_path, C)
    model = {"header": 0, "unit": unit, "minimum": unit}
    baseline = tmp_path / "baselines/1.0/watch.json"
    frozen = json.loads(baseline.read_text())
    frozen["heap"] |= {"name": "custom", **model}
    baseline.write_text(json.dumps(frozen))
    project.contract('apis: {"api_*": {}}', heap=json.dumps(model))
    project.edit("uint32_t due;", "uint32_t due, period;")
    assert f"{'error' if code else 'note'} type-grew timer" in project.verdicts(code=code)


def test_what_format_1_cannot_support_is_not_covered_and_keeps_its_waivers(tmp_path):
    project = Upgraded(tmp_path, C)
    project.edit("malloc(24)", "malloc(32)")
    project.write(
        "memcontract.waivers.yaml",
        "version: 1\nwaivers: [{rule: allocation-grew, subject: api_rows, up_to: 32, reason: More.}]",
    )
    shutil.copytree(tmp_path / "baselines/1.0", tmp_path / "baselines/1.1")
    assert project.verdicts(code=0) == ["warning baseline-outdated 1.0, 1.1"]
    ledger = project.json("check")["targets"][0]["ledger"]
    assert {entry["kind"] for entry in ledger["held"]} == {"type"}
    assert ("site", "api_rows") in {(entry["kind"], entry["subject"]) for entry in ledger["not_covered"]}


@pytest.mark.parametrize("golden", [FLOATS, NEWEST])
def test_an_edit_with_a_witness_fails(tmp_path, golden):
    project = Upgraded(tmp_path, golden)
    project.edit("malloc(24)", "malloc(32)")
    assert project.errors() == ["allocation-grew api_buffer", "api-grew api_buffer"]


@pytest.mark.parametrize("password", ["not-a-real-password", "changed-since-then!"])
def test_an_older_baseline_with_a_secret_is_named_once(tmp_path, password):
    project = Upgraded(tmp_path, SECRETS)
    project.configure(password)
    said = project.run("check").stdout
    assert said.count("warning:") == 1
    assert "from the command line. Freezing again does not clean git's history" in said
    project.configure(password + "+")
    assert "allocation-grew api_copy" in project.errors()


def test_no_report_shows_the_secret_of_an_older_baseline(tmp_path):
    project = Upgraded(tmp_path, SECRETS)
    project.edit("strcmp(given, WIFI_PASS) == 0 ? NULL : malloc(8)", "given ? malloc(8) : NULL")
    for finding in project.findings(code=0):
        assert "witness" not in finding


def test_a_pull_request_may_freeze_a_release_again_but_not_with_larger_types(tmp_path):
    project = Upgraded(tmp_path, C)
    project.write(".gitignore", "build/")
    commit(project, "base")
    project.run("baseline", "1.0", "--force")
    project.run("check", "--against", "base")
    project.edit("uint32_t due;", "uint32_t due, period;")
    project.run("baseline", "1.0", "--force")
    assert project.errors("--against", "base") == ["contract-loosened 1.0", "type-grew timer"]


def test_the_readers_give_what_they_gave_for_the_newest_golden_release(tmp_path):
    """If this fails, raise the reader's number in checker/formats/readers.hpp, and add a golden release."""
    project = Upgraded(tmp_path, NEWEST)
    assert project.findings(code=0) == []
    golden = stored.all_bytes(project)
    project.run("baseline", "1.0", "--force")
    assert stored.all_bytes(project) == golden
