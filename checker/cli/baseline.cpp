// `baseline`: freezes a release. It writes all of the chosen targets or none, and nothing for a build that
// was not measured in full.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <list>
#include <map>

#include "checker/cli/builds.hpp"
#include "checker/cli/console.hpp"
#include "checker/formats/baseline.hpp"
#include "checker/project/baselines_folder.hpp"
#include "checker/project/checkout.hpp"
#include "checker/report/words.hpp"
#include "checker/runs/runs.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/git.hpp"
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

/// The many files of an engine are named by their folder, so that a stray one stands out.
std::string folded_files(const std::vector<std::string>& files) {
  constexpr std::size_t most_of_a_folder = 8;
  std::map<std::string, std::vector<std::string>> by_folder;
  for (const std::string& file : files)
    by_folder[file.substr(0, file.find('/', file.find_first_not_of("./")))].push_back(file);
  std::vector<std::string> names;
  for (const auto& [folder, own] : by_folder) {
    if (own.size() <= most_of_a_folder) names.insert(names.end(), own.begin(), own.end());
    if (own.size() > most_of_a_folder)
      names.push_back(fmt::format("{} files in {} (see `engine_data`)", own.size(), folder));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

std::string frozen_text(const model::Baseline& baseline, const check::TargetSummary& summary) {
  std::string text =
      fmt::format("Froze release {} of {} in {} ({} of {} covered)\n", baseline.release, summary.name,
                  baseline.file, summary.covered_types, support::count_text(summary.types, "type"));
  for (const model::Fit& fit : baseline.snapshot.fits)
    text += fmt::format("  '{}' is safe on a heap of {} bytes or more\n", fit.name,
                        support::grouped_number(fit.safe_heap));
  if (const auto& code = baseline.snapshot.code; code && !code->engine_data.empty()) {
    text += fmt::format(
        "  It holds strings and tables that the engine needs to run, from files that the repository lacks: "
        "{}\n",
        folded_files(code->engine_data));
  }
  return text;
}

/// A release has all of its targets or none.
void write_release(const contract::Contract& contract, const std::vector<model::Baseline>& baselines) {
  std::map<fs::path, std::string> files;
  for (const model::Baseline& baseline : baselines) {
    std::string base;
    for (const fs::path& relative :
         project::likeliest_relatives(contract, baseline.release, baseline.target)) {
      const fs::path code = formats::code_file_of(relative);
      if (base.empty() && files.contains(code)) base = files[code];
      if (base.empty() && fs::is_regular_file(code)) base = support::read_file(code);
    }
    files[formats::code_file_of(baseline.file)] = formats::code_file_bytes(baseline, base);
    files[baseline.file] = formats::baseline_text(baseline);
  }
  support::defer_interrupts();
  std::list<support::DraftFile> drafts;
  for (const auto& [file, bytes] : files) {
    drafts.emplace_front(file).write(bytes);
    drafts.front().flush();
  }
  for (support::DraftFile& draft : drafts) draft.commit();
  for (const model::Baseline& baseline : baselines) {
    for (const fs::path& code : formats::possible_code_files(baseline.file)) {
      if (!files.contains(code)) fs::remove(code);
    }
  }
}

void warn_of_ignored_files(const std::vector<model::Baseline>& baselines) {
  std::vector<std::string> paths;
  const fs::path top = support::work_tree_of(fs::canonical(baselines.front().file));
  if (top.empty()) return;
  for (const model::Baseline& baseline : baselines) {
    for (const fs::path& file : {fs::path(baseline.file), formats::code_file_of(baseline.file)})
      paths.push_back(support::project_path(fs::canonical(file), top));
  }
  const auto ignored = support::ignored_paths(top, paths);
  if (!ignored || ignored->empty()) return;
  tell(report::printable(
      fmt::format("memcontract: warning: git ignores {}, so a clone would lack {}; change the rule that `git "
                  "check-ignore -v {}` names, or use `git add -f`\n",
                  fmt::join(*ignored, ", "), ignored->size() == 1 ? "it" : "them", ignored->front())));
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
    if (const fs::path file = project::baseline_file(today, release, *target);
        fs::exists(file) && !options.force) {
      throw InputError(
          fmt::format("{}: release {} is frozen already; --force replaces it", file.string(), release));
    }
  }
  std::optional<project::Checkout> checkout;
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
    inputs.push_back({target, project::measure_target(contract, *target)});
  if (checkout) {
    for (const check::TargetInput& input : inputs) checkout->require_own_files(input.snapshot);
  }
  for (check::TargetInput& input : inputs) runs::run_for_release(contract, input);

  const check::CheckResult result = check::check(
      contract, inputs, {.purpose = check::Purpose::freeze, .progress = report::comparison_progress()});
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
    if (note.message.starts_with(check::nothing_covered) || note.message == check::git_is_silent)
      tell(report::printable("memcontract: warning: " + note.message + '\n'));
  }
  for (const check::TargetInput& input : inputs) {
    warn_of_partial_recording(input.snapshot, contract.root);
    for (const auto& [file, line, message] : input.notes)
      tell(report::printable(fmt::format("{}note: {}\n", report::place_text(file, line), message)));
  }
  std::vector<model::Baseline> baselines;
  std::string report;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    model::Baseline& baseline =
        baselines.emplace_back(model::freeze(contract, *targets[i], std::move(inputs[i].snapshot)));
    baseline.release = release;
    baseline.file = project::baseline_file(today, release, *targets[i]);
    report += report::printable(frozen_text(baseline, result.targets[i]));
  }
  write_release(today, baselines);
  warn_of_ignored_files(baselines);
  emit(options.output, report);
  return Exit::ok;
}

}  // namespace memcontract::cli
