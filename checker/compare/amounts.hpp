// Compares the amounts of waivers as they are written, so that what a reviewer reads is what is held.
#pragma once

#include <string>

namespace memcontract::compare {

/// Whether an amount is no more than another on any input. Either may be a formula as term_text() writes it,
/// and may end in `when TEST and TEST`. Variables may have been renamed. With no answer from the solver, it
/// is not.
bool is_within(const std::string& amount, const std::string& accepted);

}  // namespace memcontract::compare
