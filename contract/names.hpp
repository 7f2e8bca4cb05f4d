// The patterns by which a contract names types, functions and paths, and suggestions for misspelt names. Only
// `*` is special in a pattern.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace memcontract::contract {

/// Whether a type or function name matches a pattern in which `*` stands for any run of characters.
bool name_matches(std::string_view pattern, std::string_view name);

/// Whether a path matches: `*` stays inside one folder, `**` crosses folders, and a folder covers its files.
bool path_matches(std::string_view pattern, std::string_view path);

bool any_path_matches(const std::vector<std::string>& patterns, std::string_view path);

/// Whether the name is a C identifier, as a key must be for the macros to take it.
bool is_identifier(std::string_view name);

/// The candidate that `word` is most likely a misspelling of.
std::optional<std::string> closest_name(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace memcontract::contract
