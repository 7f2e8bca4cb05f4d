// group-grew. A group judges the releases from before its rework; later ones are held type by type.
#include <fmt/format.h>

#include <algorithm>

#include "checker/check/rules.hpp"
#include "checker/diff/fields.hpp"

namespace memcontract::check {
namespace {

using Counts = std::map<std::string, std::int64_t>;

bool is_allocated(const Build& build, const std::string& name) {
  return std::ranges::any_of(build.types_called(name),
                             [&](const model::Type* type) { return !build.sites(*type).empty(); });
}

/// A type that is still declared but no longer allocated has gone, as far as the heap goes.
bool is_in_use(const Build& build, const Build& other, const std::string& name) {
  return !build.types_called(name).empty() && (is_allocated(build, name) || !is_allocated(other, name));
}

bool has_all(const Build& build, const Counts& counts) {
  return std::ranges::none_of(counts,
                              [&](const auto& entry) { return build.types_called(entry.first).empty(); });
}

struct GroupSum {
  Bytes size = 0;
  Bytes cost = 0;
  std::vector<std::string> terms;
};

/// Where a name has several layouts, the one that favours the release counts.
GroupSum sum_of(const Build& build, const Counts& counts, bool largest) {
  GroupSum sum;
  for (const auto& [name, count] : counts) {
    const auto types = build.types_called(name);
    const model::Type& type =
        *std::ranges::max(types, {}, [&](const model::Type* t) { return largest ? t->size : -t->size; });
    const auto& sites = build.sites(type);
    const Bytes cost = (sites.empty() ? build.heap() : build.heap_of(*sites.front())).cost(type.size);
    sum.size += model::saturated(type.size, count);
    sum.cost += model::saturated(cost, count);
    sum.terms.push_back(fmt::format("{} x '{}' of {}{}", count, name, support::bytes_text(type.size),
                                    cost == type.size ? "" : fmt::format(" ({} of heap)", cost)));
  }
  return sum;
}

void report_missing_members(const contract::Rework& group, const Counts& counts, const Build& build,
                            std::string_view where, Ledger& ledger) {
  for (const auto& [name, count] : counts) {
    if (!build.types_called(name).empty()) continue;
    const Remark place = ledger.at(
        group.position, fmt::format("'{}' in group '{}' matches no type in {}", name, group.name, where));
    ledger.report(
        {.rule = "type-missing",
         .subject = name,
         .file = place.file,
         .line = place.line,
         .message = place.message,
         .help = {"correct the name, or remove the group if no supported release is older than its rework"}},
        {{name}});
  }
}

}  // namespace

bool is_before_rework(const contract::Rework& group, const Build& then, const Build& now) {
  if (!has_all(then, group.was) || !has_all(now, group.now)) return false;
  bool arrived = false;
  for (const auto& [name, count] : group.was) {
    if (!group.now.contains(name) && is_in_use(then, now, name) && !is_in_use(now, then, name)) return true;
  }
  for (const auto& [name, count] : group.now) {
    if (group.was.contains(name)) continue;
    if (!is_in_use(then, now, name)) return true;
    arrived = true;
  }
  return !arrived;
}

void check_groups(const Build& build, const Releases& releases, Ledger& ledger) {
  for (const contract::Rework& group : ledger.contract().groups) {
    if (build.snapshot().problems.empty())
      report_missing_members(group, group.now, build, "the build", ledger);
    const auto knows = [&](const Release& release) {
      const auto is_new = [&](const auto& entry) { return !group.was.contains(entry.first); };
      return has_all(release.then, group.was) ||
             (has_all(release.then, group.now) && std::ranges::any_of(group.now, is_new));
    };
    if (!releases.empty() && std::ranges::none_of(releases, knows))
      report_missing_members(group, group.was, releases.back().then, "release " + releases.back().name,
                             ledger);

    for (const Release& release : releases) {
      if (std::ranges::count(release.reworks, &group) == 0) continue;
      const GroupSum was = sum_of(release.then, group.was, false);
      const GroupSum now = sum_of(build, group.now, true);
      const Remark place = ledger.at(group.position, "");
      Finding finding = {.rule = "group-grew",
                         .subject = group.name,
                         .release = release.name,
                         .was = was.size,
                         .now = now.size,
                         .cost_was = was.cost,
                         .cost_now = now.cost,
                         .file = place.file,
                         .line = place.line,
                         .message = fmt::format("group '{}' costs {}, and cost {} in release {}", group.name,
                                                support::bytes_text(now.cost), was.cost, release.name),
                         .details = {{.message = fmt::format("it was {}", fmt::join(was.terms, ", "))},
                                     {.message = fmt::format("it is {}", fmt::join(now.terms, ", "))}}};
      if (now.cost > was.cost) {
        ledger.report(std::move(finding), {{group.name}, now.size});
      } else {
        ledger.allow(std::move(finding));
      }
    }
  }
}

}  // namespace memcontract::check
