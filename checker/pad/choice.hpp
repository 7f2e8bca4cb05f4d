// Sorts a build's types into those whose budgets are given, those for which the planner may choose one, and
// those that are left alone.
#pragma once

#include "checker/model/baseline.hpp"
#include "checker/pad/candidates.hpp"
#include "checker/pad/planner.hpp"

namespace memcontract::pad {

struct Choice {
  std::map<const Type*, Candidate> candidates;  ///< the kept and the open
  Sizing kept;
  std::map<const Type*, std::string> why_kept;
  std::set<const Type*> released;  ///< kept at the budget of the newest release
  std::vector<const Type*> open;
  std::set<const Type*> rejected;
  std::map<const Type*, std::string> left_alone;
  bool is_only_upkeep = false;  ///< nothing was asked for, and there are budgets to apply

  void reject(const Type& type, std::string reason);
};

/// `padded` is today's target, and `newest` may be null. Throws InputError for a name that is no type.
Choice choose_types(const Sizes& sizes, const Candidates& candidates, const contract::Target& padded,
                    const model::Baseline* newest, const PlanRequest& request);

}  // namespace memcontract::pad
