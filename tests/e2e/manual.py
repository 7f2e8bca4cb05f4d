"""Reads the manual, and runs the commands that it shows."""

import os
import re
import subprocess

from project import PROGRAM, ROOT


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def follow(page, folder, environment):
    """Runs a page's commands in one shell. Each must exit as its comment says, and print what the page shows."""
    # `bash -e` overlooks a failure before `&&`.
    script = "".join(blocks(page, "sh")).replace(" && ", "\n")
    script = re.sub(r"^(.*)# exits (\d)$", r"status=0; \1 || status=$?; [ $status = \2 ]", script, flags=re.M)
    said = shell(folder, script, environment=environment)
    rest = said
    for line in "".join(blocks(page, "text")).splitlines():
        assert line.strip() == "..." or line in rest, f"{line}\nis not in\n{rest}"
        rest = rest[max(rest.find(line), 0) :]
    return said


def environment_with(prefix=PROGRAM.parents[1], **variables):
    """As a user has it once the program is installed under PREFIX."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("MEMCONTRACT", "GITHUB", "CI", "TF_BUILD"))
    }
    identity = {f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    paths = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "PKG_CONFIG_PATH": f"{prefix}/share/pkgconfig"}
    return kept | identity | paths | variables


def shell(folder, script, code=0, environment=None):
    """Runs a script to its first failure, and gives all that it printed."""
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        cwd=folder,
        env=environment or environment_with(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode != 0 if code is None else done.returncode == code, f"{script}\n{done.stdout}"
    return done.stdout


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link."""
    for link in re.findall(r"\]\(([^)]+)\)", prose(page)):
        if "://" not in link:
            name, _, anchor = link.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def broken_links(page):
    return [f"{file}#{a}" for file, a in links(page) if not file.exists() or (a and a not in anchors(file))]
