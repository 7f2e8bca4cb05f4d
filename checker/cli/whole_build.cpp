#include "checker/cli/whole_build.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "checker/extract/measure.hpp"
#include "checker/extract/source_paths.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::cli {
namespace {

std::set<std::string> compiled_files(const model::Snapshot& snapshot) {
  std::set<std::string> files(snapshot.coverage.files.begin(), snapshot.coverage.files.end());
  if (!files.empty() || !snapshot.coverage.sources) return files;
  // An older baseline names only the files in which it found something.
  for (const model::Type& type : snapshot.types) files.insert({type.file, type.seen_in});
  for (const model::Allocation& site : snapshot.allocations) files.insert(site.file);
  for (const model::Api& api : snapshot.apis) files.insert(api.file);
  std::erase_if(files, std::not_fn(extract::is_source_file));
  return files;
}

}  // namespace

bool needs_all_configurations(const model::Snapshot& then, const model::Snapshot& now) {
  if (!now.provenance.omits_configurations) return false;
  const auto layouts = [](const model::Snapshot& snapshot, const model::Type& type) {
    return std::ranges::equal_range(snapshot.types, type.name, {}, &model::Type::name).size();
  };
  return std::ranges::any_of(
      now.types, [&](const model::Type& type) { return layouts(then, type) > layouts(now, type); });
}

void report_unrecorded_files(const model::Snapshot& then, const std::string& release, const std::string& root,
                             model::Snapshot& now) {
  const auto& recorded = now.provenance.recorded_sources;
  if (!recorded || !now.problems.empty()) return;
  const extract::MeasureRequest request{.root = root, .exclude = now.coverage.exclude};
  extract::SourcePaths paths(root, {});
  std::vector<std::string> missing;
  for (const std::string& file : compiled_files(then)) {
    const std::string path = extract::absolute_name(file, root);
    const std::string& name = paths.find("", path).name;
    std::error_code unreadable;
    if (!std::ranges::binary_search(*recorded, name) && !request.excludes(name) &&
        fs::exists(support::watched(path), unreadable))
      missing.push_back(name);
  }
  if (missing.empty()) return;
  constexpr std::size_t most_named = 8;
  const std::span named = std::span(missing).first(std::min(missing.size(), most_named));
  now.problems.push_back(
      {missing.front(), 0,
       fmt::format(
           "release {} compiled {}{}, which the compile database now lacks; record a clean build (`make "
           "clean && bear -- make`), "
           "and delete or `exclude` what has left the firmware",
           release, fmt::join(named, ", "),
           missing.size() > most_named ? fmt::format(" and {} more", missing.size() - most_named) : "")});
}

}  // namespace memcontract::cli
