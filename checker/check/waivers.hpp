// Which waiver covers which measure.
//
// A state is accepted against the newest release. Against older ones only its plain sizes are held, since the
// rest has shipped or is held against the newest. Against a later one it stands if nothing of it has changed
// there, as after a hotfix.
#pragma once

#include <map>
#include <set>

#include "checker/check/result.hpp"
#include "checker/check/vocabulary.hpp"

namespace memcontract::check {

using WaiverList = std::vector<const Waiver*>;

/// How a waiver falls short of a measure.
struct Shortfall {
  std::string text;
  const Measured* figure = nullptr;  ///< the first that it does not accept; may be null
};

/// It points into the contract.
class Waivers {
 public:
  explicit Waivers(const Contract& contract);

  /// What follows is about this target. An empty name matches every waiver.
  void begin_target(std::string target, std::string newest_release = {});
  [[nodiscard]] const std::string& target() const { return target_; }
  [[nodiscard]] bool is_superseded(const std::string& release) const {
    return !release.empty() && !newest_.empty() && release != newest_;
  }

  /// Those with the measure's rule and one of its subjects, whatever they accept.
  [[nodiscard]] WaiverList about(const Measure& measure, const std::string& release) const;
  /// Unset if it covers the measure.
  [[nodiscard]] std::optional<Shortfall> shortfall(const Waiver& waiver, const Measure& measure,
                                                   const std::string& release) const;
  /// Null if none covers it. Asking does not count as using it.
  [[nodiscard]] const Waiver* covering(const Measure& measure, const std::string& release) const;
  /// One that accepts a size this large, and so lets a budget rise that far; or null.
  [[nodiscard]] const Waiver* reaching(const Measure& measure, Bytes size, const std::string& release) const;
  /// Releases must be told of from the oldest on.
  void note(const Measure& measure, const std::string& release);

  void use(const Waiver& waiver) { used_.insert(&waiver); }
  /// Counts the waivers about something that could not be judged as used.
  void excuse(const std::string& subject);
  [[nodiscard]] bool is_used(const Waiver& waiver) const { return used_.contains(&waiver); }

 private:
  [[nodiscard]] bool is_as_when_accepted(const Waiver& waiver, const Measure& measure) const;

  std::multimap<std::string_view, const Waiver*> by_subject_;
  std::set<const Waiver*> used_;
  std::string target_;
  std::string newest_;
  std::set<std::pair<std::string, support::Digest>> noted_;  ///< by release
};

/// Whether a figure is held against releases older than the newest.
bool holds_for_every_release(const Measured& figure);

/// Whether `a` covers all that `b` does.
bool allows_as_much(const Waiver& a, const Waiver& b);

}  // namespace memcontract::check
