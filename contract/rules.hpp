// What a contract can say about rules. The rules themselves belong to the checker, which hands their names to
// the parser.
#pragma once

#include <span>
#include <string_view>

namespace memcontract::contract {

enum class Severity { off, note, warning, error };

struct KnownRule {
  std::string_view name;
  Severity severity;  ///< by default
  bool is_waivable;   ///< if not, `rules` cannot lower it either
};

using KnownRules = std::span<const KnownRule>;

std::string_view severity_name(Severity severity);

}  // namespace memcontract::contract
