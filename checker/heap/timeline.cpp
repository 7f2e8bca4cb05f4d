#include "checker/heap/timeline.hpp"

#include <utility>

namespace memcontract::heap {

void Timeline::close() {
  points_.push_back(std::exchange(open_, {}));
  filled_ = 0;
  if (points_.size() < most_points_) return;
  for (std::size_t i = 0; i < most_points_ / 2; ++i) {
    const Bytes peak = std::max(points_[2 * i].peak, points_[2 * i + 1].peak);
    points_[i] = points_[2 * i + 1];
    points_[i].peak = peak;
  }
  points_.resize(most_points_ / 2);
  stride_ *= 2;
}

std::vector<model::TimelinePoint> Timeline::points(const trace::TraceInfo& trace) const {
  std::vector<model::TimelinePoint> points = points_;
  if (filled_ > 0) points.push_back(open_);
  for (model::TimelinePoint& point : points) point.time_ns = trace.nanoseconds(point.time_ns);
  return points;
}

}  // namespace memcontract::heap
