// Which waiver covers which bytes. A waiver never covers a finding as such: it covers an excess up to its
// ceilings, for its rule, subject, releases and target.
#pragma once

#include <map>
#include <set>

#include "checker/check/result.hpp"
#include "checker/check/vocabulary.hpp"

namespace memcontract::check {

/// Where a finding was made. An empty name matches every waiver.
struct WaiverScope {
  std::string_view target;
  std::string_view release;
};

using WaiverList = std::vector<const Waiver*>;

/// It points into the contract.
class Waivers {
 public:
  explicit Waivers(const Contract& contract);

  /// Those with the excess's rule and one of its subjects, whatever their ceilings.
  [[nodiscard]] WaiverList about(const Excess& excess, WaiverScope scope) const;
  /// Null if none covers it. Asking does not count as using it.
  [[nodiscard]] const Waiver* covering(const Excess& excess, WaiverScope scope) const;

  void use(const Waiver& waiver) { used_.insert(&waiver); }
  /// Counts the waivers about something that could not be judged as used.
  void excuse(const std::string& subject);
  [[nodiscard]] bool is_used(const Waiver& waiver) const { return used_.contains(&waiver); }

 private:
  std::multimap<std::string_view, const Waiver*> by_subject_;
  std::set<const Waiver*> used_;
};

/// The least waiver that covers the excess. It has no reason yet.
Waiver proposal_for(const Excess& excess, WaiverScope scope);

/// Says how a waiver about the excess falls short of it.
std::string shortfall_text(const Waiver& waiver, const Excess& excess);

/// Whether `a` covers all that `b` does.
bool allows_as_much(const Waiver& a, const Waiver& b);

}  // namespace memcontract::check
