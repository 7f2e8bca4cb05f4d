// Changed functions whose growth or doubt is part of another finding. The ledger keeps them silent unless
// that finding is waived and its waiver does not accept what they do.
#pragma once

#include "checker/check/release.hpp"

namespace memcontract::check {

/// A function's name, and then the one that it had in the release.
std::vector<std::string> names_of(const Release& release, const std::string& function);

Finding doubt_finding(const Release& release, const compare::Unknown& doubt);

/// Its effects that are in doubt, as part of the finding about `teller`.
void report_told_doubts(const Release& release, const std::string& function,
                        const std::vector<compare::Effect>& effects, const std::string& teller,
                        Ledger& ledger);

}  // namespace memcontract::check
