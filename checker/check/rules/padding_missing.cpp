// padding-missing. Files that disagree on a layout corrupt its data, so this can be neither waived nor
// lowered.
#include "checker/check/rules/catalogue.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"
#include "contract/header.hpp"

namespace memcontract::check::rules {
namespace {

std::vector<std::string> unpadded_help(const Build& build, const Type& type) {
  std::vector<std::string> help = {
      "compile every file with `-include` of the output of `memcontract header`: files that disagree on a "
      "layout "
      "corrupt its data"};
  const auto namesakes = build.types_called(type.name);
  const auto padded =
      std::ranges::find_if(namesakes, [](const Type* other) { return other->padding.has_value(); });
  if (padded == namesakes.end()) {
    help.push_back(
        fmt::format("put its fields between MEMCONTRACT_BEGIN({0}) and MEMCONTRACT_END({0}), as `memcontract "
                    "pad --write` does",
                    build.promised(type).padded->key));
  } else if ((*padded)->file != type.file) {
    help.push_back(fmt::format("if the entry means only the other '{}', add `file: {}` to it", type.name,
                               (*padded)->file));
  }
  return help;
}

/// `promised` is the budget that the contract pads the type to, if it does.
void report_wrong_padding(const CurrentBuild& build, const Type& type, std::optional<Bytes> promised,
                          Ledger& ledger) {
  Finding finding = {.subject = build.subject(type),
                     .was = promised,
                     .now = type.size,
                     .file = type.file,
                     .line = type.line};
  const std::string viewer = type.seen_in.empty() ? "the build" : type.seen_in;
  if (type.padding) {
    finding.message = fmt::format("{} sees '{}' padded to {}, but the contract {}", viewer, finding.subject,
                                  bytes_text(type.padding->budget),
                                  promised ? fmt::format("says {}", *promised) : "does not pad it");
    finding.help = {"the generated header is out of date: run `memcontract header` again"};
    if (fs::exists(support::watched(contract::own_header_file(build.contract, type.padding->key))))
      finding.help = {"the type's own header is out of date: run `memcontract pad --write`"};
  } else {
    finding.message =
        fmt::format("{} sees '{}' without its padding to {}", viewer, finding.subject, bytes_text(*promised));
    finding.help = unpadded_help(build, type);
  }
  ledger.report(std::move(finding), {{RuleId::padding_missing, build.waiver_subjects(type)}});
}

void check_padding(const CurrentBuild& build, const Releases&, Ledger& ledger) {
  std::map<std::string_view, std::optional<Bytes>> padded_to;
  for (const TypePromise& promise : build.promises()) {
    if (promise.pad == Pad::in_struct) padded_to[promise.key] = promise.budget;
  }
  for (const Type& type : build.snapshot().types) {
    const TypePromise* entry = build.promised(type).padded;
    if (entry == nullptr && !type.padding) continue;
    const std::optional<Bytes> promised = entry != nullptr ? entry->budget : padded_to[type.padding->key];
    if (!type.padding || type.padding->budget != promised)
      report_wrong_padding(build, type, promised, ledger);
  }
}

}  // namespace

const Rule padding_missing = {
    .id = RuleId::padding_missing,
    .name = "padding-missing",
    .severity = Severity::error,
    .is_waivable = false,
    .summary = "A file sees a padded type without its padding.",
    .why = "Files that disagree on a type's size corrupt each other's data.",
    .example = {.given = "The header of budgets is not written again after this change:",
                .change = R"(
@@ main.c
 MEMCONTRACT_TYPEDEF_STRUCT(timer, int due;);
@@ memcontract.yaml
+types: {timer: {budget: 16, pad: struct}}
)",
                .message = "the build sees 'timer' without its padding to 16 bytes"},
    .advice =
        "Run `memcontract header` again, and give the header to every file with -include;\n"
        "memcontract_enforce() does both in CMake.",
    .check_target = check_padding};

}  // namespace memcontract::check::rules
