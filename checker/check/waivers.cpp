#include "checker/check/waivers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "contract/waivers_v1.hpp"

namespace memcontract::check {
namespace {

support::Digest digest_of(const Measure& measure) {
  support::Hasher hasher =
      support::Hasher().add(static_cast<int>(measure.rule)).add(measure.subjects.front());
  for (const Measured& figure : measure.figures) {
    if (figure.is_relative() && figure.is_written()) hasher.add(figure.label).add(figure.amount);
  }
  return hasher.digest();
}

std::string shortfall_text(const Waiver& waiver, const Measured& figure) {
  const std::string label = figure.label == contract::label::bytes ? "" : figure.label + ": ";
  const contract::Figure* accepted = waiver.find(figure.label);
  if (figure.kind == Measured::Kind::mark && figure.label == "code")
    return "is of code that has changed since";
  if (accepted == nullptr ||
      std::ranges::count(waiver.accepted, figure.label, &contract::Figure::label) > 1 ||
      figure.kind == Measured::Kind::effect)
    return fmt::format("does not accept `{}{}`", label, figure.amount);
  return fmt::format("accepts `{0}{1}`, and this is `{0}{2}`", label, accepted->amount, figure.amount);
}

}  // namespace

bool holds_for_every_release(const Measured& figure) {
  return !figure.is_relative() && (figure.was || figure.label == contract::label::apps);
}

Waivers::Waivers(const Contract& contract) {
  for (const Waiver& waiver : contract.waivers) by_subject_.emplace(waiver.subject, &waiver);
}

void Waivers::begin_target(std::string target, std::string newest_release) {
  target_ = std::move(target);
  newest_ = std::move(newest_release);
  noted_.clear();
}

WaiverList Waivers::about(const Measure& measure, const std::string& release) const {
  WaiverList found;
  for (const std::string& subject : measure.subjects) {
    for (auto [entry, end] = by_subject_.equal_range(subject); entry != end; ++entry) {
      const Waiver* waiver = entry->second;
      const bool is_of_target = target_.empty() || waiver->target.empty() || waiver->target == target_;
      const bool is_of_release = release.empty() || !waiver->ceilings || waiver->ceilings->is_for(release);
      if (waiver->rule == rule_of(measure.rule).name && is_of_target && is_of_release &&
          std::ranges::count(found, waiver) == 0)
        found.push_back(waiver);
    }
  }
  return found;
}

void Waivers::note(const Measure& measure, const std::string& release) {
  noted_.emplace(release, digest_of(measure));
}

/// Whether the newest release has the cause as the waiver's own release had it.
bool Waivers::is_as_when_accepted(const Waiver& waiver, const Measure& measure) const {
  return std::ranges::all_of(measure.figures, [&](const Measured& figure) {
    if (!figure.is_written() || figure.is_of_sibling) return true;
    if (figure.is_relative()) return noted_.contains({waiver.since, digest_of(measure)});
    const auto had_it = [&](const contract::Figure& accepted) {
      return accepted.label == figure.label && (!accepted.was || accepted.was == figure.was);
    };
    return !figure.was || std::ranges::any_of(waiver.accepted, had_it);
  });
}

std::optional<Shortfall> Waivers::shortfall(const Waiver& waiver, const Measure& measure,
                                            const std::string& release) const {
  if (waiver.is_spent) return Shortfall{"was for an earlier change; this one needs a reason of its own"};
  if (waiver.ceilings) {
    std::string text = contract::shortfall(*waiver.ceilings, waiver.rule, measure.figures);
    return text.empty() ? std::nullopt : std::optional(Shortfall{std::move(text)});
  }
  for (const Measured* figure : beyond(waiver.accepted, measure.figures)) {
    if (!is_superseded(release) || holds_for_every_release(*figure))
      return Shortfall{shortfall_text(waiver, *figure), figure};
  }
  const bool is_later =
      release == newest_ && !waiver.since.empty() && model::release_before(waiver.since, release);
  if (!is_later || is_as_when_accepted(waiver, measure)) return std::nullopt;
  return Shortfall{fmt::format("is for a change since release {}, and this is another", waiver.since)};
}

const Waiver* Waivers::covering(const Measure& measure, const std::string& release) const {
  for (const Waiver* waiver : about(measure, release)) {
    if (!shortfall(*waiver, measure, release)) return waiver;
  }
  return nullptr;
}

const Waiver* Waivers::reaching(const Measure& measure, Bytes size, const std::string& release) const {
  const auto is_as_large = [&](const contract::Figure& figure) {
    return (figure.was || figure.label == contract::label::bytes) &&
           contract::number_in(figure.amount) >= size;
  };
  for (const Waiver* waiver : about(measure, release)) {
    if (contract::ceilings_of(*waiver).up_to >= size || std::ranges::any_of(waiver->accepted, is_as_large))
      return waiver;
  }
  return nullptr;
}

void Waivers::excuse(const std::string& subject) {
  for (auto [entry, end] = by_subject_.equal_range(subject); entry != end; ++entry) use(*entry->second);
}

bool allows_as_much(const Waiver& a, const Waiver& b) {
  const auto is_granted = [&](const auto& grant) {
    return a.grants.contains(grant.first) && a.grants.at(grant.first) >= grant.second;
  };
  // Only its reason tells one loosening from the next.
  const bool is_other_loosening = a.rule == rule_of(RuleId::contract_loosened).name && a.reason != b.reason;
  if (a.rule != b.rule || a.subject != b.subject || (!a.target.empty() && a.target != b.target) ||
      is_other_loosening || !std::ranges::all_of(b.grants, is_granted))
    return false;
  if (a.ceilings && b.ceilings) return a.ceilings->allows_as_much_as(*b.ceilings);
  if (b.ceilings) return false;
  std::vector<Measured> figures;
  figures.reserve(b.accepted.size());
  for (const contract::Figure& figure : b.accepted) figures.push_back(contract::as_measured(figure));
  if (a.ceilings)
    return a.ceilings->is_for(b.since) && contract::shortfall(*a.ceilings, a.rule, figures).empty();
  const auto is_kept = [&](const contract::Figure& figure) {
    return !contract::as_measured(figure).is_floor() || b.find(figure.label) != nullptr;
  };
  return a.since == b.since && beyond(a.accepted, figures).empty() &&
         std::ranges::all_of(a.accepted, is_kept);
}

}  // namespace memcontract::check
