// `groups`: types that replace others. Each side of a group names at least one type.
#include "contract/sections.hpp"
#include "contract/values.hpp"

namespace memcontract::contract {
namespace {

std::map<std::string, std::int64_t> read_counts(const yaml::Value& node) {
  std::map<std::string, std::int64_t> counts;
  for (const auto& [key, value] : node.entries("types and their counts, such as {property: 2}"))
    counts[key->text("a type's name")] = read_number(*value, "a count from 1 to 1000000", 1, 1'000'000);
  if (counts.empty()) node.expected("types and their counts, such as {property: 2}");
  return counts;
}

}  // namespace

std::vector<Rework> read_groups(const yaml::Value& node) {
  std::vector<Rework> groups;
  for (const auto& [key, value] : node.entries("a map of groups, each with `was` and `now`")) {
    check_keys(*value, "group", {"was", "now"});
    groups.push_back({key->text("a group's name"),
                      read_counts(required(*value, *key, "was", "{TYPE: COUNT}")),
                      read_counts(required(*value, *key, "now", "{TYPE: COUNT}")), key->position});
  }
  return groups;
}

}  // namespace memcontract::contract
