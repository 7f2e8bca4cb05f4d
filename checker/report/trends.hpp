// The history of releases as text and as data. JSON has every trend; the text leaves out prices that never
// moved.
#pragma once

#include <span>

#include "checker/explain/trends.hpp"
#include "checker/formats/json_file.hpp"

namespace memcontract::report {

std::string trends_text(std::span<const explain::TargetTrends> targets);
std::string trends_json(std::span<const explain::TargetTrends> targets);

/// What runs out first, in one sentence.
std::string trends_headline(std::span<const explain::TargetTrends> targets);

/// One target as in trends_json(), which the HTML report draws too.
formats::Json trends_data(const explain::TargetTrends& target);

}  // namespace memcontract::report
