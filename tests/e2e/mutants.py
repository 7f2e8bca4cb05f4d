"""A random firmware of structs and of functions that allocate them, and the edits that developers make to one."""

import copy
import itertools
from dataclasses import dataclass, field

SCALARS = ["char", "short", "int", "long long"]
FILES = ["one.c", "two.c", "three.c"]
# Every size is linear in the length, and a function tests for modes below 4. Lengths that wrap a size are no inputs.
GRID = list(itertools.product(range(5), [0, 1, 1000]))


@dataclass(eq=False)
class Field:
    name: str
    type: object  # a scalar's name, or a Struct
    length: int = 0
    bits: int = 0
    option: str = ""

    def text(self):
        kind = self.type if isinstance(self.type, str) else self.type.spelled()
        line = f"  {kind} {self.name}" + (f"[{self.length}]" if self.length else f" : {self.bits}" if self.bits else "")
        return f"#if {self.option}\n{line};\n#endif\n" if self.option else f"{line};\n"


@dataclass(eq=False)
class Struct:
    name: str
    tagged: bool
    fields: list
    tail: str = ""

    def spelled(self):
        return f"struct {self.name}" if self.tagged else self.name

    def text(self):
        body = "{\n" + "".join(f.text() for f in self.fields) + (f"  {self.tail} tail[];\n" if self.tail else "") + "}"
        return f"struct {self.name} {body};\n" if self.tagged else f"typedef struct {body} {self.name};\n"


@dataclass(eq=False)
class Step:
    """A request, or with `callee` a call."""

    form: str = ""
    struct: Struct = None
    number: int = 0
    callee: object = None
    rounds: int = 1
    when: str = ""  # a test of `mode`
    option: str = ""

    def text(self):
        kind = self.struct and self.struct.spelled()
        line = f"{self.callee.name}(mode, n);" if self.callee else self.form.format(kind=kind, number=self.number)
        if self.rounds > 1:
            line = f"for (int i = 0; i < {self.rounds}; i++) {{ {line} }}"
        if self.when:
            line = f"if ({self.when}) {{ {line} return; }}"
        return f"#if {self.option}\n  {line}\n#endif\n" if self.option else f"  {line}\n"


@dataclass(eq=False)
class Function:
    name: str
    file: str
    steps: list = field(default_factory=list)

    def __post_init__(self):
        self.released_as = self.name

    def head(self):
        return f"void {self.name}(int mode, size_t n)"


ONE = [
    "keep(malloc(sizeof({kind})));",
    "{{ {kind} *p = app_alloc(sizeof *p); keep(p); }}",
    "keep(calloc(1, sizeof({kind})));",
]
MANY = [
    "keep(calloc(n, sizeof({kind})));",
    "keep(app_alloc(n * sizeof({kind})));",
    "keep(malloc({number} * sizeof({kind})));",
]
TAILED = [
    "{{ {kind} *p = malloc(sizeof *p + n * sizeof p->tail[0]); keep(p); }}",
    "{{ {kind} *p = app_alloc(offsetof({kind}, tail) + n * sizeof p->tail[0]); keep(p); }}",
]
RAW = ["keep(malloc({number}));", "keep(app_alloc({number}));", "keep(app_alloc(n + {number}));"]


