// Results for scripts. A released key keeps its name and meaning; docs/json.md lists them.
#pragma once

#include <string>
#include <vector>

#include "checker/check/api_explanation.hpp"
#include "checker/check/explanation.hpp"
#include "checker/check/result.hpp"
#include "checker/diff/diff.hpp"

namespace memcontract::report {

std::string check_json(const check::CheckResult& result);
std::string diff_json(const std::vector<diff::TypeChange>& changes);
std::string snapshot_json(const model::Snapshot& snapshot);
std::string explanation_json(const std::vector<check::Explanation>& explanations,
                             const std::vector<check::ApiExplanation>& apis,
                             const std::vector<check::RamExplanation>& ram);
std::string rule_json(const contract::Rule& rule);

}  // namespace memcontract::report
