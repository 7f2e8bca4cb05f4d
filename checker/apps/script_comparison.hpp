// Runs the built-in scripts and the user's on a release's engine and on this build's, and says which are
// dearer. Results are compared before bytes: a script that now gives another result has changed its
// behaviour, and says nothing of cost.
#pragma once

#include <functional>

#include "checker/apps/corpus.hpp"
#include "checker/model/scripts.hpp"

namespace memcontract::apps {

/// Told by one thread at a time.
using Progress = std::function<void(std::size_t done, std::size_t total)>;

/// Which of the two cannot be run.
class ComparisonError : public EngineError {
 public:
  enum class Side { release, build, both };
  ComparisonError(Side which, const std::string& why) : EngineError(why), side(which) {}

  Side side;
};

/// Runs nothing if the two engines are the same. Throws ComparisonError.
model::ScriptComparison compare_scripts(const Engine& then, const Engine& now,
                                        const std::vector<Script>& own_scripts, const Progress& progress);

}  // namespace memcontract::apps
