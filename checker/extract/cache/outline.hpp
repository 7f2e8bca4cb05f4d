// Enough of a text to tell later whether an edit changed only its comments, blanks and macros, and where its
// lines went. It holds digests and the names of macros, and so no private data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/support/hash.hpp"
#include "checker/support/index.hpp"

namespace memcontract::extract {

struct Outline {
  support::Digest place = 0;              ///< of all besides the text that decides what it means
  support::Digest code = 0;               ///< of the lines that have tokens and define no macro
  std::vector<support::Index> lines;      ///< the numbers of those lines
  std::string macros;                     ///< the name in each `#define` and `#undef`, one a line
  std::vector<support::Digest> bodies;    ///< of each of those
  std::vector<support::Index> positions;  ///< for each of those, how many of `lines` come before it
};

/// Nothing if the text is beyond visit_code_lines().
std::optional<Outline> outline_of(std::string_view text, support::Digest place);

/// What sets two texts with the same code apart.
class Edit {
 public:
  /// Nothing unless their code is the same.
  static std::optional<Edit> between(const Outline& before, const Outline& after);

  /// Those that were added, removed, changed or moved past code.
  [[nodiscard]] const std::vector<std::string>& macros() const { return macros_; }
  /// Whether any was changed between two lines, as they were numbered.
  [[nodiscard]] bool changes_macros_between(support::Index first, support::Index last) const;
  [[nodiscard]] bool moves_lines() const { return !shifts_.empty(); }
  /// Where a line of code is now.
  [[nodiscard]] support::Index moved(support::Index line) const;

 private:
  /// It holds up to the next.
  struct Shift {
    support::Index from = 0;
    std::int64_t by = 0;
  };

  std::vector<std::string> macros_;
  std::vector<support::Index> lines_after_macros_;  ///< sorted; the line of code that follows each change
  std::vector<Shift> shifts_;
};

}  // namespace memcontract::extract
