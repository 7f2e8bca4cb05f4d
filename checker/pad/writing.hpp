// Turns budgets into changed files, and writes them all or none.
#pragma once

#include "checker/pad/contract_edits.hpp"
#include "checker/pad/source_edits.hpp"
#include "checker/project/mirror.hpp"

namespace memcontract::pad {

using project::FileChanges;

/// Of the repository, or the contract's own folder if there is none.
std::filesystem::path top_folder(const contract::Contract& contract);

/// The sources with these wraps, and the headers that they include.
FileChanges wrapped_sources(const contract::Contract& contract, const std::vector<Wrap>& wraps,
                            int pointer_size);

/// All that differs once the contract has these budgets, by target. Keys that it then does not pad lose their
/// macros and headers.
FileChanges padded_project(const contract::Contract& contract, const ContractText& text,
                           const std::map<std::string, Budgets>& budgets, const std::vector<Wrap>& wraps,
                           int pointer_size);

/// All that differs once these types or keys have no padding of `pad`'s; with none named, all of them. Throws
/// InputError for a name that has none.
FileChanges unpadded_project(const contract::Contract& contract, const std::vector<std::string>& names);

/// The own headers that are not what the contract says.
FileChanges stale_own_headers(const contract::Contract& contract);

/// A plan takes a while, and its places are those of the files as they were. Throws InputError.
void require_unedited_since(std::filesystem::file_time_type time, const FileChanges& changes);

/// Throws InputError, with every file as it was.
void write_changes(const contract::Contract& contract, const FileChanges& changes);

}  // namespace memcontract::pad
