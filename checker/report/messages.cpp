#include "checker/report/messages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "checker/check/baseline.hpp"
#include "checker/report/finding_groups.hpp"
#include "checker/report/words.hpp"
#include "checker/support/hash.hpp"

namespace memcontract::report {
namespace {

std::optional<Bytes> growth_of(const check::Finding& finding) {
  if (finding.cost_was && finding.cost_now) return *finding.cost_now - *finding.cost_was;
  if (finding.was && finding.now) return *finding.now - *finding.was;
  return finding.cost_now;
}

void add_entry(Message& message, const Entry& entry, bool own_growth) {
  std::vector<const check::Finding*> findings = entry.repeats;
  findings.push_back(entry.finding);
  for (const check::Finding* finding : findings) {
    if (own_growth) message.growth = std::max(message.growth, growth_of(*finding));
    if (!finding->release.empty() && std::ranges::count(message.releases, finding->release) == 0) {
      message.releases.insert(
          std::ranges::upper_bound(message.releases, finding->release, check::release_before),
          finding->release);
    }
  }
  if (message.level != Level::error || !entry.finding->proposal) return;
  std::string proposal = waiver_yaml(*entry.finding->proposal);
  if (std::ranges::count(message.proposals, proposal) == 0) message.proposals.push_back(std::move(proposal));
}

Message message_of(const check::Finding& finding) {
  const Level level = finding.waiver                                    ? Level::waived
                      : finding.severity == contract::Severity::error   ? Level::error
                      : finding.severity == contract::Severity::warning ? Level::warning
                                                                        : Level::note;
  return {.level = level,
          .rule = finding.rule,
          .subject = finding.subject,
          .target = finding.target,
          .headline = {finding.file, finding.line, finding.message},
          .details = finding.details,
          .help = finding.help,
          .waiver = finding.waiver ? &*finding.waiver : nullptr};
}

// A pull request shows a remark only on a line of its diff, and that is the field's and not the struct's.
int changed_line_of(const Message& message) {
  const bool on_field = message.rule == "type-grew" && !message.details.empty() &&
                        message.details.front().file == message.headline.file &&
                        message.details.front().line > message.headline.line;
  return on_field ? message.details.front().line : message.headline.line;
}

void give_identities(std::vector<Message>& messages) {
  std::vector<Message*> by_place;
  by_place.reserve(messages.size());
  for (Message& message : messages) by_place.push_back(&message);
  std::ranges::stable_sort(by_place, {}, [](const Message* message) {
    return std::tie(message->headline.file, message->headline.line);
  });
  std::map<support::Digest, int> seen;
  for (Message* message : by_place) {
    support::Hasher hasher = support::Hasher().add(message->rule).add(message->target).add(message->subject);
    message->identity = fmt::format("{:016x}", hasher.add(seen[hasher.digest()]++).digest());
  }
}

std::vector<Message> with_problems(std::vector<Message> messages, const check::CheckResult& result) {
  for (const auto& [target, remark] : result.problems) {
    messages.push_back({.level = Level::inconclusive,
                        .rule = std::string(inconclusive_rule),
                        .subject = remark.file == result.contract_file ? "" : remark.file,
                        .target = target,
                        .headline = remark});
  }
  for (Message& message : messages) message.changed_line = changed_line_of(message);
  std::ranges::stable_sort(messages, {}, &Message::level);
  give_identities(messages);
  return messages;
}

std::string releases_text(const std::vector<std::string>& releases) {
  if (releases.empty()) return "no release";
  return fmt::format("release{} {}", releases.size() == 1 ? "" : "s", fmt::join(releases, ", "));
}

}  // namespace

std::string_view level_name(Level level) {
  constexpr std::array<std::string_view, 5> names = {"error", "inconclusive", "warning", "waived", "note"};
  return names.at(static_cast<std::size_t>(level));
}

std::vector<Message> messages_by_cause(const check::CheckResult& result) {
  std::vector<Message> messages;
  const std::vector<Entry> entries = merge_releases(result.findings);
  for (const Group& group : group_by_cause(entries)) {
    Message& message = messages.emplace_back(message_of(group.first()));
    if (group.head != nullptr) {
      add_entry(message, *group.head, true);
    } else {
      const check::Cause& cause = *group.first().cause;
      message.subject = cause.subject;
      message.headline = cause.remark;
      message.details = cause.details;
      if (message.waiver == nullptr) message.help = cause.help;
    }
    for (const Entry* effect : group.effects) {
      message.effects.push_back(effect->finding);
      add_entry(message, *effect, group.head == nullptr);
    }
  }
  return with_problems(std::move(messages), result);
}

std::vector<Message> messages_by_subject(const check::CheckResult& result) {
  std::vector<Message> messages;
  for (const Entry& entry : merge_releases(result.findings)) {
    Message& message = messages.emplace_back(message_of(*entry.finding));
    add_entry(message, entry, true);
    if (const auto& cause = entry.finding->cause) {
      message.details.push_back({cause->remark.file, cause->remark.line, "because " + cause->remark.message});
      message.details.insert(message.details.end(), cause->details.begin(), cause->details.end());
    }
  }
  return with_problems(std::move(messages), result);
}

std::vector<Message> approval_messages(const check::CheckResult& result) {
  std::vector<Message> messages;
  for (const contract::Waiver& waiver : result.new_waivers) {
    const int line = waiver.position.line;
    messages.push_back(
        {.level = Level::warning,
         .rule = "new-waiver",
         .subject = waiver.rule + ' ' + waiver.subject,
         .target = waiver.target,
         .headline = {result.contract_file, line,
                      fmt::format("new waiver to approve: {}: {}", waiver_scope_text(waiver), waiver.reason)},
         .changed_line = line});
  }
  give_identities(messages);
  return messages;
}

std::string effect_text(const check::Finding& effect) {
  const std::string subject = effect.rule == "api-grew" ? effect.subject + "()" : "'" + effect.subject + "'";
  return fmt::format("{} {} -> {} bytes", subject, effect.was.value_or(0), effect.now.value_or(0));
}

std::string message_body(const Message& message, const check::CheckResult& result) {
  constexpr std::size_t most_effects = 20;
  std::string text;
  for (const check::Remark& detail : message.details)
    text += fmt::format("{}{}\n", place_text(detail.file, detail.line), detail.message);
  if (message.releases.size() > 1)
    text += fmt::format("this holds for {}\n", releases_text(message.releases));
  for (std::size_t i = 0; i < std::min(most_effects, message.effects.size()); ++i)
    text += fmt::format("because of it: {}\n", effect_text(*message.effects[i]));
  if (message.effects.size() > most_effects)
    text += fmt::format("and {} more\n", message.effects.size() - most_effects);
  if (message.waiver != nullptr) text += fmt::format("waived: {}\n", message.waiver->reason);
  for (const std::string& help : message.help) text += fmt::format("help: {}\n", help);
  if (!message.proposals.empty()) {
    text += fmt::format("help: to accept it, add this under `waivers:` in {}\n  {}\n", result.contract_file,
                        fmt::join(message.proposals, "\n  "));
  }
  return text;
}

std::string waiver_scope_text(const contract::Waiver& waiver) {
  std::string text = fmt::format("{} of '{}'", waiver.rule, waiver.subject);
  if (waiver.up_to) text += fmt::format(", up to {} bytes", *waiver.up_to);
  if (!waiver.releases.empty()) text += ", for " + releases_text(waiver.releases);
  return waiver.target.empty() ? text : text + ", on " + waiver.target;
}

std::string coverage_text(const check::TargetSummary& target) {
  return fmt::format("{} of {}{} checked against {}", target.covered_types,
                     support::count_text(target.types, "type"),
                     target.apis == 0 ? "" : " and " + support::count_text(target.apis, "API"),
                     releases_text(target.releases));
}

std::string_view verdict_meaning(check::Verdict verdict) {
  constexpr std::array<std::string_view, 3> meanings = {
      "the contract holds", "the contract is violated",
      "nothing failed, but not everything could be checked"};
  return meanings.at(static_cast<std::size_t>(verdict));
}

std::string tally_text(const std::vector<Message>& messages, const check::CheckResult& result) {
  std::vector<std::string> parts;
  const auto count = [&](Level level) { return std::ranges::count(messages, level, &Message::level); };
  if (count(Level::error) > 0) parts.push_back(support::count_text(count(Level::error), "error"));
  if (count(Level::warning) > 0) parts.push_back(support::count_text(count(Level::warning), "warning"));
  if (!result.problems.empty()) parts.push_back(support::count_text(result.problems.size(), "open question"));
  if (count(Level::waived) > 0) parts.push_back(fmt::format("{} waived", count(Level::waived)));
  if (!result.new_waivers.empty())
    parts.push_back(support::count_text(result.new_waivers.size(), "new waiver") + " to approve");
  return fmt::format("{}", fmt::join(parts, ", "));
}

check::Remark anchor_of(const Message& message, const check::CheckResult& result, const Locator& locate) {
  if (std::string file = locate(message.headline.file); !file.empty())
    return {std::move(file), std::max(message.changed_line, 1)};
  const std::string contract = locate(result.contract_file);
  return {contract.empty() ? std::filesystem::path(result.contract_file).filename().string() : contract, 1};
}

std::string title_of(const Message& message, const check::CheckResult& result, const Locator& locate) {
  const check::Remark& headline = message.headline;
  return (result.targets.size() > 1 && !message.target.empty() ? message.target + ": " : "") +
         (locate(headline.file).empty() ? place_text(headline.file, headline.line) : "") + headline.message;
}

}  // namespace memcontract::report
