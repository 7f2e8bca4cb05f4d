// contract-loosened. It has no code here, because it decides which contract the other rules are given, and so
// has to run before the build is measured: see accept/loosenings.hpp.
#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check::rules {

const Rule contract_loosened = {
    .id = RuleId::contract_loosened,
    .name = "contract-loosened",
    .severity = Severity::error,
    .summary =
        "The contract or its baselines changed since the ref that --against names, in a way that may guard "
        "less.",
    .advice =
        "A baseline was edited or removed, or the contract changed in a way that is not known to be "
        "harmless.\n"
        "Undo that, or add the waiver that the finding prints, which reports list for approval. A release\n"
        "leaves support through `retired`."};

}  // namespace memcontract::check::rules
