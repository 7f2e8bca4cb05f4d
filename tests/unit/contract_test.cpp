// The contract: a stored one of version 1, heap models, patterns and suggestions.
#include "contract/contract.hpp"
#include "checker/check/rule.hpp"

#include <doctest/doctest.h>

#include "contract/names.hpp"
#include "contract/waivers_v1.hpp"

using namespace memcontract;

TEST_CASE("a contract of version 1 reads as it was written") {
  const auto golden = std::filesystem::canonical(std::filesystem::path(MEMCONTRACT_GOLDEN));
  const contract::Contract contract =
      contract::load_contract(golden / "contract-v1.yaml", check::known_rules());
  CHECK(contract.baselines == golden / "releases");
  CHECK(contract.retired.at("0.10") == "Recalled.");
  CHECK(contract.exclude == std::vector<std::string>{"tests/**"});
  CHECK(contract.rules.at("assert-missing") == contract::Severity::off);
  CHECK(contract.rules.at("new-heap-type") == contract::Severity::error);

  const contract::Target& watch = contract.targets.at(0);
  const contract::Target& band = contract.targets.at(1);
  CHECK(watch.build == golden / "build/watch");
  CHECK(watch.heap.name == "newlib-nano");
  CHECK(band.heap == contract::HeapModel{.name = "custom", .header = 4, .unit = 8, .minimum = 16});
  CHECK(watch.types.size() == band.types.size() + 1);
  CHECK(watch.types.at(1).budget == 40);
  CHECK(watch.types.at(1).pad == contract::Pad::in_struct);
  CHECK(band.types.at(1).budget == 32);
  CHECK(band.types.at(2).budget == 8192);
  CHECK(band.types.at(3).frozen);
  CHECK(band.types.at(4).was == std::vector<std::string>{"js_function"});
  CHECK(band.types.at(5).type == "node");
  CHECK(band.types.at(5).file == "src/list.c");
  CHECK(band.types.at(6).is_pattern());
  CHECK(band.types.at(6).internal);
  CHECK(contract::excerpt(contract, band.types.at(0).position) == "   21 |   js_string: 24\n      |   ^");

  const contract::Allocator& kernel = contract.allocators.at(1);
  CHECK(kernel.count == 2);
  CHECK(kernel.size == 3);
  CHECK(kernel.heap == contract::find_heap_model("tlsf"));
  CHECK(kernel.internal);

  const contract::Waiver& waiver = contract.waivers.at(0);
  CHECK(waiver.ceilings->releases == std::vector<std::string>{"1.10"});
  CHECK(waiver.ceilings->up_to == 28);
  CHECK(waiver.target == "watch");

  CHECK(watch.elf == std::vector{golden / "build/watch/fw.elf"});
  CHECK(watch.configure.size() == 3);
  CHECK(watch.static_ram->budget == 48 * 1024);
  CHECK(watch.stack.at(0).budget == 2048);
  CHECK(contract.library_stack.at(0).budget == 16);
  CHECK(contract.generations == std::vector<std::string>{"sdk2", "sdk3"});
  CHECK(contract.groups.at(0).name == "properties");
  CHECK(contract.apis.at(1).budget == 256);
  CHECK(contract.calls.at(0).callees == std::vector<std::string>{"on_*"});
  CHECK(contract.workloads.at(0).budget == 132 * 1024);
  CHECK(contract.workloads.at(0).heap == 256 * 1024);
  CHECK(contract.workloads.at(1).trace == golden / "weather.trace");
  CHECK(contract.workloads.at(1).high_water.of(1000) == 20);
  CHECK(contract.reserve.grant("1.0") == 2048);
}

TEST_CASE("heap models follow each allocator's own formula") {
  const auto up = [](Bytes n, Bytes unit) { return (n + unit - 1) & -unit; };
  for (Bytes n = 1; n <= 300; ++n) {
    const auto cost = [n](std::string_view name) { return contract::find_heap_model(name).value().cost(n); };
    Bytes fragment = 32;
    while (fragment < n + 16) fragment *= 2;
    CHECK(cost("exact") == n);
    CHECK(cost("freertos-heap4") == up(n, 8) + 8);
    CHECK(cost("jmem") == up(n, 8));
    CHECK(cost("o1heap") == fragment);
    CHECK(cost("pebble") == up(n, 4) + 4);
    CHECK(cost("pebble-instrumented") == up(n, 4) + 8);
    CHECK(cost("tlsf") == std::max<Bytes>(up(n, 4), 12) + 4);
    CHECK(cost("zephyr") == up(n + 4, 8));
    CHECK(cost("zephyr-big") == up(n, 8) + 8);
  }
}

TEST_CASE("only * is special in a name pattern") {
  CHECK(contract::name_matches("js_*", "js_"));
  CHECK(contract::name_matches("*_t", "a_t_t"));
  CHECK(contract::name_matches("a*b*c", "a-b-b-c"));
  CHECK(contract::name_matches("Box<int[2]>", "Box<int[2]>"));
  CHECK_FALSE(contract::name_matches("ab*ba", "aba"));
  CHECK_FALSE(contract::name_matches("js", "js_timer"));
}

TEST_CASE("path patterns match whole folders and files") {
  CHECK(contract::path_matches("tests/**", "tests/a/b.c"));
  CHECK(contract::path_matches("./tests/", "tests/a/b.c"));
  CHECK(contract::path_matches("**/gen/*.c", "gen/a.c"));
  CHECK(contract::path_matches("**/gen/*.c", "/usr/src/gen/a.c"));
  CHECK(contract::path_matches("src/**.h", "src/a/b.h"));
  CHECK_FALSE(contract::path_matches("src/*.c", "src/a/b.c"));
  CHECK_FALSE(contract::path_matches("test", "tests/a.c"));
  CHECK_FALSE(contract::path_matches("tests/**", "src/tests/a.c"));
  CHECK_FALSE(contract::path_matches("usr", "/usr/a.c"));
  CHECK_FALSE(contract::path_matches("", "a.c"));
}

TEST_CASE("a suggestion is near or absent") {
  const std::vector<std::string> names = {"budget", "frozen", "pad"};
  CHECK(contract::closest_name("bugdet", names) == "budget");
  CHECK(contract::closest_name("FROZEN", names) == "frozen");
  CHECK_FALSE(contract::closest_name("size", names));
}
