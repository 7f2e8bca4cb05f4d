// Results for scripts. A released key keeps its name and meaning; docs/json.md lists them.
#pragma once

#include <string>
#include <vector>

#include "checker/check/api_explanation.hpp"
#include "checker/check/explanation.hpp"
#include "checker/check/result.hpp"
#include "checker/diff/diff.hpp"

namespace memcontract {

std::string check_json(const CheckResult& result);
std::string diff_json(const std::vector<TypeChange>& changes);
std::string snapshot_json(const Snapshot& snapshot);
std::string explanation_json(const std::vector<Explanation>& explanations,
                             const std::vector<ApiExplanation>& apis, const std::vector<RamExplanation>& ram);
std::string rule_json(const Rule& rule);

}  // namespace memcontract
