#include "checker/accept/against.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/accept/origins.hpp"
#include "checker/diff/contracts.hpp"
#include "checker/formats/baseline.hpp"
#include "checker/formats/portable_names.hpp"
#include "checker/project/baselines_folder.hpp"
#include "checker/project/measuring.hpp"
#include "checker/report/status.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::accept {

Against::Against(contract::Contract today, std::string ref, const PickTargets& pick_targets)
    : ref_(std::move(ref)), today_(std::move(today)), commit_(today_.root, ref_) {
  fs::path file = today_.root / today_.file.filename();
  auto text = commit_.read(file);
  if (!text) text = commit_.read(file = commit_.former_path(file));
  if (!text) return;
  std::vector<std::string> out_of_view;
  const auto open_at_ref = [&](const fs::path& named) -> std::optional<contract::FileText> {
    if (auto bytes = commit_.read(named))
      return contract::FileText{commit_.name_of(named), std::move(*bytes)};
    out_of_view.push_back(support::project_path(named, today_.root));
    return contract::open_on_disk(named);
  };
  then_ = contract::parse_contract(std::move(*text), commit_.name_of(file), file.parent_path(),
                                   check::known_rules(), open_at_ref);
  const fs::path waivers = contract::waivers_file_of(file);
  if (auto bytes = commit_.read(waivers))
    contract::add_waivers(std::move(*bytes), commit_.name_of(waivers), check::known_rules(), *then_);
  loosenings_.emplace(*then_, today_, ref_);
  for (const std::string& name : out_of_view)
    loosenings_->doubt(fmt::format("the contract names {}, which {} does not hold; commit it", name, ref_));
  const bool has_same_apis = std::ranges::equal(then_->apis, today_.apis, {}, &contract::ApiPromise::key,
                                                &contract::ApiPromise::key);
  if (then_->lines != today_.lines || !has_same_apis) compare_promises(pick_targets);
}

void Against::compare_promises(const PickTargets& pick_targets) {
  contract::Contract builds = today_;
  const auto targets = pick_targets(builds);
  // What to look for is the ref's. Where to look, and so every program that runs, is today's.
  contract::Contract search = *then_;
  search.root = today_.root;
  search.workloads.clear();
  for (const std::string& name : loosenings_->new_allocators()) search.apis.push_back({name});
  for (const contract::Target* target : targets) {
    const auto was = std::ranges::find(search.targets, target->name, &contract::Target::name);
    if (was == search.targets.end()) continue;
    was->build = target->build;
    was->elf = target->elf;
    was->outputs = target->outputs;
    was->named_elf = target->named_elf;
    was->heaps.clear();
    if (was->elf.empty()) was->static_ram.reset();
    loosenings_->compare_promises(target->name, project::measure_target(search, *was));
  }
}

bool Against::has_same_files(const fs::path& at_ref, const fs::path& today) const {
  const auto on_disk = [](const fs::path& file) {
    return fs::exists(file) ? std::optional(support::read_file(file)) : std::nullopt;
  };
  const auto in_commit = [&](const fs::path& file) { return commit_.read(file); };
  return in_commit(at_ref) == on_disk(today) &&
         std::ranges::equal(formats::possible_code_files(at_ref), formats::possible_code_files(today), {},
                            in_commit, on_disk);
}

void Against::restore_baselines(check::TargetInput& input, const std::vector<std::string>& releases) {
  const contract::Target& target = *input.target;
  for (const std::string& release : releases) {
    const fs::path file = then_->baselines / release / (target.name + ".json");
    if (!commit_.read(file)) continue;
    const auto today = std::ranges::find(input.baselines, release, &model::Baseline::release);
    const bool present = today != input.baselines.end();
    if (present && has_same_files(file, today->file)) continue;
    model::Baseline was = formats::read_baseline(
        file, {.read = [&](const fs::path& stored) { return commit_.read(stored); },
               .name_of = [&](const fs::path& stored) { return commit_.name_of(stored); }});
    was.release = release;
    formats::adopt_local_names(was.snapshot, input.snapshot);
    if (present && formats::has_same_promises_and_costs(was, *today)) {
      *today = std::move(was);
      continue;
    }

    const std::string path = support::project_path(file, fs::current_path());
    std::string paths = path;
    for (const fs::path& code : formats::possible_code_files(file)) {
      if (commit_.read(code)) paths += ' ' + support::project_path(code, fs::current_path());
    }
    std::vector<std::string> help = {fmt::format("`git checkout {} -- {}` restores it", ref_, paths)};
    if (!present) help.emplace_back("to end support for a release, list it under `retired` with the reason");
    if (!commit_.is_merged())
      help.push_back(fmt::format("if it is {} that changed, merge that into this branch", ref_));
    if (!loosenings_->lose_baseline(release, target.name, path, present ? "edited" : "removed", help))
      continue;
    if (present) input.baselines.erase(today);
    input.baselines.insert(
        std::ranges::upper_bound(input.baselines, release, model::release_before, &model::Baseline::release),
        std::move(was));
    std::erase_if(input.other_releases,
                  [&](const check::OtherRelease& other) { return other.name == release; });
  }
}

void Against::restore_baselines(std::vector<check::TargetInput>& inputs) {
  if (!then_) return;
  const bool in_view = support::work_tree_of(then_->baselines) == commit_.top();
  std::vector<std::string> releases = in_view ? commit_.list(then_->baselines) : std::vector<std::string>{};
  std::erase_if(releases, [&](const std::string& release) {
    if (release.starts_with('.') || then_->retired.contains(release)) return true;
    if (today_.retired.contains(release)) loosenings_->retire(release);
    return today_.retired.contains(release);
  });
  for (check::TargetInput& input : inputs) restore_baselines(input, releases);
  if (!in_view) {
    loosenings_->doubt(
        fmt::format("the baselines in {} are not of this repository, so {} does not show what they were",
                    then_->baselines.string(), ref_));
  }
}

check::CheckResult Against::check(const contract::Contract& contract,
                                  const std::vector<check::TargetInput>& inputs, check::Purpose purpose) {
  if (!then_) {
    check::CheckResult result =
        check::check(contract, inputs, {.purpose = purpose, .progress = report::comparison_progress()});
    result.against = ref_;
    result.new_waivers = today_.waivers;
    result.notes.push_back({"",
                            {.message = fmt::format("{} has no {}, so only today's contract is enforced",
                                                    ref_, today_.file.filename().string())}});
    return result;
  }
  check::CheckResult result =
      check::check(contract, inputs,
                   {.purpose = purpose,
                    .report_loosenings = std::bind_front(&Loosenings::report, &*loosenings_),
                    .progress = report::comparison_progress()});
  result.against = ref_;
  result.new_waivers = loosenings_->new_waivers();
  const bool has_same_contract =
      std::ranges::all_of(diff::changed_keys(*then_, today_),
                          [](const diff::KeyChange& change) { return change.path.front() == "waivers"; });
  for (const check::TargetInput& input : inputs)
    find_origins({commit_, ref_, has_same_contract}, contract, input, result);
  return result;
}

}  // namespace memcontract::accept
