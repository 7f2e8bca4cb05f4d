// `history`: shows how figures moved from release to release. It builds and runs nothing.
#include "checker/cli/builds.hpp"
#include "checker/cli/reports.hpp"
#include "checker/project/baselines_folder.hpp"
#include "checker/report/html.hpp"
#include "checker/report/trends.hpp"

namespace memcontract::cli {

Exit run_history(const HistoryOptions& options) {
  const contract::Contract contract = read_contract(options.contract);
  contract::Contract with_all_releases = contract;
  with_all_releases.retired.clear();
  std::vector<explain::TargetTrends> targets;
  for (const contract::Target* target : contract::select_targets(contract, options.contract.target))
    targets.push_back(
        explain::trends_of(contract, target->name, project::read_baselines(with_all_releases, *target)));
  emit_reports(options.output, "text",
               {{"text", [&](report::Colour) { return report::trends_text(targets); }},
                {"json", [&](report::Colour) { return report::trends_json(targets); }},
                {"html", [&](report::Colour) { return report::history_html(targets); }}});
  return Exit::ok;
}

}  // namespace memcontract::cli
