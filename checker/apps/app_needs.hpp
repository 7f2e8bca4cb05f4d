// What one app needs of an engine on the machine: its peak, what holds that, and the heaps on which it runs.
#pragma once

#include <optional>

#include "checker/apps/corpus.hpp"
#include "checker/apps/heap_search.hpp"
#include "checker/heap/report.hpp"

namespace memcontract::apps {

/// A run that no session has to outlive.
struct AppRun {
  ScriptRun run;  ///< without its holdings, which are in `heap`
  heap::HeapReport heap;
};

/// On a heap of the given size, or with 0 on a roomy one. Throws EngineError if the engine is not sound.
AppRun run_app(const Engine& engine, const Script& app, Bytes heap);

/// Whether an app does on a heap of a given size just what it did in its `roomy` run.
RunsAt app_runs_at(const Engine& engine, Script app, ScriptRun roomy);

/// A heap on which it surely runs, unless the engine's own is smaller.
Bytes ample_heap(const ScriptRun& roomy);

/// Largest first.
std::vector<model::BlockGroup> block_groups(const std::vector<Holding>& holdings);

}  // namespace memcontract::apps
