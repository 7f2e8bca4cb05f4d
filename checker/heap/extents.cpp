#include "checker/heap/extents.hpp"

#include <algorithm>
#include <limits>

namespace memcontract {
namespace {

constexpr Address widest_gap = Address{1} << 20;

}  // namespace

void Extents::set_heap(Address base, Bytes size) {
  base_ = base;
  reach_ = base == 0 ? 0 : size > 0 ? static_cast<Address>(size) : widest_gap;
}

void Extents::extend(Address start, Bytes size) {
  Address end = start + std::min<Address>(size, std::numeric_limits<Address>::max() - start);
  if (start >= base_ && start - base_ < reach_) start = base_;
  const auto near = [](Address low_end, Address high_start) {
    return high_start <= low_end || high_start - low_end < widest_gap;
  };
  auto span = spans_.upper_bound(start);
  if (span != spans_.begin() && near(std::prev(span)->second, start)) {
    --span;
  } else {
    span = spans_.emplace_hint(span, start, start);
  }
  Address before = span->second - span->first;
  end = std::max(end, span->second);
  for (auto next = std::next(span); next != spans_.end() && near(end, next->first);
       next = spans_.erase(next)) {
    end = std::max(end, next->second);
    before += next->second - next->first;
  }
  span->second = end;
  constexpr Address most = Address{1} << 52;
  total_ = static_cast<Bytes>(std::min(most, total_ + std::min(most, end - span->first - before)));
  recent_start_ = span->first;
  recent_end_ = end;
}

}  // namespace memcontract
