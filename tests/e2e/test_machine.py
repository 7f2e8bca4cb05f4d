"""The machine that runs stored code, against GCC's build of the same code under QEMU."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from board import run_on_qemu
from project import M4, MACROS, ROOT, Project

SOURCES = ROOT / "tests/device/machine"
DUKTAPE = ["-isystem", "/usr/share/duktape"]
MAIN = 'void program(const char*); int main(void) { program(""); return 0; }'


def as_engine(project, *files, **options):
    """A firmware in which a script calls program()."""
    shutil.copy(SOURCES / "program_driver.c", project.folder)
    project.write("empty.c", "int unused;")
    project.database(*files, "empty.c", **options)
    project.write("memcontract.yaml", "version: 1\ntargets: {t: {build: build}}\nengine: {driver: program_driver.c}")


def run_on_machine(project, script="", code=0):
    project.write("script", script)
    return project.json("run", "script", code=code)


# Csmith prints a checksum after each variable. Here each one is a request too.
TAKE = """
    #include <stdarg.h>
    #include <stdio.h>
    #include <stdlib.h>
    static unsigned requests, requested, live, peak, sizes[8];
    static void* blocks[8];
    int take(const char* format, ...) {
      char text[200];
      va_list list;
      va_start(list, format);
      vsnprintf(text, sizeof text, format, list);
      va_end(list);
      unsigned hash = 0;
      for (const char* c = text; *c; c++) hash = hash * 31 + *c;
      const unsigned slot = hash %% 8, size = hash %% 1021 + 1;
      blocks[slot] = realloc(blocks[slot], size);
      requests++, requested += size, live += size - sizes[slot], sizes[slot] = size;
      if (live > peak) peak = live;
      return 0;
    }
    void program(const char* script) {
      char* verbose[] = {"", "1"};
      %s
      printf("%%u %%u %%u", requests, requested, peak);
    }
"""
ENDLESS_SEEDS = {20, 22}


@pytest.mark.parametrize("first", [1, 13, 25])
def test_random_programs_allocate_as_under_qemu(project, first):
    seeds = sorted(set(range(first, first + 12)) - ENDLESS_SEEDS)
    for seed in seeds:
        text = project.tool("csmith", "--seed", seed).replace("int main (", f"int main{seed} (")
        project.write(
            f"random{seed}.c", "#include <stdio.h>\nint take(const char*, ...);\n#define printf take\n" + text
        )
    project.write("take.c", TAKE % "".join(f"int main{seed}(int, char**); main{seed}(2, verbose);" for seed in seeds))
    project.write("main.c", MAIN)
    files = [*(f"random{seed}.c" for seed in seeds), "take.c"]
    flags = ["-w", "-I/usr/include/csmith"]
    requests, requested, peak = map(int, run_on_qemu(project, *flags, *files, "main.c").split())
    as_engine(project, *files, flags=flags)
    run = run_on_machine(project)
    # The driver's engine is one block of one byte.
    assert (run["requests"] - 1, run["requested"] - 1, run["peak"] - 1) == (requests, requested, peak)
    assert requests > 1000 and run["met"] == []


@pytest.fixture(scope="module")
def language_output(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("language"))
    project.write("main.c", MAIN)
    return run_on_qemu(project, SOURCES / "language.c", "main.c")


@pytest.mark.parametrize(
    "compiler",
    [
        M4,
        [*M4, "-O2", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"],
        ["arm-none-eabi-gcc", "-mcpu=cortex-m0"],
        ["riscv64-unknown-elf-gcc", "-march=rv32imac", "-mabi=ilp32", "-isystem", "/usr/include/newlib"],
        ["gcc", "-m32"],
        ["gcc"],
    ],
    ids=["m4", "m4f", "m0", "rv32", "i386", "x86-64"],
)
def test_the_language_and_its_library(project, language_output, compiler):
    shutil.copy(SOURCES / "language.c", project.folder)
    as_engine(project, "language.c", compiler=compiler)
    run = run_on_machine(project)
    assert (run["output"], run["met"]) == (language_output, [])


def test_exceptions(project):
    shutil.copy(SOURCES / "exceptions.cpp", project.folder)
    project.write("main.c", MAIN)
    project.tool("gcc", "exceptions.cpp", "main.c", "-lstdc++", "-o", "native")
    as_engine(project, "exceptions.cpp")
    run = run_on_machine(project)
    assert run["output"] == project.tool("./native") and run["kept"] == 1 + 3 * 4


HOSTILE = """
    #include <setjmp.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    int no_source(void);
    static jmp_buf stale;
    static int deep(int n) { return deep(n + 1) + 1; }
    static void mark(void) { setjmp(stale); }
    void program(const char* script) {
      char* volatile block = malloc(8);
      volatile size_t huge = 0xf0000000;
      switch (script[0]) {
        case 'w': block[huge] = 1; break;
        case 'm': memset(block, 0, huge); break;
        case 'c': ((void (*)(void))block)(); break;
        case 'f': free(block + 1); break;
        case 'd': deep(0); break;
        case 's': *(volatile char*)__builtin_alloca(huge) = 1; break;
        case 'j': mark(); longjmp(stale, 1);
        case 'a': abort();
        case 'l': for (;;) {}
        case 'h': printf("%d", malloc(huge) == NULL); break;
        case 'n':
          *(volatile int*)0x40000000 = 5;
          __asm__ volatile("wfi");
          printf("%d %d %d", no_source(), fopen("written", "w") == NULL, system("touch written"));
      }
    }
