"""The recorder and its ports, on the host and on QEMU's Cortex-M4."""

import re

import pytest
from board import NANO, QEMU
from project import M4, ROOT
from recorder import DEVICE, STRICT, STUB, WRAP, figures_in, for_device, for_host, record, shares

NEWLIB = [STUB / "adapters/newlib.c", *WRAP]


@pytest.mark.parametrize(
    ("build", "flags"),
    [
        (for_host, ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]),
        (for_host, ["-DTEXT=1", "-DMEMCONTRACT_SLOT_SIZE=256", "-DMEMCONTRACT_RING_SIZE=768", "-fsanitize=address"]),
        (for_device, []),
        (for_device, ["-DTEXT=1", "-DBLOCKING=0", "-DDRAIN_EVERY=10"]),
    ],
)
def test_the_report_agrees_with_the_programs_own_accounts(project, build, flags):
    log, report = record(project, build(project, "two_heaps.c", *flags))
    own = figures_in(log)
    assert log.startswith("half way, events 2000 ")
    assert (report["complete"], report["events"], report["lost_events"]) == (True, 2000, 0)
    assert (report["live_peak"], report["high_water"]) == (own["peak"], own["top"])
    assert (report["failed_requests"], report["live_at_end"]) == (own["failed"], own["live"])
    assert shares(report["at_peak"]["by_type"])["timer"]["bytes"] == own["timers"]
    for view in ("by_type", "by_site", "by_size", "groups"):
        assert sum(share["bytes"] for share in report["at_peak"][view]) == own["peak"]
    assert [heap["name"] for heap in report["heaps"]] == ["app", "kernel"]
    assert [(s["name"], s["events"]) for s in report["scenarios"]] == [("all", 2000), ("second half", 1000)]
    assert report["scenarios"][0]["live_peak"] == own["peak"] == max(point["peak"] for point in report["timeline"])
    assert 64 <= len(report["timeline"]) <= 128
    # The clock gains 20 microseconds a record, and wraps.
    assert 2000 * 20_000 < report["timeline"][-1]["time_ns"] < 3000 * 20_000


def test_a_full_ring_drops_and_counts(project):
    _, report = record(project, for_host(project, "two_heaps.c", "-DBLOCKING=0", "-DDRAIN_EVERY=100"), code=3)
    assert not report["complete"] and report["lost_events"] == report["dropped_events"] > 0
    assert len(report["problems"]) == 1 and "ring was full" in report["problems"][0]


@pytest.mark.parametrize(("heap", "kind", "code"), [(7, 65535, 0), (8, 1, 3), (0, 65536, 3)])
def test_a_heap_or_type_that_no_record_can_hold_is_a_fault(project, heap, kind, code):
    body = (
        f"memcontract_start(board_config()); memcontract_allocated({heap}, &block, 4, {kind}, 0); memcontract_stop();"
    )
    source = project.write("one.c", f'#include "{DEVICE}/board.h"\nint main(void) {{ static int block; {body} }}')
    _, report = record(project, for_host(project, project.folder / source), code=code)
    assert any("heap above 7" in problem for problem in report["problems"]) == (code == 3)


def test_threads_lose_nothing_in_blocking_mode(project):
    log, report = record(project, for_host(project, "concurrent.c", "-pthread"))
    assert report["events"] == figures_in(log)["events"] == 80000
    assert [heap["live_peak"] for heap in report["heaps"]] == [10, 11, 12, 13]


@pytest.mark.parametrize("burst", [1, 200])
def test_interrupts_are_recorded_or_counted_and_never_block(project, burst):
    # With -icount, an interrupt can come at any instruction, and comes at the same ones in every run.
    command = [*for_device(project, "concurrent.c", f"-DBURST={burst}"), "-icount", "shift=4"]
    log, report = record(project, command, code=0 if burst == 1 else 3)
    own = figures_in(log)
    assert own["others"] > 1000
    assert report["events"] + report["lost_events"] == own["events"]
    assert report["lost_events"] == report["dropped_events"]
    assert report["heaps"][0]["events"] == 20000


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        (NANO, ['-DMODEL="newlib-nano"', "-DUART", "-DTEXT=1"]),
        (NANO, ['-DMODEL="newlib-nano"', "-DUART", "-flto", "-ffunction-sections", "-Wl,--gc-sections"]),
        (M4, ['-DMODEL="newlib"', "-Wl,--gc-sections"]),
    ],
)
def test_newlib_gives_one_event_a_call(project, compiler, flags):
    log, report = record(project, for_device(project, "libc_calls.c", *NEWLIB, *flags, compiler=compiler))
    own = figures_in(log)
    assert log.startswith("booted\nhalf way\n") and own["sound"] == 1
    assert (report["events"], report["failed_requests"], report["largest_failed"]) == (12, 2, 2000000)
    assert (report["live_peak"], report["live_at_end"]) == (1000 + 12 + 100 + 5000, 1000)
    assert (own["alarms"], own["peak"]) == (1, own["usable"])
    # nano asks sbrk for just what it needs, and full newlib for pages and up to the next page's start.
    assert 0 <= own["top"] - report["high_water"] <= (4 if compiler is NANO else 2 * 4096)

    source = (DEVICE / "libc_calls.c").read_text().splitlines()
    line = next(number for number, text in enumerate(source, 1) if "the table */" in text)
    [left] = project.json("heap", "report", "app.trace", "--elf", "app.elf")["at_end"]["groups"]
    assert (left["function"], left["file"], left["line"]) == ("make_table", str(DEVICE / "libc_calls.c"), line)


