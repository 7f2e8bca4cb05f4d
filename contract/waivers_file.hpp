// The file of waivers beside a contract, which `memcontract accept` writes. People own the contract, and the
// program never rewrites it. They may edit this file too, so adding to it keeps every other line as it is.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "contract/contract.hpp"

namespace memcontract::contract {

/// The reason in a waiver that a report proposes, which its reader is meant to replace.
inline constexpr std::string_view placeholder_reason = "Say why here.";

bool is_placeholder(std::string_view reason);

/// `memcontract.yaml` has `memcontract.waivers.yaml` beside it.
std::filesystem::path waivers_file_of(const std::filesystem::path& contract_file);

/// Adds the waivers in a file's bytes to a contract. Errors call the file `name`. Throws InputError.
void add_waivers(std::string bytes, const std::string& name, KnownRules rules, Contract& contract);

/// The text as a YAML scalar that reads back as that text.
std::string yaml_text(const std::string& text);

/// "24", or "24 + 4 * n".
std::string up_to_text(const Waiver& waiver);

/// As an entry of `waivers`, on one line. One without a reason gets the placeholder.
std::string waiver_yaml(const Waiver& waiver);

/// The new bytes of a contract's waivers file. A waiver of the same rule and subject that the file has on a
/// line of its own is raised in place, and keeps its reason too. Throws InputError if the file's layout
/// allows no safe addition.
std::string with_waivers(const Contract& contract, const std::string& bytes, const std::vector<Waiver>& added,
                         KnownRules rules);

}  // namespace memcontract::contract
