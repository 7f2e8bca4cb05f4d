// What is left of two versions of a function once all that they both do has cancelled out.
#pragma once

#include "checker/code/flow.hpp"
#include "checker/compare/builds.hpp"
#include "checker/compare/solver.hpp"

namespace memcontract::compare {

using Events = std::vector<code::Event>;

class FlowDifference {
 public:
  /// Throws code::LimitReached if more than so many events are left.
  FlowDifference(const Builds& both, code::Unknowns& table, Both<code::Flow> read, std::size_t most_events);

  /// Whether some input meets a condition. With no answer from the solver, it may.
  bool is_possible(code::Condition when, Term goal = nullptr);
  /// What a take or a release is worth, once.
  Term cost(const code::Event& event);
  /// The same in all its rounds, where it happens; otherwise 0.
  Term total(const code::Event& event, code::Condition when);
  /// Whether this build may keep more of some pool when the function ends.
  bool may_keep_more();
  /// A moment at which this build may hold more blocks than the release did; or null.
  const code::Event* higher_peak();
  [[nodiscard]] bool is_empty() const { return unmatched.then.empty() && unmatched.now.empty(); }
  /// Whether it makes the same requests on the same paths, and only their sizes differ.
  [[nodiscard]] bool is_of_sizes() const { return is_of_sizes_; }
  bool has_other_result();
  /// How many events of a side do what this one does.
  [[nodiscard]] std::ptrdiff_t count_like(Side side, const code::Event& event) const;

  const Builds& builds;
  code::Unknowns& unknowns;
  Both<code::Flow> flows;
  /// Each on the paths on which the other version has nothing like it.
  Both<Events> unmatched;
  /// The same, without what is taken and released again.
  Both<Events> lasting;
  Budget budget;
  Solver solver;

 private:
  void add_implied_takes();
  void count_scratch_once(Events& events);
  void cancel_alike(Both<Events>& events, const std::function<support::Digest(const code::Event&)>& key_of);
  void cancel_smaller();
  bool is_no_larger(const code::Event& was, const code::Event& now);
  TermList live_after_each(const std::vector<const code::Event*>& events, code::Condition when);

  code::Terms& terms_;
  code::Conditions& conditions_;
  std::map<std::pair<code::Condition, Term>, bool> possible_;
  bool is_of_sizes_ = false;
};

inline bool is_take(const code::Event& event) {
  return event.kind == code::Event::Kind::take;
}
inline bool is_release(const code::Event& event) {
  return event.kind == code::Event::Kind::release;
}
inline bool is_call(const code::Event& event) {
  return event.kind == code::Event::Kind::call;
}
/// A take of this build's, or a release that only the release made.
inline bool costs(Side side, const code::Event& event) {
  return side == Side::now ? is_take(event) : is_release(event);
}
inline bool saves(Side side, const code::Event& event) {
  return costs(other(side), event);
}
bool may_keep(const code::Event& call);
bool may_release(const code::Event& call);

}  // namespace memcontract::compare
