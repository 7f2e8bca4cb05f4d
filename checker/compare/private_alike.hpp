// A release and this build can disagree on what is private: a file has been committed since, a checkout has
// no repository, or the release kept everything. That is no change of code, so the release is made to agree.
#pragma once

#include <set>

#include "checker/code/program.hpp"

namespace memcontract::compare {

/// Withholds of `then` what `now` does, and gives it the bytes that `now` has in public. Both are
/// without_private_data(). If the release `kept_everything`, a literal that this build lacks may have been
/// private too. Gives the private files of which the release has the bytes.
std::set<std::string> withhold_alike(code::Program& then, const code::Program& now, bool kept_everything);

}  // namespace memcontract::compare
