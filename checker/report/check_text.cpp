// A check's result for a terminal. Unless it is verbose, it shows only what someone has to act on, so a
// passing check is a few lines however many waivers apply.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "checker/report/messages.hpp"
#include "checker/report/payments.hpp"
#include "checker/report/text.hpp"
#include "checker/report/words.hpp"

namespace memcontract::report {
namespace {

class CheckWriter {
 public:
  CheckWriter(const check::CheckResult& result, Verbosity verbosity)
      : result_(result), is_verbose_(verbosity == Verbosity::verbose) {}

  std::string write() {
    const std::vector<Message> messages =
        messages_by_cause(result_, is_verbose_ ? InheritedWarnings::shown : InheritedWarnings::counted);
    for (const std::string& line : lead_lines(result_)) text_ += line + '\n';
    if (!text_.empty()) text_ += '\n';
    for (const Message& message : messages) write_message(message);
    write_notes();
    for (const check::TargetSummary& target : result_.targets) write_summary(target);
    if (left_out_ > 0) text_ += fmt::format("--verbose shows {}\n", left_out_text(messages));
    const std::string tally = tally_text(messages, result_);
    text_ += fmt::format("{}: {}{}\n", verdict_name(result_.verdict), verdict_meaning(result_.verdict),
                         tally.empty() ? "" : " (" + tally + ")");
    return printable(std::move(text_));
  }

 private:
  void write_headline(const check::Remark& remark, Level level, const std::string& target,
                      std::string_view rule = {}) {
    const bool names_target = result_.targets.size() > 1 && !target.empty();
    text_ += fmt::format("{}{}: {}{}{}\n", place_text(remark.file, remark.line), level_name(level),
                         names_target ? target + ": " : "", remark.message,
                         rule.empty() ? "" : fmt::format(" [{}]", rule));
  }

  void write_message(const Message& message) {
    if (message.level > Level::warning && !is_verbose_) {
      ++left_out_;
      return;
    }
    const bool is_problem = message.level == Level::inconclusive;
    write_headline(message.headline, message.level, message.target, is_problem ? "" : message.rule);
    const std::string body = message_body(message);
    for (std::size_t start = 0; start < body.size(); start = body.find('\n', start) + 1)
      text_ += "  " + body.substr(start, body.find('\n', start) + 1 - start);
    if (!is_problem) text_ += '\n';
  }

  void write_notes() {
    constexpr std::size_t most_notes = 3;
    const std::size_t shown = is_verbose_ ? result_.notes.size() : std::min(most_notes, result_.notes.size());
    for (const auto& [target, remark] : std::span(result_.notes).first(shown))
      write_headline(remark, Level::note, target);
    left_out_ += result_.notes.size() - shown;
    for (const Message& message : approval_messages(result_))
      write_headline(message.headline, Level::note, "");
    if (!text_.empty() && !text_.ends_with("\n\n")) text_ += '\n';
  }

  [[nodiscard]] std::string left_out_text(const std::vector<Message>& messages) const {
    const auto waived =
        static_cast<std::size_t>(std::ranges::count(messages, Level::waived, &Message::level));
    std::string notes = left_out_ == waived ? "" : support::count_text(left_out_ - waived, "more note");
    if (waived == 0) return notes;
    return "what is waived" + (notes.empty() ? "" : ", and " + notes);
  }

  void write_summary(const check::TargetSummary& target) {
    text_ += fmt::format("{}: {}: {}\n", target.name, coverage_text(target), ledger_text(target));
    for (const check::ScriptTally& tally : target.scripts) {
      if (tally.scripts == 0 || (!is_verbose_ && &tally != &target.scripts.back())) continue;
      text_ += fmt::format("{}: {}\n", target.name, scripts_tally_text(tally));
    }
    if (!is_verbose_) return;
    text_ += target.sources ? fmt::format("  {} exact, {} unknown; heap model {}\n",
                                          support::count_text(target.known_sites, "allocation site"),
                                          target.unknown_sites, target.heap)
                            : "  read from ELF, without allocation sites\n";
    if (target.apis > 0)
      text_ += fmt::format("  {}, {} of them bounded\n", support::count_text(target.apis, "API"),
                           target.bounded_apis);
    for (const check::Account& account : target.ledger) {
      if (account.judgement.outcome == model::Outcome::gone)
        text_ += fmt::format("  gone: {}\n", account_text(account));
    }
    write_room(target);
  }

  void write_room(const check::TargetSummary& target) {
    const auto of_budget = [](std::optional<Bytes> budget) {
      return budget ? fmt::format(" of {}", *budget) : "";
    };
    for (const check::HeapUse& use : target.heaps) text_ += "  " + heap_line(use.now);
    for (const check::RamUse& use : target.ram) {
      text_ += fmt::format(
          "  {}: {}{}{}\n",
          use.kind == model::LimitKind::stack ? "stack of " + use.subject + "()" : "static RAM",
          use.bounded ? "" : "unbounded, at least ", support::bytes_text(use.bytes), of_budget(use.budget));
    }
    for (const check::AppSummary& app : target.apps) {
      if (!app.heap.complete) continue;
      text_ += fmt::format("  workload '{}': live peak {} bytes, high water {}{}\n", app.name,
                           app.heap.live_peak, app.heap.high_water, of_budget(app.budget));
    }
    for (const check::Room& room : target.room)
      text_ += fmt::format("  room in '{}', of {}: {}\n", room.subject, support::bytes_text(room.budget),
                           room_history(room));
  }

  const check::CheckResult& result_;
  bool is_verbose_;
  std::size_t left_out_ = 0;
  std::string text_;
};

}  // namespace

std::string check_text(const check::CheckResult& result, Verbosity verbosity) {
  return CheckWriter(result, verbosity).write();
}

}  // namespace memcontract::report
