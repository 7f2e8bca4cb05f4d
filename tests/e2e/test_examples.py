"""The examples, as the README and the demo use them."""

import json
import re

from project import ROOT


def test_the_demo_absorbs_one_change_and_fails_the_other(project):
    _, release, absorbed, grown, _ = project.tool(ROOT / "examples/demo.sh", project.folder).split("\n== ")
    heap = [int(re.search(r"heap in use: (\d+)", step)[1]) for step in (release, absorbed, grown)]
    assert heap[0] == heap[1] < heap[2]
    assert "10:01  (40,100) 255 steps" in release
    assert "period_ms" in absorbed and "type-grew" not in absorbed
    assert "duk_hstring" in grown and "arridx" in grown

    errors = [f for f in project.json("check", code=1)["findings"] if f["severity"] == "error"]
    assert [(f["rule"], f["subject"], f["was"], f["now"]) for f in errors] == [("type-grew", "duk_hstring", 24, 28)]

    project.run("snapshot", "-o", "sources.json")
    linked = project.json("snapshot", "--elf", "build/watch.elf")
    sources = json.loads((project.folder / "sources.json").read_text())
    assert project.json("diff", "sources.json", "build/watch.elf") == {"types": []}
    assert (
        {"duk_hstring", "watch_timer"} <= {t["name"] for t in linked["types"]} <= {t["name"] for t in sources["types"]}
    )
    changes = project.json("diff", "baselines/1.0/watch.json", "build/watch.elf")["types"]
    assert ("duk_hstring", 24, 28) in [(t["name"], t["was"], t["now"]) for t in changes]
    with_elf = (
        (project.folder / "memcontract.yaml")
        .read_text()
        .replace("build: build", "build: build\n    elf: build/watch.elf")
    )
    project.write("memcontract.yaml", with_elf)
    assert project.json("check", code=1)["problems"] == []
