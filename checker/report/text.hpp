// Results for people. A finding is shaped like a compiler's, so that editors can jump to it.
#pragma once

#include <string>
#include <vector>

#include "checker/check/result.hpp"
#include "checker/diff/diff.hpp"
#include "checker/explain/apis.hpp"
#include "checker/explain/types.hpp"
#include "checker/report/colour.hpp"

namespace memcontract::report {

enum class Verbosity { brief, verbose };

std::string check_text(const check::CheckResult& result, Verbosity verbosity);
std::string coverage_explanation_text(const check::CheckResult& result);
std::string diff_text(const std::vector<diff::TypeChange>& changes, Colour colour = Colour::off);
/// "2 grew, 1 added".
std::string change_totals(const std::vector<diff::TypeChange>& changes);
std::string snapshot_text(const model::Snapshot& snapshot);
std::string explanation_text(const std::vector<explain::Explanation>& explanations);
std::string api_text(const explain::ApiExplanation& explanation);
std::string static_ram_text(const model::StaticRam& ram);
/// A heap's size, and where that comes from.
std::string heap_line(const model::Heap& heap);
std::string stack_text(const model::Stack& stack);
std::string rule_text(const check::Rule& rule);

}  // namespace memcontract::report
