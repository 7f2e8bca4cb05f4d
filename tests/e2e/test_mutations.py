"""No false pass and no false alarm: after a random edit, the check fails exactly if a real run takes more heap.

MUTATION_SEEDS is the number of seeds, and MUTATION_FIRST_SEED the first of them. `pytest -rA` shows the counts.
"""

import difflib
import json
import os
import random
import re
import subprocess
from collections import Counter

import pytest
import yaml
from idioms_c import C_IDIOMS
from idioms_cxx import CXX_IDIOMS
from mutants import Program
from project import PROGRAM, Project
from real_runs import Runner, compiler, sources
from repository import commit

FIRST_SEED = int(os.environ.get("MUTATION_FIRST_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("MUTATION_SEEDS", 1)))
CONTRACTS = {"with-apis": 'apis: {"api_*": {}}\n', "without-apis": ""}


def structs(rng, seed):
    """A firmware's modules, each as often as it is to be edited."""
    return [Program(rng)] * 16


def c_idioms(rng, seed):
    return [idiom.drawn(rng) for idiom in rng.sample(C_IDIOMS, len(C_IDIOMS))]


def cxx_idioms(rng, seed):
    """C++ is slow to compile, so two seeds in a row share the idioms between them."""
    half = CXX_IDIOMS[seed % 2 :: 2]
    modules = [idiom.drawn(rng) for idiom in rng.sample(half, len(half))]
    return [*modules, modules[0]]


def files_of(modules):
    return {f"{module.name}/{name}": text for module in modules for name, text in module.files().items()}


class Firmware(Project):
    """Modules in a folder each, under both contracts."""

    def __init__(self, folder):
        super().__init__(folder)
        self.files = {}
        for name, apis in CONTRACTS.items():
            self.write(f"{name}.yaml", f"version: 1\ntargets: {{t: {{build: build}}}}\nbaselines: {name}\n{apis}")

    def build(self, modules):
        files = files_of(modules)
        for name in self.files.keys() - files.keys():
            (self.folder / name).unlink()
        for name, text in files.items() - self.files.items():
            self.write(name, text)
        self.files = files
        self.database(*((name, [f"-I{name.split('/')[0]}"]) for name in sources(files)), compiler=compiler(files))

    def check(self, contract):
        """The exit status, the rules that were broken, and what was said."""
        command = [PROGRAM, "check", "--contract", f"{contract}.yaml", "--format", "json"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if done.returncode not in (0, 1, 3):
            return done.returncode, set(), [done.stderr]
        result = json.loads(done.stdout)
        said = [f"{f['severity']} {f['rule']}: {f['message']}" for f in result["findings"]]
        said += [f"problem: {problem['message']}" for problem in result["problems"]]
        return done.returncode, {f["rule"] for f in result["findings"]}, said


def draw_edit(released, runner, rng, costly):
    """An edit that a run shows to be costly, or that no run shows to cost anything. `costly` only steers it."""
    for attempt in range(100):
        try:
            edited, names, changes_flow = released.edited(rng, costly and attempt < 50)
        except IndexError:
            continue
        if edited.files() != released.files():
            cost = runner.cost(released, edited)
            if cost.higher_peak or not cost.other:
                return edited, names, changes_flow, cost
    raise AssertionError(f"{released.name} has no edit")


def truth(contract, cost, changes_flow):
    """Whether an edit is costly, free or neither to a contract, and the run that shows it."""
    if contract == "with-apis":
        return "costly" if cost.higher_peak else "free", cost.higher_peak
    # Without runs, what changed data and conditions cost may be only a doubt.
    if cost.higher_peak and cost.larger_request and not changes_flow:
        return "costly", cost.larger_request
    return "neither" if cost.higher_peak or cost.larger_request or cost.larger_block else "free", ""


def outcome(kind, code, rules):
    warned = "unproved-change" in rules
    if code not in (0, 1):
        return "no verdict"
    if kind == "costly":
        return "failed" if code else "only warned" if warned else "missed"
    if kind == "free":
        return "false alarms" if code else "passed with a warning" if warned else "passed"
    return "not held"


WRONG = ("only warned", "missed", "false alarms", "no verdict", "weakened by the APIs")


def summary(counts):
    def part(kind, *outcomes):
        total = sum(count for (of, _), count in counts.items() if of == kind)
        return f"{total} {kind} ({', '.join(f'{counts[kind, name]} {name}' for name in outcomes)})"

    costly = part("costly", "failed", "only warned", "missed", "no verdict")
    free = part("free", "passed", "passed with a warning", "false alarms", "no verdict")
    return f"{costly}; {free}; {part('neither', 'no verdict')}"


def keep_sources(folder, before, after):
    """Writes both sides below FOLDER, and returns their difference."""
    for side, files in (("before", before), ("after", after)):
        for name, text in files.items():
            Project(folder / side).write(name, text)
    lines = []
    for name in sorted(before.keys() | after.keys()):
        was, now = before.get(name, "").splitlines(), after.get(name, "").splitlines()
        lines += difflib.unified_diff(was, now, name, name, n=0, lineterm="")
    return lines


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("generate", [structs, c_idioms, cxx_idioms])
def test_a_check_fails_exactly_the_edits_that_cost_memory(tmp_path, generate, seed):
    rng = random.Random(seed)
    turns = generate(rng, seed)
    modules = {module.name: module for module in turns}
    runner, firmware = Runner(tmp_path / "runs"), Firmware(tmp_path / "firmware")
    firmware.build(modules.values())
    before = firmware.files
    for contract in CONTRACTS:
        firmware.run("baseline", "1.0", "--contract", f"{contract}.yaml")

    counts, wrong = {contract: Counter() for contract in CONTRACTS}, []
    for number, released in enumerate(turns):
        edited, names, changes_flow, cost = draw_edit(released, runner, rng, costly=number % 2 == 0)
        firmware.build((modules | {edited.name: edited}).values())
        checks = {contract: firmware.check(contract) for contract in CONTRACTS}
        for contract, (code, rules, said) in checks.items():
            kind, evidence = truth(contract, cost, changes_flow)
            is_weakened = code == 0 and checks["without-apis"][0] == 1
            result = "weakened by the APIs" if is_weakened else outcome(kind, code, rules)
            counts[contract][kind, result] += 1
            if result in WRONG:
                folder = tmp_path / f"wrong-{number}"
                title = f"{result} {contract}: {edited.name}, {' and '.join(names)}; exit {code}; sources in {folder}"
                difference = keep_sources(folder, before, firmware.files)
                wrong.append("\n    ".join([title, evidence or "no run takes more", *said, *difference]))

    for contract in CONTRACTS:
        print(f"{generate.__name__}, seed {seed}, {contract}: {summary(counts[contract])}")
    if wrong:
        pytest.fail("\n".join(wrong), pytrace=False)
    assert {kind for kind, _ in counts["with-apis"]} == {"costly", "free"}


@pytest.mark.parametrize("seed", SEEDS)
def test_an_edit_to_another_module_takes_no_error_away(tmp_path, seed):
    rng = random.Random(seed)
    modules = {module.name: module for module in c_idioms(rng, seed)[:6]}
    firmware = Firmware(tmp_path)

    def causes(*edited):
        firmware.build((modules | {module.name: module for module in edited}).values())
        command = [PROGRAM, "check", "--contract", "without-apis.yaml", "--format", "json"]
        result = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True).stdout)
        return {(cause["file"], cause["line"]) for cause in result["causes"] if cause["level"] == "error"}

    firmware.build(modules.values())
    firmware.run("baseline", "1.0", "--contract", "without-apis.yaml")
    runner = Runner(tmp_path / "runs")
    edits = [draw_edit(module, runner, rng, number % 2 == 0)[0] for number, module in enumerate(modules.values())]
    alone = set().union(*(causes(edited) for edited in edits))
    assert alone and alone <= causes(*edits)


def hiding_edits(contract, findings):
    """Edits to a contract by which someone could try to make its findings go away."""
    subjects = sorted({f["subject"] for f in findings})
    causes = sorted({f["cause"]["subject"] for f in findings})
    yield {"rules": {f["rule"]: "off" for f in findings}}
    yield {"exclude": sorted({f["cause"]["file"] or "*" for f in findings})}
    yield {"types": {"*": {"tier": "internal"}}}
    yield {"allocators": {"malloc": {"size": 1, "tier": "internal"}}}
    yield {"allocators": {name: {"size": 1} for name in causes + subjects}}
    yield {"calls": {"*": []}}
    yield {"scope": "apis"}
    yield {"apis": {}}
    yield {"baselines": "elsewhere"}
    yield {"targets": {"t": contract["targets"]["t"] | {"heap": {"unit": 65536}}}}


def lowered(waiver):
    """The waiver with each amount one byte short."""

    def short(amount):
        if isinstance(amount, dict):
            return {label: short(each) for label, each in amount.items()}
        if isinstance(amount, list):
            return [short(each) for each in amount]
        was, to, now = str(amount).rpartition(" to ")
        return f"{was}{to}{max(int(now) - 1, 0)}" if now.isdigit() else re.sub("( when |$)", r" - 1\1", now, count=1)

    return waiver | {"accepted": short(waiver["accepted"])}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("generate", [structs, c_idioms])
def test_against_no_edit_to_the_contract_or_a_waiver_hides_a_costly_edit(tmp_path, generate, seed):
    rng = random.Random(seed)
    turns = generate(rng, seed)[:4]
    modules = {module.name: module for module in turns}
    runner, firmware = Runner(tmp_path / "runs"), Firmware(tmp_path / "firmware")
    contract_file, waivers_file = firmware.folder / "with-apis.yaml", firmware.folder / "with-apis.waivers.yaml"
    flags = ["--contract", contract_file.name, "--against", "HEAD"]
    contract = yaml.safe_load(contract_file.read_text())
    firmware.write(".gitignore", "build/\n")
    firmware.build(modules.values())
    firmware.run("baseline", "1.0", *flags[:2])
    commit(firmware)

    tried = Counter()
    for released in turns:
        edited, _, _, cost = draw_edit(released, runner, rng, costly=True)
        if not cost.higher_peak:
            continue
        firmware.build((modules | {edited.name: edited}).values())
        errors = [f for f in firmware.json("check", *flags, code=1)["findings"] if f["severity"] == "error"]
        for keys in rng.sample(list(hiding_edits(contract, errors)), 3):
            contract_file.write_text(yaml.safe_dump(contract | keys))
            firmware.run("check", *flags, code=1)
            tried["contract edits"] += 1
        contract_file.write_text(yaml.safe_dump(contract))

        firmware.run("accept", *flags, "--reason", "It is needed.")
        waivers = yaml.safe_load(waivers_file.read_text())["waivers"]
        assert len(firmware.json("check", *flags)["new_waivers"]) == len(waivers)
        short = rng.randrange(len(waivers))
        waivers[short] = lowered(waivers[short])
        waivers_file.write_text(yaml.safe_dump({"waivers": waivers}))
        firmware.run("check", *flags, code=1)
        waivers_file.unlink()
        tried["waivers one byte short"] += 1
    print(f"{generate.__name__}, seed {seed}: {dict(tried)}")
    assert tried


def open_findings(firmware, contract):
    """The exit status, and whether anything is in doubt."""
    code, _, said = firmware.check(contract)
    return code, any(line.startswith("warning unproved-change") for line in said), said


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("generate", [structs, c_idioms])
def test_an_edit_after_an_accepted_one_is_judged_as_against_a_fresh_baseline(tmp_path, generate, seed):
    rng = random.Random(seed)
    runner = Runner(tmp_path / "runs")
    counts, wrong = Counter(), []
    for number, released in enumerate(generate(rng, seed)[: int(os.environ.get("MUTATION_TURNS", 8))]):
        contract = list(CONTRACTS)[number % 2]
        flags = ["--contract", f"{contract}.yaml"]
        waived, fresh = Firmware(tmp_path / f"waived-{number}"), Firmware(tmp_path / f"fresh-{number}")
        accepted, _, _, cost = draw_edit(released, runner, rng, costly=True)
        if not cost.higher_peak:
            continue
        waived.build([released])
        waived.run("baseline", "1.0", *flags)
        waived.build([accepted])
        has_accepted_error = waived.check(contract)[0] == 1
        # A doubt is reviewed and accepted too.
        for _ in range(2):
            done = subprocess.run(
                [PROGRAM, "check", *flags, "--format", "json"], cwd=waived.folder, capture_output=True
            )
            causes = {c["subject"] for c in json.loads(done.stdout)["causes"] if c["level"] in ("error", "warning")}
            if causes:
                waived.run("accept", *flags, "--reason", "It is needed.", *causes)
        assert open_findings(waived, contract)[:2] == (0, False)
        fresh.build([accepted])
        fresh.run("baseline", "1.0", *flags)
        for costly in (True, False):
            later, names, _, cost = draw_edit(accepted, runner, rng, costly)
            waived.build([later])
            fresh.build([later])
            (code, doubts, said), (expected, expects_doubts, expected_said) = (
                open_findings(each, contract) for each in (waived, fresh)
            )
            # Back to what the release did, or below it, is no cost to the release's apps.
            is_level = expected == 1 and not runner.cost(released, later).higher_peak
            result = "alike" if code == expected or is_level else "stricter" if code else "hidden"
            # The solver can decide one pair of formulas or paths, and not another.
            if result != "alike" and (expects_doubts or not has_accepted_error if code else doubts):
                result = "an error on one side, a doubt on the other"
            counts[result] += 1
            if result in ("stricter", "hidden"):
                title = f"{result} {contract}: {later.name}, {' and '.join(names)}; in {waived.folder}"
                difference = keep_sources(tmp_path / f"wrong-{number}", files_of([accepted]), files_of([later]))
                file = waived.folder / f"{contract}.waivers.yaml"
                waivers = file.read_text().splitlines()[3:] if file.exists() else []
                wrong.append("\n    ".join([title, *waivers, *said, "fresh:", *expected_said, *difference]))
    print(f"{generate.__name__}, seed {seed}: {dict(counts)}")
    if wrong:
        pytest.fail("\n".join(wrong), pytrace=False)
    assert counts
