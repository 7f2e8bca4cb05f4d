"""Writes a seeded, template-heavy C++ firmware, with its compile database: generate_cxx.py FOLDER FILES.

Its shape follows a watch's. Every screen has a header and a source, and uses the standard containers, <chrono> and a
framework of templates. One source in four declares a type of its own, and one file makes all the screens.
"""

import json
import random
import sys
from pathlib import Path

COMPILER = ["arm-none-eabi-g++", "-mcpu=cortex-m4", "-mthumb", "-std=c++20", "-fno-exceptions", "-fno-rtti"]
VALUES = ["uint8_t", "int16_t", "uint32_t", "float", "Point", "Sample"]

FRAMEWORK = """#pragma once
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

namespace ui {
using Clock = std::chrono::system_clock;
struct Point { int16_t x, y; auto operator<=>(const Point&) const = default; };
struct Sample { uint32_t time; int32_t value; auto operator<=>(const Sample&) const = default; };

template <class T, std::size_t N>
class Ring {
 public:
  void push(const T& item) { items[next++ % N] = item; }
  T largest() const { return *std::max_element(items.begin(), items.end()); }
 private:
  std::array<T, N> items{};
  std::size_t next = 0;
};

template <class T>
class Watched {
 public:
  bool set(T now) { return std::exchange(value, now) != now; }
 private:
  std::optional<T> value;
};

class Screen {
 public:
  virtual ~Screen() = default;
  virtual bool refresh(Clock::time_point now) = 0;
};

template <class... Screens>
struct Menu {
  static std::unique_ptr<Screen> make(std::size_t index) {
    std::unique_ptr<Screen> made;
    ((index-- == 0 ? void(made = std::make_unique<Screens>()) : void()), ...);
    return made;
  }
};
}
"""


def screen_header(name: str, values: list[str], rng: random.Random) -> str:
    members = "".join(
        f"  Ring<{value}, {rng.choice([4, 8, 16])}> recent{i};\n"
        f"  std::vector<{value}> history{i};\n"
        f"  Watched<{value}> shown{i};\n"
        for i, value in enumerate(values)
    )
    return (
        f'#pragma once\n#include "framework.h"\nnamespace ui {{\nclass {name} : public Screen {{\n public:\n'
        f"  bool refresh(Clock::time_point now) override;\n private:\n  Clock::time_point last;\n{members}}};\n}}\n"
    )


def screen_source(name: str, values: list[str], rng: random.Random) -> str:
    lines = [f'#include "{name}.h"', "namespace ui {"]
    has_own_type = rng.random() < 1 / 4
    if has_own_type:
        lines += [
            f"struct {name}Draft {{ Point at; uint8_t text[12]; }};",
            f"std::unique_ptr<{name}Draft> draft_of{name};",
        ]
    lines += [f"bool {name}::refresh(Clock::time_point now) {{", "  bool changed = false;"]
    lines.append(f"  if (now - std::exchange(last, now) < std::chrono::seconds({rng.randint(1, 9)})) return false;")
    for i in range(len(values)):
        lines += [
            f"  if (history{i}.size() < {rng.randint(8, 64)}) history{i}.push_back(recent{i}.largest());",
            f"  std::sort(history{i}.begin(), history{i}.end());",
            f"  recent{i}.push(history{i}.front());",
            f"  changed |= shown{i}.set(history{i}.back());",
        ]
    if has_own_type:
        lines.append(f"  if (changed) draft_of{name} = std::make_unique<{name}Draft>();")
    return "\n".join([*lines, "  return changed;", "}", "}\n"])


def generate_cxx(folder: Path, count: int) -> list[str]:
    """Returns the source files, relative to the folder."""
    rng = random.Random(count)
    files = {"include/framework.h": FRAMEWORK}
    screens = [f"Screen{i}" for i in range(count - 1)]
    for name in screens:
        values = rng.sample(VALUES, rng.randint(1, 3))
        files[f"include/{name}.h"] = screen_header(name, values, rng)
        files[f"src/{name}.cpp"] = screen_source(name, values, rng)
    files["src/main.cpp"] = "".join(f'#include "{name}.h"\n' for name in screens) + (
        f"using namespace ui;\nint main(int count, char **) {{ return !Menu<{', '.join(screens)}>::make(count); }}\n"
    )
    sources = sorted(name for name in files if name.endswith(".cpp"))
    flags = ["-Os", "-g", "-Wall", "-ffunction-sections", "-DBOARD_REVISION=3", f"-I{folder}/include"]
    entries = [
        {
            "directory": str(folder / "build"),
            "file": str(folder / name),
            "arguments": [*COMPILER, *flags, "-o", Path(name).stem + ".o", "-c", str(folder / name)],
        }
        for name in sources
    ]
    files["build/compile_commands.json"] = json.dumps(entries, indent=1)
    files["memcontract.yaml"] = "version: 1\ntargets:\n  firmware: {build: build, heap: newlib-nano}\n"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return sources


if __name__ == "__main__":
    generate_cxx(Path(sys.argv[1]).resolve(), int(sys.argv[2]))
