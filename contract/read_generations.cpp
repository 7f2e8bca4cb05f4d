// `generations`. A type can only have a budget for one that is listed.
#include <fmt/core.h>

#include <algorithm>

#include "contract/names.hpp"
#include "contract/sections.hpp"

namespace memcontract::contract {

std::vector<std::string> read_generations(const yaml::Value& node) {
  constexpr std::size_t most_generations = 64;
  std::vector<std::string> names;
  for (const yaml::Value* item : node.items()) {
    const std::string& name = item->text("a generation's name");
    if (!is_identifier("_" + name)) item->expected("a name of letters, digits and _, as the macros need");
    if (std::ranges::count(names, name) > 0)
      item->fail(fmt::format("generation {} is listed twice", in_quotes(name)));
    if (names.size() == most_generations) item->fail("'generations' is limited to 64");
    names.push_back(name);
  }
  return names;
}

void resolve_generations(const Source& source, const std::vector<std::string>& generations, Target& target) {
  for (TypePromise& type : target.types) {
    for (const auto& [name, size] : type.generations) {
      if (std::ranges::count(generations, name) > 0) continue;
      source.fail(type.position,
                  fmt::format("{} has a budget for {}, which is not under 'generations'{}",
                              in_quotes(type.key), in_quotes(name), suggestion(name, generations)));
    }
    if (type.pad != Pad::at_allocation || !type.generations.empty()) continue;
    for (const std::string& name : generations) type.generations[name] = *type.budget;
  }
}

}  // namespace memcontract::contract
