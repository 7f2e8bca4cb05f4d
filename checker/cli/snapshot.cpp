#include "checker/cli/builds.hpp"
#include "checker/cli/console.hpp"
#include "checker/cli/reports.hpp"
#include "checker/report/html.hpp"
#include "checker/report/json.hpp"
#include "checker/report/text.hpp"

namespace memcontract::cli {

Exit run_snapshot(const Options& options) {
  const auto contract = optional_contract(options);
  const contract::Target target = contract ? one_target(*contract, options) : contract::Target{};
  const model::Snapshot snapshot =
      contract ? measure_target(*contract, target) : measure_without_contract(options);
  emit_reports(options, "json",
               {{"text", [&](bool) { return report::snapshot_text(snapshot); }},
                {"json", [&](bool) { return report::snapshot_json(snapshot); }},
                {"html", [&](bool) {
                   return report::snapshot_html(snapshot, contract.value_or(contract::Contract{}), target);
                 }}});
  return tell_problems(snapshot);
}

}  // namespace memcontract::cli
