// Whether a type costs apps more than it did in a release. type-grew reports that, and the rules about sites,
// scripts and apps ask too, to name it as their cause.
#pragma once

#include "checker/check/site_costs.hpp"

namespace memcontract::check {

enum class TypeChange {
  uncovered,    ///< apps do not pay for it, as far as is known
  unconfirmed,  ///< the compiler did not confirm both layouts
  none,
  dearer_heap,  ///< it did not grow, but the heap model takes more for it
  reworked,     ///< it grew, and its group is judged as a whole
  cleared,      ///< it grew, but only APIs allocate it, and they take no more
  absorbed,     ///< it grew, within rounding or padding
  dearer,
};

struct TypeVerdict {
  TypeChange change = TypeChange::none;
  std::string growth;  ///< as describe_growth() gives it
  SiteCosts costs;
  std::shared_ptr<const Cause> cause;  ///< set if it costs more
};

TypeVerdict judge_type(const Release& release, const TypePair& pair);

/// What makes the type cost more; null if nothing does.
std::shared_ptr<const Cause> cause_of_dearer_type(const Release& release, const Type& type);

/// Whether the contract or the release's names it.
bool is_named(const Release& release, const TypePair& pair);

/// What may allocate a type without being a site, as a clause, with how to settle it.
struct UnseenAllocation {
  std::string what;
  std::string remedy;
};

std::optional<UnseenAllocation> unseen_allocation(const Release& release, const TypePair& pair);

}  // namespace memcontract::check
