#include "checker/code/allocators.hpp"

#include <algorithm>
#include <regex>
#include <sstream>

#include "contract/libraries.hpp"
#include "contract/names.hpp"

namespace memcontract::code {
namespace {

/// Allocators that take the same arguments.
struct Family {
  RootAllocator shape;
  std::vector<const char*> names;
};

std::vector<Family> built_in_allocators() {
  return {
      {{.arguments = 1, .size = 1},
       {"malloc", "__builtin_malloc", "jmem_heap_alloc_block", "jmem_heap_alloc_block_null_on_error",
        "jmem_heap_alloc_block_internal", "jmem_pools_alloc", "jerry_heap_alloc", "pvPortMalloc",
        "k_malloc"}},
      {{.size = 1}, {"new", "operator new", "operator new[]", "__builtin_operator_new"}},
      {{.arguments = 2, .size = 1}, {"heap_caps_malloc"}},
      // Duktape also calls the user's allocator through two members and one parameter.
      {{.arguments = 2, .size = 2},
       {"_malloc_r", "duk_heap_mem_alloc", "duk_heap_mem_alloc_checked", "duk_alloc", "duk_alloc_raw",
        "duk_heap.alloc_func", "duk_heap_alloc.alloc_func", "js_malloc", "js_malloc_rt",
        "JSMallocFunctions.js_malloc", "sys_heap_alloc"}},
      {{.arguments = 2, .size = 2, .zeroes = true},
       {"duk_heap_mem_alloc_zeroed", "duk_heap_mem_alloc_checked_zeroed", "js_mallocz", "js_mallocz_rt"}},
      {{.arguments = 3, .size = 2}, {"k_heap_alloc"}},
      {{.arguments = 2, .size = 2, .count = 1, .zeroes = true},
       {"calloc", "__builtin_calloc", "pvPortCalloc", "k_calloc"}},
      {{.arguments = 3, .size = 2, .count = 1, .zeroes = true}, {"heap_caps_calloc"}},
      {{.arguments = 3, .size = 3, .count = 2, .zeroes = true}, {"_calloc_r", "js_calloc", "js_calloc_rt"}},
      {{.arguments = 4, .size = 3, .count = 2, .zeroes = true}, {"k_heap_calloc"}},
      {{.arguments = 2, .size = 2, .frees = 1}, {"realloc", "reallocf", "__builtin_realloc", "k_realloc"}},
      {{.arguments = 3, .size = 2, .frees = 1}, {"heap_caps_realloc"}},
      {{.arguments = 3, .size = 3, .frees = 1}, {"jmem_heap_realloc_block"}},
      {{.arguments = 3, .size = 3, .count = 2, .frees = 1}, {"reallocarray"}},
      // MuJS has js_malloc and js_realloc with the arguments of QuickJS's.
      {{.arguments = 3, .size = 3, .frees = 2},
       {"_realloc_r", "duk_heap_mem_realloc", "duk_realloc", "duk_realloc_raw", "duk_heap.realloc_func",
        "js_realloc", "js_realloc_rt", "js_State.alloc", "js_newstate.alloc", "js_regcompx.alloc",
        "sys_heap_realloc"}},
      {{.arguments = 4, .size = 3, .frees = 2}, {"js_realloc2", "k_heap_realloc"}},
      {{.arguments = 4, .size = 4}, {"duk_heap_mem_realloc_indirect"}},
      {{.arguments = 2, .size = 2, .alignment = 1}, {"aligned_alloc", "memalign", "k_aligned_alloc"}},
      {{.arguments = 3, .size = 3, .alignment = 2}, {"sys_heap_aligned_alloc"}},
      {{.arguments = 4, .size = 3, .alignment = 2}, {"k_heap_aligned_alloc"}},
      {{.arguments = 3, .size = 3, .alignment = 2, .output = 1}, {"posix_memalign"}},
      {{.arguments = 1, .string = 1}, {"strdup"}},
      {{.arguments = 2, .string = 1, .longest = 2}, {"strndup"}},
      {{.arguments = 1, .frees = 1}, {"free", "vPortFree", "heap_caps_free", "k_free"}},
      {{.frees = 1}, {"operator delete", "operator delete[]"}},
      {{.arguments = 2, .frees = 1},
       {"jmem_heap_free_block", "jmem_heap_free_block_internal", "jmem_pools_free", "jerry_heap_free"}},
      {{.arguments = 2, .frees = 2},
       {"_free_r", "duk_heap_mem_free", "duk_free", "duk_free_raw", "duk_heap.free_func", "js_free",
        "js_free_rt", "JSMallocFunctions.js_free", "k_heap_free", "sys_heap_free"}},
  };
}

/// The key of `new` with an alignment, which no function can be called.
constexpr const char* aligned_new = "new, aligned";

}  // namespace

RootAllocators::RootAllocators(const std::vector<contract::Allocator>& listed) {
  for (const auto& [shape, names] : built_in_allocators()) {
    for (const char* name : names) (by_name_[name] = shape).name = name;
  }
  by_name_[aligned_new] = {.name = "new", .size = 1, .alignment = 2};
  for (const contract::Allocator& allocator : listed) {
    RootAllocator& root = by_name_[allocator.name];
    // A built-in one that is listed for its heap or its tier still frees and zeroes as it did.
    const bool keeps_shape =
        root.size == allocator.size && root.count == allocator.count && allocator.size != 0;
    if (!keeps_shape) root = {.size = allocator.size, .count = allocator.count, .string = allocator.string};
    root.name = allocator.name;
    root.arguments = 0;
    root.frees = allocator.frees != 0 ? allocator.frees : root.frees;
    root.heap = allocator.heap;
    root.internal = allocator.internal;
    if (allocator.name == "new") by_name_[aligned_new] = root;
  }
  by_name_[aligned_new].alignment = 2;
  // Contracts seldom list the free that goes with an allocator, and without it every block would seem to
  // leak.
  for (const contract::Allocator& allocator : listed) {
    static const std::regex verb("(m|c|z|re)?alloc");
    const std::string sibling = std::regex_replace(allocator.name, verb, "free");
    by_name_.try_emplace(sibling, RootAllocator{.name = sibling, .frees = any_argument});
  }
}

std::vector<std::string> RootAllocators::names() const {
  std::vector<std::string> list;
  for (const auto& [key, root] : by_name_) {
    if (root.allocates() && key == root.name) list.push_back(key);
  }
  return list;
}

const RootAllocator* RootAllocators::named(std::string_view name,
                                           std::optional<std::size_t> arguments) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return nullptr;
  const RootAllocator& root = found->second;
  return root.arguments == 0 || !arguments || static_cast<std::size_t>(root.arguments) == arguments ? &root
                                                                                                    : nullptr;
}

