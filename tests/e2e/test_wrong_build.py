"""What is measured is the build that was meant, and all of it: otherwise the check refuses, or is inconclusive."""

import json
import shutil

import pytest
from firmware import allocated
from project import M4, ROOT, Project
from repository import commit, git

INCLUDE = "#include <stdlib.h>\n"
SMALL, LARGE = INCLUDE + allocated("t", "int a;"), INCLUDE + allocated("t", "int a, b;")
CMAKE_SETTINGS = [
    f"-DCMAKE_C_COMPILER={M4[0]}",
    "-DCMAKE_SYSTEM_NAME=Generic",
    "-DCMAKE_C_COMPILER_FORCED=1",
    "-DCMAKE_EXPORT_COMPILE_COMMANDS=1",
]


@pytest.fixture(autouse=True)
def private_caches(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("caches")))


def contract(project, target="build: build", rest=""):
    project.write("memcontract.yaml", f"version: 1\ntargets:\n  watch: {{{target}}}\n{rest}\n")


def cmake(project, text, generator="Ninja", source="."):
    project.write(f"{source}/CMakeLists.txt", f"cmake_minimum_required(VERSION 3.20)\nproject(p C)\n{text}\n")
    project.tool("cmake", "-S", source, "-B", "build", "-G", generator, *CMAKE_SETTINGS)


def errors(project, *arguments):
    found = project.json("check", *arguments, code=1)["findings"]
    return sorted(f"{f['rule']} {f['subject']}" for f in found if f["severity"] == "error")


@pytest.mark.parametrize("contract_folder", [".", "memory"])
def test_a_copied_cmake_project_is_refused_until_it_is_configured(tmp_path, contract_folder):
    original, copy = Project(tmp_path / "original"), Project(tmp_path / "elsewhere/copy")
    original.write("src/a.c", SMALL)
    cmake(original, "add_library(fw OBJECT src/a.c)")
    contract(Project(original.folder / contract_folder), f"build: {'build' if contract_folder == '.' else '../build'}")
    choice = ["-c", f"{contract_folder}/memcontract.yaml"]
    original.run("baseline", "1.0", *choice)
    shutil.copytree(original.folder, copy.folder)
    copy.write("src/a.c", LARGE)
    assert f"another copy of the project, in {original.folder};" in copy.run("check", *choice, code=2).stderr
    shutil.rmtree(copy.folder / "build")
    cmake(copy, "add_library(fw OBJECT src/a.c)")
    assert errors(copy, *choice) == ["type-grew t"]


def test_a_copy_that_shares_the_originals_build_folder_is_refused(tmp_path):
    original, copy = Project(tmp_path / "original"), Project(tmp_path / "copy")
    original.write("a.c", SMALL)
    original.database("a.c", build="../build")
    contract(original, "build: ../build")
    shutil.copytree(original.folder, copy.folder)
    assert "another copy" in copy.run("snapshot", code=2).stderr


def test_a_sibling_project_may_lend_a_file_of_the_same_name(tmp_path):
    watch, band = Project(tmp_path / "watch"), Project(tmp_path / "band")
    for board in (watch, band):
        board.write("main.c", "int main;")
        board.write("heap.c", SMALL)
        board.database("main.c", "../band/heap.c")
        contract(board)
    watch.run("snapshot")


def test_a_file_that_bear_did_not_see_compiled_is_missed(project):
    project.write("a.c", SMALL)
    project.write("b.c", "int b;")
    project.write("Makefile", f"all: a.o b.o\n%.o: %.c\n\t{M4[0]} -c $<")
    contract(project, "build: .")
    project.tool("bear", "--", "make")
    project.run("baseline", "1.0")
    project.write("b.c", "int b, c;")
    project.tool("bear", "--", "make", "-W", "b.c")
    project.write("a.c", LARGE)
    assert "a.c: inconclusive: release 1.0 compiled" in project.run("check", code=3).stdout

    baseline = project.folder / "baselines/1.0/watch.json"
    snapshot = project.json("snapshot", "--release", "1.0")
    del snapshot["coverage"]["files"]
    baseline.write_text(json.dumps(json.loads(baseline.read_text()) | {"version": 1, "snapshot": snapshot}))
    assert "a.c: inconclusive" in project.run("check", code=3).stdout

    project.write("b.c", '#include "a.c"')
    assert errors(project) == ["type-grew t"]
    project.write("b.c", SMALL)
    contract(project, "build: .", "exclude: [a.c]")
    project.run("check")
    contract(project, "build: .")
    (project.folder / "a.c").unlink()
    project.run("check")


