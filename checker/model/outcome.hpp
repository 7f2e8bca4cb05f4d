// What became of a type, site, API, heap or app between a release and this build. Each has exactly one
// outcome.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace memcontract::model {

/// In rising order of gravity. What has several outcomes, against several releases, is given the gravest.
enum class Outcome {
  held,         ///< it is unchanged, or was shown to cost no more
  not_covered,  ///< the release never measured it, or the contract leaves it out
  gone,         ///< only the release has it
  added,        ///< only this build has it
  unproved,     ///< it changed, and neither growth nor the opposite could be shown
  grew,
};

/// In the order in which reports list them.
inline constexpr std::array all_outcomes = {Outcome::held, Outcome::grew,     Outcome::added,
                                            Outcome::gone, Outcome::unproved, Outcome::not_covered};

constexpr std::string_view outcome_name(Outcome outcome) {
  constexpr std::array<std::string_view, 6> names = {"held", "not covered", "gone",
                                                     "new",  "unproved",    "grew"};
  return names.at(static_cast<std::size_t>(outcome));
}

/// What earned an item the outcome `held`, from the strongest to the weakest.
enum class Basis {
  unchanged,
  proved,
  tried,  ///< inputs or scripts reached the change, and none cost more
};

constexpr std::string_view basis_name(Basis basis) {
  constexpr std::array<std::string_view, 3> names = {"unchanged", "proved", "tried"};
  return names.at(static_cast<std::size_t>(basis));
}

struct Judgement {
  Outcome outcome = Outcome::held;
  std::string reason;  ///< a clause, such as "no site allocates it"; may be empty
  std::string remedy;  ///< for what is not covered, the contract line that would hold it; may be empty
};

}  // namespace memcontract::model
