// Markdown for a pull request's comment or a job's summary. Names from the firmware always stay text.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "checker/report/ci.hpp"
#include "checker/report/escape.hpp"
#include "checker/report/payments.hpp"
#include "checker/report/side_by_side.hpp"
#include "checker/report/text.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::report {
namespace {

// GitHub refuses a comment of more than 65,536 characters. The rest is for what a poster adds.
constexpr std::size_t most_markdown_bytes = 64'000;
constexpr std::size_t most_open_rows = 15;

using Rows = std::vector<std::string>;

/// A page that keeps to the limit by leaving out whole rows, and says how many.
class MarkdownPage {
 public:
  explicit MarkdownPage(std::string heading) : text_(std::move(heading)) {}

  /// Takes at most one part in `parts` of the room that is left.
  void add(const std::string& opening, std::span<const std::string> rows, std::size_t parts,
           const std::string& closing = "") {
    if (rows.empty()) return;
    constexpr std::size_t reserve = 1000;  // for the openings and closings of later sections
    const std::size_t left = most_markdown_bytes - std::min(most_markdown_bytes, text_.size() + reserve);
    const std::size_t limit = text_.size() + left / parts;
    text_ += '\n' + opening;
    std::size_t shown = 0;
    for (; shown < rows.size() && text_.size() + rows[shown].size() <= limit; ++shown) text_ += rows[shown];
    if (shown < rows.size())
      text_ +=
          fmt::format("\n*{} more left out; the HTML and JSON reports have all.*\n", rows.size() - shown);
    text_ += closing;
  }

  void fold(const std::string& summary, const std::string& opening, std::span<const std::string> rows,
            std::size_t parts) {
    add(fmt::format("<details><summary>{}</summary>\n\n{}", summary, opening), rows, parts, "\n</details>\n");
  }

  /// The first rows show, and the others are folded.
  void table(const std::string& head, std::span<const std::string> rows) {
    const std::size_t open = std::min(rows.size(), most_open_rows);
    add(head, rows.first(open), 2);
    fold(fmt::format("{} more", rows.size() - open), head, rows.subspan(open), 2);
  }

  std::string take() { return std::move(text_); }

 private:
  std::string text_;
};

std::string place_code(const std::string& file, int line, Setting setting) {
  return markdown_code(line > 0 && !file.empty() ? fmt::format("{}:{}", file, line) : file, setting);
}

std::string remark_item(const check::Remark& remark) {
  return fmt::format("- {}{}{}\n", place_code(remark.file, remark.line, Setting::paragraph),
                     remark.file.empty() ? "" : ": ", markdown_text(remark.message));
}

std::string named_target(const std::string& target, const check::CheckResult& result) {
  return result.targets.size() > 1 && !target.empty() ? target + ": " : "";
}

std::string finding_row(const Message& message, const check::CheckResult& result) {
  std::string what = markdown_text(named_target(message.target, result) + message.headline.message);
  if (!message.effects.empty()) what += fmt::format(", and {} more with it", message.effects.size());
  if (message.waiver != nullptr) what += "<br>Reason: " + markdown_text(message.waiver->reason);
  return fmt::format("| {0}{1}{0} | {2} | {3} | {4} | {5} |\n", message.level == Level::error ? "**" : "",
                     level_name(message.level), what,
                     message.growth ? fmt::format("{:+}", *message.growth) : "",
                     markdown_text(fmt::format("{}", fmt::join(message.releases, ", "))),
                     place_code(message.headline.file, message.headline.line, Setting::table));
}

std::string finding_details(const Message& message, const check::CheckResult& result) {
  const std::string body = message_body(message);
  if (body.empty()) return {};
  return fmt::format("{} {}\n{}\n", markdown_code(message.rule, Setting::paragraph),
                     markdown_text(named_target(message.target, result) + message.subject),
                     markdown_block(body, "text"));
}

std::string change_row(const diff::TypeChange& change) {
  const auto size = [](const model::Type* type) { return type != nullptr ? std::to_string(type->size) : ""; };
  const Bytes growth =
      (change.now != nullptr ? change.now->size : 0) - (change.was != nullptr ? change.was->size : 0);
  const bool renamed = change.was != nullptr && change.was->name != change.type().name;
  const auto grown = std::ranges::find_if(change.fields, &diff::FieldPair::grew);
  const std::string why = change.cause != nullptr        ? "it holds '" + change.cause->name + "'"
                          : renamed                      ? "it was '" + change.was->name + "'"
                          : grown != change.fields.end() ? diff::describe(*grown)
                          : change.fields.empty()        ? ""
                                                         : diff::describe(change.fields.back());
  const std::string by = change.change == diff::Change::not_compared ? "" : fmt::format("{:+}", growth);
  return fmt::format("| {} | {} | {} | {} | {} | {} |\n", markdown_code(change.type().name, Setting::table),
                     diff::change_name(change.change), size(change.was), size(change.now), by,
                     markdown_text(why));
}

}  // namespace

