"""FreeRTOS and the ESP-IDF component, on small programs of ours in their shape."""

import pytest
from board import BOARD
from manual import shell
from project import ROOT

RTOS_H = """
    #include <stddef.h>
    void *pvPortMalloc(size_t size);
    long xTaskCreate(void (*task)(void *), const char *name, size_t words, void *argument, long priority, void **handle);
    void vTaskStartScheduler(void);
    int wait_for_event(void);
    """
# As the real kernel does, it only stores a task's function.
KERNEL = """
    #include "rtos.h"
    long xTaskCreate(void (*task)(void *), const char *name, size_t words, void *argument, long priority, void **handle) {
      void **stack = pvPortMalloc(4 * words);
      if (!stack) return 0;
      stack[0] = (void *)task;
      stack[1] = argument;
      return 1;
    }
    void vTaskStartScheduler(void) { for (;;) {} }
    """
NEW_TASK = 'xTaskCreate(idle, "new", 4096, 0, 1, 0);'


def boot(words=128, in_main="", in_task="", in_loop=""):
    return f"""#include "rtos.h"
        static void idle(void *unused) {{ for (;;) wait_for_event(); }}
        static void first(void *unused) {{ {in_task} for (;;) {{ if (wait_for_event()) {{ {in_loop} }} }} }}
        int main(void) {{ xTaskCreate(first, "first", {words}, 0, 1, 0); {in_main} vTaskStartScheduler(); }}"""


def release(firmware, *files, **parts):
    firmware.write("rtos.h", RTOS_H)
    firmware.write("tasks.c", KERNEL)
    firmware.contract(heap="freertos-heap4")
    firmware.database("main.c", *files)
    firmware.release("1.0", boot(**parts))


@pytest.mark.parametrize("kernel", [["tasks.c"], []], ids=["source", "prebuilt"])
def test_more_heap_for_tasks_at_boot_fails(firmware, kernel):
    release(firmware, *kernel)
    for change in ({"words": 130}, {"in_main": NEW_TASK}, {"in_task": NEW_TASK}):
        firmware.source(boot(**change))
        assert "api-grew main" in firmware.errors(), change


def test_a_task_may_move_at_boot_but_one_more_on_an_event_fails(firmware):
    release(firmware, "tasks.c", in_task=NEW_TASK)
    firmware.source(boot(in_main=NEW_TASK))
    firmware.run("check")
    firmware.source(boot(in_task=NEW_TASK, in_loop=NEW_TASK.replace("4096", "64")))
    assert firmware.errors() == ["function-grew first"]


def test_every_object_counts_where_each_asks_whether_it_is_in_an_interrupt(firmware):
    """CMSIS-RTOS2 does, and refuses there."""

    def source(count):
        return f"""void *pvPortMalloc(size_t);
            static int ipsr(void) {{ int value; __asm__ volatile("mrs %0, ipsr" : "=r"(value)); return value; }}
            static void *mutex_new(void) {{ return ipsr() ? 0 : pvPortMalloc(80); }}
            int main(void) {{ {"mutex_new();" * count} }}"""

    firmware.release("1.0", source(6))
    firmware.source(source(7))
    assert [(f["was"], f["now"]) for f in firmware.findings(code=1) if f["rule"] == "api-grew"] == [(480, 560)]


def test_a_task_that_cannot_be_followed_hides_nothing_in_main(firmware):
    spins = "static volatile int ready; ready = 0; while (!ready) pvPortMalloc(0);"
    release(firmware, "tasks.c", in_task=spins)
    firmware.source(boot(in_task=spins, in_main=NEW_TASK))
    assert firmware.errors() == ["api-grew main"]


