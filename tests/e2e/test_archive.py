"""The archive: in a root that has nothing but glibc and the firmware's compiler, and through ci/install.sh."""

import functools
import hashlib
import os
import re
import shutil
import subprocess
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from firmware import Firmware, allocated
from manual import blocks, broken_links, environment_with, follow, shell
from project import PROGRAM, ROOT, Project

pytestmark = pytest.mark.xdist_group("archive")
INSTALL = ROOT / "ci/install.sh"


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """At the quickest compression, which only makes it larger, and the folder that it unpacks to."""
    work = Project(tmp_path_factory.mktemp("an archive"))
    file = Path(work.tool("env", "XZ_OPT=-0", ROOT / "packaging/archive.sh", PROGRAM.parents[1], ".").strip())
    work.tool("sha256sum", "--check", f"{file}.sha256")
    work.tool("tar", "-xf", file)
    (top,) = (path for path in work.folder.iterdir() if path.is_dir())
    return file, top


def test_what_it_holds(archive, project):
    file, top = archive
    version = project.tool(top / "bin/memcontract", "--version").split()[1]
    assert file.name == f"{top.name}.tar.xz" == f"memcontract-{version}-linux-x86_64.tar.xz"
    assert file.stat().st_size < 60e6 and (top / "lib/clang/19/include/stddef.h").exists()
    binaries = [top / "bin/memcontract", *top.glob("lib*/memcontract/*")]
    needed = re.findall(r"Name: GLIBC_2\.(\d+)", project.tool("readelf", "-V", *binaries))
    assert 34 <= max(map(int, needed)) <= 35
    licences = top / "share/doc/memcontract/licences"
    notice = (licences / "README").read_text()
    packages = dict(re.findall(r"^(\S+) (\S+) https://snapshot.debian.org/package/\S+/\S+/$", notice, re.M))
    assert packages["libdw1"] == project.tool("dpkg-query", "-W", "-f", "${Version}", "libdw1")
    for library in (top / "lib/memcontract").iterdir():
        is_debians = library.read_bytes() == Path("/usr/lib/x86_64-linux-gnu", library.name).read_bytes()
        assert is_debians == (f"{library.name} is not Debian's" not in notice)
    assert (licences / "arc4random.c").exists()
    assert {"llvm-19-dev", "libz3-4", "libstdc++6", "libdw1"} <= set(packages)
    assert all("opyright" in (licences / package).read_text() for package in packages)
    assert subprocess.run(["grep", "-rlIFw", ROOT, top]).returncode == 1


def test_it_gates_in_a_bare_root(archive, tmp_path):
    if subprocess.run(["unshare", "-rm", "true"]).returncode != 0:
        pytest.skip("this machine allows no user namespace, which the bare root needs")
    root = Project(tmp_path)
    tools = [Path(shutil.which(f"arm-none-eabi-{name}")) for name in ("gcc", "as")]
    cc1 = root.tool(tools[0], "-print-prog-name=cc1").strip()
    libraries = set(re.findall(r"(/\S+) \(0x", root.tool("ldd", *tools, cc1, "/usr/bin/awk")))
    assert not re.search("stdc|LLVM|clang|z3|libdw|libgcc", " ".join(libraries))
    root.tool("cp", "-L", "--parents", *tools, *libraries, ".")
    mounted = ["/proc", "/dev", "/usr/lib/gcc/arm-none-eabi", "/usr/lib/arm-none-eabi", "/usr/include/newlib"]
    mounts = "".join(f"mkdir -p .{folder} && mount --rbind {folder} .{folder} && " for folder in mounted)
    shutil.copytree(archive[1], tmp_path / "anywhere", copy_function=os.link)
    (tmp_path / "tmp").mkdir()
    shutil.copytree("/etc/alternatives", tmp_path / "etc/alternatives", symlinks=True)

    firmware = Firmware(tmp_path / "firmware")
    firmware.contract('apis: {"make": {}}')
    source = "#include <stdlib.h>\nvoid *make(unsigned n) { return malloc(n < 9 ? %s : 1); }\n"
    firmware.write("main.c", source % "n" + allocated("t", "int a;"))
    firmware.database("main.c")
    database = firmware.folder / "build/compile_commands.json"
    database.write_text(database.read_text().replace(str(tmp_path), ""))

    def run(arguments, code):
        inside = f"env -i PATH=/usr/bin {shutil.which('unshare')} --root=. --wd=/firmware /anywhere/bin/memcontract"
        return shell(tmp_path, f"unshare -rm sh -c '{mounts}{inside} {arguments}'", code)

    run("baseline 1.0", 0)
    assert "pass:" in run("check", 0)
    firmware.write("main.c", source % "n + 1" + allocated("t", "int a, b;"))
    said = run("check", 1)
    assert "'t' grew from 4 to 8" in said and "make" in said


