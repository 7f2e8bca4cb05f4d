#include "checker/explain/types.hpp"

#include <algorithm>
#include <ranges>

#include "checker/check/room.hpp"
#include "checker/diff/price.hpp"

namespace memcontract::explain {
namespace {

/// How many bytes a type can surely grow by before any of its sites costs more, going by their linear forms.
Bytes rounding_room(const check::Build& build, const model::Type& type) {
  const check::Sites sites = build.paid_sites(type);
  const auto feels_growth = [&](const model::TypeUse& use) {
    return use.type == type.ref() && !use.promised;
  };
  const auto is_absorbed = [&](Bytes growth) {
    return std::ranges::all_of(sites, [&](const model::Allocation* site) {
      const auto of_each_use = [&](const model::TypeUse&) { return growth; };
      return diff::listed_form_absorbs(*site, build.heap_of(*site), type, of_each_use).value_or(false);
    });
  };
  const auto takes_promise = [&](const model::Allocation* site) {
    return std::ranges::none_of(site->uses, feels_growth);
  };
  // Padding at allocation is room of another kind, and has no end that rounding would set.
  if (std::ranges::all_of(sites, takes_promise)) return 0;
  const Bytes step = std::max<Bytes>(type.align, 1);
  const auto steps = std::views::iota(1, 1 << 20);
  return step *
         (std::ranges::partition_point(steps, [&](int n) { return is_absorbed(n * step); }) - steps.begin());
}

Explanation explain_layout(const check::Build& build, const check::Releases& releases,
                           const model::Type& type) {
  const check::Promised promised = build.promised(type);
  Explanation result = {.type = &type,
                        .covered = build.covers(type),
                        .frozen = promised.frozen,
                        .budget = promised.budget(),
                        .rounding_room = rounding_room(build, type),
                        .holes = model::holes_in(type),
                        .order = promised.frozen ? std::nullopt : model::smaller_order(type)};
  result.room = check::room_of(build, releases, type);
  const model::TypeRef ref = type.ref();
  for (const model::Type& outer : build.snapshot().types) {
    for (const model::Field& field : outer.fields) {
      if (field.record == ref) result.containers.push_back({&outer, &field});
    }
  }
  for (const model::Allocation* site : build.sites(type)) {
    const contract::HeapModel& heap = build.heap_of(*site);
    result.sites.push_back({site, heap.name, build.is_internal(*site)});
    if (site->known && site->per_item == 0) result.sites.back().cost = diff::Price::of(*site, heap).cost(0);
  }
  std::ranges::stable_partition(result.sites, [](const auto& site) { return site.allocation->via.empty(); });
  for (const check::Release& release : releases) {
    for (const diff::TypePair& pair : release.types.pairs_of_now(type)) {
      result.releases.push_back({release.name, pair.was->size});
      if (const auto& padding = pair.was->padding)
        result.releases.back().padding_left = padding->budget - padding->used;
      result.covered = result.covered || (!promised.internal && release.then.covers(*pair.was));
    }
  }
  return result;
}

}  // namespace

std::vector<Explanation> explain_type(const contract::Contract& contract, const check::TargetInput& input,
                                      const std::string& name) {
  const contract::Target& target = *input.target;
  const check::CurrentBuild build(contract, input);
  check::Releases releases;
  for (const model::Baseline& baseline : input.baselines) {
    if (check::baseline_mismatch(baseline, target, input.snapshot).empty())
      releases.emplace_back(baseline, build);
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

}  // namespace memcontract::explain
