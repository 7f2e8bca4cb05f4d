"""Builds the programs in tests/device with the recorder, for the host and for QEMU."""

import re

from board import BOARD, NANO, QEMU
from project import ROOT

STUB = ROOT / "runtime-stub"
DEVICE = ROOT / "tests/device"
GOLDEN = ROOT / "tests/golden"
STRICT = ["-std=c99", "-Wall", "-Wextra", "-Wno-missing-field-initializers", "-Werror", "-g"]
CORE = [f"-I{STUB}/include", STUB / "recorder.c", STUB / "budget.c"]
PICOLIBC = [
    "--specs=picolibc.specs",
    "--oslib=semihost",
    "-Wl,--defsym=__flash=0,--defsym=__flash_size=1M,--defsym=__ram=0x20000000,--defsym=__ram_size=256K",
]


def link_flags(adapter):
    """As the adapter's header gives them."""
    return re.findall(r"-Wl,\S+", (STUB / f"include/memcontract/{adapter}.h").read_text())


WRAP = link_flags("newlib")


def for_host(project, source, *more, output="app"):
    project.tool("gcc", *STRICT, "-O1", DEVICE / source, *CORE, STUB / "ports/posix.c", *more, "-o", output)
    return [f"./{output}"]


def for_device(project, source, *more, output="app.elf", compiler=NANO):
    """Gives the command that runs it. The UART goes to standard output, as semihosting does."""
    start = ["-nostartfiles", "--specs=rdimon.specs", f"-T{BOARD}/mps2-an386.ld", BOARD / "startup.c"]
    ports = [STUB / "ports/uart.c", STUB / "ports/semihosting.c"]
    flags = [*STRICT, "-std=gnu99", "-Os", "-Wl,--build-id"]
    project.tool(*compiler, *flags, *start, DEVICE / source, *CORE, *ports, *more, "-o", output)
    return [*QEMU, output, "-monitor", "none", "-serial", "file:/dev/stdout"]


def figures_in(log):
    """The `name number` pairs that a test program printed."""
    return {name: int(number) for name, number in re.findall(r"(\w+) (-?\d+)", log)}


def record(project, command, *flags, code=0, trace="app.trace"):
    """Gives the program's log and the trace's report."""
    log = project.run("heap", "record", "-o", trace, "--timeout", 100, *flags, "--", *command, code=code).stdout
    return log, project.json("heap", "report", trace, code=code)


def shares(listed):
    return {share["name"]: share for share in listed}
