// A site that the release did not have, as the one cause of the warnings about it and about its type.
#pragma once

#include "checker/check/release.hpp"

namespace memcontract::check {

std::shared_ptr<const Cause> new_site_cause(const Release& release, const Allocation& site);

/// The waivers that accept what the site adds to APIs, if it adds to some and all of that is accepted.
WaiverList waivers_of_apis_above(const Release& release, const Allocation& site, const Ledger& ledger);

}  // namespace memcontract::check
