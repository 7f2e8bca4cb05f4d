// Constants that name something, and measure nothing: `__LINE__`, and the enumerators that code tells cases
// apart by. They move whenever a line or a case is added before them.
#pragma once

#include <map>
#include <set>

#include "checker/compare/builds.hpp"

namespace memcontract::compare {

class Labels {
 public:
  explicit Labels(const Builds& builds);

  [[nodiscard]] bool may_have_moved(Both<support::Index> functions) const;
  /// A number for the constant that is the same in both builds if it is the same label.
  [[nodiscard]] std::uint64_t relabel(Side side, const code::Symbol& function, const code::Instruction& user,
                                      const code::Instruction& constant) const;

 private:
  const Builds& builds_;
  /// By name, the release's number for each case that was renumbered; for a new one, a number of its own.
  std::map<std::string_view, std::int64_t> released_;
  bool has_renumbered_ = false;
};

/// Whether two versions of a function are the same code but for the lines, and the texts beside them, that it
/// passes to calls.
bool differs_only_in_lines(const Builds& builds, Both<support::Index> functions);

}  // namespace memcontract::compare
