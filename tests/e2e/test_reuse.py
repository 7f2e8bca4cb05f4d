"""A change to flags or headers reads again only the files whose code it changes, and no result is stale."""

import re
import shlex
import shutil
import signal
import subprocess
import time

import pytest
from project import M4, PROGRAM, Project

HEADER = """
/* Shared by all. */
#ifndef SHARED_H
#define SHARED_H
#define SPARE 1
#define OF_USER 8
void *malloc(unsigned);
struct item {
  int count;
  char name[3];
};
static inline void *items_new(int count) {
  for (int i = 1; i < count; ++i) malloc(i);
  return malloc(count * sizeof(struct item));
}
#endif
"""
ANY_COMPILER = "memcontract-sca|cc1|cc1plus"
MAKES = "void *make_{name}(void) {{ items_new(2); return malloc(sizeof(struct item) + ({size})); }}\n"


class Firmware(Project):
    """Three files include one header. Tests change how user.c depends on it, or on the flags."""

    def __init__(self, folder, ending=".c"):
        super().__init__(folder)
        self.ending = ending
        self.names = ["bystander", "other", "user"]
        self.write("shared.h", HEADER)
        self.write("../tools/calls", "")
        for name in self.names:
            self.source(name)
        self.write("memcontract.yaml", "version: 1\ntargets: {watch: {build: build}}\nallocators: {malloc: {size: 1}}")
        self.configure()

    def source(self, name="user", size="1", before=""):
        self.write(name + self.ending, f'#include "shared.h"\n{before}\n' + MAKES.format(name=name, size=size))

    def configure(self, *flags, compiler=M4):
        self.database(*(name + self.ending for name in self.names), flags=flags, compiler=compiler)

    def replace(self, old, new, name="shared.h"):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new, 1))

    def measure_all(self):
        """The snapshot, and the frozen code with its lines."""
        time.sleep(0.02)  # a file stamped in the clock tick in which a run starts is not trusted
        frozen = subprocess.run([PROGRAM, "baseline", "--force", "1.0"], cwd=self.folder, capture_output=True)
        snapshot = subprocess.run([PROGRAM, "snapshot"], cwd=self.folder, capture_output=True)
        files = [path.read_bytes() for path in sorted(self.folder.glob("baselines/1.0/*"))]
        shutil.rmtree(self.folder / "baselines", ignore_errors=True)
        return frozen.returncode, snapshot.stdout, files

    def read_again(self, by="memcontract-sca"):
        """The sources that clang opens now. The result must be that of a run without the cache."""
        time.sleep(0.02)
        log = self.folder.parent / "tools/calls"
        trace = ["strace", "-f", "--seccomp-bpf", "-Y", "-e", "trace=openat", "-o", log]
        subprocess.run([*trace, PROGRAM, "snapshot"], cwd=self.folder, capture_output=True)
        cached = self.measure_all()
        shutil.rmtree(self.folder / "build/.memcontract")
        assert cached == self.measure_all()
        opened = re.findall(rf"<(?:{by})> .*?(\w+)\.c(?:pp)?\"", log.read_text())
        return sorted(set(opened) & set(self.names))


@pytest.fixture
def firmware(tmp_path):
    return Firmware(tmp_path / "firmware")


ONLY_GCC = "#ifdef __has_builtin\n#if __has_builtin(__builtin_has_attribute)\n{}\n#endif\n#endif"
USES = {
    "value": ("", "OPTION_2"),
    "through a macro": ("#define INNER OPTION_2\n#define OUTER INNER", "OUTER"),
    "pasted": ("#define JOIN(a, b, c) a##b##c", "JOIN(OPT, ION_, 2)"),
    "pasted in a macro's name": ("#define GET_SIZE OPTION_2\n#define GET(what) GET_##what", "GET(SIZE)"),
    "continued": ("", "OPT\\\nION_2"),
    "after a raw string": ('const char *text = R"(\n/*)"; enum { N = OPTION_2 }; /**/', "N"),
    "in a pragma": ('_Pragma("pack(OPTION_2)") struct packed { char c; int i; };', "sizeof(struct packed)"),
}


