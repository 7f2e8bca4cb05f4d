// Which edition of each of memcontract's readers measured a release.
//
// Two editions can give other figures for the same firmware, and that must never be a finding. So whoever
// changes what a reader gives for unchanged input raises its number here; the test of the newest golden
// release fails until they do. Whatever another edition measured is then set aside, apart from types, which
// are the compiler's own, and code, of which only evidence counts (compare/other_reader.hpp).
#pragma once

#include "checker/model/baseline.hpp"

namespace memcontract::formats {

struct Readers {
  int code = 0;
  int stacks = 0;
  int ram = 0;   ///< static RAM and heaps
  int runs = 0;  ///< what traces say of apps and prices
};

inline constexpr Readers todays_readers = {.code = 4, .stacks = 1, .ram = 2, .runs = 1};

/// Since this edition of `ram`, only static RAM is counted differently, so its heaps still compare.
inline constexpr int first_reader_of_todays_heaps = 1;

void set_aside_other_readings(model::Baseline& baseline, const Readers& readers);

}  // namespace memcontract::formats
