#include "checker/cli/builds.hpp"
#include "checker/cli/console.hpp"
#include "checker/model/snapshot_json.hpp"

#include <nlohmann/json.hpp>

namespace memcontract {

Exit run_snapshot(const Options& options) {
  const auto contract = optional_contract(options);
  const Snapshot snapshot = contract ? measure_target(*contract, one_target(*contract, options))
                                     : measure_without_contract(options);
  emit(options, json_text(snapshot_to_json(snapshot)));
  return tell_problems(snapshot);
}

}  // namespace memcontract
