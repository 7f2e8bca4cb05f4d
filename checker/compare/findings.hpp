// What the layers of a comparison have found so far, and the steps that turn their verdicts into CodeChanges.
// One edit is one finding, so each step sees what the earlier ones said.
#pragma once

#include "checker/compare/changed_functions.hpp"

namespace memcontract::compare {

struct Findings {
  /// One for each function, so that one edit is one warning.
  void add_doubt(Unknown doubt) {
    if (doubted.emplace(doubt.place.file, doubt.place.function).second)
      changes.unproved.push_back(std::move(doubt));
  }

  const Builds& builds;
  Both<std::vector<support::Index>> apis;
  FunctionVerdicts functions;

  // By this build's function.
  std::vector<bool> in_scope;
  std::vector<bool> under_grown;  ///< an API that reaches it grew, and not through a type
  std::vector<bool> under_shown;  ///< only APIs reach it, and they take no more on any input

  std::vector<Both<code::CodeRef>> grown_sites;    ///< the calls of CodeChanges::sites
  std::set<support::Index> stores_of_grown_sites;  ///< the functions that store their sizes
  std::set<support::Index> with_judged_sizes;      ///< the functions with a site that grew or is in doubt
  std::set<std::pair<std::string, std::string>> doubted;
  CodeChanges changes;
};

void add_site_findings(Findings& found);
/// About the functions that clang refused.
void add_unread_findings(Findings& found);
/// After those about sites and APIs.
void add_function_findings(Findings& found);

}  // namespace memcontract::compare
