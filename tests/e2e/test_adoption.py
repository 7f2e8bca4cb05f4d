"""The ways into a firmware's build: CMake, FetchContent, Make, Meson and the Debian package."""

import json
import re
import shutil
import subprocess

import pytest
from manual import environment_with, shell
from project import PROGRAM, ROOT, Project
from repository import commit

pytestmark = pytest.mark.xdist_group("package")
FAILS = None
TOOLCHAIN = f"--toolchain {ROOT}/examples/watch/board/cortex-m4.cmake"


def edit(project, name, old, new):
    text = (project.folder / name).read_text()
    assert old in text
    project.write(name, text.replace(old, new))


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """The Debian package of the existing build, and a folder with its files."""
    work = Project(tmp_path_factory.mktemp("package"))
    work.tool("cpack", "--config", PROGRAM.parents[1] / "CPackConfig.cmake", "-B", ".")
    (file,) = work.folder.glob("memcontract_*.deb")
    work.tool("dpkg-deb", "-x", file, "root")
    return file, work.folder / "root/usr"


def test_the_package_depends_on_each_library_that_it_loads(package, project):
    file, prefix = package
    depends = {entry.split()[0] for entry in project.tool("dpkg-deb", "-f", file, "Depends").split(",")}
    programs = [path for path in prefix.rglob("*") if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"]
    needed = set(re.findall(r"NEEDED.*\[(.*)\]", project.tool("readelf", "-d", *programs)))
    assert any("z3" in library for library in needed)
    for line in project.tool("dpkg", "-S", *(f"*/{library}" for library in needed)).splitlines():
        if line.split(":")[0] in depends:
            needed.discard(line.rsplit("/", 1)[1])
    assert needed == set()
    version = project.tool("dpkg-deb", "-f", file, "Version")
    assert project.tool(prefix / "bin/memcontract", "--version") == "memcontract " + version
    assert subprocess.run(["grep", "-rlIFw", ROOT, prefix]).returncode == 1


def test_the_quick_start_example_from_the_package(package, project):
    _, prefix = package
    environment = environment_with(prefix)
    shutil.copytree(prefix / "share/memcontract/examples/quickstart", project.folder, dirs_exist_ok=True)
    said = shell(project.folder, "cmake -B build && memcontract baseline 1.0 && cmake --build build", 0, environment)
    assert "pass: the contract holds" in said and str(prefix) in (project.folder / "build/CMakeCache.txt").read_text()
    edit(project, "timer.c", "callback;", "callback; uint32_t period;")
    shell(project.folder, "cmake --build build", environment=environment)
    edit(project, "timer.c", "period;", "period; char name[32];")
    assert "over its budget" in shell(project.folder, "cmake --build build", FAILS, environment)
    assert "'name'" in shell(project.folder, "memcontract check", 1, environment)


GROWS = "struct plain { int a; };\nvoid *make_plain(void) { return malloc(sizeof(struct plain)); }\n"
RECIPES = {
    "make": ("make baseline RELEASE=1.0 CC=arm-none-eabi-gcc AR=arm-none-eabi-ar", "make -j2 CC=arm-none-eabi-gcc"),
    "meson": ("meson setup build --cross-file cross.ini && memcontract baseline 1.0", "ninja -C build"),
}


@pytest.mark.parametrize("system", RECIPES)
def test_the_recipes_with_pkg_config(package, project, system):
    first, build = RECIPES[system]
    environment = environment_with(package[1])
    shutil.copytree(package[1] / "share/memcontract/examples/quickstart", project.folder, dirs_exist_ok=True)
    project.write("timer.c", (project.folder / "timer.c").read_text() + GROWS)
    project.write(
        "cross.ini",
        """
        [binaries]
        c = 'arm-none-eabi-gcc'
        ar = 'arm-none-eabi-ar'
        [host_machine]
        system = 'none'
        cpu_family = 'arm'
        cpu = 'cortex-m4'
        endian = 'little'
        """,
    )
    assert "pass:" in shell(project.folder, f"{first} && {build}", environment=environment)
    snapshot = project.json("snapshot")
    assert snapshot["abi"]["pointer_size"] == 4 and [t["size"] for t in snapshot["types"]] == [32, 4]
    edit(project, "timer.c", "int a;", "int a, b;")
    for _ in range(2):
        assert "'plain' grew" in shell(project.folder, build, FAILS, environment)


def test_the_recorder_compiles_by_pkg_config(package, project):
    flags = "$(pkg-config --cflags memcontract-recorder) $(pkg-config --variable=sources memcontract-recorder)"
    script = f"arm-none-eabi-gcc -mcpu=cortex-m4 -c {flags} && arm-none-eabi-nm *.o"
    assert "T memcontract_start" in shell(project.folder, script, environment=environment_with(package[1]))


def layered_firmware(project, enforce):
    """Each library is linked in another way, and compiles only if it sees the padding."""
    libraries = ["direct", "deep", "aliased", "late", "objects", "whole"]
    project.write("timer.h", "#include <memcontract/memcontract.h>\nMEMCONTRACT_TYPEDEF_STRUCT(timer, int due;);")
    for name in [*libraries, "main", "unit_test"]:
        project.write(f"{name}.c", f'#include "timer.h"\n_Static_assert(sizeof(timer) == 16, "");\nint {name}_value;')
    project.write("unrelated.c", "#ifdef MEMCONTRACT_GENERATED\n#error\n#endif\nint unrelated;")
    project.write("heap.c", "#include <stdlib.h>\n" + GROWS + "int main(void) { return !make_plain(); }")
    project.write(
        "libs/CMakeLists.txt",
        f"""
        foreach(name {" ".join(libraries)})
          add_library(${{name}} $CACHE{{kind_${{name}}}} ../${{name}}.c)
        endforeach()
        add_library(vendor::aliased ALIAS aliased)
        add_library(bundle INTERFACE)
        target_link_libraries(bundle INTERFACE vendor::aliased)
        target_link_libraries(direct PRIVATE deep m)
        target_link_libraries(deep PUBLIC direct $<$<BOOL:1>:bundle>)
        """,
    )
    project.write(
        "CMakeLists.txt",
        f"""
        cmake_minimum_required(VERSION 3.20)
        project(layered C)
        find_package(memcontract 0.1 REQUIRED)
        add_executable(firmware main.c heap.c $<TARGET_OBJECTS:objects>)
        target_compile_options(firmware PRIVATE -g)
        target_link_libraries(firmware PRIVATE direct --specs=nosys.specs)
        {enforce}
        set(kind_objects OBJECT CACHE STRING "")
        add_subdirectory(libs)
        target_link_libraries(firmware PRIVATE late -Wl,--whole-archive whole -Wl,--no-whole-archive)
        add_library(unit_test unit_test.c)
        target_link_libraries(unit_test deep)
        add_library(unrelated unrelated.c)
        """,
    )
    project.write(
        "memcontract.yaml",
        """
        version: 1
        targets:
          watch: {build: build, elf: build/firmware}
          band: {build: elsewhere, types: {timer: 8}}
        types: {timer: {budget: 16, pad: struct}}
        """,
    )


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_one_call_enforces_the_contract_in_a_cross_build(tmp_path, generator):
    project = Project(tmp_path / "my firmware")
    layered_firmware(project, "memcontract_enforce(firmware CONTRACT memcontract.yaml TARGET watch)")
    build = "cmake --build out"  # not the folder that the contract names
    shell(project.folder, f"cmake -B out -G '{generator}' {TOOLCHAIN}")
    assert "has no baseline" in shell(project.folder, build, FAILS)
    shell(project.folder, f"cmake -B out -DMEMCONTRACT_CHECK=OFF && {build}")
    project.run("baseline", "1.0", "--target", "watch", "-p", "out", "--elf", "out/firmware")
    assert "pass:" in shell(project.folder, f"cmake -B out -DMEMCONTRACT_CHECK=ON && touch heap.c && {build}")

    edit(project, "heap.c", "int a;", "int a, b;")
    for command in (build, build, build + " --target firmware"):
        assert "'plain' grew" in shell(project.folder, command, FAILS)
    waiver = "waivers: [{rule: type-grew, subject: plain, up_to: 8, reason: Needed.}]\n"
    edit(project, "memcontract.yaml", "version", waiver + "version")
    shell(project.folder, build)
    project.write("baselines/1.0/watch.json", "{}")
    assert "no baseline" in shell(project.folder, build, FAILS)
    edit(project, "memcontract.yaml", "budget: 16", "budget: 24")
    assert "static assertion failed" in shell(project.folder, build, FAILS)


def test_a_library_cannot_serve_two_budgets(project):
    second = "add_executable(band main.c)\ntarget_link_libraries(band direct)\nmemcontract_enforce(band TARGET band)"
    layered_firmware(project, "memcontract_enforce(firmware TARGET watch)\n" + second)
    assert "other budgets" in " ".join(shell(project.folder, f"cmake -B out {TOOLCHAIN}", FAILS).split())


def test_fetch_content_gives_the_macros_and_recorder_with_no_host_library(project):
    source = Project(project.folder / "source")
    for name in Project(ROOT).tool("git", "ls-files", "-co", "--exclude-standard").splitlines():
        if (ROOT / name).exists():
            (source.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source.folder / name)
    commit(source)
    manual = (ROOT / "docs/reference/builds.md").read_text()
    (recipe,) = re.findall(r"```cmake\n(include\(FetchContent.*?)```", manual, re.S)
    project.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(fetching C)\nadd_library(firmware main.c)\n"
        + recipe.replace("URL", source.folder.as_uri()).replace("REF", "main"),
    )
    project.write("main.c", "#include <memcontract/memcontract.h>\n#include <memcontract/recorder.h>\nint value;")
    shell(project.folder, f"cmake -B build -G Ninja {TOOLCHAIN} && cmake --build build")
    assert "T memcontract_start" in project.tool("arm-none-eabi-nm", "build/libfirmware.a")
    assert not re.search(
        "LIBCLANG|CXX_COMPILER|BUILD_TYPE:STRING=.", (project.folder / "build/CMakeCache.txt").read_text()
    )

    lists = project.folder / "CMakeLists.txt"
    lists.write_text(lists.read_text() + "memcontract_enforce(firmware)\n")
    project.write("memcontract.yaml", "version: 1\ntargets: {watch: {build: build}}\n")
    project.write("main.c", "#include <stdlib.h>\n" + GROWS)
    assert "pass:" in shell(project.folder, "cmake -B build && memcontract baseline 1.0 && cmake --build build")
    edit(project, "main.c", "int a;", "int a, b;")
    assert "'plain' grew" in shell(project.folder, "cmake --build build", FAILS)