@pytest.mark.parametrize(
    ("declaration", "arguments"),
    [
        ("void *pvPortMallocStack(size_t)", "N"),
        ("void *heap_caps_aligned_calloc(size_t, size_t, size_t, uint32_t)", "16, 2, N, 1"),
        ("void *heap_caps_calloc_prefer(size_t, size_t, size_t, ...)", "2, N, 2, 1, 4"),
        ("void *heap_caps_realloc_prefer(void *, size_t, size_t, ...)", "0, N, 1, 4"),
        ("void *multi_heap_aligned_alloc(void *, size_t, size_t)", "0, N, 16"),
        ("long xTaskCreatePinnedToCore(void *, char *, uint32_t, void *, int, void *, int)", '0, "t", N, 0, 1, 0, 1'),
        ("void *xQueueCreateWithCaps(size_t, size_t, uint32_t)", "4, N, 1"),
    ],
)
def test_a_type_that_reaches_the_platform_is_held(firmware, declaration, arguments):
    def source(fields):
        call = f"{declaration.split('(')[0].split()[1].lstrip('*')}({arguments.replace('N', 'sizeof(struct item)')})"
        return f"{declaration};\nstruct item {{ {fields} }};\nvoid start(void) {{ {call}; }}"

    firmware.release("1.0", source("int a;"))
    firmware.source(source("int a[9];"))
    assert firmware.errors() == ["type-grew item"]


def test_esp_idf_charges_for_a_size_class(firmware):
    """ESP-IDF 5.4.1 takes 4,356 bytes for 4,100 on a region of 60,000."""

    def source(size):
        return f"struct frame {{ char a[{size}]; }};\nvoid *make(void) {{ return malloc(sizeof(struct frame)); }}"

    firmware.contract(heap="esp-idf")
    firmware.release("1.0", source(4100))
    firmware.source(source(4352))
    firmware.run("check")
    firmware.source(source(4353))
    assert [(f["cost_was"], f["cost_now"]) for f in firmware.findings(code=1)] == [(4356, 4612)]


def test_heap_caps_shares_its_memory_with_malloc(firmware):
    def source(call):
        return f"void *heap_caps_malloc(size_t, uint32_t);\nvoid *make(void) {{ return {call}; }}"

    any_bytes, dma = 0x4, 0x8
    firmware.release("1.0", source("malloc(64)"))
    firmware.source(source(f"heap_caps_malloc(64, {any_bytes})"))
    firmware.run("check")
    firmware.source(source(f"heap_caps_malloc(64, {dma})"))
    assert firmware.errors() == ["heap-changed make"]


@pytest.mark.parametrize(
    "build_system",
    [
        "set(ESP_PLATFORM 1)\nset_property(GLOBAL PROPERTY EXECUTABLE blink.elf)",
        "set_property(GLOBAL PROPERTY PROJECT_NAME blink.elf)",
    ],
    ids=["first", "second"],
)
def test_the_esp_idf_component_guards_flashing(project, build_system):
    """As in ESP-IDF, the executable is added after the components, and `flash` does not build everything."""
    project.write(
        "CMakeLists.txt",
        f"""
        cmake_minimum_required(VERSION 3.20)
        project(blink C)
        {build_system}
        set(CONFIG_MEMCONTRACT y)
        set(CONFIG_MEMCONTRACT_CONTRACT memcontract.yaml)
        set(CONFIG_MEMCONTRACT_TARGET blink)
        function(idf_build_get_property result name)
          get_property(value GLOBAL PROPERTY ${{name}})
          set(${{result}} ${{value}} PARENT_SCOPE)
        endfunction()
        function(idf_component_register keyword folder)
          if(NOT EXISTS ${{CMAKE_CURRENT_SOURCE_DIR}}/${{folder}}/memcontract/memcontract.h)
            message(FATAL_ERROR "no macros in ${{folder}}")
          endif()
        endfunction()
        add_subdirectory({ROOT}/esp-idf/memcontract component)
        add_library(main main.c)
        add_executable(blink.elf empty.c)
        target_link_libraries(blink.elf main --specs=nosys.specs)
        set_property(GLOBAL PROPERTY PROJECT_DIR ${{CMAKE_SOURCE_DIR}})
        add_custom_target(flash COMMAND echo flashed DEPENDS blink.elf)
        """,
    )
    project.write("empty.c", "int unused;")
    project.write(
        "main.c", "#include <stdlib.h>\nstruct s { int a; };\nint main(void) { return !malloc(sizeof(struct s)); }"
    )
    project.write("memcontract.yaml", "version: 1\ntargets: {blink: {build: build}, other: {build: none}}")
    configure = f"cmake -B build -G Ninja --toolchain {BOARD}/cortex-m4.cmake"
    shell(project.folder, f"{configure}; memcontract baseline 1.0 --target blink; ninja -C build flash")
    project.write("baselines/1.0/blink.json", "{}")
    assert "\nflashed" not in shell(project.folder, "ninja -C build flash", None)
