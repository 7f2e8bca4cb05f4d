"""The adapters of picolibc, and of software that no package has, which tests/device/shapes stands in for."""

import re

import pytest
from board import QEMU
from project import M4, ROOT
from recorder import CORE, DEVICE, PICOLIBC, STRICT, STUB, figures_in, for_device, for_host, link_flags, record

SHAPES = DEVICE / "shapes"
FREERTOS = ["-DMEMCONTRACT_FREERTOS", STUB / "adapters/freertos.c", *link_flags("freertos")]
# It turns the default way to hold tasks off, as on a Cortex-M0.
CANNOT_WAIT = "-DMEMCONTRACT_WAIT()=0"


def sites_of(project, program, view="at_end"):
    groups = project.json("heap", "report", "app.trace", "--elf", program)[view]["groups"]
    return {(group.get("function"), group["size"]) for group in groups}


def run_tasks(project, *flags, code=0):
    command = for_device(project, "tasks.c", "-isystem", SHAPES, SHAPES / "freertos_kernel.c", *flags)
    log, report = record(project, [*command, "-icount", "shift=4"], code=code)
    return figures_in(log), report


def test_a_task_that_preempts_the_idle_tasks_flush_loses_nothing(project):
    own, report = run_tasks(project, "-DTRACE_MALLOC")
    assert report["events"] == own["events"] > 12000
    _, report = run_tasks(project, "-DTRACE_MALLOC", CANNOT_WAIT, code=3)
    assert report["dropped_events"] > 1000 and "MEMCONTRACT_HOLD_TASKS" in report["problems"][0]


def test_freertos(project):
    own, report = run_tasks(project, *FREERTOS, CANNOT_WAIT)
    assert (report["events"], own["live"], own["faulty"]) == (own["events"], 64, 0)
    assert sites_of(project, "app.elf") == {("main", 30)}
    own, report = run_tasks(project, *FREERTOS, "-DPAST_THE_HOOKS", code=3)
    assert own["faulty"] and "gets past the hooks" in report["problems"][0]


def test_picolibc(project):
    def build(*wraps):
        board = ["-Wl,--defsym=heap_start=__heap_start,--defsym=heap_end=__heap_end,--defsym=build_id_note=0"]
        sources = [DEVICE / "libc_calls.c", *CORE, STUB / "ports/semihosting.c", STUB / "adapters/picolibc.c"]
        flags = [*STRICT, "-std=gnu99", "-Os", "--crt0=hosted", '-DMODEL="picolibc"']
        project.tool(*M4, *PICOLIBC, *flags, *board, *sources, *wraps, "-o", "app.elf")
        return [*QEMU, "app.elf"]

    [wraps] = link_flags("picolibc")
    log, report = record(project, build(wraps))
    own = figures_in(log)
    assert (report["events"], report["failed_requests"], report["largest_failed"]) == (12, 2, 2000000)
    assert (report["live_peak"], report["live_at_end"]) == (1000 + 12 + 100 + 5000, 1000)
    assert (own["sound"], own["alarms"], own["peak"]) == (1, 1, own["usable"])
    _, report = record(project, build(wraps.replace("--wrap=calloc", "--defsym=__real_calloc=calloc")), code=3)
    assert "gets past the hooks" in report["problems"][0]


def test_the_zephyr_module_records_every_heap(project):
    assert "config MEMCONTRACT_RECORDER\n" in (ROOT / "zephyr/Kconfig").read_text()
    project.write(
        "CMakeLists.txt",
        f"""
        cmake_minimum_required(VERSION 3.20)
        project(app C)
        add_executable(app {DEVICE}/zephyr_app.c {SHAPES}/zephyr_kernel.c {SHAPES}/zephyr_kheap.c)
        target_include_directories(app PRIVATE {SHAPES})
        target_compile_options(app PRIVATE -g -Wall -Wextra -Werror -ffunction-sections -fno-pie)
        target_link_options(app PRIVATE -no-pie -Wl,--gc-sections)
        foreach(command include_directories compile_definitions sources link_libraries)
          cmake_language(EVAL CODE
            "function(zephyr_${{command}})\\n target_${{command}}(app PRIVATE \\${{ARGN}})\\n endfunction()")
        endforeach()
        function(zephyr_linker_sources place file)
          file(READ ${{file}} section)
          string(REGEX REPLACE "SECTION_PROLOGUE.([^,]*),,." "\\\\1 :" section "${{section}}")
          string(REPLACE "GROUP_LINK_IN(ROMABLE_REGION)" "" section "${{section}}")
          file(WRITE ${{CMAKE_BINARY_DIR}}/more.ld "SECTIONS {{ ${{section}} }} INSERT AFTER .interp;")
          target_link_options(app PRIVATE -T${{CMAKE_BINARY_DIR}}/more.ld)
        endfunction()
        set(CONFIG_MEMCONTRACT_RECORDER y)
        add_subdirectory({ROOT}/zephyr memcontract)
        """,
    )
    project.tool("cmake", "-B", "build", "-G", "Ninja")
    project.tool("cmake", "--build", "build")
    _, report = record(project, ["build/app"])
    heaps = [(heap["size"], heap["events"], heap["live_peak"], heap["failed_requests"]) for heap in report["heaps"]]
    assert heaps == [(4096, 401, 9, 1), (4096, 1, 21, 0)]
    assert sites_of(project, "build/app") == {("open_window", 21)}
    assert "before the console" in record(project, ["build/app", "early"], code=3)[1]["problems"][0]


