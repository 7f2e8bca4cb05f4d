// A contract's text, and errors that point into it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "contract/contract.hpp"

namespace memcontract::contract {

struct Source {
  std::string file;
  std::vector<std::string> lines;  ///< without a byte order mark or line ends
  std::string noun = "contract";   ///< what kind of file it is

  /// Throws InputError: `file:line:column: message`, then the line and a caret.
  [[noreturn]] void fail(Position position, std::string_view message) const;
};

/// Reads UTF-8, or UTF-16 with a byte order mark. Throws InputError.
Source read_source(const std::filesystem::path& file);
Source decode_source(std::string text, const std::string& name, const std::string& noun = "contract");

/// As UTF-8 without a byte order mark. UTF-16 needs one.
std::string decode_text(std::string bytes);
bool is_utf8(std::string_view text);

/// Users' text in quotes for a message: on one line, and cut if it is long.
std::string in_quotes(std::string_view text);

/// The end of a message about an unknown word: the likely spelling, or else what may stand there.
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);

std::string lower_case(std::string_view text);

}  // namespace memcontract::contract
