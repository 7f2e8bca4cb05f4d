// Which function, variable and field of a release is which in this build, and which of them changed.
//
// Names come first. What is left is matched by its code, by its place in code that did not change, or by its
// likeness, so that a rename or a move changes nothing, and hides no edit. Lines and the names of fields play
// no part in whether something changed.
#pragma once

#include <functional>

#include "checker/code/program.hpp"
#include "checker/compare/verdict.hpp"

namespace memcontract::compare {

class Matching {
 public:
  Matching(const code::Program& then, const code::Program& now);

  /// The symbol on the other side, or no_index.
  [[nodiscard]] support::Index counterpart(Side side, support::Index symbol) const {
    return symbols_[side][symbol];
  }
  /// The place on the other side, or no_index if no code there touches it.
  [[nodiscard]] support::Index place_counterpart(Side side, support::Index place) const {
    return places_[side][place];
  }
  /// Whether its code or its initial value differs, it has no counterpart, or it refers to a variable that
  /// changed.
  [[nodiscard]] bool is_changed(Side side, support::Index symbol) const { return changed_[side][symbol]; }
  [[nodiscard]] bool has_changes() const { return has_changes_; }

  /// A number that a symbol shares with its counterpart and with nothing else.
  [[nodiscard]] std::uint64_t identity(Side side, support::Index symbol) const;
  /// The same for all places of one name.
  [[nodiscard]] support::Digest place_identity(Side side, support::Index place) const;

 private:
  void pair(support::Index then, support::Index now);
  void match_by_position();
  void match_places();
  [[nodiscard]] bool is_same(support::Index then, support::Index now) const;
  void find_changes();

  Both<const code::Program*> programs_;
  Both<std::vector<support::Digest>> shapes_;
  Both<std::vector<std::vector<support::Index>>> references_;  ///< the symbols that each one names, in order
  Both<std::vector<support::Index>> symbols_;
  Both<std::vector<support::Index>> places_;
  Both<std::vector<bool>> changed_;
  bool has_changes_ = false;
};

}  // namespace memcontract::compare
