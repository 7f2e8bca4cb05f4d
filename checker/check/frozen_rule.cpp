#include <fmt/core.h>

#include "checker/check/advice.hpp"
#include "checker/check/rules.hpp"

namespace memcontract::check {
namespace {

/// Follows fields and not names, since the bytes of a frozen type are those of whatever it holds.
void add_layout_changes(const diff::Comparison& types, const diff::TypePair& pair,
                        std::set<diff::TypePair>& seen, std::vector<Remark>& changes) {
  const std::string inside = seen.empty() ? "" : fmt::format("in '{}', which it holds, ", pair.now->name);
  if (!seen.insert(pair).second) return;
  for (const diff::FieldPair& field : diff::match_fields(*pair.was, *pair.now)) {
    const int line = field.now != nullptr ? field.now->line : pair.now->line;
    if (field.changes_layout()) changes.push_back({pair.now->file, line, inside + diff::describe(field)});
    if (field.was == nullptr || field.now == nullptr) continue;
    if (field.was->record && field.now->record) {
      const diff::TypePair member = {types.was().find(*field.was->record),
                                     types.now().find(*field.now->record)};
      if (member.was != nullptr && member.now != nullptr) add_layout_changes(types, member, seen, changes);
    } else if (!field.changes_layout() && field.was->record.has_value() != field.now->record.has_value()) {
      changes.push_back({pair.now->file, line,
                         inside + diff::describe({field.was, field.now, diff::FieldChange::retyped})});
    }
  }
}

}  // namespace

void check_frozen(const Release& release, Ledger& ledger) {
  for (const diff::TypePair& pair : release.types.pairs()) {
    if (!release.now.terms(*pair.now).frozen || !pair.now->certified) continue;
    Finding finding = release.finding("layout-changed", pair);
    if (!pair.was->certified) {
      ledger.problem({finding.file, finding.line,
                      fmt::format("the compiler did not confirm the layout of '{}' in release {}",
                                  finding.subject, release.name)});
      continue;
    }
    std::set<diff::TypePair> seen;
    add_layout_changes(release.types, pair, seen, finding.details);
    if (finding.details.empty() && finding.was == finding.now) continue;
    shorten(finding.details);
    finding.message =
        fmt::format("'{}' is frozen, but its layout changed since release {}", finding.subject, release.name);
    if (finding.was != finding.now)
      finding.message += fmt::format(", from {} to {}", *finding.was, support::bytes_text(*finding.now));
    finding.help = {"restore the layout, and put new data in a new type"};
    ledger.report(std::move(finding), {release.now.waiver_subjects(*pair.now)});
  }
}

}  // namespace memcontract::check
