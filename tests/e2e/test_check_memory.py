"""A check whose inputs are all unchanged says again what it said, and any other check works its result out."""

import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from firmware import allocated
from project import M4, PROGRAM, Project

CHECK = ["check", "--verbose", "--skip", "workloads", "--report", "sarif=-", "--report", "json=-"]
CONTRACT = """
    version: 1
    targets: {watch: {build: build, elf: build/watch.elf}}
    platforms: [./own.yaml]
    api_list: apis.txt
    api_headers: ["sdk/*.h"]
    stack: {main: {}}
    static_ram: {}
    heaps: {pool: {symbol: pool}}
    workloads: {apps: {files: "apps/**/*.js", run: ["false", "{file}"]}}
    """


class Everything(Project):
    """A firmware with one of each kind of input, and a type that grew since its release."""

    def __init__(self, folder):
        super().__init__(folder)
        self.write("own.yaml", "allocators: {take: {size: 1}}\n")
        self.write("apis.txt", "new_t\n")
        self.write("apps/games/one.js", "")
        self.write("sdk/api.h", "void *new_t(void);\n")
        self.write("../rtos/task.c", "char pool[64]; int main(void) { return pool[0]; }\n")
        self.write("flags.rsp", "-Isdk --specs=nano.specs")
        self.database("main.c", "../rtos/task.c", flags=["@flags.rsp"])
        self.build("int a;")
        self.write("memcontract.yaml", CONTRACT.split("workloads")[0])
        self.run("baseline", "1.0")
        self.write("memcontract.yaml", CONTRACT)
        self.build("int a, b;")

    def build(self, fields, more=""):
        source = '#include <stdlib.h>\n#include "api.h"\nvoid *take(unsigned);\n' + allocated("t", fields)
        self.write("main.c", source + more)
        self.link()

    def link(self, *flags):
        self.tool(
            *M4, "-g", "--specs=nosys.specs", "-Isdk", "main.c", "../rtos/task.c", "-o", "build/watch.elf", *flags
        )

    def check(self, *prefix, flags=CHECK):
        time.sleep(0.02)  # a file stamped in the clock tick in which a run starts is not trusted
        done = subprocess.run([*prefix, PROGRAM, *flags], cwd=self.folder, capture_output=True, text=True)
        return done.returncode, done.stdout, done.stderr

    def paths_looked_at(self):
        """By the checker itself. What its compilers read, they report."""
        log = self.folder.parents[1] / "calls"
        self.check("strace", "-f", "-b", "execve", "-qq", "-y", "-e", "trace=%file", "-o", log)
        calls = re.findall(r'^\d+ +(?!execve|getcwd|readlink)\w+\((?:\w+<([^>]*)>, )?"([^"]+)"', log.read_text(), re.M)
        return {(self.folder / folder / path).resolve() for folder, path in calls}

    def forget(self):
        shutil.rmtree(self.folder / "build/.memcontract")


@pytest.fixture
def everything(tmp_path):
    return Everything(tmp_path / "workspace/firmware")


def test_every_path_that_a_check_looks_at_is_watched(everything, tmp_path, monkeypatch):
    own = tmp_path / "temporary"
    own.mkdir()
    monkeypatch.setenv("TMPDIR", str(own))
    everything.forget()
    (everything.folder / "build/.memcontract").mkdir()
    worked_out = everything.paths_looked_at()
    remembered = everything.paths_looked_at()
    cache = everything.folder / "build/.memcontract"
    assert cache / "cache" in worked_out - remembered and everything.folder / "main.c" in remembered
    assert Path("/") not in remembered
    # A folder on the way to a watched path is looked at to resolve links, and that path's status covers it.
    covered = remembered | {folder for path in remembered for folder in path.parents}
    covered.add(Path("/etc/alternatives"))  # on the way to newlib, between two links
    is_input = lambda path: not any(map(path.is_relative_to, (own, cache, "/proc", "/sys", "/dev")))  # noqa: E731
    assert set(filter(is_input, worked_out - covered)) == set()


