#include "checker/extract/build/database.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "checker/model/json_file.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"

namespace memcontract::extract {
namespace {

bool is_windows_path(std::string_view path) {
  return path.starts_with("\\\\") || (path.size() > 2 && std::isalpha(path[0]) != 0 && path[1] == ':');
}

const std::string& text_of(const model::Json& entry, std::string_view key) {
  const auto found = entry.find(key);
  if (found == entry.end() || !found->is_string())
    throw InputError(fmt::format("it needs \"{}\" as text", key));
  return found->get_ref<const std::string&>();
}

Words command_of(const model::Json& entry, Quoting quoting) {
  const auto arguments = entry.find("arguments");
  if (arguments == entry.end()) return split_command(text_of(entry, "command"), quoting);
  if (!arguments->is_array() ||
      !std::all_of(arguments->begin(), arguments->end(), std::mem_fn(&model::Json::is_string))) {
    throw InputError("it needs \"arguments\" as a list of text");
  }
  return arguments->get<Words>();
}

void read_entry(const model::Json& entry, const std::function<bool(const std::string&)>& skip,
                Database& database) {
  const std::string& directory = text_of(entry, "directory");
  const bool windows = is_windows_path(directory);
  Words command = command_of(entry, windows ? Quoting::windows : Quoting::shell);
  const std::string folder = database.file.parent_path() / directory;
  const std::string file =
      windows ? text_of(entry, "file") : (fs::path(folder) / text_of(entry, "file")).native();
  if (windows) std::erase_if(command, [](const std::string& word) { return word.starts_with('@'); });
  if (skip(file)) return;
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
      database.compilations.push_back(std::move(*compilation));
    }
  } catch (const InputError& error) {
    database.problems.push_back({file, 0, error.what()});
  }
}

}  // namespace

Database read_database(const fs::path& build, const std::function<bool(const std::string&)>& skip) {
  const fs::path named =
      build.extension() == ".json" || fs::is_regular_file(build) ? build : build / "compile_commands.json";
  if (!fs::exists(named)) {
    throw InputError(
        fmt::format("{}: there is no compile database; configure the build first (CMake: "
                    "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON; "
                    "Make: bear -- make)",
                    named.string()));
  }
  Database database{fs::canonical(named)};
  const model::Json entries = model::read_json(named);
  if (!entries.is_array()) throw InputError(named.string() + ": a compile database is a list of entries");
  for (std::size_t index = 0; index < entries.size(); ++index) {
    try {
      read_entry(entries[index], skip, database);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: entry {}: {}", named.string(), index + 1, error.what()));
    }
  }
  bypass_precompiled_headers(database.compilations);
  if (database.compilations.empty() && database.problems.empty()) {
    database.problems.push_back({database.file, 0,
                                 entries.empty()
                                     ? "the compile database is empty (Bear records only what it sees "
                                       "compiled: clean first)"
                                     : "the compile database has no C or C++ file that is not excluded"});
  }
  const auto order = [](const Compilation& c) {
    return std::tie(c.file, c.preprocessor, c.machine, c.compiler, c.cxx, c.folder);
  };
  std::ranges::sort(database.compilations, {}, order);
  const auto repeated = std::ranges::unique(database.compilations, {}, order);
  database.compilations.erase(repeated.begin(), repeated.end());
  return database;
}

}  // namespace memcontract::extract