OWN_MALLOC = """
    #include <stddef.h>
    static char arena[4096];
    static size_t used;
    void* malloc(size_t size) { return size > sizeof arena - used ? NULL : arena + (used += size + 8 & ~7) - size; }
    void free(void* block) { (void)block; }
"""


@pytest.mark.parametrize("fault", ["a missing flag", "its own malloc"])
def test_newlib_hooks_that_miss_events_are_noticed(project, fault):
    if fault == "a missing flag":
        # Without its flag the wrapper is dead code, and this stands for whatever lets it link.
        flags = [flag.replace(",--wrap=_free_r", ",--defsym=__real__free_r=_free_r") for flag in WRAP]
    else:
        flags = [*WRAP, project.write("own.c", OWN_MALLOC), "-w"]
    command = for_device(project, "libc_calls.c", STUB / "adapters/newlib.c", *flags)
    project.run("heap", "record", "-o", "app.trace", "--timeout", 20, "--", *command, code=3)
    assert "gets past the hooks" in project.run("heap", "report", "app.trace", code=3).stdout


def test_disabled_it_is_nothing_and_the_budget_still_works(project):
    off = "-DMEMCONTRACT_RECORDING=0"
    for source in ("recorder.c", "ports/uart.c", "ports/semihosting.c"):
        project.tool(*M4, *STRICT, "-pedantic", off, f"-I{STUB}/include", "-c", STUB / source, "-o", "part.o")
        assert project.tool("arm-none-eabi-size", "part.o").split()[6:9] == ["0", "0", "0"]
    project.tool(*M4, *STRICT, "-O0", off, f"-I{STUB}/include", "-c", DEVICE / "two_heaps.c", "-o", "part.o")
    assert "memcontract" not in project.tool("arm-none-eabi-nm", "part.o")
    own = figures_in(project.tool(*for_device(project, "libc_calls.c", *NEWLIB, off)))
    assert own["alarms"] == 1 and own["peak"] == own["usable"] > 6000


@pytest.mark.parametrize(
    "compiler",
    [
        [*M4, "-Os"],
        ["arm-none-eabi-gcc", "-mcpu=cortex-m0plus", "-mthumb", "-O2"],
        ["clang-19", "--target=thumbv8m.main-none-eabi", "-Oz"],
        ["avr-gcc", "-mmcu=atmega2560", "-Os", "-DMEMCONTRACT_LOCK()=0", "-DMEMCONTRACT_UNLOCK(s)=(void)s"],
    ],
)
def test_it_is_freestanding_c99_within_its_size(project, compiler):
    flags = [*STRICT, "-pedantic", "-ffreestanding", f"-I{STUB}/include"]
    project.tool(*compiler, *flags, "-c", STUB / "recorder.c", "-o", "recorder.o")
    if compiler[0] != "avr-gcc":
        assert project.tool("arm-none-eabi-nm", "-u", "recorder.o") == ""
    if compiler[:3] == M4:
        flash, data, bss = map(int, project.tool("arm-none-eabi-size", "recorder.o").split()[6:9])
        assert flash + data <= 1500 and data + bss <= 512 + 64


def test_the_installed_recorder_builds_by_its_own_cmake_file(project):
    project.tool("cmake", "-S", STUB, "-B", "stub", "-G", "Ninja")
    project.tool("cmake", "--install", "stub", "--prefix", "installed")
    [example] = re.findall(
        r"```c\n(#include <memcontract/newlib.h>.*?)```", (ROOT / "runtime-stub/README.md").read_text(), re.S
    )
    project.write(
        "main.c", "#include <stdlib.h>\nvoid* volatile p;\nvoid run_app(void) { p = malloc(40); }\n" + example
    )
    project.write(
        "CMakeLists.txt",
        f"""
        cmake_minimum_required(VERSION 3.20)
        set(CMAKE_TOOLCHAIN_FILE {ROOT}/examples/watch/board/cortex-m4.cmake)
        project(firmware C)
        add_subdirectory(installed/share/memcontract/runtime-stub)
        add_executable(firmware main.c {ROOT}/examples/watch/board/startup.c)
        target_link_libraries(firmware PRIVATE memcontract::newlib memcontract::semihosting)
        target_link_options(firmware PRIVATE -nostartfiles --specs=rdimon.specs -Wl,--build-id
          -T{ROOT}/examples/watch/board/mps2-an386.ld)
        """,
    )
    project.tool("cmake", "-B", "build", "-G", "Ninja")
    project.tool("cmake", "--build", "build")
    record(project, [*QEMU, "build/firmware"])
    [block] = project.json("heap", "report", "app.trace", "--elf", "build/firmware")["at_peak"]["groups"]
    assert (block["function"], block["size"]) == ("run_app", 40)
