#include "checker/setup/heap_names.hpp"

#include <algorithm>
#include <map>

#include "contract/source.hpp"

namespace memcontract::setup {
namespace {

using contract::HeapPromise;
using contract::HeapSource;
using extract::Image;
using extract::ImageSection;
using extract::ImageSymbol;

bool name_has(const std::string& name, std::string_view word) {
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
    if (symbol.size != 0 || symbol.is_function || !name_has(symbol.name, "heap")) continue;
    if (name_has(symbol.name, "heap_list")) continue;  // Zephyr's table of control blocks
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

bool sounds_like_heap(const std::string& name) {
  return (name_has(name, "heap") || name_has(name, "arena")) && !name_has(name, "stack");
}

void add_arrays(const Image& image, std::vector<HeapPromise>& candidates) {
  for (const ImageSymbol& symbol : image.symbols) {
    const bool is_in_ram = symbol.section && image.sections[*symbol.section].is_writable;
    if (is_in_ram && symbol.size >= smallest_heap && sounds_like_heap(symbol.name))
      candidates.push_back(
          {.name = source_name(symbol), .source = HeapSource::symbol, .place = source_name(symbol)});
  }
}

void add_sections(const Image& image, std::vector<HeapPromise>& candidates) {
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
  if (!has_break(image)) return;
  for (const char* end : {"__HeapLimit", "_estack", "__StackLimit", "__stack_limit", "__StackTop", "__stack",
                          "_stack_top", ""}) {
    for (const char* first : {"_end", "end", "__end__"}) {
      const HeapPromise heap = {
          .name = "system", .source = HeapSource::between_symbols, .place = first, .end = end};
      if (heap.end == "_estack") candidates.emplace_back(heap).less = {"_Min_Stack_Size"};
      candidates.push_back(heap);
    }
  }
}

}  // namespace

bool has_break(const Image& image) {
  return std::ranges::any_of(image.symbols, [](const ImageSymbol& symbol) {
    return symbol.name == "_sbrk" || symbol.name == "sbrk";
  });
}

std::vector<HeapPromise> arrays_named_as_heaps(std::span<const Image> images) {
  std::vector<HeapPromise> candidates;
  for (const Image& image : images) add_arrays(image, candidates);
  return candidates;
}

std::vector<HeapPromise> regions_named_as_heaps(std::span<const Image> images) {
  std::vector<HeapPromise> candidates;
  for (const auto add : {add_symbol_pairs, add_break_heap, add_sections}) {
    for (const Image& image : images) add(image, candidates);
  }
  return candidates;
}

}  // namespace memcontract::setup
