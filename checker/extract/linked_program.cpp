#include "checker/extract/linked_program.hpp"

#include <algorithm>

#include <cctype>
#include <utility>
#include "checker/extract/build/database.hpp"
#include "checker/extract/link.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"
#include "contract/names.hpp"

namespace memcontract::extract {
namespace {

/// Whether an identifier of the text matches a name or a pattern, without its scopes.
bool has_name(const std::string& text, const std::string& name) {
  const std::string unscoped = name.substr(name.rfind(':') + 1);
  const auto is_in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  for (auto at = text.begin(); (at = std::find_if(at, text.end(), is_in_word)) != text.end();) {
    const auto first = std::exchange(at, std::find_if_not(at, text.end(), is_in_word));
    if (contract::name_matches(unscoped, std::string_view(first, at))) return true;
  }
  return false;
}

}  // namespace

LinkedProgram::LinkedProgram(const MeasureRequest& request) : request_(request) {
  try {
    images_ = read_images(request.elf);
  } catch (const InputError&) {
    // The sources can still be judged, and reading its types reports the same fault as a problem.
    if (request.wants_ram()) throw;
  }
  std::optional<model::Link> link = request.link ? std::optional(*request.link) : link_of(images_);
  if (link) link_ = std::make_shared<model::Link>(std::move(*link));
}

/// A test or a sample beside a library's database would hide the rest of the library, so the program must
/// name every file.
void LinkedProgram::find_beside(std::span<const Compilation> entries, const fs::path& folder) {
  std::vector<fs::path> programs = request_.selection.linked;
  if (programs.empty()) programs = programs_in(folder, 0);
  if (programs.size() != 1) return;
  const std::vector<Image> images = images_if_readable(programs.front());
  std::optional<model::Link> link = link_of(images);
  const auto is_named = [&](const Compilation& entry) {
    return images.front().sources.contains(fs::path(entry.file).filename());
  };
  if (!link || !std::ranges::all_of(entries, is_named)) return;
  link_ = std::make_shared<model::Link>(std::move(*link));
  found_ = programs.front();
}

void LinkedProgram::keep_linked(std::vector<Compilation>& entries, const fs::path& database,
                                SourcePaths& paths) {
  const fs::path folder = database.parent_path();
  const auto object_of = [&](const Compilation& entry) {
    return fs::path(entry.object).lexically_relative(folder).native() + '\n' +
           paths.find("", entry.file).name;
  };
  if (request_.elf.empty() && !request_.link) find_beside(entries, folder);
  if (!link_) return;
  if (!request_.elf.empty()) {
    const fs::file_time_type linked_at =
        support::written_at(std::ranges::max(request_.elf, {}, support::written_at));
    const bool is_stale = support::written_at(database) > linked_at;
    std::vector<const Compilation*> others =
        entries_of_other_programs(entries, images_, is_stale ? std::optional(linked_at) : std::nullopt);
    if (others.size() == entries.size()) others.clear();  // it is of another build, which is reported later
    for (const Compilation* entry : others) link_->other_objects.insert(object_of(*entry));
  }
  std::set<std::string> linked_sources;
  for (const Compilation& entry : entries) {
    const bool is_other = link_->other_objects.contains(object_of(entry));
    (is_other ? link_->other_sources : linked_sources).insert(paths.find("", entry.file).name);
    if (is_other) other_files_.insert(entry.file);
    link_->is_optimised_as_one = link_->is_optimised_as_one || (entry.link_time && !is_other);
  }
  for (const std::string& source : linked_sources) link_->other_sources.erase(source);
  std::erase_if(entries, [&](const Compilation& entry) {
    // Scripts need an engine's parser, which a firmware that runs only bytecode leaves out.
    const bool may_be_run =
        request_.runs_engine && link_->other_sources.contains(paths.find("", entry.file).name);
    return link_->other_objects.contains(object_of(entry)) && !may_be_run;
  });
}

void LinkedProgram::add_provenance(model::Provenance& provenance) const {
  provenance.found_elf = found_;
  if (other_files_.empty()) return;
  provenance.is_named_in_other_programs = [files = other_files_](const std::string& name) {
    return std::ranges::any_of(files, [&](const fs::path& file) {
      return fs::exists(support::watched(file)) && has_name(support::read_file(file), name);
    });
  };
}

FoundPrograms programs_of(const fs::path& build) {
  constexpr int deepest_folder = 3;
  const Database database = read_database(build, {.is_excluded = [](const std::string&) { return false; }});
  std::set<std::string> names;
  std::vector<std::pair<fs::path, std::size_t>> programs;
  for (const Compilation& entry : database.compilations) names.insert(fs::path(entry.file).filename());
  for (const fs::path& file : programs_in(database.file.parent_path(), deepest_folder)) {
    const std::vector<Image> images = images_if_readable(file);
    if (!link_of(images)) continue;
    std::set<std::string> own;
    for (const Compilation& entry : database.compilations) {
      // Link-time optimisation leaves no names of files, so there it is enough to have been linked later.
      const bool may_be_in_it = entry.link_time && fs::exists(entry.object) &&
                                support::written_at(entry.object) <= support::written_at(file);
      const std::string name = fs::path(entry.file).filename();
      if (may_be_in_it || images.front().sources.contains(name)) own.insert(name);
    }
    if (!own.empty()) programs.emplace_back(file, own.size());
  }
  std::ranges::stable_sort(programs, std::greater{}, [](const auto& entry) { return entry.second; });
  FoundPrograms found;
  for (const auto& [file, count] : programs) {
    const bool is_chosen = file == programs.front().first && 2 * count >= names.size();
    (is_chosen ? found.chosen : found.others.emplace_back()) = file;
  }
  return found;
}

}  // namespace memcontract::extract
