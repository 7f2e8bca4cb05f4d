#include "checker/heap/site_types.hpp"

#include <map>
#include <set>
#include <string_view>

namespace memcontract::heap {
namespace {

using SiteIndex = std::multimap<std::string_view, const model::Allocation*>;

bool can_ask_for(const model::Allocation& site, Bytes size) {
  if (!site.known || size == model::BlockGroup::mixed_sizes) return true;
  if (site.per_item != 0) return size >= site.fixed;
  return size >= site.fixed && size - site.fixed < site.round_to;
}

/// The types of the sites under the group's function that can ask for its size, and that `counts` accepts.
template <class Counts>
std::set<std::string_view> types_in(const SiteIndex& index, const model::BlockGroup& group, Counts counts) {
  std::set<std::string_view> types;
  for (auto [entry, end] = index.equal_range(group.function); entry != end; ++entry) {
    if (can_ask_for(*entry->second, group.size) && counts(*entry->second)) types.insert(entry->second->type);
  }
  return types;
}

}  // namespace

model::HeapSummary typed_by_sites(model::HeapSummary summary, std::span<const model::Allocation> sites) {
  SiteIndex by_function;
  SiteIndex by_wrapper;
  for (const model::Allocation& site : sites) {
    by_function.emplace(site.function, &site);
    by_wrapper.emplace(site.via, &site);
  }
  const auto any_site = [](const model::Allocation&) { return true; };
  for (model::BlockGroup& group : summary.at_peak) {
    if (!group.type.empty() || group.function.empty()) continue;
    auto types =
        types_in(by_function, group, [&](const model::Allocation& site) { return site.line == group.line; });
    if (types.empty()) types = types_in(by_function, group, any_site);  // optimised code can blur the line
    if (types.empty()) types = types_in(by_wrapper, group, any_site);
    if (types.size() == 1) group.type = *types.begin();
  }
  return summary;
}

}  // namespace memcontract::heap
