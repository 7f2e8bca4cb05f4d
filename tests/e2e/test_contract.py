"""The contract's parser, its schema and the generated header, through `memcontract header`."""

import json
import random
import re
import subprocess

import jsonschema
import pytest
import yaml
from project import PROGRAM, ROOT

SCHEMA = json.loads((ROOT / "contract/memcontract.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
GOLDEN = (ROOT / "tests/golden/contract-v1.yaml").read_text()
START = "version: 1\ntargets: {fw: {build: build}}\n"


def header(project, text, *arguments, code=0):
    (project.folder / "memcontract.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    done = project.run("header", *arguments, code=code)
    return done.stderr if code else done.stdout


def target(text):
    return f"version: 1\ntargets: {{fw: {text}}}\n"


def waiver(text):
    return START + f"waivers: [{{subject: a, {text}}}]"


@pytest.mark.parametrize(
    "text,size",
    [("24", 24), ('"24"', 24), ("0x40", 64), ("0x1B", 27), ("8 kib", 8192), ("8K", 8192), ("8 KB", 8192)]
    + [("2MiB", 2097152), ("12 B", 12), ("12 bytes", 12), ("0", 0)],
)
def test_sizes(project, text, size):
    contract = START + f"types: {{a: {text}}}"
    assert f"#define MEMCONTRACT_BUDGET_a {size}\n" in header(project, contract)
    VALIDATOR.validate(yaml.safe_load(contract))


@pytest.mark.parametrize(
    "text",
    [
        START + "types:\nrules:\nwaivers:\nexclude:\nretired:\nallocators:\n",
        START + "exclude: tests\ntypes: {a: {was: [b, c], tier: public, pad: none}, b: {}}",
        "---\n" + START + "...\n",
        waiver("rule: layout-changed, releases: 1.0, reason: Agreed."),
        *(path.read_text() for path in sorted(ROOT.glob("examples/*/memcontract.yaml"))),
    ],
)
def test_parser_and_schema_accept(project, text):
    assert "MEMCONTRACT_GENERATED" in header(project, text)
    VALIDATOR.validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    "text,message",
    [
        ("targets: {fw: {build: b}}", "'version' is missing"),
        ("version: 2\nnew_key: 1", "version 1, not 2"),
        ("version: 1", "'targets' is missing"),
        ("version: 1\ntargets: {}", "needs a target"),
        ("version: 1\ntargets: {../up: {build: b}}", "target name"),
        ("- version", "found a list"),
        (target("{elf: []}"), "an ELF file"),
        (target("{heap: tlsf}"), "'build' is missing"),
        (target("{build: b, heap: newlib-nan}"), "did you mean 'newlib-nano'"),
        (target("{build: b, heap: {unit: 0}}"), "1 byte or more"),
        (START + "typse: {}", "did you mean 'types'"),
        (START + "types: {a: -4}", "negative"),
        (START + "types: {a: '010'}", "leading zero"),
        (START + "types: {a: 1.5}", "whole number"),
        (START + "types: {a: 8 kg}", "KiB"),
        (START + "types: {a: 99999999999999999999999}", "4 GiB"),
        (START + "types: {a: }", "expected a budget"),
        (START + "types: {a: {frozen: maybe}}", "true or false"),
        (START + "types: {a: {tier: intrenal}}", "did you mean 'internal'"),
        (START + "retired: {'1.0': ''}", "the reason"),
        (START + "allocators: {f: {}}", "'size' is missing"),
        (START + "allocators: {f: {size: 0}}", "from 1"),
        (START + "rules: {type-grow: off}", "did you mean 'type-grew'"),
        (START + "rules: {type-grew: fatal}", "error, warning, off"),
        (START + "rules: {padding-missing: warning}", "cannot be lowered"),
        (waiver("rule: padding-missing, reason: r"), "cannot be waived"),
        (waiver("rule: type-grew, reason: r"), "'accepted' is missing"),
        (waiver("rule: type-grew, up_to: 4"), "'reason' is missing"),
        (waiver("rule: type-grew, up_to: 4, reason: r, releases: []"), "'releases' is empty"),
        (waiver("rule: type-missing, up_to: 4, reason: r"), "would limit nothing"),
        (waiver("rule: type-missing, reason: gone, for good"), "comma needs quotes"),
        (START + "workloads: {a: {budget: 1}}", "either `run"),
        (START + "workloads: {a: {run: qemu app.js}}", "a program and its arguments"),
        (START + "workloads: {a: {trace: t, margin: {live_peak: -2%}}}", "0% to 100%"),
        (START + "reserve: {grants: {'1.0': 8}}", "'total' is missing"),
        (START + "groups: {g: {was: {a: 1}}}", "'now' is missing"),
        (START + "groups: {g: {was: {a: 0}, now: {b: 1}}}", "a count from 1"),
        (START + "static_ram: {bugdet: 1}", "did you mean 'budget'"),
        (START + "library_stack: {memcpy: }", "a size"),
        (target("{build: b, configure: make all}"), "a list of a program and its arguments"),
        (START + "types: {a: {budget: {}}}", "one for each generation"),
        (START + "apis: {f: {budgit: 1}}", "did you mean 'budget'"),
        (START + "calls: {dispatch: }", "write [] for none"),
    ],
)
def test_parser_and_schema_refuse(project, text, message):
    error = header(project, text, code=2)
    assert message in error and re.search(r"memcontract.yaml:\d+:\d+: ", error)
    assert not VALIDATOR.is_valid(yaml.safe_load(text))


# What a schema cannot see: the YAML itself, and keys that must agree.
@pytest.mark.parametrize(
    "text,message",
    [
        ("# nothing\n", "is empty"),
        (START + "types: {a: 010}", "leading zero"),
        (START + "types:\n  a: 4\n  'a': 8", "5:3: duplicate key 'a'; it first appears on line 4"),
        (START + "types: {'a*': {budget: 8, pad: struct}}", "is a pattern"),
        (START + "types: {'a*': {was: b}}", "renames one type"),
        (START + "types: {'ns::A': {budget: 8, pad: struct}}", "C identifier"),
        (START + "types: {a: {pad: struct}}", "no 'budget'"),
        (START + "types: {a: {budget:8}}", "space after the colon"),
        (START + "allocators: {f: {size: 1, count: 1}}", "same argument"),
        (waiver("rule: type-missing, reason: r, target: fww"), "did you mean 'fw'"),
        (START + 'baselines: "old\ntypes: {a: 4}\n', "3:1: not valid YAML: a quote after this is never closed"),
        (START + "types:\n\ta: 4\n", "not tabs"),
        (START + "types:\n  *_t: 4\n", "needs quotes"),
        (START + "types: !include more.yaml", "tag '!include'"),
        (START + "---\ntypes: {a: 4}", "one YAML document"),
        (",", "one YAML document"),
        (START.encode() + b"baselines: caf\xe9", "not UTF-8"),
        (START + "exclude: &a [*a]", "its own anchor"),
        pytest.param(START + "exclude: " + "[" * 100_000, "32 levels", id="deep"),
        pytest.param(START + "#" * 2**20, "1 MiB", id="large"),
        pytest.param(
            "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "aliases written out",
            id="aliases",
        ),
    ],
)
def test_parser_refuses(project, text, message):
    assert message in header(project, text, code=2)


def test_an_error_shows_its_line(project):
    assert header(project, START + "types:\n  é: {bugdet: 8}\n", code=2).endswith(
        "unknown type key 'bugdet'; did you mean 'budget'?\n    4 |   é: {bugdet: 8}\n      |       ^\n"
    )


def test_the_schema_names_what_the_parser_knows(project):
    VALIDATOR.check_schema(SCHEMA)
    VALIDATOR.validate(yaml.safe_load(GOLDEN))
    parts = SCHEMA["definitions"]
    for text, names in [
        (START + "zzzzzz: 1", SCHEMA["properties"]),
        (target("{zzzzzz: 1}"), parts["target"]["properties"]),
        (target("{build: b, heap: zzzzzz}"), parts["heap"]["anyOf"][0]["enum"]),
        (target("{build: b, heap: {zzzzzz: 1}}"), parts["heap"]["anyOf"][1]["properties"]),
        (START + "types: {a: {zzzzzz: 1}}", parts["type"]["properties"]),
        (START + "allocators: {a: {zzzzzz: 1}}", parts["allocator"]["properties"]),
        (START + "rules: {zzzzzz: off}", SCHEMA["properties"]["rules"]["properties"]),
        (waiver("zzzzzz: 1"), parts["waiver"]["properties"]),
        (START + "platforms: [./own.yaml]", parts["platform"]["properties"]),
    ]:
        project.write("own.yaml", "zzzzzz: 1")
        known = re.search("expected one of: (.*)", header(project, text, code=2))[1]
        assert set(known.split(", ")) == set(names)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r", "  \n\n"])
def test_a_contract_as_editors_save_it(project, encoding, line_end):
    clean = header(project, GOLDEN, "--target", "watch")
    assert header(project, GOLDEN.replace("\n", line_end).encode(encoding), "--target", "watch") == clean


def test_no_break_spaces_are_spaces(project):
    clean = header(project, GOLDEN, "--target", "watch")
    assert header(project, GOLDEN.replace(" ", "\u00a0"), "--target", "watch") == clean


def test_anchors_and_merges(project):
    text = header(project, START + "types:\n  a: &padded {budget: 8, pad: struct}\n  b: {budget: 16, <<: *padded}")
    assert "BUDGET_b 16\n" in text and "PADDED_b 1\n" in text


def test_targets_that_differ_need_a_choice(project):
    assert "--target" in header(project, GOLDEN, code=2)
    assert "did you mean 'watch'" in header(project, GOLDEN, "--target", "wacth", code=2)
    assert "BUDGET_js_timer 40\n" in header(project, GOLDEN, "--target", "watch")
    assert "BUDGET_js_timer 32\n" in header(project, GOLDEN, "--target", "band")


def test_only_identifiers_reach_the_header(project):
    assert header(project, START + 'types: {"a*/ int b;": 4, "ns::A": 4, "x\\n#error": 4}') == header(project, START)


def test_a_damaged_contract_never_crashes(project):
    chance = random.Random(1)
    for _ in range(200):
        data = bytearray(GOLDEN.encode())
        for _ in range(chance.randint(1, 3)):
            data[chance.randrange(len(data))] = chance.choice(b"{}[]:,&*!|>'\"#-?\n\t 0\xff")
        (project.folder / "memcontract.yaml").write_bytes(data)
        done = subprocess.run(
            [PROGRAM, "header", "--target", "watch"], cwd=project.folder, capture_output=True, timeout=20
        )
        assert done.returncode == 0 or (done.returncode == 2 and b"memcontract.yaml" in done.stderr), data
