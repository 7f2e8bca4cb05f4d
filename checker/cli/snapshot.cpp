// `snapshot`: measures one build, with a contract or without. What could not be measured is part of the
// result, and makes it inconclusive.
#include "checker/cli/builds.hpp"
#include "checker/cli/console.hpp"
#include "checker/cli/reports.hpp"
#include "checker/project/baselines_folder.hpp"
#include "checker/report/html.hpp"
#include "checker/report/json.hpp"
#include "checker/report/text.hpp"
#include "checker/support/error.hpp"

namespace memcontract::cli {

Exit run_snapshot(const SnapshotOptions& options) {
  const bool is_of_release = !options.release.empty();
  if (is_of_release && options.build.given())
    throw InputError("--release reads a baseline, so it takes no -p or --elf");
  const auto contract = is_of_release ? read_contract(options.contract) : optional_contract(options.contract);
  const contract::Target target =
      contract ? one_target(*contract, options.contract.target, options.build) : contract::Target{};
  const model::Snapshot snapshot = is_of_release
                                       ? project::read_release(*contract, target, options.release).snapshot
                                   : contract ? project::measure_target(*contract, target)
                                              : measure_without_contract(options.build);
  emit_reports(options.output, "json",
               {{"text", [&](report::Colour) { return report::snapshot_text(snapshot); }},
                {"json", [&](report::Colour) { return report::snapshot_json(snapshot); }},
                {"html", [&](report::Colour) {
                   const contract::Contract promises = contract.value_or(contract::Contract{});
                   return report::snapshot_html(explain::history_of(promises, target, snapshot), target);
                 }}});
  return tell_problems(snapshot);
}

}  // namespace memcontract::cli
