// Follows the live blocks of a trace. An event costs one or two hash look-ups, and memory follows the number
// of live blocks and of call sites, never the trace's length.
//
// What was live at the peak is never copied. It is the live blocks born by then, and those of them freed
// since, which are kept in a list that each new peak empties.
#pragma once

#include <functional>
#include <memory>

#include "checker/heap/report.hpp"
#include "checker/trace/events.hpp"

namespace memcontract::heap {

struct AnalysisOptions {
  contract::HeapModel model;  ///< prices live bytes, except in a heap whose sizes are rounded already
  std::size_t timeline_points = 128;
};

/// Gives a group the function, file and line of a call site, or else its address; see heap/sites.hpp.
using SiteNamer = std::function<void(trace::Address site, model::BlockGroup& group)>;

/// Figures so far.
struct HeapProgress {
  std::int64_t events = 0;
  Bytes live = 0;
  Bytes live_peak = 0;
  Bytes high_water = 0;
  std::int64_t failed_requests = 0;
};

class HeapAnalysis final : public trace::EventSink {
 public:
  explicit HeapAnalysis(const AnalysisOptions& options = {});
  ~HeapAnalysis() override;

  void take(const trace::Event& event, const trace::TraceInfo& trace) override;

  [[nodiscard]] const HeapProgress& progress() const;
  /// Call it once, with what TraceReader::finish() gives. Without a namer, sites are addresses.
  HeapReport report(const trace::TraceInfo& trace, const SiteNamer& namer = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace memcontract::heap
