// The functions that take memory from a heap themselves, and those that give it back. Their own code, if the
// build has it, is not followed from a caller: what a block costs inside them is the heap model's business.
#pragma once

#include <map>
#include <string>

#include "checker/code/program.hpp"
#include "contract/contract.hpp"

namespace memcontract::code {

/// Arguments count from 1, and 0 means that there is no such argument.
struct RootAllocator {
  std::string name;
  /// How many a built-in one takes, which tells it from a project's own function of that name.
  int arguments = 0;
  int size = 0;
  int count = 0;      ///< it multiplies the size
  int string = 0;     ///< it is copied
  int longest = 0;    ///< it limits the length of that copy
  int alignment = 0;  ///< a large one can cost nearly as many bytes again
  int frees = 0;      ///< the block that is given back; with a size, the one that is replaced
  int output = 0;     ///< where the block's address is written, if it is not returned
  bool zeroes = false;

  std::optional<contract::HeapModel> heap;  ///< unset: the target's
  bool internal = false;                    ///< no app pays for it

  [[nodiscard]] bool allocates() const { return size != 0 || string != 0; }
};

/// The alignment that any block has at no further cost.
constexpr int natural_alignment(int pointer_bits) {
  return pointer_bits / 4;
}

/// For a function that is only known to free one of its arguments.
constexpr int any_argument = -1;

/// The contract's allocators and the built-in ones.
class RootAllocators {
 public:
  explicit RootAllocators(const std::vector<contract::Allocator>& listed);

  /// Of those that allocate, sorted.
  [[nodiscard]] std::vector<std::string> names() const;
  /// The one that a function or a pointer of this name is, when called with so many arguments; or null.
  [[nodiscard]] const RootAllocator* named(std::string_view name, std::optional<std::size_t> arguments) const;
  [[nodiscard]] const RootAllocator* of_function(const Symbol& function, std::size_t arguments) const;

 private:
  std::map<std::string, RootAllocator, std::less<>> by_name_;
};

/// Whether a function without source is known to leave the heap alone.
bool is_allocation_free(const Symbol& function);

}  // namespace memcontract::code
