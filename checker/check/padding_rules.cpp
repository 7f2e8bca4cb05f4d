#include <fmt/core.h>

#include <algorithm>

#include "checker/check/advice.hpp"
#include "checker/check/rules.hpp"

namespace memcontract::check {
namespace {

Finding padding_finding(const char* rule, const Build& build, const model::Type& type) {
  return {
      .rule = rule, .subject = build.subject(type), .now = type.size, .file = type.file, .line = type.line};
}

/// `promised` is the budget that the contract pads the type to, if it does.
void report_unpadded(const Build& build, const model::Type& type, std::optional<Bytes> promised,
                     Ledger& ledger) {
  Finding finding = padding_finding("padding-missing", build, type);
  finding.was = promised;
  const std::string viewer = type.seen_in.empty() ? "the build" : type.seen_in;
  if (type.padding) {
    finding.message = fmt::format("{} sees '{}' padded to {}, but the contract {}", viewer, finding.subject,
                                  support::bytes_text(type.padding->budget),
                                  promised ? fmt::format("says {}", *promised) : "does not pad it");
    finding.help = {"the generated header is out of date: run `memcontract header` again"};
  } else {
    finding.message = fmt::format("{} sees '{}' without its padding to {}", viewer, finding.subject,
                                  support::bytes_text(*promised));
    finding.help = {
        "compile every file with `-include` of the output of `memcontract header`: files that "
        "disagree on a layout corrupt its data"};
    const auto namesakes = build.types_called(type.name);
    const auto padded =
        std::ranges::find_if(namesakes, [](const model::Type* other) { return other->padding.has_value(); });
    if (padded == namesakes.end()) {
      finding.help.push_back(
          fmt::format("put its fields between MEMCONTRACT_BEGIN({0}) and MEMCONTRACT_END({0})",
                      build.terms(type).padded->key));
    } else if ((*padded)->file != type.file) {
      finding.help.push_back(fmt::format("if the entry means only the other '{}', add `file: {}` to it",
                                         type.name, (*padded)->file));
    }
  }
  ledger.report(std::move(finding), {build.waiver_subjects(type)});
}

void check_offsets(const Build& build, const model::Type& type, Ledger& ledger) {
  const model::Padding& padding = *type.padding;
  const diff::Tail tail = diff::tail_of(build.snapshot(), type);
  const bool overlaps = tail.field != nullptr && tail.offset < padding.budget;
  if (padding.moved.empty() && !overlaps) return;
  Finding finding = padding_finding("padding-moved-field", build, type);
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
                    tail.field->name, finding.subject, tail.offset, support::bytes_text(padding.budget));
  }
  if (overlaps) finding.help.push_back(fmt::format("declare '{}' after MEMCONTRACT_END", tail.field->name));
  ledger.report(std::move(finding), {build.waiver_subjects(type)});
}

}  // namespace

void check_padding(const Build& build, Ledger& ledger) {
  std::map<std::string_view, std::optional<Bytes>> padded_to;
  for (const contract::TypePromise& promise : build.promises()) {
    if (promise.pad == contract::Pad::in_struct) padded_to[promise.key] = promise.budget;
  }
  for (const model::Type& type : build.snapshot().types) {
    const contract::TypePromise* entry = build.terms(type).padded;
    if (entry == nullptr && !type.padding) continue;
    const auto promised = entry != nullptr ? entry->budget : padded_to[type.padding->key];
    if (!type.padding || type.padding->budget != promised) report_unpadded(build, type, promised, ledger);
    if (type.padding && type.certified) check_offsets(build, type, ledger);
  }
}

}  // namespace memcontract::check
