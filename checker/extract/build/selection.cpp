#include "checker/extract/build/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"
#include "contract/names.hpp"

namespace memcontract::extract {
namespace {

/// Empty unless the generator has several.
std::string configuration_of(const Compilation& compilation) {
  constexpr std::string_view macro = "CMAKE_INTDIR=";
  for (const std::string& word : compilation.preprocessor) {
    if (!word.starts_with(macro)) continue;
    std::string name = word.substr(macro.size());
    std::erase(name, '"');
    return name;
  }
  return {};
}

/// The database's own folder has its links resolved, and the paths in its entries need not.
fs::path seen_from(const fs::path& folder, const fs::path& file) {
  fs::path plain = file.lexically_relative(folder);
  if (!plain.native().starts_with("../")) return plain;
  std::error_code error;
  const fs::path real = fs::weakly_canonical(support::watched(file), error);
  return error ? plain : real.lexically_relative(folder);
}

}  // namespace

void keep_outputs(std::vector<Compilation>& compilations, const fs::path& folder,
                  const Selection& selection) {
  if (selection.outputs.empty() || compilations.empty()) return;
  const std::string example = seen_from(folder, compilations.front().object);
  std::set<const contract::PathPattern*> used;
  std::erase_if(compilations, [&](const Compilation& compilation) {
    const std::string output = seen_from(folder, compilation.object);
    bool is_picked = false;
    for (const contract::PathPattern& entry : selection.outputs) {
      if (!contract::path_matches(entry.pattern, output)) continue;
      used.insert(&entry);
      is_picked = true;
    }
    return !is_picked;
  });
  for (const contract::PathPattern& entry : selection.outputs) {
    if (used.contains(&entry)) continue;
    throw InputError(fmt::format(
        "{}:{}: '{}' under `outputs` matches no object file of a C or C++ source that is not excluded; they "
        "are named from {}, such as {}",
        selection.contract_file.string(), entry.position.line, entry.pattern, folder.string(), example));
  }
}

Words keep_built_configurations(std::vector<Compilation>& compilations, const fs::path& folder,
                                const Selection& selection) {
  if (selection.configurations == Configurations::all) return {};
  std::set<std::string> all;
  std::set<std::string> built;
  for (const Compilation& compilation : compilations) {
    const std::string name = configuration_of(compilation);
    if (name.empty()) continue;
    all.insert(name);
    std::error_code unreadable;
    if (!built.contains(name) && fs::exists(support::watched(compilation.object), unreadable))
      built.insert(name);
  }
  if (all.size() < 2) return {};
  std::set<std::string> linked;
  for (const fs::path& product : selection.linked) {
    for (const fs::path& part : seen_from(folder, fs::absolute(product))) {
      if (all.contains(part)) linked.insert(part);
    }
  }
  const std::set<std::string>& kept = linked.empty() ? built : linked;
  if (kept.empty() || kept == all) return {};
  std::erase_if(compilations, [&](const Compilation& compilation) {
    const std::string name = configuration_of(compilation);
    return !name.empty() && !kept.contains(name);
  });
  return {kept.begin(), kept.end()};
}

}  // namespace memcontract::extract
