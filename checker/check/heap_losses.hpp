// The evidence for a heap that shrank: what took its bytes, and which apps no longer fit.
#pragma once

#include "checker/check/release.hpp"

namespace memcontract::check {

/// Largest first. It names only what lies in the heap's own region of RAM, where that is known.
std::vector<Remark> where_bytes_went(const Release& release, const model::Heap& was, const model::Heap& now);

/// What the workloads and field traces that live in the heap need, where that is more than it has now.
std::vector<Remark> apps_left_short(const Release& release, const contract::HeapPromise& promise,
                                    const model::Heap& was, const model::Heap& now);

}  // namespace memcontract::check
