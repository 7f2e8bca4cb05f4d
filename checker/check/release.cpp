#include "checker/check/release.hpp"

#include <algorithm>

namespace memcontract::check {

Release::Release(const Baseline& baseline, const Build& current)
    : name(baseline.release),
      limits(baseline.limits),
      then(baseline.snapshot, baseline.promises, baseline.heap, baseline.allocators),
      now(current),
      types(baseline.snapshot, current.snapshot(),
            [&](const model::Type& type) { return current.former_names(type); }) {}

std::vector<const model::Allocation*> Release::paid_sites_then(const model::Type& type) const {
  std::vector<const model::Allocation*> paid = then.sites(type);
  std::erase_if(paid, [&](const model::Allocation* site) {
    return (now.allocator(site->allocator) != nullptr ? now : then).is_internal(*site);
  });
  return paid;
}

bool Release::is_reworked(const model::Type* was, const model::Type* today) const {
  const auto lists = [](const auto& counts, const model::Type* type) {
    return type == nullptr ||
           std::ranges::any_of(counts, [&](const auto& entry) { return type->is_called(entry.first); });
  };
  return std::ranges::any_of(reworks, [&](const contract::Rework* group) {
    return lists(group->was, was) && lists(group->now, today);
  });
}

Finding Release::finding(const char* rule, const diff::TypePair& pair) const {
  return {.rule = rule,
          .subject = now.subject(*pair.now),
          .release = name,
          .was = pair.was->size,
          .now = pair.now->size,
          .file = pair.now->file,
          .line = pair.now->line};
}

Claim Release::growth_claim(const diff::TypePair& pair) const {
  // `sizeof` alone would put no ceiling on a tail's elements.
  const Bytes element = diff::tail_of(now.snapshot(), *pair.now).element_size;
  const bool wider = element > diff::tail_of(then.snapshot(), *pair.was).element_size;
  return {now.waiver_subjects(*pair.now), pair.now->size + (wider ? element : 0)};
}

const Release::Allowance& Release::allowance(const diff::TypePair& pair, const Ledger& ledger) const {
  const auto [entry, added] = allowances_.try_emplace(pair);
  if (!added) return entry->second;
  if (const contract::Waiver* own = ledger.waiver_for("type-grew", growth_claim(pair), name)) {
    return entry->second = {*own->up_to, {own}};
  }
  std::vector<const contract::Waiver*> waivers;
  const auto size = types.size_through(pair, [&](const diff::TypePair& member) {
    const std::vector<const contract::Waiver*>& found = allowance(member, ledger).waivers;
    for (const contract::Waiver* waiver : found) {
      if (std::ranges::count(waivers, waiver) == 0) waivers.push_back(waiver);
    }
    return !found.empty();
  });
  if (size) entry->second = {*size, std::move(waivers)};
  return entry->second;
}

}  // namespace memcontract::check
