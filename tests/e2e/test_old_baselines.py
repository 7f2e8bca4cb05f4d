"""Baselines of version 1, which hold no code: their types and sites are held in full, and a changed API is unproved."""

import shutil

import pytest
from project import M4, ROOT

C, CXX, MISREAD = "release-v1-apis", "release-v1-cxx", "release-v1-misread"
BUILDS = {
    C: ("main.c", M4),
    MISREAD: ("main.c", M4),
    CXX: ("main.cpp", ["arm-none-eabi-g++", *M4[1:], "-std=gnu++17", "-fno-exceptions", "-fno-rtti"]),
}


def findings(project, release, edit=None, *, code):
    """What a check of a golden release finds, after one piece of its source is replaced."""
    source, compiler = BUILDS[release]
    shutil.copytree(ROOT / "tests/golden" / release, project.folder, dirs_exist_ok=True)
    project.database(source, compiler=compiler)
    if edit:
        text = (project.folder / source).read_text()
        assert text.count(edit[0]) == 1
        project.write(source, text.replace(*edit))
    return project.json("check", code=code)["findings"]


def subjects(found, severity, rule):
    return [f["subject"] for f in found if (f["severity"], f["rule"]) == (severity, rule)]


@pytest.mark.parametrize("release", [C, CXX])
def test_an_unchanged_build_passes_with_no_warning(project, release):
    assert [f for f in findings(project, release, code=0) if f["severity"] != "note"] == []


@pytest.mark.parametrize(
    ("release", "subject", "edit"),
    [
        (C, "timer", ("uint32_t due;", "uint32_t due, period;")),
        (C, "layer", ("int16_t x, y;", "int32_t x, y;")),
        (C, "text", ("uint16_t length;", "uint32_t length;")),
        (C, "tracking", ("size_t size;", "size_t size, canary;")),
        (CXX, "ui::Widget", ("Widget* parent;", "Widget *parent, *sibling;")),
        (CXX, "ui::Cell", ("Widget* widget = nullptr;", "Widget* widget = nullptr;\n  int span = 1;")),
    ],
)
def test_a_grown_type_fails(project, release, subject, edit):
    assert subjects(findings(project, release, edit, code=1), "error", "type-grew") == [subject]


@pytest.mark.parametrize(
    ("release", "subject", "edit"),
    [
        (C, "api_note", ("tracked_alloc(40)", "tracked_alloc(48)")),
        (C, "api_rows", ("malloc(24)", "malloc(32)")),
        (C, "uart_open", ("malloc(64)", "malloc(96)")),
        (C, "api_text", ("+ 7) & ~(size_t)7", "+ 31) & ~(size_t)31")),
        (CXX, "api_label", ("new char[48]", "new char[64]")),
    ],
)
def test_a_grown_site_fails(project, release, subject, edit):
    assert subjects(findings(project, release, edit, code=1), "error", "allocation-grew") == [subject]


def test_a_bounded_api_that_frees_nothing_is_held_to_its_bound(project):
    assert subjects(findings(project, C, ("i < 3", "i < 4"), code=1), "error", "api-grew") == ["api_window"]


@pytest.mark.parametrize(
    ("release", "edit"),
    [
        (C, ("return driver->open();", "return driver->open() ? driver->open() : NULL;")),
        (C, ("return strdup(name);", "return malloc(12) ? strdup(name) : NULL;")),
        (CXX, ("return new ui::Cell[count];", "api_widget();\n  return new ui::Cell[count];")),
    ],
)
def test_one_more_request_of_an_api_is_unproved_until_the_release_is_frozen_again(project, release, edit):
    unproved = [f for f in findings(project, release, edit, code=0) if f["rule"] == "unproved-change"]
    assert [f["severity"] for f in unproved] == ["warning"]
    assert "memcontract baseline" in str(unproved[0]["help"])


def test_what_the_format_held_wrongly_fails_no_unchanged_build(project):
    assert "api_push" in subjects(findings(project, MISREAD, code=0), "warning", "unproved-change")


def test_a_factor_that_the_format_held_still_fails(project):
    found = findings(project, MISREAD, ("count * 4", "count * 8"), code=1)
    assert subjects(found, "error", "allocation-grew") == ["api_buffer"]
