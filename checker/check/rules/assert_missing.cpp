// assert-missing. A budget that the compiler also asserts stops growth on machines that run no check.
#include "checker/check/advice.hpp"
#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check::rules {
namespace {

void check_assertions(const CurrentBuild& build, const Releases&, Ledger& ledger) {
  const bool can_see_assertions = build.snapshot().coverage.sources && build.snapshot().problems.empty();
  if (!can_see_assertions) return;
  for (const TypePromise& promise : build.promises()) {
    if (!promise.budget || promise.is_pattern()) continue;
    const auto types = build.types_called(promise.type);
    const auto named =
        std::ranges::find_if(types, [&](const Type* type) { return promise_names(promise, *type); });
    if (named == types.end() || build.asserts(promise, **named)) continue;
    const Type& type = **named;
    Finding finding = finding_at(
        {type.file, type.line, fmt::format("nothing holds '{}' to its budget at compile time", promise.key)},
        promise.key);
    finding.help = {
        fmt::format("add `MEMCONTRACT_ASSERT({}, {});` after the type, and compile with `-include` of the "
                    "output of `memcontract header`",
                    promise.key, c_name(promise, type))};
    ledger.report(std::move(finding), {{RuleId::assert_missing, {promise.key}}});
  }
}

}  // namespace

const Rule assert_missing = {
    .id = RuleId::assert_missing,
    .name = "assert-missing",
    .severity = Severity::warning,
    .summary = "No macro holds a type to its budget at compile time.",
    .details = R"(
A budget on a pattern needs none.
)",
    .why = "A compile error reaches a developer sooner than a check does.",
    .example = {.change = R"(
@@ main.c
 struct timer { int due; };
 void* timer_new(void) { return malloc(sizeof(struct timer)); }
-MEMCONTRACT_ASSERT(timer, struct timer);
@@ memcontract.yaml
 types: {timer: 16}
)",
                .message = "nothing holds 'timer' to its budget at compile time"},
    .advice = "Add MEMCONTRACT_ASSERT(key, type), so that the compiler stops the growth too.",
    .check_target = check_assertions};

}  // namespace memcontract::check::rules
