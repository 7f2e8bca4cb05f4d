"""`check --against` leads with what the change itself brought, and counts what its base had."""

import json

import pytest
from firmware import allocated
from repository import Versioned, commit

AGAINST = ["--against", "base"]
SOURCE = """
    #include "limits.h"
    void vendor_reserve(int items);
    void *old_list(void) { vendor_reserve(%d); return malloc(8); }
    void *new_list(void) { vendor_reserve(ITEMS); return malloc(%d); }
"""


@pytest.fixture
def repo(tmp_path):
    """Its base has one doubt since the release."""
    repo = Versioned(tmp_path / "my repo")
    repo.write("limits.h", "#define ITEMS 4")
    repo.write("Makefile", "SOURCES = main.c\n")
    repo.release("1.0", SOURCE % (4, 8))
    repo.source(SOURCE % (5, 8))
    commit(repo, "base")
    return repo


def origins(repo, code):
    return {f["subject"]: f.get("inherited") for f in repo.findings(*AGAINST, code=code) if f["severity"] != "note"}


def test_a_warning_of_the_base_is_one_line_and_one_from_a_header_is_shown(repo):
    for text in (repo.run("check", *AGAINST).stdout, repo.run("check", *AGAINST, "--format", "markdown").stdout):
        assert "old_list" not in text.replace("\\", "") and "base had 1 warning already" in text
    assert "old_list() calls" in repo.run("check", *AGAINST, "--verbose").stdout
    repo.write("limits.h", "#define ITEMS 40")
    assert origins(repo, 0) == {"old_list": True, "new_list": False}
    text = repo.run("check", *AGAINST, "--format", "github").stdout
    assert "new_list" in text and "old_list" not in text


def test_a_doubt_that_the_change_makes_larger_is_its_own(repo):
    repo.source(SOURCE % (500, 8))
    assert origins(repo, 0) == {"old_list": False}


def test_an_inherited_error_still_fails_and_says_so(repo):
    repo.source(SOURCE % (5, 12))
    commit(repo, "base")
    repo.source("/* A remark. */" + SOURCE % (5, 12))
    text = repo.run("check", *AGAINST, code=1).stdout
    assert "(inherited from base) [allocation-grew]" in text and "with this change" not in text
    repo.source(SOURCE % (5, 32))
    text = repo.run("check", *AGAINST, code=1).stdout
    assert text.startswith("with this change, new_list() takes 20 more bytes\n") and "inherited" not in text


@pytest.mark.parametrize("name", ["text", "markdown", "html", "github", "gitlab", "sarif", "junit", "json"])
def test_every_format_says_who_pays_how_much_also_once_it_is_accepted(repo, name):
    repo.source(SOURCE % (5, 32))
    assert " takes 24 more bytes" in repo.run("check", *AGAINST, "--format", name, code=1).stdout
    repo.run("accept", "--reason", "A title.")
    assert " takes 24 more bytes" in repo.run("check", *AGAINST, "--format", name).stdout


def test_each_generation_is_told_what_it_pays(tmp_path):
    repo = Versioned(tmp_path)

    def version(rows, old, new):
        repo.contract(
            f"generations: [sdk2, sdk3]\ntypes: {{menu: {{budget: {{sdk2: {old}, sdk3: {new}}}, pad: allocation}}}}"
        )
        repo.with_header()
        repo.source(
            f"typedef struct {{ int a[{rows}]; }} menu;\n"
            "void *menu_new(int sdk) { return malloc(MEMCONTRACT_SIZEOF_FOR(menu, menu, sdk)); }"
        )

    version(2, 8, 12)
    repo.release("1.0")
    commit(repo, "base")
    version(4, 16, 16)
    paid = repo.json("check", *AGAINST, code=1)["brought"]
    assert {(each["generation"], each["bytes"]) for each in paid} == {("sdk2", 8), ("sdk3", 4)}


def test_a_new_file_hides_nothing_and_a_new_flag_shows_all(repo):
    repo.source(allocated("fresh", "int a;"), "fresh.c")
    repo.database("main.c", "fresh.c")
    repo.write("Makefile", "SOURCES = main.c fresh.c\n")
    assert origins(repo, 0) == {"old_list": True, "fresh": False, "new_fresh": False}
    repo.write("Makefile", "SOURCES = main.c fresh.c\nCFLAGS += -DLARGE\n")
    assert set(origins(repo, 0).values()) == {None}
    assert "Makefile may change the build" in repo.run("check", *AGAINST).stdout


def test_only_the_files_that_changed_are_read_again_beside_an_sdk(tmp_path):
    repo = Versioned(tmp_path / "firmware")
    (tmp_path / "sdk").mkdir()
    (tmp_path / "sdk/limits.h").write_text("#define ITEMS 4")
    log = tmp_path / "compiled"
    wrapper = tmp_path / "cc-gcc"
    wrapper.write_text(f'#!/bin/sh\necho "$@" >>{log}\nexec arm-none-eabi-gcc "$@"\n')
    wrapper.chmod(0o755)
    repo.source(allocated("other", "int a;"), "other.c")
    repo.database("main.c", "other.c", compiler=[str(wrapper)], flags=[f"-I{tmp_path}/sdk"])
    repo.release("1.0", SOURCE % (4, 8))
    repo.source(SOURCE % (5, 8))
    commit(repo, "base")
    assert "other.c" in log.read_text()
    log.unlink()
    repo.source(SOURCE % (5, 12))
    assert origins(repo, 1) == {"old_list": True, "new_list": False}
    assert not log.exists() or "other.c" not in log.read_text()


def test_the_work_tree_is_left_as_it_is_and_no_program_of_the_base_runs(repo):
    wrapper = repo.write("cc.sh", f"#!/bin/sh\ntouch '{repo.folder}/ran'\nexec arm-none-eabi-gcc \"$@\"\n")
    wrapper.chmod(0o755)
    commit(repo, "base")
    wrapper.write_text('#!/bin/sh\nexec arm-none-eabi-gcc "$@"\n')
    repo.database("main.c", compiler=[str(wrapper)])
    repo.write("limits.h", "#define ITEMS 40")
    before = {file: file.read_bytes() for file in repo.folder.iterdir() if file.is_file()}
    assert json.loads(repo.run("check", *AGAINST, "--format", "json").stdout)["verdict"] == "pass"
    assert before == {file: file.read_bytes() for file in repo.folder.iterdir() if file.is_file()}
