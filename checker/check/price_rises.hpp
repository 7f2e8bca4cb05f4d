// The prices that are higher than in a release. One that grown types or requests account for shares their
// cause and their waivers. The others of a release are one cause.
#pragma once

#include "checker/check/release.hpp"

namespace memcontract::check {

/// One for each such price, with its name as the subject.
std::vector<Report> risen_prices(const Release& release, const Ledger& ledger);

}  // namespace memcontract::check
