#include "checker/extract/ram/heap_search.hpp"

#include <algorithm>
#include <map>

#include "checker/extract/ram/heap_patterns.hpp"
#include "checker/extract/ram/linked_heaps.hpp"
#include "contract/source.hpp"

namespace memcontract::extract {
namespace {

using contract::HeapPromise;
using contract::HeapSource;

/// An array or section that is smaller is more likely a heap's control block than a heap.
constexpr Bytes smallest_heap = 1024;

bool has_word(const std::string& name, std::string_view word) {
  return contract::lower_case(name).find(word) != std::string::npos;
}

/// "__app_heap_start__" without "start" is "app_heap". Empty if the name has none of the words.
std::string stem_of(const std::string& name, std::initializer_list<std::string_view> words) {
  std::string stem = contract::lower_case(name);
  const auto word =
      std::ranges::find_if(words, [&](auto each) { return stem.find(each) != std::string::npos; });
  if (word == words.end()) return {};
  stem.erase(stem.rfind(*word), word->size());
  stem.erase(0, stem.find_first_not_of('_'));
  return stem.erase(stem.find_last_not_of('_') + 1);
}

/// Linker symbols such as heap_start and heap_end, __HeapBase and __HeapLimit, or _sheap and _eheap.
void add_symbol_pairs(const Image& image, std::vector<HeapPromise>& candidates) {
  std::multimap<std::string, std::string> starts;
  std::multimap<std::string, std::string> ends;
  for (const ImageSymbol& symbol : image.symbols) {
    if (symbol.size != 0 || symbol.is_function || !has_word(symbol.name, "heap")) continue;
    if (has_word(symbol.name, "heap_list")) continue;  // Zephyr's table of control blocks
    const std::string bare = stem_of(symbol.name, {""});
    starts.emplace(bare == "sheap" ? "heap" : stem_of(symbol.name, {"start", "begin", "base", "bottom"}),
                   symbol.name);
    ends.emplace(bare == "eheap" ? "heap" : stem_of(symbol.name, {"end", "limit", "top"}), symbol.name);
  }
  starts.erase("");
  for (const auto& [stem, first] : starts) {
    for (auto [end, last] = ends.equal_range(stem); end != last; ++end) {
      candidates.push_back({.name = stem == "heap" ? "system" : stem,
                            .source = HeapSource::between_symbols,
                            .place = first,
                            .end = end->second});
    }
  }
}

void add_arrays_and_sections(const Image& image, std::vector<HeapPromise>& candidates) {
  const auto sounds_like_heap = [](const std::string& name) {
    return (has_word(name, "heap") || has_word(name, "arena")) && !has_word(name, "stack");
  };
  for (const ImageSymbol& symbol : image.symbols) {
    const bool is_in_ram = symbol.section && image.sections[*symbol.section].is_writable;
    if (is_in_ram && symbol.size >= smallest_heap && sounds_like_heap(symbol.name))
      candidates.push_back(
          {.name = source_name(symbol), .source = HeapSource::symbol, .place = source_name(symbol)});
  }
  for (const ImageSection& section : image.sections) {
    if (section.is_zeroed && section.size >= smallest_heap && sounds_like_heap(section.name)) {
      candidates.push_back({.name = section.name.substr(section.name.find_first_not_of("._")),
                            .source = HeapSource::section,
                            .place = section.name});
    }
  }
}

/// With no symbols of its own, the C library's heap runs from the last variable up to the stack.
void add_break_heap(const Image& image, std::vector<HeapPromise>& candidates) {
  const auto moves_break = [](const ImageSymbol& symbol) {
    return symbol.name == "_sbrk" || symbol.name == "sbrk";
  };
  if (std::ranges::none_of(image.symbols, moves_break)) return;
  for (const char* first : {"_end", "end", "__end__"}) {
    const HeapPromise heap = {.name = "system", .source = HeapSource::between_symbols, .place = first};
    candidates.emplace_back(heap).end = "_estack";
    candidates.back().less = {"_Min_Stack_Size"};
    for (const char* end :
         {"__StackLimit", "__stack_limit", "_estack", "__StackTop", "__stack", "_stack_top"})
      candidates.emplace_back(heap).end = end;
  }
}

bool overlaps(const model::Heap& a, const model::Heap& b) {
  return a.address && b.address && *a.address < *b.address + b.bytes && *b.address < *a.address + a.bytes;
}

bool is_inside_a_section(std::span<const Image> images, const model::Heap& heap) {
  return std::ranges::any_of(images, [&](const Image& image) {
    return std::ranges::any_of(image.sections, [&](const ImageSection& section) {
      return !heap.address ||
             (section.address <= *heap.address && *heap.address + heap.bytes <= section.end());
    });
  });
}

}  // namespace

std::vector<FoundHeap> search_heaps(std::span<const Image> images, std::span<const HeapPromise> known) {
  std::vector<HeapPromise> candidates;
  std::ranges::copy_if(known, std::back_inserter(candidates), &HeapPromise::is_in_elf);
  candidates = with_patterns_matched(candidates, images);
  for (const auto add : {add_symbol_pairs, add_arrays_and_sections, add_break_heap}) {
    for (const Image& image : images) add(image, candidates);
  }
  std::vector<FoundHeap> found;
  for (HeapPromise& promise : candidates) {
    const auto measured = find_linked_heap(images, promise);
    const model::Heap* heap = std::get_if<model::Heap>(&measured);
    if (heap == nullptr || heap->bytes == 0) continue;
    const auto is_same = [&](const FoundHeap& other) {
      return overlaps(other.heap, *heap) || other.promise.place == promise.place;
    };
    if (std::ranges::any_of(found, is_same)) continue;
    const auto has_its_name = [&](const FoundHeap& other) { return other.promise.name == promise.name; };
    if (std::ranges::any_of(found, has_its_name)) promise.name = promise.place;
    found.push_back({promise, *heap, !is_inside_a_section(images, *heap)});
  }
  return found;
}

}  // namespace memcontract::extract
