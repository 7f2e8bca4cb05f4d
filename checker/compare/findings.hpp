// What the layers of a comparison have found so far, and the steps that turn their verdicts into CodeChanges.
// One edit is one finding, so each step sees what the earlier ones said.
#pragma once

#include "checker/compare/changed_functions.hpp"

namespace memcontract::compare {

struct Findings {
  /// One for each function, so that one edit is one warning. The others become effects of the first.
  void add_doubt(Unknown doubt);

  const Builds& builds;
  Both<std::vector<support::Index>> apis;
  FunctionVerdicts functions;

  // By this build's function.
  std::vector<bool> in_scope;
  std::vector<bool> under_shown;  ///< only APIs reach it, and they take no more on any input

  std::vector<Both<code::CodeRef>> grown_sites;         ///< the calls of CodeChanges::sites
  std::vector<std::vector<support::Index>> grown_apis;  ///< the functions of CodeChanges::apis
  // Each gives the function in which that is reported.
  std::map<support::Index, std::string> stores_of_grown_sites;  ///< the functions that store their sizes
  std::map<support::Index, std::string> with_judged_sizes;  ///< those with a site that grew or is in doubt
  std::map<std::pair<std::string, std::string>, std::size_t> doubted;  ///< indices into CodeChanges::unproved
  CodeChanges changes;
};

void add_site_findings(Findings& found);
/// About the functions that clang refused.
void add_unread_findings(Findings& found);
/// After those about sites and APIs.
void add_function_findings(Findings& found);
/// After all the others.
void set_apart_told_doubts(Findings& found);

}  // namespace memcontract::compare
