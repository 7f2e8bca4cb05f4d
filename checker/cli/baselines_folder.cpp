#include "checker/cli/baselines_folder.hpp"

#include <algorithm>
#include <future>

#include "checker/cli/builds.hpp"
#include "checker/cli/whole_build.hpp"
#include "checker/model/baseline_json.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::cli {
namespace {

std::vector<std::string> supported_releases(const contract::Contract& contract) {
  std::vector<std::string> releases;
  if (!fs::exists(fs::symlink_status(support::watched_listing(contract.baselines)))) return releases;
  if (!fs::is_directory(contract.baselines)) {
    throw InputError(contract.baselines.string() + ": the baselines must be in a folder, and this is none");
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(contract.baselines)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.') || contract.retired.contains(name)) continue;
    support::watched(entry.path());
    if (!entry.exists()) throw InputError(entry.path().string() + ": the link to this release leads nowhere");
    if (entry.is_directory()) releases.push_back(name);
  }
  std::ranges::sort(releases, model::release_before);
  return releases;
}

std::vector<std::string> targets_in(const fs::path& release_folder) {
  std::vector<std::string> targets;
  for (const fs::directory_entry& entry : fs::directory_iterator(support::watched_listing(release_folder))) {
    const std::string name = entry.path().stem();
    if (entry.path().extension() == ".json" && !name.starts_with('.')) targets.push_back(name);
  }
  std::ranges::sort(targets);
  return targets;
}

std::vector<model::Baseline> read_releases(const contract::Contract& contract, const contract::Target& target,
                                           const std::vector<std::string>& releases) {
  std::vector<fs::path> files;
  files.reserve(releases.size());
  for (const std::string& release : releases) files.push_back(baseline_file(contract, release, target));
  std::vector<model::Baseline> baselines = model::read_baselines(files);
  for (std::size_t i = 0; i < releases.size(); ++i) baselines[i].release = releases[i];
  return baselines;
}

}  // namespace

fs::path baseline_file(const contract::Contract& contract, const std::string& release,
                       const contract::Target& target) {
  return support::project_path(contract.baselines / release / (target.name + ".json"), fs::current_path());
}

std::vector<model::Baseline> read_baselines(const contract::Contract& contract,
                                            const contract::Target& target) {
  std::vector<std::string> releases = supported_releases(contract);
  std::erase_if(releases, [&](const std::string& release) {
    return !fs::exists(baseline_file(contract, release, target));
  });
  return read_releases(contract, target, releases);
}

check::TargetInput gather_target(const contract::Contract& contract, const contract::Target& target) {
  check::TargetInput input = {.target = &target};
  std::vector<std::string> releases;
  for (const std::string& release : supported_releases(contract)) {
    std::vector<std::string> targets = targets_in(contract.baselines / release);
    if (std::ranges::count(targets, target.name) == 0) {
      input.other_releases.push_back({release, std::move(targets)});
    } else {
      releases.push_back(release);
    }
  }
  auto baselines = std::async(std::launch::async, [&] { return read_releases(contract, target, releases); });
  input.snapshot = measure_target(contract, target);
  input.baselines = baselines.get();
  for (const model::Baseline& baseline : input.baselines) {
    if (needs_all_configurations(baseline.snapshot, input.snapshot))
      input.snapshot = measure_target(contract, target, extract::Configurations::all);
  }
  for (const model::Baseline& baseline : input.baselines)
    report_unrecorded_files(baseline.snapshot, baseline.release, contract.root, input.snapshot);
  return input;
}

}  // namespace memcontract::cli