"""


def test_code_that_goes_wrong_ends_its_run_and_reaches_nothing(project):
    project.write("hostile.c", HOSTILE)
    as_engine(project, "hostile.c")
    endings = {"w": "no memory", "m": "no memory", "c": "no function", "f": "no block", "d": "deep", "s": "stack"}
    for script, words in (endings | {"j": "not in progress", "a": "abort"}).items():
        run = run_on_machine(project, script, code=3)
        assert run["outcome"] == "unfinished" and words in run["result"] and "hostile.c:" in run["result"]
    assert run_on_machine(project, "h")["output"] == "1"
    run = run_on_machine(project, "n")
    assert run["output"] == "0 1 0" and not (project.folder / "written").exists()
    assert {"no_source()", "system()", "hardware at 0x40000000", "assembly in program()"} <= set(run["met"])
    project.write("endless", "l")
    with open(project.folder / "memcontract.yaml", "a") as contract:
        contract.write("\nworkloads: {endless: {files: endless, timeout: 1}}")
    assert "does not end" in project.run("check", code=3).stdout


def section_coverage(project):
    """By part of Duktape, the share of its lines that GCC's build for the host runs."""
    sources = [SOURCES / "steady_engine.c", SOURCES / "corpus_runner.c"]
    project.tool("gcc", "-w", "--coverage", *DUKTAPE, *sources, "-lm", "-o", "native")
    project.tool("./native")
    files = json.loads(project.tool("gcov", "--json-format", "--stdout", "native-steady_engine.gcda"))["files"]
    shares = {}
    for part in ("duk_js_compiler", "duk_js_executor", "duk_bi_"):
        counts = [line["count"] for file in files if part in file["file"] for line in file["lines"]]
        shares[part] = sum(count > 0 for count in counts) / len(counts)
    return shares


def test_the_corpus_allocates_as_under_qemu_and_reaches_most_of_duktape(project):
    shutil.copy(SOURCES / "steady_engine.c", project.folder)
    project.database("steady_engine.c", flags=DUKTAPE)
    project.run("init", "-p", "build")
    runs = project.json("run", "--built-in")["scripts"]
    assert len(runs) > 3000 and {run["outcome"] for run in runs} == {"ok", "threw"}
    (project.folder / "scripts").write_bytes(b"".join(run["script"].encode() + b"\0" for run in runs))
    with ThreadPoolExecutor() as pool:
        coverage = pool.submit(section_coverage, project)
        printed = run_on_qemu(project, *DUKTAPE, f"-I{MACROS}", "steady_engine.c", SOURCES / "corpus_runner.c")
    keys = ("requests", "requested", "peak", "kept")
    different = [
        (run["script"], line, own)
        for run, line in zip(runs, printed.splitlines(), strict=True)
        if line != (own := " ".join(map(str, [int(run["outcome"] == "threw"), *(run[key] for key in keys)])))
    ]
    assert different == []
    assert min(coverage.result().values()) >= 0.8, coverage.result()
