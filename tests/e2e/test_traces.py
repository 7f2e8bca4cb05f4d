"""`heap record`, `heap report` and `heap diff`."""

import json
import os
import pty
import random
import re
import select
import signal
import subprocess
import termios
import time
from pathlib import Path

import pytest
import wire
from project import PROGRAM, Project
from recorder import DEVICE, GOLDEN, figures_in, record, shares

PPROF = next(Path("/usr/lib/go-1.19/pkg/tool").glob("*/pprof"), "pprof")
BINARY, TEXT = GOLDEN / "trace-v1.bin", GOLDEN / "trace-v1.log"
OWN = figures_in(TEXT.read_text().splitlines()[-1])
ONE_BLOCK = wire.run([wire.allocate(0x1000, 24)])


def report_of(project, content, *flags, code=0):
    (project.folder / "made.trace").write_bytes(content)
    return project.json("heap", "report", "made.trace", *flags, code=code)


def start(project, *arguments, **streams):
    return subprocess.Popen([PROGRAM, "heap", *map(str, arguments)], cwd=project.folder, **streams)


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("trace", [BINARY, TEXT])
def test_version_1_reads_as_the_device_counted(project, trace):
    report = project.json("heap", "report", trace)
    assert (report["complete"], report["events"], report["lost_events"]) == (True, OWN["events"], 0)
    assert (report["live_peak"], report["high_water"]) == (OWN["peak"], OWN["top"])
    assert shares(report["at_peak"]["by_type"])["timer"]["bytes"] == OWN["timers"]
    text = project.run("heap", "report", trace).stdout
    assert re.search(rf"live peak +{OWN['peak']:,} bytes", text) and re.search(rf"{OWN['timers']:,} +\d+  timer", text)


def test_a_log_as_a_terminal_program_saves_it(project):
    lines = [f"\x1b[32m[12:00:01] {line}\x1b[0m \r\n\r\n" for line in TEXT.read_text().splitlines()]
    noise = "@mct is the prefix\n" + "x" * 20000 + "\n\0" + "y" * 4090
    report = report_of(project, ("\ufeff" + noise + "".join(lines)).encode())
    assert (report["live_peak"], report["damaged_frames"]) == (OWN["peak"], 0)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_a_log_in_utf_16(project, encoding):
    title = "booting at 20 \u00b0C \u2713 \U0001f680\n"
    (project.folder / "console.log").write_bytes((title + TEXT.read_text()).encode(encoding))
    passed_on = project.run("heap", "record", "-o", "app.trace", "--", "cat", "console.log").stdout
    assert title in passed_on and project.json("heap", "report", "app.trace")["live_peak"] == OWN["peak"]


@pytest.mark.parametrize("ending", [b"\0", b"\0\n", b"\0\0\0"])
def test_a_log_may_end_in_a_zero(project, ending):
    for whole in (TEXT.read_bytes(), wire.blocks(("t", 8, 3))):
        assert report_of(project, whole + ending)["damaged_frames"] == 0


@pytest.mark.parametrize("encode", [wire.binary, wire.lines])
@pytest.mark.parametrize("message", ["assertion failed at 20 \u00b0C: heap.c:12\n", "Halted\n", "fault " * 100 + "\n"])
def test_a_message_in_the_middle_of_a_frame_passes_through(project, encode, message):
    start, event, _ = wire.run([wire.allocate(0x1000, 300)])
    (project.folder / "console.log").write_bytes(encode([start]) + encode([event])[:12] + message.encode())
    log = project.run("heap", "record", "-o", "app.trace", "--", "cat", "console.log", code=3).stdout
    assert log.count(message) == 1


