// The `heaps` of a first contract. It proposes only what it has measured.
#pragma once

#include "checker/setup/init_survey.hpp"

namespace memcontract::setup {

struct ProposedHeaps {
  std::string yaml;                ///< an example in comments, if none was found
  std::vector<std::string> names;  ///< of those that it holds
};

ProposedHeaps proposed_heaps(const NamedBuild& build, const BuildSurvey& survey,
                             const model::Snapshot& snapshot);

}  // namespace memcontract::setup
