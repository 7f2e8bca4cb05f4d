#include "checker/extract/build/recording.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "checker/model/file_names.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::extract {
namespace {

bool lies_in(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

/// Hidden folders are skipped.
void for_each_file_below(const fs::path& folder, const std::function<void(const fs::path&)>& visit) {
  std::error_code unreadable;
  for (fs::directory_iterator next(support::watched_listing(folder), unreadable), end; next != end;
       next.increment(unreadable)) {
    if (next->path().filename().native().starts_with('.')) continue;
    if (next->is_directory(unreadable) && !next->is_symlink(unreadable)) {
      for_each_file_below(next->path(), visit);
    } else {
      visit(next->path());
    }
  }
}

/// `timer`, for `timer.c`, `timer.o` and `timer.c.obj`.
std::string unit_name(const fs::path& file) {
  const std::string name = file.filename();
  return name.substr(0, name.find('.'));
}

/// The outermost folders of the project that hold the entries' objects: `obj` for `obj/src/timer.o`.
std::set<fs::path> object_folders(const Database& database, const fs::path& root) {
  std::set<fs::path> folders;
  for (const Compilation& compilation : database.compilations) {
    fs::path folder = fs::path(compilation.object).lexically_normal().parent_path();
    for (fs::path source = fs::path(compilation.file).lexically_normal().parent_path();
         folder != root && folder.has_filename() && folder.filename() == source.filename();
         source = source.parent_path())
      folder = folder.parent_path();
    if (lies_in(folder, root) || lies_in(folder, database.file.parent_path())) folders.insert(folder);
  }
  std::set<fs::path> outermost;
  for (const fs::path& folder : folders) {
    if (outermost.empty() || !lies_in(folder, *outermost.rbegin())) outermost.insert(folder);
  }
  return outermost;
}

}  // namespace

bool is_configure_probe(const fs::path& folder, const fs::path& file) {
  const bool is_in_scratch_folder = std::ranges::any_of(folder.lexically_normal(), [](const fs::path& part) {
    return part == "CMakeFiles" || part == "meson-private";
  });
  std::error_code unreadable;
  return is_in_scratch_folder ||
         (file.stem() == "conftest" && !fs::exists(support::watched(file), unreadable));
}

Words unrecorded_sources(const Database& database, const fs::path& root) {
  if (!database.is_recording) return {};
  std::set<std::string> built;
  for (const fs::path& folder : object_folders(database, root)) {
    for_each_file_below(folder, [&](const fs::path& file) {
      if (file.extension() == ".o" || file.extension() == ".obj") built.insert(unit_name(file));
    });
  }
  for (const std::string& file : database.listed_files) built.erase(unit_name(file));
  if (built.empty()) return {};
  Words sources;
  for_each_file_below(root, [&](const fs::path& file) {
    const bool is_probe = is_configure_probe(file.parent_path(), file);
    if (model::is_source_file(file.native()) && built.contains(unit_name(file)) && !is_probe)
      sources.push_back(file);
  });
  std::ranges::sort(sources);
  return sources;
}

}  // namespace memcontract::extract
