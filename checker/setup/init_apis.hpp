// The APIs that `init` proposes: the functions of public headers, and never those of private ones. However
// large the build, the list stays short enough to review.
#pragma once

#include <string>

#include "checker/setup/init_survey.hpp"

namespace memcontract::setup {

struct ProposedApis {
  std::string yaml;  ///< `api_headers` and `apis`
  std::size_t count = 0;
};

/// From a snapshot that measured every function and header.
ProposedApis proposed_apis(const model::Snapshot& snapshot, const BuildSurvey& survey);

}  // namespace memcontract::setup
