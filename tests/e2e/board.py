"""Programs for QEMU's Cortex-M4, started as the watch example is."""

from project import M4, MACROS, ROOT

BOARD = ROOT / "examples/watch/board"
NANO = [*M4, "--specs=nano.specs"]
QEMU = ["qemu-system-arm", "-M", "mps2-an386", "-display", "none", "-semihosting", "-kernel"]


def link(project, *inputs, output="firmware.elf"):
    start = ["-nostartfiles", "--specs=rdimon.specs", f"-T{BOARD}/mps2-an386.ld", BOARD / "startup.c"]
    project.tool(*NANO, "-g", f"-I{MACROS}", *start, *inputs, "-o", output)


def boot(project, program="firmware.elf"):
    return project.tool("timeout", "60", *QEMU, program)


def run_on_qemu(project, *inputs):
    """With the whole of newlib, and all the RAM that the board has."""
    script = (BOARD / "mps2-an386.ld").read_text()
    project.write("roomy.ld", script.replace("256K", "4M").replace("= 1M", "= 4M").replace("32K", "1M"))
    start = ["-nostartfiles", "--specs=rdimon.specs", "-Troomy.ld", "-Wl,--defsym=_fini=0", BOARD / "startup.c"]
    project.tool(*M4, "-w", *start, *inputs, "-lm", "-o", "firmware.elf")
    return project.tool("timeout", "300", *QEMU, "firmware.elf")
