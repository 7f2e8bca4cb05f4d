// raw-allocation. An app that pays a type's true size has no padding to spend later.
#include "checker/check/advice.hpp"
#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check::rules {
namespace {

bool is_raw(const Allocation& site, const Type& type) {
  return std::ranges::any_of(site.uses, [&](const TypeUse& use) {
    const bool counts = use.fixed != 0 || use.per_item != 0 || site.type == type.name;
    return use.type == type.ref() && use.member.empty() && counts && !use.promised && !use.exact;
  });
}

/// The oldest release whose apps paid the true size in this function; or null.
const Release* released_raw(const Releases& releases, const Allocation& site, const Type& type) {
  for (const Release& release : releases) {
    for (const TypePair& pair : release.types.pairs_of_now(type)) {
      const auto is_same = [&](const Allocation* was) {
        return was->function == site.function && is_raw(*was, *pair.was);
      };
      if (std::ranges::any_of(release.paid_sites_then(*pair.was), is_same)) return &release;
    }
  }
  return nullptr;
}

std::vector<std::string> raw_help(const TypePromise& entry, const Type& type, const Release* released) {
  const std::string arguments = entry.key + ", " + c_name(entry, type);
  const auto is_budget = [&](const auto& promise) { return promise.second == entry.budget; };
  // MEMCONTRACT_SIZEOF would make the apps of older generations pay for the newest.
  const std::string macro = std::ranges::all_of(entry.generations, is_budget)
                                ? fmt::format("MEMCONTRACT_SIZEOF({})", arguments)
                                : fmt::format("MEMCONTRACT_SIZEOF_FOR({}, GENERATION)", arguments);
  const std::string cost =
      released == nullptr
          ? ""
          : fmt::format(
                "; the apps of release {} paid the true size, so then accept what the padding costs them "
                "with `memcontract accept`",
                released->name);
  return {fmt::format("where an app pays, write {}{}", macro, cost),
          fmt::format("in system code, write MEMCONTRACT_SIZEOF_EXACT({})", arguments),
          "if it is written so, compile the file with `-include` of the output of `memcontract header`"};
}

void check_raw_allocations(const CurrentBuild& build, const Releases& releases, Ledger& ledger) {
  for (const Type& type : build.snapshot().types) {
    const Promised promised = build.promised(type);
    if (!promised.is_padded_at_allocation()) continue;
    const TypePromise& entry = *promised.budgeted;
    std::set<std::pair<std::string_view, int>> reported;
    for (const Allocation* site : build.paid_sites(type)) {
      if (!is_raw(*site, type) || !reported.emplace(site->file, site->line).second) continue;
      Measure measure = {
          RuleId::raw_allocation, build.waiver_subjects(type), {mark_figure("in", site->function)}};
      measure.subjects.push_back(site->function);
      ledger.report({.about = ItemKind::site,
                     .subject = entry.key,
                     .now = type.size,
                     .file = site->file,
                     .line = site->line,
                     .message = fmt::format(
                         "{}() allocates '{}' with its true size, not with the size that apps were promised",
                         site->function, entry.key),
                     .help = raw_help(entry, type, released_raw(releases, *site, type))},
                    {measure});
    }
  }
}

}  // namespace

const Rule raw_allocation = {
    .id = RuleId::raw_allocation,
    .name = "raw-allocation",
    .severity = Severity::error,
    .summary = "A `pad: allocation` type is allocated with plain sizeof.",
    .details = R"(
A request to an allocator that is `tier: internal` may use `sizeof`.
)",
    .why = "Apps that get the tight size today would pay for every later field.",
    .example =
        {.change = R"(
@@ main.c
 struct layer { int x; };
-void* layer_new(void) { return malloc(MEMCONTRACT_SIZEOF(layer, struct layer)); }
+void* layer_new(void) { return malloc(sizeof(struct layer)); }
@@ memcontract.yaml
 types: {layer: {budget: 16, pad: allocation}}
)",
         .message =
             "layer_new() allocates 'layer' with its true size, not with the size that apps were promised"},
    .advice = "Allocate it with MEMCONTRACT_SIZEOF_FOR, or with MEMCONTRACT_SIZEOF_EXACT where no app pays.",
    .check_target = check_raw_allocations};

}  // namespace memcontract::check::rules