class Program:
    name = "structs"

    def __init__(self, rng):
        self.rng, self.names, self.comment = rng, 0, ""
        self.options = {f"OPTION_{i}": 0 for i in range(4)}
        self.structs, self.helpers = [], []
        for _ in range(10):
            fields = [self.field() for _ in range(rng.randint(2, 6))]
            fields[0].option = ""
            tail = rng.choice(SCALARS[:3]) if rng.random() < 0.2 else ""
            self.structs.append(Struct(self.fresh("type"), rng.random() < 0.5, fields, tail))
        for _ in range(5):
            self.helpers.append(self.function("helper"))
        self.apis = [self.function("api") for _ in range(6)]
        # Each type is also allocated alone, so that a run shows every change of its size.
        self.apis += [Function(self.fresh("api"), rng.choice(FILES), [self.request(s)]) for s in self.structs]

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}_{self.names}"

    def option(self):
        return self.rng.choice(list(self.options)) if self.rng.random() < 0.15 else ""

    def field(self):
        rng, made = self.rng, Field(self.fresh("field"), self.rng.choice(SCALARS), option=self.option())
        inner = [struct for struct in self.structs if not struct.tail]
        shape = rng.choice("sssssaabn")
        if shape == "a":
            made.length = rng.randint(1, 9)
        elif shape == "b":
            made.type, made.bits = "int", rng.randint(1, 20)
        elif shape == "n" and inner:
            made.type = rng.choice(inner)
        return made

    def request(self, struct=None):
        if struct is None and self.rng.random() < 0.3:
            return Step(self.rng.choice(RAW), number=self.rng.randint(1, 99))
        struct = struct or self.rng.choice(self.structs)
        return Step(self.rng.choice(TAILED if struct.tail else ONE * 2 + MANY), struct, self.rng.randint(2, 5))

    def function(self, prefix):
        rng, made = self.rng, Function(self.fresh(prefix), self.rng.choice(FILES))
        for _ in range(rng.randint(1, 4)):
            step = Step(callee=rng.choice(self.helpers)) if self.helpers and rng.random() < 0.4 else self.request()
            step.rounds, step.option = rng.choice([1, 1, 1, 2, 3]), self.option()
            step.when = f"mode == {len(made.steps)}" if rng.random() < 0.2 else ""
            made.steps.append(step)
        return made

    def functions(self):
        return self.helpers + self.apis

    def reached(self):
        """The functions that some call of an API runs."""
        found = list(self.apis)
        for function in found:
            found += [s.callee for s in function.steps if s.callee and not s.option and s.callee not in found]
        return found

    def files(self):
        header = "#include <stddef.h>\n#include <stdlib.h>\n" + self.comment
        header += "".join(f"#define {name} {value}\n" for name, value in self.options.items())
        header += "".join(s.text() for s in self.structs) + "void keep(void *block);\nvoid *app_alloc(size_t size);\n"
        files = {"firmware.h": header + "".join(f"{f.head()};\n" for f in self.functions())}
        files["heap.c"] = '#include "firmware.h"\nvoid *app_alloc(size_t size) { return malloc(size); }\n'
        files["heap.c"] += "static void *volatile kept;\nvoid keep(void *block) { kept = block; }\n"
        for function in self.functions():
            body = "".join(step.text() for step in function.steps)
            files.setdefault(function.file, '#include "firmware.h"\n')
            files[function.file] += f"{self.comment}{function.head()} {{\n{body}}}\n"
        return files

    def entry_points(self):
        """Helpers too, since they can have sites that no call of an API runs."""
        return [(function.released_as, function.name, GRID) for function in self.functions()]

    def edited(self, rng, costly):
        """A copy with one edit, half of the time behind a refactor; the edits' names; whether it changes the flow."""
        names = [rng.choice(COSTLY if costly else LAYOUT + HARMLESS)]
        names += [rng.choice(HARMLESS)] * (rng.random() < 0.5)
        program = copy.deepcopy(self, {id(self.rng): rng})
        for name in names:
            getattr(program, name)()
        return program, names, names[0] in ("add_an_allocation", "loop_once_more")

    def fields(self, test):
        return [f for struct in self.structs for f in struct.fields if not f.option and test(f)]

    def steps(self, test):
        return [step for function in self.reached() for step in function.steps if not step.option and test(step)]

    # Edits that usually cost memory. An IndexError means that this firmware has no place for one.

    def add_a_field(self):
        fields = self.rng.choice(self.structs).fields
        fields.insert(self.rng.randint(0, len(fields)), Field(self.fresh("field"), self.rng.choice(SCALARS)))

    def widen_a_field(self):
        chosen = self.rng.choice(self.fields(lambda f: f.type in SCALARS[:3] and not f.bits))
        chosen.type = SCALARS[SCALARS.index(chosen.type) + 1]

    def widen_a_bit_field(self):
        self.rng.choice(self.fields(lambda f: f.bits)).bits += 12

    def widen_a_tail(self):
        chosen = self.rng.choice([struct for struct in self.structs if struct.tail])
        chosen.tail = SCALARS[SCALARS.index(chosen.tail) + 1]

    def lengthen_an_array(self):
        self.rng.choice(self.fields(lambda f: f.length)).length += self.rng.randint(1, 8)

    def add_an_allocation(self):
        steps = self.rng.choice(self.reached()).steps
        steps.insert(self.rng.randint(0, len(steps)), self.request())

    def ask_for_more(self):
        self.rng.choice(self.steps(lambda step: "number" in step.form)).number += 1

    def loop_once_more(self):
        self.rng.choice(self.steps(lambda step: True)).rounds += 1

    def turn_an_option_on(self):
        used = {step.option for function in self.functions() for step in function.steps if step.when}
        self.options[self.rng.choice([name for name in self.options if name not in used])] = 1

    # Edits that usually cost none.

    def reorder_fields(self):
        self.rng.shuffle(self.rng.choice(self.structs).fields)

    def fill_a_hole(self):
        pairs = [
            (struct.fields, i)
            for struct in self.structs
            for i, (a, b) in enumerate(zip(struct.fields, struct.fields[1:], strict=False), 1)
            if a.type == "char" and not a.length and b.type in SCALARS[1:]
        ]
        fields, place = self.rng.choice(pairs)
        fields.insert(place, Field(self.fresh("field"), "char"))

    # Edits that never do.

    def rename_a_type(self):
        self.rng.choice(self.structs).name = self.fresh("renamed")

    def rename_a_field(self):
        self.rng.choice(self.fields(lambda f: True)).name = self.fresh("renamed")

    def rename_a_helper(self):
        self.rng.choice(self.helpers).name = self.fresh("renamed")

    def move_a_file(self):
        old = self.rng.choice(self.functions()).file
        for function in self.functions():
            function.file = f"moved/{old}" if function.file == old else function.file

    def move_a_function(self):
        self.rng.choice(self.functions()).file = self.rng.choice(FILES)

    def extract_a_helper(self):
        step = self.rng.choice(self.steps(lambda step: step.form))
        step.callee = Function(
            self.fresh("helper"), self.rng.choice(FILES), [Step(step.form, step.struct, step.number)]
        )
        step.form = ""
        self.helpers.insert(0, step.callee)

    def add_a_comment(self):
        self.comment += "/* malloc(sizeof(struct nothing));\n */\n"


COSTLY = "add_a_field widen_a_field widen_a_bit_field widen_a_tail lengthen_an_array add_an_allocation ask_for_more loop_once_more turn_an_option_on".split()
LAYOUT = ["reorder_fields", "fill_a_hole"]
HARMLESS = (
    "rename_a_type rename_a_field rename_a_helper move_a_file move_a_function extract_a_helper add_a_comment".split()
)
