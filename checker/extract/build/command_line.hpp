// Splits command lines, response files and dependency rules into words. No shell is run, and no variable or
// pattern is expanded.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace memcontract::extract {

using Words = std::vector<std::string>;

enum class Quoting {
  shell,     ///< POSIX, with no expansion
  response,  ///< GCC's `@file`: a backslash escapes inside any quotes
  make,      ///< a rule that -MD wrote: no quotes, and a backslash before a space or a line's end
  windows,   ///< backslashes stay, except before a double quote
};

/// Throws InputError for a quote that is never closed.
Words split_command(std::string_view text, Quoting quoting);

/// Replaces each `@file` with its words. As in GCC, a nested name starts at `folder` too.
Words expand_response_files(Words words, const std::filesystem::path& folder);

}  // namespace memcontract::extract
