#include "checker/setup/heap_patterns.hpp"

#include <set>

#include "contract/names.hpp"
#include "contract/source.hpp"

namespace memcontract::setup {
namespace {

std::set<std::string> arrays_matching(const std::string& pattern, std::span<const extract::Image> images) {
  std::set<std::string> names;
  for (const extract::Image& image : images) {
    for (const extract::ImageSymbol& symbol : image.symbols) {
      if (symbol.size == 0 || symbol.is_function) continue;
      const std::string name = source_name(symbol);
      if (name.size() >= pattern.size() && contract::name_matches(pattern, name)) names.insert(name);
    }
  }
  return names;
}

}  // namespace

std::vector<contract::HeapPromise> with_patterns_matched(const std::vector<contract::HeapPromise>& heaps,
                                                         std::span<const extract::Image> images) {
  std::vector<contract::HeapPromise> matched;
  for (const contract::HeapPromise& heap : heaps) {
    const std::size_t star = heap.place.find('*');
    if (heap.source != contract::HeapSource::symbol || star == std::string::npos) {
      matched.push_back(heap);
      continue;
    }
    for (const std::string& array : arrays_matching(heap.place, images)) {
      contract::HeapPromise& own = matched.emplace_back(heap);
      own.name = array.substr(star, array.size() - heap.place.size() + 1);
      own.place = array;
      if (own.item == "*") own.item = contract::lower_case(own.name);
    }
  }
  return matched;
}

}  // namespace memcontract::setup
