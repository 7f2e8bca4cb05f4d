#include "checker/apps/machine_prices.hpp"

#include <fmt/format.h>

#include "checker/apps/app_needs.hpp"
#include "checker/apps/probe_scripts.hpp"
#include "contract/prices.hpp"

namespace memcontract::apps {
namespace {

constexpr std::string_view machine_mark = "machine:";
constexpr std::int64_t steps_for_a_probe = 1'000'000'000;
/// It compiles the same whether or not it makes an item, so the requests of an idle run are the compiler's.
constexpr std::string_view item_script = "if($go){$held[$k]=$item(1000+$k);$k++}0;";

struct ProbeFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The holdings of `more`, less those of each of `less`.
model::Charge charge_of(const std::vector<Holding>& more,
                        std::initializer_list<const std::vector<Holding>*> less,
                        const std::vector<Holding>& also = {}) {
  std::map<const SitePlace*, Share> shares;
  const auto add = [&](const std::vector<Holding>& holdings, int sign) {
    for (const auto& [place, share] : holdings) {
      shares[place].bytes += sign * share.bytes;
      shares[place].blocks += sign * share.blocks;
    }
  };
  add(more, 1);
  add(also, 1);
  for (const std::vector<Holding>* holdings : less) add(*holdings, -1);
  model::Charge charge;
  std::vector<Holding> changed;
  for (const auto& [place, share] : shares) {
    if (share != Share()) changed.push_back({place, share});
    charge.bytes += share.bytes;
  }
  if (charge.bytes <= 0) return {};
  return {charge.bytes, charge.bytes, block_groups(changed)};
}

model::Price price_of(Session& session, const contract::Probe& probe) {
  const auto checked = [](ScriptRun run) {
    if (run.outcome == RunOutcome::ok) return run;
    throw ProbeFailure(run.outcome == RunOutcome::unfinished ? "it " + run.result
                                                             : fmt::format("it ends in {:.200}", run.result));
  };
  const auto next = [&](std::string_view script, std::int64_t first_request = 0) {
    return checked(session.run_next(script, steps_for_a_probe, first_request));
  };
  const std::string preparation = probe_and_holder(probe, marked_items) + "var $go=0;$k=0;";
  checked(session.run(preparation, steps_for_a_probe));
  const ScriptRun warm = next(item_script);
  const std::int64_t compiling = next(item_script).requests - warm.requests;
  std::vector<ScriptRun> runs = {next("$go=1;")};
  for (int item = 0; item < marked_items; ++item) runs.push_back(next(item_script, compiling));
  // A table that grows now and then is no part of an item's price.
  std::size_t usual = 2;
  for (std::size_t item = usual; item < runs.size(); ++item) {
    if (runs[item].kept - runs[item - 1].kept < runs[usual].kept - runs[usual - 1].kept) usual = item;
  }
  const ScriptRun& before = runs[usual - 1];
  const ScriptRun& after = runs[usual];
  const Bytes transient = std::max<Bytes>(after.peak - after.floor - (after.kept - before.kept), 0);
  return {.name = probe.name,
          .what = probe.what,
          .probe = fmt::format("{}{:016x}", machine_mark, support::digest_of(preparation)),
          .each = charge_of(after.at_end, {&before.at_end}),
          .first_use = charge_of(runs[1].at_end, {&runs[0].at_end, &after.at_end}, before.at_end),
          .transient = {transient, transient}};
}

}  // namespace

MeasuredPrices measure_prices(const Engine& engine, const contract::Prices& prices) {
  Session session(engine, {});
  session.require_sound();
  session.prepare_for_next_runs(Collection::forced);
  const ScriptRun& start = session.start();
  const ScriptRun empty = session.run(empty_script, steps_for_a_probe);
  MeasuredPrices measured = {.list = {.model = engine.heap().name}};
  measured.list.prices.push_back({.name = std::string(contract::start_price),
                                  .what = "the engine's start",
                                  .probe = std::string(machine_mark),
                                  .first_use = charge_of(start.at_end, {}),
                                  .transient = charge_of(empty.at_peak, {&start.at_end})});
  for (const contract::Probe& probe : prices.probes) {
    try {
      measured.list.prices.push_back(price_of(session, probe));
    } catch (const ProbeFailure& failure) {
      if (!probe.needs.empty() &&
          session.run(absence_script(probe), steps_for_a_probe).outcome == RunOutcome::ok) {
        measured.list.absent.push_back(probe.name);
      } else {
        measured.failures.push_back(
            {probe.position.line != 0 ? probe.position : prices.position,
             fmt::format("probe '{}' was not priced: {}", probe.name, failure.what())});
      }
    }
  }
  return measured;
}

}  // namespace memcontract::apps
