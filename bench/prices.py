"""Times the watch's price list under QEMU, beside as many runs of an empty script. Run `./dev demo` first."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

from timing import CORES, ROOT, duration, run, seconds

WATCH = ROOT / "build/demo"
LIMIT = 15


def main() -> None:
    prices = [str(ROOT / "build/bin/memcontract"), "prices", "--format", "json"]
    (listed,) = json.loads(subprocess.run(prices, cwd=WATCH, capture_output=True, check=True).stdout)["targets"]
    count = len(listed["prices"]) + len(listed["absent"])
    (WATCH / "build/empty.js").write_text("0;\n")

    def boot_only() -> None:
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(lambda _: run(["./run-on-qemu", "build/empty.js"], WATCH), range(count)))

    ours, theirs = seconds(lambda: run(prices, WATCH), budget=10), seconds(boot_only, budget=10)
    verdict = "met" if ours <= LIMIT else "missed"
    print(f"{count} prices: {duration(ours)} (limit {LIMIT} s, {verdict}); {count} empty scripts: {duration(theirs)}")


if __name__ == "__main__":
    main()
