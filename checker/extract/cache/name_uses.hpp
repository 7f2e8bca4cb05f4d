// Whether a translation unit can depend on a macro or a prototype, from the words of its files alone. Every
// branch of every `#if` counts, so the answer holds for clang and for the firmware's compiler alike.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "checker/support/hash.hpp"
#include "checker/support/index.hpp"

namespace memcontract::extract {

/// The words of one text. The name that a `#define` or an `#undef` is about is not
/// in its code, nor is that of a plain prototype.
struct Vocabulary {
  Vocabulary() = default;
  explicit Vocabulary(std::string_view text);

  std::vector<support::Digest> in_code;                               ///< sorted
  std::vector<std::pair<support::Digest, support::Index>> in_macros;  ///< sorted; with an index into `macros`
  std::vector<std::string> macros;
  std::vector<support::Digest> defined;   ///< sorted; all that it may define as macros
  std::vector<support::Digest> declared;  ///< sorted, with repeats; the names from a PrototypeFinder
};

class NameUses {
 public:
  /// For each of the texts, whether it takes part.
  using Texts = std::vector<bool>;

  explicit NameUses(std::vector<Vocabulary> texts) : texts_(std::move(texts)) {}

  /// The names, and the macros whose bodies lead to any of them.
  std::vector<std::string_view> with_dependents(std::vector<std::string_view> names, const Texts& unit);
  /// Outside the definitions of macros, and not as the name of a plain prototype.
  bool is_in_code(std::string_view word, const Texts& unit);
  std::ptrdiff_t count_prototypes(std::string_view name, const Texts& unit);
  bool may_be_macro(std::string_view word, const Texts& unit);
  /// Whether `##` could make the name, as it could make `CONFIG_BLE` of `CONFIG_` and `BLE`.
  bool can_be_pasted(std::string_view name, const Texts& unit);

 private:
  struct Mentions {
    std::vector<support::Index> in_code;  ///< texts
    std::vector<support::Index> defined;
    std::vector<support::Index> declared;
    std::vector<std::pair<support::Index, std::string_view>> in_macros;  ///< a text, and a macro of it
  };

  const Mentions& mentions_of(std::string_view word);
  bool is_piece(std::string_view word, const Texts& unit);

  std::vector<Vocabulary> texts_;
  std::unordered_map<support::Digest, Mentions> mentions_;
};

}  // namespace memcontract::extract
