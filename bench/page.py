"""Times Chromium from its start until it has drawn the HTML report of 10 types, and of 10,000."""

import os
import tempfile
from functools import partial
from pathlib import Path

from timing import ROOT, duration, run, seconds

CHROMIUM = "chromium --headless --disable-gpu --disable-background-networking --disable-component-update --no-first-run"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        browser = [*CHROMIUM.split(), f"--user-data-dir={folder}/profile", *["--no-sandbox"] * (os.geteuid() == 0)]
        for count in (10, 10_000):
            for side, more in (("old", ""), ("new", "int added;")):
                fields = f"char kind; void *next; short a, b; long long c; char name[9]; {more}"
                (folder / "types.c").write_text("".join(f"struct t{i} {{ {fields} }} v{i};\n" for i in range(count)))
                run(["gcc", "-g", "-c", "types.c", "-o", f"{side}.o"], folder)
            run([ROOT / "build/bin/memcontract", "diff", "old.o", "new.o", "--report", "html=page.html"], folder)
            taken = seconds(partial(run, [*browser, "--screenshot=page.png", "page.html"], folder), budget=6)
            print(f"{count:,} changed types: {(folder / 'page.html').stat().st_size / 1e6:.1f} MB, {duration(taken)}")


if __name__ == "__main__":
    main()
