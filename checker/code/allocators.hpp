// The functions that take memory from a heap themselves, and those that give it back. Their own code, if the
// build has it, is not followed from a caller: what a block costs inside them is the heap model's business.
#pragma once

#include <map>
#include <string>

#include "checker/code/program.hpp"
#include "contract/contract.hpp"

namespace memcontract::code {

using RootAllocator = contract::Allocator;

/// The alignment that any block has at no further cost.
constexpr int natural_alignment(int pointer_bits) {
  return pointer_bits / 4;
}

/// For a function that is only known to free one of its arguments.
constexpr int any_argument = -1;

/// The allocators in force, by name and number of arguments.
class RootAllocators {
 public:
  /// Takes what contract::known_allocators() gives.
  explicit RootAllocators(const std::vector<contract::Allocator>& known);

  /// Of those that allocate, sorted.
  [[nodiscard]] std::vector<std::string> names() const;
  /// The one that a function or a pointer of this name is, when called with so many arguments; or null.
  [[nodiscard]] const RootAllocator* named(std::string_view name, std::optional<std::size_t> arguments) const;
  [[nodiscard]] const RootAllocator* of_function(const Symbol& function, std::size_t arguments) const;
  /// The same for one that takes, retains or releases a cell of a pool. It is no root: runs follow its code,
  /// and it makes no site.
  [[nodiscard]] const RootAllocator* cell_operation(const Symbol& function, std::size_t arguments) const;

 private:
  void add(RootAllocator root);

  std::map<std::string, std::vector<RootAllocator>, std::less<>> by_name_;
  std::multimap<std::string, RootAllocator, std::less<>> of_cells_;
};

/// Whether a function without source is known to leave the heap alone.
bool is_allocation_free(const Symbol& function);

}  // namespace memcontract::code
