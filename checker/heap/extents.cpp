#include "checker/heap/extents.hpp"

#include <algorithm>
#include <limits>

namespace memcontract::heap {
namespace {

constexpr trace::Address widest_gap = trace::Address{1} << 20;

}  // namespace

void Extents::set_heap(trace::Address base, Bytes size) {
  base_ = base;
  reach_ = base == 0 ? 0 : size > 0 ? static_cast<trace::Address>(size) : widest_gap;
}

void Extents::extend(trace::Address start, Bytes size) {
  trace::Address end =
      start + std::min<trace::Address>(size, std::numeric_limits<trace::Address>::max() - start);
  if (start >= base_ && start - base_ < reach_) start = base_;
  const auto near = [](trace::Address low_end, trace::Address high_start) {
    return high_start <= low_end || high_start - low_end < widest_gap;
  };
  auto span = spans_.upper_bound(start);
  if (span != spans_.begin() && near(std::prev(span)->second, start)) {
    --span;
  } else {
    span = spans_.emplace_hint(span, start, start);
  }
  trace::Address before = span->second - span->first;
  end = std::max(end, span->second);
  for (auto next = std::next(span); next != spans_.end() && near(end, next->first);
       next = spans_.erase(next)) {
    end = std::max(end, next->second);
    before += next->second - next->first;
  }
  span->second = end;
  constexpr trace::Address most = trace::Address{1} << 52;
  total_ = static_cast<Bytes>(std::min(most, total_ + std::min(most, end - span->first - before)));
  recent_start_ = span->first;
  recent_end_ = end;
}

}  // namespace memcontract::heap
