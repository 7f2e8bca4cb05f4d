#include "checker/cli/builds.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/check/rule.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::cli {
namespace {

fs::path real_path(const fs::path& path) {
  return fs::weakly_canonical(support::watched(fs::absolute(path)));
}

fs::path database_of(const fs::path& build) {
  return real_path(fs::is_directory(build) ? build / "compile_commands.json" : build);
}

fs::path named_build(const BuildFlags& build) {
  return build.database.empty() ? fs::path() : real_path(build.database);
}

bool is_named(const contract::Target& target, const BuildFlags& build) {
  if (!build.database.empty())
    return !target.build.empty() && database_of(target.build) == database_of(build.database);
  return std::ranges::count(target.elf, real_path(build.elf.front()), real_path) != 0;
}

/// Puts each file in the place of the target's only one, or else of the one with its file name. Gives the
/// files that have no place.
std::vector<fs::path> replace_elf_files(contract::Target& target, const std::vector<fs::path>& files) {
  if (target.elf.size() == 1 && !files.empty()) {
    target.elf = files;
    return {};
  }
  std::vector<fs::path> unplaced;
  for (const fs::path& file : files) {
    const auto is_namesake = [&](const fs::path& listed) { return listed.filename() == file.filename(); };
    if (std::ranges::count(target.elf, file, real_path) != 0) continue;
    if (std::ranges::count_if(target.elf, is_namesake) == 1) {
      std::ranges::replace_if(target.elf, is_namesake, file);
    } else {
      unplaced.push_back(file);
    }
  }
  return unplaced;
}

/// memcontract_enforce() names a build folder and the program that was linked there, and does not know which
/// of the two the target has. That is enough as long as something of that build is measured.
void use_named_files(contract::Target& target, const fs::path& build, const std::vector<std::string>& elf) {
  for (const std::string& file : elf) target.named_elf.push_back(real_path(file));
  const bool uses_build = !build.empty() && !target.build.empty();
  if (uses_build) target.build = build;
  const std::vector<fs::path> unplaced = replace_elf_files(target, target.named_elf);

  std::vector<fs::path> unused = unplaced;
  if (!build.empty() && !uses_build) unused.insert(unused.begin(), build);
  for (const fs::path& path : unused) {
    if (!fs::exists(path)) throw InputError(path.string() + ": there is no such file or folder");
  }
  const auto is_in_build = [&](const fs::path& file) {
    return support::project_path(real_path(file), build) != real_path(file);
  };
  const bool names_one_link = !build.empty() && elf.size() == 1;
  if (unused.empty() || (names_one_link && (uses_build || std::ranges::all_of(target.elf, is_in_build))))
    return;
  if (!unplaced.empty()) {
    throw InputError(fmt::format(
        "{}: it would not be measured, since target '{}' has {}", unplaced.front().string(), target.name,
        target.elf.empty() ? "no `elf`" : "several `elf` files, and not exactly one of this name"));
  }
  if (elf.empty())
    throw InputError(fmt::format("{}: it would not be measured, since target '{}' has no `build`",
                                 build.string(), target.name));
}

}  // namespace

model::Snapshot measure_named(const fs::path& root, const BuildFlags& build, std::vector<std::string> apis) {
  return project::measure_with_progress({.root = real_path(root),
                                         .build = named_build(build),
                                         .elf = {build.elf.begin(), build.elf.end()},
                                         .apis = std::move(apis),
                                         .static_ram = build.database.empty()},
                                        "");
}

std::optional<contract::Contract> optional_contract(const ContractFlags& flags) {
  if (flags.file.empty() && flags.target.empty() && !fs::exists(default_contract)) return {};
  return read_contract(flags);
}

contract::Contract read_contract(const ContractFlags& flags) {
  return contract::load_contract(flags.file_or_default(), check::known_rules());
}

contract::Target one_target(const contract::Contract& contract, const std::string& target_name,
                            const BuildFlags& build) {
  auto targets = contract::select_targets(contract, target_name);
  if (targets.size() > 1 && build.given()) {
    std::erase_if(targets, [&](const contract::Target* target) { return !is_named(*target, build); });
  }
  if (targets.size() != 1) {
    std::string names;
    for (const contract::Target& target : contract.targets)
      names += (names.empty() ? "" : ", ") + target.name;
    throw InputError(fmt::format("{}: it has several targets ({}); pick one with --target",
                                 contract.file.string(), names));
  }
  contract::Target target = *targets.front();
  if (build.given()) {
    target.build = named_build(build);
    target.elf.assign(build.elf.begin(), build.elf.end());
  }
  return target;
}

std::vector<const contract::Target*> use_named_build(contract::Contract& contract,
                                                     const std::string& target_name,
                                                     const BuildFlags& build) {
  if (!build.given()) return contract::select_targets(contract, target_name);
  contract::Target& target = *std::ranges::find(
      contract.targets, one_target(contract, target_name, build).name, &contract::Target::name);
  use_named_files(target, named_build(build), build.elf);
  return {&target};
}

model::Snapshot measure_without_contract(const BuildFlags& build, std::vector<std::string> apis) {
  if (!build.given()) {
    throw InputError(fmt::format("there is no {} here; name a build with -p or --elf, or a contract with -c",
                                 default_contract));
  }
  return measure_named(fs::current_path(), build, std::move(apis));
}

}  // namespace memcontract::cli
