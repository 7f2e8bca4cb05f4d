#include "checker/extract/build/other_copy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::extract {
namespace {

bool is_below(const std::string& file, const fs::path& folder) {
  return support::project_path(file, folder) != file;
}

bool are_two_files(const fs::path& a, const fs::path& b) {
  std::error_code error;
  return fs::is_regular_file(support::watched(a), error) && fs::is_regular_file(support::watched(b), error) &&
         !fs::equivalent(a, b, error);
}

/// The folder of which one around `landmark` is a copy: it has a landmark of its own in the same place, and a
/// source that the copy has too, while nothing in the copy is compiled. Empty if there is none.
fs::path find_original(const fs::path& landmark, const Words& sources) {
  std::set<fs::path> folders;
  for (const fs::path source : sources) {
    for (fs::path up = source.parent_path(); up.has_relative_path() && folders.insert(up).second;)
      up = up.parent_path();
  }
  for (fs::path copy = landmark.parent_path(); copy.has_relative_path(); copy = copy.parent_path()) {
    if (std::ranges::any_of(sources, [&](const std::string& source) { return is_below(source, copy); }))
      break;
    for (const fs::path& original : folders) {
      const auto was_copied = [&](const std::string& source) {
        return is_below(source, original) &&
               are_two_files(source, copy / support::project_path(source, original));
      };
      if (are_two_files(landmark, original / support::project_path(landmark, copy)) &&
          std::ranges::any_of(sources, was_copied))
        return original;
    }
  }
  return {};
}

}  // namespace

void refuse_other_copy(const Database& database, const fs::path& root, const fs::path& contract_file) {
  Words sources;
  sources.reserve(database.listed_files.size());
  for (const fs::path file : database.listed_files) {
    std::error_code error;
    sources.push_back(fs::weakly_canonical(support::watched(file), error));
    if (is_below(sources.back(), root) || is_below(file.lexically_normal(), root)) return;
  }
  fs::path original = find_original(database.file, sources);
  if (original.empty() && !contract_file.empty()) {
    original = find_original(contract_file, sources);
    // To name a build inside another checkout is to ask for that checkout.
    if (is_below(database.file, original)) return;
  }
  if (original.empty()) return;
  throw InputError(
      fmt::format("{}: it compiles from the work tree of another copy of the project, in {}; delete it and "
                  "configure this copy's build",
                  database.file.string(), original.string()));
}

}  // namespace memcontract::extract
