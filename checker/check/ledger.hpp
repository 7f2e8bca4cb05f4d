// Where the rules write: findings, problems, and the outcome of each thing. A finding gets its severity and
// meets the waivers here, so that every rule treats them alike. No rule can read what another wrote, so they
// may run in any order.
#pragma once

#include "checker/check/accounts.hpp"
#include "checker/check/states.hpp"

namespace memcontract::check {

/// What another rule may find, about the same release. Links to it are made once all rules have run.
struct OtherFinding {
  RuleId rule{};  ///< one that comes before the linking rule in RuleId
  std::string subject;
};

/// The waivers that can cover a finding.
struct Cover {
  Measure own;
  /// Waivers of its causes that cover it together. The rule has made sure that they account for all of it.
  WaiverList inherited;
  /// The waivers of its causes to propose in the place of its own, so that one cause is one decision.
  std::optional<std::vector<Measure>> decisions;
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
  void begin_target(const std::string& name, const std::string& newest_release = {}) {
    waivers_.begin_target(name, newest_release);
  }
  void end_target();

  Accounts& accounts() { return accounts_; }
  void settle(Item item, Judgement judgement) { accounts_.settle(item, std::move(judgement)); }

  Waivers& waivers() { return waivers_; }
  /// The waiver that covers the measure in this target, or null.
  [[nodiscard]] const Waiver* waiver_for(const Measure& measure, const std::string& release) const {
    return waivers_.covering(measure, release);
  }
  /// Whether it is about a warning that has shipped since.
  [[nodiscard]] bool has_shipped(const Waiver& waiver) const { return shipped_.contains(&waiver); }
  void call_needless(const Waiver& waiver) { needless_.insert(&waiver); }
  /// A cover that is inherited from the waivers for the decisions if each has one, and otherwise proposes
  /// them.
  [[nodiscard]] Cover cover_through(Measure own, std::vector<Measure> decisions,
                                    const std::string& release) const;
  [[nodiscard]] Cover cover_through(Measure own, const Measure& decision, const std::string& release) const {
    return cover_through(std::move(own), std::vector{decision}, release);
  }

  /// Records a broken rule, which is the one that `cover.own` names.
  void report(Finding finding, const Cover& cover);
  /// The same for a changed function, of which the finding whose cause is `teller` tells already. It comes
  /// out only if that one is waived, and its waiver does not accept this.
  void report_as_part(Finding finding, Measure own, std::string teller) {
    told_.emplace_back(Report{std::move(finding), Cover{std::move(own)}}, std::move(teller));
  }
  /// Records a change that breaks no rule.
  void allow(RuleId rule, Finding finding);

  void problem(Remark remark) { result_.problems.push_back({waivers_.target(), std::move(remark)}); }
  /// One that a waiver of the measure settles.
  void problem(Remark remark, const Measure& measure, const std::string& release);
  void note(Remark remark) { result_.notes.push_back({waivers_.target(), std::move(remark)}); }
  /// Notes that something was not run, because of `--skip` or `--shard`.
  void skip(std::string what, std::string_view because = "they were skipped");
  [[nodiscard]] bool has_problems() const { return !result_.problems.empty(); }

  /// A place in the contract.
  [[nodiscard]] Remark at(Position position, std::string message = {}) const;

  Reach& reach() { return reach_; }
  CheckResult finish();

 private:
  [[nodiscard]] Severity severity_of(const Rule& rule) const;
  /// Adds to the state of a cause, and gives a waiver that names it.
  Waiver measured(const Measure& measure, const std::string& release);
  void tell_shortfalls(Finding& finding, const Measure& measure, const std::string& release);
  void record_told(Report report, const std::string& teller);
  void complete_waivers();
  void add(Finding finding, const Measure* own);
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
  States states_;
  std::map<const Waiver*, std::map<DecisionKey, Waiver>> causes_of_;
  std::set<const Waiver*> shipped_;
  std::set<const Waiver*> needless_;
  std::set<const Waiver*> too_low_;
  std::set<const Waiver*> with_budgets_;
  std::vector<std::pair<Report, std::string>> told_;
  std::multimap<std::pair<RuleId, std::string>, Recorded> recorded_;  ///< of this target
  std::vector<Report> to_link_;
  Reach reach_;
  CheckResult result_;
};

/// A finding at a remark's place, with its message.
Finding finding_at(Remark remark, std::string subject);

}  // namespace memcontract::check
