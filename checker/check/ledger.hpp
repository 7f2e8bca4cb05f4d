// Where the rules write: findings, problems, and the outcome of each thing. A finding gets its severity and
// meets the waivers here, so that every rule treats them alike.
#pragma once

#include "checker/check/accounts.hpp"
#include "checker/check/waivers.hpp"

namespace memcontract::check {

/// The waivers that can cover a finding.
struct Cover {
  Excess own;
  /// Waivers of its causes that cover it together. The rule has made sure that they account for all of it.
  WaiverList inherited;
  /// The waivers of its causes to propose in the place of its own, so that one cause is one decision.
  std::optional<std::vector<Excess>> decisions;
};

/// What a check looks at, which decides whether a waiver can be called unused.
struct Reach {
  std::vector<TargetSummary> targets;
  bool is_against_ref = false;
};

class Ledger {
 public:
  explicit Ledger(const Contract& contract);

  [[nodiscard]] const Contract& contract() const { return contract_; }
  /// Later entries belong to this target; with an empty name, to none.
  void begin_target(const std::string& name);

  Accounts& accounts() { return accounts_; }
  void settle(Item item, Judgement judgement) { accounts_.settle(item, std::move(judgement)); }

  Waivers& waivers() { return waivers_; }
  /// The waiver that covers the excess in this target, or null.
  [[nodiscard]] const Waiver* waiver_for(const Excess& excess, const std::string& release) const;
  /// A cover that is inherited from the waiver for a decision, if there is one, and otherwise proposes it.
  [[nodiscard]] Cover cover_through(Excess own, const Excess& decision, const std::string& release) const;

  /// Records a broken rule, which is the one that `cover.own` names.
  void report(Finding finding, const Cover& cover);
  /// Records a change that breaks no rule.
  void allow(RuleId rule, Finding finding);
  /// The cause of an earlier finding in this target, or null.
  [[nodiscard]] std::shared_ptr<const Cause> cause_behind(RuleId rule, const std::string& subject) const;
  /// The waivers that cover all earlier findings of a rule about a subject in a release; otherwise none.
  [[nodiscard]] WaiverList waivers_behind(RuleId rule, const std::string& subject,
                                          const std::string& release) const;

  void problem(Remark remark) { result_.problems.push_back({target_, std::move(remark)}); }
  void note(Remark remark) { result_.notes.push_back({target_, std::move(remark)}); }
  [[nodiscard]] bool has_problems() const { return !result_.problems.empty(); }

  /// A place in the contract.
  [[nodiscard]] Remark at(Position position, std::string message = {}) const;

  Reach& reach() { return reach_; }
  CheckResult finish();

 private:
  [[nodiscard]] Severity severity_of(const Rule& rule) const;
  void propose(Finding& finding, const Cover& cover);
  void add(Finding finding, const Excess* own);

  struct Earlier {
    std::string release;
    std::shared_ptr<const Cause> cause;
    WaiverList waivers;
  };

  const Contract& contract_;
  Waivers waivers_;
  Accounts accounts_;
  std::string target_;
  std::multimap<std::pair<RuleId, std::string>, Earlier> earlier_;  ///< of this target
  Reach reach_;
  CheckResult result_;
};

/// A finding at a remark's place, with its message.
Finding finding_at(Remark remark, std::string subject);

}  // namespace memcontract::check
