// Rules only say what is wrong. Here a finding gets its severity and meets the waivers, so that every rule
// treats them alike.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "checker/check/result.hpp"

namespace memcontract::check {

/// What a waiver must say to cover a finding.
struct Claim {
  std::vector<std::string> subjects;  ///< any one of them; the first is proposed
  Bytes size = 0;                     ///< the least ceiling, for a size rule
};

/// Another waiver than its own that would cover a finding, because one decision lies behind both.
struct Decision {
  std::string_view rule;
  Claim claim;
};

class Ledger {
 public:
  explicit Ledger(const contract::Contract& contract);

  [[nodiscard]] const contract::Contract& contract() const { return contract_; }
  /// Later entries belong to this target.
  void begin_target(const std::string& name) { target_ = name; }

  /// The waiver that covers the claim, or null. Asking does not count as using it.
  [[nodiscard]] const contract::Waiver* waiver_for(std::string_view rule, const Claim& claim,
                                                   const std::string& release) const;
  [[nodiscard]] bool is_used(const contract::Waiver& waiver) const { return used_.contains(&waiver); }
  /// Counts the waivers about something that was skipped as used.
  void excuse_waivers_of(const std::string& subject);

  /// Records a broken rule. `inherited` are waivers of other findings that together cover this one.
  void report(Finding finding, const Claim& claim, const std::vector<const contract::Waiver*>& inherited = {},
              const std::optional<Decision>& decision = {});
  /// Records a change that breaks no rule.
  void allow(Finding finding);
  void problem(Remark remark) { result_.problems.push_back({target_, std::move(remark)}); }
  void note(Remark remark) { result_.notes.push_back({target_, std::move(remark)}); }
  [[nodiscard]] bool has_problems() const { return !result_.problems.empty(); }

  /// A place in the contract.
  [[nodiscard]] Remark at(contract::Position position, std::string message) const;

  CheckResult finish();

 private:
  [[nodiscard]] std::vector<const contract::Waiver*> waivers_about(std::string_view rule, const Claim& claim,
                                                                   const std::string& release) const;
  void merge_proposals();

  const contract::Contract& contract_;
  std::multimap<std::string_view, const contract::Waiver*> waivers_;
  std::set<const contract::Waiver*> used_;
  std::string target_;
  CheckResult result_;
};

}  // namespace memcontract::check
