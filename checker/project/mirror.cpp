#include "checker/project/mirror.hpp"

#include <nlohmann/json.hpp>

#include "checker/extract/source_paths.hpp"
#include "contract/source.hpp"

namespace memcontract::project {
namespace {

/// The folder that the cache takes to move as a whole, with an SDK that lies beside the repository.
fs::path workspace_of(const fs::path& root, const fs::path& top) {
  const std::vector<extract::WorkspaceFolder> folders = extract::workspace_folders(root);
  const fs::path outermost = folders.empty() ? top : fs::path(folders.back().path).parent_path();
  return is_inside(top, outermost) ? outermost : top;
}

/// A build may have reached the folder through a link.
std::set<std::string> spellings_of(const fs::path& folder, const std::vector<fs::path>& paths) {
  std::set<std::string> spellings = {folder};
  std::error_code missing;
  for (const fs::path& start : paths) {
    for (fs::path path = start.lexically_normal(); path.is_absolute() && path.has_relative_path();
         path = path.parent_path()) {
      if (path.has_filename() && fs::equivalent(path, folder, missing)) spellings.insert(path);
    }
  }
  return spellings;
}

/// In each path of a command or an argument that starts with the folder.
void move_folder(std::string& text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; ++at) {
    const std::size_t end = at + from.size();
    const std::size_t separator = at == 0 ? std::string::npos : text.find_last_of("/ =\"'", at - 1);
    const bool starts_path = separator == std::string::npos || text[separator] != '/';
    const bool ends_name =
        end == text.size() || std::string_view("/ \"'").find(text[end]) != std::string_view::npos;
    if (!starts_path || !ends_name) continue;
    text.replace(at, from.size(), to);
    at += to.size() - 1;
  }
}

}  // namespace

bool is_inside(const fs::path& path, const fs::path& folder) {
  return support::project_path(path, folder) != path;
}

Mirror::Mirror(const contract::Contract& contract, const fs::path& top, const model::Snapshot& build)
    : contract_(contract),
      original_(build.provenance),
      link_(build.code ? build.code->link : nullptr),
      workspace_(workspace_of(contract.root, top)) {
  std::error_code missing;
  for (const std::string& file : original_.files_read) {
    for (fs::path path = fs::canonical(file, missing);
         is_inside(path, workspace_) && read_.insert(path).second;)
      path = path.parent_path();
  }
}

std::string Mirror::unmirrored(const std::string& text) const {
  return contract::with_placeholder_filled(text, mirrored(workspace_ / "x").parent_path().native(),
                                           workspace_);
}

fs::path Mirror::mirrored_database() const {
  return is_inside(original_.database, workspace_) ? mirrored(original_.database)
                                                   : scratch_.path() / original_.database.filename();
}

fs::path Mirror::mirrored(const fs::path& path) const {
  return (fs::canonical(scratch_.path()) / "tree" / workspace_.filename() /
          path.lexically_relative(workspace_))
      .lexically_normal();
}

/// What the build reads is copied, since a link would lead back to the original's neighbours. All else is
/// linked.
void Mirror::copy_folder(const fs::path& folder, const FileChanges& changes) const {
  fs::create_directories(mirrored(folder));
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    if (changes.contains(path)) continue;
    if (entry.is_symlink()) {
      fs::copy_symlink(path, mirrored(path));
    } else if (!read_.contains(path) && path.filename() != ".gitignore") {
      fs::create_symlink(path, mirrored(path));
    } else if (entry.is_directory()) {
      copy_folder(path, changes);
    } else {
      fs::copy_file(path, mirrored(path));
    }
  }
}

void Mirror::write_database(const FileChanges& changes) const {
  const std::string copy = mirrored(workspace_ / "x").parent_path().string();
  nlohmann::json entries = nlohmann::json::array();
  for (nlohmann::json& entry :
       nlohmann::json::parse(contract::decode_text(support::read_file(original_.database)))) {
    const fs::path file = fs::path(entry.value("directory", "")) / entry.value("file", "");
    if (const auto was = changes.find(fs::weakly_canonical(file)); was != changes.end() && !was->second)
      continue;
    const std::set<std::string> spellings = spellings_of(workspace_, {file, entry.value("directory", "")});
    for (nlohmann::json& value : entry) {
      for (nlohmann::json& word : value) {
        if (!word.is_string()) continue;
        for (const std::string& spelling : spellings)
          move_folder(word.get_ref<std::string&>(), spelling, copy);
      }
    }
    entries.push_back(std::move(entry));
  }
  fs::remove(mirrored_database());
  support::write_file(mirrored_database(), entries.dump());
}

bool Mirror::lay_out(const FileChanges& changes) {
  // Nothing may be written through a link.
  std::vector<fs::path> written = {original_.database, contract_.root / contract_.file.filename()};
  for (const auto& [file, bytes] : changes) written.push_back(file);
  for (const fs::path& file : written) {
    for (fs::path path = file; is_inside(path, workspace_); path = path.parent_path()) {
      if (fs::is_symlink(path)) return false;
      read_.insert(path);
    }
  }
  copy_folder(workspace_, changes);
  for (const auto& [file, bytes] : changes) {
    if (bytes) change(file, *bytes);
  }
  write_database(changes);
  for (const char* part : {"", "-scans"}) {
    std::error_code missing;
    fs::copy(original_.cache.native() + part, (scratch_.path() / original_.cache.filename()).native() + part,
             fs::copy_options::recursive, missing);
  }
  return true;
}

void Mirror::change(const fs::path& file, std::string_view bytes) const {
  support::write_file(mirrored(file), bytes);
}

extract::MeasureRequest Mirror::request(const contract::Target& target) const {
  contract::Target unlinked = target.unlinked();
  unlinked.build = mirrored_database();
  unlinked.elf.clear();
  unlinked.named_elf.clear();
  extract::MeasureRequest request = extract::request_for(contract_, unlinked);
  request.link = link_;
  request.root = mirrored(contract_.root / "x").parent_path();
  request.cache = scratch_.path() / original_.cache.filename();
  if (is_inside(request.driver, workspace_)) request.driver = mirrored(request.driver);
  return request;
}

}  // namespace memcontract::project
