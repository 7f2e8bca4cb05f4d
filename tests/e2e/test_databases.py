"""Compile databases as build systems write them, unedited."""

import json
import shlex
import shutil

import pytest
from project import M4, type_named

GCC = shlex.join(M4)
SIZED = "struct sized { char bytes[sizeof(TEXT)]; };"
WRITING_FLAGS = ["-save-temps", "-fstack-usage", "-fdump-tree-original", "-gsplit-dwarf", "--coverage", "-flto"]


@pytest.fixture(autouse=True)
def private_caches(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("caches")))
    monkeypatch.setenv("CCACHE_DIR", str(tmp_path_factory.mktemp("ccache")))


def entries(project, *found):
    whole = [{"directory": str(project.folder), "file": "a.c", **entry} for entry in found]
    project.write("build/compile_commands.json", json.dumps(whole))


def sizes(project, build="build"):
    """The size of each type. Measuring may leave nothing behind but the cache."""

    def tree():
        files = (path for path in project.folder.rglob("*") if path.is_file() and path.parent.name != ".memcontract")
        return {path: path.stat().st_mtime_ns for path in files}

    before = tree()
    snapshot = project.json("snapshot", "-p", build)
    assert tree() == before
    return {found["name"]: found["size"] for found in snapshot["types"]}


def write_firmware(project):
    """Its one size needs a precompiled header, a quoted definition and an include folder with a space."""
    project.write("pch/common.h", "#define COPIES 3\nstruct common { short s; };")
    project.write("my include/sized.h", "struct sized { char bytes[COPIES * sizeof(TEXT)]; };")
    project.write("src/a.c", '#include "sized.h"\nint a;')
    project.write("src/start.S", ".text")
    return {"common": 2, "sized": 3 * len("it's a b\0")}


@pytest.mark.parametrize("generator, compiler", [("Ninja", M4[0]), ("Unix Makefiles", M4[0]), ("Ninja", "clang-19")])
def test_cmake(project, generator, compiler):
    expected = write_firmware(project)
    flags = " ".join(WRITING_FLAGS[1:4]) if compiler == M4[0] else "-ftime-trace"
    project.write(
        "CMakeLists.txt",
        f"""
        cmake_minimum_required(VERSION 3.20)
        project(firmware C ASM)
        add_library(firmware OBJECT src/a.c src/start.S)
        target_include_directories(firmware PRIVATE "my include")
        target_compile_definitions(firmware PRIVATE "TEXT=\\"it's a b\\"")
        target_compile_options(firmware PRIVATE -Wall -Werror {flags})
        target_precompile_headers(firmware PRIVATE pch/common.h)
    """,
    )
    settings = {
        "C_COMPILER": compiler,
        "C_COMPILER_LAUNCHER": "ccache",
        "C_COMPILER_WORKS": 1,
        "SYSTEM_NAME": "Generic",
    }
    settings |= {"TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY", "EXPORT_COMPILE_COMMANDS": 1}
    project.tool("cmake", "-B", "build", "-G", generator, *(f"-DCMAKE_{k}={v}" for k, v in settings.items()))
    assert sizes(project) == expected
    project.tool("cmake", "--build", "build")
    project.write("pch/common.h", "#define COPIES 6\nstruct common { short s; };")
    assert sizes(project) == {**expected, "sized": 2 * expected["sized"]}, "the stale precompiled header was used"


@pytest.mark.parametrize("compiler", [M4[0], "clang-19"])
def test_meson(project, compiler):
    expected = write_firmware(project)
    project.write(
        "cross.ini",
        f"""
        [binaries]
        c = ['ccache', '{compiler}']
        ar = 'ar'
        [host_machine]
        system = 'none'
        cpu_family = 'arm'
        cpu = 'cortex-m4'
        endian = 'little'
    """,
    )
    project.write(
        "meson.build",
        r"""
        project('firmware', 'c', default_options: ['werror=true', 'b_staticpic=false'])
        static_library('firmware', 'src/a.c', c_pch: 'pch/common.h',
          include_directories: 'my include', c_args: ['-DTEXT="it\'s a b"'])
    """,
    )
    project.tool("meson", "setup", "--cross-file", "cross.ini", "build")
    assert sizes(project) == expected
    project.tool("ninja", "-C", "build")
    project.write("pch/common.h", "#define COPIES 6\nstruct common { short s; };")
    assert sizes(project) == {**expected, "sized": 2 * expected["sized"]}, "the stale precompiled header was used"


@pytest.mark.parametrize("compiler", [GCC, "clang-19 -fno-integrated-cc1"])
def test_bear(project, compiler):
    expected = write_firmware(project)
    flags = """-include ../pch/common.h -I"../my include" -DTEXT="\\"it's a b\\"" -MMD -MP"""
    project.write("Makefile", f"all:\n\tcd src && {compiler} {flags} -c a.c\n\t{compiler} -c src/start.S")
    project.tool("bear", "--", "make")
    assert sizes(project, ".") == expected
    assert not list(project.folder.rglob(".memcontract")), "the database lies among the sources"


