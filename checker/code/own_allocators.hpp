// A firmware's own allocators, found from its code: functions that turn a `sizeof` into a pointer. This is a
// guess, so it only proposes lines for a contract, which people review. No verdict rests on it.
#pragma once

#include "checker/code/sites.hpp"

namespace memcontract::code {

struct OwnAllocator {
  /// A function that only has an allocator's shape may as well hand out part of a buffer or a packet.
  enum class Evidence { shape, name_or_code };

  contract::Allocator allocator;
  Evidence evidence = Evidence::shape;
  std::size_t types = 0;  ///< how many types' sizes reach it
  std::vector<contract::Allocator> frees;
};

/// The innermost of each chain of wrappers, those with the most types first. Known allocators are left out.
std::vector<OwnAllocator> find_own_allocators(Evaluator& evaluator, const Sites& sites);

}  // namespace memcontract::code
