// A first contract for a build. It never proposes one that covers nothing.
#pragma once

#include "checker/setup/init_survey.hpp"

namespace memcontract::setup {

struct InitRequest {
  fs::path file;
  fs::path root;
  std::string target;
  NamedBuild build;
  std::optional<contract::HeapModel> heap;  ///< that all allocators follow
  std::optional<int> headroom;              ///< if set, types get padded budgets
  std::vector<contract::Platform> own_platforms;
};

struct FirstContract {
  std::string text;          ///< empty if there is none
  std::string summary;       ///< what it covers, or why there is none
  model::Snapshot snapshot;  ///< the build as it sees it
};

/// `plain_build` was measured with no contract.
FirstContract write_first_contract(const InitRequest& request, const model::Snapshot& plain_build);

}  // namespace memcontract::setup
