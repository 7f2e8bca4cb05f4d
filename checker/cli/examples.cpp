#include "checker/cli/examples.hpp"

#include <array>
#include <string_view>

#include "checker/check/rule.hpp"

namespace memcontract::cli {

std::string help_examples(const std::string& command) {
  constexpr auto examples = std::to_array<std::string_view>({
      "init -p build",
      "init -p build --heap newlib-nano --headroom 25%",
      "baseline 1.0",
      "baseline 1.0 --git v1.0",
      "check",
      "check --against origin/main --report html=memory.html",
      "check --shard 2/8",
      "accept --reason 'Timers can repeat now.'",
      "accept --reason 'Timers can repeat now.' timer",
      "pad --allow 3% --report html=padding.html",
      "pad --write timer",
      "pad --remove --write",
      "run app.js",
      "run app.js --release 1.0 --heap 64K --report html=app.html",
      "prices",
      "prices --format markdown -o prices.md",
      "history",
      "history --report html=history.html",
      "diff old.elf new.elf",
      "diff baselines/1.0/firmware.json build/firmware.elf --format markdown",
      "explain timer",
      "explain type-grew",
      "explain coverage",
      "import pebble applib_malloc.json -o memcontract.yaml",
      "import pebble applib_malloc.json --join memcontract.yaml -o memcontract.yaml --header applib_malloc.h",
      "heap record -o app.trace -- ./run-on-qemu app.js",
      "heap report app.trace --elf build/firmware.elf --report html=heap.html",
      "heap diff old.trace new.trace",
      "heap sweep watchface",
      "heap sweep watchface --from 96K --to 160K --step 256",
      "heap replay app.trace --heap tlsf --report html=heap.html",
      "heap predict traces --from baselines/1.0/firmware.json --to snapshot.json",
      "header -o build/budgets.h",
      "header --check -o include/budgets.h",
      "snapshot -p build -o snapshot.json",
      "snapshot --elf build/firmware.elf --format html -o types.html",
  });
  std::string text = "Examples:";
  for (const std::string_view example : examples) {
    if (example == command || example.starts_with(command + ' '))
      text.append("\n  memcontract ").append(example);
  }
  if (command != "explain") return text;
  text += "\n\nRules:";
  for (const check::Rule* rule : check::all_rules()) text.append("\n  ").append(rule->name);
  return text;
}

}  // namespace memcontract::cli
