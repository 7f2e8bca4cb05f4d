"""Static RAM, against what binutils print for the same program."""

import os
import time

import pytest
from board import NANO, link

SOURCE = """
    struct state {{ int a; }} state = {{1}};
    static volatile char pool[{}];
    const char table[500] = {{1}};
    int main(void) {{ static volatile short calls[5]; return pool[0] + calls[1] + table[state.a]; }}
"""


def build(project, pool, extra="", keys="static_ram: {}", target="build: build, elf: firmware.elf"):
    project.write("main.c", SOURCE.format(pool) + extra)
    project.database("main.c", compiler=NANO)
    project.write("memcontract.yaml", f"version: 1\ntargets: {{watch: {{{target}}}}}\n{keys}\n")
    link(project, "main.c")
    return [int(n) for n in project.tool("arm-none-eabi-size", "firmware.elf").splitlines()[1].split()[1:3]]


def test_totals_and_symbols_are_those_of_size_and_nm(project):
    data, bss = build(project, 1000)
    ram = project.json("snapshot")["static_ram"]
    assert (ram["data"], ram["bss"], ram["bytes"]) == (data, bss, data + bss)
    assert sum(section["size"] for section in ram["sections"]) == data + bss
    rows = [line.split() for line in project.tool("arm-none-eabi-nm", "-S", "firmware.elf").splitlines()]
    expected = {(row[3].split(".")[0], int(row[1], 16)) for row in rows if len(row) == 4 and row[2] in "bBdD"}
    assert {(s["name"], s["size"]) for section in ram["sections"] for s in section["symbols"]} == expected
    assert "1000  pool (main.c)" in project.run("explain", "static_ram").stdout


def test_growth_warns_and_only_the_budget_fails(project):
    total = sum(build(project, 1000))
    keys = f"static_ram: {{budget: {total + 200}}}"
    build(project, 1000, keys=keys)
    project.run("baseline", "1.0")
    assert project.json("check")["findings"] == []
    build(project, 1200, keys=keys)
    (finding,) = project.json("check")["findings"]
    assert (finding["rule"], finding["severity"], finding["now"] - finding["was"]) == (
        "static-ram-grew",
        "warning",
        200,
    )
    assert [d["message"] for d in finding["details"]] == ["'pool' of main.c takes 1200 bytes, and took 1000"]
    build(project, 1208, keys=keys)
    assert project.json("check", code=1)["findings"][0]["rule"] == "over-budget"
    for loosened in (f"static_ram: {total + 400}", ""):
        build(project, 1000, keys=loosened)
        assert [f["rule"] for f in project.json("check", code=1)["findings"]] == ["budget-raised"]


def test_a_function_in_ram_does_not_hide_the_data_section(project):
    before = sum(build(project, 1000))
    data, bss = build(project, 1000, '__asm__(".section .data.fast, \\"awx\\"\\n.space 64\\n.text");')
    assert data == 0
    ram = project.json("snapshot")["static_ram"]
    assert (ram["data"], ram["bss"]) == (data, bss) and ram["bytes"] == before + 64


def test_a_stale_or_absent_program_is_inconclusive(project):
    build(project, 1000, keys="static_ram: 8 KiB")
    project.run("check", "--no-baseline")
    source = project.write("main.c", SOURCE.format(90000))
    os.utime(source, (time.time() + 1,) * 2)
    assert "build first" in project.run("check", "--no-baseline", code=3).stdout
    build(project, 1000, keys="static_ram: 8 KiB", target="build: build")
    assert "an `elf`" in project.run("check", "--no-baseline", code=3).stdout


ESP8266 = """
    MEMORY { dram : org = 0x3FFE8000, len = 0x14000  iram : org = 0x40100000, len = 0x8000
             irom : org = 0x40201010, len = 0x70000 }
    SECTIONS {
      .data : { *(.data*) } > dram
      .rodata : { *(.rodata*) } > dram
      .bss : { *(.bss*) } > dram
      .text : { *(.literal .text) } > iram
      .irom0.text : { *(.irom0.literal .irom0.text) } > irom
    }
"""


def sections_by_size(project, tool):
    rows = [line.split() for line in project.tool(tool, "-A", "fw.elf").splitlines()]
    return {row[0]: int(row[1]) for row in rows if len(row) == 3 and row[0].startswith(".")}


def test_constants_and_code_that_are_loaded_straight_into_ram_count(project):
    project.write("link.ld", ESP8266)
    project.write(
        "main.c",
        """
        struct state { int a; } state = {1}; char zeroed[100]; const char table[3000] = {1};
        int quick(int i) { return table[i] + zeroed[i]; }
        __attribute__((section(".irom0.text"))) int slow(int i) { return i * state.a; }
        """,
    )
    project.tool("xtensa-lx106-elf-gcc", "-g", "-nostdlib", "-Tlink.ld", "main.c", "-o", "fw.elf")
    size = sections_by_size(project, "xtensa-lx106-elf-size")
    dram = size[".data"] + size[".rodata"] + size[".bss"]
    assert project.json("snapshot", "--elf", "fw.elf")["static_ram"]["bytes"] == dram + size[".text"]
    text = project.run("explain", "static_ram", "--elf", "fw.elf").stdout
    assert f"{dram} bytes in DRAM" in text and f"{size['.text']} bytes in IRAM" in text