@pytest.mark.parametrize("source", [[], ["--", "cat"]], ids=["standard input", "program"])
def test_a_halted_devices_last_message_is_shown_while_its_line_stays_open(project, source):
    first, event, _ = wire.run([wire.allocate(0x1000, 300)])
    flags = ["-o", "app.trace", "--timeout", 60, *source]
    recorder = start(project, "record", *flags, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    recorder.stdin.write(wire.binary([first]) + wire.binary([event])[:12] + b"assertion failed\n")
    recorder.stdin.flush()
    assert recorder.stdout.readline().endswith(b"assertion failed\n")
    recorder.communicate()
    assert not any("did not finish" in text for text in project.json("heap", "report", "app.trace", code=3)["problems"])


def test_pipes(project):
    with TEXT.open("rb") as log:
        recorder = start(project, "record", "-o", "-", stdin=log, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    reporter = start(project, "report", "-", "--format", "json", stdin=recorder.stdout, stdout=subprocess.PIPE)
    assert json.loads(reporter.communicate()[0])["live_peak"] == OWN["peak"]
    assert recorder.communicate()[1].startswith(b"half way, events ")
    assert (recorder.returncode, reporter.returncode) == (0, 0)


def test_a_serial_port_is_read_until_the_trace_ends(project):
    device, port = pty.openpty()
    flags = ["--serial", os.ttyname(port), "--baud", 921600, "--timeout", 60]
    recorder = start(project, "record", "-o", "t", *flags, stdout=subprocess.PIPE)
    wait_for(lambda: termios.tcgetattr(port)[4] == termios.B921600)
    os.write(device, b"booting\n" + BINARY.read_bytes())
    assert recorder.communicate()[0].startswith(b"booting\n") and recorder.returncode == 0
    assert project.json("heap", "report", "t")["live_peak"] == OWN["peak"]


def test_a_terminal_shows_live_figures_and_ctrl_c_keeps_the_trace(project):
    screen, terminal = pty.openpty()
    recorder = start(project, "record", "-o", "t", stdin=subprocess.PIPE, stderr=terminal)
    recorder.stdin.write(wire.binary(ONE_BLOCK[:-1]))
    recorder.stdin.flush()
    shown = bytearray()

    def figures_are_shown():
        if select.select([screen], [], [], 0)[0]:
            shown.extend(os.read(screen, 4096))
        return b"\r1 event, live 24, peak 24" in shown

    wait_for(figures_are_shown)
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait() == 3
    report = project.json("heap", "report", "t", code=3)
    assert report["live_peak"] == 24 and "no end" in report["problems"][0]
    assert os.listdir(project.folder) == ["t"]


@pytest.mark.parametrize(
    ("ending", "problem"),
    [("exit 1", "exited with code 1"), ("kill -SEGV $$", "crashed"), ("printf '\\0\\5\\20x'", "damaged frame")],
)
def test_a_whole_trace_from_a_program_that_fails_is_stored_as_incomplete(project, ending, problem):
    _, report = record(project, ["sh", "-c", f"cat {BINARY}; {ending}"], code=3)
    assert report["live_peak"] == OWN["peak"] and [problem in text for text in report["problems"]] == [True]


def test_a_timeout_ends_the_program_and_what_it_started(project):
    script = f"cat {BINARY}; sleep 100 & echo $! > pid; wait"
    done = project.run("heap", "record", "-o", "t", "--timeout", 1, "--", "sh", "-c", script, code=3)
    assert "did not finish in 1 second" in done.stderr
    status = Path(f"/proc/{(project.folder / 'pid').read_text().strip()}/stat")
    wait_for(lambda: not status.exists() or ") Z" in status.read_text())


@pytest.mark.parametrize(
    ("frames", "problem"),
    [
        (wire.run([]), "no events"),
        (ONE_BLOCK[:-1], "no end"),
        (ONE_BLOCK[1:], "start is missing"),
        (ONE_BLOCK[:-1] + ONE_BLOCK, "was reset"),
        ([*ONE_BLOCK[:2], wire.hello(wire.END, 1, boot=8)], "was reset"),
        ([*ONE_BLOCK[:2], ONE_BLOCK[1], ONE_BLOCK[2]], "was reset"),
        ([*ONE_BLOCK[:2], wire.hello(wire.END, 5)], "4 events were lost on the way"),
        ([*ONE_BLOCK[:2], wire.hello(wire.END, 1, dropped=2**32 - 1)], "dropped"),
        ([*ONE_BLOCK[:2], wire.hello(wire.END, 1, heaps=1)], "description of a heap"),
        (wire.run([wire.allocate(8, 1), wire.free(16)]), "1 frees are of blocks"),
        (wire.run([wire.allocate(8, 1), wire.allocate(8, 1)]), "1 allocations are of blocks"),
        (wire.run([wire.note(7), wire.allocate(8, 1)]), "never called"),
        (wire.run([wire.allocate(8, 1), wire.note(9, words="bad \x1b[2J")]), "the device says: bad"),
        (wire.run([wire.allocate(8, 2**63)]), "makes no sense"),
        (wire.run([wire.allocate(8, 1), b"\x03\x01\x00\x7f"]), "makes no sense"),
    ],
)
def test_what_is_never_complete(project, frames, problem):
    report = report_of(project, wire.lines(frames), code=3)
    assert not report["complete"] and problem in report["problems"][0]
    assert "\x1b" not in project.run("heap", "report", "made.trace", code=3).stdout
    assert not project.json("heap", "diff", BINARY, "made.trace", code=3)["complete"]


def test_runs_that_each_ended_are_complete_together(project):
    report = report_of(project, wire.binary(wire.run([wire.allocate(0x1000, 100)]) + ONE_BLOCK))
    assert [report[key] for key in ("runs", "live_peak", "high_water", "live_at_end")] == [2, 100, 100, 24]
    assert report["at_peak"]["groups"] == [{"size": 100, "blocks": 1, "bytes": 100}]


def test_the_index_wraps_and_losses_count_past_32_bits(project):
    wrapping = [wire.frame(wire.RECORDS64, 2**32 - 2 + i, wire.allocate(8 + 8 * i, 1)) for i in range(4)]
    report = report_of(project, wire.binary([*wrapping, wire.hello(wire.END, 2)]), code=3)
    assert (report["runs"], report["events"], report["lost_events"]) == (1, 4, 0)
    gaps = [wire.hello(wire.HELLO, 2**30 * i) for i in range(1, 10)]
    assert report_of(project, wire.binary([ONE_BLOCK[0], *gaps]), code=3)["lost_events"] == 9 * 2**30


def test_later_minor_versions_are_read_and_a_later_major_is_refused(project):
    frames = wire.run([wire.note(200, 5, "new"), wire.allocate(8, 24)])
    frames[:1] = [wire.hello(wire.START, 0, minor=9, more=b"more"), wire.frame(12, 0, b"anything")]
    report = report_of(project, wire.binary(frames))
    assert (report["live_peak"], report["skipped_records"]) == (24, 2)
    (project.folder / "next").write_bytes(wire.binary([wire.hello(wire.START, 0, major=2)]))
    assert "next: trace format version 2" in project.run("heap", "report", "next", code=2).stderr


def test_a_trace_of_several_batches_keeps_every_event_in_order(project):
    """A report hands events to a second thread 131,072 at a time. Types 1 and 1025 share a slot of its cache."""
    chance = random.Random(1)
    names = {1: "a", 1025: "b"}
    records = [wire.note(3, words=name, type=number) for number, name in names.items()]
    blocks, live, at_peak = {}, dict.fromkeys(names.values(), 0), {}
    for _ in range(300_000):
        address = 0x1000 + 256 * chance.randrange(500)
        if address in blocks:
            name, size = blocks.pop(address)
            live[name] -= size
            records.append(wire.free(address))
        else:
            number, size = chance.choice(list(names)), chance.randrange(1, 200)
            blocks[address] = names[number], size
            live[names[number]] += size
            records.append(wire.allocate(address, size, number))
        if sum(live.values()) > sum(at_peak.values()):
            at_peak = dict(live)
    report = report_of(project, wire.binary(wire.run(records)))
    assert (report["events"], report["live_peak"]) == (300_000, sum(at_peak.values()))
    for moment, expected in {"at_peak": at_peak, "at_end": live}.items():
        assert {share["name"]: share["bytes"] for share in report[moment]["by_type"]} == expected


def test_heap_models_price_live_bytes_once(project):
    records = [wire.allocate(0x1008, 5), wire.allocate(0x1108, 30)]
    nano = wire.binary(wire.run(records, [wire.heap(0, 0x1000, 4096, "newlib-nano")]))
    report = report_of(project, nano, "--heap", "newlib-nano")
    assert (report["live_peak"], report["high_water"], report["fragmentation"]) == (16 + 40, 0x128, 0x128 - 56)
    rounded = wire.binary(wire.run(records, [wire.heap(0, rounded=True)]))
    assert report_of(project, rounded, "--heap", "newlib-nano")["live_peak"] == 35


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report", "missing"], "missing: cannot read it"),
        (["report", "/dev/null"], "holds no frame"),
        (["report", BINARY, "--heap", "nano"], "there is no heap model 'nano'"),
        (["report", BINARY, "--elf", "/bin/sh"], "but the trace was made by build"),
        (["report", BINARY, "--elf", TEXT], "neither an ELF file"),
        (["reprot", BINARY], "did you mean 'report'"),
        (["record", "-o", "t", "--", "./missing"], "./missing: could not start"),
        (["record", "-o", "t", "--preload"], "needs a program"),
        (["record", "-o", "t", "--serial", "/dev/null"], "no serial port"),
        (["record", "-o", "t", "--serial", "/dev/null", "--baud", 1234], "no standard baud rate"),
        (["record", "-o", "/dev/full", "--", "cat", BINARY], "cannot write it"),
    ],
)
def test_bad_input(project, arguments, message):
    assert message in project.run("heap", *arguments, code=2).stderr
    assert os.listdir(project.folder) == []


