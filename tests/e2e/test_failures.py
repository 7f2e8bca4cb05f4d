"""A run that cannot do its work names the cause, and leaves nothing behind."""

import os
import shutil
import subprocess

import wire
from firmware import allocated
from project import M4, PROGRAM

SOURCE = allocated("t", "int a;")


def run_under(firmware, *command):
    done = subprocess.run([str(word) for word in command], cwd=firmware.folder, capture_output=True, text=True)
    return done.returncode, done.stderr


def test_a_part_of_the_program_that_cannot_start_says_why(firmware, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    (prefix / "bin").mkdir()
    shutil.copy(PROGRAM, prefix / "bin")
    (installed,) = PROGRAM.parents[1].glob("lib*/memcontract/memcontract-scan")
    scanner = prefix / installed.relative_to(PROGRAM.parents[1])
    scanner.parent.mkdir(parents=True)
    code, said = run_under(firmware, prefix / "bin/memcontract", "heap", "record", "--preload", "-o", "t", "--", "true")
    assert code == 2 and "libmemcontract-preload.so: it is missing" in said
    firmware.source(SOURCE)

    def said_with(program):
        scanner.write_bytes(program)
        scanner.chmod(0o755)
        code, said = run_under(firmware, prefix / "bin/memcontract", "snapshot")
        assert code == 3
        return said

    assert "libzstX.so" in said_with(installed.read_bytes().replace(b"libzstd.so", b"libzstX.so"))
    assert "out of luck" in said_with(b"#!/bin/sh\necho out of luck >&2\nexit 1")


def test_a_baseline_in_a_read_only_tree(firmware):
    firmware.source(SOURCE)
    firmware.folder.chmod(0o555)
    without_privilege = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    code, said = run_under(firmware, *without_privilege, PROGRAM, "baseline", "1.0")
    firmware.folder.chmod(0o755)
    assert code == 2 and "Permission denied" in said


def test_a_baseline_past_the_limit_on_file_sizes(firmware):
    firmware.source(SOURCE)
    for _ in ("without a cache", "with one"):
        before = set(firmware.folder.rglob("*"))
        code, said = run_under(firmware, "prlimit", "--fsize=0", PROGRAM, "baseline", "1.0")
        assert code == 2 and "File too large" in said
        assert set(firmware.folder.rglob("*")) == before
        firmware.run("snapshot")


NO_WAITPID = "int waitpid(void) { errno = ECHILD; return -1; }"
NO_PIDFD = """
#include <dlfcn.h>
#include <sys/syscall.h>
long syscall(long n, long a, long b, long c, long d, long e, long f) {
  if (n != SYS_pidfd_open) return ((__typeof__(&syscall))dlsym(RTLD_NEXT, "syscall"))(n, a, b, c, d, e, f);
  errno = ENOSYS;
  return -1;
}"""


def refusing(firmware, function):
    """A command's prefix, under which memcontract gets this function for the C library's."""
    unset = 'int unsetenv(const char*); __attribute__((constructor)) static void once(void) { unsetenv("LD_PRELOAD"); }'
    firmware.write("refuse.c", f"#include <errno.h>\n{unset}\n{function}")
    firmware.tool("gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "refuse.c", "-o", "refuse.so")
    return ["env", "LD_PRELOAD=./refuse.so"]


def test_a_programs_exit_code_is_never_made_up(firmware):
    (firmware.folder / "whole.trace").write_bytes(wire.blocks(("t", 8, 1)))

    def record(prefix, exit_code):
        program = ["sh", "-c", f"cat whole.trace; exit {exit_code}"]
        return run_under(firmware, *prefix, PROGRAM, "heap", "record", "-o", "app.trace", "--", *program)

    code, said = record(refusing(firmware, NO_WAITPID), 1)
    assert code == 3 and "how is not known" in said
    assert [record(["env", "--ignore-signal=CHLD"], exit_code)[0] for exit_code in (0, 1)] == [0, 3]


def test_a_probe_of_enums_that_hangs_is_no_answer_even_without_pidfd_open(firmware):
    hang = 'for last; do :; done; grep -qs "sizeof(enum e) == 1" "$last" && exec sleep 20'
    firmware.write("gcc", f'#!/bin/sh\n{hang}\nexec {" ".join(M4)} "$@"\n').chmod(0o755)
    firmware.source(SOURCE)
    firmware.database("main.c", compiler=["./gcc"])
    limited = [*refusing(firmware, NO_PIDFD), "MEMCONTRACT_TIME_LIMIT=2"]
    code, _ = run_under(firmware, *limited, PROGRAM, "snapshot", "-o", "now.json")
    assert code == 3 and "did not finish in 2 seconds" in (firmware.folder / "now.json").read_text()
