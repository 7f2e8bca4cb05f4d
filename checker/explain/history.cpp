#include "checker/explain/history.hpp"

#include <algorithm>

#include "checker/code/analysis.hpp"
#include "checker/code/encoding.hpp"
#include "contract/platform.hpp"

namespace memcontract::explain {
namespace {

code::Footprints listed_footprints(const model::Snapshot& snapshot) {
  return {snapshot.apis, snapshot.footprints};
}

code::Footprints footprints_of(const model::Baseline& baseline, const contract::Contract& contract,
                               const check::TargetInput& input) {
  const model::Snapshot& then = baseline.snapshot;
  if (!then.code || !input.snapshot.code) return listed_footprints(then);
  code::Analysis analysis(then.code->program(), code::decode(input.snapshot.code->library),
                          contract::known_allocators(contract), contract.calls, input.target->heaps);
  return code::find_footprints(analysis.evaluator, analysis.sites, then.coverage.apis, baseline.heap);
}

}  // namespace

BuildHistory history_of(const contract::Contract& contract, const contract::Target& target,
                        const model::Snapshot& snapshot) {
  return {.now = check::Build(snapshot, target.types, target.heap, contract.allocators, contract),
          .limits = model::limits_of(contract, target, snapshot)};
}

BuildHistory history_of(const contract::Contract& contract, const check::TargetInput& input,
                        const check::TargetSummary& summary) {
  BuildHistory history = history_of(contract, *input.target, input.snapshot);
  const auto former_names = [&](const model::Type& type) { return history.now.former_names(type); };
  for (const model::Baseline& baseline : input.baselines) {
    if (std::ranges::count(summary.releases, baseline.release) == 0) continue;
    history.past.push_back(
        {baseline.release,
         check::Build(baseline.snapshot, baseline.promises, baseline.heap, baseline.allocators, contract),
         diff::diff_types(baseline.snapshot, input.snapshot, former_names),
         [&] { return footprints_of(baseline, contract, input); }});
  }
  return history;
}

BuildHistory history_of(const model::Snapshot& was, const model::Snapshot& now,
                        std::vector<diff::TypeChange> changes) {
  static const contract::Contract no_contract;
  static const contract::Target plain;
  BuildHistory history = history_of(no_contract, plain, now);
  history.past.push_back({"", history_of(no_contract, plain, was).now, std::move(changes),
                          [&] { return listed_footprints(was); }});
  return history;
}

}  // namespace memcontract::explain