def test_a_file_may_leave_a_database_that_cmake_writes(project):
    project.write("heap_4.c", SMALL)
    project.write("heap_5.c", SMALL)
    contract(project)
    cmake(project, "add_library(fw OBJECT heap_4.c)")
    project.run("baseline", "1.0")
    cmake(project, "add_library(fw OBJECT heap_5.c)")
    project.run("check")


def test_a_named_build_is_measured_or_refused(project):
    for name, text in {"a": SMALL, "b": "int b;", "new/a": LARGE, "other": LARGE}.items():
        project.tool(
            *M4, "-g", "-fno-eliminate-unused-debug-types", "-c", project.write(f"{name}.c", text), "-o", f"{name}.o"
        )
    project.database("a.c")
    contract(project, "elf: [a.o, b.o]", "types: {t: {}}")
    project.run("baseline", "1.0")
    assert "nowhere" in project.run("check", "--elf", "missing.o", "-p", "nowhere", code=2).stderr
    assert "missing.o" in project.run("check", "--elf", "missing.o", code=2).stderr
    for unused in (["--elf", "other.o"], ["--elf", "new/a.o", "other.o"], ["-p", "build"]):
        assert "would not be measured" in project.run("check", *unused, code=2).stderr
    assert errors(project, "--elf", "new/a.o", "-p", "build") == ["type-grew t"]
    contract(project, "elf: a.o", "types: {t: {}}")
    assert errors(project, "--elf", "other.o", "b.o") == ["type-grew t"]


def programs(project, **lengths):
    """Builds shared.c once for each program, with its own LENGTH."""
    project.database(*[("shared.c", [f"-DLENGTH={n}", "-o", f"build/{name}/shared.o"]) for name, n in lengths.items()])


@pytest.mark.parametrize(
    "source, error",
    [
        (allocated("t", "char bytes[LENGTH];"), "type-grew t"),
        ("struct t { char bytes[LENGTH]; };", "type-grew t"),
        ("struct t { int a; }; void *f(void) { return malloc(LENGTH); }", "allocation-grew f"),
    ],
    ids=["allocated", "named", "bytes"],
)
def test_each_program_is_held_to_its_own_form_of_a_shared_source(project, source, error):
    project.write("shared.c", INCLUDE + source)
    contract(project, rest="types: {t: {}}")
    programs(project, boot=16, app=4)
    project.run("baseline", "1.0")
    programs(project, app=4, boot=12)
    project.run("check")
    programs(project, boot=4, app=16)
    assert errors(project) == [error]


def test_a_program_cannot_grow_into_another_ones_layout(project):
    project.write("shared.c", INCLUDE + allocated("t", "char bytes[LENGTH];"))
    contract(project)
    programs(project, app=4, boot=4, test=16)
    project.run("baseline", "1.0")
    programs(project, app=4, boot=16, test=16)
    assert errors(project) == ["type-grew t"]


def test_outputs_give_each_target_its_own_entries(project):
    project.write("shared.c", INCLUDE + allocated("t", "char bytes[LENGTH];"))
    for name in ("app", "boot"):
        project.write(f"{name}/CMakeLists.txt", f"add_library({name} OBJECT ../shared.c)\nadd_definitions(${{{name}}})")

    def configure(app, boot):
        cmake(
            project,
            f"set(app -DLENGTH={app})\nset(boot -DLENGTH={boot})\nadd_subdirectory(app)\nadd_subdirectory(boot)",
        )

    configure(app=4, boot=16)
    targets = [f"  {name}: {{build: build, outputs: ['{name}/**']}}\n" for name in ("app", "boot")]
    project.write("memcontract.yaml", "version: 1\ntargets:\n" + "".join(targets))
    assert [t["size"] for t in project.json("snapshot", "--target", "app")["types"]] == [4]
    project.run("baseline", "1.0")
    configure(app=16, boot=4)
    assert errors(project, "--target", "app") == ["type-grew t"]
    project.run("check", "--target", "boot")
    contract(project, "build: build, outputs: ['app/**', 'ap/**']")
    said = project.run("snapshot", code=2).stderr
    assert "memcontract.yaml:3" in said and "'ap/**'" in said and "app/CMakeFiles/app.dir/" in said
    contract(project, "elf: fw.elf, outputs: app")
    assert "needs `build`" in project.run("snapshot", code=2).stderr


