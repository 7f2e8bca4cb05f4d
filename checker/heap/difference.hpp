// Why one run's live peak differs from another's.
#pragma once

#include <string>
#include <vector>

#include "checker/model/heap_summary.hpp"

namespace memcontract::heap {

struct PeakPart {
  enum class Kind {
    resized,  ///< `blocks` blocks each ask for `step` bytes more
    counted,  ///< there are `blocks` more of `size` bytes
    mixed     ///< whatever else changed: `blocks` more in all, of several sizes
  };

  std::string subject;  ///< the type, or else the allocating function, or else "untyped blocks"
  Kind kind = Kind::mixed;
  std::int64_t blocks = 0;
  Bytes step = 0;
  Bytes size = 0;
  /// Its share of the change. Under a heap model, rounding can make it differ from the product.
  Bytes bytes = 0;
};

/// The parts add up to `now.live_peak - was.live_peak` exactly, and the weightiest comes first. Both
/// summaries should be priced by one model.
std::vector<PeakPart> explain_peak(const model::HeapSummary& was, const model::HeapSummary& now);

/// "duk_hstring: +4 bytes x 487 live at the peak = +1,948"
std::string part_text(const PeakPart& part);

}  // namespace memcontract::heap
