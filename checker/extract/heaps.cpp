#include "checker/extract/heaps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/extract/ram/linked_heaps.hpp"
#include "checker/extract/ram/static_ram.hpp"
#include "contract/values.hpp"

namespace memcontract::extract {
namespace {

using contract::HeapSource;

std::string passed_text(const contract::HeapPromise& promise) {
  const contract::HeapArguments& arguments = promise.arguments;
  std::string text =
      fmt::format("{} {}() is given", arguments.member.empty() ? "what" : "the " + arguments.member + " that",
                  promise.place);
  if (!arguments.caller.empty()) text += fmt::format(" in {}()", arguments.caller);
  for (const auto& [function, result] : arguments.given) {
    if (!contract::as_size(result)) text += " for " + result;
  }
  return text;
}

std::string heap_source_text(const contract::HeapPromise& promise) {
  switch (promise.source) {
    case HeapSource::between_symbols:
      return fmt::format("from {} to {}{}{}", promise.place,
                         promise.end.empty() ? "the end of RAM" : promise.end,
                         promise.less.empty() ? "" : ", less ", fmt::join(promise.less, " and "));
    case HeapSource::symbol:
      return "the array " + promise.place;
    case HeapSource::section:
      return "the section " + promise.place;
    case HeapSource::served:
      return fmt::format("what {}() can hand out", promise.place);
    case HeapSource::argument:
      return passed_text(promise);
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
MeasuredHeap find_arena(const model::Snapshot& snapshot, const std::string& function,
                        const std::vector<Bytes>& parts) {
  std::optional<model::Heap> least;
  for (const model::Allocation& site : snapshot.allocations) {
    if (site.arena_of != function || site.unlinked) continue;
    const bool is_constant = site.known && site.per_item == 0;
    model::Heap heap = {.bytes = is_constant ? site.fixed - site.overhead : 0,
                        .formula = is_constant         ? ""
                                   : site.size.empty() ? "unknown"
                                                       : site.size,
                        .file = site.file,
                        .line = site.line,
                        .parts = parts};
    if (!least || heap.bytes < least->bytes) least = std::move(heap);
  }
  if (least) return *least;
  return fmt::format("no function {}() in the build asks a known allocator for memory", function);
}

}  // namespace

MeasuredHeap find_heap(const contract::HeapPromise& promise, std::span<const Image> images,
                       const HeapsInCode& in_code, const model::Snapshot& snapshot) {
  if (promise.is_in_elf()) return find_linked_heap(images, promise);
  const auto found = in_code.find(promise.name);
  if (found == in_code.end()) return "it is read from sources; give the target a `build`";
  MeasuredHeap measured = found->second;
  auto* heap = std::get_if<model::Heap>(&measured);
  if (promise.source == HeapSource::request) return find_arena(snapshot, promise.place, heap->parts);
  if (heap != nullptr && heap->address && images.size() == 1 && is_leftover(images, *heap))
    heap->stack_reserve = stack_above(images.front(), *heap->address + heap->bytes);
  return measured;
}

void add_heap(const contract::HeapPromise& promise, MeasuredHeap measured, const std::string& contract_file,
              model::Snapshot& snapshot) {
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
                       const HeapsInCode& in_code, model::Snapshot& snapshot) {
  const std::string contract_file = request.selection.contract_file.string();
  // With a file unread, a type or a function would only seem to be missing.
  const bool is_read_in_full = snapshot.problems.empty();
  for (const contract::HeapPromise& promise : request.heaps) {
    const bool needs_sources = !promise.is_in_elf() || !promise.item.empty();
    if (!promise.needs_run() && (is_read_in_full || !needs_sources))
      add_heap(promise, find_heap(promise, images, in_code, snapshot), contract_file, snapshot);
  }
  if (!images.empty() && request.wants_ram())
    snapshot.static_ram = static_ram_of(images, snapshot.heaps, request.ram);
}

}  // namespace memcontract::extract
