"""Writes a seeded C firmware of any size, with its compile database: generate.py FOLDER FILES.

Its shape follows RTOS firmware. Every file includes the C library and the platform headers, then its own
subsystem's headers and the public ones of a few others, in no fixed order. One file in seven declares a type
of its own, and one function in twelve allocates.
"""

import json
import random
import sys
from pathlib import Path

DEBUG_BUILD = ["-O0", "-g", "-fcallgraph-info=su"]
COMPILER = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb"]
FILES_PER_SUBSYSTEM = 25
PLATFORM_HEADERS = 8
SCALARS = ["uint8_t", "uint16_t", "uint32_t", "int32_t", "bool", "void *", "const char *", "size_t", "uint64_t"]


def struct(rng: random.Random, name: str, embeddable: list[str]) -> str:
    fields = ["uint32_t flags;", "int32_t count;", f"struct {name} *next;"]
    for i in range(rng.randint(1, 10)):
        kind = rng.random()
        if kind < 0.1 and embeddable:
            fields.append(f"{rng.choice(embeddable)} part{i};")
        elif kind < 0.2:
            fields.append(f"unsigned bits{i} : {rng.randint(1, 9)};")
        elif kind < 0.3:
            fields.append(f"uint8_t bytes{i}[{rng.randint(2, 24)}];")
        else:
            fields.append(f"{rng.choice(SCALARS)} field{i};")
    return f"typedef struct {name} {{\n  " + "\n  ".join(fields) + f"\n}} {name}_t;\n"


def header(rng: random.Random, name: str, includes: list[str], embeddable: list[str]) -> tuple[str, list[str]]:
    """A header's text and the types that it declares."""
    parts = [f"#ifndef {name.upper()}_H\n#define {name.upper()}_H", *(f"#include {each}" for each in includes)]
    parts += [f"#define {name.upper()}_OPTION_{i} (1u << {i})" for i in range(20)]
    parts.append("enum { " + ", ".join(f"{name.upper()}_STATE_{i}" for i in range(12)) + " };")
    types = []
    for i in range(rng.randint(3, 7)):
        tag = f"{name}_item{i}"
        types.append(f"{tag}_t")
        parts.append(f"/* {'What this object is for, who owns it and how it is locked. ' * 4}*/")
        parts.append(struct(rng, tag, embeddable))
        parts += [
            f"int {tag}_{verb}({tag}_t *self, uint32_t flags, void *context);"
            for verb in ("open", "close", "poll", "reset")
        ]
        parts.append(
            f"static inline bool {tag}_busy(const {tag}_t *self) {{ return self && (self->flags & 1u) != 0; }}"
        )
    return "\n".join([*parts, "#endif\n"]), types


def function(rng: random.Random, name: str, types: list[str], callees: list[str]) -> str:
    held = rng.choice(types)
    lines = [f"int {name}(void *context, int limit) {{", f"  {held} *self = context;", "  int total = 0;"]
    lines.append("  if (!self || limit < 0) return -1;")
    for _ in range(rng.randint(2, 4)):
        shift = rng.randint(1, 9)
        lines += rng.choice(
            [
                [
                    f"  for ({held} *it = self; it; it = it->next) {{",
                    f"    if (it->flags & (1u << {shift})) total += it->count;",
                    "  }",
                ],
                [
                    "  switch (self->count & 3) {",
                    f"    case 0: total += {shift}; break;",
                    "    case 1: total ^= limit; break;",
                    "    default: self->flags |= 2u;",
                    "  }",
                ],
                [
                    f"  if (total > limit / {shift}) {{",
                    f"    total = {rng.choice(callees)}(self->next, limit - 1);",
                    "    self->count++;",
                    "  }",
                ],
            ]
        )
    if rng.random() < 1 / 12:
        lines += [
            "  self->next = platform_alloc(sizeof *self);",
            "  if (self->next) memcpy(self->next, self, sizeof *self);",
        ]
    return "\n".join([*lines, "  return total;", "}\n"])


def generate(folder: Path, count: int) -> list[str]:
    """Returns the source files, relative to the folder."""
    rng = random.Random(count)
    files: dict[str, str] = {}
    libc = ["<stdbool.h>", "<stddef.h>", "<stdint.h>", "<stdio.h>", "<stdlib.h>", "<string.h>"]
    platform_types: list[str] = []
    for i in range(PLATFORM_HEADERS):
        files[f"include/platform{i}.h"], types = header(rng, f"platform{i}", libc, [])
        platform_types += types
    files["include/platform.h"] = "#pragma once\n" + "".join(
        f'#include "platform{i}.h"\n' for i in range(PLATFORM_HEADERS)
    )
    files["include/platform.h"] += "void *platform_alloc(size_t size);\nint platform_idle(void *context, int limit);\n"
    files["src/main.c"] = (
        '#include "platform.h"\n'
        "void *platform_alloc(size_t size) { return calloc(1, size); }\n"
        "int platform_idle(void *context, int limit) { return context ? limit : 0; }\n"
        "int main(void) { return 0; }\n"
    )

    subsystems = [f"sub{i}" for i in range(-(-(count - 1) // FILES_PER_SUBSYSTEM))]
    visible: dict[str, list[str]] = {}
    for name in subsystems:
        text, public = header(rng, name, ['"platform.h"'], platform_types)
        files[f"include/{name}.h"] = text + f"int {name}_file0_step0(void *context, int limit);\n"
        files[f"src/{name}/internal.h"], private = header(rng, f"{name}_internal", [f'"{name}.h"'], public)
        visible[name] = public + private
    for number in range(count - 1):
        name = subsystems[number // FILES_PER_SUBSYSTEM]
        stem = f"{name}_file{number % FILES_PER_SUBSYSTEM}"
        others = rng.sample(subsystems, min(3, len(subsystems)))
        includes = ['"internal.h"', *(f'"{other}.h"' for other in others), "<string.h>"]
        rng.shuffle(includes)
        parts = [f"#include {each}" for each in includes]
        types = list(visible[name])
        if rng.random() < 1 / 7:
            parts.append(struct(rng, f"{stem}_state", platform_types))
            types.append(f"{stem}_state_t")
        callees = ["platform_idle", *(f"{other}_file0_step0" for other in others if other < name)]
        for step in reversed(range(rng.randint(6, 18))):
            parts.append(function(rng, f"{stem}_step{step}", types, callees))
            callees.append(f"{stem}_step{step}")
        files[f"src/{name}/{stem}.c"] = "\n".join(parts)

    sources = sorted(name for name in files if name.endswith(".c"))
    flags = [*DEBUG_BUILD, "-Wall", "-ffunction-sections", "-DBOARD_REVISION=3", f"-I{folder}/include"]
    entries = [
        {
            "directory": str(folder / "build"),
            "file": str(folder / name),
            "arguments": [*COMPILER, *flags, "-o", Path(name).stem + ".o", "-c", str(folder / name)],
        }
        for name in sources
    ]
    files["build/compile_commands.json"] = json.dumps(entries, indent=1)
    files["memcontract.yaml"] = "version: 1\ntargets:\n  firmware: {build: build, heap: newlib-nano}\n"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return sources


if __name__ == "__main__":
    generate(Path(sys.argv[1]).resolve(), int(sys.argv[2]))
