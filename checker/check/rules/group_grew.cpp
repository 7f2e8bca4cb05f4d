// group-grew. The types of a rework are priced together, each as one block.
#include "checker/check/groups.hpp"
#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check::rules {
namespace {

struct GroupSum {
  Bytes size = 0;
  Bytes cost = 0;
  std::vector<std::string> parts;
  std::vector<const Type*> types;
};

/// Where a name has several layouts, the one that favours the release counts.
enum class Layout { smallest, largest };

GroupSum sum_of(const Build& build, const TypeCounts& counts, Layout layout) {
  GroupSum sum;
  for (const auto& [name, count] : counts) {
    const auto [smallest, largest] = std::ranges::minmax(build.types_called(name), {}, &Type::size);
    const Type& type = layout == Layout::largest ? *largest : *smallest;
    const Sites& sites = build.sites(type);
    const Bytes cost = (sites.empty() ? build.heap() : build.heap_of(*sites.front())).cost(type.size);
    sum.size += model::saturated(type.size, count);
    sum.cost += model::saturated(cost, count);
    sum.types.push_back(&type);
    sum.parts.push_back(fmt::format("{} x '{}' of {}{}", count, name, bytes_text(type.size),
                                    cost == type.size ? "" : fmt::format(" ({} of heap)", cost)));
  }
  return sum;
}

void compare_groups(const Release& release, Ledger& ledger) {
  for (const contract::Rework* group : release.reworks) {
    const GroupSum was = sum_of(release.then, group->was, Layout::smallest);
    const GroupSum now = sum_of(release.now, group->now, Layout::largest);
    Finding finding = finding_at(
        ledger.at(group->position, fmt::format("group '{}' costs {}, and cost {} in release {}", group->name,
                                               bytes_text(now.cost), was.cost, release.name)),
        group->name);
    finding.release = release.name;
    finding.was = was.size;
    finding.now = now.size;
    finding.cost_was = was.cost;
    finding.cost_now = now.cost;
    finding.details = {{.message = fmt::format("it was {}", fmt::join(was.parts, ", "))},
                       {.message = fmt::format("it is {}", fmt::join(now.parts, ", "))}};
    if (now.cost <= was.cost) {
      ledger.allow(RuleId::group_grew, std::move(finding));
      continue;
    }
    ledger.report(std::move(finding),
                  {{RuleId::group_grew, {group->name}, {size_figure(was.size, now.size)}}});
    for (const Type* type : now.types)
      ledger.settle(type, {Outcome::grew, fmt::format("group '{}' grew", group->name)});
  }
}

}  // namespace

const Rule group_grew = {
    .id = RuleId::group_grew,
    .name = "group-grew",
    .severity = Severity::error,
    .summary = "The types of a rework cost more than those they replace.",
    .why = "When a rework replaces types, no single one grows, and the job may still cost more.",
    .example = {.change = R"(
@@ main.c
-struct property { int name, value; };
-void* add(void) { return malloc(sizeof(struct property)); }
+struct pair { int names[2], values[2], next; };
+void* add(void) { return malloc(sizeof(struct pair)); }
@@ memcontract.yaml
+groups: {properties: {was: {property: 2}, now: {pair: 1}}}
)",
                .message = "group 'properties' costs 20 bytes, and cost 16 in release 1.0"},
    .advice =
        "The types under `now`, each priced as one block, must not cost more than those under `was`. Make "
        "the\n"
        "new types smaller, or correct the counts.",
    .compare_release = compare_groups};

}  // namespace memcontract::check::rules