def parts_between(project, old, new, *flags):
    (project.folder / "old").write_bytes(wire.blocks(*old))
    (project.folder / "new").write_bytes(wire.blocks(*new))
    diff = project.json("heap", "diff", "old", "new", *flags)
    assert sum(part["bytes"] for part in diff["parts"]) == diff["live_peak_change"]
    assert diff["live_peak_change"] == diff["now"]["live_peak"] - diff["was"]["live_peak"]
    return [part["text"].replace(" live at the peak", "") for part in diff["parts"]]


def test_diff_tells_larger_blocks_from_more_blocks(project):
    strings = [("string", size, 100 - size) for size in range(20, 30)]
    old = [*strings, ("timer", 24, 3), ("gone", 8, 1), ("", 100, 50), ("", 16, 7)]
    new = [(name, size + 4, count) for name, size, count in strings] + [("string", 90, 2)]
    new += [("timer", 24, 5), ("", 100, 50), ("", 20, 7)]
    assert parts_between(project, old, new) == [
        "string: +4 bytes x 755 = +3,020",
        "string: +2 blocks x 90 bytes = +180",
        "timer: +2 blocks x 24 bytes = +48",
        "untyped blocks: +4 bytes x 7 = +28",
        "gone: -1 block x 8 bytes = -8",
    ]
    assert parts_between(project, old, old) == []
    assert parts_between(project, [("timer", 21, 3)], [("timer", 24, 3)], "--heap", "newlib-nano") == [
        "timer: +3 bytes x 3 = 0 with the allocator's overhead"
    ]


