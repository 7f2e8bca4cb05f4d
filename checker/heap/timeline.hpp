// Live bytes over a trace of unknown length in a bounded number of points, none of which hides a peak.
#pragma once

#include <algorithm>
#include <vector>

#include "checker/model/heap_summary.hpp"
#include "checker/trace/events.hpp"

namespace memcontract::heap {

class Timeline {
 public:
  explicit Timeline(std::size_t most_points) : most_points_(std::max<std::size_t>(2, most_points / 2 * 2)) {}

  void add(std::int64_t event, std::uint64_t ticks, Bytes live, Bytes high_water) {
    open_ = {event, static_cast<std::int64_t>(ticks), std::max(open_.peak, live), live, high_water};
    if (++filled_ == stride_) close();
  }
  [[nodiscard]] std::vector<model::TimelinePoint> points(const trace::TraceInfo& trace) const;

 private:
  void close();

  std::size_t most_points_;
  std::vector<model::TimelinePoint> points_;  ///< with ticks for times
  model::TimelinePoint open_;
  std::int64_t filled_ = 0;
  std::int64_t stride_ = 1;
};

}  // namespace memcontract::heap
