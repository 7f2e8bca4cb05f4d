// A request can grow while its own code stays the same: it reads its size from a field or a variable, and
// what is stored there changed; or it gets it from a function that changed and is too intricate to look into.
#pragma once

#include "checker/compare/size_comparison.hpp"

namespace memcontract::compare {

class StoredSizes {
 public:
  /// `other_results` are this build's functions that may give another result than they did.
  StoredSizes(const Builds& builds, CommonTerms& common, SizeComparison& sizes,
              std::set<support::Index> other_results)
      : builds_(builds), common_(common), sizes_(sizes), other_results_(std::move(other_results)) {}

  /// For two sites whose sizes are alike: how they compare once what feeds them is looked at.
  struct Result {
    Verdict verdict = Same();
    support::Index changed =
        support::no_index;  ///< this build's function that is the reason, unless it is proved
  };
  Result compare(const code::Site& was, const code::Site& now);

 private:
  struct Stored {
    code::CodeRef origin;
    Term own = nullptr;  ///< in its build's terms
    Term common = nullptr;
  };

  std::vector<Stored> stored_in(Side side, Term load);
  [[nodiscard]] bool may_be_fed_otherwise(Term load) const;
  Result compare_load(const Both<Term>& load, const code::Site& was, const code::Site& now);
  bool is_no_larger(const Stored& now, const std::vector<Stored>& released);

  const Builds& builds_;
  CommonTerms& common_;
  SizeComparison& sizes_;
  std::set<support::Index> other_results_;
};

}  // namespace memcontract::compare
