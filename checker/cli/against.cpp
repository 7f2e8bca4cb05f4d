#include "checker/cli/against.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/check/baseline_json.hpp"
#include "checker/check/code_file.hpp"
#include "checker/cli/baselines_folder.hpp"
#include "checker/cli/builds.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"

namespace memcontract::cli {

Against::Against(contract::Contract today, const CheckOptions& options)
    : ref_(options.against), today_(std::move(today)), commit_(today_.root, ref_) {
  fs::path file = today_.root / today_.file.filename();
  auto text = commit_.read(file);
  if (!text) text = commit_.read(file = commit_.former_path(file));
  if (!text) return;
  then_ = contract::parse_contract(std::move(*text), commit_.name_of(file), file.parent_path());
  loosenings_.emplace(*then_, today_, ref_);
  if (then_->lines != today_.lines) compare_promises(options);
}

void Against::compare_promises(const CheckOptions& options) {
  contract::Contract builds = today_;
  const auto targets = use_named_build(builds, options.contract.target, options.build);
  // What to look for is the ref's. Where to look, and so every program that runs, is today's.
  contract::Contract search = *then_;
  search.root = today_.root;
  search.workloads.clear();
  for (const contract::Target* target : targets) {
    const auto was = std::ranges::find(search.targets, target->name, &contract::Target::name);
    if (was == search.targets.end()) continue;
    was->build = target->build;
    was->elf = target->elf;
    was->outputs = target->outputs;
    was->named_elf = target->named_elf;
    if (was->elf.empty()) was->static_ram.reset();
    loosenings_->compare_promises(target->name, measure_target(search, *was));
  }
}

void Against::restore_baselines(check::TargetInput& input, const std::vector<std::string>& releases) {
  const contract::Target& target = *input.target;
  for (const std::string& release : releases) {
    const fs::path file = then_->baselines / release / (target.name + ".json");
    const auto text = commit_.read(file);
    if (!text) continue;
    const auto today = std::ranges::find(input.baselines, release, &check::Baseline::release);
    const bool present = today != input.baselines.end();
    const auto code = commit_.read(check::code_file_of(file));
    const bool has_same_code =
        !present || !today->snapshot.code || code == support::read_file(check::code_file_of(today->file));
    if (present && has_same_code && support::read_file(today->file) == *text) continue;
    check::Baseline was = check::parse_baseline(*text, commit_.name_of(file), [&] {
      if (!code)
        throw InputError(commit_.name_of(check::code_file_of(file)) +
                         ": the release's code was not committed with its baseline");
      return *code;
    });
    was.release = release;
    if (present && check::baseline_text(was) == check::baseline_text(*today)) {
      today->snapshot.code = was.snapshot.code;
      continue;
    }

    const std::string path = support::project_path(file, fs::current_path());
    std::vector<std::string> help = {fmt::format("`git checkout {} -- {}` restores it", ref_, path)};
    if (!present) help.emplace_back("to end support for a release, list it under `retired` with the reason");
    if (!commit_.is_merged())
      help.push_back(fmt::format("if it is {} that changed, merge that into this branch", ref_));
    if (!loosenings_->lose_baseline(release, target.name, path, present ? "edited" : "removed", help))
      continue;
    if (present) input.baselines.erase(today);
    input.baselines.insert(
        std::ranges::upper_bound(input.baselines, release, check::release_before, &check::Baseline::release),
        std::move(was));
    std::erase_if(input.other_releases,
                  [&](const check::OtherRelease& other) { return other.name == release; });
  }
}

check::CheckResult Against::check(const contract::Contract& contract, std::vector<check::TargetInput>& inputs,
                                  bool baseline_optional) {
  if (!then_) {
    check::CheckResult result = check::check(contract, inputs, baseline_optional);
    result.against = ref_;
    result.new_waivers = today_.waivers;
    result.notes.push_back({"",
                            {.message = fmt::format("{} has no {}, so only today's contract is enforced",
                                                    ref_, today_.file.filename().string())}});
    return result;
  }
  const bool in_view = work_tree_of(then_->baselines) == commit_.top();
  std::vector<std::string> releases = in_view ? commit_.list(then_->baselines) : std::vector<std::string>{};
  std::erase_if(releases, [&](const std::string& release) {
    if (release.starts_with('.') || then_->retired.contains(release)) return true;
    if (today_.retired.contains(release)) loosenings_->retire(release);
    return today_.retired.contains(release);
  });
  for (check::TargetInput& input : inputs) restore_baselines(input, releases);
  check::CheckResult result = check::check(contract, inputs, baseline_optional, [&](check::Ledger& ledger) {
    if (!in_view) {
      ledger.problem(ledger.at(
          {},
          fmt::format("the baselines in {} are not of this repository, so {} does not show what they were",
                      then_->baselines.string(), ref_)));
    }
    loosenings_->report(ledger);
  });
  result.against = ref_;
  result.new_waivers = loosenings_->new_waivers();
  return result;
}

}  // namespace memcontract::cli
