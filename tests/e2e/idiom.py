"""A module of a firmware that shows one idiom: a template, whose slots a random edit fills differently."""

import itertools
import re
import textwrap
from dataclasses import dataclass, field, replace

# The inputs of a parameter, by its name. A length is dense past every divisor, alignment and minimum of the idioms,
# and has values above every maximum. Its type is narrow enough that no size wraps around.
LENGTHS = [*range(68), 127, 128, 129, 255, 256, 257, 1000, 1001, 4097, 65535]
PARAMETERS = {
    "n": ("uint16_t", LENGTHS),
    "m": ("uint8_t", [0, 1, 7, 255]),
    "mode": ("int", range(-1, 6)),
}
HEADER = """\
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
static inline void keep(void *block) {{ static void *volatile kept; kept = block; }}
#ifdef __cplusplus
extern "C" {{
#endif
{}#ifdef __cplusplus
}}
#endif
"""
SLOT = re.compile(r"\$(\w+)")


@dataclass(frozen=True)
class Idiom:
    """Each `$slot` of the templates has a list of choices, which may hold slots themselves.

    The lists only steer the edits. What an edit costs is for a real run to say.
    """

    name: str
    templates: dict  # by file. Every function `void api_*()` in them is an API
    sizes: dict = field(default_factory=dict)  # how much a site asks for, smallest first
    flows: dict = field(default_factory=dict)  # which sites run, how often, and when blocks are freed; cheapest first
    spellings: dict = field(default_factory=dict)  # ways to write the same thing
    chosen: dict = field(default_factory=dict)  # an index for each slot

    def slots(self):
        return self.sizes | self.flows | self.spellings

    def drawn(self, rng):
        return replace(self, chosen={slot: rng.randrange(len(choices)) for slot, choices in self.slots().items()})

    def filled(self, text):
        return SLOT.sub(lambda slot: self.filled(str(self.slots()[slot[1]][self.chosen[slot[1]]])), text)

    def apis(self):
        """The names of each API's parameters."""
        found = re.findall(r"void (api_\w+)\((.*?)\)", "".join(self.templates.values()))
        return {name: re.findall(r"\w+ (\w+)", parameters) for name, parameters in found}

    def files(self):
        declarations = "".join(
            f"void {api}({', '.join(f'{PARAMETERS[name][0]} {name}' for name in parameters) or 'void'});\n"
            for api, parameters in self.apis().items()
        )
        files = {"api.h": HEADER.format(declarations)}
        for name, template in self.templates.items():
            files[name] = '#include "api.h"' + self.filled(textwrap.dedent(template)).rstrip() + "\n"
        return files

    def entry_points(self):
        for api, parameters in self.apis().items():
            yield api, api, itertools.product(*(PARAMETERS[name][1] for name in parameters))

    def edited(self, rng, costly):
        """A copy with one edit, half of the time behind a refactor; the edits' names; whether it changes the flow.

        An IndexError means that the slot that was drawn has no choice left in that direction.
        """
        chosen, slots = dict(self.chosen), []
        if costly or rng.random() < 0.5:
            slot = rng.choice([*self.sizes, *self.flows])
            others = range(chosen[slot] + 1, len(self.slots()[slot])) if costly else range(chosen[slot])
            chosen[slot] = rng.choice(others)
            slots.append(slot)
        if not slots or rng.random() < 0.5:
            slot = rng.choice(list(self.spellings))
            chosen[slot] = rng.choice([index for index in range(len(self.spellings[slot])) if index != chosen[slot]])
            slots.append(slot)
        return replace(self, chosen=chosen), slots, slots[0] in self.flows


def fields(first):
    """Choices for a struct's members. Some of the added ones fit into padding."""
    added = ["uint8_t kind;", "uint8_t flags;", "uint32_t stamp;", "void *owner;", "char label[9];"]
    return [" ".join([first, *added[:count]]) for count in range(len(added) + 1)]
