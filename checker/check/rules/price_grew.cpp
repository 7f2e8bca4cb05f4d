// price-grew. It settles every price. One that is not exact can only warn.
#include "checker/check/price_rises.hpp"
#include "checker/check/rules/catalogue.hpp"
#include "checker/check/script_costs.hpp"

namespace memcontract::check::rules {
namespace {

using model::Price;

void settle_prices(const Release& release, const model::PriceList& then, const model::PriceList& now,
                   Ledger& ledger) {
  for (const auto& [finding, cover] : risen_prices(release, ledger)) {
    ledger.settle(now.find(finding.subject), finding.is_estimate
                                                 ? Judgement{Outcome::unproved, "the prices are not exact"}
                                                 : Judgement{Outcome::grew});
    ledger.report(finding, cover);
  }
  std::size_t incomparable = 0;
  for (const Price& price : now.prices) {
    const Price* was = then.find(price.name);
    if (was != nullptr && was->probe != price.probe) {
      ledger.settle(&price, {Outcome::not_covered, "the release measured it in another way"});
      ++incomparable;
    } else {
      ledger.settle(&price, was == nullptr ? Judgement{Outcome::added} : Judgement{Basis::tried});
    }
  }
  if (incomparable > 0) {
    ledger.note({.message = fmt::format("not covered, because release {} measured them in another way: {}",
                                        release.name, support::count_text(incomparable, "price"))});
  }
}

void settle_prices_left_behind(const Release& release, Ledger& ledger) {
  const std::optional<model::PriceList>& now = release.now.snapshot().prices;
  const bool is_promised = ledger.contract().prices_of(release.now.target) != nullptr;
  std::vector<std::string> lost;
  for (const Price* price : release.prices_left_behind()) {
    const bool is_absent = now && std::ranges::count(now->absent, price->name) > 0;
    ledger.settle(price, is_absent
                             ? Judgement{Outcome::gone, "the engine no longer has it"}
                             : Judgement{Outcome::not_covered, is_promised ? "it was not measured"
                                                                           : "the contract has no `prices`"});
    if (now) lost.push_back(price->name);
  }
  if (!lost.empty())
    ledger.note({.message = fmt::format("no longer priced, as they were in release {}: {}", release.name,
                                        fmt::join(lost, ", "))});
  if (!is_promised && release.then.snapshot().prices)
    ledger.note(
        {.message = fmt::format("not covered, because the contract has no `prices`: those of release {}",
                                release.name)});
}

void compare_prices(const Release& release, Ledger& ledger) {
  judge_scripts(release, ledger);
  settle_prices_left_behind(release, ledger);
  const std::optional<model::PriceList>& was = release.then.snapshot().prices;
  const std::optional<model::PriceList>& now = release.now.snapshot().prices;
  const contract::Prices* promise = ledger.contract().prices_of(release.now.target);
  if (!now || promise == nullptr) return;
  if (was) return settle_prices(release, *was, *now, ledger);
  ledger.note({.message = fmt::format("not covered, because release {} did not measure them: the prices",
                                      release.name)});
  for (const Price& price : now->prices) ledger.settle(&price, Release::never_measured());
}

}  // namespace

const Rule price_grew = {
    .id = RuleId::price_grew,
    .name = "price-grew",
    .severity = Severity::error,
    .summary =
        "A script, a JavaScript operation or the engine's start costs more than in a supported release.",
    .details = R"(
Each script runs on a newly started engine of the release and of this build. Its peak is the most that was
live at once, and it keeps what is live after its result is dropped and garbage is collected.

| On this build, a script | The check |
|---|---|
| Gives the same result, and has a higher peak, keeps more, or runs out of memory | Fails |
| Keeps more each time that it is run, where the release did not | Fails, and calls it a leak |
| Gives another result or other output | Counts it. If nine in ten do, it is inconclusive |
| Runs a changed line, and costs no more | Counts the change as held |

All dearer scripts are one finding. If a grown struct or request accounts for the whole rise, they are listed
under it. One note lists the changes in the engine that no script reached; these warn only if an old
function asks for more. If nothing that the engine reaches has changed, no script runs.
)",
    .why =
        "A change to an engine's logic or data can cost every app more, though no struct or request grows.",
    .example = {.change = R"(
@@ engine.c
 #define DUK_COMPILING_DUKTAPE
 #include <duk_config.h>
+#undef DUK_USE_HOBJECT_HASH_PROP_LIMIT
+#define DUK_USE_HOBJECT_HASH_PROP_LIMIT 4
 #include <duktape.c>
@@ memcontract.yaml
 platforms: [duktape]
)",
                .message = "`0;` keeps 1,216 more bytes than in release 1.0 (64,884 -> 66,100)"},
    .advice =
        "Save the finding's script, and `memcontract run` shows what holds its peak, on this build or with\n"
        "--release. `memcontract prices` shows the operations. Neither says which app fails; workloads with\n"
        "`fit: true` do.",
    .compare_release = compare_prices,
    .check_target = report_unrun_scripts};

}  // namespace memcontract::check::rules
