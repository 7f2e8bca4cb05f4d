// `engine`, and the patterns that name scripts.
#include <fmt/format.h>

#include <algorithm>

#include "checker/support/watch.hpp"
#include "contract/names.hpp"
#include "contract/sections.hpp"
#include "contract/values.hpp"

namespace memcontract::contract {
namespace {

/// Sorted, and relative to the pattern's `folder`.
std::vector<std::string> files_matching(const yaml::Value& node, const std::filesystem::path& folder,
                                        const std::string& pattern) {
  namespace fs = std::filesystem;
  constexpr std::size_t most_files = 10'000;
  const auto depth = pattern.find("**") != std::string::npos ? 64 : std::ranges::count(pattern, '/');
  std::vector<std::string> names;
  if (!fs::is_directory(support::watched_listing(folder))) return names;
  for (fs::recursive_directory_iterator entry(folder); entry != fs::recursive_directory_iterator(); ++entry) {
    const bool is_hidden = entry->path().filename().native().starts_with('.');
    if (is_hidden || entry.depth() >= depth) entry.disable_recursion_pending();
    if (entry->is_symlink()) support::watched(entry->path());
    if (entry.recursion_pending() && entry->is_directory()) support::watched_listing(entry->path());
    const std::string name = entry->path().lexically_relative(folder);
    if (!is_hidden && entry->is_regular_file() && path_matches(pattern, name)) names.push_back(name);
    if (names.size() > most_files) node.fail(fmt::format("a pattern is limited to {} files", most_files));
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace

MatchedFiles read_files(const yaml::Value& node, const std::filesystem::path& root) {
  const std::string& pattern = node.text("a path pattern, such as \"store/*.js\"");
  const std::size_t open = pattern.rfind('/', pattern.find('*')) + 1;
  const std::string folder = open == 0 ? "./" : pattern.substr(0, open);
  std::vector<std::string> names = files_matching(node, root / folder, pattern.substr(open));
  return {folder, std::move(names)};
}

void require_engine(const yaml::Value& node, const Contract& contract, std::string_view otherwise) {
  if (!contract.engine.driver.empty() || contract.engine_platform() != nullptr) return;
  node.fail(fmt::format("there is no engine to run scripts on; list yours under `platforms`, or give `{}`",
                        otherwise));
}

EngineSettings read_engine(const yaml::Value& node, const Contract& contract) {
  check_keys(node, "engine", {"start", "jobs", "scripts", "driver", "target"});
  EngineSettings engine = {.position = node.position};
  if (const auto* start = node.find("start")) engine.start = start->text("a function's name");
  if (const auto* jobs = node.find("jobs")) engine.jobs = jobs->text("a function's name");
  if (const auto* target = node.find("target")) engine.target = read_target_name(*target, contract.targets);
  if (const auto* driver = node.find("driver")) {
    engine.driver = read_path(*driver, contract.root);
  } else {
    require_engine(node, contract, "driver: FILE.c");
  }
  const yaml::Value* scripts = node.find("scripts");
  for (const yaml::Value* pattern :
       scripts != nullptr ? scripts->items() : std::vector<const yaml::Value*>()) {
    const auto [folder, names] = read_files(*pattern, contract.root);
    if (names.empty()) engine.unmatched_scripts = pattern->scalar;
    for (const std::string& name : names)
      engine.scripts.push_back(std::filesystem::path(folder + name).lexically_normal());
  }
  return engine;
}

}  // namespace memcontract::contract
