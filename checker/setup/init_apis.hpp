// The APIs that `init` proposes: the firmware's own bindings, exports and public headers. Every other
// function is counted, with the reason for which it is left out.
#pragma once

#include <string>

#include "checker/setup/init_survey.hpp"

namespace memcontract::setup {

struct ProposedApis {
  std::string yaml;  ///< `api_headers` and `apis`
  std::size_t count = 0;
  std::string chosen;    ///< such as "212 bound to the engine, 31 in include/**"; empty if there is none
  std::string left_out;  ///< such as "504 vendored (libs/nimble), 12 in private headers"; empty if none is
};

/// From a snapshot that measured every function and header of the project in `root`.
ProposedApis proposed_apis(const model::Snapshot& snapshot, const BuildSurvey& survey, const fs::path& root);

}  // namespace memcontract::setup
