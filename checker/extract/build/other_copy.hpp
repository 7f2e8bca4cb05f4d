// Notices a compile database that was copied along with its project. Its paths are absolute, so it still
// describes the original, and a check of the copy would pass whatever is edited there.
#pragma once

#include <filesystem>

#include "checker/extract/build/database.hpp"

namespace memcontract::extract {

/// Throws InputError if the database compiles another copy of the project. `contract_file` is absolute, or
/// empty.
void refuse_other_copy(const Database& database, const std::filesystem::path& root,
                       const std::filesystem::path& contract_file);

}  // namespace memcontract::extract
