#pragma once

#include <map>

#include "checker/extract/code/program.hpp"
#include "contract/contract.hpp"

namespace memcontract {

/// A function that takes memory from a heap itself. Arguments count from 1.
struct RootAllocator {
  std::string name;
  int size = 1;  ///< 0: it copies a string
  int count = 0;
  int arguments =
      0;  ///< how many a built-in one takes, which tells it from a project's function of that name
};

/// The contract's allocators and the built-in ones.
class RootAllocators {
 public:
  explicit RootAllocators(const std::vector<Allocator>& listed);

  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] const RootAllocator* named(std::string_view name) const;
  /// Every call of one, direct or through a pointer that one was stored in.
  [[nodiscard]] std::map<CodeRef, const RootAllocator*> calls_in(const Program& program) const;

 private:
  std::unordered_map<Digest, RootAllocator> by_name_;
};

}  // namespace memcontract
