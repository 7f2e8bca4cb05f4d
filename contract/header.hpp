// The C headers that carry a contract's budgets to the compiler.
//
// A type that `memcontract pad` wrapped has a header of its own, in a committed folder beside the contract,
// which its declaration includes. The build then needs no flag, and a changed budget rebuilds only the files
// that see the type. All other budgets are in the one header that the build gives to every file.
#pragma once

#include <set>

#include "contract/contract.hpp"

namespace memcontract::contract {

/// The header for one target, or for all if `target` is empty and they agree.
std::string generate_header(const Contract& contract, std::string_view target);

/// `memcontract.yaml` has `memcontract.padding` beside it. It is absolute.
std::filesystem::path padding_folder(const Contract& contract);
std::filesystem::path own_header_file(const Contract& contract, const std::string& key);
/// The keys that have a header there.
std::set<std::string> keys_with_own_header(const Contract& contract);

/// Whether all targets give the key the same budget. Only then can its own header hold it.
bool is_alike_in_all_targets(const Contract& contract, const std::string& key);
std::string own_header(const Contract& contract, const std::string& key);

/// The files that those headers include, by their absolute paths. Budgets apply only where pointers have
/// that size, so that tests on a host still compile.
std::map<std::filesystem::path, std::string> shared_padding_files(const Contract& contract, int pointer_size);

/// For a trial. Given with -D, they pad each key to its budget, or with 0 not at all, whatever a header says.
std::vector<std::string> overriding_macros(const std::map<std::string, Bytes>& budgets);

}  // namespace memcontract::contract