def configured_fields(debug="", release=""):
    return INCLUDE + allocated("t", f"int a;\n#ifdef NDEBUG\n{release}\n#else\n{debug}\n#endif\n")


def test_of_several_configurations_the_built_one_counts(project):
    project.write("a.c", configured_fields())
    contract(project)
    cmake(project, "add_library(fw a.c)\nadd_compile_definitions($<$<CONFIG:Release>:NDEBUG>)", "Ninja Multi-Config")
    project.tool("cmake", "--build", "build", "--config", "Release")
    project.run("baseline", "1.0")
    project.write("a.c", configured_fields(debug="int canary;"))
    project.run("check")
    project.tool("cmake", "--build", "build", "--config", "Debug")
    assert errors(project) == ["type-grew t"]
    # As memcontract_enforce() says what was just linked.
    project.run("check", "-p", "build", "--elf", "build/Release/libfw.a")
    assert errors(project, "-p", "build", "--elf", "build/Debug/libfw.a") == ["type-grew t"]

    # A release that was frozen with both is compared with both.
    project.run("baseline", "1.0", "--force")
    project.run("check", "-p", "build", "--elf", "build/Debug/libfw.a")
    project.write("a.c", configured_fields(debug="int canary;", release="int b;"))
    assert errors(project, "-p", "build", "--elf", "build/Release/libfw.a") == ["type-grew t"]


def workspace(folder):
    app = Project(folder / "app")
    app.write("../rtos/task.h", "struct task { int id; };")
    source = "const char *where = __FILE__;\nvoid *task_new(void) { return malloc(sizeof(struct task)); }"
    app.write("../rtos/task.c", f'{INCLUDE}#include "task.h"\n{source}')
    app.write("main.c", SMALL)
    app.database("main.c", str(folder / "rtos/task.c"))
    contract(app, rest="apis: {task_new: {}}")
    return app


def test_sources_beside_the_project_give_the_same_baseline_in_every_workspace(tmp_path):
    here, there = workspace(tmp_path / "here"), workspace(tmp_path / "over/there")
    for app in (here, there):
        app.run("baseline", "1.0")
    frozen = [{f.name: f.read_bytes() for f in (app.folder / "baselines/1.0").iterdir()} for app in (here, there)]
    assert frozen[0] == frozen[1] and ".../task.c" in here.json("snapshot", "--release", "1.0")["coverage"]["files"]
    there.write("../rtos/task.h", "struct task { int id, priority; };")
    assert "type-grew task" in errors(there)
    for pattern in ("../rtos", tmp_path / "over/there/rtos"):
        contract(there, rest=f"exclude: ['{pattern}']")
        there.run("check")


def test_types_that_dwarf_gives_no_file(project):
    for size in (4, 8):
        project.tool(*M4, f"-DSIZE={size}", "-c", ROOT / "tests/e2e/no_decl_file.S", "-o", f"{size}.o")
    assert [(t["name"], t["size"]) for t in project.json("snapshot", "--elf", "4.o")["types"]] == [("timer", 4)]
    assert "timer" in project.run("diff", "4.o", "8.o").stdout
    contract(project, "elf: 4.o", "types: {'*': {}}")
    project.run("baseline", "1.0")
    assert errors(project, "--elf", "8.o") == ["type-grew timer"]


def test_the_compilers_own_types_have_no_file_and_stay_out(project):
    project.write("a.c", "struct t { int a; } t;\n__builtin_va_list arguments;")
    project.tool("clang-19", "-g", "-c", "a.c")
    assert [t["name"] for t in project.json("snapshot", "--elf", "a.o")["types"]] == ["t"]


