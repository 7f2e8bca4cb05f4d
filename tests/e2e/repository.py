"""A firmware under git."""

from firmware import Firmware

IDENTITY = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "protocol.file.allow=always"]


def git(project, *arguments):
    return project.tool("git", *IDENTITY, *arguments).strip()


def commit(project, tag=None):
    if not (project.folder / ".git").exists():
        git(project, "init", "-q", "-b", "main")
    git(project, "add", "-A")
    git(project, "commit", "-q", "--allow-empty", "-m", "Change")
    if tag:
        git(project, "tag", "-f", tag)


class Versioned(Firmware):
    def __init__(self, folder):
        super().__init__(folder)
        self.write(".gitignore", "build/\n")
