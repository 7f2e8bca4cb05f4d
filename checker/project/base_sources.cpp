#include "checker/project/base_sources.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <sstream>

#include "checker/extract/source_paths.hpp"
#include "checker/project/measuring.hpp"
#include "checker/support/error.hpp"
#include "contract/source.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::project {
namespace {

bool is_inside(const fs::path& path, const fs::path& folder) {
  return support::project_path(path, folder) != path;
}

bool has_extension(const fs::path& file, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, contract::lower_case(file.extension().native())) > 0;
}

bool is_c_or_cxx(const fs::path& file) {
  return model::is_source_file(file.native()) || has_extension(file, {".h", ".hh", ".hpp", ".hxx", ".inc"});
}

bool is_of_no_build(const fs::path& file) {
  const std::string name = file.filename();
  return has_extension(file, {".md", ".rst", ".adoc", ".pdf", ".js", ".mjs", ".html"}) ||
         (name.ends_with(".txt") && name != "CMakeLists.txt") || name.starts_with(".git") ||
         name.starts_with("README") || name == "CODEOWNERS" || name == "LICENSE" || name == "ChangeLog";
}

std::multiset<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::optional<std::string> on_disk(const fs::path& file) {
  return fs::is_regular_file(file) ? std::optional(support::read_file(file)) : std::nullopt;
}

/// The folder that the cache takes to move as a whole, with an SDK that lies beside the repository.
fs::path workspace_of(const fs::path& root, const fs::path& top) {
  const std::vector<extract::WorkspaceFolder> folders = extract::workspace_folders(root);
  const fs::path outermost = folders.empty() ? top : fs::path(folders.back().path).parent_path();
  return is_inside(top, outermost) ? outermost : top;
}

}  // namespace

BaseSources::BaseSources(const Commit& commit, const contract::Contract& contract,
                         const model::Snapshot& today)
    : commit_(commit),
      contract_(contract),
      today_(today.provenance),
      link_(today.code ? today.code->link : nullptr),
      workspace_(workspace_of(contract.root, commit.top())) {
  std::error_code missing;
  for (const std::string& file : today_.files_read) {
    for (fs::path path = fs::canonical(file, missing);
         is_inside(path, workspace_) && read_.insert(path).second;)
      path = path.parent_path();
  }
  const fs::path contract_file = contract.root / contract.file.filename();
  const std::vector<fs::path> changed = commit.changed_files();
  for (const fs::path& file : changed) {
    const bool is_memcontracts = file == contract_file || file == contract::waivers_file_of(contract_file) ||
                                 is_inside(file, contract.baselines);
    if (!fs::is_directory(file) && (read_.contains(file) || (is_c_or_cxx(file) && !fs::exists(file)))) {
      if (std::optional<std::string> was = commit.read(file); was != on_disk(file))
        changed_.emplace(file, std::move(was));
    } else if (!is_memcontracts && !is_c_or_cxx(file) && !is_of_no_build(file) &&
               changed_build_file_.empty() && !only_lists_other_files(file, changed)) {
      changed_build_file_ = support::project_path(file, commit.top());
    }
  }
}

/// Whether all the words that it gained or lost are the names of files that were added or removed with it.
bool BaseSources::only_lists_other_files(const fs::path& file, const std::vector<fs::path>& changed) const {
  const std::optional<std::string> was = commit_.read(file);
  const std::optional<std::string> now = on_disk(file);
  // A new file has no say until another one names it.
  if (!was || !now) return !was && now;
  std::vector<std::string> words;
  std::ranges::set_symmetric_difference(words_of(*was), words_of(*now), std::back_inserter(words));
  return std::ranges::all_of(words, [&](const std::string& word) {
    return word == "\\" || std::ranges::any_of(changed, [&](const fs::path& other) {
             return is_c_or_cxx(other) && fs::path(word).stem() == other.stem();
           });
  });
}

fs::path BaseSources::mirrored(const fs::path& path) const {
  return (fs::canonical(scratch_.path()) / "tree" / workspace_.filename() /
          path.lexically_relative(workspace_))
      .lexically_normal();
}

