#pragma once

#include <span>
#include <string_view>

namespace memcontract::contract {

enum class Severity { off, note, warning, error };

struct Rule {
  std::string_view id;
  Severity severity;  ///< unless the contract's `rules` says otherwise
  bool sized;         ///< a waiver needs `up_to`
  bool waivable;      ///< false: no waiver, and `rules` cannot lower it
  std::string_view summary;
};

/// Every rule that `check` applies.
std::span<const Rule> all_rules();
const Rule* find_rule(std::string_view id);
std::string_view severity_name(Severity severity);

}  // namespace memcontract::contract