def test_the_guide_and_the_page_for_app_authors_work_as_printed(archive, project):
    top = archive[1]
    environment = environment_with(top)
    said = follow("docs/guide.md", project.folder, environment)
    assert blocks("README.md", "text")[0] in said
    assert str(top) in (project.folder / "clock/build/CMakeCache.txt").read_text()
    shell(project.folder, "mkdir author && cp -r clock/memcontract.yaml clock/baselines author")
    follow("docs/app-authors.md", project.folder / "author", environment)


def test_the_manuals_links_lead_to_files_of_the_archive(archive):
    pages = list((archive[1] / "share/memcontract").rglob("*.md"))
    assert (archive[1] / "share/doc/memcontract/manual/guide.md").resolve() in pages
    assert [link for page in pages for link in broken_links(page)] == []


def test_it_records_a_program(archive, project):
    environment = environment_with(archive[1])
    recorded = shell(
        project.folder,
        "memcontract heap record --preload -o run.trace -- ls && memcontract heap report run.trace",
        0,
        environment,
    )
    assert "peak" in recorded


class Releases(SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.asked.append(self.path)

    def log_error(self, *_):
        pass


@pytest.fixture
def releases(tmp_path):
    """Release 9.9.9 is a small stand-in, since unpacking the real archive takes seconds."""
    site = Project(tmp_path / "site")
    name = "memcontract-9.9.9-linux-x86_64"
    site.write(f"{name}/bin/memcontract", "#!/bin/sh\necho memcontract 9.9.9").chmod(0o755)
    shell(site.folder, f"mkdir v9.9.9 && cd v9.9.9 && tar -C .. -cJf {name}.tar.xz {name} && sha256sum * >../sum")
    (site.folder / "sum").rename(site.folder / f"v9.9.9/{name}.tar.xz.sha256")
    with HTTPServer(("127.0.0.1", 0), functools.partial(Releases, directory=site.folder)) as server:
        server.asked, server.file = [], site.folder / f"v9.9.9/{name}.tar.xz"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def install(folder, releases, code=0, script=INSTALL, **settings):
    """All that it said, and then what the installed program says."""
    settings = {"RELEASES": f"http://127.0.0.1:{releases.server_port}", "DOWNLOADS": "kept"} | settings
    variables = {f"MEMCONTRACT_{name}": str(value) for name, value in settings.items()}
    environment = environment_with(no_proxy="127.0.0.1", RUNNER_TEMP=str(folder), **variables)
    return shell(folder, f'folder=$("{script}"); "$folder/memcontract" --version', code, environment)


def test_a_local_archive_is_verified(archive, releases, tmp_path):
    assert install(tmp_path, releases, ARCHIVE=archive[0]).count("memcontract 0.") == 2
    alone = Path(shutil.copy(releases.file, tmp_path))
    assert "give its checksum" in install(tmp_path, releases, 2, ARCHIVE=alone)
    assert "9.9.9" in install(
        tmp_path, releases, ARCHIVE=alone, SHA256=hashlib.sha256(alone.read_bytes()).hexdigest().upper()
    )
    assert "expected checksum" in install(tmp_path, releases, 2, ARCHIVE=releases.file, SHA256="0" * 64)
    assert releases.asked == []


def test_a_release_is_downloaded_once_and_verified_each_time(releases, tmp_path):
    for version in ("9.9.9", "v9.9.9"):
        assert install(tmp_path, releases, VERSION=version).endswith("memcontract 9.9.9\n")
    assert len(releases.asked) == 2 and len(list(tmp_path.glob("memcontract-*/bin"))) == 1
    (tmp_path / "kept" / releases.file.name).write_text("damaged")
    assert "9.9.9" in install(tmp_path, releases, VERSION="9.9.9") and len(releases.asked) == 4
    releases.file.write_text("replaced")
    assert "expected checksum" in install(tmp_path, releases, 2, VERSION="9.9.9", DOWNLOADS="empty")
    assert "could not be downloaded" in install(tmp_path, releases, 2, VERSION="8.0")
    assert "must look like" in install(tmp_path, releases, 2, VERSION="../9.9.9")


def test_building_is_the_last_resort_and_only_of_the_version_asked_for(releases, tmp_path):
    checkout = Project(tmp_path / "checkout")
    script = checkout.write("ci/install.sh", INSTALL.read_text())
    checkout.write("CMakeLists.txt", "project(memcontract VERSION 8.0 LANGUAGES NONE)")
    for file in (script, checkout.write("dev", "#!/bin/sh"), checkout.write("build/bin/memcontract", "#!/bin/sh")):
        file.chmod(0o755)
    assert "building from source" in install(tmp_path, releases, script=script, VERSION="8.0")
    assert "building" not in install(tmp_path, releases, 2, script=script, VERSION="8.1")
    assert install(tmp_path, releases, script=script).startswith("memcontract 0.")
