// Lists all that a function does beyond its former self, in words that do not depend on how it is written. A
// verdict tells only of the first. A waiver has to hold them all, or it would hide the next.
#pragma once

#include "checker/compare/flow_doubts.hpp"

namespace memcontract::compare {

class FlowEffects : FlowPair {
 public:
  /// What only the judge of the two flows can say of an event that costs.
  struct Judge {
    std::function<bool(Side, const code::Event&)> is_sure;
    std::function<const code::Event*(const code::Event&)> take_of;  ///< this build's, of a lost release
  };

  FlowEffects(FlowDifference& difference, Both<support::Index> functions, const Savings& savings, Judge judge)
      : FlowPair(difference, functions, savings),
        doubts_(difference, functions, savings),
        judge_(std::move(judge)) {}

  std::vector<Effect> list();

 private:
  [[nodiscard]] bool is_lost(const code::Event& take) const;
  [[nodiscard]] bool is_resized(Side side, const code::Event& take) const;
  [[nodiscard]] std::string callee_name(Side side, const code::Event& call) const;
  Term amount_of(const code::Event& event);
  Bytes typical(const code::Event& event);
  Bytes peak_of(Side side);
  std::string when_text(code::Condition when);
  void add(Side side, const code::Event& event, std::string label, const std::string& amount, bool is_sure);
  void add_take(const code::Event& take, std::string_view verb);
  void add_lost_release(const code::Event& release);
  void add_doubt(Side side, const code::Event& event);

  FlowDoubts doubts_;
  Judge judge_;
  std::vector<Effect> effects_;
  std::vector<const code::Event*> matched_;  ///< the release's takes that pay for one of this build's
};

/// Line numbers say nothing of what a formula is.
std::string without_lines(const std::string& text);

/// A formula as a waiver holds it, without line numbers. Where its text leaves something out, it names the
/// code of its function, so that it is not taken for the same once that changes.
std::string exact_text(const std::string& text, const code::Symbol& function);

}  // namespace memcontract::compare
