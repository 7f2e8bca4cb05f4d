// `types`, at the top of the contract or in a target. A target's entry changes only the keys that it names.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "contract/names.hpp"
#include "contract/sections.hpp"
#include "contract/values.hpp"

namespace memcontract::contract {
namespace {

void read_budget(const yaml::Value& node, TypePromise& type) {
  type.generations.clear();
  if (node.kind != yaml::Value::Kind::map) {
    type.budget = read_size(node);
    return;
  }
  if (node.map.empty()) node.expected("a size, or one for each generation, such as {sdk2: 44, sdk3: 60}");
  for (const auto& [key, value] : node.map) type.generations[key->scalar] = read_size(*value);
  type.budget = std::ranges::min(type.generations | std::views::values);
}

void read_type(const yaml::Value& node, TypePromise& type) {
  if (node.kind == yaml::Value::Kind::scalar) return read_budget(node, type);
  if (node.kind != yaml::Value::Kind::map) node.expected("a budget, a map such as {frozen: true}, or {}");
  check_keys(node, "type", {"budget", "pad", "frozen", "was", "type", "file", "tier"});
  if (const auto* budget = node.find("budget")) read_budget(*budget, type);
  if (const auto* pad = node.find("pad")) {
    const std::string choice = read_choice(*pad, "pad", {"struct", "allocation", "none"});
    type.pad = choice == "struct" ? Pad::in_struct : choice == "allocation" ? Pad::at_allocation : Pad::none;
  }
  if (const auto* frozen = node.find("frozen")) type.frozen = read_flag(*frozen);
  if (const auto* was = node.find("was")) type.was = read_texts(*was, "an earlier name");
  if (const auto* name = node.find("type")) {
    if (type.key.find('*') != std::string::npos) name->fail("a key that is a pattern cannot have 'type'");
    type.type = name->text("a C name");
  }
  if (const auto* file = node.find("file")) type.file = file->text("a path");
  if (const auto* tier = node.find("tier")) type.internal = read_tier(*tier);
}

}  // namespace

bool read_tier(const yaml::Value& node) {
  return read_choice(node, "tier", {"internal", "public"}) == "internal";
}

void read_types(const yaml::Value& node, std::vector<TypePromise>& types) {
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < types.size(); ++i) places[types[i].key] = i;
  for (const auto& [key, value] : node.entries("a map of types, such as {js_string: 24}")) {
    const auto [place, is_new] = places.emplace(key->scalar, types.size());
    if (is_new) types.push_back({.key = key->scalar, .type = key->scalar});
    TypePromise& type = types[place->second];
    type.position = key->position;
    read_type(*value, type);
  }
}

void check_types(const Source& source, const Target& target) {
  for (const TypePromise& type : target.types) {
    const auto fail = [&](std::string_view cause) {
      source.fail(type.position, fmt::format("{} {}", in_quotes(type.key), cause));
    };
    if (type.is_pattern() && !type.was.empty()) fail("is a pattern, and 'was' renames one type");
    if (!type.generations.empty() && type.pad == Pad::in_struct)
      fail("has a budget for each generation, but a struct has one size; use 'pad: allocation'");
    if (type.pad == Pad::none) continue;
    if (type.is_pattern()) fail("is a pattern, and 'pad' needs the exact key that the macros are given");
    if (!is_identifier(type.key)) {
      fail("has 'pad', so the macros need a key that is a C identifier; give this name as 'type'");
    }
    if (type.budget.value_or(0) == 0)
      fail("has 'pad' but no 'budget' above 0 in target " + in_quotes(target.name));
  }
}

}  // namespace memcontract::contract
