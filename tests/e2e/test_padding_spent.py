"""Padding at allocation can be spent in each way that the manual allows, and no further."""

import pytest

GENERATIONS = 'generations: [sdk2, sdk3]\napis: {"api_*": {}}\n'

USES = {
    "only the newest generation has it": (
        "Menu: {budget: {sdk3: 16}, pad: allocation}",
        "int generation(void);\nvoid *api_menu(void) { return malloc(MEMCONTRACT_SIZEOF_FOR(Menu, Menu, generation())); }",
    ),
    "it is only allocated inside another": (
        "Menu: {budget: 16, pad: allocation}, Window: {budget: 40, pad: allocation}",
        """typedef struct { Menu menu; int z; } Window;
           MEMCONTRACT_ASSERT(Menu, Menu);
           void *api_window(void) { return malloc(MEMCONTRACT_SIZEOF(Window, Window)); }""",
    ),
    "system code takes its true size from the same allocator": (
        "Menu: {budget: 16, pad: allocation}",
        """void *system_menu(void) { return malloc(MEMCONTRACT_SIZEOF_EXACT(Menu, Menu)); }
           void *api_menu(int is_app) {
             return malloc(is_app ? MEMCONTRACT_SIZEOF(Menu, Menu) : MEMCONTRACT_SIZEOF_EXACT(Menu, Menu));
           }""",
    ),
}


@pytest.mark.parametrize("types, use", USES.values(), ids=USES)
def test_padding_is_room_up_to_the_promise(firmware, types, use):
    def menu(words):
        return f"typedef struct {{ int a[{words}]; }} Menu;\n{use}"

    firmware.contract(f"{GENERATIONS}types: {{{types}}}", heap="pebble")
    firmware.with_header()
    firmware.release("1.0", menu(2))
    firmware.source(menu(4))
    assert all(verdict.startswith("note") for verdict in firmware.verdicts(code=0))
    firmware.source(menu(5))
    assert "over-budget Menu" in firmware.errors()


def test_a_target_is_held_only_to_its_own_generations(project):
    project.write(
        "memcontract.yaml",
        """
        version: 1
        generations: [sdk2, sdk3]
        targets: {classic: {build: classic}, colour: {build: colour, generations: [sdk3]}, old: {build: old, generations: sdk2}}
        types: {Layer: {budget: {sdk2: 8, sdk3: 16}, pad: allocation}}
        """,
    )
    source = """#include <stdlib.h>
        #include <memcontract/memcontract.h>
        typedef struct {{ int a[{}]; }} Layer;
        void *make(int generation) {{ return malloc(MEMCONTRACT_SIZEOF_FOR(Layer, Layer, generation)); }}"""
    project.write("main.c", source.format(1))
    sizes = [
        "MEMCONTRACT_SIZEOF(Layer, Layer)",
        "MEMCONTRACT_SIZEOF_FOR(Layer, Layer, 0)",
        "MEMCONTRACT_GENERATION(sdk3)",
    ]
    for target, expected in {"classic": [16, 8, 1], "colour": [16, 16, 1], "old": [8, 8, 1]}.items():
        project.run("header", "--target", target, "-o", f"{target}/sizes.h")
        project.database("main.c", flags=["-include", f"{target}/sizes.h"], build=target)
        assert project.values("main.c", *sizes, flags=["-include", f"{target}/sizes.h"]) == expected
    project.run("baseline", "1.0")
    project.write("main.c", source.format(3))
    project.run("check", "--target", "colour")
    assert "4 over its budget of 8 for sdk2" in project.run("check", "--target", "classic", code=1).stdout
