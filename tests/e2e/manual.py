"""Runs the commands that the docs show."""

import os
import re
import subprocess

from project import PROGRAM, ROOT


def shell_blocks(page, heading=""):
    text = (ROOT / page).read_text()
    if heading:
        text = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S)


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
