#include "checker/check/type_verdict.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/check/advice.hpp"
#include "checker/check/type_growth.hpp"

namespace memcontract::check {
namespace {

/// Apps pay for a type if a site allocates it from their heap, in either build. Where no site allocates it
/// at all, the contract's word that they do is taken.
bool is_paid_by_apps(const Release& release, const TypePair& pair) {
  if (release.now.promised(*pair.now).internal) return false;
  const Sites& sites = release.now.sites(*pair.now);
  if (sites.empty() && release.then.sites(*pair.was).empty()) return is_named(release, pair);
  if (!release.now.paid_sites(*pair.now).empty()) return true;
  const bool is_out_of_scope = !sites.empty() && std::ranges::all_of(sites, &Allocation::is_out_of_scope);
  return !is_out_of_scope && !release.paid_sites_then(*pair.was).empty();
}

/// Whether all of its sites lie under APIs that were shown to take no more, and under nothing else.
bool is_cleared_by_apis(const Release& release, const TypePair& pair) {
  const Sites sites = release.now.paid_sites(*pair.now);
  const auto is_cleared = [&](const Allocation* site) {
    return site->known && release.changes.cleared.contains({site->file, site->function});
  };
  return !sites.empty() && !is_named(release, pair) && !unseen_allocation(release, pair) &&
         std::ranges::all_of(sites, is_cleared);
}

std::shared_ptr<const Cause> heap_model_cause(const Release& release, const SiteCost& cost) {
  const Measure decision = {.rule = RuleId::type_grew,
                            .subjects = {"heap:" + cost.heap_now},
                            .figures = {rise_figure(cost.now - cost.was)}};
  const std::string change = fmt::format("the heap model changed from {} to {} since release {}",
                                         cost.heap_was, cost.heap_now, release.name);
  return std::make_shared<Cause>(
      Cause{.kind = CauseKind::heap_model,
            .key = decision.subjects.front(),
            .subject = "heap: " + cost.heap_now,
            .remark = {release.now.contract.file.string(), release.now.target.position.line, change},
            .decision = decision});
}

}  // namespace

bool is_named(const Release& release, const TypePair& pair) {
  return release.now.promised(*pair.now).is_named() || release.then.promised(*pair.was).is_named();
}

std::optional<UnseenAllocation> unseen_allocation(const Release& release, const TypePair& pair) {
  if (const model::UnlistedAllocation* call = release.now.unlisted_allocation(*pair.now)) {
    return UnseenAllocation{fmt::format("{}:{} passes its size to {}, which looks like an allocator",
                                        call->file, call->line, callee_text(*call)),
                            fmt::format("if it is one, add `{}`; ", allocator_entry(*call))};
  }
  const std::string& place = pair.now->unread_use.empty() ? pair.was->unread_use : pair.now->unread_use;
  if (place.empty()) return std::nullopt;
  return UnseenAllocation{fmt::format("code that could not be read ({}) may allocate it", place)};
}

TypeVerdict judge_type(const Release& release, const TypePair& pair) {
  const std::string growth = describe_growth(release, pair);
  const bool grew = !growth.empty();
  // A group's sum does not cover the elements of a tail.
  if (grew && release.is_reworked(pair.was, pair.now) && !element_grew(release, pair))
    return {TypeChange::reworked, growth};
  if (!is_paid_by_apps(release, pair)) return {TypeChange::uncovered, growth};
  if (grew && is_cleared_by_apis(release, pair)) return {TypeChange::cleared, growth};
  if (!pair.was->certified || !pair.now->certified) return {TypeChange::unconfirmed, growth};
  if (!grew) {
    const std::optional<SiteCost> cost = price_heap_change(release, pair);
    if (!cost) return {TypeChange::none};
    return {.change = TypeChange::dearer_heap,
            .costs = {.worst = cost},
            .cause = heap_model_cause(release, *cost)};
  }
  const SiteCosts costs = price_growth(release, pair);
  if (!costs.is_higher() && !costs.unpriced && !element_grew(release, pair))
    return {TypeChange::absorbed, growth, costs};
  return {TypeChange::dearer, growth, costs, growth_cause(release, pair)};
}

std::shared_ptr<const Cause> cause_of_dearer_type(const Release& release, const Type& type) {
  const auto [known, is_first] = release.dearer_types.try_emplace(&type);
  for (const TypePair& pair : is_first ? release.types.pairs_of_now(type) : std::span<const TypePair>()) {
    if (!known->second) known->second = judge_type(release, pair).cause;
  }
  return known->second;
}

}  // namespace memcontract::check
