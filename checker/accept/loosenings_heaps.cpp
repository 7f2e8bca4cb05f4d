// contract-loosened, for `heaps`. A new heap only covers more, unless it takes something out of another
// promise.
#include <fmt/core.h>

#include <algorithm>

#include "checker/accept/loosenings.hpp"

namespace memcontract::accept {
namespace {

using contract::HeapPromise;

bool is_measured_alike(const HeapPromise& a, const HeapPromise& b) {
  const auto way = [](const HeapPromise& heap) {
    return std::tie(heap.source, heap.place, heap.end, heap.less, heap.run, heap.prints, heap.trace,
                    heap.item);
  };
  return way(a) == way(b);
}

/// What a heap that the ref lacks would exempt; empty if nothing.
std::string exemption_by(const HeapPromise& heap, const Target& then) {
  if (heap.source == contract::HeapSource::request)
    return fmt::format("the largest request of {}() is no longer a cost", heap.place);
  const bool has_ram_budget = then.static_ram && then.static_ram->budget;
  return heap.is_in_elf() && has_ram_budget ? "its bytes no longer count against the budget of `static_ram`"
                                            : "";
}

}  // namespace

void Loosenings::compare_heaps(const Target& then, const Target& now, Target& enforced) {
  for (const HeapPromise& was : then.heaps) {
    const auto is_it = [&](const HeapPromise& heap) { return heap.name == was.name; };
    const auto heap = std::ranges::find_if(now.heaps, is_it);
    if (heap == now.heaps.end()) {
      // Nothing that the ref names is ever run.
      if (add(now.name, was.name, now.position,
              fmt::format("heap '{}' is gone, and {} has it", was.name, ref_)) &&
          !was.needs_run())
        enforced.heaps.emplace_back(was).position = now.position;
      continue;
    }
    if (!is_measured_alike(was, *heap))
      add(now.name, was.name, heap->position,
          fmt::format("heap '{}' is measured in another way than at {}", was.name, ref_));
    const bool has_wider_margin =
        heap->margin.bytes > was.margin.bytes || heap->margin.percent > was.margin.percent;
    if (has_wider_margin && add(now.name, was.name, heap->position,
                                fmt::format("heap '{}' has a wider margin than at {}", was.name, ref_)))
      std::ranges::find_if(enforced.heaps, is_it)->margin = was.margin;
  }
  for (const HeapPromise& heap : now.heaps) {
    const std::string exemption = exemption_by(heap, then);
    if (exemption.empty() || std::ranges::count(then.heaps, heap.name, &HeapPromise::name) > 0) continue;
    if (add(now.name, heap.name, heap.position,
            fmt::format("heap '{}' is new since {}, so {}", heap.name, ref_, exemption)))
      std::erase_if(enforced.heaps, [&](const HeapPromise& other) { return other.name == heap.name; });
  }
}

}  // namespace memcontract::accept
