// layout-changed. It follows fields and not names, since the bytes of a frozen type are those of whatever it
// contains.
#include "checker/check/advice.hpp"
#include "checker/check/rules/catalogue.hpp"
#include "checker/check/type_growth.hpp"

namespace memcontract::check::rules {
namespace {

void add_layout_changes(const diff::Comparison& types, const TypePair& pair, std::set<TypePair>& seen,
                        std::vector<Remark>& changes) {
  const std::string inside = seen.empty() ? "" : fmt::format("in '{}', which it holds, ", pair.now->name);
  if (!seen.insert(pair).second) return;
  for (const diff::FieldPair& field : diff::match_fields(*pair.was, *pair.now)) {
    const int line = field.now != nullptr ? field.now->line : pair.now->line;
    if (field.changes_layout()) changes.push_back({pair.now->file, line, inside + diff::describe(field)});
    if (field.was == nullptr || field.now == nullptr) continue;
    if (field.was->record && field.now->record) {
      const TypePair member = {types.was().find(*field.was->record), types.now().find(*field.now->record)};
      if (member.was != nullptr && member.now != nullptr) add_layout_changes(types, member, seen, changes);
    } else if (!field.changes_layout() && field.was->record.has_value() != field.now->record.has_value()) {
      changes.push_back({pair.now->file, line,
                         inside + diff::describe({field.was, field.now, diff::FieldChange::retyped})});
    }
  }
}

/// Names play no part.
support::Digest layout_digest(const Snapshot& snapshot, const Type& type, int depth = 0) {
  constexpr int deepest = 8;
  support::Hasher hasher = support::Hasher().add(type.size);
  for (const model::Field& field : type.fields) {
    const Type* member = field.record && depth < deepest ? snapshot.find(*field.record) : nullptr;
    hasher.add(field.offset_bits)
        .add(field.size_bits)
        .add(member != nullptr ? layout_digest(snapshot, *member, depth + 1) : 0);
  }
  return hasher.digest();
}

void compare_frozen_types(const Release& release, Ledger& ledger) {
  for (const TypePair& pair : release.types.pairs()) {
    if (!release.now.promised(*pair.now).frozen || !pair.now->certified) continue;
    Finding finding = release.finding(pair);
    if (!pair.was->certified) {
      ledger.problem({finding.file, finding.line,
                      fmt::format("the compiler did not confirm the layout of '{}' in release {}",
                                  finding.subject, release.name)});
      continue;
    }
    std::set<TypePair> seen;
    add_layout_changes(release.types, pair, seen, finding.details);
    if (finding.details.empty() && finding.was == finding.now) continue;
    shorten(finding.details);
    finding.message =
        fmt::format("'{}' is frozen, but its layout changed since release {}", finding.subject, release.name);
    if (finding.was != finding.now)
      finding.message += fmt::format(", from {} to {}", *finding.was, bytes_text(*finding.now));
    finding.help = {"restore the layout, and put new data in a new type"};
    if (finding.now > finding.was) finding.cause = growth_cause(release, pair);
    ledger.report(std::move(finding),
                  {{RuleId::layout_changed,
                    release.now.waiver_subjects(*pair.now),
                    {digest_figure("layout", layout_digest(release.now.snapshot(), *pair.now))}}});
  }
}

}  // namespace

const Rule layout_changed = {
    .id = RuleId::layout_changed,
    .name = "layout-changed",
    .severity = Severity::error,
    .summary = "An offset or size changed in a frozen type.",
    .details = R"(
The types that it contains are frozen too. A field may get another name or scalar type in its place.
)",
    .why = "Data in flash, or another program, was written for the old offsets.",
    .example = {.change = R"(
@@ main.c
-struct settings { short volume; short tone; } saved;
+struct settings { short tone; short volume; } saved;
@@ memcontract.yaml
 types: {settings: {frozen: true}}
)",
                .message = "'settings' is frozen, but its layout changed since release 1.0"},
    .advice = "Restore the offsets, and put new fields in a new type.",
    .compare_release = compare_frozen_types};

}  // namespace memcontract::check::rules
