// Declares each rule, and includes what nearly all of them need.
#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "checker/check/ledger.hpp"
#include "checker/check/release.hpp"
#include "checker/check/rule.hpp"

namespace memcontract::check::rules {

extern const Rule allocation_grew, api_grew, function_grew, app_outgrew, price_grew, assert_missing,
    budget_raised, cell_outgrown, contract_loosened, group_grew, heap_changed, heap_shrank, layout_changed,
    new_allocation, new_heap_type, over_budget, padding_missing, padding_moved_field, predicted_growth,
    raw_allocation, reserve_exceeded, stack_grew, static_ram_grew, type_grew, type_missing, unproved_change,
    baseline_outdated, waiver_unexplained, waiver_unused, workload_grew;

}  // namespace memcontract::check::rules
