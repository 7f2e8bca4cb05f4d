// Figures for the stretches of a trace between marks.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "checker/heap/analysis.hpp"

namespace memcontract::heap {

/// Its moments have ticks for times, until fill().
class Scenarios {
 public:
  void begin(std::uint32_t scenario, const HeapProgress& now, Moment at);
  void end(const HeapProgress& now, Moment at);
  void end_all(const HeapProgress& now, Moment at);
  void observe(Bytes live) { peak_ = std::max(peak_, live); }
  void fill(HeapReport& report, const trace::TraceInfo& trace) const;

 private:
  struct Open {
    std::uint32_t scenario;
    HeapProgress before;
    Bytes outer_peak;
    bool marked;
  };
  struct Mark {
    Moment at;
    bool begins;
    std::uint32_t scenario;
  };

  std::vector<Open> open_;
  std::int64_t too_deep_ = 0;
  Bytes peak_ = 0;  ///< of the innermost
  std::map<std::uint32_t, ScenarioFigures> figures_;
  std::vector<Mark> marks_;
  std::size_t marked_ = 0;
};

}  // namespace memcontract::heap
