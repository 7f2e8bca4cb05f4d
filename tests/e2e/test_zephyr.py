"""The Zephyr module and Kconfig options in findings, on a small program of ours in Zephyr's shape."""

import json

import pytest
import stored
import yaml
from board import BOARD, NANO, link
from firmware import allocated
from manual import shell
from project import ROOT, Project

MODULE = yaml.safe_load((ROOT / "zephyr/module.yml").read_text())["build"]
OPTIONS = {"HEAP_MEM_POOL_SIZE": 4096, "MAIN_STACK_SIZE": 1024, "RX_SIZE": 64, "LOG_LEVEL": 1, "PASSWORD": '"secret"'}
KERNEL_H = """
    #include <stddef.h>
    #define RX_BYTES (CONFIG_RX_SIZE + 4)
    struct k_thread {
      int priority;
    #ifdef CONFIG_THREAD_NAME
      char name[32];
    #endif
    };
    void *k_malloc(size_t size);
    int k_msgq_alloc_init(void *queue, size_t message_size, unsigned count);
    void *k_thread_stack_alloc(size_t size, int flags);
    void *sys_heap_aligned_realloc(void *heap, void *block, size_t alignment, size_t size);
    """
APP = """
    #include "kernel.h"
    void *spawn(void) { return k_malloc(sizeof(struct k_thread)); }
    void *receive(void) {
      /* CONFIG_LOG_LEVEL plays no part. */
      return k_malloc(
          RX_BYTES);
    }
    """


def autoconf(project, **changed):
    lines = [f"#define CONFIG_{name} {value}\n" for name, value in (OPTIONS | changed).items()]
    project.write("generated/autoconf.h", "".join(lines))


@pytest.fixture
def kconfig(firmware):
    firmware.write("kernel.h", KERNEL_H)
    firmware.write("main.c", APP)
    firmware.database("main.c", flags=["-imacros", "generated/autoconf.h"])
    autoconf(firmware)
    firmware.release("1.0")
    return firmware


def options_named(project):
    (cause,) = project.json("check", code=1)["causes"]
    named = [detail for detail in cause["details"] if "CONFIG_" in detail["message"]]
    assert all(detail["message"] in project.run("check", code=1).stdout for detail in named)
    return [(detail["file"], detail["line"], detail["message"]) for detail in named]


def test_a_finding_names_the_option_that_its_line_uses(kconfig):
    autoconf(kconfig, THREAD_NAME=1, LOG_LEVEL=4)
    assert options_named(kconfig) == [("kernel.h", 6, "CONFIG_THREAD_NAME, which this line uses, was turned on")]
    autoconf(kconfig, RX_SIZE=128, LOG_LEVEL=4)
    assert options_named(kconfig) == [("main.c", 5, "CONFIG_RX_SIZE, which this line uses, went from 64 to 128")]


def test_an_option_that_nothing_ties_to_the_finding_is_only_a_possibility(kconfig):
    kconfig.write("kernel.h", KERNEL_H.replace("int priority;", "int priority, slice;"))
    assert options_named(kconfig) == []
    autoconf(kconfig, LOG_LEVEL=4)
    ((_, _, message),) = options_named(kconfig)
    assert "may or may not be behind this: CONFIG_LOG_LEVEL went from 1 to 4" in message


def test_a_baseline_keeps_no_option_that_holds_text(kconfig):
    baseline = stored.all_bytes(kconfig)
    assert b"CONFIG_RX_SIZE" in baseline and b"secret" not in baseline


@pytest.mark.parametrize(
    "call",
    [
        "static void *queue[8]; k_msgq_alloc_init(queue, sizeof(struct item), 4)",
        "k_thread_stack_alloc(512 + sizeof(struct item), 0)",
        "sys_heap_aligned_realloc(0, 0, 8, sizeof(struct item))",
    ],
)
def test_a_type_that_reaches_a_prebuilt_kernel_is_held(firmware, call):
    def source(fields):
        return f'#include "kernel.h"\nstruct item {{ {fields} }};\nvoid start(void) {{ {call}; }}'

    firmware.write("kernel.h", KERNEL_H)
    firmware.release("1.0", source("int a;"))
    firmware.source(source("int a[9];"))
    assert firmware.errors() == ["type-grew item"]


@pytest.mark.parametrize(
    "contract", ["heap: zephyr}}", "heap: zephyr-big}}\nallocators: {malloc: {size: 1, heap: zephyr}}"]
)
def test_malloc_pays_for_its_alignment(firmware, contract):
    """Zephyr 3.0.99 takes 16 bytes for 1 to 8 under QEMU, and 24 for 9 to 16."""
    firmware.write("memcontract.yaml", "version: 1\nplatforms: [zephyr]\ntargets: {fw: {build: build, " + contract)
    firmware.release("1.0", allocated("item", "char a[4];"))
    firmware.source(allocated("item", "char a[8];"))
    firmware.run("check")
    firmware.source(allocated("item", "char a[9];"))
    assert [(f["cost_was"], f["cost_now"]) for f in firmware.findings(code=1)] == [(16, 24)]


