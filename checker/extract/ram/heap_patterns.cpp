#include "checker/extract/ram/heap_patterns.hpp"

#include <set>

#include "checker/extract/ram/linked_heaps.hpp"

namespace memcontract::extract {
namespace {

std::set<std::string> arrays_starting_with(const std::string& start, std::span<const Image> images) {
  std::set<std::string> names;
  for (const Image& image : images) {
    for (const ImageSymbol& symbol : image.symbols) {
      const bool is_array = symbol.size != 0 && !symbol.is_function;
      if (is_array && symbol.name.starts_with(start) && symbol.name != start)
        names.insert(source_name(symbol));
    }
  }
  return names;
}

}  // namespace

std::vector<contract::HeapPromise> with_patterns_matched(const std::vector<contract::HeapPromise>& heaps,
                                                         std::span<const Image> images) {
  std::vector<contract::HeapPromise> matched;
  for (const contract::HeapPromise& heap : heaps) {
    if (heap.source != contract::HeapSource::symbol || !heap.place.ends_with('*')) {
      matched.push_back(heap);
      continue;
    }
    const std::string start = heap.place.substr(0, heap.place.size() - 1);
    for (const std::string& array : arrays_starting_with(start, images)) {
      matched.push_back(heap);
      matched.back().name = array.substr(start.size());
      matched.back().place = array;
    }
  }
  return matched;
}

}  // namespace memcontract::extract
