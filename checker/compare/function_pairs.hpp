// Compares one function with its former self.
//
// At first, callees that both builds have are events. If a difference is left, the callees that it is made of
// are looked into, so that a wrapper and what it wraps come out alike.
#pragma once

#include "checker/code/summaries.hpp"
#include "checker/compare/flow_verdict.hpp"
#include "checker/compare/labels.hpp"

namespace memcontract::compare {

struct FunctionVerdict {
  Verdict verdict;
  bool is_of_sizes = false;  ///< it makes the same requests with other sizes, which is what sites judge
  bool is_of_state = false;  ///< the doubt is about what it leaves for other calls, or about a failed request
  bool has_other_result = false;
  bool touches_heap = false;
  bool reads_new_state = false;
  bool is_relabelled = false;  ///< its lines or enumerators have other numbers
  bool is_past_limit = false;
  /// This build's takes that the release had no equal of. A proof has weighed their bytes.
  std::set<code::CodeRef> weighed;
  Savings savings;
};

class FunctionPairs {
 public:
  FunctionPairs(const Builds& builds, const std::vector<std::string>& heap_symbols);

  /// This build's functions that count as part of their callers.
  using Followed = std::set<support::Index>;
  FunctionVerdict compare(Both<support::Index> functions, const Followed& followed, const Savings& savings,
                          TypeSizes sizes = TypeSizes::without_growth);

  [[nodiscard]] const code::Steering& steering() const { return steering_; }
  [[nodiscard]] const code::LiveCalls& live() const { return live_.now; }
  [[nodiscard]] bool has_same_parameters(support::Index function) const;
  /// Of one of the release's functions.
  bool may_have_freed(support::Index function);

 private:
  /// One build, with the sizes that its types are given.
  struct View {
    View(const Builds& builds, Side side, code::LiveCalls& live, TypeSizes sizes);

    code::Identities identities;
    code::Summaries summaries;
  };

  struct Attempt {
    Both<support::Index> functions;
    Followed followed;
    std::set<support::Digest> looked_into;  ///< by identity
    TypeSizes sizes = TypeSizes::without_growth;
    bool relabels = false;
    bool is_first_call = false;
    bool is_without_new_features = false;
    bool requests_can_fail = false;
  };

  [[nodiscard]] bool is_set_only_by_new_functions(support::Index place) const;
  /// Tries a doubt again, with what the release's apps find in new variables and fields.
  void consider_new_state(const Attempt& attempt, const Savings& savings, FunctionVerdict& found);
  View& view(Side side, TypeSizes sizes);
  code::Callee callee(const Attempt& attempt, Side side, support::Index function);
  code::Flow read(const Attempt& attempt, Side side, code::Unknowns& unknowns);
  /// Also notes in the attempt which callees to look into next.
  FunctionVerdict try_once(Attempt& attempt, const Savings& savings);
  FunctionVerdict refine(Attempt attempt, const Savings& savings);
  FunctionVerdict look_closer(Attempt& attempt, const Savings& savings, FunctionVerdict best);
  FunctionVerdict with_best_labels(const Attempt& attempt, const Savings& savings);

  const Builds& builds_;
  Both<code::LiveCalls> live_;
  code::Steering steering_;
  std::unordered_map<support::Digest, code::Steers> steering_places_;
  std::set<support::Index> feature_fields_;  ///< new ones, which only new functions set
  Labels labels_;
  std::map<std::pair<Side, TypeSizes>, View> views_;
};

}  // namespace memcontract::compare
