// Which of a firmware's functions are the engine's own, and so are judged by scripts and not by the prover.
#pragma once

#include "checker/apps/engine.hpp"
#include "checker/model/scripts.hpp"

namespace memcontract::apps {

/// Those that the driver reaches, the others in the engine's files, and what those call. Sorted.
std::vector<model::EnginePlace> own_functions(const Engine& engine);

}  // namespace memcontract::apps
