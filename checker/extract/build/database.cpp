#include "checker/extract/build/database.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <nlohmann/json.hpp>
#include <span>
#include <utility>

#include "checker/extract/build/recording.hpp"
#include "checker/formats/json_file.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::extract {
namespace {

bool is_windows_path(std::string_view path) {
  return path.starts_with("\\\\") || (path.size() > 2 && std::isalpha(path[0]) != 0 && path[1] == ':');
}

const std::string& text_of(const formats::Json& entry, std::string_view key) {
  const auto found = entry.find(key);
  if (found == entry.end() || !found->is_string())
    throw InputError(fmt::format("it needs \"{}\" as text", key));
  return found->get_ref<const std::string&>();
}

Words command_of(const formats::Json& entry, Quoting quoting) {
  const auto arguments = entry.find("arguments");
  if (arguments == entry.end()) return split_command(text_of(entry, "command"), quoting);
  if (!arguments->is_array() ||
      !std::all_of(arguments->begin(), arguments->end(), std::mem_fn(&formats::Json::is_string))) {
    throw InputError("it needs \"arguments\" as a list of text");
  }
  return arguments->get<Words>();
}

void read_entry(const formats::Json& entry, const Selection& selection, Database& database) {
  const std::string& directory = text_of(entry, "directory");
  const bool windows = is_windows_path(directory);
  Words command = command_of(entry, windows ? Quoting::windows : Quoting::shell);
  const std::string folder = database.file.parent_path() / directory;
  const std::string file =
      windows ? text_of(entry, "file") : (fs::path(folder) / text_of(entry, "file")).native();
  if (windows) std::erase_if(command, [](const std::string& word) { return word.starts_with('@'); });
  if (is_configure_probe(folder, file)) return;
  database.listed_files.push_back(file);
  if (selection.is_excluded(file)) return;
  try {
    auto compilation = read_compilation(folder, file, std::move(command));
    if (compilation && windows) {
      database.problems.push_back(
          {database.file, 0,
           fmt::format(
               "the compiler {} is missing: this database was written on Windows. Configure the build on "
               "this machine, or measure its ELF file",
               compilation->compiler)});
    } else if (compilation) {
      // A launcher may add the -o itself.
      if (entry.contains("output") && entry.at("output").is_string() && !compilation->names_object)
        compilation->object = (fs::path(folder) / text_of(entry, "output")).lexically_normal();
      database.compilations.push_back(std::move(*compilation));
    } else if (is_in_other_language(file)) {
      database.other_languages.push_back(file);
    }
  } catch (const InputError& error) {
    database.problems.push_back({file, 0, error.what()});
  }
}

/// CMake and Meson write each entry's `command` into their own build folder. Bear writes `arguments`.
bool is_from_build_system(const formats::Json& entries, const fs::path& folder) {
  const bool has_commands = !entries.empty() && !entries.front().contains("arguments");
  return has_commands && (fs::exists(support::watched(folder / "CMakeCache.txt")) ||
                          fs::exists(support::watched(folder / "build.ninja")));
}

auto way_of(const Compilation& c) {
  return std::tie(c.file, c.preprocessor, c.machine, c.compiler, c.cxx, c.folder);
}

/// The object file, less the folders that only mirror the source's: those may spell out where the workspace
/// lies.
std::string variant_name(const Compilation& compilation, const fs::path& database_folder) {
  const fs::path object = fs::path(compilation.object).lexically_relative(database_folder);
  fs::path folder = object.parent_path();
  for (fs::path source = fs::path(compilation.file).lexically_normal().parent_path();
       folder.has_filename() && folder.filename() == source.filename(); source = source.parent_path())
    folder = folder.parent_path();
  return folder / object.filename();
}

/// Sorts the entries, and leaves one for each way in which a file is compiled.
void merge_repeated(Database& database) {
  std::vector<Compilation> entries = std::exchange(database.compilations, {});
  std::ranges::stable_sort(entries, {}, &Compilation::file);
  for (auto first = entries.begin(); first != entries.end();) {
    const auto last =
        std::find_if(first, entries.end(), [&](const Compilation& c) { return c.file != first->file; });
    std::vector<Compilation> ways;
    std::map<std::string, int> uses;
    for (Compilation& entry : std::span(first, last)) {
      std::string name = last - first > 1 ? variant_name(entry, database.file.parent_path()) : "";
      auto way = std::ranges::find(ways, way_of(entry), way_of);
      if (way == ways.end()) way = ways.insert(way, std::move(entry));
      if (std::ranges::count(way->variants, name) != 0) continue;
      // Where two ways write one object file, only their order tells them apart.
      if (const int use = ++uses[name]; use > 1) name += fmt::format("#{}", use);
      way->variants.insert(std::ranges::upper_bound(way->variants, name), name);
    }
    if (ways.size() == 1) ways.front().variants.clear();
    std::ranges::sort(ways, {}, way_of);
    std::ranges::move(ways, std::back_inserter(database.compilations));
    first = last;
  }
}

}  // namespace

Database read_database(const fs::path& build, const Selection& selection) {
  const fs::path named = build.extension() == ".json" || fs::is_regular_file(support::watched(build))
                             ? build
                             : build / "compile_commands.json";
  if (!fs::exists(named)) {
    throw InputError(
        fmt::format("{}: there is no compile database; configure the build first (CMake: "
                    "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON; "
                    "Make: bear -- make)",
                    named.string()));
  }
  Database database{fs::canonical(named)};
  const formats::Json entries = formats::read_json(named);
  if (!entries.is_array()) throw InputError(named.string() + ": a compile database is a list of entries");
  for (std::size_t index = 0; index < entries.size(); ++index) {
    try {
      read_entry(entries[index], selection, database);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: entry {}: {}", named.string(), index + 1, error.what()));
    }
  }
  const fs::path folder = database.file.parent_path();
  database.is_recording = !is_from_build_system(entries, folder);
  bypass_precompiled_headers(database.compilations);
  keep_outputs(database.compilations, folder, selection);
  database.configurations = keep_built_configurations(database.compilations, folder, selection);
  if (selection.keep_linked) selection.keep_linked(database.compilations, database.file);
  if (database.compilations.empty() && database.problems.empty()) {
    database.problems.push_back({database.file, 0,
                                 entries.empty()
                                     ? "the compile database is empty (Bear records only what it sees "
                                       "compiled: clean first)"
                                     : "the compile database has no C or C++ file that is not excluded"});
  }
  merge_repeated(database);
  return database;
}

}  // namespace memcontract::extract
