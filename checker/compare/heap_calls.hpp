// Where an API cannot be run through, the next best thing: has a changed function added or altered a call
// that can allocate, dropped one that frees, or changed what it asks of code without source?
//
// That is no proof, and is never an error. It is the test that separates the few edits of an interpreter that
// may cost heap from the many that only reach an allocator. A helper that only one build has counts as part
// of its callers, so that moving code changes nothing.
//
// In an interpreter nearly every edit touches a condition of some call that can allocate. There, conditions
// and flags are left aside, and a call is new only if one path through the function can make more of its
// kind.
#pragma once

#include "checker/compare/changes.hpp"
#include "checker/compare/size_comparison.hpp"

namespace memcontract::compare {

struct CallChange {
  code::CodeRef place;  ///< in this build
  std::string change;
  std::string unknown;  ///< the function without source, if that is what it is about
};

class HeapCalls {
 public:
  /// `held_requests` are this build's calls of root allocators that take the place of a site of the release.
  HeapCalls(const Builds& builds, CommonTerms& common, SizeComparison& sizes,
            const std::set<code::CodeRef>& held_requests)
      : builds_(builds), common_(common), sizes_(sizes), held_requests_(held_requests) {}

  /// The changes in one of this build's functions that has a counterpart.
  std::vector<CallChange> changes_in(support::Index function);

 private:
  struct HeapCall {
    code::CodeRef place;
    support::Index block = 0;  ///< of the outermost function
    std::string name;
    support::Digest callee = 0;
    code::Effects effects;
    bool is_unknown = false;  ///< the callee itself has no source
    TermList arguments;       ///< those that decide what it takes, apart from sizes
    TermList loops;           ///< the limit of each loop around it; null where there is none
    TermList guards;
  };
  /// What a helper's calls inherit from the call of the helper.
  struct Caller {
    support::Index function = 0;  ///< the outermost
    std::optional<code::Rewriter> bind;
    TermList loops;
    TermList guards;
    int depth = 0;
    support::Index block = 0;
  };

  void collect(Side side, support::Index function, Caller& caller, std::vector<HeapCall>& calls);
  bool decides_heap_use(Side side, support::Index function, std::size_t parameter, int depth);
  [[nodiscard]] Bytes most_on_a_path(Side side, support::Index function, const std::vector<HeapCall>& calls,
                                     support::Digest callee) const;
  std::string difference(const HeapCall& was, const HeapCall& now);

  const Builds& builds_;
  CommonTerms& common_;
  SizeComparison& sizes_;
  const std::set<code::CodeRef>& held_requests_;
  bool is_in_interpreter_ = false;
  std::map<std::tuple<Side, support::Index, std::size_t>, bool> deciding_;
};

}  // namespace memcontract::compare
