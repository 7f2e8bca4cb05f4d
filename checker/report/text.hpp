// Results for people. A finding is shaped like a compiler's, so that editors can jump to it.
#pragma once

#include <string>
#include <vector>

#include "checker/check/api_explanation.hpp"
#include "checker/check/explanation.hpp"
#include "checker/check/result.hpp"
#include "checker/diff/diff.hpp"
#include "checker/report/colour.hpp"

namespace memcontract::report {

std::string check_text(const check::CheckResult& result);
std::string diff_text(const std::vector<diff::TypeChange>& changes, Colour colour = Colour::off);
/// "2 grew, 1 added".
std::string change_totals(const std::vector<diff::TypeChange>& changes);
std::string snapshot_text(const model::Snapshot& snapshot);
std::string explanation_text(const std::vector<check::Explanation>& explanations);
std::string api_text(const check::ApiExplanation& explanation);
std::string static_ram_text(const model::StaticRam& ram);
std::string stack_text(const model::Stack& stack);
std::string rule_text(const contract::Rule& rule);
std::string_view rule_advice(const contract::Rule& rule);

}  // namespace memcontract::report
