#include "checker/check/told_findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/check/engine_doubts.hpp"

namespace memcontract::check {

std::vector<std::string> names_of(const Release& release, const std::string& function) {
  const auto former = release.changes.former_names.find(function);
  return former == release.changes.former_names.end() ? std::vector{function}
                                                      : std::vector{function, former->second};
}

Finding doubt_finding(const Release& release, const compare::Unknown& doubt) {
  const compare::CodePlace& place = doubt.place;
  Finding finding = finding_at({place.file, place.line,
                                fmt::format("{}() {}; that may cost more than in release {}", place.function,
                                            doubt.change, release.name)},
                               place.function);
  finding.release = release.name;
  finding.details = {{.message = doubt.reason}};
  return finding;
}

void report_told_doubts(const Release& release, const std::string& function,
                        const std::vector<compare::Effect>& effects, const std::string& teller,
                        Ledger& ledger) {
  const auto first = std::ranges::find_if(effects, [](const compare::Effect& effect) {
    return !effect.is_sure && effect.label != compare::Effect::saves;
  });
  if (first == effects.end() || !release.both_read(first->place.file) ||
      is_tried_by_scripts(release, first->place))
    return;
  const compare::Unknown doubt(first->place, "has changed beyond what was accepted",
                               "that was not followed to its cost");
  ledger.report_as_part(
      doubt_finding(release, doubt),
      {RuleId::unproved_change, names_of(release, function), figures_of(effects, Certainty::in_doubt)},
      teller);
}

}  // namespace memcontract::check
