"""A cache that is restored at another path, as on a fresh CI runner, saves the work and never changes a result."""

import shutil
import time

import pytest
from firmware import allocated
from project import M4, Project


class Runner(Project):
    """A workspace whose commands name everything by its absolute path, as CMake's do."""

    def __init__(self, folder, tools):
        super().__init__(folder / "firmware")
        self.tools, self.log = tools, tools / "log"

    def configure(self, *flags):
        files = [str(self.folder / "main.c"), str(self.folder.parent / "rtos/task.c")]
        folders = [f"-I{self.folder}/early", f"-I{self.folder}/late", f"-fmacro-prefix-map={self.folder}/none=."]
        self.write(
            "late/generated.h", f'/*\n * Made from {self.folder}/board.\n */\n#include "{self.folder}/late/none.h"\n'
        )
        self.database(*files, compiler=[str(self.tools / "cc")], flags=["--specs=nano.specs", *folders, *flags])
        time.sleep(0.02)

    def outcome(self):
        """The snapshot, and the sources that the compiler was run on."""
        self.log.write_text("")
        return self.snapshot(), {name for name in ("main.c", "task.c") if name in self.log.read_text()}

    def restored_at(self, folder):
        """The old copy stays, so that a path into it still leads somewhere."""
        shutil.copytree(self.folder.parent, folder, copy_function=shutil.copy)
        shutil.copy(self.tools / "cc", self.tools / "new")
        (self.tools / "new").replace(self.tools / "cc")
        return Runner(folder, self.tools)

    def without_cache(self):
        shutil.rmtree(self.folder / "build/.memcontract")
        return self.outcome()[0]


@pytest.fixture
def base(tmp_path, tmp_path_factory):
    tools = Project(tmp_path_factory.mktemp("tools"))
    tools.write("cc", f'#!/bin/sh\necho "$@" >>"${{0%/*}}/log"\nexec {" ".join(M4)} "$@"').chmod(0o755)
    runner = Runner(tmp_path / "one", tools.folder)
    runner.write("late/count.h", "#define COUNT 1\n")
    runner.write("late/none.h", "")
    asserts = "#include <assert.h>\n#include <stdlib.h>\nvoid holds(int x) { assert(x); }\n"
    runner.write("main.c", asserts + '#include "generated.h"\n#include "count.h"\n' + allocated("t", "char c[COUNT];"))
    runner.write("../rtos/task.c", asserts + allocated("task", "int a;"))
    runner.configure()
    return runner


def test_only_the_edited_file_is_read_again(base, tmp_path):
    before, compiled = base.outcome()
    assert compiled == {"main.c", "task.c"}
    fresh = base.restored_at(tmp_path / "another/deeper")
    fresh.configure()
    assert fresh.outcome() == (before, set())

    edited = base.restored_at(tmp_path / "third")
    edited.write("late/count.h", "#define COUNT 2\n")
    edited.configure()
    after, compiled = edited.outcome()
    assert compiled == {"main.c"} and after == edited.without_cache() != before


def sized_by_its_path(base):
    base.write("late/count.h", "#define LENGTH(text) sizeof(text)\n#define COUNT LENGTH(__FILE__)\n")
    yield []
    yield []


def sized_by_its_path_beside_a_line_number(base):
    base.write(
        "late/count.h",
        "#define FIRST(text, line) __builtin_choose_expr(1, sizeof text, line)\n#define COUNT FIRST(__FILE__, 1)\n",
    )
    yield []
    yield []


def included_by_an_absolute_path(base):
    base.write("late/count.h", f'#include "{base.write("real.h", "#define COUNT 1")}"\n')
    yield []
    base.write("real.h", "#define COUNT 2")
    yield []


def included_through_a_macro(base):
    base.write("late/count.h", "#include REAL\n")
    flags = [f'-DREAL="{base.write("real.h", "#define COUNT 1")}"']
    yield flags
    base.write("real.h", "#define COUNT 2")
    yield flags


def included_from_the_old_copy(base):
    base.write("late/count.h", "#include <real.h>\n")
    flags = [f"-I{base.write('sdk/real.h', '#define COUNT 1').parent}"]
    yield flags
    base.write("sdk/real.h", "#define COUNT 2")
    yield flags


def hidden_by_a_new_header(base):
    fresh = yield []
    fresh.write("early/count.h", "#define COUNT 2\n")
    yield []


def changed_beside_the_project(base):
    fresh = yield []
    fresh.write("../rtos/task.c", "#include <stdlib.h>\n" + allocated("task", "int a, b;"))
    yield []


def compiled_by_another_compiler(base):
    yield []
    compiler = base.tools / "cc"
    compiler.write_text(compiler.read_text().replace("-mthumb", "-mthumb -mstructure-size-boundary=32 -w"))
    yield []


@pytest.mark.parametrize(
    "difference",
    [
        sized_by_its_path,
        sized_by_its_path_beside_a_line_number,
        included_by_an_absolute_path,
        included_through_a_macro,
        included_from_the_old_copy,
        hidden_by_a_new_header,
        changed_beside_the_project,
        compiled_by_another_compiler,
    ],
)
def test_what_differs_in_the_new_place_is_seen(base, tmp_path, difference):
    steps = difference(base)
    base.configure(*next(steps))
    before = base.outcome()[0]
    fresh = base.restored_at(tmp_path / "another")
    fresh.configure(*steps.send(fresh))
    assert fresh.outcome()[0] == fresh.without_cache() != before
