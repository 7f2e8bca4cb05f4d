// Which contract and build a command means.
#pragma once

#include <optional>

#include "checker/cli/flags.hpp"
#include "checker/project/measuring.hpp"
#include "contract/contract.hpp"

namespace memcontract::cli {

/// Measures `-p` and `--elf` with no contract. Paths become relative to `root`.
model::Snapshot measure_named(const std::filesystem::path& root, const BuildFlags& build,
                              std::vector<std::string> apis = {});

/// The contract that `-c` names, or else the default one. Throws InputError.
contract::Contract read_contract(const ContractFlags& flags);

/// The contract that `-c` names, or the default one if it is there.
std::optional<contract::Contract> optional_contract(const ContractFlags& flags);

/// The one target that `--target`, `-p` and `--elf` mean, with the last two as its build. Throws InputError
/// if that is unclear.
contract::Target one_target(const contract::Contract& contract, const std::string& target_name,
                            const BuildFlags& build);

/// The targets that the flags pick. With `-p` or `--elf` that is one, whose `build` and `elf` they replace
/// where it has those keys. Throws InputError if they name something that would not be measured.
std::vector<const contract::Target*> use_named_build(contract::Contract& contract,
                                                     const std::string& target_name, const BuildFlags& build);

/// Measures `-p` and `--elf` for a command that was run without a contract.
model::Snapshot measure_without_contract(const BuildFlags& build, std::vector<std::string> apis = {});

}  // namespace memcontract::cli
