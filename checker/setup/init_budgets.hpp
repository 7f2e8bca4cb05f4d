// The budgets that `init --headroom` proposes, which are those of `pad --headroom`.
#pragma once

#include "checker/model/snapshot.hpp"
#include "contract/contract.hpp"

namespace memcontract::setup {

struct ProposedBudgets {
  std::string yaml;     ///< the contract's `types`, with what each one's padding costs
  std::string summary;  ///< for the terminal
};

/// `draft` was read from `text`, and has no budgets.
ProposedBudgets proposed_budgets(const contract::Contract& draft, const std::string& text, int headroom);

}  // namespace memcontract::setup
