"""What the benchmarks share: running, timing, and rows of a Markdown table."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CORES = len(os.sched_getaffinity(0))
HEADING = "| Work | Firmware | memcontract | Peer | Ratio | Target |\n|---|---|---|---|---|---|"
Words = Sequence[str | Path]


def run(command: Words, folder: Path, codes: Sequence[int] = (0,)) -> None:
    done = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode not in codes:
        raise SystemExit(f"{command[0]} exited with {done.returncode}:\n{done.stderr}")


def seconds(work: Callable[[], object], before: Callable[[], object] = lambda: None, budget: float = 3) -> float:
    """The median wall time of as many runs as fit the budget, and of one at least."""
    times: list[float] = []
    while sum(times) < budget and len(times) < 31:
        before()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def duration(value: float) -> str:
    return f"{value * 1000:.0f} ms" if value < 1 else f"{value:.2f} s"


def row(work: str, where: str, ours: float, peer: str, theirs: float, limit: float) -> None:
    ratio = ours / theirs
    verdict = "met" if ratio <= limit else "**missed**"
    print(
        f"| {work} | {where} | {duration(ours)} | {peer}: {duration(theirs)} | {ratio:.2f} | {limit:g}, {verdict} |",
        flush=True,
    )
