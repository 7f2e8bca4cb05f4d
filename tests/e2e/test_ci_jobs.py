"""The GitHub action and the GitLab job: linted, and their steps run on a shallow clone and a mock of GitHub."""

import json
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml
from extras import ACTIONLINT, needs_actionlint, needs_npm_packages
from firmware import allocated
from manual import environment_with, shell
from project import ROOT, Project
from repository import Versioned, commit, git

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


@needs_actionlint
def test_actionlint_accepts_the_workflow_and_the_actions_steps(project):
    commit(project)
    project.write("tools/memcontract/action.yml", (ROOT / "action.yml").read_text())
    project.write(".github/workflows/memory.yml", (ROOT / "ci/github/workflow.yml").read_text())
    project.write(".github/workflows/release.yml", (ROOT / ".github/workflows/release.yml").read_text())
    # It reads a composite action's steps only as a workflow's.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: output["value"] for name, output in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-24.04", "outputs": outputs, "steps": ACTION["runs"]["steps"]}
    workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    project.write(".github/workflows/steps.yml", yaml.safe_dump(workflow))
    project.tool(ACTIONLINT)


def test_no_action_runs_on_node_20():
    first_on_node_24 = {"cache": 5, "checkout": 5, "download-artifact": 7, "github-script": 8, "upload-artifact": 6}
    files = [ROOT / "action.yml", ROOT / "ci/github/workflow.yml", ROOT / ".github/workflows/release.yml"]
    used = re.findall(r"uses: actions/(.*)@v(\d+)", "".join(file.read_text() for file in files))
    assert used and [name for name, major in used if int(major) < first_on_node_24[name]] == []


class MockGitHub(BaseHTTPRequestHandler):
    """The comments of one pull request, in pages of one, as an installation's token sees them."""

    def answer(self, status, body, link=None):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        if link:
            self.send_header("Link", f'<{link}>; rel="next"')
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        path, comments = "/repos/o/r/issues/7/comments", self.server.comments
        if not self.path.startswith(path):
            return self.answer(403, {"message": "Resource not accessible by integration"})
        page = int((re.findall(r"\?page=(\d+)", self.path) or [0])[0])
        self.answer(
            200, comments[page : page + 1], page + 1 < len(comments) and f"{self.server.url}{path}?page={page + 1}"
        )

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]
        comments = self.server.comments
        if self.server.read_only:
            return self.answer(403, {"message": "Resource not accessible by integration"})
        if self.command == "POST":
            comments.append({"id": len(comments), "user": {"type": "Bot"}, "body": body})
        else:
            comments[int(self.path.removeprefix("/repos/o/r/issues/comments/"))]["body"] = body
        self.answer(200, {})

    do_PATCH = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def github():
    with HTTPServer(("127.0.0.1", 0), MockGitHub) as server:
        server.url, server.comments, server.read_only = f"http://127.0.0.1:{server.server_port}", [], False
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def pull_request(tmp_path):
    """A shallow clone of a change that grows a type and turns the rule off, and the commit that it is against."""
    origin = Versioned(tmp_path / "origin")
    origin.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_library(p main.c)")
    origin.write("main.c", "#include <stdlib.h>\n" + allocated("t", "int a;"))
    origin.run("baseline", "1.0")
    commit(origin)
    base = git(origin, "rev-parse", "HEAD")
    origin.write("main.c", "#include <stdlib.h>\n" + allocated("t", "int a, b;"))
    origin.contract("rules: {type-grew: off}")
    commit(origin)
    git(origin, "clone", "-q", "--depth=1", origin.folder.as_uri(), tmp_path / "clone")
    clone = Versioned(tmp_path / "clone")
    git(clone, "checkout", ".")
    return clone, base


def run_action(clone, github, against, head="o/r", base_sha="", head_sha=""):
    """Runs the steps as the runner would. Gives the exit code, the log and the summary."""
    temp = clone.folder.parent
    sides = {"head": {"repo": {"full_name": head}}, "base": {"repo": {"full_name": "o/r"}}}
    files = {"GITHUB_EVENT_PATH": json.dumps({"pull_request": {"number": 7, **sides}})}
    files |= {"GITHUB_OUTPUT": "", "GITHUB_STEP_SUMMARY": "", "GITHUB_PATH": ""}
    for name, text in files.items():
        (temp / name).write_text(text)
    environment = environment_with(
        **{name: str(temp / name) for name in files},
        GITHUB_ACTION_PATH=str(ROOT),
        GITHUB_API_URL=github.url,
        GITHUB_REPOSITORY="o/r",
        RUNNER_TEMP=str(temp),
        no_proxy="127.0.0.1",
    )
    values = {f"inputs.{name}": entry["default"] for name, entry in ACTION["inputs"].items()} | {
        "inputs.against": against,
        "github.action_repository": "",
        "github.event.pull_request.base.sha": base_sha,
        "github.event.pull_request.head.sha": head_sha,
    }
    log = ""
    for step in ACTION["runs"]["steps"]:
        if step.get("uses", "").startswith("actions/cache"):
            continue
        variables = {name: values[text.strip("${} ")] for name, text in step.get("env", {}).items()}
        variables["SCRIPT"] = step.get("with", {}).get("script", "")
        script = step.get("run", f'node {ROOT}/tests/e2e/run_comment.js "$SCRIPT"')
        code = int(variables.get("EXIT_CODE", 0))
        log += shell(clone.folder, script, code, environment | variables)
        for line in (temp / "GITHUB_OUTPUT").read_text().splitlines():
            values["steps.check.outputs." + line.split("=")[0]] = line.split("=", 1)[1]
    assert (temp / "GITHUB_PATH").read_text() == ""
    assert code == 2 or (Path(values["steps.check.outputs.reports"]) / "report.html").exists()
    return code, log, (temp / "GITHUB_STEP_SUMMARY").read_text()


