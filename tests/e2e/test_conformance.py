"""The corpus in tests/conformance: layouts that GCC 12.2 (AVR: 5.4) gave for hard cases on six targets."""

import csv
import re
from collections import defaultdict

import pytest
from project import ROOT, type_named

CORPUS = ROOT / "tests/conformance"


def rows(name):
    return list(csv.reader((CORPUS / name).read_text().splitlines(), delimiter="\t"))[1:]


COMMANDS = {target: [compiler, *flags.split()] for target, compiler, flags in rows("targets.tsv")}
CASES = defaultdict(list)
for file, target, *expected in rows("expected.tsv"):
    CASES[file, target].append(expected)
assert sum(map(len, CASES.values())) == 718


@pytest.mark.parametrize("file, target", CASES)
def test_layouts_are_gccs(project, file, target):
    source = (CORPUS / "cases" / file).read_text()
    compiler, *flags = COMMANDS[target]
    if extra := re.search(r"^// flags: (.*)", source, re.M):
        flags += extra[1].split()
    if file.endswith(".cpp"):
        compiler = compiler.replace("gcc", "g++")
    snapshot = project.measure(source, file, compiler=[compiler], flags=flags)
    for name, size, align, fields in CASES[file, target]:
        found = type_named(snapshot, name)
        assert (found["size"], found["align"], found.get("align_derived")) == (int(size), int(align), None), name
        actual = {field["name"]: field for field in found["fields"]}
        for field, offset, width in re.findall(r"(\w+)@(\d+)(?::(\d+))?", fields):
            assert actual[field]["offset_bits"] == int(offset), f"{name}.{field}"
            assert not width or actual[field]["size_bits"] == int(width), f"{name}.{field}"
