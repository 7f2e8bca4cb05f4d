// Two versions of a function, with what both the errors and the doubts about them need to know.
#pragma once

#include <set>

#include "checker/compare/flow_difference.hpp"

namespace memcontract::compare {

/// What other functions now take less of or release more of, by its holder. It may have moved there.
struct Savings {
  std::set<support::Digest> holders;
  std::set<support::Digest> no_longer_filled;  ///< fields that no block is stored in any more

  /// `function` is this build's.
  void add(const FlowDifference& difference, support::Index function);
};

/// The calls whose results this build stores in a field.
std::vector<code::CodeRef> calls_stored_in(const Builds& builds, support::Digest holder);

class FlowPair {
 public:
  FlowPair(FlowDifference& difference, Both<support::Index> functions, const Savings& savings);

 protected:
  /// Whether its side has more of its kind than the other.
  [[nodiscard]] bool is_one_more(Side side, const code::Event& event) const;
  /// An engine's function that gives another value than before, which its caller releases as it does any.
  [[nodiscard]] bool is_new_result(const code::Event& take) const;
  /// Whether this build makes the event only behind a test that the release did not make.
  [[nodiscard]] bool is_behind_new_test(const code::Event& event) const;
  /// The error of a new check, which no app that worked gets.
  [[nodiscard]] bool is_new_error(const code::Event& event) const {
    return event.reports_error && is_behind_new_test(event);
  }
  [[nodiscard]] bool may_have_moved(const code::Event& event) const;
  /// For an event of the release, the line that now stands where it did.
  [[nodiscard]] CodePlace place(Side side, const code::Event& event) const;
  static std::string lost_release_text(const code::Event& event);

  FlowDifference& difference_;
  const Builds& builds_;
  const Both<code::Flow>& flows_;
  Terms& terms_;
  code::Conditions& conditions_;
  Both<support::Index> functions_;
  const Savings& savings_;
};

}  // namespace memcontract::compare
