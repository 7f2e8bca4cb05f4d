#include "checker/check/waivers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "contract/waivers_file.hpp"

namespace memcontract::check {
namespace {

bool applies_in(const Waiver& waiver, WaiverScope scope) {
  const bool in_release = scope.release.empty() || waiver.releases.empty() ||
                          std::ranges::count(waiver.releases, scope.release) != 0;
  return in_release && (scope.target.empty() || waiver.target.empty() || waiver.target == scope.target);
}

bool reaches_size(const Waiver& waiver, const Excess& excess) {
  if (excess.growth) return waiver.by >= excess.growth;
  if (waiver.per_item == 0 || !excess.formula) return waiver.up_to >= excess.size;
  return waiver.up_to >= excess.formula->fixed && waiver.per_item >= excess.formula->per_item;
}

bool has_too_few_sites(const Waiver& waiver, const Excess& excess) {
  return waiver.sites && excess.sites > waiver.sites;
}

bool has_too_low_a_total(const Waiver& waiver, const Excess& excess) {
  return waiver.total && excess.total > waiver.total;
}

bool is_high_enough(const Waiver& waiver, const Excess& excess) {
  if (waiver.is_spent || has_too_few_sites(waiver, excess) || has_too_low_a_total(waiver, excess))
    return false;
  const contract::Waiving waiving = rule_of(excess.rule).waiving;
  if (waiving == contract::Waiving::with_floor) return waiver.down_to && *waiver.down_to <= excess.size;
  if (waiving != contract::Waiving::with_ceiling) return waiving == contract::Waiving::with_reason;
  return reaches_size(waiver, excess) && waiver.apps >= excess.apps;
}

}  // namespace

Waivers::Waivers(const Contract& contract) {
  for (const Waiver& waiver : contract.waivers) by_subject_.emplace(waiver.subject, &waiver);
}

WaiverList Waivers::about(const Excess& excess, WaiverScope scope) const {
  WaiverList found;
  for (const std::string& subject : excess.subjects) {
    for (auto [entry, end] = by_subject_.equal_range(subject); entry != end; ++entry) {
      const Waiver* waiver = entry->second;
      const bool is_about_it = waiver->rule == rule_of(excess.rule).name && applies_in(*waiver, scope);
      if (is_about_it && std::ranges::count(found, waiver) == 0) found.push_back(waiver);
    }
  }
  return found;
}

const Waiver* Waivers::covering(const Excess& excess, WaiverScope scope) const {
  for (const Waiver* waiver : about(excess, scope)) {
    if (is_high_enough(*waiver, excess)) return waiver;
  }
  return nullptr;
}

void Waivers::excuse(const std::string& subject) {
  for (auto [entry, end] = by_subject_.equal_range(subject); entry != end; ++entry) use(*entry->second);
}

Waiver proposal_for(const Excess& excess, WaiverScope scope) {
  const Rule& rule = rule_of(excess.rule);
  Waiver waiver = {.rule = std::string(rule.name),
                   .subject = excess.subjects.front(),
                   .target = std::string(scope.target)};
  if (!scope.release.empty()) waiver.releases = {std::string(scope.release)};
  waiver.sites = excess.sites;
  waiver.total = excess.total;
  if (rule.waiving == contract::Waiving::with_floor) waiver.down_to = excess.size;
  if (rule.waiving != contract::Waiving::with_ceiling) return waiver;
  waiver.apps = excess.apps;
  if (excess.growth) {
    waiver.by = excess.growth;
  } else if (excess.formula && excess.formula->per_item > 0) {
    waiver.up_to = excess.formula->fixed;
    waiver.per_item = excess.formula->per_item;
  } else {
    waiver.up_to = excess.size;
  }
  return waiver;
}

std::string shortfall_text(const Waiver& waiver, const Excess& excess) {
  if (waiver.is_spent)
    return fmt::format("the waiver for '{}' was for an earlier change; this one needs a reason of its own",
                       waiver.subject);
  if (has_too_few_sites(waiver, excess)) {
    return fmt::format("the waiver for '{}' covers {} of its requests, and this needs {}", waiver.subject,
                       *waiver.sites, *excess.sites);
  }
  if (has_too_low_a_total(waiver, excess)) {
    return fmt::format("the waiver for '{}' lets {} grow by {} bytes together, and this needs {}",
                       waiver.subject, excess.rule == RuleId::price_grew ? "them" : "its requests",
                       *waiver.total, *excess.total);
  }
  if (waiver.down_to) {
    return fmt::format("the waiver for '{}' reaches only down to {}, and {} is left", waiver.subject,
                       *waiver.down_to, excess.size);
  }
  if (reaches_size(waiver, excess)) {
    return fmt::format("the waiver for '{}' lets apps need {} bytes more, and this needs {}", waiver.subject,
                       waiver.apps, excess.apps);
  }
  if (excess.growth) {
    return fmt::format("the waiver for '{}' allows growth by only {} bytes, and this needs {}",
                       waiver.subject, waiver.by.value_or(0), *excess.growth);
  }
  const bool compares_formulas = waiver.per_item > 0 && excess.formula;
  return fmt::format(
      "the waiver for '{}' reaches only {} bytes, and this needs {}", waiver.subject,
      waiver.up_to ? contract::up_to_text(waiver) : "0",
      compares_formulas ? contract::up_to_text(proposal_for(excess, {})) : std::to_string(excess.size));
}

bool allows_as_much(const Waiver& a, const Waiver& b) {
  const auto is_in_a = [&](const std::string& release) {
    return std::ranges::count(a.releases, release) != 0;
  };
  const bool is_as_high = a.up_to >= b.up_to && a.by >= b.by && a.apps >= b.apps && a.grant >= b.grant &&
                          a.per_item >= b.per_item && a.down_to <= b.down_to;
  // A plain ceiling also limits a size with one item, so dropping the formula can allow more.
  const bool is_same_form = (a.per_item == 0) == (b.per_item == 0);
  const bool is_as_wide =
      (a.target.empty() || a.target == b.target) &&
      (a.releases.empty() || (!b.releases.empty() && std::ranges::all_of(b.releases, is_in_a)));
  const bool has_as_many_sites = !a.sites || (b.sites && a.sites >= b.sites);
  const bool has_as_high_a_total = !a.total || (b.total && a.total >= b.total);
  // It has no ceiling, so only its reason tells one loosening from the next.
  const bool is_other_loosening = a.rule == rule_of(RuleId::contract_loosened).name && a.reason != b.reason;
  return a.rule == b.rule && a.subject == b.subject && !is_other_loosening && has_as_many_sites &&
         has_as_high_a_total && is_as_high && is_same_form && is_as_wide;
}

}  // namespace memcontract::check
