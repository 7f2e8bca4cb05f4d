#include "checker/cli/builds.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/cli/console.hpp"
#include "checker/extract/measure.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"

namespace memcontract::cli {
namespace {

model::Snapshot measure_with_progress(extract::MeasureRequest request, const std::string& label) {
  ProgressLine progress(label);
  request.progress = [&](std::string_view stage, std::size_t done, std::size_t total) {
    progress.show(stage, done, total);
  };
  return extract::measure(request);
}

fs::path real_path(const fs::path& path) {
  return fs::weakly_canonical(fs::absolute(path));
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

}  // namespace

model::Snapshot measure_target(const contract::Contract& contract, const contract::Target& target) {
  return measure_with_progress(extract::request_for(contract, target), target.name + ": ");
}

model::Snapshot measure_named(const fs::path& root, const BuildFlags& build, std::vector<std::string> apis) {
  return measure_with_progress({.root = real_path(root),
                                .build = named_build(build),
                                .elf = {build.elf.begin(), build.elf.end()},
                                .apis = std::move(apis),
                                .static_ram = build.database.empty()},
                               "");
}

std::optional<contract::Contract> optional_contract(const ContractFlags& flags) {
  if (flags.file.empty() && flags.target.empty() && !fs::exists(default_contract)) return {};
  return contract::load_contract(flags.file_or_default());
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
  if (!target.build.empty() && !build.database.empty()) target.build = named_build(build);
  for (const fs::path file : build.elf) {
    for (fs::path& listed : target.elf) {
      if (target.elf.size() == 1 || listed.filename() == file.filename()) listed = real_path(file);
    }
  }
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
