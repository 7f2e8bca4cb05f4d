// All that one call of an API can ask for, with no function names in it: moving an allocation into a helper,
// or renaming the helper, changes nothing here.
#pragma once

#include "checker/check/release.hpp"

namespace memcontract::check {

struct ApiRequest {
  const model::Allocation* request = nullptr;
  std::int64_t count = 0;      ///< over all ways through the API
  bool repeats = false;        ///< in a loop of unknown count, or in recursion
  std::vector<Remark> places;  ///< where it is made; the message is the function
};

/// A request of today that the release cannot account for. `was` is a smaller one that it took the place of.
struct RequestChange {
  ApiRequest now;
  const model::Allocation* was = nullptr;
  bool newly_repeats = false;
};

std::vector<RequestChange> request_changes(const Release& release, const model::Api& was,
                                           const model::Api& now);

/// The calls through pointers that can allocate. The message of each is its function.
std::vector<Remark> indirect_calls(const model::Snapshot& snapshot, const model::Api& api);

/// The functions on the way to an API's requests.
std::set<std::string> allocating_functions(const model::Snapshot& snapshot, const model::Api& api);

/// The places that make an API unbounded, each with its reason.
std::vector<Remark> unbounded_places(const model::Snapshot& snapshot, const model::Api& api);

}  // namespace memcontract::check