def test_a_renamed_function_or_type_cancels_out(project):
    def log(name, *requests):
        sites = [(function, size) for function, size, count in requests for _ in range(count)]
        lines = [
            f"@ ./app:({f}+0x10)[{len(f):#x}] + {0x10000 + 256 * i:#x} {size:#x}" for i, (f, size) in enumerate(sites)
        ]
        project.write(name, "\n".join(["= Start", *lines, "= End\n"]))

    log("old.log", ("make_row", 48, 60), ("timer_new", 16, 1), ("gone", 8, 1))
    log("new.log", ("row_new", 48, 60), ("timer_new", 32, 1))
    parts = project.json("heap", "diff", "old.log", "new.log")["parts"]
    assert [(part["subject"], part["bytes"]) for part in parts] == [("timer_new()", 16), ("gone()", -8)]
    log("moved.log", ("row_new", 48, 20), ("timer_new", 32, 1), ("timer_new", 48, 40))
    log("less.log", ("row_new", 48, 30), ("timer_new", 32, 1), ("timer_new", 48, 30))
    assert project.json("heap", "diff", "moved.log", "less.log")["parts"] == []
    assert parts_between(project, [("row", 48, 60)], [("line", 52, 60)]) == ["line: +4 bytes x 60 = +240"]
    assert parts_between(project, [("row", 48, 60)], [("line", 48, 61)]) == ["line: +1 block x 48 bytes = +48"]


