#include "checker/check/groups.hpp"

#include <algorithm>

namespace memcontract::check {
namespace {

bool is_allocated(const Build& build, const std::string& name) {
  return std::ranges::any_of(build.types_called(name),
                             [&](const Type* type) { return !build.sites(*type).empty(); });
}

/// A type that is still declared but no longer allocated has gone, as far as the heap goes.
bool is_in_use(const Build& build, const Build& other, const std::string& name) {
  return !build.types_called(name).empty() && (is_allocated(build, name) || !is_allocated(other, name));
}

}  // namespace

bool has_all(const Build& build, const TypeCounts& counts) {
  return std::ranges::none_of(counts,
                              [&](const auto& entry) { return build.types_called(entry.first).empty(); });
}

bool is_before_rework(const contract::Rework& group, const Build& then, const Build& now) {
  if (!has_all(then, group.was) || !has_all(now, group.now)) return false;
  for (const auto& [name, count] : group.was) {
    const bool was_replaced =
        !group.now.contains(name) && is_in_use(then, now, name) && !is_in_use(now, then, name);
    if (was_replaced) return true;
  }
  bool has_replacement_already = false;
  for (const auto& [name, count] : group.now) {
    if (group.was.contains(name)) continue;
    if (!is_in_use(then, now, name)) return true;
    has_replacement_already = true;
  }
  return !has_replacement_already;
}

}  // namespace memcontract::check
