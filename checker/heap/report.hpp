// All that `heap report` shows. The summary is the part that baselines keep.
#pragma once

#include <string>
#include <vector>

#include "checker/model/heap_summary.hpp"

namespace memcontract::heap {

struct HeapFigures {
  std::string name;
  std::string allocator;  ///< the model that the device names; may be empty
  Bytes size = 0;         ///< 0 if the device does not say
  std::int64_t events = 0;
  Bytes live_peak = 0;
  Bytes high_water = 0;
  /// High water less the most that blocks ever took, their headers and rounding included where the allocator
  /// is known.
  Bytes fragmentation = 0;
  std::int64_t failed_requests = 0;
  std::vector<model::TimelinePoint> timeline;  ///< only where there are several heaps
};

/// Every stretch between marks of one name.
struct ScenarioFigures {
  std::string name;
  std::int64_t runs = 0;
  std::int64_t events = 0;
  Bytes live_peak = 0;   ///< what was live before it counts too
  Bytes high_water = 0;  ///< at its end
  Bytes retained = 0;    ///< how much more was live after it than before
  std::int64_t failed_requests = 0;
};

/// A place in the trace, as in TimelinePoint.
struct Moment {
  std::int64_t event = 0;
  std::int64_t time_ns = 0;
};

/// Marks nest. One that was never closed ends with its run.
struct ScenarioMark {
  Moment at;
  bool begins = false;
  std::string name;
};

struct FailedRequest {
  Moment at;
  model::BlockGroup request;  ///< its size, type and site
  Bytes live = 0;
};

struct HeapReport {
  model::HeapSummary summary;
  std::string build_id;
  bool timed = false;
  std::int64_t runs = 0;
  std::int64_t dropped_events = 0;  ///< the lost ones that the device counted itself
  std::int64_t damaged_frames = 0;
  std::int64_t skipped_records = 0;
  Moment peak_at;
  Bytes fragmentation = 0;  ///< of all the heaps
  Bytes live_at_end = 0;
  std::vector<model::BlockGroup> at_end;     ///< largest first
  std::vector<model::BlockGroup> allocated;  ///< every request ever met, by type and site; sizes are mixed
  std::vector<HeapFigures> heaps;
  std::vector<ScenarioFigures> scenarios;
  std::vector<ScenarioMark> marks;      ///< of the first 32,768 stretches
  std::vector<FailedRequest> failures;  ///< the first 100
};

}  // namespace memcontract::heap
