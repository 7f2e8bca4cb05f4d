// Verifies a plan: the firmware compiles, no field moves, and scripts give the same results. Where one of
// these fails, it finds a type that is to blame by halving the plan.
#pragma once

#include "checker/pad/apps.hpp"
#include "checker/pad/trial.hpp"

namespace memcontract::pad {

struct Blame {
  const Type* type = nullptr;
  std::string reason;
};

class Verifier {
 public:
  using CandidateOf = std::map<const Type*, Candidate>;

  /// It points into its arguments.
  Verifier(const contract::Contract& contract, const Sizes& sizes, const CandidateOf& candidates,
           Trial& trial, const Apps& apps);

  /// Unset if the plan is sound; `runs` are then those of the padded build. Throws InputError if a fault is
  /// there without any of the plan.
  std::optional<Blame> verify(const Sizing& plan);

  /// For those of its types that have no macros yet.
  [[nodiscard]] std::vector<Wrap> wraps_of(const Sizing& plan) const;
  [[nodiscard]] std::size_t scripts_compared() const;

  std::vector<AppRun> runs;  ///< by app

 private:
  using Test = std::function<std::string(const Sizing&)>;

  /// `wrapped` are the types that get the macros, and `padded` those in which they are on.
  void apply(const Sizing& wrapped, const Sizing& padded);
  Blame blame(const Sizing& plan, std::string fault, const Test& test) const;
  [[nodiscard]] std::vector<std::size_t> that_differ(const std::vector<std::size_t>& numbers,
                                                     const std::vector<AppRun>& results) const;
  [[nodiscard]] std::string difference(std::size_t number, const AppRun& run) const;
  std::optional<Blame> verify_scripts(const Sizing& plan, const model::Snapshot& padded);

  const contract::Contract& contract_;
  const Sizes& sizes_;
  const CandidateOf& candidates_;
  Trial& trial_;
  const Apps& apps_;
  std::set<std::size_t> incomparable_;  ///< scripts that tell their own addresses or the engine's lines
};

}  // namespace memcontract::pad
