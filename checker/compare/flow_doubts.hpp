// Says why a difference between two versions of a function may cost more, and whether that is worth a
// warning.
#pragma once

#include "checker/compare/flow_pair.hpp"

namespace memcontract::compare {

/// Each answer is unset if the event cannot cost more.
class FlowDoubts : FlowPair {
 public:
  using FlowPair::FlowPair;

  /// A take or a lost release with which the function may keep more.
  std::optional<Unknown> about_cost(Side side, const code::Event& event);
  /// Any event that the other version has nothing like.
  std::optional<Unknown> about(Side side, const code::Event& event);
  /// A call that can allocate, and has other constants than before though none is known to steer it.
  std::optional<Unknown> about_other_numbers();

 private:
  /// Weighs a doubt about a take or a call of this build's.
  Unknown weighed(Unknown doubt, const code::Event& event);
  std::optional<Unknown> about_callback(Side side, const code::Event& store);
  std::optional<Unknown> about_store(Side side, const code::Event& event);
  Unknown about_call(const code::Event& call);
  std::optional<Unknown> about_lost_call(const code::Event& call);
  std::string_view difference_from_its_like(Side side, const code::Event& event);
  [[nodiscard]] bool passes_other_constant(const code::Event& call) const;
  bool asks_for_less(const code::Event& call);
};

}  // namespace memcontract::compare
