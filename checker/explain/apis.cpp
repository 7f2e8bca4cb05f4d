#include "checker/explain/apis.hpp"

#include <algorithm>

#include "checker/model/limits.hpp"
#include "contract/names.hpp"

namespace memcontract::explain {

std::vector<ApiExplanation> explain_apis(const contract::Contract& contract, const check::TargetInput& input,
                                         const std::string& name) {
  const std::vector<model::Limit> limits = model::limits_of(contract, *input.target, input.snapshot);
  std::vector<ApiExplanation> explanations;
  for (const model::Api& api : input.snapshot.apis) {
    if (!contract::name_matches(name, api.name)) continue;
    ApiExplanation& explanation = explanations.emplace_back(
        ApiExplanation{&input.snapshot, &api, input.target->name, input.target->heap.name});
    for (const model::Limit& limit : limits) {
      if (limit.kind == model::LimitKind::api && limit.subject == api.name) explanation.budget = limit.budget;
    }
    for (const model::Baseline& baseline : input.baselines) {
      const auto was = std::ranges::find(baseline.snapshot.apis, api.name, &model::Api::name);
      if (was != baseline.snapshot.apis.end()) explanation.releases.emplace_back(baseline.release, &*was);
    }
  }
  return explanations;
}

}  // namespace memcontract::explain
