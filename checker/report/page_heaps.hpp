// The HTML report's data on what apps are given: each heap, and each region of RAM, then and now.
#pragma once

#include "checker/check/result.hpp"
#include "checker/explain/history.hpp"
#include "checker/formats/json_file.hpp"

namespace memcontract::report {

formats::Json heaps_data(const check::TargetSummary& target);

/// Each region of this build, with a drawing of it for each release in which it differs.
formats::Json regions_data(const explain::BuildHistory& history);

}  // namespace memcontract::report