@pytest.mark.parametrize("use", USES)
def test_a_changed_flag_reads_only_the_file_that_uses_it(tmp_path, use):
    firmware = Firmware(tmp_path / "firmware", ".cpp" if "raw" in use else ".c")
    firmware.source(before=USES[use][0], size=USES[use][1])
    firmware.configure("-DOPTION_2=1")
    firmware.measure_all()
    firmware.configure("-DOPTION_2=2")
    assert firmware.read_again(by=ANY_COMPILER) == ["user"]


def test_a_flag_that_comes_and_goes(firmware):
    firmware.source(before="#ifdef OPTION\nstruct extra { int i; };\n#endif")
    firmware.measure_all()
    for flags in [["-UOPTION", "-DOPTION"], ["-DOPTION", "-UOPTION"]]:
        firmware.configure(*flags)
        assert firmware.read_again() == ["user"]


def test_a_flag_that_only_the_compilers_branch_tests(tmp_path):
    firmware = Firmware(tmp_path / "firmware", ".cpp")
    more = ONLY_GCC.format("#if JOIN(OPT, ION)\nchar more[8];\n#endif")
    firmware.source(before=f"#define JOIN(a, b) a##b\nstruct own {{ char c;\n{more}\n}};", size="sizeof(own)")
    before = firmware.measure_all()
    firmware.configure("-DOPTION")
    assert firmware.read_again() == ["user"]
    assert firmware.measure_all() != before


EVERY_FILE = ["bystander", "other", "user"]
HEADER_EDITS = {
    "comment": ("Shared by all.", "For everyone.", []),
    "lines above": ("Shared by all.", "Shared\nby\nall.", []),
    "lines in a struct": ("  char name", "  // Short.\n\n  char name", []),
    "lines in a function": ("  return malloc", "  // The items.\n  return malloc", []),
    "unused macro": ("SPARE 1", "SPARE 2\n#define NEW(x, ...) f(#x, __VA_ARGS__)", []),
    "macro gone": ("#define SPARE 1\n", "", []),
    "used macro": ("OF_USER 8", "OF_USER 9", ["user"]),
    "macro inside a function": ("  return malloc", "#define LOCAL 1\n  return malloc", EVERY_FILE),
    "macro that renames": ("#define SPARE 1", "#define count amount", EVERY_FILE),
    "malformed macro": ("SPARE 1", "SPARE(x) #y", EVERY_FILE),
    "comment that swallows a line": ("  int count;", "  int count; // \\", EVERY_FILE),
    "field": ("name[3]", "name[5]", EVERY_FILE),
}


@pytest.mark.parametrize("edit", HEADER_EDITS)
def test_a_changed_header_reads_only_the_files_whose_code_it_changes(firmware, edit):
    old, new, expected = HEADER_EDITS[edit]
    firmware.source(size="OF_USER")
    firmware.measure_all()
    firmware.replace(old, new)
    assert firmware.read_again(by=ANY_COMPILER) == expected


PROTOTYPES = {
    "unused": ("int item_count(const struct item *item, int from);", "", []),
    "called": ("char later(void);", "void *call(void) { return malloc(later()); }", ["user"]),
    "of an unknown type": ("void later(unknown *item);", "", EVERY_FILE),
    "with a macro in it": ("void later(int SPARE);", "", EVERY_FILE),
    "declared in another way": ("void later(int count);", "void first(void);\nint later(int count);", ["user"]),
}


@pytest.mark.parametrize("case", PROTOTYPES)
def test_a_new_prototype_reads_only_the_files_that_name_it(firmware, case):
    prototype, use, expected = PROTOTYPES[case]
    firmware.replace("static inline", "void item_free(struct item *item);\nstatic inline")
    firmware.source(before=use)
    firmware.measure_all()
    firmware.replace("static inline", prototype + "\nstatic inline")
    assert firmware.read_again(by=ANY_COMPILER) == expected


MEMBERS = {
    "method": ("struct own {\n  void first();\n@  int i;\n};", "  void later(int count);\n", []),
    "virtual by a macro": (
        "#define VIRTUAL virtual int\nstruct own {\n  VIRTUAL first();\n@};",
        "  VIRTUAL later();\n",
        ["user"],
    ),
    "object": (
        "enum { w = 2, h = 3, d = 4 };\nstruct own { own(int); };\nown f();\nown a(w * h);\n@",
        "own b(w * d);\n",
        ["user"],
    ),
}


