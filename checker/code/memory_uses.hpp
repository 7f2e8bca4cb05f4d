// Who writes what: the stores to each named place, and the variables that nothing ever changes.
//
// Memory is told apart by field, not by object, so all `timer.period` are one place. That is too coarse to
// prove a value, and is used only to find what may feed a size or a call.
#pragma once

#include <optional>

#include "checker/code/program.hpp"

namespace memcontract::code {

/// An address as a base and a distance from it.
struct BasedAddress {
  support::Index base = 0;              ///< an instruction that is no addition
  std::optional<std::uint64_t> offset;  ///< unset if it is not constant
};

BasedAddress based_address(const Symbol& symbol, support::Index address);

class MemoryUses {
 public:
  explicit MemoryUses(const Program& program);

  /// One number for all places of one name.
  [[nodiscard]] support::Index group_of(support::Index place) const { return groups_[place]; }
  /// The stores to a place, and the values that variables start with there.
  [[nodiscard]] const std::vector<CodeRef>& stored_in(support::Index place) const {
    return stored_[groups_[place]];
  }
  /// Whether a variable always has its initial value.
  [[nodiscard]] bool is_fixed(support::Index variable) const;
  /// Whether only code outside the build can give a variable a value: it is visible, zero, and never written.
  [[nodiscard]] bool is_set_outside(support::Index variable) const;
  /// Whether a function's address is used for anything but a call.
  [[nodiscard]] bool is_address_taken(support::Index function) const { return escapes_[function]; }
  /// Whether the code of just one function names a variable.
  [[nodiscard]] bool has_one_user(support::Index variable) const { return users_[variable] == 1; }

 private:
  void add_uses(support::Index index);

  const Program& program_;
  std::vector<support::Index> groups_;
  std::vector<std::vector<CodeRef>> stored_;
  std::vector<bool> escapes_;
  std::vector<int> users_;
};

}  // namespace memcontract::code
