// `heap replay` and `heap predict`: recorded traces on a model of an allocator. No app is run, so the figures
// are estimates.
#include <fmt/format.h>

#include <algorithm>

#include "checker/cli/console.hpp"
#include "checker/cli/reports.hpp"
#include "checker/cli/traces.hpp"
#include "checker/formats/baseline.hpp"
#include "checker/formats/portable_names.hpp"
#include "checker/report/html.hpp"
#include "checker/report/replay.hpp"
#include "checker/report/words.hpp"
#include "checker/runs/workloads.hpp"
#include "checker/support/error.hpp"

namespace memcontract::cli {
namespace {

replay::ReplayOptions replay_options(const std::string& heap_model, const HeapSizeFlags& sizes) {
  replay::ReplayOptions chosen = {.size = size_flag("--size", sizes.size),
                                  .step = size_flag("--step", sizes.step)};
  if (!heap_model.empty()) chosen.model = chosen_heap_model(heap_model);
  return chosen;
}

}  // namespace

Exit run_heap_replay(const HeapReplayOptions& options) {
  const replay::ReplayOptions chosen = replay_options(options.heap_model, options.sizes);
  const replay::Script script = replay::read_script(options.trace, {});
  if (!script.problems.empty()) {
    tell_incomplete(script.name, {.problems = script.problems});
    if (options.output.format == "json") emit(options.output, report::replay_json({}, script.problems));
    return Exit::inconclusive;
  }
  std::vector<replay::HeapReplay> heaps;
  for (const replay::HeapScript& heap : script.heaps) {
    const auto model = replay::model_for(heap, chosen);
    if (!model || replay::find_arena_kind(model->name) == nullptr) {
      throw InputError(
          fmt::format("{}: {}; --heap takes {}", script.name,
                      model ? "heap model " + model->name + " only prices blocks, and cannot place them"
                            : "it names no allocator that has a model",
                      fmt::join(replay::arena_kind_names(), ", ")));
    }
    heaps.push_back(replay::replay(heap, chosen));
  }
  emit_reports(options.output, "text",
               {{"text", [&](report::Colour) { return report::replay_text(heaps); }},
                {"json", [&](report::Colour) { return report::replay_json(heaps, {}); }},
                {"html", [&](report::Colour) { return report::replay_html(heaps, script.name); }}});
  return Exit::ok;
}

Exit run_heap_predict(const HeapPredictOptions& options) {
  const replay::ReplayOptions chosen = replay_options(options.reading.heap_model, options.sizes);
  model::Snapshot was = formats::read_snapshot_or_baseline(options.old_file);
  const model::Snapshot now = formats::read_snapshot_or_baseline(options.new_file);
  formats::adopt_local_names(was, now);
  if (was.abi != now.abi)
    throw InputError(fmt::format("{} is of another ABI than {}", options.new_file, options.old_file));
  std::vector<std::filesystem::path> programs(options.reading.elf.begin(), options.reading.elf.end());
  std::vector<std::filesystem::path> traces;
  for (const std::string& name : options.traces) runs::find_traces(name, traces, programs);
  if (traces.empty()) throw InputError(options.traces.front() + ": there is no trace in this folder");
  const std::vector<replay::Prediction> apps =
      replay::predict(traces, programs, diff::Comparison(was, now), chosen);
  if (const auto bad = std::ranges::find(apps, true, &replay::Prediction::unreadable); bad != apps.end())
    throw InputError(bad->problems.front());
  emit(options.output,
       options.output.format == "json" ? report::prediction_json(apps) : report::prediction_text(apps));
  const bool open =
      std::ranges::any_of(apps, [](const replay::Prediction& app) { return !app.problems.empty(); });
  return std::max({open ? Exit::inconclusive : Exit::ok, tell_problems(was), tell_problems(now)});
}

}  // namespace memcontract::cli
