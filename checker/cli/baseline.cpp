#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <list>

#include "checker/check/baseline_json.hpp"
#include "checker/check/code_file.hpp"
#include "checker/cli/baselines_folder.hpp"
#include "checker/cli/builds.hpp"
#include "checker/cli/checkout.hpp"
#include "checker/cli/console.hpp"
#include "checker/cli/workloads.hpp"
#include "checker/report/words.hpp"
#include "checker/support/files.hpp"
#include "checker/support/scratch.hpp"
#include "contract/error.hpp"

namespace memcontract {
namespace {

void require_release_name(const Contract& contract, const std::string& release) {
  const auto unfit = [](unsigned char c) { return c == '/' || c == '\\' || std::iscntrl(c) != 0; };
  if (release.empty() || release.starts_with('.') || std::ranges::any_of(release, unfit)) {
    throw InputError(fmt::format("'{}' cannot name a release: it becomes a folder's name, such as 1.0",
                                 printable(release)));
  }
  if (contract.retired.contains(release)) {
    throw InputError(
        fmt::format("{}: release {} is listed under `retired`", contract.file.string(), release));
  }
}

}  // namespace

Exit run_baseline(const Options& options) {
  Contract today = load_contract(options.contract_file());
  const std::string& release = options.name;
  require_release_name(today, release);
  if (!options.git.empty() && options.names_build())
    throw InputError("--git measures a checkout, so it takes no -p or --elf");
  std::vector<const Target*> targets = use_named_build(today, options);
  for (const Target* target : targets) {
    if (const fs::path file = baseline_file(today, release, *target); fs::exists(file) && !options.force) {
      throw InputError(
          fmt::format("{}: release {} is frozen already; --force replaces it", file.string(), release));
    }
  }
  std::optional<Checkout> checkout;
  const Contract& contract =
      options.git.empty() ? today : checkout.emplace(today, targets, options.git).contract();
  if (checkout) {
    for (const Target*& target : targets) {
      target = select_targets(contract, target->name).front();
      checkout->configure(*target);
    }
  }
  std::vector<TargetInput> inputs;
  inputs.reserve(targets.size());
  for (const Target* target : targets) inputs.push_back({target, measure_target(contract, *target)});
  if (checkout) {
    for (TargetInput& input : inputs) {
      checkout->require_own_files(input.snapshot);
      if (input.snapshot.code) checkout->give_real_paths(*input.snapshot.code);
    }
  }
  for (TargetInput& input : inputs) measure_workloads(contract, input);

  const CheckResult result = check(contract, inputs, true);
  for (const auto& [target, problem] : result.problems) {
    tell(printable(
        fmt::format("{}inconclusive: {}\n", place_text(problem.file, problem.line), problem.message)));
  }
  if (!result.problems.empty()) {
    tell("memcontract: nothing was frozen, because a baseline must be measured in full\n");
    return Exit::inconclusive;
  }
  for (const Finding& finding : result.findings) {
    if (finding.severity != Severity::error) continue;
    tell(printable(fmt::format("{}warning: the release breaks its contract: {} [{}]\n",
                               place_text(finding.file, finding.line), finding.message, finding.rule)));
  }
  defer_interrupts();
  std::string report;
  std::list<DraftFile> drafts;  // a release has all of its targets or none
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const fs::path file = baseline_file(today, release, *targets[i]);
    const Baseline baseline = freeze(contract, *targets[i], std::move(inputs[i].snapshot));
    const std::string text = baseline_text(baseline);
    drafts.emplace_front(file).write(checkout ? checkout->with_real_paths(text) : text);
    drafts.front().flush();
    if (baseline.snapshot.code) {
      drafts.emplace_front(code_file_of(file)).write(pack_code(baseline.snapshot));
      drafts.front().flush();
    }
    const TargetSummary& summary = result.targets[i];
    report += fmt::format("Froze release {} of {} in {} ({} of {} covered)\n", release, summary.name,
                          file.string(), summary.covered_types, count_text(summary.types, "type"));
  }
  for (DraftFile& draft : drafts) draft.commit();
  emit(options, report);
  return Exit::ok;
}

}  // namespace memcontract
