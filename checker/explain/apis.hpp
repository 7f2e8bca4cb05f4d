// What `explain` can say of a function: what one call can take, now and in each release.
#pragma once

#include "checker/check/check.hpp"

namespace memcontract::explain {

/// One function's footprint. It points into the input.
struct ApiExplanation {
  const model::Snapshot* snapshot = nullptr;
  const model::Api* api = nullptr;
  std::string target;
  std::string heap;
  std::optional<Bytes> budget;
  std::vector<std::pair<std::string, const model::Api*>> releases;  ///< oldest first
};

/// Those of the input's APIs that a name or pattern means.
std::vector<ApiExplanation> explain_apis(const contract::Contract& contract, const check::TargetInput& input,
                                         const std::string& name);

}  // namespace memcontract::explain
