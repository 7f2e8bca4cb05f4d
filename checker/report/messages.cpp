#include "checker/report/messages.hpp"
#include "checker/report/payments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "checker/check/causes.hpp"
#include "checker/report/words.hpp"
#include "checker/support/hash.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::report {
namespace {

using check::CheckResult;
using check::Finding;
using check::ItemKind;
using check::Remark;
using check::RuleId;

std::string releases_text(const std::vector<std::string>& releases) {
  if (releases.empty()) return "no release";
  return fmt::format("release{} {}", releases.size() == 1 ? "" : "s", fmt::join(releases, ", "));
}

std::vector<const Finding*> findings_of(const check::Repeated& repeated, const CheckResult& result) {
  std::vector<const Finding*> findings = {&result.findings[repeated.first]};
  for (const std::size_t index : repeated.repeats) findings.push_back(&result.findings[index]);
  return findings;
}

void add_releases(Message& message, const std::vector<const Finding*>& findings) {
  for (const Finding* finding : findings) {
    const std::string& release = finding->release;
    if (!release.empty() && std::ranges::count(message.releases, release) == 0)
      message.releases.insert(std::ranges::upper_bound(message.releases, release, model::release_before),
                              release);
  }
}

void add_growth(Message& message, const std::vector<const Finding*>& findings) {
  for (const Finding* finding : findings) {
    if (finding->growth() <= message.growth) continue;
    message.growth = finding->growth();
    message.is_loss = finding->about == ItemKind::heap;
  }
}

bool has_script(const Finding& finding) {
  return finding.witness && !finding.witness->script.empty();
}

std::string other_releases_text(const std::vector<const Finding*>& findings) {
  std::vector<std::string> releases;
  for (const Finding* repeat : std::span(findings).subspan(1)) {
    const bool differs = repeat->was && repeat->was != findings.front()->was;
    releases.push_back(repeat->release + (differs ? fmt::format(" (was {})", *repeat->was) : ""));
  }
  return releases.empty() ? "" : "the same holds for " + releases_text(releases);
}

/// The short form of what a grown type or API costs; any other finding says it in its own words.
std::string effect_text(const Finding& effect) {
  std::string text = effect.message;
  const bool follows_from_type = effect.cause->kind == check::CauseKind::type;
  if (effect.rule == RuleId::api_grew && follows_from_type) {
    text = fmt::format("{}() {} -> {} bytes", effect.subject, *effect.was, *effect.now);
  } else if (effect.rule == RuleId::type_grew && effect.was != effect.now) {
    const bool has_other_cost =
        effect.cost_was && (effect.cost_was != effect.was || effect.cost_now != effect.now);
    text = fmt::format(
        "'{}' {} -> {} bytes{}", effect.subject, *effect.was, *effect.now,
        has_other_cost ? fmt::format(" ({} -> {} of heap)", *effect.cost_was, *effect.cost_now) : "");
  }
  return text;
}

std::string accept_command(const std::string& subject, const CheckResult& result) {
  std::vector<std::string> words = {"memcontract", "accept"};
  std::ranges::transform(result.flags, std::back_inserter(words), shell_word);
  words.insert(words.end(), {"--reason", "WHY"});
  if (subject.starts_with('-')) words.emplace_back("--");
  words.push_back(shell_word(subject));
  return fmt::format("{}", fmt::join(words, " "));
}

void add_ways_to_accept(Message& message, std::vector<std::string> steps,
                        const std::vector<contract::Waiver>& proposals, const std::string& subject,
                        const CheckResult& result) {
  message.steps = std::move(steps);
  if (message.level > Level::warning || proposals.empty()) return;
  message.accept_command = accept_command(subject, result);
  if (message.level != Level::error) return;
  std::ranges::transform(proposals, std::back_inserter(message.proposals), contract::waiver_yaml);
  const bool grants =
      std::ranges::any_of(proposals, [](const contract::Waiver& waiver) { return !waiver.grants.empty(); });
  message.steps.push_back(fmt::format("run `{}`, which writes {}{}", message.accept_command,
                                      proposals.size() == 1 ? "this waiver" : "these waivers",
                                      grants ? ", and gives the apps a grant from the reserve" : ""));
}

Message message_of(const Finding& finding) {
  return {.level = check::level_of(finding),
          .rule = std::string(check::rule_of(finding.rule).name),
          .subject = finding.subject,
          .target = finding.target,
          .headline = finding.remark(),
          .changed_line = finding.line,
          .is_about_type = finding.about == ItemKind::type,
          .details = finding.details,
          .help = finding.help,
          .waiver = finding.waiver ? &*finding.waiver : nullptr,
          .script_finding = has_script(finding) ? &finding : nullptr,
          .origin = finding.origin};
}

/// A pull request shows a remark only on a line of its diff, and that is the field's and not the struct's.
void lead_with_field(Message& message, const Remark& field) {
  message.headline = {field.file, field.line != 0 ? field.line : message.headline.line,
                      fmt::format("{}, so {}", field.message, message.headline.message)};
  std::erase_if(message.details, [&](const Remark& detail) { return detail.message == field.message; });
}

/// Where a waiver falls short is told once, whichever finding it is a detail of.
void add_shortfalls(Message& message, const Finding& effect) {
  for (const Remark& detail : effect.details) {
    const auto is_same_waiver = [&](const Remark& told) {
      return told.line == detail.line && told.file == detail.file;
    };
    if (detail.message.starts_with("the waiver for") && std::ranges::none_of(message.details, is_same_waiver))
      message.details.push_back(detail);
  }
}

Message message_of(const check::CauseGroup& group, const CheckResult& result) {
  const check::Cause& cause = *group.cause;
  Message message = message_of(result.findings[group.leader]);
  if (group.head) {
    const std::vector<const Finding*> head = findings_of(*group.head, result);
    add_releases(message, head);
    add_growth(message, head);
    message.other_releases = other_releases_text(head);
  } else {
    message.subject = cause.subject;
    message.headline = cause.remark;
    message.details = cause.details;
    message.is_about_type = cause.kind == check::CauseKind::type;
  }
  message.subject_line = message.headline.line;
  if (cause.field) lead_with_field(message, *cause.field);
  message.changed_line = message.headline.line;
  for (const check::Repeated& repeated : group.effects) {
    const std::vector<const Finding*> findings = findings_of(repeated, result);
    const Finding& effect = *findings.front();
    add_releases(message, findings);
    // What is accepted already, and other words for the cause itself, would only distract from what fails.
    const bool is_settled = group.level <= Level::warning && check::level_of(effect) > Level::warning;
    const bool restates_cause = effect.states_cause && effect.file == cause.remark.file &&
                                effect.line == cause.remark.line &&
                                (!group.head || cause.kind == check::CauseKind::code);
    if (is_settled || restates_cause) continue;
    if (!group.head) add_growth(message, findings);
    if (!group.head && message.effects.empty()) message.other_releases = other_releases_text(findings);
    add_shortfalls(message, effect);
    if (message.script_finding == nullptr && has_script(effect)) message.script_finding = &effect;
    message.effects.push_back({&effect, effect_text(effect)});
  }
  std::ranges::stable_sort(message.effects, {}, [](const Effect& effect) { return effect.finding->about; });
  message.help = group.help;
  add_ways_to_accept(message, group.steps, group.proposals, cause.subject, result);
  return message;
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

std::vector<Message> with_problems(std::vector<Message> messages, const CheckResult& result) {
  for (Message& message : messages) {
    if (message.origin == check::Origin::inherited && message.level <= Level::warning)
      message.headline.message += fmt::format(" (inherited from {})", result.against);
  }
  for (const auto& [target, remark] : result.problems) {
    messages.push_back({.level = Level::inconclusive,
                        .rule = std::string(inconclusive_rule),
                        .subject = remark.file == result.contract_file ? "" : remark.file,
                        .target = target,
                        .headline = remark,
                        .changed_line = remark.line});
  }
  std::ranges::stable_sort(messages, {}, [](const Message& message) {
    return std::pair(message.level, message.origin == check::Origin::inherited);
  });
  give_identities(messages);
  return messages;
}

/// Each kind has a share of the lines, so that many prices or types cannot crowd out the apps.
std::string effects_text(const std::vector<Effect>& effects) {
  std::string text;
  std::map<ItemKind, std::size_t> counts;
  std::size_t left_out = 0;
  for (const Effect& effect : effects) {
    const std::size_t most = effect.finding->about == ItemKind::price ? 4 : 12;
    if (++counts[effect.finding->about] > most) {
      ++left_out;
    } else {
      text += fmt::format("  {}{}\n", place_text(effect.finding->file, effect.finding->line), effect.text);
    }
  }
  return left_out == 0 ? text : text + fmt::format("  and {} more, which --format json lists\n", left_out);
}

std::string steps_text(const Message& message) {
  if (message.steps.empty()) return {};
  std::string text =
      message.steps.size() == 1 ? "help: to accept it, " + message.steps.front() : "help: to accept it:";
  for (std::size_t i = 0; message.steps.size() > 1 && i < message.steps.size(); ++i)
    text += fmt::format("\n  {}. {}", i + 1, message.steps[i]);
  text += message.proposals.empty() ? "\n" : ":\n";
  for (const std::string& proposal : message.proposals) text += "  " + proposal + '\n';
  return text;
}

}  // namespace

std::string_view level_name(Level level) {
  constexpr std::array<std::string_view, 5> names = {"error", "inconclusive", "warning", "waived", "note"};
  return names.at(static_cast<std::size_t>(level));
}

std::vector<Message> messages_by_cause(const CheckResult& result, InheritedWarnings inherited) {
  std::vector<Message> messages;
  for (const check::CauseGroup& group : result.causes) {
    const bool is_old = is_inherited(group, result);
    if (is_old && group.level == Level::warning && inherited == InheritedWarnings::counted) continue;
    Message& message = messages.emplace_back(message_of(group, result));
    if (!is_old && message.origin == check::Origin::inherited) message.origin = check::Origin::brought;
  }
  return with_problems(std::move(messages), result);
}

std::vector<Message> messages_by_subject(const CheckResult& result) {
  std::vector<Message> messages;
  for (const check::Repeated& repeated : check::merge_releases(result.findings)) {
    const std::vector<const Finding*> findings = findings_of(repeated, result);
    const Finding& finding = *findings.front();
    const check::Cause& cause = *finding.cause;
    Message& message = messages.emplace_back(message_of(finding));
    add_releases(message, findings);
    add_growth(message, findings);
    message.other_releases = other_releases_text(findings);
    add_ways_to_accept(message, finding.steps, finding.proposals, cause.subject, result);
    if (finding.states_cause) {
      if (cause.field && cause.field->line != 0) message.changed_line = cause.field->line;
    } else if (std::ranges::count(message.details, cause.remark.message, &Remark::message) == 0) {
      message.details.push_back({cause.remark.file, cause.remark.line, "because " + cause.remark.message});
      message.details.insert(message.details.end(), cause.details.begin(), cause.details.end());
    }
  }
  return with_problems(std::move(messages), result);
}

std::vector<Message> approval_messages(const CheckResult& result) {
  std::vector<Message> messages;
  for (const contract::Waiver& waiver : result.new_waivers) {
    const int line = waiver.position.line;
    messages.push_back({.level = Level::warning,
                        .rule = "new-waiver",
                        .subject = waiver.rule + ' ' + waiver.subject,
                        .target = waiver.target,
                        .headline = {waiver.file, line,
                                     fmt::format("new waiver to approve: {}: {}",
                                                 contract::waiver_sentence(waiver), waiver.reason)},
                        .changed_line = line});
  }
  give_identities(messages);
  return messages;
}

std::string effects_heading(const Message& message) {
  constexpr auto nouns = std::to_array<std::pair<ItemKind, std::string_view>>({{ItemKind::type, "type"},
                                                                               {ItemKind::site, "site"},
                                                                               {ItemKind::api, "API"},
                                                                               {ItemKind::price, "operation"},
                                                                               {ItemKind::app, "app"}});
  std::vector<std::string> parts;
  std::size_t total = 0;
  for (const auto& [kind, noun] : nouns) {
    std::set<std::string_view> subjects;
    for (const Effect& effect : message.effects) {
      const RuleId rule = effect.finding->rule;
      const bool is_cost = rule == RuleId::type_grew || rule == RuleId::allocation_grew ||
                           rule == RuleId::api_grew || rule == RuleId::workload_grew ||
                           rule == RuleId::price_grew || rule == RuleId::app_outgrew;
      if (is_cost && effect.finding->about == kind) subjects.insert(effect.finding->subject);
    }
    total += subjects.size();
    if (!subjects.empty()) parts.push_back(support::count_text(subjects.size(), noun));
  }
  if (parts.empty()) return "because of it";
  const std::string last = parts.back();
  parts.pop_back();
  return fmt::format("because of it, {}{}{} cost{} more", fmt::join(parts, ", "),
                     parts.empty() ? "" : " and ", last, total == 1 ? "s" : "");
}

std::string message_body(const Message& message) {
  std::string text;
  for (const Remark& detail : message.details)
    text += fmt::format("{}{}\n", place_text(detail.file, detail.line), detail.message);
  if (!message.other_releases.empty()) text += message.other_releases + '\n';
  if (!message.effects.empty()) text += effects_heading(message) + ":\n";
  text += effects_text(message.effects);
  if (const contract::Waiver* waiver = message.waiver)
    text += fmt::format("{}reason: {}\n", place_text(waiver->file, waiver->position.line), waiver->reason);
  for (const std::string& help : message.help) text += fmt::format("help: {}\n", help);
  return text + steps_text(message);
}

std::string coverage_text(const check::TargetSummary& target) {
  return fmt::format("{} of {}{} checked against {}",
                     support::grouped_number(static_cast<std::int64_t>(target.covered_types)),
                     grouped_count(target.types, "type"),
                     target.apis == 0 ? "" : " and " + grouped_count(target.apis, "API"),
                     releases_text(target.releases));
}

std::string scripts_tally_text(const check::ScriptTally& tally) {
  std::string text =
      fmt::format("{} run beside release {}: {} dearer, {} cheaper", grouped_count(tally.scripts, "script"),
                  tally.release, support::grouped_number(static_cast<Bytes>(tally.dearer)),
                  support::grouped_number(static_cast<Bytes>(tally.cheaper)));
  if (tally.other_result > 0) text += fmt::format(", {} with another result", tally.other_result);
  if (tally.unfinished > 0) text += fmt::format(", {} not compared", tally.unfinished);
  return text;
}

std::string ledger_text(const check::TargetSummary& target) {
  std::vector<std::string> parts;
  for (const model::Outcome outcome : model::all_outcomes) {
    const auto count = std::ranges::count(
        target.ledger, outcome, [](const check::Account& account) { return account.judgement.outcome; });
    if (count > 0 || outcome == model::Outcome::held)
      parts.push_back(fmt::format("{} {}", support::grouped_number(count), model::outcome_name(outcome)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string_view verdict_meaning(check::Verdict verdict) {
  constexpr std::array<std::string_view, 3> meanings = {
      "the contract holds", "the contract is violated",
      "nothing failed, but not everything could be checked"};
  return meanings.at(static_cast<std::size_t>(verdict));
}

std::size_t count_unproved(const std::vector<Message>& messages) {
  return std::ranges::count_if(messages, [](const Message& message) {
    return message.level == Level::warning && message.rule == check::rule_of(RuleId::unproved_change).name;
  });
}

std::string tally_text(const std::vector<Message>& messages, const CheckResult& result) {
  const auto count = [&](Level level) -> std::size_t {
    return std::ranges::count(messages, level, &Message::level);
  };
  const std::size_t unproved = count_unproved(messages);
  std::vector<std::string> parts;
  if (count(Level::error) > 0) parts.push_back(support::count_text(count(Level::error), "error"));
  if (count(Level::warning) > unproved)
    parts.push_back(support::count_text(count(Level::warning) - unproved, "warning"));
  if (unproved > 0) parts.push_back(support::count_text(unproved, "unproved change"));
  if (!result.problems.empty()) parts.push_back(support::count_text(result.problems.size(), "open question"));
  if (count(Level::waived) > 0) parts.push_back(fmt::format("{} waived", count(Level::waived)));
  if (!result.new_waivers.empty())
    parts.push_back(support::count_text(result.new_waivers.size(), "new waiver") + " to approve");
  return fmt::format("{}", fmt::join(parts, ", "));
}

Remark anchor_of(const Message& message, const CheckResult& result, const Locator& locate) {
  if (std::string file = locate(message.headline.file); !file.empty())
    return {std::move(file), std::max(message.changed_line, 1)};
  const std::string contract = locate(result.contract_file);
  return {contract.empty() ? std::filesystem::path(result.contract_file).filename().string() : contract, 1};
}

std::string title_of(const Message& message, const CheckResult& result, const Locator& locate) {
  const Remark& headline = message.headline;
  return (result.targets.size() > 1 && !message.target.empty() ? message.target + ": " : "") +
         (locate(headline.file).empty() ? place_text(headline.file, headline.line) : "") + headline.message;
}

}  // namespace memcontract::report