def test_the_parts_of_any_diff_add_up(project):
    chance = random.Random(5)
    for sizes in (2, 5, 20, 3000):
        old, new = (
            [(chance.choice(["", "a", "b"]), chance.randint(0, 3 * sizes), chance.randint(1, 2)) for _ in range(sizes)]
            for _ in range(2)
        )
        parts = parts_between(project, old, new, "--heap", chance.choice(["exact", "tlsf", "o1heap"]))
        assert parts and not any("unlisted" in part for part in parts)


def test_protoc_reads_the_perfetto_trace(project):
    project.run("heap", "report", BINARY, "--format", "perfetto", "-o", "t.pftrace")
    decode = f"protoc -I{GOLDEN} perfetto-subset.proto --decode perfetto.protos.Trace < t.pftrace"
    decoded = project.tool("sh", "-c", decode)
    assert not re.search(r"^ *\d+[: ]", decoded, re.M), "a field is unknown to the schema"
    packets = [dict(re.findall(r'(\w+): "?([^"\n]*)', packet)) for packet in decoded.split("packet {")[1:]]
    names, tracks = {}, {}
    for packet in packets:
        if "uuid" in packet:
            names[packet["uuid"]] = packet["name"]
        else:
            assert packet["trusted_packet_sequence_id"] == "1"
            tracks.setdefault(names[packet["track_uuid"]], []).append(packet)
    live = [int(packet["counter_value"]) for packet in tracks["live bytes"]]
    assert (len(live), max(live), live[-1]) == (OWN["events"], OWN["peak"], OWN["live"])
    assert int(tracks["high water"][-1]["counter_value"]) == OWN["top"]
    assert sum(int(tracks[f"{heap}: live bytes"][-1]["counter_value"]) for heap in ("app", "kernel")) == OWN["live"]
    assert [packet.get("name") for packet in tracks["scenarios"]] == ["all", "second half", None, None]
    assert sum(packet["name"].startswith("failed request") for packet in tracks["notes"]) == OWN["failed"]


def test_pprof_reads_the_profile(project):
    project.run("heap", "report", BINARY, "--format", "pprof", "-o", "t.pb.gz")
    top = project.tool(PPROF, "-symbolize=none", "-unit=B", "-top", "t.pb.gz")
    assert "Type: inuse_space" in top and f"of {OWN['peak']}B total" in top
    assert re.search(rf"^ *{OWN['timers']}B .* timer$", top, re.M)


@pytest.fixture(scope="module")
def unmodified(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("unmodified"))
    project.tool("g++", "-std=c++20", "-g", "-O1", "-w", "-pthread", DEVICE / "unmodified.cpp", "-o", "program")
    return project.folder / "program"


def things_left(report):
    return sorted(
        (g["size"], g["blocks"]) for g in report["at_end"]["groups"] if "make_things" in g.get("function", "")
    )


THINGS = [(70001, 1), (70003, 1), (70005, 1), (70007, 1)]


@pytest.mark.parametrize("job", ["", "threads", "children", "throw", "_exit"])
def test_preload_records_an_unmodified_program(project, unmodified, job):
    # With glibc's per-thread caches, the high water depends on whether the threads hold theirs at once.
    tuning = ["GLIBC_TUNABLES=glibc.malloc.tcache_count=0"] if job == "threads" else []
    log, report = record(project, ["env", *tuning, unmodified, job], "--preload")
    assert log == ("caught\ndone\n" if job == "throw" else "done\n")
    assert report["failed_requests"] == (2 if job == "throw" else 1)
    assert 30_280_016 < report["live_peak"] < 30_500_000
    assert report["live_peak"] <= report["high_water"] < 31_000_000
    assert (report["events"] > 60000) == (job == "threads")
    assert things_left(project.json("heap", "report", "--elf", unmodified, "app.trace")) == THINGS


@pytest.mark.parametrize("job", ["abort", "close"])
def test_preload_never_passes_a_run_that_it_did_not_see_out(project, unmodified, job):
    assert not record(project, [unmodified, job], "--preload", code=3)[1]["complete"]


