#include "checker/report/payments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "checker/report/words.hpp"

namespace memcontract::report {
namespace {

using check::Finding;
using check::ItemKind;
using check::Origin;

constexpr std::array by_nearness_to_apps = {ItemKind::app,      ItemKind::script, ItemKind::price,
                                            ItemKind::heap,     ItemKind::api,    ItemKind::type,
                                            ItemKind::function, ItemKind::site};

std::string more_bytes(Bytes bytes) {
  return fmt::format("{} more byte{}", support::grouped_number(bytes), bytes == 1 ? "" : "s");
}

std::string payment_text(const Finding& finding, Bytes bytes) {
  constexpr std::size_t longest_script = 60;
  const std::string script = finding.witness ? finding.witness->script : "";
  const bool is_short = script.size() <= longest_script && script.find('\n') == std::string::npos;
  switch (finding.about) {
    case ItemKind::app:
      return fmt::format("app '{}' needs {}", finding.subject, more_bytes(bytes));
    case ItemKind::script:
      return fmt::format("{} needs {}", is_short ? '`' + script + '`' : "a script", more_bytes(bytes));
    case ItemKind::price:
      return fmt::format("the operation '{}' costs {}", finding.subject, more_bytes(bytes));
    case ItemKind::heap:
      return fmt::format("heap '{}' gives {} less", finding.subject, support::grouped_number(bytes));
    case ItemKind::type:
      return fmt::format("each '{}'{} takes {}", finding.subject,
                         finding.payer.empty() ? "" : " from " + finding.payer + "()", more_bytes(bytes));
    default:
      return fmt::format("{}() takes {}", finding.subject, more_bytes(bytes));
  }
}

/// False if the type is promised no size by generation.
bool add_generations(const Finding& finding, const Payment& common, std::vector<Payment>& payments) {
  bool has_generations = false;
  for (const check::Measured& figure : finding.figures) {
    if (!figure.label.starts_with(contract::label::generation)) continue;
    has_generations = true;
    const auto had = std::ranges::find(finding.inherited_figures, figure.label, &contract::Figure::label);
    Payment& payment = payments.emplace_back(common);
    payment.kind = ItemKind::type;
    payment.generation = figure.label.substr(contract::label::generation.size());
    payment.bytes =
        figure.growth - (had != finding.inherited_figures.end() ? contract::as_measured(*had).growth : 0);
    payment.text = fmt::format("{} apps pay {} for each '{}'", payment.generation, more_bytes(payment.bytes),
                               finding.subject);
  }
  return has_generations;
}

}  // namespace

bool is_inherited(const check::CauseGroup& group, const check::CheckResult& result) {
  std::vector<check::Repeated> members = group.effects;
  if (group.head) members.push_back(*group.head);
  return result.findings[group.leader].origin == Origin::inherited &&
         std::ranges::none_of(members, [&](const check::Repeated& member) {
           const Finding& finding = result.findings[member.first];
           return finding.origin == Origin::brought && check::level_of(finding) == group.level;
         });
}

std::vector<Payment> payments_of(const check::CheckResult& result) {
  std::map<std::string, std::string> newest;
  for (const check::TargetSummary& target : result.targets)
    newest[target.name] = target.releases.empty() ? "" : target.releases.back();
  std::vector<Payment> payments;
  for (const Finding& finding :
       result.against.empty() ? std::span<const Finding>() : std::span(result.findings)) {
    const bool is_newly_waived =
        finding.waiver && std::ranges::any_of(result.new_waivers, [&](const contract::Waiver& waiver) {
          return waiver.file == finding.waiver->file && waiver.position.line == finding.waiver->position.line;
        });
    const bool counts = finding.severity == contract::Severity::error || is_newly_waived;
    if (!counts || finding.origin == Origin::inherited || finding.release != newest[finding.target] ||
        finding.release.empty())
      continue;
    Payment payment = {.target = finding.target,
                       .kind = finding.about,
                       .payer = finding.subject,
                       .bytes = finding.growth().value_or(0) - finding.inherited_growth,
                       .release = finding.origin == Origin::unknown ? finding.release : "",
                       .is_accepted = finding.waiver.has_value()};
    if (add_generations(finding, payment, payments) ||
        std::ranges::count(by_nearness_to_apps, finding.about) == 0)
      continue;
    payment.text = payment_text(finding, payment.bytes);
    payments.push_back(std::move(payment));
  }
  std::ranges::stable_sort(payments, {}, [](const Payment& payment) {
    return std::pair(std::ranges::find(by_nearness_to_apps, payment.kind), -payment.bytes);
  });
  std::set<std::pair<std::string, std::string>> told;
  std::erase_if(payments, [&](const Payment& payment) {
    return payment.bytes <= 0 || !told.emplace(payment.target, payment.text).second;
  });
  return payments;
}

std::vector<std::string> payment_lines(const check::CheckResult& result) {
  constexpr std::size_t most_shown = 6;
  const std::vector<Payment> payments = payments_of(result);
  std::vector<std::string> lines;
  for (const Payment& payment : std::span(payments).first(std::min(most_shown, payments.size()))) {
    lines.push_back(fmt::format("with this change, {}{}{}{}", payment.text,
                                payment.release.empty() ? "" : " than in release " + payment.release,
                                result.targets.size() > 1 ? ", on " + payment.target : "",
                                payment.is_accepted ? " (accepted)" : ""));
  }
  if (payments.size() > most_shown)
    lines.push_back(fmt::format("and {} more pay for it", payments.size() - most_shown));
  return lines;
}

std::string inherited_warnings_text(const check::CheckResult& result) {
  const auto inherited = std::ranges::count_if(result.causes, [&](const check::CauseGroup& group) {
    return group.level == check::Level::warning && is_inherited(group, result);
  });
  if (inherited == 0) return {};
  return fmt::format("{} had {} already", result.against, support::count_text(inherited, "warning"));
}

std::vector<std::string> lead_lines(const check::CheckResult& result) {
  std::vector<std::string> lines = payment_lines(result);
  if (const std::string inherited = inherited_warnings_text(result); !inherited.empty())
    lines.push_back(inherited + ", which --verbose shows");
  return lines;
}

}  // namespace memcontract::report
