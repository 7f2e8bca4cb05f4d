// baseline-outdated. All that a baseline of another memcontract cannot support is one warning for the whole
// check, since one step mends it.
#include "checker/check/advice.hpp"
#include "checker/check/rules/catalogue.hpp"
#include "checker/support/sorting.hpp"
#include "contract/waivers_v1.hpp"

namespace memcontract::check::rules {
namespace {

/// A waiver that is of no use now may be needed again once the release is frozen anew.
void excuse_waivers(const std::vector<std::string>& releases, Ledger& ledger) {
  for (const Waiver& waiver : ledger.contract().waivers) {
    const bool applies = std::ranges::any_of(releases, [&](const std::string& release) {
      return !waiver.ceilings || waiver.ceilings->is_for(release);
    });
    if (applies) ledger.waivers().use(waiver);
  }
}

void report_outdated(Ledger& ledger) {
  Lapse all;
  std::vector<std::string> releases;
  for (const TargetSummary& target : ledger.reach().targets) {
    for (const auto& [release, lapse] : target.lapses) {
      if (releases.empty()) all.file = lapse.file;
      releases.push_back(release);
      for (const auto list : {&Lapse::measures, &Lapse::functions, &Lapse::exposed_files}) {
        std::ranges::copy(lapse.*list, std::back_inserter(all.*list));
        support::sort_distinct(all.*list);
      }
    }
  }
  if (releases.empty()) return;
  support::sort_distinct(releases);
  std::ranges::sort(releases, model::release_before);
  const std::string subject = fmt::format("{}", fmt::join(releases, ", "));
  Finding finding = finding_at({all.file, 0,
                                fmt::format("another version of memcontract froze release{} {}",
                                            releases.size() == 1 ? "" : "s", subject)},
                               subject);
  if (!all.functions.empty()) {
    all.measures.push_back(fmt::format("what differs in {}, which may only have been read in another way",
                                       first_few(all.functions)));
  }
  if (!all.measures.empty()) {
    finding.details.push_back(
        {.message = fmt::format("types are held in full; not covered: {}", fmt::join(all.measures, "; "))});
    excuse_waivers(releases, ledger);
  }
  if (!all.exposed_files.empty()) {
    // An SDK's files are many, and the least likely to hold a secret.
    std::ranges::stable_partition(all.exposed_files, std::not_fn(model::is_outside_project));
    finding.details.push_back(
        {.message = fmt::format("the baseline holds, in clear, strings or bytes from {}. Freezing again does "
                                "not clean git's history, so change any password or key among them",
                                first_few(all.exposed_files))});
  }
  std::ranges::transform(releases, std::back_inserter(finding.help), freeze_again_advice);
  ledger.report(std::move(finding),
                {.own = {RuleId::baseline_outdated, {subject}}, .decisions = std::vector<Measure>()});
}

}  // namespace

const Rule baseline_outdated = {
    .id = RuleId::baseline_outdated,
    .name = "baseline-outdated",
    .severity = Severity::warning,
    .summary = "A release was frozen by another version of memcontract, and not all of it can be compared.",
    .details = R"(
| Frozen by | Not covered |
|---|---|
| 0.1.0, without a code file | Sites, APIs and scripts |
| 0.1.0, with `TARGET.code.gz` | Scripts, and changes that have no witness or lie in floating-point code or assembly |
| A later version that reads code differently | Changes that have no witness, or whose function has the same text |

It also warns if an old baseline holds private text. Freezing again is no loosening under `--against`, as
long as the release's promises and type sizes are the same.
)",
    .why = "Two versions may read the same firmware differently, and that must never be a finding.",
    .example = {.given = "Release 1.0 was frozen by memcontract 0.1.0, and nothing has changed since:",
                .message = "another version of memcontract froze release 1.0"},
    .advice =
        "Its types are held in full. For the rest, freeze it again from its tag: `memcontract baseline\n"
        "RELEASE --git TAG --force`.",
    .check_contract = report_outdated};

}  // namespace memcontract::check::rules
