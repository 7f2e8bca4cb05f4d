"""After any change, a run with the cache gives what a run without it gives."""

import os
import shlex
import shutil
import subprocess
import time

import pytest
from project import M4, PROGRAM, Project

GCC = shlex.join(M4)
CHECK = ["check", "-c", "all.yaml", "--no-baseline", "--format", "html"]  # which shows every layout


def sized(count):
    return f"#define COUNT {count}\n"


class Build(Project):
    """Two files see one struct. Only b.c varies, and until it does it is never compiled, only read by clang."""

    def __init__(self, folder):
        super().__init__(folder)
        self.cache = folder / "build/.memcontract/cache"
        self.log = self.write("../log/started", "")
        self.write("t.h", "struct t { char c[COUNT]; };")
        self.write("src/a.c", sized(1) + '#include "../t.h"')
        self.second('#include "lib/count.h"')
        self.write("late/lib/count.h", sized(1))
        self.configure()

    def second(self, text):
        self.write("src/b.c", text + '\n#include "../t.h"')

    def either(self, condition, before=""):
        self.second(f"{before}\n#if {condition}\n{sized(2)}#else\n{sized(1)}#endif")

    def compiler(self, name, flags):
        """The build now goes through this wrapper."""
        self.write(name, f'#!/bin/sh\nexec {GCC} {flags} "$@"').chmod(0o755)
        self.configure(compiler=f"./{name}")

    def configure(self, *flags, compiler=GCC):
        self.is_wrapped = compiler.startswith("./")
        self.database("src/a.c", "src/b.c", compiler=compiler.split(), flags=["-Iearly", "-Ilate", *flags])

    def link(self, name, target):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).unlink(missing_ok=True)
        (self.folder / name).symlink_to(target)

    def outcome(self, *arguments):
        done = subprocess.run(
            [PROGRAM, *(arguments or ["snapshot", "-p", "build"])], cwd=self.folder, capture_output=True
        )
        return done.returncode, done.stdout

    def warm(self, *arguments):
        time.sleep(0.02)  # a file stamped in the clock tick in which a run starts is not trusted
        return self.outcome(*arguments)

    def starts_a_compiler(self):
        """A wrapper is always asked what it is, which does not count."""
        self.tool("strace", "-f", "-s", "999", "-e", "execve", "-o", self.log, PROGRAM, "snapshot", "-p", "build")
        started = [line for line in self.log.read_text().splitlines() if "execve(" in line][1:]
        return any("src/" in line or not self.is_wrapped for line in started)

    def without_cache(self, *arguments):
        shutil.rmtree(self.cache.parent)
        return self.outcome(*arguments)


@pytest.fixture
def build(tmp_path):
    return Build(tmp_path / "firmware")


# Each change prepares a build, yields while the cache is filled, and then makes a difference.
def edit_keeping_size_and_time(build):
    header = build.folder / "late/lib/count.h"
    yield
    before = header.stat()
    header.write_text(sized(2))
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))


def shadow_in_a_new_include_folder(build):
    yield
    build.write("early/lib/count.h", sized(2))


def shadow_beside_the_source(build):
    yield
    build.write("src/lib/count.h", sized(2))


def shadow_of_a_system_header(build):
    build.either("defined MINE", "#include <stddef.h>")
    yield
    build.write("early/stddef.h", "#define MINE")


def shadow_by_a_link_that_dangled(build):
    build.link("early/lib/count.h", "../../generated/real.h")
    yield
    build.write("generated/real.h", sized(2))


def shadow_in_a_compilers_folder_that_was_missing(build):
    build.compiler("cc", "-isystem sdk -isystem spare")
    build.write("spare/sdk.h", sized(1))
    build.second("#include <sdk.h>")
    yield
    build.write("sdk/sdk.h", sized(2))


def shadow_removed(build):
    header = build.write("early/lib/count.h", sized(2))
    yield
    header.unlink()


def header_deleted(build):
    yield
    (build.folder / "late/lib/count.h").unlink()


def wish_granted(build):
    build.either("__has_include(<extra/option.h>)")
    yield
    build.write("late/extra/option.h", "")


def wish_by_absolute_path(build):
    build.either(f'__has_include("{build.folder}/far/option.h")')
    yield
    build.write("far/option.h", "")


def wish_withdrawn(build):
    build.either('__has_include \\\n ("option.h")')
    header = build.write("src/option.h", "")
    yield
    header.unlink()


def wish_through_a_macro(build):
    build.either("HAS(<option.h>)", "#define HAS(name) __has_include(name)")
    yield
    build.write("late/option.h", "")


