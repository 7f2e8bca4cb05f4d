// Compares the sites and APIs of a release with today's, as far as the two have their code.
#pragma once

#include "checker/check/release.hpp"
#include "checker/compare/comparison.hpp"

namespace memcontract::check {

/// Fills in Release::changes.
void compare_code(Release& release, compare::CodeComparer& comparer);

/// The model that a site's allocator had in the release, and has today.
compare::Both<HeapModel> heap_history(const Release& release, const Allocation& site);

inline Judgement depends_on_private_data() {
  return {Outcome::not_covered, "it may depend on private data, which is kept by length alone"};
}

compare::CodePlace place_of(const Allocation& site);

/// The release's sites and APIs that have no successor in this build.
Sites sites_left_behind(const Release& release);
std::vector<const Api*> apis_left_behind(const Release& release);

}  // namespace memcontract::check
