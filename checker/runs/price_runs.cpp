#include "checker/runs/price_runs.hpp"

#include <fmt/core.h>

#include <atomic>

#include "checker/apps/price_list.hpp"
#include "checker/report/status.hpp"
#include "checker/runs/machine_runs.hpp"
#include "checker/runs/workloads.hpp"
#include "checker/support/files.hpp"
#include "contract/prices.hpp"

namespace memcontract::runs {

void measure_prices(Engines& engines, check::TargetInput& input) {
  const contract::Contract& contract = engines.contract;
  const contract::Target& target = *input.target;
  const contract::Prices* prices = contract.prices_of(target);
  if (prices == nullptr) return;
  if (prices->run.empty()) return measure_prices_on_machine(engines, *prices, input);
  const support::TemporaryFolder folder;
  std::atomic<int> runs = 0;
  const auto run_script = [&](std::string_view script, Bytes heap, trace::TraceReader& reader) {
    // An engine may keep the script's name, so all are equally long.
    const fs::path file = folder.path() / fmt::format("{:06}.js", runs++);
    support::write_file(file, script);
    const Placeholders values = {{contract::heap_placeholder, std::to_string(heap)},
                                 {"{target}", target.name},
                                 {contract::script_placeholder, file.string()}};
    trace::RunEnd end = trace::run_traced(
        {command_for(contract, prices->run, values), std::chrono::seconds(prices->timeout)}, reader);
    fs::remove(file);
    return end;
  };
  report::ProgressLine progress(target.name + ": ");
  apps::MeasuredPrices measured = apps::measure_prices(
      {*prices, target.heap, run_script, linked_programs(contract, target),
       [&](std::size_t done, std::size_t total) { progress.show("Pricing operations", done, total); }});

  add_prices(contract, std::move(measured), input.snapshot);
}

void add_prices(const contract::Contract& contract, apps::MeasuredPrices measured,
                model::Snapshot& snapshot) {
  constexpr std::size_t most_told = 5;
  for (std::size_t i = 0; i < std::min(measured.failures.size(), most_told); ++i) {
    auto& [position, message] = measured.failures[i];
    if (i + 1 == most_told && measured.failures.size() > most_told)
      message += fmt::format("; {} more failed too", measured.failures.size() - most_told);
    snapshot.problems.push_back({contract.file.string(), position.line, std::move(message)});
  }
  if (!measured.list.prices.empty()) snapshot.prices = std::move(measured.list);
}

}  // namespace memcontract::runs