def commands(project, *parents):
    text = project.run(*parents, "--help").stdout
    listed = re.search(r"^Subcommands:\n(.*?)\n\n", text, re.M | re.S)
    for name in re.findall(r"^  (\w+)", listed[1], re.M) if listed else []:
        yield (*parents, name)
        yield from commands(project, *parents, name)


def test_every_command_has_an_example_that_parses(project):
    for command in commands(project):
        examples = re.findall(r"^  memcontract (.*)", project.run(*command, "--help").stdout, re.M)
        assert examples and all(example.startswith(" ".join(command)) for example in examples), command
        for example in examples:
            done = subprocess.run([PROGRAM, *example.split()], cwd=project.folder, capture_output=True, text=True)
            assert "Run with --help" not in done.stderr, example


def test_every_rule_is_explained(project):
    rules = project.run("explain", "--help").stdout.split("Rules:")[1].split()
    assert "contract-loosened" in rules
    for rule in rules:
        advice = json.loads(project.run("explain", rule, "--format", "json").stdout)["advice"]
        assert advice and advice in project.run("explain", rule).stdout


@pytest.mark.parametrize(
    "line, expected",
    [
        ("ba", ["baseline"]),
        ("heap rec", ["record"]),
        ("check --ag", ["--against"]),
        ("check --format gi", ["github", "gitlab"]),
        ("check --format = sa", ["sarif"]),
        ("diff --report h", ["html="]),
        ("check --against ma", ["main"]),
        ("explain type-g", ["type-grew"]),
        ("explain -c t", []),
    ],
)
def test_bash_completion(package, project, line, expected):
    commit(project)
    script = f"""
        source '{package[1]}/share/bash-completion/completions/memcontract'
        COMP_WORDS=(memcontract {line}) COMP_CWORD={len(line.split())}
        read -r _ _ _ _ function _ < <(complete -p memcontract)
        $function memcontract "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}" || :
        echo "${{COMPREPLY[@]}}"
        """
    assert shell(project.folder, script).split() == expected
