"""Each report format, read back by one of its real consumers."""

import contextlib
import json
import os
import pty
import re
import subprocess
from html.parser import HTMLParser
from urllib.parse import unquote

import pytest
import yaml
from extras import MODULES, needs_npm_packages
from firmware import Firmware, allocated
from hostile import FILE, REASON, TYPE, hostile
from junitparser import Error, Failure, JUnitXml
from project import PROGRAM, ROOT

FORMATS = ["text", "json", "markdown", "html", "sarif", "junit", "github", "gitlab"]
CLEAN_REASON = re.sub("[\r\x1b]", "?", REASON)


def write_reports(firmware, *arguments, code):
    firmware.run("check", *arguments, *(f"--report={name}=out/{name}" for name in FORMATS), code=code)
    return {name: (firmware.folder / "out" / name).read_text() for name in FORMATS}


@pytest.fixture(scope="module")
def failing(tmp_path_factory):
    firmware = hostile(Firmware(tmp_path_factory.mktemp("hostile")))
    firmware.reports = write_reports(firmware, code=1)
    return firmware


class Rendered(HTMLParser):
    """Markdown as GitHub's own parser reads it."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.rows, self.text, self.in_cell = [], [], "", False
        extensions = [word for name in ("table", "autolink", "strikethrough") for word in ("-e", name)]
        self.feed(subprocess.check_output(["cmark-gfm", "--unsafe", *extensions], input=markdown, text=True))

    def handle_starttag(self, tag, _):
        self.tags.append(tag)
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.rows[-1].append("")
            self.in_cell = True

    def handle_endtag(self, tag):
        self.tags.append("/" + tag)
        self.in_cell = self.in_cell and tag not in ("td", "th")

    def handle_data(self, data):
        self.text += data
        if self.in_cell:
            self.rows[-1][-1] += data.replace("\u200b", "")


def test_one_run_writes_what_each_format_would(failing):
    for name in ("text", "markdown", "sarif"):
        assert failing.run("check", "--format", name.upper(), code=1).stdout == failing.reports[name]


@pytest.mark.parametrize(
    "reports", [["html"], ["html="], ["pdf=x"], ["html=x", "json=./x"], ["html=memcontract.yaml/x"]]
)
def test_a_bad_report_flag_is_refused(failing, reports):
    assert failing.run("check", *(f"--report={report}" for report in reports), code=2).stderr
    assert not (failing.folder / "x").exists()


def test_markdown_shows_names_as_text(failing):
    page = Rendered(failing.reports["markdown"])
    assert "the contract is violated" in page.text.splitlines()[0]
    rows = {row[0]: row for row in page.rows}
    cause = (
        f"new field 'added' (int) takes 4 bytes at offset 24, so '{TYPE}' grew from 24 to 28 bytes since release 1.0"
    )
    assert rows["error"][1:] == [cause, "+4", "1.0", FILE + ":5"]
    assert rows["waived"][1].endswith(CLEAN_REASON.replace("\n", " "))
    ours = "h3 p table thead tbody tr th td strong code br details summary pre ul li".split()
    assert {tag.lstrip("/") for tag in page.tags} <= set(ours)
    assert "@f" not in "".join(line for line in failing.reports["markdown"].splitlines() if line.startswith("|"))
    (proposal,) = re.findall(r"- \{rule: .*", page.text)
    assert yaml.safe_load(proposal)[0]["subject"] == TYPE


@needs_npm_packages
def test_sarif_is_valid_and_meets_githubs_rules(failing):
    failing.write("out/a.sarif", failing.reports["sarif"])
    failing.tool("node", ROOT / "tests/e2e/sarif_schema.js", "out/a.sarif")
    tool = MODULES / "@microsoft/sarif-multitool-linux/Sarif.Multitool"
    command = ["env", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", tool, "validate", "out/a.sarif", "--rule-kind", "Gh"]
    said = failing.tool(*command)
    assert "1 files scanned" in said and not re.search(r"(error|warning) [A-Z]+\d+", said), said


def test_a_waived_finding_is_no_sarif_result_and_no_junit_failure(failing):
    (run,) = json.loads(failing.reports["sarif"])["runs"]
    assert run["automationDetails"]["id"] == "memcontract/watch/"
    (grew,) = (result for result in run["results"] if result["ruleId"] == "type-grew")
    (waived,) = run["properties"]["waived"]
    place = grew["locations"][0]["physicalLocation"]
    assert unquote(place["artifactLocation"]["uri"]) == FILE
    assert "int added;" in (failing.folder / FILE).read_text().splitlines()[place["region"]["startLine"] - 1]
    assert (grew["level"], waived["level"], waived["suppressions"][0]["justification"]) == ("error", "note", REASON)
    assert r"\[d\](e)" in waived["message"]["text"] and "{{0}}" in waived["message"]["text"]
    assert {result["ruleId"] for result in run["results"]} <= {rule["id"] for rule in run["tool"]["driver"]["rules"]}


def junit_cases(firmware):
    firmware.tool("xmllint", "--noout", "out/junit")
    (suite,) = JUnitXml.fromfile(str(firmware.folder / "out/junit"))
    stated = (suite.tests, suite.failures, suite.errors)
    suite.update_statistics()
    assert stated == (suite.tests, suite.failures, suite.errors) and len({case.name for case in suite}) == suite.tests
    return {case.name: case for case in suite}


def test_junit(failing):
    cases = junit_cases(failing)
    (failure,) = cases[f"type-grew: {TYPE}"].result
    assert isinstance(failure, Failure) and f"{FILE}:5: new field 'added'" in failure.text
    assert CLEAN_REASON in cases["type-grew: note"].system_out
    assert [name for name, case in cases.items() if case.result] == [f"type-grew: {TYPE}"] and "over-budget" in cases


@needs_npm_packages
def test_annotations_are_escaped_as_githubs_toolkit_does(failing):
    *commands, verdict = failing.reports["github"].splitlines()
    assert verdict.startswith("memcontract: the contract is violated")
    parts = [re.fullmatch(r"::(\w+) title=(.*),file=(.*),line=(\d+)::(.*)", line).groups() for line in commands]
    calls = [[level, unquote(text), unquote(title), unquote(file), line] for level, title, file, line, text in parts]
    script = """const core = require(process.argv[1]);
        for (const [level, text, title, file, startLine] of JSON.parse(process.argv[2])) core[level](text, {title, file, startLine});"""
    assert failing.tool("node", "-e", script, MODULES / "@actions/core", json.dumps(calls)).splitlines() == commands
    assert (calls[0][0], *calls[0][3:]) == ("error", FILE, "5") and TYPE in calls[0][1]
    assert CLEAN_REASON in calls[-1][1]


def test_gitlab_items_have_the_six_fields(failing):
    items = json.loads(failing.reports["gitlab"])
    assert [(item["check_name"], item["severity"]) for item in (items[0], items[1], items[-1])] == [
        ("type-grew", "critical"),
        ("new-allocation", "minor"),
        ("type-grew", "info"),
    ]
    assert items[0]["location"] == {"path": FILE, "lines": {"begin": 5}} and TYPE in items[0]["description"]
    assert REASON in items[-1]["description"] and len({item["fingerprint"] for item in items}) == len(items)


def test_the_header_holds_none_of_the_users_text(firmware):
    text = json.dumps("*/ #error \n#error \\")
    firmware.write(
        "a*/c.yaml",
        f"""
        version: 1
        targets: {{watch: {{build: build}}}}
        types: {{{text}: 8, "{TYPE}": 8, box: {{budget: 8, type: {text}}}}}
        retired: {{{text}: {text}}}
        waivers: [{{rule: type-missing, subject: {text}, reason: {text}}}]
        """,
    )
    firmware.run("header", "-c", "a*/c.yaml", "-o", "a*/sizes.h")
    firmware.write("main.c", "")
    assert firmware.values("main.c", "MEMCONTRACT_BUDGET_box", flags=["-include", "a*/sizes.h"]) == [8]
    assert "error" not in (firmware.folder / "a*/sizes.h").read_text()


def test_fingerprints_outlast_lines_sizes_and_releases_and_paths_start_at_the_repository(project):
    project.tool("git", "init", "-q")
    firmware = Firmware(project.folder / "fw")

    def fingerprints(source):
        firmware.source(source)
        reports = write_reports(firmware, code=1)
        (item,) = json.loads(reports["gitlab"])
        (result,) = json.loads(reports["sarif"])["runs"][0]["results"]
        assert item["location"]["path"] == "fw/main.c" and ",file=fw/main.c," in reports["github"]
        return item["fingerprint"], result["partialFingerprints"]

    firmware.release("1.0", allocated("t", "int a;"))
    first = fingerprints(allocated("t", "int a, b;"))
    firmware.release("1.1")
    assert fingerprints("\n\n" + allocated("t", "int a, b, c;")) == first


@needs_npm_packages
def test_a_pass_and_an_open_question_in_every_format(firmware):
    firmware.release("1.0", allocated("t", "int a;"))
    reports = write_reports(firmware, code=0)
    assert json.loads(reports["gitlab"]) == [] == json.loads(reports["sarif"])["runs"][0]["results"]
    assert "::" not in reports["github"] and "the contract holds" in reports["markdown"]
    assert not any(case.result for case in junit_cases(firmware).values())
    (firmware.folder / "out/sarif").rename(firmware.folder / "pass.sarif")

    firmware.database("main.c", compiler=["no-such-gcc"])
    reports = write_reports(firmware, code=3)
    assert all("no-such-" in text for text in reports.values())
    assert all(isinstance(case.result[0], Error) for case in junit_cases(firmware).values())
    assert reports["github"].startswith("::error ")
    firmware.tool("node", ROOT / "tests/e2e/sarif_schema.js", "out/sarif", "pass.sarif")


def test_long_reports_keep_to_githubs_limits_in_whole_rows(firmware):
    def types(extra):
        return "".join(allocated(f"a_type_with_quite_a_long_name_{i}", "int a;" + extra(i)) for i in range(900))

    firmware.release("1.0", types(lambda i: ""))
    firmware.source(types(lambda i: f"int b[{i + 1}];"))
    reports = write_reports(firmware, code=1)
    firmware.run("snapshot", "-o", "now.json")
    diff = firmware.run("diff", "baselines/1.0/watch.json", "now.json", "--format", "markdown").stdout
    for markdown in (reports["markdown"], diff):
        page = Rendered(markdown)
        assert 30_000 < len(markdown.encode()) <= 65_536 and page.tags.count("details") == page.tags.count("/details")
        rows = [row for row in page.rows if "_name_" in row[0] + row[1]]
        assert all(row[-1] for row in rows) and "_name_899" in "".join(rows[0])
        assert len(rows) + int(re.search(r"(\d+) more left out", page.text)[1]) == 900
    errors = [line for line in reports["github"].splitlines() if line.startswith("::error")]
    assert len(errors) == 10 and "_name_899" in errors[0] and "891 more" in errors[-1]


def on_terminal(firmware, *arguments, **variables):
    reader, writer = pty.openpty()
    environment = {"PATH": os.environ["PATH"], "TERM": "xterm", **variables}
    subprocess.run([PROGRAM, *arguments], cwd=firmware.folder, stdout=writer, env=environment, check=True)
    os.close(writer)
    shown = b""
    # A terminal gives its text in pieces, and ends with an error.
    with open(reader, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while piece := terminal.read(65536):
            shown += piece
    return shown.decode().replace("\r\n", "\n")


def test_the_diff_is_side_by_side_and_coloured_only_on_a_terminal(firmware):
    firmware.release("1.0", "struct t { char kind; short gone; int due; unsigned on : 1; };")
    firmware.source("struct t { char kind; int added[2]; int due; unsigned on : 2; };")
    firmware.run("snapshot", "-o", "now.json")
    arguments = ["diff", "baselines/1.0/watch.json", "now.json"]
    plain = firmware.run(*arguments).stdout
    assert [" ".join(line.split()) for line in plain[plain.index("  offset  size") :].splitlines()[:6]] == [
        "offset size old | offset size new",
        "0 1 char kind | 0 1 char kind",
        "2 2 short int gone -",
        "+ 4 8 int[2] added",
        "4 4 int due > 12 4 int due",
        "8 :1 unsigned int on ~ 16 :2 unsigned int on",
    ]
    coloured = on_terminal(firmware, *arguments, "--report", "text=file.txt")
    assert "\x1b[32m" in coloured and re.sub(r"\x1b\[\d+m", "", coloured) == plain
    assert (firmware.folder / "file.txt").read_text() == plain
    assert on_terminal(firmware, *arguments, NO_COLOR="1") == on_terminal(firmware, *arguments, TERM="dumb") == plain
