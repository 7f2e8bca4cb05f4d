// cell-outgrown. What lies past the end of a cell is its neighbour, so this can be neither waived nor
// lowered.
#include "checker/check/cells.hpp"
#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check::rules {
namespace {

void report_outgrown(const Build& build, const Allocation& site, const Type* type, const Cell& cell,
                     Ledger& ledger) {
  Finding finding = {.subject = type != nullptr ? build.subject(*type) : site.function,
                     .was = cell.size,
                     .now = site.fixed,
                     .file = type != nullptr ? type->file : site.file,
                     .line = type != nullptr ? type->line : site.line};
  finding.message = fmt::format("{} takes {}, and a cell of {}() holds {}",
                                type != nullptr ? fmt::format("'{}'", finding.subject)
                                                : fmt::format("a request of {}()", site.function),
                                bytes_text(site.fixed), site.allocator, cell.size);
  finding.details = {{site.file, site.line,
                      fmt::format("{}() takes it from that pool, whose cells are of {}, as {}", site.function,
                                  bytes_text(cell.size), cell.evidence)}};
  if (type != nullptr && type->padding)
    finding.help = {"padding past the end of a cell is no room: lower the budget to the cell's size"};
  ledger.report(std::move(finding), {{RuleId::cell_outgrown, {site.function}}});
}

void check_cells(const CurrentBuild& build, const Releases&, Ledger& ledger) {
  const Cells cells = pool_cells(build.contract, build.snapshot());
  std::set<std::pair<std::string, std::string>> told;
  for (const Allocation& site : build.snapshot().allocations) {
    const auto cell = cells.find(site.allocator);
    const bool is_constant = site.known && site.size.empty();
    if (cell == cells.end() || !is_constant || site.unlinked || site.fixed <= cell->second.size) continue;
    const auto use =
        std::ranges::find(site.uses, site.type, [](const TypeUse& each) { return each.type.name; });
    const Type* type = use == site.uses.end() ? nullptr : build.snapshot().find(use->type);
    if (told.emplace(site.allocator, type != nullptr ? type->name : site.function).second)
      report_outgrown(build, site, type, cell->second, ledger);
  }
}

}  // namespace

const Rule cell_outgrown = {
    .id = RuleId::cell_outgrown,
    .name = "cell-outgrown",
    .severity = Severity::error,
    .is_waivable = false,
    .summary = "A type is larger than the cell of its pool.",
    .why = "A pool gives one cell, whatever is asked. The rest of the type would overwrite its neighbour.",
    .example = {.change = R"(
@@ main.c
 struct pair {
   int first, second;
+  int owner;
 };
 void* pool_take(size_t size);
 void* pair_new(void) { return pool_take(sizeof(struct pair)); }
@@ memcontract.yaml
 allocators: {pool_take: {size: 1, cell: 8}}
)",
                .message = "'pair' takes 12 bytes, and a cell of pool_take() holds 8"},
    .advice = "Make the type smaller, take it from the heap, or enlarge the pool's cells.",
    .check_target = check_cells};

}  // namespace memcontract::check::rules
