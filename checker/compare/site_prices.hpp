// Whether a site costs more once its types have today's sizes and its heap today's model. It is the query
// that compares two sites. The release's side is the site's partner where the code changed too, and otherwise
// the site's own term with the released sizes in it.
#pragma once

#include "checker/compare/site_pairs.hpp"

namespace memcontract::compare {

/// Of each listed site that a type sizes. `pairs` is empty if the release has no code, or the same.
SitePrices price_sites(const Builds& builds, const SitePairs& pairs, CommonTerms& common);

}  // namespace memcontract::compare
