// Functions that were renamed, and that neither their code nor their callers give away: they were edited too,
// or many of them are alike. A wrong pair would be a false error, so each needs evidence in its name.
#pragma once

#include "checker/code/program.hpp"
#include "checker/compare/verdict.hpp"

namespace memcontract::compare {

/// By symbol, its counterpart so far or no_index.
using Counterparts = Both<std::vector<support::Index>>;

/// Those of which one name is the other with a prefix or a suffix, and those of which several had one prefix
/// exchanged for another.
std::vector<Both<support::Index>> with_affix_changed(Both<const code::Program*> programs,
                                                     const Counterparts& known);

/// Those of one file and type whose code is much alike, and whose names share a word that tells them from the
/// others there; or, if they take a record, any word.
std::vector<Both<support::Index>> renamed_and_edited(Both<const code::Program*> programs,
                                                     const Counterparts& known);

}  // namespace memcontract::compare
