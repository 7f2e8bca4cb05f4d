// contract-loosened: today's contract beside the one at a git ref. Each change in a direction that is not
// known to be safe is a finding, and unless a waiver accepts it, it is also undone in the contract that the
// build is checked by. That contract starts as today's, so every command in it is today's too.
#pragma once

#include <deque>

#include "checker/accept/clauses.hpp"
#include "checker/check/ledger.hpp"

namespace memcontract::accept {

using contract::Contract;
using contract::Waiver;

class Loosenings {
 public:
  /// Compares all that needs no build. It points into both contracts.
  Loosenings(const Contract& then, const Contract& now, std::string ref);

  /// Compares the promises that are made to a target's types and functions. `build` is today's, measured by
  /// the ref's contract.
  void compare_promises(const std::string& target, const model::Snapshot& build);

  /// Records that a baseline of the ref is `fate` today: "removed" or "edited". False if that is waived.
  bool lose_baseline(const std::string& release, const std::string& target, const std::string& file,
                     std::string_view fate, std::vector<std::string> help);
  /// Records that a release of the ref is retired today. The reason counts as its waiver.
  void retire(const std::string& release);

  /// Records why the ref cannot show what it promised, which makes the check inconclusive.
  void doubt(std::string message) { problems_.push_back(std::move(message)); }

  /// The functions that only today's contract or its platforms list as allocators. The build that
  /// compare_promises() is given must have their footprints.
  [[nodiscard]] std::vector<std::string> new_allocators() const;

  [[nodiscard]] const Contract& enforced() const { return enforced_; }
  void report(check::Ledger& ledger) const;
  /// Today's waivers that allow more than the ref's did.
  [[nodiscard]] std::vector<Waiver> new_waivers() const;

 private:
  struct Found {
    check::Finding finding;
    check::Measure measure;
    const Waiver* inherited = nullptr;
  };

  /// False if it is waived, by its own waiver or by `inherited`.
  bool add(const std::string& target, const Clause& today, std::string message,
           const Waiver* inherited = nullptr);
  /// Records a decision that needs no waiver of its own, and lists it for approval as if it had one.
  void approve(const Clause& today, std::string message, std::string reason);
  void compare(const Clauses& then, const Clauses& now);
  /// Either clause may be null.
  void judge(const ClauseKey& key, const Clause* was, const Clause* now);
  /// A waiver that lets a subject grow also lets its budget rise that far.
  const Waiver* waiver_of_budget(const Clause& was, const Clause* now);
  void approve_grants();

  TwoContracts both_;
  std::string ref_;
  Contract enforced_;
  check::Waivers waivers_;
  std::vector<std::string> problems_;
  std::vector<Found> found_;
  std::deque<Waiver> decisions_;
};

/// The changes to keys that have no clause, each with its path as its subject and in words. A key that is
/// added to the format later thus counts as a loosening until someone decides otherwise.
std::vector<std::pair<Clause, std::string>> other_changed_keys(TwoContracts both, const std::string& ref);

}  // namespace memcontract::accept
