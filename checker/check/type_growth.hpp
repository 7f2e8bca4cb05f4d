// Whether a type grew, and the words for it: what did it, and how to avoid the cost. Several rules lead with
// a grown type, so they share its cause.
#pragma once

#include "checker/check/release.hpp"

namespace memcontract::check {

/// "'timer' grew from 8 to 12 bytes since release 1.0". Empty if nothing that a request can depend on is
/// larger.
std::string describe_growth(const Release& release, const TypePair& pair);

/// Whether the elements that a type's allocations end in are larger.
bool element_grew(const Release& release, const TypePair& pair);

/// The fields that made a type grow, largest growth first, or failing those, whatever else did.
std::vector<Remark> growth_details(const TypePair& pair);

/// How to lay `type` out in fewer bytes. `was` is its earlier layout, or null.
std::vector<std::string> layout_help(const Type& type, const Type* was);

/// The type whose growth accounts for all of this one's, as a cause: itself, or one that it contains.
std::shared_ptr<const Cause> growth_cause(const Release& release, const TypePair& pair);

}  // namespace memcontract::check
