#include "checker/check/kconfig.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

namespace memcontract::check {
namespace {

/// A value is empty on the side where the option is off, or does not exist.
struct OptionChange {
  std::string name;
  std::string was;
  std::string now;

  [[nodiscard]] bool is_switch() const { return was + now == "1"; }
  [[nodiscard]] Bytes distance() const {
    const auto number = [](const std::string& text) {
      return static_cast<Bytes>(static_cast<std::int32_t>(std::strtoll(text.c_str(), nullptr, 0)));
    };
    return std::abs(number(now) - number(was));
  }
  [[nodiscard]] std::string text() const {
    if (is_switch()) return was.empty() ? "was turned on" : "was turned off";
    return fmt::format("went from {} to {}", was.empty() ? "unset" : was, now.empty() ? "unset" : now);
  }
};

/// Numbers that both builds have come first, since a switch brings along many options that depend on it.
std::vector<OptionChange> changed_options(const Snapshot& then, const Snapshot& now) {
  if (then.options.empty() || now.options.empty()) return {};
  std::map<std::string, OptionChange> all;
  for (const auto& [name, value] : then.options) all[name].was += value;
  for (const auto& [name, value] : now.options) all[name].now += value;
  std::vector<OptionChange> changes;
  for (const auto& [name, values] : all) {
    if (values.was != values.now) changes.push_back({name, values.was, values.now});
  }
  std::ranges::stable_sort(changes, {}, [](const OptionChange& change) {
    return std::pair(change.was.empty() || change.now.empty(), !change.is_switch());
  });
  return changes;
}

/// A field or a site says more than the struct or function around it, so details are asked first.
std::vector<Remark> options_used(const Cause& cause, const Snapshot& now,
                                 const std::vector<OptionChange>& changes) {
  std::vector<Remark> places = cause.details;
  places.push_back(cause.remark);
  std::vector<Remark> remarks;
  std::set<std::string> told;
  for (const Remark& place : places) {
    const std::vector<std::string> used = now.provenance.options_used_at(place.file, place.line);
    for (const OptionChange& change : changes) {
      if (std::ranges::count(used, change.name) > 0 && told.insert(change.name).second)
        remarks.push_back({place.file, place.line,
                           fmt::format("{}, which this line uses, {}", change.name, change.text())});
    }
  }
  return remarks;
}

std::vector<Remark> options_as_large(const Finding& finding, const std::vector<OptionChange>& changes) {
  // Below this, counts and priorities match by chance.
  constexpr Bytes least_telling = 32;
  if (!finding.was || !finding.now) return {};
  const Bytes bytes = std::abs(*finding.now - *finding.was);
  std::vector<Remark> remarks;
  for (const OptionChange& change : changes) {
    if (bytes >= least_telling && change.distance() == bytes)
      remarks.push_back(
          {.message = fmt::format("{} {}, which is as many bytes", change.name, change.text())});
  }
  return remarks;
}

Remark possible_options(const std::string& release, const std::vector<OptionChange>& changes) {
  constexpr std::size_t most_named = 6;
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < std::min(changes.size(), most_named); ++i)
    parts.push_back(fmt::format("{} {}", changes[i].name, changes[i].text()));
  if (changes.size() > most_named) parts.push_back(fmt::format("and {} more", changes.size() - most_named));
  return {.message = fmt::format("Kconfig changed since release {}, which may or may not be behind this: {}",
                                 release, fmt::join(parts, ", "))};
}

std::vector<Remark> option_remarks(const Cause& cause, const Finding& leader, const TargetInput& input) {
  const auto baseline = std::ranges::find(input.baselines, leader.release, &Baseline::release);
  if (baseline == input.baselines.end() || !input.snapshot.provenance.options_used_at) return {};
  const std::vector<OptionChange> changes = changed_options(baseline->snapshot, input.snapshot);
  if (changes.empty()) return {};
  std::vector<Remark> remarks = options_used(cause, input.snapshot, changes);
  if (remarks.empty()) remarks = options_as_large(leader, changes);
  if (remarks.empty()) remarks = {possible_options(leader.release, changes)};
  return remarks;
}

}  // namespace

CheckResult with_kconfig_options(CheckResult result, const std::vector<TargetInput>& inputs) {
  for (CauseGroup& group : result.causes) {
    const auto input =
        std::ranges::find(inputs, group.target, [](const TargetInput& each) { return each.target->name; });
    if (group.level > Level::warning || input == inputs.end()) continue;
    const std::vector<Remark> remarks = option_remarks(*group.cause, result.findings[group.leader], *input);
    if (remarks.empty()) continue;
    const auto cause = std::make_shared<Cause>(*group.cause);
    std::ranges::copy(remarks, std::back_inserter(cause->details));
    for (Finding& finding : result.findings) {
      if (finding.target != group.target || finding.cause != group.cause) continue;
      finding.cause = cause;
      if (finding.states_cause) std::ranges::copy(remarks, std::back_inserter(finding.details));
    }
    group.cause = cause;
  }
  return result;
}

}  // namespace memcontract::check