@needs_npm_packages
def test_the_action_annotates_sums_up_and_keeps_one_comment(pull_request, github):
    clone, base = pull_request
    code, log, summary = run_action(clone, github, base)
    assert code == 1 and "::error title=memcontract%3A type-grew,file=main.c" in log and "type-grew is off" in log
    (comment,) = github.comments
    assert "violated" in summary and comment["body"].endswith(summary)

    github.comments[:] = [{**comment, "user": {"type": "User"}}, {**comment, "id": 1}]
    assert run_action(clone, github, "")[0] == 0
    assert ["violated" in comment["body"] for comment in github.comments] == [True, False]
    assert run_action(clone, github, "no-such-ref")[0] == 2
    assert len(github.comments) == 2 and "could not run" in github.comments[1]["body"]


def test_the_action_reads_another_users_checkout_with_an_old_git(pull_request, tmp_path):
    """Before 2.38, git took no safe.directory from the environment."""
    clone, base = pull_request
    old_git = f'#!/bin/sh\nunset GIT_CONFIG_COUNT\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec {shutil.which("git")} "$@"'
    Project(tmp_path).write("old/git", old_git).chmod(0o755)
    # The fetch needs the user's own settings, which also trust the origin.
    origin = tmp_path / "origin"
    git(clone, "remote", "set-url", "origin", "short:")
    (tmp_path / ".gitconfig").write_text(
        f'[url "{origin.as_uri()}"]\ninsteadOf = short:\n[safe]\ndirectory = {origin}/.git'
    )
    files = {name: str(tmp_path / name) for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    inputs = {"CONTRACT": "memcontract.yaml", "TARGET": "", "SKIP": "", "AGAINST": base}
    environment = environment_with(HOME=str(tmp_path), RUNNER_TEMP=str(tmp_path), GITHUB_ACTION_PATH=str(ROOT))
    environment |= files | inputs | {"PATH": f"{tmp_path}/old:{environment['PATH']}"}
    assert "type-grew is off" in shell(clone.folder, str(ROOT / "ci/github/check.sh"), 0, environment)


@needs_npm_packages
def test_without_the_right_to_comment_the_summary_stands(pull_request, github):
    clone, base = pull_request
    code, log, summary = run_action(clone, github, base, head="someone/r")
    assert (code, github.comments) == (1, []) and "fork" in log and "violated" in summary
    github.read_only = True
    code, log, _ = run_action(clone, github, "")
    assert code == 0 and "::warning::Could not comment" in log


@needs_npm_packages
def test_what_the_base_branch_did_since_is_not_the_pull_requests_doing(tmp_path, github):
    origin = Versioned(tmp_path / "origin")
    origin.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_library(p main.c)")
    origin.write("main.c", "#include <stdlib.h>\n" + allocated("t", "int a;"))
    origin.run("baseline", "1.0")
    commit(origin)
    base = git(origin, "rev-parse", "HEAD")
    git(origin, "checkout", "-q", "-b", "change")
    origin.write("README", "Words.")
    commit(origin)
    git(origin, "checkout", "-q", "main")
    origin.contract("exclude: [tests]")
    commit(origin)
    newer_base, change = git(origin, "rev-parse", "main", "change").split()
    git(origin, "checkout", "-q", "-b", "merged")
    git(origin, "merge", "-q", "--no-edit", "change")
    git(origin, "clone", "-q", "--depth=1", origin.folder.as_uri(), tmp_path / "clone")
    clone = Versioned(tmp_path / "clone")
    git(clone, "checkout", ".")
    assert run_action(clone, github, base, base_sha=base, head_sha=change)[0] == 0
    # A merge that is the pull request's own head vouches for nothing.
    assert run_action(clone, github, base, base_sha=base, head_sha=git(clone, "rev-parse", "HEAD"))[0] == 1

    job = yaml.safe_load((ROOT / "ci/gitlab/job.yml").read_text())["memcontract"]
    commits = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": base, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": newer_base}
    shell(clone.folder, "\n".join(job["script"][1:]), 0, environment_with(**commits))


def test_the_gitlab_job(pull_request):
    clone, base = pull_request
    job = yaml.safe_load((ROOT / "ci/gitlab/job.yml").read_text())["memcontract"]
    git(clone, "fetch", "-q", "--unshallow")
    environment = environment_with(CC="arm-none-eabi-gcc", LDFLAGS="--specs=nosys.specs")
    environment |= job["variables"]
    named = {"MEMCONTRACT_INSTALL": str(ROOT / "ci/install.sh"), "MEMCONTRACT_ARCHIVE": "none.tar.xz"}
    assert "no such archive" in shell(clone.folder, *job["before_script"], 2, environment | named)
    shell(clone.folder, "\n".join(job["before_script"] + job["script"]), 0, environment)
    assert all(any((clone.folder / path).iterdir()) for path in job["cache"][1]["paths"])
    shell(clone.folder, "\n".join(job["script"]), 1, environment | {"CI_MERGE_REQUEST_DIFF_BASE_SHA": base})
    reports = job["artifacts"]["reports"]
    quality = json.loads((clone.folder / reports["codequality"]).read_text())
    assert {item["check_name"] for item in quality} == {"this-change", "type-grew", "contract-loosened"}
    clone.tool("xmllint", "--noout", reports["junit"])
    assert all((clone.folder / path).exists() for path in job["artifacts"]["paths"])
