// Results for people. A finding is shaped like a compiler's, so that editors can jump to it.
#pragma once

#include <string>
#include <vector>

#include "checker/check/api_explanation.hpp"
#include "checker/check/explanation.hpp"
#include "checker/check/result.hpp"
#include "checker/diff/diff.hpp"

namespace memcontract {

std::string check_text(const CheckResult& result);
std::string diff_text(const std::vector<TypeChange>& changes, bool colour = false);
/// "2 grew, 1 added".
std::string change_totals(const std::vector<TypeChange>& changes);
std::string snapshot_text(const Snapshot& snapshot);
std::string explanation_text(const std::vector<Explanation>& explanations);
std::string api_text(const ApiExplanation& explanation);
std::string static_ram_text(const StaticRam& ram);
std::string stack_text(const Stack& stack);
std::string rule_text(const Rule& rule);
std::string_view rule_advice(const Rule& rule);

}  // namespace memcontract
