// A site that the release did not have, as the one cause of the warnings about it and about its type.
#pragma once

#include "checker/check/release.hpp"

namespace memcontract::check {

std::shared_ptr<const Cause> new_site_cause(const Release& release, const Allocation& site);

/// The APIs that grew because of the site.
std::vector<OtherFinding> apis_above(const Release& release, const Allocation& site);

}  // namespace memcontract::check
