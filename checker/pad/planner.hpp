// Makes a plan for `memcontract pad` and `init --headroom`: it chooses budgets, verifies them on a copy of
// the sources, and chooses again without what failed or cost more than was reckoned.
//
// It always starts from the sources with its own padding switched off, so a second run gives the same plan.
#pragma once

#include "checker/model/padding_plan.hpp"
#include "checker/pad/writing.hpp"

namespace memcontract::pad {

struct PlanRequest {
  std::optional<double> allow;  ///< percent
  std::optional<int> headroom;
  std::vector<std::string> names;  ///< of types, or patterns; empty: all
  std::vector<std::filesystem::path> traces;
};

struct Planned {
  model::PaddingPlan plan;
  std::vector<extract::Declaration> declarations;  ///< by the plan's types
  int pointer_size = 0;
};

/// `25%` or `25`. Throws InputError.
int read_headroom(const std::string& text);
double read_allowance(const std::string& text);

/// The build as a plan needs it, whatever the age of its linked program.
model::Snapshot measure_for_plan(const contract::Contract& contract, const contract::Target& target);

/// `today` has no problems. Throws InputError.
Planned plan_padding(const contract::Contract& contract, const ContractText& text,
                     const contract::Target& target, const model::Snapshot& today,
                     const PlanRequest& request);

/// The files that differ once the plan is written.
FileChanges changes_for(const contract::Contract& contract, const ContractText& text, const Planned& planned);

}  // namespace memcontract::pad
