// What one run of an app did to the heap: small enough for a baseline, and enough to explain a change.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "contract/heap_model.hpp"

namespace memcontract::model {

/// Live blocks that share a type, a call site and a size. A call site has a function, file and line where
/// `--elf` knew it, and otherwise only an address.
struct BlockGroup {
  /// In a summary with too many groups, the smallest are merged and lose their size.
  static constexpr Bytes mixed_sizes = -1;

  std::string type;  ///< empty if the trace gives none
  std::string function;
  std::string file;
  int line = 0;
  std::string address;  ///< "0x1a2c" or "libc.so.6+0x9a2c"
  Bytes size = 0;       ///< of each request
  std::int64_t blocks = 0;
  Bytes bytes = 0;  ///< of them all, priced as the live peak is

  auto operator<=>(const BlockGroup&) const = default;
};

/// A stretch of the trace that follows the point before it.
struct TimelinePoint {
  std::int64_t event = 0;    ///< how many events there had been at its end
  std::int64_t time_ns = 0;  ///< then; 0 throughout in a trace without times
  Bytes peak = 0;            ///< the most that was live during it
  Bytes live = 0;            ///< at its end
  Bytes high_water = 0;

  bool operator==(const TimelinePoint&) const = default;
};

/// The figures cover all of the trace's heaps together. Unless `complete`, they prove nothing.
struct HeapSummary {
  bool complete = false;
  std::vector<std::string> problems;  ///< why it is not complete
  std::string model = "exact";        ///< what prices live bytes
  std::int64_t events = 0;            ///< allocations, frees, resizes and failed requests
  std::int64_t lost_events = 0;
  Bytes live_peak = 0;
  Bytes high_water = 0;
  std::int64_t failed_requests = 0;
  Bytes largest_failed = 0;
  std::vector<BlockGroup> at_peak;  ///< largest first, adding up to `live_peak`; see heap/shares.hpp
  std::vector<TimelinePoint> timeline;

  bool operator==(const HeapSummary&) const = default;
};

template <class V>
void members(V& v, BlockGroup& x) {
  v.sparse("type", x.type);
  v.sparse("function", x.function);
  v.sparse("file", x.file);
  v.sparse("line", x.line);
  v.sparse("address", x.address);
  v.sparse("size", x.size, BlockGroup::mixed_sizes);
  v.always("blocks", x.blocks);
  v.always("bytes", x.bytes);
}

template <class V>
void members(V& v, TimelinePoint& x) {
  v.always("event", x.event);
  v.sparse("time_ns", x.time_ns);
  v.always("peak", x.peak);
  v.always("live", x.live);
  v.always("high_water", x.high_water);
}

template <class V>
void members(V& v, HeapSummary& x) {
  v.always("complete", x.complete);
  v.always("problems", x.problems);
  v.always("model", x.model);
  v.always("events", x.events);
  v.always("lost_events", x.lost_events);
  v.always("live_peak", x.live_peak);
  v.always("high_water", x.high_water);
  v.always("failed_requests", x.failed_requests);
  v.sparse("largest_failed", x.largest_failed);
  v.always("at_peak", x.at_peak);
  v.always("timeline", x.timeline);
}

}  // namespace memcontract::model
