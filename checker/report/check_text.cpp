#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "checker/report/finding_groups.hpp"
#include "checker/report/messages.hpp"
#include "checker/report/text.hpp"
#include "checker/report/words.hpp"

namespace memcontract::report {
namespace {

class CheckWriter {
 public:
  explicit CheckWriter(const check::CheckResult& result) : result_(result) {}

  std::string write() {
    const std::vector<Entry> entries = merge_releases(result_.findings);
    for (const Group& group : group_by_cause(entries)) write_group(group);
    for (const auto& [target, remark] : result_.problems) write_headline(remark, "inconclusive", target, "");
    for (const auto& [target, remark] : result_.notes) write_headline(remark, "note", target, "");
    for (const Message& message : approval_messages(result_))
      write_headline(message.headline, "note", "", "");
    if (!result_.problems.empty() || !result_.notes.empty() || !result_.new_waivers.empty()) text_ += '\n';
    for (const check::TargetSummary& target : result_.targets) write_summary(target);
    write_verdict();
    return printable(std::move(text_));
  }

 private:
  void write_headline(const check::Remark& remark, std::string_view kind, const std::string& target,
                      const std::string& rule) {
    const bool name_target = result_.targets.size() > 1 && !target.empty();
    text_ +=
        fmt::format("{}{}: {}{}{}\n", place_text(remark.file, remark.line), kind,
                    name_target ? target + ": " : "", remark.message, rule.empty() ? "" : " [" + rule + "]");
  }

  void write_group(const Group& group) {
    const check::Finding& first = group.first();
    const bool headed = group.head != nullptr;
    write_headline(headed ? check::Remark{first.file, first.line, first.message} : first.cause->remark,
                   first.waiver ? "waived" : contract::severity_name(first.severity), first.target,
                   first.rule);
    for (const check::Remark& detail : headed ? first.details : first.cause->details) {
      text_ += fmt::format("  {}{}\n", place_text(detail.file, detail.line), detail.message);
    }
    write_repeats(headed ? *group.head : *group.effects.front(), headed);
    write_effects(group.effects);
    if (first.waiver) {
      text_ += fmt::format("  {}reason: {}\n", place_text(result_.contract_file, first.waiver->position.line),
                           first.waiver->reason);
    } else {
      for (const std::string& help : headed ? first.help : first.cause->help)
        text_ += "  help: " + help + '\n';
      if (first.severity == contract::Severity::error) write_proposals(group);
    }
    text_ += '\n';
  }

  void write_repeats(const Entry& entry, bool with_sizes) {
    std::vector<std::string> releases;
    for (const check::Finding* repeat : entry.repeats) {
      const bool differs = with_sizes && repeat->was && repeat->was != entry.finding->was;
      releases.push_back(repeat->release + (differs ? fmt::format(" (was {})", *repeat->was) : ""));
    }
    if (releases.empty()) return;
    text_ += fmt::format("  the same holds for release{} {}\n", releases.size() == 1 ? "" : "s",
                         fmt::join(releases, ", "));
  }

  void write_effects(const std::vector<const Entry*>& effects) {
    constexpr std::size_t most = 20;
    if (effects.empty()) return;
    const std::size_t apis =
        std::ranges::count_if(effects, [](const Entry* entry) { return entry->finding->rule == "api-grew"; });
    const std::size_t types = effects.size() - apis;
    text_ += fmt::format("  because of it, {}{}{} cost{} more:\n",
                         types == 0 ? "" : support::count_text(types, "type"),
                         types == 0 || apis == 0 ? "" : " and ",
                         apis == 0 ? "" : support::count_text(apis, "API"), effects.size() == 1 ? "s" : "");
    for (std::size_t i = 0; i < std::min(most, effects.size()); ++i) {
      const check::Finding& f = *effects[i]->finding;
      const bool priced = f.cost_was && (f.cost_was != f.was || f.cost_now != f.now);
      const std::string subject = f.rule == "api-grew" ? f.subject + "()" : "'" + f.subject + "'";
      text_ += fmt::format("    {}{} {} -> {} bytes{}\n", place_text(f.file, f.line), subject,
                           f.was.value_or(0), f.now.value_or(0),
                           priced ? fmt::format(" ({} -> {} of heap)", *f.cost_was, *f.cost_now) : "");
    }
    if (effects.size() > most)
      text_ += fmt::format("    and {} more, which --format json lists\n", effects.size() - most);
  }

