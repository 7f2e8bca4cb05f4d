// All that is measured by running the firmware or by reading its traces: apps, heaps and prices.
#pragma once

#include "checker/check/build.hpp"

namespace memcontract::runs {

/// The part of the work that one of several CI jobs does. Every app belongs to exactly one.
struct Shard {
  std::size_t number = 1;
  std::size_t count = 1;

  /// "K/N", or nothing for the whole. Throws InputError.
  static Shard of(const std::string& flag);
};

/// The first shard also does all that is no workload.
void run_for_check(const contract::Contract& contract, Shard shard, check::TargetInput& input);

/// Also finds safe heaps, and tells of workloads that do not repeat.
void run_for_release(const contract::Contract& contract, check::TargetInput& input);

}  // namespace memcontract::runs