/// What the build reads is copied, since a link would lead back to today's neighbours. All else is linked.
void BaseSources::mirror(const fs::path& folder) const {
  fs::create_directories(mirrored(folder));
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    if (changed_.contains(path)) continue;
    if (entry.is_symlink()) {
      fs::copy_symlink(path, mirrored(path));
    } else if (!read_.contains(path) && path.filename() != ".gitignore") {
      fs::create_symlink(path, mirrored(path));
    } else if (entry.is_directory()) {
      mirror(path);
    } else {
      fs::copy_file(path, mirrored(path));
    }
  }
}

fs::path BaseSources::write_database() const {
  const std::string real = workspace_.string();
  const std::string copy = mirrored(workspace_ / "x").parent_path().string();
  const auto move = [&](nlohmann::json& value) {
    std::string text = value.is_string() ? value.get<std::string>() : "";
    for (std::size_t at = 0; (at = text.find(real, at)) != std::string::npos; ++at) {
      const std::size_t end = at + real.size();
      const bool starts_path = at == 0 || text.find_last_of("/ =\"'", at - 1) == std::string::npos ||
                               text[text.find_last_of("/ =\"'", at - 1)] != '/';
      if (!starts_path) continue;
      if (end < text.size() && std::string_view("/ \"'").find(text[end]) == std::string_view::npos) continue;
      text.replace(at, real.size(), copy);
      at += copy.size() - 1;
    }
    if (value.is_string()) value = text;
  };
  nlohmann::json entries = nlohmann::json::array();
  for (nlohmann::json& entry :
       nlohmann::json::parse(contract::decode_text(support::read_file(today_.database)))) {
    const fs::path file = fs::path(entry.value("directory", "")) / entry.value("file", "");
    if (const auto was = changed_.find(fs::weakly_canonical(file)); was != changed_.end() && !was->second)
      continue;
    for (nlohmann::json& value : entry) {
      for (nlohmann::json& word : value) move(word);
    }
    entries.push_back(std::move(entry));
  }
  const fs::path file = is_inside(today_.database, workspace_) ? mirrored(today_.database)
                                                               : scratch_.path() / today_.database.filename();
  fs::remove(file);
  support::write_file(file, entries.dump());
  return file;
}

std::optional<model::Snapshot> BaseSources::measure(const contract::Target& target) try {
  if (today_.database.empty()) return std::nullopt;
  // Nothing may be written through a link.
  std::vector<fs::path> written = {today_.database, contract_.root / contract_.file.filename()};
  for (const auto& [file, bytes] : changed_) written.push_back(file);
  for (const fs::path& file : written) {
    for (fs::path path = file; is_inside(path, workspace_); path = path.parent_path()) {
      if (fs::is_symlink(path)) return std::nullopt;
      read_.insert(path);
    }
  }
  mirror(workspace_);
  for (const auto& [file, bytes] : changed_) {
    if (bytes) support::write_file(mirrored(file), *bytes);
  }
  contract::Target unlinked = target.unlinked();
  unlinked.build = write_database();
  unlinked.elf.clear();
  unlinked.named_elf.clear();
  extract::MeasureRequest request = extract::request_for(contract_, unlinked);
  request.link = link_;
  request.root = mirrored(contract_.root / "x").parent_path();
  request.cache = scratch_.path() / today_.cache.filename();
  for (const char* part : {"", "-scans"}) {
    std::error_code missing;
    fs::copy(today_.cache.native() + part, request.cache.native() + part, fs::copy_options::recursive,
             missing);
  }
  model::Snapshot snapshot = measure_with_progress(std::move(request), target.name + " at the ref: ");
  const auto is_todays = [&](const std::string& file) {
    return changed_.contains(fs::weakly_canonical(file));
  };
  if (!snapshot.problems.empty() || std::ranges::any_of(snapshot.provenance.files_read, is_todays))
    return std::nullopt;
  return snapshot;
} catch (const std::exception&) {
  return std::nullopt;  // the check then shows every finding, and says so
}

}  // namespace memcontract::project
