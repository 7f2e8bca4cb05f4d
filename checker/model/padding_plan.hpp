// What `memcontract pad` proposes: the budgets, their price, and what a reserve of that price would do.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checker/support/units.hpp"

namespace memcontract::model {

struct PlannedType {
  std::string name;
  std::string key;  ///< in the contract and the macros
  std::string file;
  int line = 0;
  Bytes size = 0;  ///< without any padding
  Bytes budget = 0;
  Bytes room = 0;             ///< for its own new fields
  Bytes block_price = 0;      ///< the most that one block costs more
  std::vector<Bytes> prices;  ///< for each of the plan's apps: its blocks at the peak, times their price
  int growths = 0;            ///< past updates in which it grew
  std::string kept;           ///< why the budget was not the planner's to choose; or empty
  bool is_paid_for = false;   ///< by the apps of the newest release
};

struct UnpaddedType {
  std::string name;
  std::string file;
  int line = 0;
  std::string reason;
  bool failed_trial = false;
};

struct PayingApp {
  std::string name;
  std::string script;  ///< if it is a built-in one
  Bytes peak = 0;      ///< without padding
  Bytes price = 0;
  bool is_measured = false;  ///< it ran on the padded build; otherwise the price follows from its counts

  [[nodiscard]] double percent() const {
    return peak == 0 ? 0 : 100 * static_cast<double>(price) / static_cast<double>(peak);
  }
};

/// Changes that cost no old app anything.
struct Absorbed {
  int updates = 0;  ///< of those between the frozen releases, each taken alone
  int fields = 0;   ///< of one new pointer in each type that apps hold

  auto operator<=>(const Absorbed&) const = default;
};

struct ReserveComparison {
  Bytes bytes = 0;  ///< the most that an app pays for the padding
  Absorbed tried;
  Absorbed by_padding;
  Absorbed by_reserve;

  /// In a tie, padding also holds for apps that were not measured.
  [[nodiscard]] bool favours_reserve() const { return by_reserve > by_padding; }
};

struct PaddingPlan {
  std::string target;
  std::optional<double> allow;  ///< percent
  std::optional<int> headroom;
  std::vector<PlannedType> types;  ///< by name
  std::vector<UnpaddedType> left_alone;
  std::vector<PayingApp> apps;               ///< the dearest first
  std::optional<ReserveComparison> reserve;  ///< unset without counts
  std::size_t files_compiled = 0;
  std::size_t scripts_compared = 0;
  std::vector<std::string> notes;
  std::vector<std::string> changed_files;  ///< that `--write` makes, edits or removes
  bool is_written = false;
};

}  // namespace memcontract::model