def wish_through_an_alias(build):
    build.either("HAS(<option.h>)", "#define HAS __has_include")
    yield
    build.write("late/option.h", "")


def macros_file(build):
    build.either("OPTION")
    build.write("autoconf.h", "")
    build.configure("-imacros", "autoconf.h")
    yield
    build.write("autoconf.h", "#define OPTION 1")


def header_that_the_compiler_forces(build):
    build.either("OPTION")
    build.write("forced.h", "")
    build.compiler("cc", "-include forced.h")
    yield
    build.write("forced.h", "#define OPTION 1")


def flag(build):
    build.either("OPTION")
    yield
    build.configure("-DOPTION")


def response_file(build):
    build.either("__ARM_SIZEOF_MINIMAL_ENUM == 4")
    build.write("outer", "@inner")
    build.write("inner", "")
    build.configure("@outer")
    yield
    build.write("inner", "-fno-short-enums")


def spec_file(build):
    build.either("OPTION")
    build.write("my.specs", "*cpp:\n+ -DOPTION=0\n")
    build.configure("--specs=my.specs")
    yield
    build.write("my.specs", "*cpp:\n+ -DOPTION=1\n")


def clang_configuration_file(build):
    build.either("OPTION")
    build.write("my.cfg", "")
    build.configure("--config", "./my.cfg", compiler="clang-19")
    yield
    build.write("my.cfg", "-DOPTION")


def wrapper_that_reads_a_settings_file(build):
    build.write("settings", "")
    build.compiler("cc", "$(cat settings)")
    yield
    build.write("settings", "-mstructure-size-boundary=32")


def wrapper_that_reads_the_environment(build):
    build.write("t.h", "struct t { char c[COUNT]; int i; };")
    build.compiler("cc", "$EXTRA_FLAGS")
    yield
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EXTRA_FLAGS", "-fpack-struct")
        yield


def compiled_shim_that_picks_a_compiler(build):
    build.write("t.h", "struct t { long c[COUNT]; };")
    build.write("chosen", M4[0])
    build.write(
        "shim.c",
        """
        #include <stdio.h>
        #include <unistd.h>
        int main(int count, char **words) {
          static char name[99];
          return fscanf(fopen("chosen", "r"), "%98s", words[0] = name) + execvp(name, words);
        }
        """,
    )
    build.tool("gcc", "shim.c", "-o", "cc")
    build.configure(compiler="./cc")
    yield
    build.write("chosen", "gcc")


def spec_file_that_reads_the_environment(build):
    build.either("OPTION")
    build.write("my.specs", "*cpp:\n+ -DOPTION=%:getenv(BOARD_OPTION 0)\n")
    build.configure("--specs=my.specs")
    build.is_wrapped = True
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BOARD_OPTION", "0")
        yield
        patch.setenv("BOARD_OPTION", "1")
        yield


def compiler_replaced(build):
    build.compiler("cc", "")
    yield
    build.compiler("cc", "-mabi=apcs-gnu")


def compiler_link_retargeted(build):
    build.compiler("cc", "")
    build.compiler("other", "-mabi=apcs-gnu")
    build.link("current", "cc")
    build.configure(compiler="./current")
    yield
    build.link("current", "other")


def folder_link_retargeted(build):
    build.write("v1/lib/count.h", sized(1))
    build.write("v2/lib/count.h", sized(2))
    build.link("early", "v1")
    yield
    build.link("early", "v2")


def link_retargeted_to_equal_bytes(build):
    for version in ("v1", "v2"):
        build.write(f"../{version}/lib/count.h", sized(1) + "struct sdk { int i; };")
    build.link("../sdk", "v1")
    build.configure("-iquote", "../sdk")
    yield
    build.link("../sdk", "v2")


def environment(build):
    build.either("__has_include(<option.h>)")
    build.write("far/option.h", "")
    yield
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CPATH", str(build.folder / "far"))
        yield


def witness_no_longer_needed(build):
    """Only the compiler refuses the new b.c, and only the cache remembers that b.c was once compiled."""
    build.write("late/lib/count.h", sized(2))
    yield
    build.second(sized(1) + '__asm__("nonsense");')


