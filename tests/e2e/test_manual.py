"""The manual's links, references and length. Its commands are run by test_archive.py and test_recorder.py."""

import re
import sys

import pytest
import yaml
from manual import broken_links, links, prose
from project import PROGRAM, ROOT, Project

PAGES = [ROOT / name for name in Project(ROOT).tool("git", "ls-files", "*.md").split()]
GENERATED = [ROOT / f"docs/reference/{name}.md" for name in ("commands", "contract", "rules")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_leads_to_a_file_and_heading(page):
    assert broken_links(page) == []


def test_the_readme_links_to_each_page():
    assert set((ROOT / "docs").rglob("*.md")) <= {file for file, _ in links(ROOT / "README.md")}


def test_the_references_are_what_dev_docs_writes(project):
    project.tool(sys.executable, ROOT / "docs/references.py", PROGRAM, ".")
    for page in GENERATED:
        assert (project.folder / page.name).read_text() == page.read_text(), "run ./dev docs"


def test_each_engine_that_is_run_has_a_page_of_the_same_shape():
    pages = [page.read_text() for page in (ROOT / "docs/engines").glob("*.md")]
    assert len({tuple(re.findall(r"^\| (.+?) \|", text, re.M)) for text in pages}) == 1
    named = {name for text in pages for name in re.findall(r"`(.+?)`", text.splitlines()[2])}
    platforms = (ROOT / "contract/platforms").glob("*.yaml")
    assert named == {file.stem for file in platforms if "driver" in yaml.safe_load(file.read_text())}


def test_the_written_prose_is_at_most_11000_words():
    written = [page for page in PAGES if page not in GENERATED]
    assert sum(bool(re.search(r"\w", word)) for page in written for word in prose(page).split()) <= 11_000
