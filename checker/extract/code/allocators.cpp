#include "checker/extract/code/allocators.hpp"

#include <algorithm>

namespace memcontract {
namespace {

std::vector<RootAllocator> built_in_allocators() {
  // clang-format off
  return {
      // C and C++
      {"malloc", 1, 0, 1}, {"calloc", 2, 1, 2}, {"realloc", 2, 0, 2}, {"reallocf", 2, 0, 2}, {"reallocarray", 3, 2, 3},
      {"aligned_alloc", 2, 0, 2}, {"memalign", 2, 0, 2}, {"posix_memalign", 3, 0, 3}, {"strdup", 0, 0, 1},
      {"strndup", 0, 0, 2}, {"_malloc_r", 2, 0, 2}, {"_calloc_r", 3, 2, 3}, {"_realloc_r", 3, 0, 3},
      {"__builtin_malloc", 1, 0, 1}, {"__builtin_calloc", 2, 1, 2}, {"__builtin_realloc", 2, 0, 2},
      {"new", 1}, {"operator new", 1}, {"operator new[]", 1}, {"__builtin_operator_new", 1},
      // JerryScript
      {"jmem_heap_alloc_block", 1, 0, 1}, {"jmem_heap_alloc_block_null_on_error", 1, 0, 1},
      {"jmem_heap_alloc_block_internal", 1, 0, 1}, {"jmem_heap_realloc_block", 3, 0, 3}, {"jmem_pools_alloc", 1, 0, 1},
      {"jerry_heap_alloc", 1, 0, 1},
      // Duktape, which also calls the user's allocator through two members and one parameter
      {"duk_heap_mem_alloc", 2, 0, 2}, {"duk_heap_mem_alloc_zeroed", 2, 0, 2}, {"duk_heap_mem_alloc_checked", 2, 0, 2},
      {"duk_heap_mem_alloc_checked_zeroed", 2, 0, 2}, {"duk_heap_mem_realloc", 3, 0, 3},
      {"duk_heap_mem_realloc_indirect", 4, 0, 4}, {"duk_alloc", 2, 0, 2}, {"duk_alloc_raw", 2, 0, 2},
      {"duk_realloc", 3, 0, 3}, {"duk_realloc_raw", 3, 0, 3}, {"duk_heap.alloc_func", 2, 0, 2},
      {"duk_heap.realloc_func", 3, 0, 3}, {"duk_heap_alloc.alloc_func", 2, 0, 2},
      // QuickJS; MuJS has js_malloc and js_realloc with the same arguments
      {"js_malloc", 2, 0, 2}, {"js_mallocz", 2, 0, 2}, {"js_calloc", 3, 2, 3}, {"js_realloc", 3, 0, 3},
      {"js_realloc2", 3, 0, 4}, {"js_malloc_rt", 2, 0, 2}, {"js_mallocz_rt", 2, 0, 2}, {"js_calloc_rt", 3, 2, 3},
      {"js_realloc_rt", 3, 0, 3}, {"JSMallocFunctions.js_malloc", 2, 0, 2}, {"js_State.alloc", 3, 0, 3},
      {"js_newstate.alloc", 3, 0, 3}, {"js_regcompx.alloc", 3, 0, 3},
      // FreeRTOS and ESP-IDF
      {"pvPortMalloc", 1, 0, 1}, {"pvPortCalloc", 2, 1, 2}, {"heap_caps_malloc", 1, 0, 2},
      {"heap_caps_calloc", 2, 1, 3}, {"heap_caps_realloc", 2, 0, 3},
      // Zephyr
      {"k_malloc", 1, 0, 1}, {"k_calloc", 2, 1, 2}, {"k_realloc", 2, 0, 2}, {"k_aligned_alloc", 2, 0, 2},
      {"k_heap_alloc", 2, 0, 3}, {"k_heap_calloc", 3, 2, 4}, {"k_heap_realloc", 3, 0, 4},
      {"k_heap_aligned_alloc", 3, 0, 4}, {"sys_heap_alloc", 2, 0, 2}, {"sys_heap_aligned_alloc", 3, 0, 3},
      {"sys_heap_realloc", 3, 0, 3}};
  // clang-format on
}

}  // namespace

RootAllocators::RootAllocators(const std::vector<Allocator>& listed) {
  for (RootAllocator& root : built_in_allocators()) by_name_[digest_of(root.name)] = root;
  for (const Allocator& allocator : listed)
    by_name_[digest_of(allocator.name)] = {allocator.name, allocator.size, allocator.count};
}

std::vector<std::string> RootAllocators::names() const {
  std::vector<std::string> list;
  list.reserve(by_name_.size());
  for (const auto& [digest, root] : by_name_) list.push_back(root.name);
  std::ranges::sort(list);
  return list;
}

const RootAllocator* RootAllocators::named(std::string_view name) const {
  const auto found = by_name_.find(digest_of(name));
  return found == by_name_.end() ? nullptr : &found->second;
}

std::map<CodeRef, const RootAllocator*> RootAllocators::calls_in(const Program& program) const {
  std::map<CodeRef, const RootAllocator*> calls;
  const auto add = [&](CodeRef ref, const RootAllocator* root) {
    if (root != nullptr &&
        (root->arguments == 0 || program.call(ref).argument_count == static_cast<Index>(root->arguments)))
      calls.emplace(ref, root);
  };
  for (Index u = 0; u < program.size(); ++u) {
    const UnitCode& code = program.unit(u);
    for (Index i = 0; i < code.calls.size(); ++i) {
      const CallSite& call = code.calls[i];
      std::string_view name = code.name(call.name);
      if (name.starts_with("std::")) name.remove_prefix(5);
      add({u, i}, named(name));
      if (call.indirect) add({u, i}, named(code.name(call.symbol)));
    }
  }
  for (const std::string& name : names()) {
    for (const CodeRef ref : program.indirect_calls_of(name)) add(ref, named(name));
  }
  return calls;
}

}  // namespace memcontract
