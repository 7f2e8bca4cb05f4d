#include "checker/apps/app_needs.hpp"

#include <fmt/format.h>

#include "checker/heap/shares.hpp"

namespace memcontract::apps {

std::vector<model::BlockGroup> block_groups(const std::vector<Holding>& holdings) {
  std::vector<model::BlockGroup> groups;
  groups.reserve(holdings.size());
  for (const auto& [place, share] : holdings) {
    const bool are_alike =
        share.blocks != 0 && share.bytes % share.blocks == 0 && (!place->type.empty() || share.blocks == 1);
    groups.push_back({.type = place->type,
                      .function = place->function,
                      .file = place->file,
                      .line = place->line,
                      .size = are_alike ? share.bytes / share.blocks : model::BlockGroup::mixed_sizes,
                      .blocks = share.blocks,
                      .bytes = share.bytes});
  }
  return heap::merged_groups(std::move(groups));
}

AppRun run_app(const Engine& engine, const Script& app, Bytes heap) {
  Session session(engine, {.heap = heap, .keeps_timeline = true});
  if (heap == 0) session.require_sound();
  ScriptRun run = session.run(app.text, app.most_steps);
  run.result = engine.shown(std::move(run.result));
  run.output = engine.shown(std::move(run.output));
  const auto is_in_answer = [&](const PrivateText& each) {
    return run.result.find(each.stand_in) != std::string::npos ||
           run.output.find(each.stand_in) != std::string::npos;
  };
  if (std::ranges::any_of(engine.never_shown, is_in_answer))
    run.met.emplace("a private string (letters stand in)");
  run.met.insert(session.start().met.begin(), session.start().met.end());
  heap::HeapReport report = {.runs = 1, .live_at_end = run.kept};
  report.at_end = block_groups(std::exchange(run.at_end, {}));
  model::HeapSummary& summary = report.summary;
  summary = {.complete = run.outcome == RunOutcome::ok,
             .model = engine.heap().name,
             .events = run.requests,
             .live_peak = run.peak,
             .high_water = run.high_water,
             .failed_requests = run.failed_requests,
             .largest_failed = run.largest_failed};
  summary.at_peak = block_groups(std::exchange(run.at_peak, {}));
  summary.timeline = std::exchange(run.timeline, {});
  if (const auto top = std::ranges::find(summary.timeline, run.peak, &model::TimelinePoint::peak);
      top != summary.timeline.end())
    report.peak_at.event = top->event;
  if (run.outcome == RunOutcome::threw) summary.problems = {fmt::format("it throws {:.200}", run.result)};
  if (run.outcome == RunOutcome::out_of_memory) summary.problems = {"it runs out of memory"};
  if (run.outcome == RunOutcome::unfinished) summary.problems = {"it " + run.result};
  return {std::move(run), std::move(report)};
}

RunsAt app_runs_at(const Engine& engine, Script app, ScriptRun roomy) {
  // An engine that is short of memory collects far more often, and some then never end.
  constexpr std::int64_t slowdown = 200;
  app.most_steps = std::min(app.most_steps, slowdown * std::max<std::int64_t>(roomy.steps, 1'000'000));
  return [&engine, app = std::move(app), roomy = std::move(roomy)](Bytes heap) {
    const ScriptRun run =
        Session(engine, {.heap = heap, .collection = Collection::natural}).run(app.text, app.most_steps);
    return run.outcome == roomy.outcome && engine.shown(run.result) == roomy.result &&
           engine.shown(run.output) == roomy.output;
  };
}

Bytes ample_heap(const ScriptRun& roomy) {
  return support::round_up(4 * roomy.peak + (64 << 10), heap_step);
}

}  // namespace memcontract::apps