const RootAllocator* RootAllocators::of_function(const Symbol& function, std::size_t arguments) const {
  const std::string_view name = function.name;
  const std::size_t keyword = std::min(name.rfind("operator new"), name.rfind("operator delete"));
  if (keyword == std::string_view::npos) {
    const RootAllocator* root = named(name, arguments);
    return root != nullptr ? root : named(function.link_name, arguments);
  }
  // A class's own operator, or one with a placement, is a function like any other if its code can be read.
  const std::string_view link_name = function.link_name;
  const bool is_aligned = link_name.find("St11align_val_t") != std::string_view::npos;
  const bool is_standard = keyword == 0 && (link_name.size() <= std::string_view("_ZdlPvj").size() ||
                                            is_aligned || link_name.ends_with("nothrow_t"));
  const bool is_placement =
      keyword == 0 &&
      (link_name.substr(std::min<std::size_t>(5, link_name.size())) == "Pv" || link_name.ends_with("PvS_"));
  if (const RootAllocator* listed = keyword > 0 ? named(name, arguments) : nullptr) return listed;
  if (is_placement || (!is_standard && function.is_defined())) return nullptr;
  if (name.substr(keyword).starts_with("operator delete")) return named("operator delete", arguments);
  return named(is_aligned ? aligned_new : "new", arguments);
}

bool is_allocation_free(const Symbol& function) {
  static const std::vector<std::string> patterns = [] {
    std::vector<std::string> words;
    std::istringstream text{std::string(contract::allocation_free_functions())};
    for (std::string word; text >> word;) {
      if (word.starts_with('#')) {
        std::getline(text, word);
      } else {
        words.push_back(word);
      }
    }
    return words;
  }();
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return pattern.front() == function.name.front() && contract::name_matches(pattern, function.name);
  });
}

}  // namespace memcontract::code