def test_bear_around_a_nested_cmake_leaves_out_its_probes(project):
    project.write("a.c", "struct own { int a; };")
    project.write("lib/b.c", "struct nested { short b; };")
    project.write("lib/CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_library(p b.c)")
    project.tool("bear", "--", "sh", "-c", "gcc -c a.c && cmake -S lib -B out -G Ninja && ninja -C out")
    assert "CMakeCCompilerId.c" in (project.folder / "compile_commands.json").read_text()
    assert project.json("snapshot", "-p", ".")["coverage"]["files"] == ["a.c", "lib/b.c"]


def test_a_recording_of_part_of_a_build_is_said_to_be_one(project):
    for name in ("src/a", "src/b", "lib/c", "boards/other"):
        project.write(f"{name}.c", f"void *malloc(unsigned);\nvoid *{name[-1]}(void) {{ return malloc(4); }}")
    rule = f"obj/%.o: %.c\n\tmkdir -p $(@D)\n\t{GCC} -c $< -o $@"
    project.write("Makefile", f"all: obj/src/a.o obj/src/b.o obj/lib/c.o\n{rule}")
    project.tool("sh", "-c", "make && rm obj/src/a.o && bear -- make")
    said = "the compile database has 1 source, and lacks 2 that the build compiled earlier, such as lib/c.c"
    assert said in project.run("init", "-p", ".").stderr
    assert said in project.run("baseline", "1.0").stderr
    project.tool("sh", "-c", "rm -r obj && bear -- make")
    assert "lacks" not in project.run("baseline", "1.0", "--force").stderr


def test_an_entry_shaped_as_zephyrs(project):
    root = project.folder
    project.write("build/zephyr/include/generated/autoconf.h", "#define CONFIG_NAME_LENGTH 12")
    project.write("zephyr_stdint.h", "#undef __INT_FAST8_TYPE__\n#define __INT_FAST8_TYPE__ signed char")
    project.write("a.c", "#include <stdint.h>\nstruct thread { int_fast8_t name[CONFIG_NAME_LENGTH]; };")
    command = (
        f"ccache {shutil.which(M4[0])} -DKERNEL -D__ZEPHYR__=1 -Izephyr/include/generated -I{root}/soc/. "
        f"-isystem {root}/libc/include -fno-strict-aliasing -Os -imacros {root}/build/zephyr/include/generated/autoconf.h "
        "-fno-printf-return-value -fno-common -g -gdwarf-4 -fdiagnostics-color=always -mcpu=cortex-m4 -mthumb "
        f"-mabi=aapcs -mfp16-format=ieee -mtp=soft --sysroot=/usr/lib/arm-none-eabi -imacros {root}/zephyr_stdint.h "
        "-Wall -Werror=implicit-int -fno-pic -fno-pie -fno-reorder-functions --param=min-pagesize=0 -fno-defer-pop "
        f"-fmacro-prefix-map={root}=CMAKE_SOURCE_DIR -ffunction-sections --specs=nano.specs -ffreestanding -std=c99 "
        f"-o zephyr/CMakeFiles/zephyr.dir/a.c.obj -c {root}/a.c"
    )
    entries(project, {"directory": f"{root}/build", "file": f"{root}/a.c", "command": command})
    assert sizes(project) == {"thread": 12}


def test_a_source_file_below_a_system_folder_is_still_read(project, tmp_path_factory):
    library = tmp_path_factory.mktemp("library")
    (library / "b.c").write_text(
        "#include <stdlib.h>\nstruct b { int n; };\nvoid *f(void) { return malloc(sizeof(struct b)); }"
    )
    entries(project, {"file": f"{library}/b.c", "command": f"{GCC} -isystem {library} -c {library}/b.c"})
    assert [(site["type"], site["fixed"]) for site in project.snapshot()["allocations"]] == [("b", 4)]


def test_an_entry_shaped_as_esp_idfs(project):
    root = project.folder
    project.write("build/config/tls/esp_config.h", "typedef long word;")
    project.write("build/toolchain/cflags", "-mlongcalls\n-fno-builtin-memcpy\n")
    project.write("a.c", "#include MBEDTLS_CONFIG_FILE\nstruct app { word w; char version[sizeof IDF_VER]; };")
    command = (
        r"xtensa-lx106-elf-gcc -DESP_PLATFORM -DIDF_VER=\"v5.1.22\" -DMBEDTLS_CONFIG_FILE=\"tls/esp_config.h\" "
        rf'"-DBOARD=\"Dev Module\"" -Iconfig @"{root}/build/toolchain/cflags" -Wno-frame-address -Werror=all '
        f"-Wno-error=unused-function -Og -fno-shrink-wrap -fmacro-prefix-map={root}=. -fstrict-volatile-bitfields "
        f"-fno-jump-tables -fno-tree-switch-conversion -ggdb -std=gnu17 -o esp-idf/main/a.c.obj -c {root}/a.c"
    )
    entries(project, {"directory": f"{root}/build", "file": f"{root}/a.c", "command": command})
    assert sizes(project) == {"app": 12}


