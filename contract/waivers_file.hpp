// The file of waivers beside a contract, which `memcontract accept` writes. People own the contract, and the
// program never rewrites it. They may edit this file too, so its comments are kept.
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

/// As an entry of `waivers`, on one line. One without a reason gets the placeholder.
std::string waiver_yaml(const Waiver& waiver);

/// "type-grew of 'menu': 380 to 404 bytes for sdk2 apps, since release 1.0".
std::string waiver_sentence(const Waiver& waiver);

/// One change to a waivers file.
struct WaiverEdit {
  std::vector<Position> replaced;  ///< the entries that go; their comments pass to the new one
  std::optional<Waiver> added;
};

/// The new bytes of a contract's waivers file, with its entries sorted. Throws InputError if they would not
/// read back.
std::string edited_waivers(const Contract& contract, const std::string& bytes,
                           const std::vector<WaiverEdit>& edits, KnownRules rules);

}  // namespace memcontract::contract