def test_xs(project):
    def run(collect_every, wraps, code=0):
        flags = ["-isystem", SHAPES, SHAPES / "xs_memory.c", STUB / "adapters/xs_adapter.c", *wraps]
        log, report = record(
            project, for_host(project, "xs_app.c", f"-DCOLLECT_EVERY={collect_every}", *flags), code=code
        )
        return figures_in(log), report

    peaks = []
    for collect_every in (0, 1):
        own, report = run(collect_every, link_flags("xs"))
        assert [heap["live_peak"] for heap in report["heaps"]] == [own["slots"], own["chunks"]]
        peaks.append(report["live_peak"])
    assert peaks[0] > 10 * peaks[1]
    unhooked = [f"-Wl,--defsym=__real_{name}={name}" for name in re.findall(r"=(\w+)", "".join(link_flags("xs")))]
    assert "miss events" in run(0, unhooked, code=3)[1]["problems"][0]


def run_ng(project, *flags, code=0):
    engine = ["-isystem", SHAPES / "quickjs-ng", SHAPES / "quickjs-ng/runtime.c"]
    adapter = [STUB / "adapters/quickjs_adapter.c", STUB / "adapters/allocator.c"]
    log, report = record(project, for_host(project, "ng_app.c", *engine, *adapter, *flags), code=code)
    return figures_in(log), report, {group["size"]: group["blocks"] for group in report["at_end"]["groups"]}


def test_quickjs_ng_is_recorded_and_arenas_are_a_fault_unless_accepted(project):
    own, _, blocks = run_ng(project, "-DARENA=0")
    assert blocks[48] == 40 and own == {"alarms": 0, "faulty": 0}
    assert "accept_arenas" in run_ng(project, "-DARENA=4096", code=3)[1]["problems"][0]
    assert run_ng(project, "-DARENA=4096", "-DACCEPT_ARENAS")[2][4096] == 1


def test_a_budget_that_cannot_count_says_so_with_or_without_the_recorder(project):
    own, report, _ = run_ng(project, "-DARENA=0", "-DNO_USABLE_SIZE", code=3)
    assert own == {"alarms": 1, "faulty": 1} and "the budget is blind" in report["problems"][0]
    sources = [SHAPES / "quickjs-ng/runtime.c", STUB / "adapters/quickjs_adapter.c", STUB / "adapters/allocator.c"]
    flags = ["-DMEMCONTRACT_RECORDING=0", "-DARENA=0", "-DNO_USABLE_SIZE", "-isystem", SHAPES / "quickjs-ng"]
    assert figures_in(project.tool(*for_host(project, "ng_app.c", *flags, *sources))) == own


@pytest.mark.parametrize("version", [2, 3])
def test_jerryscripts_adapter_has_a_hook_for_each_flag(project, version):
    flags = [*STRICT, f"-DJERRY_API_MAJOR_VERSION={version}", "-isystem", SHAPES, f"-I{STUB}/include"]
    project.tool(*M4, *flags, "-c", STUB / "adapters/jerryscript_adapter.c", "-o", "adapter.o")
    hooks = re.findall(r"T __wrap_(\w+)", project.tool("arm-none-eabi-nm", "adapter.o"))
    assert sorted(hooks) == sorted(re.findall(r"=(\w+)", "".join(link_flags("jerryscript"))))


@pytest.mark.parametrize("adapter", ["newlib", "picolibc", "freertos", "jerryscript", "xs"])
def test_cmake_links_with_the_flags_that_the_header_gives(adapter):
    options = re.search(rf"target_link_options\(memcontract::{adapter} [^)]*", (STUB / "targets.cmake").read_text())
    assert re.findall(r"--wrap=\w+", options[0]) == re.findall(r"--wrap=\w+", " ".join(link_flags(adapter)))