@pytest.mark.parametrize(
    "entry",
    [
        {"command": f"""{GCC} '-DTEXT="a b"' -c a.c"""},
        {"command": rf'{GCC} -D TEXT=\"a\ b\" -c "a.c"'},
        {"arguments": [*M4, '-DTEXT="a b"', "-c", "a.c"], "command": "not used", "output": "a.o", "other": 1},
        {"arguments": [*M4, '-Wp,-DTEXT="a b",-MD,a.d', "-c", "a.c"]},
        {"arguments": [*M4, "--define-macro", 'TEXT="a b"', "-c", "a.c"]},
        {"directory": "..", "command": f"{GCC} @flags/outer -c a.c"},
        {"directory": "../flags", "file": "../a.c", "command": f"{GCC} @inner -c ../a.c"},
        {"command": f"CCACHE_BASEDIR=/x/y /usr/bin/sccache distcc {GCC} @flags/inner -c a.c"},
        {"command": f"cmake -E env A=1 ccache {GCC} @flags/inner -c a.c"},
        {"command": f"sh launch {GCC} @flags/inner -c a.c"},
        {"command": f"env CPATH=flags {GCC} -include text.h -c a.c"},
        {"command": f"{GCC} @flags/inner -MD -MF a.d -MT a.o {' '.join(WRITING_FLAGS)} -aux-info a.x -c a.c -o a.o"},
        {"command": f"{GCC} @flags/inner -Werror -Wlogical-op -fconserve-stack -g1 -fdebug-types-section -c a.c"},
        {"command": "clang-19 -target armv7m-none-eabi -meabi gnu -mthread-model single @flags/inner -c a.c"},
        {"command": "clang-19 -emit-llvm -MJ a.json -ftime-trace -save-temps=obj @flags/inner -c a.c"},
        {"command": "clang-19 -include-pch flags/text.h.pch -c a.c"},
    ],
    ids=lambda entry: " ".join(entry.get("arguments") or [entry["command"]]).replace(GCC, "gcc")[:40],
)
def test_ways_to_write_one_command(project, entry):
    project.write("a.c", SIZED)
    project.write("launch", 'exec "$@"')
    project.write("flags/outer", "-Os\r\n@flags/inner\r\n")
    project.write("flags/inner", """'-DTEXT="a b"'""")
    project.write("flags/text.h", '#define TEXT "a b"')
    entries(project, entry, {"file": "start.S", "command": f"{GCC} -c start.S"})
    assert sizes(project) == {"sized": 4}


def test_a_spec_file_chooses_the_c_library(project):
    source = "#include <reent.h>\nstruct task { struct _reent r; };"
    measured = [project.measure(source, flags=flags) for flags in ([], ["--specs=nano.specs"])]
    assert [type_named(snapshot, "task")["size"] for snapshot in measured] == [1064, 96]


def test_errors_that_the_build_turned_off_stay_off(project):
    source = "int f(void) { struct local { char c; } v = {0}; int *p = v.c; return undeclared(p); }"
    flags = ["-Wno-error=implicit-function-declaration", "-Wno-int-conversion"]
    assert type_named(project.measure(source, compiler=["clang-19"], flags=flags), "local")["size"] == 1


@pytest.mark.parametrize(
    "entry, cause",
    [
        ({"command": f"{GCC} -include generated.h -c a.c"}, "build first"),
        ({"command": f"{GCC} -imacros autoconf.h -c a.c"}, "build first"),
        ({"command": f"{GCC} -c generated.c", "file": "generated.c"}, "build first"),
        ({"command": f"{GCC} @generated.rsp -c a.c"}, "build first"),
        ({"command": f"{GCC} @loop -c a.c"}, "name itself"),
        ({"command": f"{GCC} @marked -c a.c"}, "fshort-enums"),
        ({"command": "clang-19 -include-pch unknown.pch -c a.c"}, "unknown"),
        ({"command": f"{GCC} -mcpu=none -c a.c"}, "none"),
        ({"command": "ccache /opt/gone/gcc -c a.c"}, "/opt/gone/gcc is missing"),
        ({"command": f"{GCC} -c a.c", "directory": "gone", "file": "../../a.c"}, "does not exist"),
        (
            {"directory": "C:/fw/build", "command": r"ccache.exe C:\sdk\bin\gcc.exe -IC:\fw @a.rsp -c C:\fw\a.c"},
            r"C:\sdk\bin\gcc.exe is missing",
        ),
    ],
)
def test_what_cannot_be_run_is_inconclusive(project, entry, cause):
    project.write("a.c", "struct a { int x; };")
    project.write("loop", "@loop")
    project.write("marked", "\ufeff-fshort-enums")
    entries(project, entry)
    (problem,) = project.snapshot(code=3)["problems"]
    assert cause in problem["message"]
