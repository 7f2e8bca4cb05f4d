// Looks for an input on which one scenario takes more in this build than in the release.
//
// Both builds are run on the same inputs. The solver is asked for inputs that take the same paths and give a
// higher peak, and then for inputs that take a new path. Whatever it finds is run again, so growth is only
// ever reported from a run that showed it.
#pragma once

#include "checker/compare/run.hpp"

namespace memcontract::compare {

/// Both builds' runs on one input, in which this build took more.
struct Excess {
  Scenario scenario;  ///< cut to the steps that it takes
  Assignment values;
  Both<Run> runs;
  TermList deciding;  ///< the inputs that the difference depends on
};

struct Exploration {
  std::optional<Excess> growth;
  /// An excess that is no evidence, and why not.
  std::optional<Excess> suspicion;
  std::string suspicion_reason;
  bool keeps_more = false;  ///< a call can leave more allocated, though no peak was higher
  /// Why some inputs were not covered; empty if all were.
  std::string gap;
  bool reads_state = false;
  bool formats_inputs = false;  ///< which only a run from any state can follow for all of them
  bool ran_subject = false;     ///< the release got through the API at least once
  std::int64_t steps = 0;       ///< that it took

  [[nodiscard]] bool shows_no_more() const { return gap.empty() && !growth && !suspicion && ran_subject; }
};

/// It gets the steps of `weight` scenarios.
Exploration explore(World& world, const Scenario& scenario, int most_runs, int weight);

/// The highest total in the first so many steps.
Bytes peak_of(const Run& run, std::size_t step_count);

}  // namespace memcontract::compare
