// What became of a type, site, API, heap or app between a release and this build. Each has exactly one
// outcome.
#pragma once

#include <array>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>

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

/// Any outcome but `held`, which does not compile here.
struct UnheldOutcome {
  consteval UnheldOutcome(Outcome outcome) : value(outcome) {
    if (outcome == Outcome::held) throw std::logic_error("`held` needs a Basis");
  }

  Outcome value;
};

/// It has no default. `{Outcome::grew}` and `{Basis::proved}` are judgements, and only the second kind is
/// held.
struct Judgement {
  Judgement(UnheldOutcome unheld, std::string why = {}, std::string cure = {})
      : outcome(unheld.value), reason(std::move(why)), remedy(std::move(cure)) {}
  Judgement(Basis earned_by, std::string why = {})
      : outcome(Outcome::held), basis(earned_by), reason(std::move(why)) {}

  /// Of two that are held, the one with the weaker basis is graver.
  [[nodiscard]] bool is_graver_than(const Judgement& other) const {
    return std::tie(outcome, basis) > std::tie(other.outcome, other.basis);
  }

  Outcome outcome;
  std::optional<Basis> basis;  ///< set if it is held
  std::string reason;          ///< a clause, such as "no site allocates it"; may be empty
  std::string remedy;  ///< for what is not covered, the contract line that would hold it; may be empty
};

/// Of a figure that was measured on both builds, and is no worse.
template <class Figure>
constexpr Basis basis_of_figures(const Figure& was, const Figure& now) {
  return was == now ? Basis::unchanged : Basis::proved;
}

}  // namespace memcontract::model
