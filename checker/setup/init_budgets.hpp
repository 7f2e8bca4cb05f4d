// The budgets that `init --headroom` proposes.
#pragma once

#include "checker/model/snapshot.hpp"

namespace memcontract::setup {

struct ProposedBudgets {
  std::string yaml;     ///< the contract's `types`, with what each one's padding costs
  std::string summary;  ///< for the terminal
};

/// The percentage in `25%` or `25`. Throws InputError.
int read_headroom(const std::string& text);

ProposedBudgets proposed_budgets(const std::vector<const model::Type*>& types,
                                 const contract::HeapModel& heap, int headroom);

}  // namespace memcontract::setup