@pytest.mark.parametrize("case", MEMBERS)
def test_what_looks_like_a_prototype_in_cxx(tmp_path, case):
    header, line, expected = MEMBERS[case]
    firmware = Firmware(tmp_path / "firmware", ".cpp")
    firmware.write("own.h", header.replace("@", ""))
    firmware.source(before='#include "own.h"', size="sizeof(own)")
    firmware.measure_all()
    firmware.write("own.h", header.replace("@", line))
    assert firmware.read_again() == expected


def test_a_macro_that_moves_past_its_use(firmware):
    firmware.write("own.h", "#define WIDE\n#ifdef WIDE\nstruct own { int i; };\n#endif\n")
    firmware.source(before='#include "own.h"')
    firmware.measure_all()
    firmware.write("own.h", "\n#ifdef WIDE\nstruct own { int i; };\n#endif\n#define WIDE\n")
    assert firmware.read_again() == ["user"]


NUMBERED = {
    "__LINE__": (".c", "#define HERE __LINE__\nenum { N = HERE };", '#include "own.h"', "N"),
    "builtin": (".c", "enum { N = __builtin_LINE() };", '#include "own.h"', "N"),
    "members": (".c", "int member;", 'struct own {\n#include "own.h"\n};', "sizeof(struct own)"),
    "statements": (".c", "malloc(4);", 'void own(void) {\n#include "own.h"\n}', "1"),
    "initialiser": (".cpp", "struct own { void *p = malloc(4); own(); };", '#include "own.h"\nown::own() {}', "1"),
    "the compiler's __LINE__": (".cpp", ONLY_GCC.format("struct own { char c[__LINE__]; };"), '#include "own.h"', "1"),
}


@pytest.mark.parametrize("case", NUMBERED)
def test_lines_that_cannot_just_be_moved(tmp_path, case):
    ending, header, before, size = NUMBERED[case]
    firmware = Firmware(tmp_path / "firmware", ending)
    firmware.write("own.h", header)
    firmware.source(before="struct of_user { int i; };\n" + before, size=size)
    firmware.measure_all()
    firmware.write("own.h", "// One more line.\n" + header)
    assert firmware.read_again(by=ANY_COMPILER) == ["user"]


def test_a_comment_in_a_source_moves_its_sites(firmware):
    firmware.measure_all()
    firmware.replace("#include", "// A licence.\n#include", "user.c")
    assert firmware.read_again() == []
    assert {site["line"] for site in firmware.json("snapshot")["allocations"] if site["file"] == "user.c"} == {4}


def pause_at_first_layouts(firmware, action):
    """The compiler does this once, when clang has read every file."""
    done = firmware.folder.parent / "tools/paused"
    firmware.write(
        "../tools/cc",
        f"""
        #!/bin/sh
        case "$*" in *-gdwarf*) [ -e {done} ] || {{ touch {done}; {action}; }};; esac
        exec {shlex.join(M4)} "$@"
        """,
    ).chmod(0o755)
    firmware.configure('-DPASSWORD="hunter2-hunter2"', compiler=[str(firmware.folder.parent / "tools/cc")])
    time.sleep(0.02)


def has_every_source(index):
    return index.exists() and all(f"/{name}.c".encode() in index.read_bytes() for name in EVERY_FILE)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_finished_files_are_kept_when_a_run_is_interrupted(firmware, number):
    firmware.write("shared.h", "#define items_new(count)\nvoid *malloc(unsigned);\nstruct item { int count; };")
    firmware.source("other", before="const char *password = PASSWORD;")
    pause_at_first_layouts(firmware, "sleep 30")
    cache = firmware.folder / "build/.memcontract"
    with subprocess.Popen([PROGRAM, "snapshot"], cwd=firmware.folder, stdout=subprocess.DEVNULL) as run:
        while run.poll() is None and not has_every_source(cache / "cache"):
            time.sleep(0.05)
        run.send_signal(number)
    assert run.returncode == -number
    assert not any(b"hunter2" in path.read_bytes() for path in cache.iterdir())
    assert firmware.read_again() == []


def test_the_rest_is_kept_when_a_source_is_saved_during_the_first_run(firmware):
    firmware.write("../tools/user.c", '#include "shared.h"\n' + MAKES.format(name="user", size=99))
    pause_at_first_layouts(firmware, "cp ../tools/user.c saved && mv saved user.c")
    firmware.run("snapshot")
    assert firmware.read_again() == ["user"]
