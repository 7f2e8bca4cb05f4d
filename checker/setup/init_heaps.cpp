#include "checker/setup/init_heaps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/extract/ram/heap_search.hpp"
#include "contract/platform.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::setup {
namespace {

using contract::HeapSource;
using contract::yaml_text;

std::string heap_entry(const contract::HeapPromise& heap) {
  const char* const key = heap.source == HeapSource::between_symbols ? "from"
                          : heap.source == HeapSource::symbol        ? "symbol"
                          : heap.source == HeapSource::section       ? "section"
                                                                     : "allocated_by";
  std::string text = fmt::format("{}: {{{}: {}", yaml_text(heap.name), key, yaml_text(heap.place));
  if (!heap.end.empty()) text += ", to: " + yaml_text(heap.end);
  std::vector<std::string> less;
  std::ranges::transform(heap.less, std::back_inserter(less), yaml_text);
  if (!less.empty()) text += fmt::format(", less: [{}]", fmt::join(less, ", "));
  if (!heap.item.empty()) text += ", item: " + yaml_text(heap.item);
  return text + '}';
}

/// An ELF file alone does not show who allocates, so there it may be anyone.
bool may_use_c_heap(const model::Snapshot& snapshot) {
  std::set<std::string> of_c_library;
  for (const contract::Allocator& allocator : contract::known_allocators({})) {
    if (allocator.from == "libc") of_c_library.insert(allocator.name);
  }
  return !snapshot.coverage.sources ||
         std::ranges::any_of(snapshot.allocations, [&](const model::Allocation& site) {
           return of_c_library.contains(site.allocator);
         });
}

}  // namespace

ProposedHeaps proposed_heaps(const NamedBuild& build, const BuildSurvey& survey,
                             const model::Snapshot& snapshot) {
  const std::vector<std::string>& elf = build.elf;
  std::vector<contract::HeapPromise> known;
  for (const contract::Platform& platform : survey.platforms)
    known.insert(known.end(), platform.heaps.begin(), platform.heaps.end());
  std::erase_if(known, [&](const contract::HeapPromise& heap) {
    const auto is_its_item = [&](const model::Type& type) { return type.is_called(heap.item); };
    return !heap.item.empty() && std::ranges::none_of(snapshot.types, is_its_item);
  });
  const std::vector<extract::FoundHeap> found =
      extract::search_heaps(extract::read_images({elf.begin(), elf.end()}), known);
  const bool has_own_heap = !std::ranges::all_of(found, &extract::FoundHeap::is_leftover);
  const bool holds_leftover = !has_own_heap || may_use_c_heap(snapshot);

  ProposedHeaps proposed;
  std::string entries;
  for (const auto& [promise, heap, is_leftover] : found) {
    const bool is_held = holds_leftover || !is_leftover;
    if (is_held) proposed.names.push_back(promise.name);
    entries += fmt::format("  {}{}    # {} bytes{}\n", is_held ? "" : "# ", heap_entry(promise), heap.bytes,
                           !is_held      ? ", which the firmware's own code does not allocate from"
                           : is_leftover ? ": what variables leave, so each new one takes from it"
                                         : "");
  }
  for (const contract::HeapPromise& arena : known) {
    const auto allocates_it = [&](const model::Allocation& site) {
      return site.function == arena.place || site.via == arena.place;
    };
    if (arena.source != HeapSource::request || std::ranges::none_of(snapshot.allocations, allocates_it) ||
        std::ranges::count(proposed.names, arena.name) > 0)
      continue;
    proposed.names.push_back(arena.name);
    entries += fmt::format("  {}\n", heap_entry(arena));
  }
  proposed.yaml =
      "\n# What apps are given must not shrink. `margin: 256` lets a heap lose that much.\n" +
      (proposed.names.empty()
           ? fmt::format("# {}\n# heaps:\n#   system: {{from: heap_start, to: heap_end}}\n",
                         elf.empty() ? "Most heaps are read from the linked program, so they need an `elf`."
                                     : "None was found in the ELF file.")
           : "heaps:\n" + entries);
  return proposed;
}

}  // namespace memcontract::setup
