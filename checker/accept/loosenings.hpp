// contract-loosened: today's contract beside the one at a git ref. Each change that is not known to be
// harmless is a finding, and unless a waiver accepts it, it is also undone in the contract that the build is
// checked by. That contract starts as today's, so every command in it is today's too.
#pragma once

#include <deque>
#include <set>
#include <string>
#include <vector>

#include "checker/check/build.hpp"
#include "checker/check/ledger.hpp"

namespace memcontract::accept {

using contract::Contract;
using contract::HeapModel;
using contract::Position;
using contract::Target;
using contract::TypePromise;
using contract::Waiver;
using model::Api;
using model::Limit;
using model::LimitKind;
using model::Snapshot;
using model::Type;
using support::bytes_text;

class Loosenings {
 public:
  /// Compares all that needs no build. It points into both contracts.
  Loosenings(const Contract& then, const Contract& now, std::string ref);

  /// Compares the promises that are made to a target's types and functions. `build` is today's, measured by
  /// the ref's contract: what has left the code may leave the contract too.
  void compare_promises(const std::string& target, const Snapshot& build);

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
    std::vector<const Waiver*> inherited;
  };

  /// False if it is waived, by its own waiver or by `inherited`.
  bool add(const std::string& target, const std::string& subject, Position position, std::string message,
           const Waiver* inherited = nullptr);
  /// A waiver that lets a subject grow to `size`, and so lets its budget rise that far.
  [[nodiscard]] const Waiver* growth_waiver(const std::string& target, check::Excess growth) const;
  [[nodiscard]] const Waiver* budget_waiver(const std::string& target, check::Excess budget) const;

  /// Records a decision that needs no waiver of its own, and lists it for approval as if it had one.
  void approve(const std::string& subject, Position position, std::string message, std::string reason);
  /// The first line of today's contract that holds a word. Lists of plain text keep no positions.
  [[nodiscard]] Position line_with(std::string_view word) const;

  void compare_other_keys();
  void compare_generations();
  void compare_platforms();
  void compare_new_platforms(const std::string& target, const Snapshot& build);
  void compare_new_allocators(const std::string& target, const Snapshot& build);
  void compare_calls(const std::string& target, const Snapshot& build);
  void compare_groups();
  void compare_workloads();
  void compare_reserve();
  void compare_stacks(const Target& then, const Target& now, Target& enforced, const Snapshot& build);
  void compare_rules();
  void compare_excludes();
  void compare_allocators();
  void compare_target(const Target& then, const Target& now, Target& enforced);
  void compare_heaps(const Target& then, const Target& now, Target& enforced);
  void compare_type(const Type& type, const check::Build& then, const check::Build& now, Target& enforced);
  void compare_apis(const std::string& target, const Snapshot& build);
  void compare_limits(const Target& then, const Target& target, Target& enforced, const Snapshot& build);

  const Contract& then_;
  const Contract& now_;
  std::string ref_;
  Contract enforced_;
  check::Waivers waivers_;
  std::vector<std::string> problems_;
  std::vector<Found> found_;
  std::set<std::pair<std::string, std::string>> told_;  ///< targets and messages
  std::deque<Waiver> decisions_;
};

}  // namespace memcontract::accept
