// Enough of a text to tell later whether an edit changed only its comments, blanks, macros and plain
// prototypes, and where its lines went. It holds digests and names, and so no private data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/support/hash.hpp"
#include "checker/support/index.hpp"

namespace memcontract::extract {

/// Lines that matter only to those who name them.
struct NamedLines {
  struct Entry {
    support::Digest body = 0;
    support::Index position = 0;  ///< how many of Outline::lines come before it
    support::Index line = 0;
  };

  std::string words;  ///< a line for each entry: its name, and for a prototype its other words
  std::vector<Entry> entries;
};

struct Outline {
  support::Digest place = 0;          ///< of all besides the text that decides what it means
  support::Digest code = 0;           ///< of the lines that have tokens, but for the named ones
  std::vector<support::Index> lines;  ///< the numbers of those lines
  NamedLines macros;                  ///< each `#define` and `#undef`
  NamedLines prototypes;              ///< those of a PrototypeFinder
};

/// Nothing if the text is beyond visit_code_lines().
std::optional<Outline> outline_of(std::string_view text, support::Digest place);

/// What sets two texts with the same code apart.
class Edit {
 public:
  /// Nothing unless their code is the same.
  static std::optional<Edit> between(const Outline& before, const Outline& after);

  /// Whether a named line was changed between two lines, as they were numbered.
  [[nodiscard]] bool has_change_between(support::Index first, support::Index last) const;
  [[nodiscard]] bool moves_lines() const { return !shifts_.empty(); }
  /// Where a line of code is now.
  [[nodiscard]] support::Index moved(support::Index line) const;

  std::vector<std::string> macros;     ///< that were added, removed, changed or moved past code
  std::vector<std::string> functions;  ///< whose prototypes were
  std::vector<std::string> words_of_prototypes;

 private:
  /// It holds up to the next.
  struct Shift {
    support::Index from = 0;
    std::int64_t by = 0;
  };

  void find_shifts(std::vector<Shift> of_lines);

  std::vector<support::Index> lines_after_changes_;  ///< sorted; the line of code that follows each
  std::vector<Shift> shifts_;
};

}  // namespace memcontract::extract