def workspace(folder, enforce=""):
    """As in Zephyr, `app` is a library, and the last link needs a table that is generated from the one before."""
    Project(folder / "zephyr").write(
        "CMakeLists.txt",
        f"""
        function(zephyr_include_directories)
          include_directories(${{ARGN}})
          target_include_directories(app PRIVATE ${{ARGN}})
        endfunction()
        add_library(kernel kernel.c)
        if(NOT DEFINED WITHOUT_MODULE)
          add_subdirectory({ROOT / MODULE["cmake"]} modules/memcontract)
          set(logical_target_for_zephyr_elf zephyr_final PARENT_SCOPE)
        endif()
        add_custom_command(OUTPUT table.c DEPENDS zephyr_pre0
          COMMAND ${{CMAKE_COMMAND}} -E copy ${{CMAKE_CURRENT_SOURCE_DIR}}/empty.c table.c)
        add_executable(zephyr_pre0 empty.c)
        add_executable(zephyr_final table.c)
        foreach(image zephyr_pre0 zephyr_final)
          target_link_libraries(${{image}} app kernel --specs=nosys.specs)
        endforeach()
        """,
    )
    Project(folder / "zephyr").write("empty.c", "int table;")
    kernel = (
        "char kheap__system_heap[CONFIG_HEAP_MEM_POOL_SIZE];\nvoid *k_malloc(unsigned n) { return kheap__system_heap; }"
    )
    Project(folder / "zephyr").write("kernel.c", kernel)
    app = Project(folder / "app")
    app.write("kernel.h", KERNEL_H)
    app.write("main.c", APP + "int main(void) { return 0; }")
    autoconf(app)
    app.write(
        "CMakeLists.txt",
        f"""
        cmake_minimum_required(VERSION 3.20)
        project(app C)
        set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
        set(APPLICATION_SOURCE_DIR ${{CMAKE_SOURCE_DIR}})
        set(CONFIG_MEMCONTRACT_CONTRACT memcontract.yaml)
        add_compile_options(-g "SHELL:-imacros ${{CMAKE_SOURCE_DIR}}/generated/autoconf.h")
        add_library(app main.c)
        add_subdirectory(../zephyr zephyr)
        {enforce}
        """,
    )
    return app


CONFIGURE = f"cmake -B build -G Ninja --toolchain {BOARD}/cortex-m4.cmake"


def test_the_modules_switch_enforces_what_init_wrote(tmp_path):
    assert "config MEMCONTRACT\n" in (ROOT / MODULE["kconfig"]).read_text()
    app = workspace(tmp_path)
    assert "memcontract init" in " ".join(shell(app.folder, f"{CONFIGURE} -DCONFIG_MEMCONTRACT=y", None).split())
    assert "contract" not in shell(app.folder, f"rm -r build; {CONFIGURE} >/dev/null; cmake --build build")
    app.run("init", "-p", "build", "--elf", "build/zephyr/zephyr_final")
    app.run("baseline", "1.0")
    assert "pass:" in shell(app.folder, f"rm -r build; {CONFIGURE} -DCONFIG_MEMCONTRACT=y; cmake --build build")
    entries = json.loads((app.folder / "build/compile_commands.json").read_text())
    assert all("budgets.h" in entry["command"] for entry in entries if entry["file"].endswith("kernel.c"))

    autoconf(app, THREAD_NAME=1)
    assert "CONFIG_THREAD_NAME, which this line uses" in shell(app.folder, "cmake --build build", None)


def test_init_holds_heaps_slabs_and_queues(project):
    def build(**options):
        autoconf(project, **{"BLOCKS": 8, "MESSAGES": 10, "APP_HEAP": 512} | options)
        link(project, "-imacros", "generated/autoconf.h", "main.c")

    project.write(
        "main.c",
        """
        char kheap__system_heap[CONFIG_HEAP_MEM_POOL_SIZE], kheap_apps[CONFIG_APP_HEAP];
        char _k_mem_slab_buf_packets[CONFIG_BLOCKS * 16], _k_fifo_buf_events[CONFIG_MESSAGES * 8];
        __asm__(".data; _k_heap_list_start: .space 40; _k_heap_list_end: .text");
        struct timer { int due; };
        void *k_malloc(unsigned size) { return kheap__system_heap; }
        struct timer *timer_new(void) { return k_malloc(sizeof(struct timer)); }
        int main(void) { return 0; }
        """,
    )
    project.database("main.c", compiler=NANO, flags=["-imacros", "generated/autoconf.h"])
    build()
    project.run("init", "-p", "build", "--elf", "firmware.elf")
    assert "heap_list" not in (project.folder / "memcontract.yaml").read_text()
    project.run("baseline", "1.0")
    for option, value, heap in [("BLOCKS", 4, "packets"), ("MESSAGES", 9, "events"), ("APP_HEAP", 500, "apps")]:
        build(**{option: value})
        assert [(f["rule"], f["subject"]) for f in project.json("check", code=1)["findings"]] == [("heap-shrank", heap)]
    build(HEAP_MEM_POOL_SIZE=2048, LOG_LEVEL=4)
    assert options_named(project) == [
        (None, 0, "CONFIG_HEAP_MEM_POOL_SIZE went from 4096 to 2048, which is as many bytes")
    ]


def test_a_library_is_checked_once_its_programs_are_linked(tmp_path):
    app = workspace(tmp_path, "find_package(memcontract REQUIRED)\nmemcontract_enforce(app NO_BASELINE)")
    app.write("memcontract.yaml", "version: 1\ntargets: {fw: {build: build}}\ntypes: {k_thread: 4}")
    assert "pass:" in shell(app.folder, f"{CONFIGURE} -DWITHOUT_MODULE=1; cmake --build build")
    autoconf(app, THREAD_NAME=1)
    assert "over-budget" in shell(app.folder, "cmake --build build", None)
