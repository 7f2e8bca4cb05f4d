#include "checker/setup/init_budgets.hpp"

#include <fmt/core.h>

#include <charconv>
#include <map>

#include "checker/diff/fields.hpp"
#include "checker/report/words.hpp"
#include "checker/support/error.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::setup {
namespace {

/// The largest size of the type's alignment that costs the same as one with just that headroom.
Bytes budget_for(const model::Type& type, const contract::HeapModel& heap, int headroom) {
  const Bytes least = support::round_up((type.size * (100 + headroom) + 99) / 100, type.align);
  // What follows a header is part of the same block, so no size class belongs to the header alone.
  if (type.tail() != nullptr) return least;
  return std::max(least, (heap.cost(least) - heap.header) / type.align * type.align);
}

}  // namespace

int read_headroom(const std::string& text) {
  int percent = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), percent);
  std::string rest = read.ptr;
  std::erase(rest, ' ');
  const bool is_percentage = read.ec == std::errc() && (rest.empty() || rest == "%");
  if (!is_percentage || percent < 0 || percent > 1000)
    throw InputError(fmt::format("--headroom takes a whole percentage from 0% to 1000%, not '{}'",
                                 report::printable(text)));
  return percent;
}

ProposedBudgets proposed_budgets(const std::vector<const model::Type*>& types,
                                 const contract::HeapModel& heap, int headroom) {
  std::string yaml = fmt::format(
      "# Budgets with at least {}% of headroom, raised to the top of the allocator's size class. A budget "
      "only caps\n"
      "# a type. To make its room spendable, put the macros around its fields and add `pad: struct` before "
      "you\n"
      "# freeze a release; each comment says what that padding costs.\ntypes:\n",
      headroom);
  Bytes plain = 0;
  Bytes padded = 0;
  for (const model::Type* type : types) {
    const Bytes budget = budget_for(*type, heap, headroom);
    plain += heap.cost(type->size);
    padded += heap.cost(budget);
    yaml += fmt::format("  {}: {{budget: {}}}    # {} now; padding costs {} of heap each\n",
                        contract::yaml_text(type->name), budget, support::bytes_text(type->size),
                        support::bytes_text(heap.cost(budget) - heap.cost(type->size)));
  }
  return {yaml, fmt::format("Padding to these budgets costs {} for one object of each type: {} of heap "
                            "instead of {} (heap model: {}).\n",
                            support::bytes_text(padded - plain), padded, plain, heap.name)};
}

}  // namespace memcontract::setup
