#include "checker/extract/heaps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/extract/ram/linked_heaps.hpp"
#include "checker/extract/ram/static_ram.hpp"

namespace memcontract::extract {
namespace {

using contract::HeapSource;

std::string heap_source_text(const contract::HeapPromise& promise) {
  switch (promise.source) {
    case HeapSource::between_symbols:
      return fmt::format("from {} to {}{}{}", promise.place, promise.end,
                         promise.less.empty() ? "" : ", less ", fmt::join(promise.less, " and "));
    case HeapSource::symbol:
      return "the array " + promise.place;
    case HeapSource::section:
      return "the section " + promise.place;
    case HeapSource::request:
      return fmt::format("what {}() allocates", promise.place);
    case HeapSource::printed:
      return fmt::format("what a run prints as \"{}\"", promise.prints);
    case HeapSource::trace:
      break;
  }
  return "the heap of the trace " + promise.trace.filename().string();
}

/// Of several layouts, the largest counts.
Bytes item_size(const model::Snapshot& snapshot, const std::string& name) {
  Bytes size = 0;
  for (const model::Type& type : snapshot.types) {
    if (type.is_called(name)) size = std::max(size, type.size);
  }
  return size;
}

/// A function that chooses between sizes, or is called with several, gives the least of them.
std::variant<model::Heap, std::string> find_arena(const model::Snapshot& snapshot,
                                                  const std::string& function) {
  if (!snapshot.coverage.sources) return "`allocated_by` is read from sources; give the target a `build`";
  std::optional<model::Heap> least;
  for (const model::Allocation& site : snapshot.allocations) {
    if (site.arena_of != function) continue;
    const bool is_constant = site.known && site.per_item == 0;
    model::Heap heap = {.bytes = is_constant ? site.fixed - site.overhead : 0,
                        .formula = is_constant         ? ""
                                   : site.size.empty() ? "unknown"
                                                       : site.size,
                        .file = site.file,
                        .line = site.line};
    if (!least || heap.bytes < least->bytes) least = std::move(heap);
  }
  if (least) return *least;
  return fmt::format("no function {}() in the build asks a known allocator for memory", function);
}

}  // namespace

void add_heap(const contract::HeapPromise& promise, std::variant<model::Heap, std::string> measured,
              const std::string& contract_file, model::Snapshot& snapshot) {
  const Bytes each = promise.item.empty() ? 0 : item_size(snapshot, promise.item);
  if (!promise.item.empty() && each == 0 && std::holds_alternative<model::Heap>(measured))
    measured = fmt::format("the build has no struct or union '{}' to count it in", promise.item);
  if (const std::string* why = std::get_if<std::string>(&measured)) {
    snapshot.problems.push_back({contract_file, promise.position.line,
                                 fmt::format("heap '{}' was not measured: {}", promise.name, *why)});
    return;
  }
  auto& heap = std::get<model::Heap>(measured);
  heap.name = promise.name;
  heap.source = heap_source_text(promise);
  heap.item = promise.item;
  heap.item_size = each;
  const auto place = std::ranges::upper_bound(snapshot.heaps, heap.name, {}, &model::Heap::name);
  snapshot.heaps.insert(place, std::move(heap));
}

void add_heaps_and_ram(const MeasureRequest& request, const std::vector<Image>& images,
                       model::Snapshot& snapshot) {
  const std::string contract_file = request.selection.contract_file.string();
  // With a file unread, a type or a function would only seem to be missing.
  const bool is_read_in_full = snapshot.problems.empty();
  for (const contract::HeapPromise& promise : request.heaps) {
    const bool needs_sources = promise.source == HeapSource::request || !promise.item.empty();
    if (needs_sources && !is_read_in_full) continue;
    if (promise.is_in_elf()) add_heap(promise, find_linked_heap(images, promise), contract_file, snapshot);
    if (promise.source == HeapSource::request)
      add_heap(promise, find_arena(snapshot, promise.place), contract_file, snapshot);
  }
  if (!images.empty()) snapshot.static_ram = static_ram_of(images, snapshot.heaps, request.ram);
}

}  // namespace memcontract::extract
