#pragma once

#include "checker/check/check.hpp"

namespace memcontract {

/// One function's footprint. It points into the input.
struct ApiExplanation {
  const Snapshot* snapshot = nullptr;
  const Api* api = nullptr;
  std::string target;
  std::string heap;
  std::optional<Bytes> budget;
  std::vector<std::pair<std::string, const Api*>> releases;  ///< oldest first
};

/// Those of the input's APIs that a name or pattern means.
std::vector<ApiExplanation> explain_apis(const Contract& contract, const TargetInput& input,
                                         const std::string& name);

}  // namespace memcontract
