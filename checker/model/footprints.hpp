// Walks the tree of requests and calls under an API. Each part is visited once, however many paths lead to
// it.
#pragma once

#include <set>

#include "checker/model/snapshot.hpp"

namespace memcontract::model {

/// A baseline without code knows neither where pointers lead nor what libraries do.
enum class Depth { all, direct_calls };

/// How often a part can run in one call of the API, over all paths.
struct PartRuns {
  std::int64_t counted = 0;    ///< outside any loop of unknown count
  std::int64_t repeating = 0;  ///< for each iteration of such a loop, or level of a recursion
};

void for_each_part(const Snapshot& snapshot, const Api& api, Depth depth,
                   const std::function<void(const Footprint&, const FootprintPart&, PartRuns)>& visit);

/// The functions on the paths to an API's requests.
std::set<std::string> allocating_functions(const Snapshot& snapshot, const Api& api);

/// The places that make an API unbounded, each with its reason.
std::vector<Problem> unbounded_places(const Snapshot& snapshot, const Api& api);

}  // namespace memcontract::model
