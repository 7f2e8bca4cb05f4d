// What is known of an engine, an RTOS or a library: one YAML file each, shipped in `platforms/` or the user's
// own. A platform states facts about code. What is promised, and at which price, stays in the contract.
#pragma once

#include "contract/contract.hpp"

namespace memcontract::contract {

/// Sorted by name.
const std::vector<Platform>& shipped_platforms();

/// Reads a user's platform file, whose own paths start at `folder`. Throws InputError with the file and line.
Platform parse_platform(FileText file, const std::filesystem::path& folder, const OpenFile& open);

/// Every allocator in force, each overriding those before it: the shipped ones that need no listing, those of
/// the contract's `platforms`, and the contract's own.
std::vector<Allocator> known_allocators(const Contract& contract);

/// Whether it takes from the heap of a shipped JavaScript engine.
bool is_of_engine(const Allocator& allocator);

}  // namespace memcontract::contract
