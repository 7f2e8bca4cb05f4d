#include "checker/project/whole_build.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <span>

#include "checker/extract/build/recording.hpp"
#include "checker/extract/measure.hpp"
#include "checker/extract/source_paths.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::project {
namespace {

/// A baseline does not say where such files lay, so it cannot be seen whether one that is missing still
/// exists. A few may have been dropped from an SDK; most of them go missing only from a recording.
std::vector<std::string> outside_files_if_most_are_missing(const model::Snapshot& then,
                                                           const std::vector<std::string>& recorded,
                                                           const extract::MeasureRequest& request) {
  std::vector<std::string> missing;
  for (const std::string& file : then.coverage.files) {
    if (!file.starts_with(model::elided_folders) || request.excludes(file)) continue;
    const std::string ending = file.substr(model::elided_folders.size() - 1);
    if (std::ranges::none_of(recorded, [&](const std::string& own) { return own.ends_with(ending); }))
      missing.push_back(file);
  }
  const bool is_most =
      2 * std::ssize(missing) > std::ranges::count_if(then.coverage.files, model::is_outside_project);
  return is_most ? missing : std::vector<std::string>();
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
  std::vector<std::string> missing = outside_files_if_most_are_missing(then, *recorded, request);
  for (const std::string& file : then.coverage.files) {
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

std::string partial_recording_text(const model::Snapshot& snapshot, const std::string& root) {
  const auto& recorded = snapshot.provenance.recorded_sources;
  if (!recorded) return "";
  const extract::MeasureRequest request{.root = root, .exclude = snapshot.coverage.exclude};
  const extract::Database database = extract::read_database(
      snapshot.provenance.database, {.is_excluded = [](const std::string&) { return false; }});
  extract::SourcePaths paths(root, {});
  std::vector<std::string> missing;
  for (const std::string& file : extract::unrecorded_sources(database, fs::weakly_canonical(root))) {
    const std::string& name = paths.find("", file).name;
    if (!request.excludes(name) && !std::ranges::binary_search(*recorded, name)) missing.push_back(name);
  }
  if (missing.empty()) return "";
  return fmt::format(
      "the compile database has {}, and lacks {} that the build compiled earlier, such as {}; record a clean "
      "build (`make clean && bear -- make`)",
      support::count_text(snapshot.coverage.files.size(), "source"), missing.size(), missing.front());
}

}  // namespace memcontract::project
