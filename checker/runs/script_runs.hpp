// Runs the built-in scripts, and those of `engine.scripts`, on this build and on each release.
#pragma once

#include "checker/check/build.hpp"
#include "checker/runs/engines.hpp"

namespace memcontract::runs {

/// Adds a comparison for each release that has code. It does nothing for a build that was not read in full.
void compare_scripts(Engines& engines, check::TargetInput& input);

/// For a release: starts the engine once, so that one which cannot be run is known before it is frozen.
void try_engine(Engines& engines, check::TargetInput& input);

}  // namespace memcontract::runs
