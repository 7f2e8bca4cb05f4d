// `prices`: shows the price list beside the newest release's that has one. It judges nothing.
#include <fmt/core.h>

#include "checker/cli/builds.hpp"
#include "checker/cli/console.hpp"
#include "checker/project/baselines_folder.hpp"
#include "checker/report/prices.hpp"
#include "checker/runs/price_runs.hpp"
#include "checker/support/error.hpp"

namespace memcontract::cli {

Exit run_prices(const PricesOptions& options) {
  const contract::Contract contract = read_contract(options.contract);
  std::vector<report::PricePage> pages;
  Exit result = Exit::ok;
  bool has_prices = false;
  for (const contract::Target* target : contract::select_targets(contract, options.contract.target)) {
    if (contract.prices_of(*target) == nullptr) continue;
    has_prices = true;
    check::TargetInput input = {.target = target, .baselines = project::read_baselines(contract, *target)};
    if (contract.prices->run.empty()) input.snapshot = project::measure_target(contract, *target);
    runs::Engines engines(contract, *target);
    runs::measure_prices(engines, input);
    result = std::max(result, tell_problems(input.snapshot));
    if (!input.snapshot.prices) continue;
    report::PricePage& page = pages.emplace_back(report::PricePage{target->name, *input.snapshot.prices});
    for (const model::Baseline& baseline : input.baselines) {
      if (!baseline.snapshot.prices) continue;
      page.release = baseline.release;
      page.was = *baseline.snapshot.prices;
    }
  }
  if (!has_prices) {
    throw InputError(
        fmt::format("{}: it has no prices{}; add `prices: {{run: [COMMAND, \"{{script}}\", \"{{heap}}\"]}}`",
                    contract.file.string(), options.contract.target.empty() ? "" : " for this target"));
  }
  const std::string& format = options.output.format;
  if (!pages.empty() || format == "json") {
    emit(options.output, format == "json"       ? report::prices_json(pages)
                         : format == "markdown" ? report::prices_markdown(pages)
                                                : report::prices_text(pages));
  }
  return result;
}

}  // namespace memcontract::cli
