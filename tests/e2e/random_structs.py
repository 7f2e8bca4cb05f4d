"""Random C records, and their layouts as a compiler shows them in initialised data, with no use of DWARF."""

import random
import re
from dataclasses import dataclass

PRELUDE = """
enum small { small_a, small_b };
enum wide { wide_a = -70000 };
enum __attribute__((packed)) tight { tight_a = 300 };
typedef short loose_short __attribute__((aligned(8)));
typedef long lax_long __attribute__((aligned(1)));
typedef char vector __attribute__((vector_size(8)));
"""
# Each with the least width that it has on any target.
INTEGERS = {"char": 8, "unsigned char": 8, "short": 16, "unsigned": 16, "long": 32, "long long": 64, "lax_long": 32}
SCALARS = [*INTEGERS, "_Bool", "float", "double", "long double", "float _Complex", "void *", "vector"]
SCALARS += ["enum small", "enum wide", "enum tight"]


@dataclass
class Record:
    spelling: str
    fields: list[str]
    bit_fields: list[str]


class Generator:
    def __init__(self, seed, count):
        self.random = random.Random(seed)
        self.records = {}
        self.source = PRELUDE + "".join(self.record(f"r{n}") for n in range(count))

    def attribute(self):
        return self.random.choice(
            [""] * 8 + [" __attribute__((packed))", f" __attribute__((aligned({2 ** self.random.randrange(5)})))"]
        )

    def member(self, record, depth):
        pick, roll = self.random.choice, self.random.random()
        name = f"f{len(record.fields) + len(record.bit_fields)}"
        if roll < 0.35:
            kind = pick([*INTEGERS])
            record.bit_fields.append(name)
            gap = pick([""] * 4 + [f" {kind} : 0;", f" {kind} : 3;"])
            return f"{kind} {name} : {self.random.randint(1, INTEGERS[kind])}{self.attribute()};{gap}"
        if roll < 0.45 and depth < 2:
            return self.body(record, pick(["struct", "union"]), depth + 1) + ";"
        record.fields.append(name)
        if roll < 0.5:
            return f"loose_short {name};"
        earlier = [r.spelling for r in self.records.values()][:12]
        kind = pick(earlier if roll < 0.6 and earlier else SCALARS)
        return f"{kind} {name}{pick([''] * 5 + ['[3]', '[2][1]'])}{self.attribute()};"

    def body(self, record, head, depth=0):
        members = " ".join(self.member(record, depth) for _ in range(self.random.randint(1, 6)))
        return f"{head} {{ {members} }}{self.attribute()}"

    def record(self, name):
        keyword = self.random.choice(["struct"] * 4 + ["union"])
        tagged = self.random.random() < 0.5
        record = Record(f"{keyword} {name}" if tagged else name, [], [])
        text = f"{self.body(record, record.spelling)};" if tagged else f"typedef {self.body(record, keyword)} {name};"
        self.records[name] = record
        if pack := self.random.choice([0] * 9 + [1, 2, 4]):
            text = f"#pragma pack(push, {pack})\n{text}\n#pragma pack(pop)"
        return text + "\n"


def initialised_objects(project, compiler, source):
    """The bytes of each object that SOURCE puts in the section .facts."""
    project.tool(*compiler, "-w", "-c", project.write("facts.c", source), "-o", "facts.o")
    listing = project.tool("readelf", "-SsW", "facts.o")
    start = int(re.search(r"\.facts +PROGBITS +\w+ (\w+)", listing)[1], 16)
    data = (project.folder / "facts.o").read_bytes()[start:]
    symbols = re.findall(r": (\w+) +(\d+) OBJECT +GLOBAL +\w+ +\d+ (\w+)", listing)
    return {name: data[int(at, 16) :][: int(size)] for at, size, name in symbols}


def true_layouts(project, compiler, generator, order):
    """{name: (size, alignment, {field: (first bit, bits)})}. A bit-field is where setting it to -1 sets bits."""
    lines = [generator.source, '#define FACT __attribute__((section(".facts")))']
    for name, r in generator.records.items():
        numbers = [f"sizeof({r.spelling})", f"__alignof__({r.spelling})"]
        for field in r.fields:
            numbers += [f"__builtin_offsetof({r.spelling}, {field})", f"sizeof((({r.spelling} *)0)->{field})"]
        lines.append(f"FACT unsigned short {name}_numbers[] = {{{', '.join(numbers)}}};")
        lines += [f"FACT {r.spelling} {name}_{field} = {{.{field} = -1}};" for field in r.bit_fields]
    objects = initialised_objects(project, compiler, "\n".join(lines))

    layouts = {}
    for name, r in generator.records.items():
        data = objects[f"{name}_numbers"]
        size, align, *rest = (int.from_bytes(data[at : at + 2], order) for at in range(0, len(data), 2))
        fields = {f: (8 * at, 8 * length) for f, at, length in zip(r.fields, rest[::2], rest[1::2], strict=True)}
        for field in r.bit_fields:
            bits = "".join(f"{byte:08b}"[:: 1 if order == "big" else -1] for byte in objects[f"{name}_{field}"])
            fields[field] = (bits.index("1"), bits.count("1"))
        layouts[name] = (size, align, fields)
    return layouts
