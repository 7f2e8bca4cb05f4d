// contract-loosened: today's contract beside the one at a git ref. Each way in which it guards less is a
// finding, and unless a waiver accepts it, it is also undone in the contract that the build is checked by.
// That contract starts as today's, so every command in it is today's too.
#pragma once

#include <deque>
#include <set>
#include <string>
#include <vector>

#include "checker/check/build.hpp"
#include "checker/check/ledger.hpp"

namespace memcontract::check {

class Loosenings {
 public:
  /// Compares all that needs no build. It points into both contracts.
  Loosenings(const contract::Contract& then, const contract::Contract& now, std::string ref);

  /// Compares the promises that are made to a target's types and functions. `build` is today's, measured by
  /// the ref's contract: what has left the code may leave the contract too.
  void compare_promises(const std::string& target, const model::Snapshot& build);

  /// Records that a baseline of the ref is `fate` today: "removed" or "edited". False if that is waived.
  bool lose_baseline(const std::string& release, const std::string& target, const std::string& file,
                     const char* fate, std::vector<std::string> help);
  /// Records that a release of the ref is retired today. The reason counts as its waiver.
  void retire(const std::string& release);

  [[nodiscard]] const contract::Contract& enforced() const { return enforced_; }
  void report(Ledger& ledger) const;
  /// Today's waivers that allow more than the ref's did.
  [[nodiscard]] std::vector<contract::Waiver> new_waivers() const;

 private:
  struct Found {
    Finding finding;
    std::vector<const contract::Waiver*> inherited;
  };

  /// False if it is waived, by its own waiver or by `inherited`.
  bool add(const std::string& target, const std::string& subject, contract::Position position,
           std::string message, const contract::Waiver* inherited = nullptr);
  /// A waiver that lets a subject grow to `size`, and so lets its budget rise that far.
  const contract::Waiver* growth_waiver(const std::string& target, const std::string& kind,
                                        const Claim& claim);

  /// Records a decision that needs no waiver of its own, and lists it for approval as if it had one.
  void approve(const std::string& subject, contract::Position position, std::string message,
               std::string reason);
  /// The first line of today's contract that holds a word. Lists of plain text keep no positions.
  [[nodiscard]] contract::Position line_with(std::string_view word) const;

  void compare_groups();
  void compare_workloads();
  void compare_reserve();
  void compare_stacks(const contract::Target& then, const contract::Target& now, contract::Target& enforced,
                      const model::Snapshot& build);
  void compare_rules();
  void compare_excludes();
  void compare_allocators();
  void compare_target(const contract::Target& then, const contract::Target& now, contract::Target& enforced);
  void compare_type(const model::Type& type, const Build& then, const Build& now, contract::Target& enforced);
  void compare_apis(const std::string& target, const model::Snapshot& build);
  void compare_limits(const contract::Target& then, const contract::Target& target,
                      contract::Target& enforced, const model::Snapshot& build);

  const contract::Contract& then_;
  const contract::Contract& now_;
  std::string ref_;
  contract::Contract enforced_;
  Ledger waivers_;  ///< only asked, never written to
  std::vector<Found> found_;
  std::set<std::pair<std::string, std::string>> told_;  ///< targets and messages
  std::deque<contract::Waiver> decisions_;
};

}  // namespace memcontract::check