  void write_proposals(const Group& group) {
    if (!group.first().proposal) return;
    std::vector<const Entry*> entries = group.effects;
    if (group.head != nullptr) entries.insert(entries.begin(), group.head);
    std::string lines;
    for (const Entry* entry : entries) {
      const std::string line = waiver_yaml(*entry->finding->proposal);
      if (proposed_.insert(line).second) lines += "    " + line + '\n';
    }
    text_ += lines.empty() ? "  help: the waiver above covers this too\n"
                           : fmt::format("  help: to accept it, add this under `waivers:` in {}\n{}",
                                         result_.contract_file, lines);
  }

  void write_summary(const check::TargetSummary& target) {
    const std::string against = target.releases.empty()
                                    ? "no release"
                                    : fmt::format("release{} {}", target.releases.size() == 1 ? "" : "s",
                                                  fmt::join(target.releases, ", "));
    const std::string sites = target.sources
                                  ? fmt::format("{} exact, {} unknown; heap model {}",
                                                support::count_text(target.known_sites, "allocation site"),
                                                target.unknown_sites, target.heap)
                                  : "read from ELF, without allocation sites";
    text_ += fmt::format("{}: {} of {} checked against {}; {}\n", target.name, target.covered_types,
                         support::count_text(target.types, "type"), against, sites);
    if (target.apis > 0)
      text_ += fmt::format("  {}, {} of them bounded\n", support::count_text(target.apis, "API"),
                           target.bounded_apis);
    write_room(target);
  }

  void write_room(const check::TargetSummary& target) {
    constexpr std::size_t most = 8;
    for (const check::RamUse& use : std::span(target.ram).first(std::min(most, target.ram.size()))) {
      text_ +=
          fmt::format("  {}: {}{}{}\n", use.kind == "stack" ? "stack of " + use.subject + "()" : "static RAM",
                      use.bounded ? "" : "unbounded, at least ", support::count_text(use.bytes, "byte"),
                      use.budget ? fmt::format(" of {}", *use.budget) : "");
    }
    for (const check::AppSummary& app : target.apps) {
      if (!app.heap.complete) continue;
      text_ +=
          fmt::format("  workload '{}': live peak {} bytes, high water {}{}\n", app.name, app.heap.live_peak,
                      app.heap.high_water, app.budget ? fmt::format(" of {}", *app.budget) : "");
    }
    for (const check::Room& room : std::span(target.room).first(std::min(most, target.room.size()))) {
      text_ += fmt::format("  room in '{}', of {}: {}\n", room.subject,
                           support::count_text(room.budget, "byte"), room_history(room));
    }
    const std::size_t rest =
        std::max(target.ram.size(), most) + std::max(target.room.size(), most) - 2 * most;
    if (rest > 0) text_ += fmt::format("  and {} more, which --format json lists\n", rest);
  }

  void write_verdict() {
    const std::string tally = tally_text(messages_by_cause(result_), result_);
    text_ += fmt::format("{}: {}{}\n", verdict_name(result_.verdict), verdict_meaning(result_.verdict),
                         tally.empty() ? "" : " (" + tally + ")");
  }

  const check::CheckResult& result_;
  std::set<std::string> proposed_;
  std::string text_;
};

}  // namespace

std::string check_text(const check::CheckResult& result) {
  return CheckWriter(result).write();
}

}  // namespace memcontract::report
