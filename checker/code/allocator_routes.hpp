// Where an allocator really takes its blocks. `new` calls malloc(), a firmware's own malloc() may call its
// RTOS, and FreeRTOS's heap_3 calls malloc().
#pragma once

#include "checker/code/analysis.hpp"

namespace memcontract::code {

/// The `from` of the C library's allocators.
inline constexpr std::string_view c_library_heap = "libc";

class AllocatorRoutes {
 public:
  /// An allocator that another one passes its requests to.
  struct Next {
    const RootAllocator* root = nullptr;
    std::optional<Bytes> added;  ///< to each request; unset if that is no constant
  };

  /// `linked` is by symbol.
  AllocatorRoutes(Analysis& analysis, const std::vector<bool>& linked);

  /// The allocators of the linked sites, and those that they lead to, by name.
  [[nodiscard]] const std::map<std::string, const RootAllocator*>& in_use() const { return in_use_; }
  /// The function with its source; no_index if the program has none.
  [[nodiscard]] support::Index code_of(const RootAllocator& root) const;
  /// Null if it passes them to none, or to allocators of several heaps.
  [[nodiscard]] const Next* next(const RootAllocator& root) const;
  /// Itself, and each that next() leads to.
  [[nodiscard]] std::vector<const RootAllocator*> route_of(const RootAllocator& root) const;
  [[nodiscard]] const RootAllocator& source_of(const RootAllocator& root) const {
    return *route_of(root).back();
  }
  [[nodiscard]] bool is_of_c_library(const RootAllocator& root) const;

 private:
  std::optional<Next> find_next(const RootAllocator& root, Analysis& analysis) const;

  std::map<std::string, support::Index> definitions_;
  std::map<std::string, const RootAllocator*> in_use_;
  std::map<std::string, Next> next_;
};

}  // namespace memcontract::code
