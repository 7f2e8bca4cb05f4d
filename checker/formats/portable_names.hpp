// A baseline names a file outside the repository by the end of its path, as in `.../duktape.c`, with as many
// folders as tell it from the others. It then says nothing of the machine that wrote it, and fits any other.
#pragma once

#include "checker/model/snapshot.hpp"

namespace memcontract::formats {

/// Of a build that was just measured.
model::Snapshot with_portable_names(model::Snapshot snapshot);

/// Gives each such file of a stored snapshot the name that it has in `local`, if that has it.
void adopt_local_names(model::Snapshot& stored, const model::Snapshot& local);

}  // namespace memcontract::formats
