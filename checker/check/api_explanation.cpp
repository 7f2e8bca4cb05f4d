#include "checker/check/api_explanation.hpp"

#include <algorithm>

#include "checker/check/limits.hpp"
#include "contract/names.hpp"

namespace memcontract::check {

std::vector<ApiExplanation> explain_apis(const contract::Contract& contract, const TargetInput& input,
                                         const std::string& name) {
  const std::vector<Limit> limits = limits_of(contract, *input.target, input.snapshot);
  std::vector<ApiExplanation> explanations;
  for (const model::Api& api : input.snapshot.apis) {
    if (!contract::name_matches(name, api.name)) continue;
    ApiExplanation& explanation = explanations.emplace_back(
        ApiExplanation{&input.snapshot, &api, input.target->name, input.target->heap.name});
    for (const Limit& limit : limits) {
      if (limit.kind == "api" && limit.subject == api.name) explanation.budget = limit.budget;
    }
    for (const Baseline& baseline : input.baselines) {
      const auto was = std::ranges::find(baseline.snapshot.apis, api.name, &model::Api::name);
      if (was != baseline.snapshot.apis.end()) explanation.releases.emplace_back(baseline.release, &*was);
    }
  }
  return explanations;
}

}  // namespace memcontract::check
