#include "checker/cli/builds.hpp"
#include "checker/cli/console.hpp"
#include "checker/cli/reports.hpp"
#include "checker/report/html.hpp"
#include "checker/report/json.hpp"
#include "checker/report/text.hpp"

namespace memcontract {

Exit run_snapshot(const Options& options) {
  const auto contract = optional_contract(options);
  const Target target = contract ? one_target(*contract, options) : Target{};
  const Snapshot snapshot = contract ? measure_target(*contract, target) : measure_without_contract(options);
  emit_reports(
      options, "json",
      {{"text", [&](bool) { return snapshot_text(snapshot); }},
       {"json", [&](bool) { return snapshot_json(snapshot); }},
       {"html", [&](bool) { return snapshot_html(snapshot, contract.value_or(Contract{}), target); }}});
  return tell_problems(snapshot);
}

}  // namespace memcontract
