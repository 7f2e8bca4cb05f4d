// A release, frozen. It holds raw sizes and the promises that they were judged by, so that editing today's
// contract cannot change what a release promised or paid.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "checker/model/limits.hpp"
#include "checker/model/snapshot.hpp"
#include "contract/contract.hpp"

namespace memcontract::model {

struct Baseline {
  std::string release;  ///< the name of its folder; not stored
  std::string file;     ///< where it was read from; not stored
  std::string target;
  contract::HeapModel heap;
  std::vector<contract::Allocator> allocators;
  std::vector<contract::TypePromise> promises;
  std::vector<Limit> limits;
  Snapshot snapshot;  ///< with what it covered
  /// What it measured in a way that today's figures cannot be set against, such as "stacks". The snapshot
  /// lacks those.
  std::vector<std::string> set_aside;

  /// Whether its sites were found by another edition of the reader, which may have missed some.
  [[nodiscard]] bool has_other_reader() const {
    return snapshot.code ? snapshot.code->is_of_other_reader
                         : snapshot.coverage.sources && !set_aside.empty();
  }
};

Baseline freeze(const contract::Contract& contract, const contract::Target& target, Snapshot snapshot);

/// Whether `a` is the older: 1.9 before 1.10, and 2.0-rc1 before 2.0.
bool release_before(std::string_view a, std::string_view b);

}  // namespace memcontract::model
