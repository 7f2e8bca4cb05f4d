// How a target's figures moved from release to release, from its baselines alone. A pace is an average over
// the past, and so no promise.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "checker/model/baseline.hpp"

namespace memcontract::explain {

enum class TrendKind { heap, app, price, padding, reserve };

std::string_view kind_name(TrendKind kind);

struct Trend {
  TrendKind kind = TrendKind::heap;
  std::string name;
  std::string counts;                        ///< what the figure counts, such as "bytes of padding left"
  std::vector<std::optional<Bytes>> values;  ///< one for each release; unset where it was not measured
  /// Of padding and the reserve: for how many more releases what is left lasts. Unset if none is being spent.
  std::optional<Bytes> releases_left;

  [[nodiscard]] bool has_moved() const;
};

struct TargetTrends {
  std::string target;
  std::vector<std::string> releases;  ///< oldest first
  std::vector<Trend> trends;          ///< by kind, and then in the order in which they first appear
};

/// `baselines` are the target's, oldest first. The contract gives the reserve and says which releases are
/// retired.
TargetTrends trends_of(const contract::Contract& contract, const std::string& target,
                       std::span<const model::Baseline> baselines);

}  // namespace memcontract::explain
