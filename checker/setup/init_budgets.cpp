#include "checker/setup/init_budgets.hpp"

#include <fmt/format.h>

#include "checker/pad/planner.hpp"
#include "checker/report/padding.hpp"
#include "checker/report/words.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::setup {

ProposedBudgets proposed_budgets(const contract::Contract& draft, const std::string& text, int headroom) {
  const contract::Target& target = draft.targets.front();
  const model::Snapshot build = pad::measure_for_plan(draft, target);
  const model::PaddingPlan plan =
      pad::plan_padding(draft, {draft, text}, target, build, {.headroom = headroom}).plan;
  std::string yaml = fmt::format(
      "# Budgets with at least {}% of headroom, raised to the top of the allocator's size class. A budget "
      "only caps\n"
      "# a type. `memcontract pad --write` makes its room spendable; run that before you freeze a "
      "release.\ntypes:\n",
      headroom);
  Bytes price = 0;
  for (const model::PlannedType& type : plan.types) {
    price += type.block_price;
    yaml += fmt::format("  {}: {{budget: {}{}}}    # {} now; padding costs {} of heap each\n",
                        contract::yaml_text(type.key), type.budget,
                        type.key == type.name ? "" : ", type: " + contract::yaml_text(type.name),
                        support::bytes_text(type.size), support::bytes_text(type.block_price));
  }
  return {
      yaml,
      report::printable(fmt::format(
          "With these budgets, {}.\nThat costs {} for one object of each type (heap model: {}). `memcontract "
          "pad --headroom {}%` shows the plan, and why {} none.\n",
          report::padding_answer(plan), support::bytes_text(price), target.heap.name, headroom,
          plan.left_alone.size() == 1 ? "1 type gets"
                                      : support::count_text(plan.left_alone.size(), "type") + " get"))};
}

}  // namespace memcontract::setup
