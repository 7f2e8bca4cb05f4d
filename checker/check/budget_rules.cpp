#include <fmt/core.h>

#include <algorithm>

#include "checker/check/advice.hpp"
#include "checker/check/rules.hpp"
#include "contract/names.hpp"

namespace memcontract::check {
namespace {

/// The type in the newest release in which it was within the budget, or null.
const model::Type* last_within(const Releases& releases, const model::Type& type, Bytes budget) {
  for (auto release = releases.rbegin(); release != releases.rend(); ++release) {
    for (const diff::TypePair& pair : release->types.pairs_of_now(type)) {
      if (pair.was->size <= budget) return pair.was;
    }
  }
  return nullptr;
}

void report_over_budget(const Build& build, const Releases& releases, const model::Type& type,
                        const Terms& terms, Ledger& ledger) {
  const Bytes budget = *terms.budget();
  Finding finding = {.rule = "over-budget",
                     .subject = build.subject(type),
                     .was = budget,
                     .now = type.size,
                     .file = type.file,
                     .line = type.line};
  finding.message = fmt::format("'{}' takes {}, {} over its budget of {}", finding.subject,
                                support::bytes_text(type.size), type.size - budget, budget);
  const model::Type* was = last_within(releases, type, budget);
  const auto past = std::ranges::find_if(type.fields, [&](const model::Field& field) {
    return field.offset_bits + field.size_bits > budget * 8;
  });
  if (was != nullptr) {
    finding.details = growth_details({was, &type});
  } else if (past != type.fields.end()) {
    finding.details.push_back(
        {type.file, past->line, fmt::format("field '{}' is the first to end past it", past->name)});
  }
  finding.details.push_back(ledger.at(terms.budgeted->position, "the budget is set here"));
  if (!terms.frozen) finding.help = layout_help(type, was);
  ledger.report(std::move(finding), {build.waiver_subjects(type), type.size});
}

std::string missing_type_help(const Build& build, const Releases& releases,
                              const contract::TypePromise& promise) {
  if (const auto namesakes = build.types_called(promise.type); !namesakes.empty()) {
    return fmt::format("'{}' is declared in {}, which `file: {}` does not match", promise.type,
                       namesakes.front()->file, promise.file);
  }
  for (auto release = releases.rbegin(); release != releases.rend(); ++release) {
    for (const model::Type* old : release->then.types_called(promise.type)) {
      const auto pairs = release->types.pairs_of_was(*old);
      if (pairs.empty() || !promise_names(promise, *old)) continue;
      return fmt::format(
          "it seems to be called '{0}' now; rename the entry to `{0}` and add `was: {1}` to it",
          pairs.front().now->name, promise.type);
    }
  }
  std::vector<std::string> names;
  for (const model::Type& type : build.snapshot().types) {
    names.push_back(type.name);
    names.insert(names.end(), type.aliases.begin(), type.aliases.end());
  }
  if (const auto close = contract::closest_name(promise.type, names))
    return fmt::format("did you mean '{}'?", *close);
  return "if the type was renamed, rename the entry and add `was:`; if it is gone, remove the entry";
}

bool names_any_type(const Build& build, const contract::TypePromise& promise) {
  const auto named = [&](const model::Type& type) { return promise_names(promise, type); };
  if (promise.is_pattern()) return std::ranges::any_of(build.snapshot().types, named);
  return std::ranges::any_of(build.types_called(promise.type),
                             [&](const model::Type* type) { return named(*type); });
}

Finding entry_finding(const char* rule, const contract::TypePromise& promise, const Remark& remark) {
  return {.rule = rule,
          .subject = promise.key,
          .file = remark.file,
          .line = remark.line,
          .message = remark.message};
}

void check_entry(const Build& build, const Releases& releases, const contract::TypePromise& promise,
                 const std::set<std::string_view>& asserted, Ledger& ledger) {
  const model::Snapshot& snapshot = build.snapshot();
  if (!names_any_type(build, promise)) {
    // Such a pattern protects nothing, and a build without its debugging types is normal.
    if (promise.is_pattern() && promise.internal && !promise.budget && !promise.frozen) return;
    const Remark remark =
        ledger.at(promise.position, fmt::format("'{}' matches no type in the build", promise.type));
    // The type may be in the very file that could not be read.
    if (!snapshot.problems.empty()) return ledger.problem(remark);
    Finding finding = entry_finding("type-missing", promise, remark);
    finding.help = {missing_type_help(build, releases, promise)};
    if (!snapshot.coverage.sources) finding.help.emplace_back(unused_types_hint);
    ledger.report(std::move(finding), {{promise.key}});
  } else if (promise.budget && !promise.is_pattern() && snapshot.coverage.sources &&
             snapshot.problems.empty() && !asserted.contains(promise.key)) {
    const auto types = build.types_called(promise.type);
    const model::Type& type =
        **std::ranges::find_if(types, [&](const model::Type* t) { return promise_names(promise, *t); });
    // The SIZEOF macros assert too.
    const auto by_macro = [&](const model::Allocation* site) {
      return std::ranges::any_of(site->uses, [&](const model::TypeUse& use) {
        return (use.promised || use.exact) && use.type == type.ref();
      });
    };
    if (std::ranges::any_of(build.sites(type), by_macro)) return;
    const bool typedef_name = std::ranges::count(type.aliases, promise.type) != 0;
    Finding finding = entry_finding(
        "assert-missing", promise,
        {type.file, type.line, fmt::format("nothing holds '{}' to its budget at compile time", promise.key)});
    finding.help = {fmt::format(
        "add `MEMCONTRACT_ASSERT({}, {}{});` after the type, and compile with `-include` of "
        "the output of `memcontract header`",
        promise.key, typedef_name ? "" : std::string(model::kind_name(type.kind)) + " ", promise.type)};
    ledger.report(std::move(finding), {{promise.key}});
  }
}

}  // namespace

void check_budgets(const Build& build, const Releases& releases, Ledger& ledger) {
  const model::Snapshot& snapshot = build.snapshot();
  for (const model::Type& type : snapshot.types) {
    const Terms terms = build.terms(type);
    if (type.certified && terms.budget() && type.size > *terms.budget()) {
      report_over_budget(build, releases, type, terms, ledger);
    }
  }
  const std::set<std::string_view> asserted(snapshot.asserted.begin(), snapshot.asserted.end());
  for (const contract::TypePromise& promise : build.promises())
    check_entry(build, releases, promise, asserted, ledger);
}

}  // namespace memcontract::check
