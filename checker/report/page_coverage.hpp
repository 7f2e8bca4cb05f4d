// The HTML report's data about the ledger: how much a check held, and what it did not.
#pragma once

#include "checker/check/result.hpp"
#include "checker/formats/json_file.hpp"

namespace memcontract::report {

formats::Json coverage_data(const check::TargetSummary& target);

}  // namespace memcontract::report