def test_zstd_is_read_or_named(project):
    project.write("a.c", f"struct t {{ int {', '.join(f'field_{i}' for i in range(64))}; }} t;")
    project.tool("gcc", "-g", "-Wa,--compress-debug-sections=zstd", "-c", "a.c")
    said = project.run("snapshot", "--elf", "a.o", code=2).stderr
    assert "compressed with zstd" in said and "objcopy --decompress-debug-sections" in said
    project.tool("objcopy", "--decompress-debug-sections", "a.o")
    assert project.json("snapshot", "--elf", "a.o")["types"][0]["size"] == 256


def with_configure(project, flags=""):
    """A contract whose `configure` writes a database for the folder that it runs in."""
    entry = {"directory": "'$PWD'", "file": "src/a.c", "command": f"{M4[0]} {flags} -c src/a.c"}
    project.write("configure.sh", f"mkdir -p build\necho '{json.dumps([entry])}' >build/compile_commands.json")
    project.write(".gitignore", "build/\n")
    contract(project, "build: build, configure: [sh, configure.sh]")


@pytest.mark.parametrize("flag", ["-I", "-isystem"])
def test_a_tag_is_not_frozen_with_todays_rtos(tmp_path, flag):
    app = Project(tmp_path / "app")
    app.write("../rtos/include/config.h", "#define NAME_LENGTH 8")
    includes = f"{INCLUDE}#include <config.h>\n#include <memcontract/memcontract.h>\n"
    app.write("src/a.c", includes + allocated("t", "char name[NAME_LENGTH];"))
    with_configure(app, f"{flag} {tmp_path}/rtos/include -I{ROOT}/macros/include")
    commit(app, "v1")
    said = app.run("baseline", "1.0", "--git", "v1", code=2).stderr
    assert f"reads {tmp_path}/rtos/include," in said and not (app.folder / "baselines").exists()

    # A `configure` that gets the release's own RTOS puts it beside the checkout.
    with_configure(app, f"{flag} ../rtos/include -I{ROOT}/macros/include")
    script = (app.folder / "configure.sh").read_text()
    app.write("configure.sh", f"cp -r {tmp_path}/rtos ..\n{script}")
    commit(app, "v1")
    app.run("baseline", "1.0", "--git", "v1")


@pytest.mark.parametrize("flags", ["--filter=blob:none", "--filter=tree:0", "--filter=blob:none --depth=1"])
def test_a_partial_clone_freezes_the_whole_tree(tmp_path, monkeypatch, flags):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    origin, clone = Project(tmp_path / "origin"), Project(tmp_path / "clone")
    with_configure(origin)
    origin.write("src/a.c", '#if __has_include("t.h")\n#include "t.h"\n#endif')
    origin.write("src/t.h", SMALL)
    commit(origin, "v1")
    origin.write("src/t.h", LARGE)
    commit(origin)
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(origin, "clone", "-q", *flags.split(), origin.folder.as_uri(), clone.folder)
    if "depth" in flags:
        git(clone, "fetch", "-q", "--depth=1", "origin", "tag", "v1")
    origin.folder.rename(tmp_path / "away")
    assert "partial" in clone.run("baseline", "1.0", "--git", "v1", code=2).stderr
    (tmp_path / "away").rename(origin.folder)
    assert "1 of 1 type covered" in clone.run("baseline", "1.0", "--git", "v1").stdout


def test_baselines_in_git_lfs(project):
    with_configure(project)
    project.write("src/a.c", SMALL)
    project.tool("sh", "configure.sh")
    commit(project)
    git(project, "lfs", "install", "--local")
    git(project, "lfs", "track", "baselines/**")
    project.run("baseline", "1.0")
    commit(project, "base")
    assert project.json("check", "--against", "base")["findings"] == []
    project.write("src/a.c", LARGE)
    project.run("baseline", "1.0", "--force")
    assert errors(project, "--against", "base") == ["contract-loosened 1.0", "type-grew t"]
    project.write("baselines/1.0/watch.json", git(project, "show", "base:baselines/1.0/watch.json"))
    assert "`git lfs pull`" in project.run("check", code=2).stderr
