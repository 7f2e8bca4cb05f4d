#include "checker/cli/builds.hpp"
#include "checker/cli/console.hpp"
#include "checker/report/json.hpp"
#include "checker/report/text.hpp"

namespace memcontract {

Exit run_snapshot(const Options& options) {
  const auto contract = optional_contract(options);
  const Snapshot snapshot = contract ? measure_target(*contract, one_target(*contract, options))
                                     : measure_without_contract(options);
  emit(options, options.format == "text" ? snapshot_text(snapshot) : snapshot_json(snapshot));
  return tell_problems(snapshot);
}

}  // namespace memcontract