std::string check_markdown(const check::CheckResult& result) {
  constexpr std::array marks = {"\u2705", "\u274C", "\u2754"};  // by Verdict
  const std::vector<Message> messages = messages_by_cause(result);
  const std::string tally = tally_text(messages, result);
  MarkdownPage page(fmt::format("### {} memcontract: {}\n{}",
                                marks.at(static_cast<std::size_t>(result.verdict)),
                                verdict_meaning(result.verdict), tally.empty() ? "" : '\n' + tally + ".\n"));
  Rows lead;
  for (const std::string& line : lead_lines(result)) lead.push_back(remark_item({.message = line}));
  page.add("", lead, 4);
  Rows approvals;
  for (const contract::Waiver& waiver : result.new_waivers) {
    approvals.push_back(fmt::format("| {} | {} |\n", markdown_text(contract::waiver_sentence(waiver)),
                                    markdown_text(waiver.reason)));
  }
  page.add("| New waiver to approve | Reason |\n|---|---|\n", approvals, 2);

  Rows findings;
  Rows details;
  for (const Message& message : messages) {
    findings.push_back(finding_row(message, result));
    if (std::string text = finding_details(message, result); !text.empty())
      details.push_back(std::move(text));
  }
  page.table("| Level | Finding | Bytes | Releases | Where |\n|---|---|--:|---|---|\n", findings);
  page.fold("Causes and ways out", "", details, 2);

  Rows coverage;
  for (const check::TargetSummary& target : result.targets)
    coverage.push_back(remark_item(
        {.message = fmt::format("{}: {}: {}", target.name, coverage_text(target), ledger_text(target))}));
  for (const auto& [target, remark] : result.notes)
    coverage.push_back(
        remark_item({remark.file, remark.line, named_target(target, result) + remark.message}));
  page.fold("What was checked", "", coverage, 1);
  return page.take();
}

std::string diff_markdown(const std::vector<diff::TypeChange>& changes) {
  Rows rows;
  Rows fields;
  for (const diff::TypeChange& change : changes) {
    rows.push_back(change_row(change));
    if (change.fields.empty() || change.cause != nullptr) continue;
    fields.push_back(fmt::format("{} in {}\n{}\n", markdown_code(change.type().name, Setting::paragraph),
                                 place_code(change.type().file, change.type().line, Setting::paragraph),
                                 markdown_block(side_by_side(change, Colour::off), "text")));
  }
  MarkdownPage page(
      fmt::format("### memcontract: {}\n", changes.empty() ? "no type changed" : change_totals(changes)));
  page.table("| Type | Change | Was | Now | Bytes | Why |\n|---|---|--:|--:|--:|---|\n", rows);
  page.fold("Fields, old beside new", "", fields, 1);
  return page.take();
}

}  // namespace memcontract::report
