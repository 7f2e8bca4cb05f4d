// Ties blocks that are larger at run time to the grown type or request, so that an
// app, a price and the C code behind them are one cause.
#pragma once

#include "checker/check/release.hpp"

namespace memcontract::check {

struct CauseShare {
  std::shared_ptr<const Cause> cause;
  Bytes bytes = 0;
};

/// How much of the growth between two sets of blocks each cause accounts for, most first.
std::vector<CauseShare> causes_of_blocks(const Release& release, const model::HeapSummary& was,
                                         const model::HeapSummary& now);

/// The grown type or request, or else the engine's start, that explains most of an app's higher live peak.
/// May be null.
std::shared_ptr<const Cause> cause_of_app_growth(const Release& release, const Ledger& ledger,
                                                 const std::string& app);

/// What was live at the peak that was not before, largest first. Blocks go by the C types of their sites.
std::vector<Remark> block_details(const Release& release, const model::HeapSummary& was,
                                  const model::HeapSummary& now);

}  // namespace memcontract::check