def test_each_change_is_seen(everything):
    folder = everything.folder
    waiver = "version: 1\nwaivers: [{rule: type-grew, subject: t, up_to: 8, reason: Needed.}]\n"
    changes = [
        lambda: everything.write("memcontract.waivers.yaml", waiver),
        lambda: (folder / "memcontract.waivers.yaml").unlink(),
        lambda: everything.write("memcontract.yaml", CONTRACT + "types: {t: 4}\n"),
        lambda: everything.write("apps/games/two.js", ""),
        lambda: everything.write("apis.txt", "new_t\nmain\n"),
        lambda: everything.write("own.yaml", "allocators: {malloc: {size: 1, internal: true}}\n"),
        lambda: everything.write("own.yaml", "allocators: {take: {size: 1}}\n"),
        lambda: shutil.copytree(folder / "baselines/1.0", folder / "baselines/1.1"),
        lambda: (folder / "baselines/1.1/watch.json").rename(folder / "baselines/1.1/band.json"),
        lambda: shutil.rmtree(folder / "baselines/1.1"),
        lambda: (folder.parent / ".git").mkdir(),
        lambda: everything.link("-Wl,-u,rand,-u,strtok,-u,localtime"),
        lambda: (folder / "sdk/api.h").touch(),
        everything.link,
        lambda: (folder / "baselines/1.0/watch.code").write_bytes(b"damaged"),
    ]
    before = everything.check()
    assert before[0] == 1
    for number, change in enumerate(changes):
        assert everything.check() == before
        change()
        after = everything.check()
        assert after != before, number
        for result in folder.glob("build/.memcontract/cache-result-*"):
            result.unlink()
        assert (before := everything.check()) == after, number


def test_releases_that_are_alike_each_get_their_own_findings(firmware):
    """1.0 and 1.1 are the same files, 1.2 has their code but lists an API, and 1.3 has other code."""
    source = allocated("t", "int a;") + "void *make(void) { return malloc(%d); }"
    firmware.release("1.0", source % 8)
    firmware.release("1.1")
    firmware.contract("apis: {make: {}}")
    firmware.release("1.2")
    firmware.release("1.3", source % 4)
    firmware.source(source % 16)
    found = {(f["release"], f["rule"], f["was"]) for f in firmware.findings(code=1) if f["severity"] == "error"}
    sites = {(release, "allocation-grew", 8) for release in ("1.0", "1.1", "1.2")} | {("1.3", "allocation-grew", 4)}
    assert found == sites | {("1.2", "api-grew", 8), ("1.3", "api-grew", 4)}
    code = firmware.folder / "baselines/1.1/watch.code"
    code.write_bytes(code.read_bytes()[:40])
    assert "1.1/watch.code: the release's code is damaged" in firmware.run("check", code=2).stderr


def test_flags_and_damage_and_runs(everything):
    text = everything.check(flags=CHECK[:4])
    assert text != everything.check(flags=["check", *CHECK[2:4]]) and text == everything.check(flags=CHECK[:4])
    for result in everything.folder.glob("build/.memcontract/cache-result-*"):
        result.write_bytes(result.read_bytes().replace(b"grew", b"GREW"))
    assert everything.check(flags=CHECK[:4]) == text

    for _ in range(3):
        everything.check(flags=[*CHECK[:4], "-o", "../../said"])
        assert (said := everything.folder / "../../said").read_text() == text[1]
        said.unlink()

    everything.write(
        "memcontract.yaml",
        CONTRACT.split("heaps")[0] + "heaps: {boot: {run: [cat, ../../boot], prints: 'free {bytes}'}}",
    )
    for size in ("100", "200"):
        everything.write("../../boot", f"free {size}")
        assert f'"bytes": {size}' in everything.check(flags=["check", "--format", "json"])[1]