CHANGES = [
    edit_keeping_size_and_time,
    shadow_in_a_new_include_folder,
    shadow_beside_the_source,
    shadow_of_a_system_header,
    shadow_by_a_link_that_dangled,
    shadow_in_a_compilers_folder_that_was_missing,
    shadow_removed,
    header_deleted,
    wish_granted,
    wish_by_absolute_path,
    wish_withdrawn,
    wish_through_a_macro,
    wish_through_an_alias,
    macros_file,
    header_that_the_compiler_forces,
    flag,
    response_file,
    spec_file,
    clang_configuration_file,
    wrapper_that_reads_a_settings_file,
    wrapper_that_reads_the_environment,
    compiled_shim_that_picks_a_compiler,
    spec_file_that_reads_the_environment,
    compiler_replaced,
    compiler_link_retargeted,
    folder_link_retargeted,
    link_retargeted_to_equal_bytes,
    environment,
    witness_no_longer_needed,
]


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_seen(build, change):
    build.write("all.yaml", 'version: 1\ntargets: {watch: {build: build}}\ntypes: {"*": {}}\n')
    steps = change(build)
    next(steps)
    before = build.warm()
    assert before[0] == 0 and build.cache.exists()
    can_be_cached = change not in (wish_through_a_macro, wish_through_an_alias)
    assert not can_be_cached or not build.starts_a_compiler()
    checked_before = build.warm(*CHECK)
    assert any(build.cache.parent.glob("cache-result-*")) == (can_be_cached and not build.is_wrapped)
    next(steps, None)
    checked, cached = build.outcome(*CHECK), build.outcome()
    assert cached == build.without_cache() != before
    assert checked == build.outcome(*CHECK) != checked_before
    steps.close()


@pytest.mark.parametrize("action", ["cp v2.h v1.h", "ln -sf ../../v2.h late/lib/count.h", "cp v2.h early/lib/count.h"])
def test_a_change_during_a_run_is_seen_by_the_next(build, action):
    build.write("v1.h", sized(1))
    build.write("v2.h", sized(2))
    build.write("early/lib/other.h", "")
    build.link("late/lib/count.h", "../../v1.h")
    build.compiler("cc", "")
    # Object files are compiled after clang has read every file.
    build.write(
        "cc",
        f'#!/bin/sh\ncase "$*" in *-###*) ;; *" -c "*) [ -s {build.log} ] || {{ {action}; echo >{build.log}; }};; esac\nexec {GCC} "$@"',
    )
    before = build.warm()
    assert build.outcome() == build.without_cache() != before


def test_an_unchanged_run_starts_no_compiler(build):
    build.second('#include <stdlib.h>\n// Uses __has_include(name) nowhere.\n#include "lib/count.h"')
    before = build.warm()
    assert not build.starts_a_compiler()
    (build.folder / "t.h").touch()
    build.write("late/unrelated.h", "")
    build.configure("-Wall", "-g")
    assert build.warm() == before and not build.starts_a_compiler()
    build.write("t.h", "struct t { int c[COUNT]; };")
    assert build.starts_a_compiler()


def test_a_damaged_cache_is_ignored(build):
    expected = build.warm()
    whole = build.cache.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in (0, len(whole) // 2, len(whole) - 1)]
    for damaged in [b"", whole[:5], whole[:-1], whole + b"\0", *flipped]:
        build.cache.write_bytes(damaged)
        assert build.outcome() == expected


def test_runs_at_once(build):
    command = [PROGRAM, "snapshot", "-p", "build"]
    time.sleep(0.02)
    runs = [subprocess.Popen(command, cwd=build.folder, stdout=subprocess.PIPE) for _ in range(4)]
    outputs = {run.communicate()[0] for run in runs}
    assert not build.starts_a_compiler()
    assert outputs == {build.outcome()[1]} == {build.without_cache()[1]}


def test_a_cache_that_cannot_be_written_costs_only_time(build):
    expected = build.warm()
    shutil.rmtree(build.cache.parent)
    build.cache.parent.touch()  # permissions alone would not stop root
    build.cache.parents[1].chmod(0o555)
    assert build.outcome() == expected


def test_a_changed_contract(build):
    check = ["check", "--no-baseline", "--format", "json"]
    build.second(sized(8) + "void *take(unsigned); void *make(void) { return take(12); }")
    start = "version: 1\ntargets: {watch: {build: build}}\n"
    for rest, code in [("types: {t: 8}", 0), ("types: {t: 4}", 1), ("types: {t: 4}\nexclude: [src/b.c]", 0)]:
        build.write("memcontract.yaml", start + rest)
        cached = build.warm(*check)
        assert cached[0] == code and cached == build.without_cache(*check)
    build.write("memcontract.yaml", start)
    assert b'"take"' not in build.warm("snapshot")[1]
    build.write("memcontract.yaml", start + "allocators: {take: {size: 1}}")
    cached = build.outcome("snapshot")
    assert b'"take"' in cached[1] and cached == build.without_cache("snapshot")