def test_the_contract_can_say_which_addresses_are_ram(project):
    project.write(
        "link.ld",
        "SECTIONS { .quick 0x100 : { *(.quick) } .text 0x8000000 : { *(.text) } .bss 0x20000000 : { *(.bss) } }",
    )
    project.write("main.c", 'struct s { int a; } s;\n__attribute__((section(".quick"))) int f(void) { return s.a; }')
    project.tool(*NANO, "-g", "-nostdlib", "-Tlink.ld", "main.c", "-o", "fw.elf")
    size = sections_by_size(project, "arm-none-eabi-size")
    for keys, expected in (("", 0), ("ram: {itcm: {at: 0, size: 64 KiB}}", size[".quick"])):
        project.write("memcontract.yaml", f"version: 1\ntargets: {{fw: {{elf: fw.elf}}}}\nstatic_ram: {{}}\n{keys}")
        assert project.json("snapshot")["static_ram"]["bytes"] == size[".bss"] + expected


# As ESP-IDF lays out a C3 or S3: one RAM on two buses, and flash and external RAM on another.
TWO_BUSES = """
    SECTIONS {{
      .iram0.text {iram} : {{ *(.iram1) . = ALIGN(0x200); }}
      .dram0.dummy 0x3fc80000 (NOLOAD) : {{ . += SIZEOF(.iram0.text) - (0x40380000 - {iram}); }}
      .dram0.data : {{ *(.data* .sdata*) }}
      .dram0.bss (NOLOAD) : {{ *(.bss* .sbss*) }}
      .reserved (NOLOAD) : {{ . += 0x100; }}
      .flash.text 0x42000020 : {{ *(.text*) }}
      .flash_rodata_dummy 0x3c000020 (NOLOAD) : {{ . += 0x10000; }}
      .flash.rodata : {{ *(.rodata*) *(.init_table) }}
      .ext_ram.dummy 0x3c000020 (NOLOAD) : {{ . += 0x1ffe0; }}
      .ext_ram.bss (NOLOAD) : {{ *(.ext_ram.bss) }}
      .retained 0x50000000 : {{ *(.retained) }}
    }}
"""


@pytest.mark.parametrize("iram", [0x40380000, 0x4037C000])
def test_mirrors_count_once_and_writable_flash_not_at_all(project, iram):
    project.write("link.ld", TWO_BUSES.format(iram=hex(iram)))
    project.write(
        "main.c",
        """
        #define IN(name) __attribute__((section(name)))
        struct state { int a; } state = {1}; char zeroed[100]; const char table[3000] = {1};
        IN(".init_table") const void *hooks[] = {table};
        IN(".ext_ram.bss") char frame[5000];
        IN(".retained") int wakes = 1;
        IN(".iram1") int quick(int i) { __asm__(".space 0x4800"); return table[i] + zeroed[i]; }
        int slow(int i) { return i * state.a; }
        """,
    )
    gcc = ["riscv64-unknown-elf-gcc", "-march=rv32imc", "-mabi=ilp32", "-g", "-nostdlib"]
    project.tool(*gcc, "-Tlink.ld", "-Wl,--no-check-sections", "main.c", "-o", "fw.elf")
    size = sections_by_size(project, "riscv64-unknown-elf-size")
    in_ram = (".iram0.text", ".dram0.data", ".dram0.bss", ".reserved", ".ext_ram.bss", ".retained")
    assert project.json("snapshot", "--elf", "fw.elf")["static_ram"]["bytes"] == sum(size[name] for name in in_ram)
    text = project.run("explain", "static_ram", "--elf", "fw.elf").stdout
    assert f"less {size['.dram0.dummy']} of overlays and mirrors" in text


def test_a_variable_that_took_from_the_heap_is_named_as_in_the_source(project):
    def build_with(pool):
        project.write("main.cpp", f"namespace ui {{ char pool[{pool}]; }}\nstruct s {{ int a; }} s;")
        project.tool("arm-none-eabi-g++", "-g", "-nostdlib", "-Tlink.ld", "main.cpp", "-o", "fw.elf")

    project.write("link.ld", "SECTIONS { .bss 0x20000000 : { *(.bss) } first = .; last = 0x20010000; }")
    project.write(
        "memcontract.yaml", "version: 1\ntargets: {fw: {elf: fw.elf}}\nheaps: {apps: {from: first, to: last}}"
    )
    build_with(100)
    project.run("baseline", "1.0")
    build_with(200)
    assert "'ui::pool' takes 200 bytes, and took 100" in project.run("check", code=1).stdout
