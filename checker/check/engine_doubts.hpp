// Inside an engine, reading the code can only say that a change may cost more. Where scripts were run, they
// answer instead: a change that they ran is held or is theirs to report, and the others are not covered, in
// one line.
#pragma once

#include "checker/check/release.hpp"

namespace memcontract::check {

/// Takes those doubts out of Release::changes, and fills in Release::untried.
void settle_engine_doubts(Release& release);

/// Whether scripts answer for what a function allocates.
bool is_left_to_scripts(const Release& release, const std::string& function, const std::string& file);
/// Whether scripts ran all that changed in the function.
bool is_tried_by_scripts(const Release& release, const compare::CodePlace& place);

}  // namespace memcontract::check
