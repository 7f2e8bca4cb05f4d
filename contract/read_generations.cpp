// `generations`. A type can only have a budget for one that is listed.
#include <fmt/core.h>

#include <algorithm>
#include <ranges>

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

namespace {

bool is_among(const std::string& name, const std::vector<std::string>& names) {
  return std::ranges::count(names, name) > 0;
}

void resolve_promises(const Source& source, const std::vector<std::string>& all, const Target& target,
                      TypePromise& type) {
  for (const auto& [name, size] : type.generations) {
    if (is_among(name, all)) continue;
    source.fail(type.position, fmt::format("{} has a budget for {}, which is not under 'generations'{}",
                                           in_quotes(type.key), in_quotes(name), suggestion(name, all)));
  }
  if (type.generations.empty()) {
    if (type.pad != Pad::at_allocation) return;
    for (const std::string& name : target.generations) type.generations[name] = *type.budget;
    return;
  }
  std::erase_if(type.generations,
                [&](const auto& promise) { return !is_among(promise.first, target.generations); });
  if (type.generations.empty()) {
    // No app of this target knows the type, so it has no promise here.
    type.budget.reset();
    type.pad = Pad::none;
  } else {
    type.budget = std::ranges::min(type.generations | std::views::values);
  }
}

}  // namespace

void resolve_generations(const Source& source, Contract& contract) {
  const bool is_listed_for_all = !contract.generations.empty();
  for (const Target& target : contract.targets) {
    for (const std::string& name : target.generations) {
      if (is_among(name, contract.generations)) continue;
      if (is_listed_for_all) {
        source.fail(
            target.position,
            fmt::format("target {} has generation {}, which is not under the contract's 'generations'{}",
                        in_quotes(target.name), in_quotes(name), suggestion(name, contract.generations)));
      }
      contract.generations.push_back(name);
    }
  }
  for (Target& target : contract.targets) {
    // In the contract's order, whichever the target gave.
    std::vector<std::string> own = contract.generations;
    if (!target.generations.empty())
      std::erase_if(own, [&](const std::string& name) { return !is_among(name, target.generations); });
    target.generations = std::move(own);
    for (TypePromise& type : target.types) resolve_promises(source, contract.generations, target, type);
  }
}

}  // namespace memcontract::contract
