"""A C++ firmware on map, vector, string and function: each verdict and witness is compared with a run under QEMU."""

import re
import zlib

import pytest
from board import NANO, boot, link
from project import ROOT, Project

HUB = ROOT / "tests/device/hub"
GXX = ["arm-none-eabi-g++", *NANO[1:], "-std=gnu++17", "-Os", "-fno-exceptions", "-fno-rtti"]
RELEASED = (HUB / "hub.cpp").read_text()
PARAMETERS = {
    function: re.findall(r"\w+ (\w+)", parameters)
    for function, parameters in re.findall(r"^\w+ (\w+)\((.*)\);", (HUB / "hub.h").read_text(), re.M)
}
# Every function, on sensors that are new, open and closed, with windows on both sides of a string's doubling.
APP = [
    call
    for sensor, window in enumerate([0, 1, 2, 20, 21, 22, 100, 255])
    for call in (
        f"sensor_open({sensor}, {window})",
        f"sensor_watch({sensor}, -5, 5)",
        f"sensor_watch({sensor}, 0, 1)",
        f"sensor_feed({sensor}, 9)",
        f"sensor_report({sensor})",
        f"sensor_open({sensor // 2}, {window})",
        f"sensor_close({sensor // 3})",
        f"sensor_report({sensor // 3})",
    )
]
GROWTHS = {
    "a larger reserve": ("sensor.samples.resize(", "sensor.samples.reserve(window + 8);\n  sensor.samples.resize("),
    "a copy in place of a move": ("std::move(sensor)", "sensor"),
}


class Board(Project):
    """Builds the hub in a folder of its own, where memcontract does not see the app."""

    def peaks(self, source, calls):
        """The peak of live bytes during each of the calls, from a fresh start."""
        hub = self.compiled(source)
        body = "".join(f"  {call};\n  print_peak();\n" for call in calls)
        app = self.compiled(f'#include "hub.h"\nvoid print_peak();\nvoid app() {{\n{body}}}\n')
        measure = self.compiled((HUB / "measure.cpp").read_text())
        link(self, f"-T{HUB}/constructors.ld", "-Wl,--wrap=malloc,--wrap=free", hub, app, measure, "-lstdc++")
        return [int(line) for line in boot(self).split()]

    def compiled(self, source):
        name = f"{zlib.crc32(source.encode()):08x}"
        if not (self.folder / f"{name}.o").exists():
            self.tool(*GXX, f"-I{HUB}", "-c", self.write(f"{name}.cpp", source))
        return f"{name}.o"


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    return Board(tmp_path_factory.mktemp("board"))


@pytest.fixture
def hub(project):
    """The firmware, frozen with the contract that `init` writes."""
    project.write("include/hub.h", (HUB / "hub.h").read_text())
    project.write("hub.cpp", RELEASED)
    project.database("hub.cpp", compiler=GXX, flags=["-Iinclude"])
    project.run("init", "-p", "build")
    project.run("baseline", "1.0")
    return project


def replayed(witness):
    """A witness's calls as C++."""
    assert witness["inputs"] == {}
    calls = []
    for call in witness["calls"]:
        function, arguments = call["function"], call["arguments"]
        assert arguments.keys() == set(PARAMETERS[function])
        calls.append(f"{function}({', '.join(f'{arguments[name]:d}' for name in PARAMETERS[function])})")
    return calls


def test_the_released_build_passes(hub):
    result = hub.json("check")
    assert result["findings"] == []
    assert result["targets"][0]["apis"] >= len(PARAMETERS)


def test_a_refactor_that_takes_the_same_heap_passes(board, hub):
    refactored = (HUB / "hub_refactored.cpp").read_text()
    peaks = board.peaks(RELEASED, APP)
    assert max(peaks) > 0
    assert board.peaks(refactored, APP) == peaks
    hub.write("hub.cpp", refactored)
    hub.run("check")


@pytest.mark.parametrize("growth", GROWTHS)
def test_growth_fails_with_a_witness_that_the_board_confirms(board, hub, growth):
    grown = RELEASED.replace(*GROWTHS[growth])
    assert max(board.peaks(grown, APP)) > max(board.peaks(RELEASED, APP))
    hub.write("hub.cpp", grown)
    findings = [f for f in hub.json("check", code=1)["findings"] if (f["severity"], f["rule"]) == ("error", "api-grew")]
    assert findings
    for finding in findings:
        calls = replayed(finding["witness"])
        was, now = max(board.peaks(RELEASED, calls)), max(board.peaks(grown, calls))
        assert was < now
        assert (finding["was"], finding["now"]) == (was, now), calls
        assert re.search(r"sensor_open\(id=\d+, window=\d+\)", finding["message"])
        assert f" {now} bytes, and took {was} in release 1.0" in finding["message"]
