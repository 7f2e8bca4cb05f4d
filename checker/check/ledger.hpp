// Where the rules write: findings, problems, and the outcome of each thing. A finding gets its severity and
// meets the waivers here, so that every rule treats them alike. No rule can read what another wrote, so they
// may run in any order.
#pragma once

#include "checker/check/accounts.hpp"
#include "checker/check/waivers.hpp"

namespace memcontract::check {

/// What another rule may find, about the same release. Links to it are made once all rules have run.
struct OtherFinding {
  RuleId rule{};  ///< one that comes before the linking rule in RuleId
  std::string subject;
};

/// The waivers that can cover a finding.
struct Cover {
  Excess own;
  /// Waivers of its causes that cover it together. The rule has made sure that they account for all of it.
  WaiverList inherited;
  /// The waivers of its causes to propose in the place of its own, so that one cause is one decision.
  std::optional<std::vector<Excess>> decisions;
  std::vector<OtherFinding> waived_with;  ///< if there are any and all are waived, so is it
  std::optional<OtherFinding> caused_by;  ///< if that is found, it shares that cause
};

/// A finding that is yet to meet the waivers.
struct Report {
  Finding finding;
  Cover cover;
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
  /// Entries between these two belong to that target.
  void begin_target(const std::string& name) { target_ = name; }
  void end_target();

  Accounts& accounts() { return accounts_; }
  void settle(Item item, Judgement judgement) { accounts_.settle(item, std::move(judgement)); }

  Waivers& waivers() { return waivers_; }
  /// The waiver that covers the excess in this target, or null.
  [[nodiscard]] const Waiver* waiver_for(const Excess& excess, const std::string& release) const;
  /// A cover that is inherited from the waivers for the decisions if each has one, and otherwise proposes
  /// them.
  [[nodiscard]] Cover cover_through(Excess own, std::vector<Excess> decisions,
                                    const std::string& release) const;
  [[nodiscard]] Cover cover_through(Excess own, const Excess& decision, const std::string& release) const {
    return cover_through(std::move(own), std::vector{decision}, release);
  }

  /// Records a broken rule, which is the one that `cover.own` names.
  void report(Finding finding, const Cover& cover);
  /// Records a change that breaks no rule.
  void allow(RuleId rule, Finding finding);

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
  void record(Finding finding, const Cover& cover);
  void link(Report& report) const;
  [[nodiscard]] WaiverList waivers_of(const OtherFinding& other, const std::string& release) const;

  struct Recorded {
    std::string release;
    std::shared_ptr<const Cause> cause;
    WaiverList waivers;
  };

  const Contract& contract_;
  Waivers waivers_;
  Accounts accounts_;
  std::string target_;
  std::multimap<std::pair<RuleId, std::string>, Recorded> recorded_;  ///< of this target
  std::vector<Report> to_link_;
  Reach reach_;
  CheckResult result_;
};

/// A finding at a remark's place, with its message.
Finding finding_at(Remark remark, std::string subject);

}  // namespace memcontract::check
