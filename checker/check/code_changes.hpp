// Compares the sites and APIs of a release with today's. Whether the release has its code or only lists its
// requests, the result has one form, so each rule is written once.
#pragma once

#include "checker/check/release.hpp"
#include "checker/prove/comparison.hpp"

namespace memcontract::check {

/// Fills in Release::changes.
void compare_code(Release& release, prove::CodeComparer& comparer);

/// For a release that was frozen without its code, and so has only the linear form of each size.
void compare_listed_sites(Release& release);
/// Such a release lists what each API can ask for, but neither on which inputs nor what it frees, so most
/// differences are doubts and not errors.
void compare_listed_apis(Release& release);

prove::CodePlace place_of(const Allocation& site);

/// The release's sites and APIs that have no successor in this build.
Sites sites_left_behind(const Release& release);
std::vector<const Api*> apis_left_behind(const Release& release);

}  // namespace memcontract::check
