// padding-moved-field. The padding macros must leave every offset as the plain struct has it.
#include "checker/check/advice.hpp"
#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check::rules {
namespace {

void check_offsets_of(const Build& build, const Type& type, Ledger& ledger) {
  const model::Padding& padding = *type.padding;
  const diff::Tail tail = diff::tail_of(build.snapshot(), type);
  const bool overlaps_tail = tail.field != nullptr && tail.offset < padding.budget;
  if (padding.moved.empty() && !overlaps_tail) return;
  Finding finding = {.about = ItemKind::type,
                     .subject = build.subject(type),
                     .now = type.size,
                     .file = type.file,
                     .line = type.line};
  for (const model::MovedField& moved : padding.moved) {
    const auto field = std::ranges::find(type.fields, moved.name, &model::Field::name);
    if (field == type.fields.end()) continue;
    finding.details.push_back({type.file, field->line,
                               fmt::format("field '{}' is at offset {}, and at {} without the padding",
                                           moved.name, support::offset_text(field->offset_bits),
                                           support::offset_text(moved.plain_offset_bits))});
  }
  shorten(finding.details);
  if (!padding.moved.empty()) {
    finding.message =
        fmt::format("padding '{}' moved its field '{}'", finding.subject, padding.moved.front().name);
    finding.help.emplace_back("in a packed struct, use MEMCONTRACT_BEGIN_PACKED and MEMCONTRACT_END_PACKED");
  } else {
    finding.message =
        fmt::format("the flexible tail '{}' of '{}' starts at offset {}, inside the padding to {}",
                    tail.field->name, finding.subject, tail.offset, bytes_text(padding.budget));
  }
  if (overlaps_tail)
    finding.help.push_back(fmt::format("declare '{}' after MEMCONTRACT_END", tail.field->name));
  ledger.report(std::move(finding), {{RuleId::padding_moved_field, build.waiver_subjects(type)}});
}

void check_offsets(const CurrentBuild& build, const Releases&, Ledger& ledger) {
  for (const Type& type : build.snapshot().types) {
    if (type.padding && type.certified) check_offsets_of(build, type, ledger);
  }
}

}  // namespace

const Rule padding_moved_field = {
    .id = RuleId::padding_moved_field,
    .name = "padding-moved-field",
    .severity = Severity::error,
    .summary = "Padding changed an offset, or overlaps a flexible tail.",
    .why = "Code or data that knows the old offsets would read the wrong bytes.",
    .example = {.change = R"(
@@ main.c
 struct __attribute__((packed)) frame {
+  MEMCONTRACT_BEGIN(frame)
   char tag;
   int value;
+  MEMCONTRACT_END(frame)
 } last;
@@ memcontract.yaml
 types: {frame: {budget: 16, pad: struct}}
)",
                .message = "padding 'frame' moved its field 'value'"},
    .advice = "Use the _PACKED macros in a packed struct, and put a flexible tail after MEMCONTRACT_END.",
    .check_target = check_offsets};

}  // namespace memcontract::check::rules
