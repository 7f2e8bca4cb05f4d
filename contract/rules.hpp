// What a contract can say about rules. The rules themselves belong to the checker, which hands their names to
// the parser.
#pragma once

#include <span>
#include <string_view>

namespace memcontract::contract {

enum class Severity { off, note, warning, error };

/// How a rule's findings can be accepted.
enum class Waiving {
  never,  ///< nor can `rules` lower it
  with_reason,
  with_ceiling,  ///< with a reason, and a limit in bytes
  with_floor,    ///< with a reason, and the least that is left
};

struct KnownRule {
  std::string_view name;
  Severity severity;  ///< by default
  Waiving waiving;
};

using KnownRules = std::span<const KnownRule>;

std::string_view severity_name(Severity severity);

}  // namespace memcontract::contract
