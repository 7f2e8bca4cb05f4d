#include "checker/project/baselines_folder.hpp"

#include <algorithm>
#include <future>

#include "checker/formats/baseline.hpp"
#include "checker/formats/portable_names.hpp"
#include "checker/project/measuring.hpp"
#include "checker/project/whole_build.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"
#include "contract/names.hpp"
#include "contract/source.hpp"

#include <fmt/core.h>

namespace memcontract::project {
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
    const std::string name = entry.path().filename();
    if (name.starts_with('.')) continue;
    if (entry.path().extension() == ".json") targets.push_back(entry.path().stem());
    if (const auto baseline = formats::baseline_beside(entry.path());
        baseline && !fs::exists(support::watched(*baseline))) {
      throw InputError(fmt::format(
          "{}: it is missing, and its code is still there; restore it from version control, or remove {} too",
          support::project_path(*baseline, fs::current_path()), name));
    }
  }
  std::ranges::sort(targets);
  return targets;
}

std::vector<model::Baseline> read_releases(const contract::Contract& contract, const contract::Target& target,
                                           const std::vector<std::string>& releases) {
  std::vector<fs::path> files;
  files.reserve(releases.size());
  for (const std::string& release : releases) files.push_back(baseline_file(contract, release, target));
  std::vector<model::Baseline> baselines = formats::read_baselines(files);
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
    return std::ranges::count(targets_in(contract.baselines / release), target.name) == 0;
  });
  return read_releases(contract, target, releases);
}

model::Baseline read_release(const contract::Contract& contract, const contract::Target& target,
                             const std::string& name) {
  const fs::path file = baseline_file(contract, name, target);
  if (!fs::is_regular_file(file)) {
    std::vector<std::string> names;
    for (const model::Baseline& baseline : read_baselines(contract, target))
      names.push_back(baseline.release);
    throw InputError(fmt::format("{}: there is no release {} of target '{}'{}", contract.baselines.string(),
                                 contract::in_quotes(name), target.name,
                                 names.empty() ? "" : contract::suggestion(name, names)));
  }
  model::Baseline baseline = std::move(formats::read_baselines({file}).front());
  baseline.release = name;
  return baseline;
}

std::vector<fs::path> likeliest_relatives(const contract::Contract& contract, const std::string& release,
                                          const std::string& target) {
  std::vector<fs::path> files;
  for (const std::string& earlier : supported_releases(contract)) {
    if (model::release_before(earlier, release))
      files.push_back(baseline_file(contract, earlier, {.name = target}));
  }
  std::ranges::reverse(files);
  for (const contract::Target& other : contract.targets) {
    if (other.name == target) break;
    files.push_back(baseline_file(contract, release, other));
  }
  return files;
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
  for (model::Baseline& baseline : input.baselines) {
    formats::adopt_local_names(baseline.snapshot, input.snapshot);
    report_unrecorded_files(baseline.snapshot, baseline.release, contract.root, input.snapshot);
  }
  return input;
}

}  // namespace memcontract::project
