// A site that asks for more, as the cause of its own finding and of those of the APIs above it.
#pragma once

#include "checker/check/release.hpp"

namespace memcontract::check {

/// The largest of the sizes that the site can choose.
const Allocation& largest_form(const compare::SiteGrowth& growth);

/// Whether the growth is allocation-grew's to report: apps pay for it, and it is no type's.
bool is_reportable(const Release& release, const compare::SiteGrowth& growth);

/// The finding, with itself as its cause.
Finding site_finding(const Release& release, const compare::SiteGrowth& growth);

/// Why no app is taken to pay for a site of this build; unset if they are.
std::optional<Judgement> left_out(const Release& release, const Allocation& site);

/// Of a request in the function that grew; null if none did.
std::shared_ptr<const Cause> cause_of_larger_request(const Release& release, const std::string& function);

}  // namespace memcontract::check
