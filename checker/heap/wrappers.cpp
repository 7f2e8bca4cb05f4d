#include "checker/heap/wrappers.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

namespace memcontract::heap {

bool is_allocator_wrapper(std::string_view function) {
  static constexpr std::array marks = {"malloc",   "calloc",        "realloc",        "zalloc",
                                       "memalign", "aligned_alloc", "heap_mem_alloc", "operator new"};
  // A template's arguments may have such a word, where the function is a caller like any other.
  std::string name(function.substr(0, function.find('<')));
  std::ranges::transform(name, name.begin(),
                         [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return std::ranges::any_of(marks, [&](const char* mark) { return name.find(mark) != std::string::npos; });
}

}  // namespace memcontract::heap
