// `baseline`: freezes a release. It writes all of the chosen targets or none, and nothing for a build that
// was not measured in full.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <list>

#include "checker/cli/baselines_folder.hpp"
#include "checker/cli/builds.hpp"
#include "checker/cli/checkout.hpp"
#include "checker/cli/console.hpp"
#include "checker/cli/runs.hpp"
#include "checker/model/baseline_json.hpp"
#include "checker/model/code_file.hpp"
#include "checker/report/words.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/scratch.hpp"

namespace memcontract::cli {
namespace {

void require_release_name(const contract::Contract& contract, const std::string& release) {
  const auto unfit = [](unsigned char c) { return c == '/' || c == '\\' || std::iscntrl(c) != 0; };
  if (release.empty() || release.starts_with('.') || std::ranges::any_of(release, unfit)) {
    throw InputError(fmt::format("'{}' cannot name a release: it becomes a folder's name, such as 1.0",
                                 report::printable(release)));
  }
  if (contract.retired.contains(release)) {
    throw InputError(
        fmt::format("{}: release {} is listed under `retired`", contract.file.string(), release));
  }
}

}  // namespace

Exit run_baseline(const BaselineOptions& options) {
  contract::Contract today = read_contract(options.contract);
  const std::string& release = options.release;
  require_release_name(today, release);
  if (!options.git.empty() && options.build.given())
    throw InputError("--git measures a checkout, so it takes no -p or --elf");
  std::vector<const contract::Target*> targets =
      use_named_build(today, options.contract.target, options.build);
  for (const contract::Target* target : targets) {
    if (const fs::path file = baseline_file(today, release, *target); fs::exists(file) && !options.force) {
      throw InputError(
          fmt::format("{}: release {} is frozen already; --force replaces it", file.string(), release));
    }
  }
  std::optional<Checkout> checkout;
  const contract::Contract& contract =
      options.git.empty() ? today : checkout.emplace(today, targets, options.git).contract();
  if (checkout) {
    for (const contract::Target*& target : targets) {
      target = contract::select_targets(contract, target->name).front();
      checkout->configure(*target);
    }
  }
  std::vector<check::TargetInput> inputs;
  inputs.reserve(targets.size());
  for (const contract::Target* target : targets)
    inputs.push_back({target, measure_target(contract, *target)});
  if (checkout) {
    for (const check::TargetInput& input : inputs) checkout->require_own_files(input.snapshot);
  }
  for (check::TargetInput& input : inputs) run_for_release(contract, input);

  const check::CheckResult result = check::check(contract, inputs, {.purpose = check::Purpose::freeze});
  tell_problems(result);
  if (!result.problems.empty()) {
    tell("memcontract: nothing was frozen, because a baseline must be measured in full\n");
    return Exit::inconclusive;
  }
  for (const check::Finding& finding : result.findings) {
    if (finding.severity != contract::Severity::error) continue;
    tell(report::printable(fmt::format("{}warning: the release breaks its contract: {} [{}]\n",
                                       report::place_text(finding.file, finding.line), finding.message,
                                       check::rule_of(finding.rule).name)));
  }
  for (const auto& [target, note] : result.notes) {
    if (note.message.starts_with(check::nothing_covered))
      tell(report::printable("memcontract: warning: " + note.message + '\n'));
  }
  for (const check::TargetInput& input : inputs) {
    for (const auto& [file, line, message] : input.notes)
      tell(report::printable(fmt::format("{}note: {}\n", report::place_text(file, line), message)));
  }
  support::defer_interrupts();
  std::string report;
  std::list<support::DraftFile> drafts;  // a release has all of its targets or none
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const fs::path file = baseline_file(today, release, *targets[i]);
    const model::Baseline baseline = model::freeze(contract, *targets[i], std::move(inputs[i].snapshot));
    const std::string text = model::baseline_text(baseline);
    drafts.emplace_front(file).write(checkout ? checkout->with_real_paths(text) : text);
    drafts.front().flush();
    if (baseline.snapshot.code) {
      drafts.emplace_front(model::code_file_of(file)).write(model::pack_code(baseline.snapshot));
      drafts.front().flush();
    }
    const check::TargetSummary& summary = result.targets[i];
    report += fmt::format("Froze release {} of {} in {} ({} of {} covered)\n", release, summary.name,
                          file.string(), summary.covered_types, support::count_text(summary.types, "type"));
    for (const model::Fit& fit : baseline.snapshot.fits)
      report += report::printable(fmt::format("  '{}' is safe on a heap of {} bytes or more\n", fit.name,
                                              support::grouped_number(fit.safe_heap)));
  }
  for (support::DraftFile& draft : drafts) draft.commit();
  emit(options.output, report);
  return Exit::ok;
}

}  // namespace memcontract::cli
