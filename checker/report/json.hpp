// Results for scripts. A released key keeps its name and meaning; json.md lists them.
#pragma once

#include <string>
#include <vector>

#include "checker/check/result.hpp"
#include "checker/diff/diff.hpp"
#include "checker/explain/apis.hpp"
#include "checker/explain/types.hpp"

namespace memcontract::report {

std::string check_json(const check::CheckResult& result);
std::string coverage_json(const check::CheckResult& result);
std::string diff_json(const std::vector<diff::TypeChange>& changes);
std::string snapshot_json(const model::Snapshot& snapshot);
std::string explanation_json(const std::vector<explain::Explanation>& explanations,
                             const std::vector<explain::ApiExplanation>& apis,
                             const std::vector<explain::RamExplanation>& ram);
std::string rule_json(const check::Rule& rule);

}  // namespace memcontract::report