@pytest.mark.parametrize(
    ("source", "flag", "problem"),
    [
        ("", "-static", "was not loaded"),
        ("void* __libc_malloc(size_t); void* malloc(size_t n) { return __libc_malloc(n); }", "-O0", "of its own"),
    ],
)
def test_preload_notices_a_malloc_that_it_cannot_reach(project, source, flag, problem):
    project.write("a.c", f"#include <stdlib.h>\n{source}\nint main(void) {{ return !malloc(9) || !calloc(1, 1); }}")
    project.tool("gcc", flag, "a.c")
    assert problem in record(project, ["./a.out"], "--preload", code=3)[1]["problems"][0]


def test_mtrace_logs_agree_with_glibcs_own_reader(project, unmodified):
    project.tool("env", "MALLOC_TRACE=m.log", "LD_PRELOAD=libc_malloc_debug.so.0", unmodified, "mtrace")
    log = (project.folder / "m.log").read_text()
    project.write("met.log", re.sub(r".*\(nil\).*\n", "", log))  # the script takes a failure for a leak
    listing = subprocess.run(["mtrace", "met.log"], cwd=project.folder, capture_output=True, text=True).stdout
    leaked = sum(int(size, 16) for size in re.findall(r"^0x\w+ +(0x\w+)", listing, re.M))
    stamps = ["[12:00:01.250] ", "Dec 29 12:00:01 ", "12:00:01.250 -> ", "2026-12-29T12:00:01Z - "]
    stamped = ["".join(stamp + line for line in log.splitlines(keepends=True)) for stamp in stamps]
    titled = f"=~=~= log of 2026.12.29 =~=~=\nstate 12 = Starting\n{log}Script done\n"
    for saved in (log, "\ufeff\n" + log.replace("\n", " \r\n\r\n").rstrip(), titled, *stamped):
        report = report_of(project, saved.encode(), "--elf", unmodified)
        assert (report["live_at_end"], report["live_peak"], report["failed_requests"]) == (
            leaked,
            leaked + 30_000_000,
            1,
        )
        assert things_left(report) == THINGS[1:]  # operator new is its own caller here
    assert "muntrace" in report_of(project, log.removesuffix("= End\n").encode(), code=3)["problems"][0]
    project.write("bad.log", "title\n= Start\n+ 0x10 0\n> 0x10 0x20\n")
    assert "bad.log:4: not a line" in project.run("heap", "report", "bad.log", code=2).stderr


WRAPPED = """
    #include <mcheck.h>
    #include <stdlib.h>
    void* volatile kept;
    __attribute__((always_inline)) static inline void* xmalloc(size_t n) { void* p = malloc(n); if (!p) abort(); return p; }
    __attribute__((noinline)) void* app_calloc(size_t n) { void* p = calloc(1, n); if (!p) abort(); return p; }
    __attribute__((noinline)) void timer_new(void) { kept = xmalloc(SIZE); }
    int main(void) { mtrace(); timer_new(); kept = app_calloc(2 * SIZE); muntrace(); }
"""


def test_sites_are_real_callers_also_in_a_program_that_cannot_be_moved(project):
    project.write("app.c", WRAPPED)
    for name, size in (("old", 16), ("new", 24)):
        project.tool("gcc", "-g", "-O2", "-fno-pie", "-no-pie", f"-DSIZE={size}", "app.c", "-o", name)
        project.tool("env", f"MALLOC_TRACE={name}.log", "LD_PRELOAD=libc_malloc_debug.so.0", f"./{name}")
    groups = project.json("heap", "report", "new.log", "--elf", "new")["at_end"]["groups"]
    line = next(
        n for n, text in enumerate((project.folder / "app.c").read_text().split("\n"), 1) if "void timer" in text
    )
    assert [(group["function"], group["line"]) for group in groups] == [("app_calloc", line - 1), ("timer_new", line)]
    parts = project.json("heap", "diff", "old.log", "new.log", "--elf", "old", "--elf", "new")["parts"]
    assert [(part["subject"], part["bytes"]) for part in parts] == [("untyped blocks", 16), ("timer_new()", 8)]


def test_a_programs_own_talk_of_a_start_is_no_mtrace_log(project):
    assert report_of(project, b"=== Start\n12:00 state = Start\n" + TEXT.read_bytes())["live_peak"] == OWN["peak"]
