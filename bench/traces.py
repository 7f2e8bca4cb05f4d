"""Measures the recorder on QEMU, and the trace commands beside heaptrack, for docs/performance.md.

It needs `heaptrack`, `time` and an earlier `./dev demo`. The recorder is built with -Os for a Cortex-M4, and its
instructions are counted over the watch face's events. heaptrack records whole backtraces, and the recorder one caller.
"""

import json
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from timing import ROOT, Words, duration, row, run, seconds

PROGRAM = ROOT / "build/bin/memcontract"
STUB = ROOT / "runtime-stub"
WATCH = ROOT / "examples/watch"
RECORDER: Words = [f"-I{STUB}/include", STUB / "recorder.c"]
DUKTAPE: Words = ["-I/usr/share/duktape", "/usr/share/duktape/duktape.c", "-lm"]
M4 = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "-Os"]
QEMU = ["qemu-system-arm", "-M", "mps2-an386", "-display", "none", "-semihosting", "-icount", "shift=8", "-kernel"]


def output(command: Words, folder: Path) -> str:
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def peak_memory(command: Words, folder: Path) -> str:
    run(["/usr/bin/time", "-o", "memory", "-f", "%M", *command], folder)
    return f"{int((folder / 'memory').read_text()) / 1024:.0f} MiB"


def recorder(folder: Path) -> None:
    def figure(name: str, value: float, limit: int | None = None) -> None:
        verdict = "" if limit is None else f"{limit:,}, {'met' if value <= limit else '**missed**'}"
        print(f"| {name} | {round(value, 1):,} | {verdict} |")

    run([*M4, "-c", *RECORDER], folder)
    flash, data, bss = map(int, output(["arm-none-eabi-size", "recorder.o"], folder).split()[6:9])
    (folder / "script.c").write_text(f"const char script[] = {json.dumps((WATCH / 'apps/watchface.js').read_text())};")
    board: Words = ["-nostartfiles", "--specs=nano.specs", "--specs=rdimon.specs", "-Wl,--gc-sections"]
    start: Words = [f"-T{WATCH}/board/mps2-an386.ld", WATCH / "board/startup.c"]
    run([*M4, *board, *start, ROOT / "bench/device/recorded_app.c", "script.c", *RECORDER, *DUKTAPE], folder)
    events, recording, longest, draining, wire = map(int, output([*QEMU, "a.out"], folder).split())
    print(f"| Recorder, over {events:,} events | Measured | Target |\n|---|---|---|")
    figure("Bytes of flash", flash + data, 1500)
    figure("Bytes of RAM beside the ring", data + bss - 512, 64)
    figure("Bytes an event on the wire, without site and time", wire / events, 5)
    figure("Instructions to record an event, mean", recording / events, 150)
    figure("The same, most", longest)
    figure("Instructions an event to checksum, encode and send, when idle", draining / events)


def beside_heaptrack(folder: Path) -> None:
    def timed(*command: str | Path) -> float:
        return seconds(partial(run, command, folder), budget=5)

    def record(rounds: int) -> Words:
        return [PROGRAM, "heap", "record", "--preload", "-o", f"{rounds}.trace", "--", "./busy", str(rounds)]

    run(["gcc", "-O2", "-g", ROOT / "bench/busy_app.c", *DUKTAPE, "-o", "busy"], folder)
    plain = timed("./busy", "200000")
    ours, theirs = timed(*record(200000)), timed("heaptrack", "-o", "peer", "./busy", "200000")
    report: Words = [PROGRAM, "heap", "report", "200000.trace", "--elf", "busy"]
    events = json.loads(output([*report, "--format", "json"], folder))["events"]
    where = f"{events:,} events in {duration(plain)}"
    row("What `--preload` adds", where, ours - plain, "heaptrack", theirs - plain, 0.25)
    row(
        "`heap report`",
        "That run",
        timed(*report),
        "`heaptrack_print`",
        timed("heaptrack_print", *folder.glob("peer.*")),
        1,
    )
    run(record(2000000), folder)
    memory = [peak_memory([PROGRAM, "heap", "report", f"{rounds}.trace"], folder) for rounds in (200000, 2000000)]

    for trace in ("jerryscript-v2.0", "tlsf", "zephyr"):
        replay_beside_report(ROOT / f"tests/golden/allocators/{trace}.trace", f"`{trace}.trace`", folder)
    if (demo := ROOT / "build/demo").exists():
        run([PROGRAM, "heap", "record", "-o", folder / "app.trace", "--", "./run-on-qemu", "apps/watchface.js"], demo)
        for model in ("newlib-nano", "freertos-heap4", "tlsf"):
            replay_beside_report(folder / "app.trace", f"Watch face on {model}", folder, "--heap", model)
    print(f"\n`heap report` holds {memory[0]} on that run, and {memory[1]} on one that is ten times as long.")


def replay_beside_report(trace: Path, where: str, folder: Path, *flags: str) -> None:
    replay, report = (
        seconds(partial(run, [PROGRAM, "heap", command, trace, *flags], folder)) for command in ("replay", "report")
    )
    row("`heap replay`", where, replay, "`heap report`", report, 3)


def long_trace(folder: Path) -> None:
    run(
        ["gcc", "-O2", "-D_GNU_SOURCE", ROOT / "bench/long_trace.c", *RECORDER, STUB / "ports/posix.c", "-o", "long"],
        folder,
    )
    start = time.perf_counter()
    pipeline = './long 2>counts | "$0" heap report - --format json >report.json'
    memory = peak_memory(["sh", "-c", pipeline, PROGRAM], folder)
    taken = time.perf_counter() - start
    size, events = map(int, (folder / "counts").read_text().split())
    report = json.loads((folder / "report.json").read_text())
    if (report["complete"], report["events"], report["live_peak"]) != (True, events, 1024 * 1000):
        raise SystemExit("the long trace was misread")
    print(f"A pipe of {size / 1e9:.1f} GB and {events:,} events is read in {duration(taken)} and {memory}.")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        recorder(Path(name))
        print("\n| Work | Input | memcontract | Peer | Ratio | Target |\n|---|---|---|---|---|---|")
        beside_heaptrack(Path(name))
        long_trace(Path(name))


if __name__ == "__main__":
    main()
