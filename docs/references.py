"""Writes the references from the program's help, its rules, the schema and the platform files.

references.py PROGRAM FOLDER
"""

import json
import re
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import]

ROOT = Path(__file__).resolve().parents[1]
SCHEMA = json.loads((ROOT / "contract/memcontract.schema.json").read_text())
Node = dict[str, Any]


class Program:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()

    def output(self, *arguments: str, folder: Path = ROOT) -> str:
        return subprocess.run([self.path, *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [" | ".join(str(cell).replace("|", "\\|") for cell in row) for row in (heading, *rows)]
    return "\n".join([f"| {lines[0]} |", "|---" * len(heading) + "|", *(f"| {line} |" for line in lines[1:])])


def page(title: str, source: str, parts: Iterable[str]) -> str:
    notice = f"<!-- Written by `./dev docs` from {source}. Edit that. -->"
    return "\n\n".join(part.strip("\n") for part in (notice, f"# {title}", *parts) if part) + "\n"


def link(title: str, text: str = "") -> str:
    return f"[{text or title}](#{title.lower().replace(' ', '-')})"


def code_list(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def entries(help_text: str, heading: str) -> list[tuple[str, str]]:
    """The names under a heading of `--help`, with their texts. A long name has its text on the next line."""
    section = re.search(rf"^{heading}:\n(.*?)\n\n", help_text, re.M | re.S)
    name_width = 28
    lines = re.findall(r"^  (\S.*)(?:\n {3,}(\S.*))?", section[1] if section else "", re.M)
    return [(line, below) if below else (line[:name_width].strip(), line[name_width:].strip()) for line, below in lines]


def command_helps(program: Program, *parents: str) -> Iterator[tuple[str, str]]:
    text = program.output(*parents, "--help")
    children = entries(text, "Subcommands")
    if not children:
        yield " ".join(parents), text
    for name, _ in children:
        yield from command_helps(program, *parents, name)


def command_section(name: str, text: str) -> Iterator[str]:
    flags = [entry for heading in ("Positionals", "Options") for entry in entries(text, heading)]
    notes, examples = text.split("Options:\n")[1].split("\n\n", 1)[1].split("Examples:\n")
    yield f"## {name}"
    yield text.splitlines()[0] + "."
    yield "```sh\n" + textwrap.dedent(examples.split("\n\n")[0]).strip() + "\n```"
    yield table(["Argument", "Meaning"], [(f"`{flag}`", meaning) for flag, meaning in flags if "--help" not in flag])
    yield notes


def commands_page(program: Program) -> str:
    helps = dict(command_helps(program))
    footer = program.output("--help").strip().split("\n\n")[-1]
    index = table(["Command", "Job"], [(link(name), text.splitlines()[0]) for name, text in helps.items()])
    sections = [part for name, text in helps.items() for part in command_section(name, text)]
    return page("Commands", "checker/cli/main.cpp and help.cpp", [footer, index, *sections])


def rules_page(program: Program) -> str:
    names = program.output("explain", "--help").split("Rules:")[1].split()
    rules = [json.loads(program.output("explain", name, "--format", "json")) for name in names]
    opening = (
        "`memcontract explain RULE` prints the same texts. Each example is a change after release 1.0 was frozen for\n"
        "a Cortex-M4. Its sources include the C library's headers and the macros, and its contract has one target."
    )
    index = table(["Rule", "Default", "Raised when"], [(link(r["rule"]), r["severity"], r["summary"]) for r in rules])
    sections = [re.sub("^#", "##", program.output("explain", name), flags=re.M) for name in names]
    return page("Rules", "checker/check/rules/", [opening, index, *sections])


def forms(node: Node) -> Iterator[Node]:
    """A schema, then what it refers to, its alternatives, and the entries of a map or a list."""
    yield node
    below = [*node.get("allOf", []), *node.get("anyOf", []), node.get("additionalProperties"), node.get("items")]
    if "$ref" in node:
        below.append(SCHEMA["definitions"][node["$ref"].rsplit("/", 1)[1]])
    for each in below:
        if isinstance(each, dict):
            yield from forms(each)


def first(node: Node, key: str) -> Any:
    return next((form[key] for form in forms(node) if key in form), None)


def key_row(name: str, node: Node, is_required: bool) -> tuple[str, str]:
    title, description = first(node, "title"), first(node, "description")
    if description is None:
        raise ValueError(f"the schema does not describe `{name}`")
    return link(title, f"`{name}`") if title else f"`{name}`", "Required. " * is_required + description


def heap_models_table(program: Program) -> str:
    """The numbers are those that a baseline records."""
    named = SCHEMA["definitions"]["heap"]["anyOf"][0]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "a.c").write_text("int a;\n")
        (folder / "compile_commands.json").write_text(
            json.dumps([{"directory": name, "file": "a.c", "command": "cc -c a.c"}])
        )
        targets = {model: {"build": ".", "heap": model} for model in named["enum"]}
        (folder / "memcontract.yaml").write_text(json.dumps({"version": 1, "targets": targets}))
        program.output("baseline", "1", folder=folder)
        models = [json.loads((folder / f"baselines/1/{model}.json").read_text())["heap"] for model in targets]
    rows = [
        (f"`{m['name']}`", allocator, m["header"], "A power of two" if m["power_of_two"] else m["unit"], m["minimum"])
        for m, allocator in zip(models, named["enumDescriptions"], strict=True)
    ]
    return table(["Name", "Allocator", "Header", "Unit", "Minimum"], rows)


def shipped_platforms_table() -> str:
    rows = []
    for file in sorted((ROOT / "contract/platforms").glob("*.yaml")):
        platform = yaml.safe_load(file.read_text())
        allocators = list(platform["allocators"])
        more = f" and {len(allocators) - 3} more" if len(allocators) > 3 else ""
        runs = "Yes" if "driver" in platform else ""
        rows.append((f"`{file.stem}`", "; ".join(platform["versions"]), code_list(allocators[:3]) + more, runs))
    return table(["Shipped platform", "Written from", "Allocators", "Runs scripts"], rows)


def example_block(example: Node) -> str:
    def flow(value: object) -> str:
        return str(yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=999)).strip()[1:-1]

    lines = []
    for key, value in example.items():
        is_map = isinstance(value, dict)
        lines += (
            [f"{key}:", *(f"  {flow(k)}: {flow(v)}" for k, v in value.items())] if is_map else [f"{key}: {flow(value)}"]
        )
    return "\n".join(["```yaml", *lines, "```"])


def schema_section(node: Node) -> Iterator[str]:
    yield from map(example_block, node.get("examples", []))
    keys = first(node, "properties")
    is_only_a_budget = list(keys) == ["budget"]
    if not is_only_a_budget:
        rows = [key_row(name, key, name in node.get("required", [])) for name, key in keys.items()]
        yield table(["Key", "Meaning"], rows)
    yield "\n".join(node.get("notes", []))


def contract_page(program: Program) -> str:
    last_tables = {"Heap models": heap_models_table(program), "Platform files": shipped_platforms_table()}
    parts = list(schema_section(SCHEMA))
    titled = [node for group in ("definitions", "properties") for node in SCHEMA[group].values() if "title" in node]
    for node in sorted(titled, key=lambda node: str(node["title"])):
        parts += [f"## {node['title']}", *schema_section(node), last_tables.get(node["title"], "")]
    return page("The contract", "contract/memcontract.schema.json", parts)


def main() -> None:
    program, folder = Program(Path(sys.argv[1])), Path(sys.argv[2])
    for name, write in {"commands": commands_page, "contract": contract_page, "rules": rules_page}.items():
        (folder / f"{name}.md").write_text(write(program))


if __name__ == "__main__":
    main()
