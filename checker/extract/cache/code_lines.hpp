// C or C++ text as a preprocessor first sees it: lines joined, comments gone, and nothing expanded.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "checker/support/index.hpp"

namespace memcontract::extract {

/// A word, a literal, or one mark of punctuation.
struct TextToken {
  std::string_view text;
  support::Index line = 0;
  bool follows_blank = false;
};

/// The tokens of one line with those that continue it. It is never empty.
using CodeLine = std::span<const TextToken>;

/// Visits each line that has tokens. False if only a compiler can tell where the comments are or which number
/// a line has, as with raw strings, trigraphs and `#line`; some lines may have been visited by then.
bool visit_code_lines(std::string_view text, const std::function<void(CodeLine)>& visit);

/// Visits each run of letters, digits and underscores, in comments and strings too.
void visit_words(std::string_view text, const std::function<void(std::string_view)>& visit);

bool is_word(std::string_view token);

/// A `#define` or an `#undef`.
struct MacroLine {
  std::string_view name;
  std::vector<std::string_view> parameters;
  CodeLine body;
};

/// Nothing for any other line, and for a definition that a compiler might refuse.
std::optional<MacroLine> as_macro_line(CodeLine line);

}  // namespace memcontract::extract
