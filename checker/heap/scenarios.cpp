#include "checker/heap/scenarios.hpp"

#include <utility>

namespace memcontract::heap {
namespace {

constexpr std::size_t deepest_scenario = 256;
constexpr std::size_t most_marked = 32768;

}  // namespace

void Scenarios::begin(std::uint32_t scenario, const HeapProgress& now, Moment at) {
  if (open_.size() == deepest_scenario) {
    ++too_deep_;
    return;
  }
  open_.push_back({.scenario = scenario,
                   .before = now,
                   .outer_peak = std::exchange(peak_, now.live),
                   .marked = marked_++ < most_marked});
  if (open_.back().marked) marks_.push_back({.at = at, .begins = true, .scenario = scenario});
}

void Scenarios::end(const HeapProgress& now, Moment at) {
  if (too_deep_ > 0) {
    --too_deep_;
    return;
  }
  if (open_.empty()) return;
  const Open open = open_.back();
  open_.pop_back();
  ScenarioFigures& figures = figures_[open.scenario];
  ++figures.runs;
  figures.events += now.events - open.before.events;
  figures.live_peak = std::max(figures.live_peak, peak_);
  figures.high_water = now.high_water;
  constexpr Bytes most = Bytes{1} << 55;
  figures.retained = std::clamp(figures.retained + now.live - open.before.live, -most, most);
  figures.failed_requests += now.failed_requests - open.before.failed_requests;
  peak_ = std::max(peak_, open.outer_peak);
  if (open.marked) marks_.push_back({.at = at, .begins = false, .scenario = open.scenario});
}

void Scenarios::end_all(const HeapProgress& now, Moment at) {
  too_deep_ = 0;
  while (!open_.empty()) end(now, at);
}

void Scenarios::fill(HeapReport& report, const trace::TraceInfo& trace) const {
  for (const auto& [scenario, figures] : figures_) {
    report.scenarios.emplace_back(figures).name = trace.scenarios.at(scenario);
  }
  for (const Mark& mark : marks_) {
    report.marks.push_back({{mark.at.event, trace.nanoseconds(mark.at.time_ns)},
                            mark.begins,
                            trace.scenarios.at(mark.scenario)});
  }
}

}  // namespace memcontract::heap
