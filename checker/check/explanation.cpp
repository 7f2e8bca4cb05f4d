#include "checker/check/explanation.hpp"

#include <algorithm>

#include "checker/check/price.hpp"
#include "checker/check/rules.hpp"
#include "checker/check/site_costs.hpp"

namespace memcontract::check {
namespace {

Explanation explain_layout(const Build& build, const Releases& releases, const model::Type& type) {
  const Terms terms = build.terms(type);
  Explanation result = {.type = &type,
                        .covered = build.covers(type),
                        .frozen = terms.frozen,
                        .budget = terms.budget(),
                        .rounding_room = rounding_room(build, type),
                        .holes = holes_in(type),
                        .order = terms.frozen ? std::nullopt : smaller_order(type)};
  result.room = room_of(build, releases, type);
  const model::TypeRef ref = type.ref();
  for (const model::Type& holder : build.snapshot().types) {
    for (const model::Field& field : holder.fields) {
      if (field.record == ref) result.holders.push_back({&holder, &field});
    }
  }
  for (const model::Allocation* site : build.sites(type)) {
    const contract::HeapModel& heap = build.heap_of(*site);
    result.sites.push_back({site, heap.name, build.is_internal(*site)});
    if (site->known && site->per_item == 0) result.sites.back().cost = Price::of(*site, heap).cost(0);
  }
  std::ranges::stable_partition(result.sites, [](const auto& site) { return site.allocation->via.empty(); });
  for (const Release& release : releases) {
    for (const diff::TypePair& pair : release.types.pairs_of_now(type)) {
      result.releases.push_back({release.name, pair.was->size});
      if (const auto& padding = pair.was->padding)
        result.releases.back().padding_left = padding->budget - padding->used;
      result.covered = result.covered || (!terms.internal && release.then.covers(*pair.was));
    }
  }
  return result;
}

}  // namespace

std::vector<Explanation> explain_type(const std::vector<contract::Allocator>& allocators,
                                      const TargetInput& input, const std::string& name) {
  const contract::Target& target = *input.target;
  const Build build(input.snapshot, target.types, target.heap, allocators);
  Releases releases;
  for (const Baseline& baseline : input.baselines) {
    if (baseline_mismatch(baseline, target, input.snapshot).empty()) releases.emplace_back(baseline, build);
  }
  std::vector<Explanation> explanations;
  for (const model::Type& type : input.snapshot.types) {
    const auto subjects = {type.file + ":" + type.name, build.subject(type)};
    if (!type.is_called(name) && std::ranges::count(subjects, name) == 0) continue;
    explanations.push_back(explain_layout(build, releases, type));
    explanations.back().target = target.name;
  }
  return explanations;
}

}  // namespace memcontract::check
