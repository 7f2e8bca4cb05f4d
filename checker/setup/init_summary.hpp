// What `init` says: in a few lines what the new contract covers and what it does not, or in one line why
// there is none.
#pragma once

#include "checker/setup/init_apis.hpp"
#include "checker/setup/init_survey.hpp"

namespace memcontract::setup {

struct Covered {
  std::size_t types = 0;
  std::size_t sites = 0;
  const ProposedApis& apis;
  std::size_t heaps = 0;

  [[nodiscard]] bool is_nothing() const { return types + sites + apis.count + heaps == 0; }
};

std::string init_summary(const fs::path& file, const NamedBuild& build, const Covered& covered,
                         const model::Snapshot& snapshot, const BuildSurvey& survey);

/// Why too little of a build could be read to write a contract from it; empty if enough was.
std::string why_unreadable(const model::Snapshot& snapshot);
std::string why_nothing_is_covered(const model::Snapshot& snapshot, const BuildSurvey& survey);

}  // namespace memcontract::setup
