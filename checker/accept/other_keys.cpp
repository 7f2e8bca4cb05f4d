// The changes to a contract that no clause answers for.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "checker/accept/loosenings.hpp"
#include "checker/diff/contracts.hpp"
#include "contract/source.hpp"

namespace memcontract::accept {
namespace {

constexpr std::size_t longest_value = 200;  ///< that a waiver records

using KeyPath = std::span<const std::string>;

/// The keys whose changes are harmless, or are judged by what they do. `*` stands for any one key, and a path
/// also stands for each path that it begins with. Those of `keys_of_any_target` may stand under a target too.
constexpr auto judged_keys = std::to_array<std::string_view>({
    "version",
    "baselines",
    "retired/*",
    "exclude",
    "generations",
    "field_traces",
    "rules/*",
    "waivers",
    "platforms",
    "api_headers",
    "api_list",
    "allocators/*/size",
    "allocators/*/count",
    "allocators/*/string",
    "allocators/*/frees",
    "allocators/*/cell",
    "allocators/*/tier",
    "allocators/*/heap/*",
    "apis/*/budget",
    "calls/*",
    "groups/*/was/*",
    "groups/*/now/*",
    "library_stack/*/budget",
    "workloads/*/run",
    "workloads/*/trace",
    "workloads/*/target",
    "workloads/*/budget",
    "workloads/*/heap",
    "workloads/*/timeout",
    "workloads/*/fit",
    "workloads/*/files",
    "workloads/*/margin/live_peak",
    "workloads/*/margin/high_water",
    "reserve/total",
    "reserve/grants/*",
    "targets/*/build",
    "targets/*/elf",
    "targets/*/heap/*",
    "targets/*/configure",
    "targets/*/generations",
});

constexpr auto keys_of_any_target = std::to_array<std::string_view>({
    "types/*/budget/*",  "types/*/pad",       "types/*/frozen",  "types/*/was",          "types/*/type",
    "types/*/file",      "types/*/tier",      "heaps/*/from",    "heaps/*/to",           "heaps/*/less",
    "heaps/*/symbol",    "heaps/*/section",   "heaps/*/item",    "heaps/*/allocated_by", "heaps/*/run",
    "heaps/*/prints",    "heaps/*/timeout",   "heaps/*/trace",   "heaps/*/margin",       "heaps/*/apps",
    "heaps/*/served_by", "heaps/*/passed_to", "heaps/*/start",   "heaps/*/size",         "heaps/*/end",
    "heaps/*/in",        "heaps/*/member",    "heaps/*/given/*", "static_ram/budget",    "stack/*/budget",
});

bool begins_pattern(KeyPath path, std::string_view pattern) {
  for (const std::string& key : path) {
    const std::string_view wanted = pattern.substr(0, pattern.find('/'));
    if (wanted.empty() || (wanted != "*" && wanted != key)) return false;
    pattern.remove_prefix(std::min(wanted.size() + 1, pattern.size()));
  }
  return true;
}

bool is_judged(KeyPath path) {
  const auto is_among = [](KeyPath keys, const auto& patterns) {
    return std::ranges::any_of(patterns,
                               [&](std::string_view pattern) { return begins_pattern(keys, pattern); });
  };
  const bool is_under_target = path.size() > 2 && path.front() == "targets";
  return is_among(path, judged_keys) ||
         is_among(is_under_target ? path.subspan(2) : path, keys_of_any_target);
}

bool only_covers_more(const diff::KeyChange& change, const Contract& then, const Contract& now) {
  const std::vector<std::string>& path = change.path;
  if (path.front() == "ram") return change.kind == diff::KeyChange::Kind::added;
  if (path.front() == "prices") {
    const bool is_new = path.size() == 1 || (path[1] == "probes" && path.size() <= 3);
    return path.back() == "what" || path.back() == "timeout" ||
           (is_new && change.kind == diff::KeyChange::Kind::added);
  }
  if (path.front() == "engine") {
    const auto is_still_run = [&](const std::string& script) {
      return std::ranges::count(now.engine.scripts, script) > 0;
    };
    const bool adds_bindings = then.engine.start.empty() || then.engine.start == now.engine.start;
    const bool adds_jobs = then.engine.jobs.empty() || then.engine.jobs == now.engine.jobs;
    const bool had_no_engine = then.engine.driver.empty() && then.engine_platform() == nullptr;
    const bool has_same_driver =
        then.engine.driver.lexically_relative(then.root) == now.engine.driver.lexically_relative(now.root);
    return had_no_engine || (adds_bindings && adds_jobs && has_same_driver &&
                             (now.engine.target.empty() || now.engine.target == then.engine.target) &&
                             std::ranges::all_of(then.engine.scripts, is_still_run));
  }
  if (path.front() == "scope") return now.scope == contract::Scope::all;
  if (path.size() < 2 || path.front() != "targets") return false;
  const bool is_new_target = std::ranges::count(then.targets, path[1], &contract::Target::name) == 0;
  return is_new_target ||
         (path.size() == 3 && path[2] == "outputs" && change.kind == diff::KeyChange::Kind::removed);
}

std::string change_text(const diff::KeyChange& change, const std::string& ref) {
  const auto value_text = [](const std::string& value) {
    return value.empty() ? "not set" : contract::in_quotes(value);
  };
  return fmt::format("`{}` is {}, and is {} at {}", fmt::join(change.path, "."), value_text(change.now),
                     value_text(change.was), ref);
}

}  // namespace

std::vector<std::pair<Clause, std::string>> other_changed_keys(TwoContracts both, const std::string& ref) {
  std::vector<std::pair<Clause, std::string>> changes;
  for (const diff::KeyChange& change : diff::changed_keys(both.then, both.now)) {
    if (only_covers_more(change, both.then, both.now)) continue;
    const auto unjudged = std::ranges::find_if_not(change.inner_paths, is_judged);
    if (is_judged(change.path) && unjudged == change.inner_paths.end()) continue;
    const std::vector<std::string>& path = is_judged(change.path) ? *unjudged : change.path;
    changes.emplace_back(Clause{.subject = fmt::format("{}", fmt::join(path, ".")),
                                .value = change.now.substr(0, longest_value),
                                .position = change.position},
                         change_text(change, ref) + "; that is not known to be harmless");
  }
  return changes;
}

}  // namespace memcontract::accept
