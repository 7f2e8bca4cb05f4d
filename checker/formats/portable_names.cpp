#include "checker/formats/portable_names.hpp"

#include <algorithm>
#include <map>
#include <memory>

#include "checker/code/private_data.hpp"
#include "checker/model/members.hpp"

namespace memcontract::formats {
namespace {

using Rename = std::function<void(std::string&)>;
using Names = std::map<std::string, std::string>;

/// Finds the names of files by the keys that they have in JSON.
class FileNames {
 public:
  explicit FileNames(const Rename& rename) : rename_(rename) {}

  template <class T>
  void always(std::string_view key, T& x) {
    if constexpr (requires { members(*this, x); }) members(*this, x);
    if constexpr (std::is_same_v<T, std::string>) text(key, x);
  }
  template <class T>
  void always(std::string_view key, std::vector<T>& list) {
    for (T& x : list) always(key, x);
  }
  template <class T>
  void always(std::string_view key, std::optional<T>& x) {
    if (x) always(key, *x);
  }
  template <class T>
  void sparse(std::string_view key, T& x, const T& /*usual*/ = {}) {
    always(key, x);
  }

 private:
  void text(std::string_view key, std::string& x) {
    if (key == "file" || key == "seen_in" || key == "files" || key == "objects" || key == "other_languages")
      rename_(x);
    if (const std::size_t colon = x.rfind(':'); key == "unread_use" && colon != std::string::npos) {
      std::string file = x.substr(0, colon);
      rename_(file);
      x.replace(0, colon, file);
    }
  }

  const Rename& rename_;
};

void visit_names(model::Snapshot& snapshot, const Rename& rename) {
  FileNames visitor(rename);
  members(visitor, snapshot);
  if (!snapshot.code) return;
  for (auto* files : {&snapshot.code->outside_files, &snapshot.code->engine_data, &snapshot.code->stood_in})
    std::ranges::for_each(*files, rename);
}

void rename_files(model::Snapshot& snapshot, Names names) {
  if (names.empty()) return;
  const Rename rename = [table = std::make_shared<const Names>(std::move(names))](std::string& file) {
    if (const auto found = table->find(file); found != table->end()) file = found->second;
  };
  visit_names(snapshot, rename);
  // Their order must not follow the paths that they had.
  std::ranges::sort(snapshot.types);
  std::ranges::sort(snapshot.allocations);
  std::ranges::sort(snapshot.unlisted);
  std::ranges::sort(snapshot.coverage.files);
  if (!snapshot.code) return;
  snapshot.code->program = [rename, load = std::move(snapshot.code->program)] {
    code::Program program = load();
    code::rename_files(program, rename);
    return program;
  };
}

std::set<std::string> names_beyond(const model::Snapshot& snapshot, int depth) {
  std::string way_out = "../";
  for (int level = 0; level < depth; ++level) way_out += "../";
  std::set<std::string> names;
  // The visitor serves renaming too, so it takes a mutable snapshot; this changes nothing.
  visit_names(const_cast<model::Snapshot&>(snapshot), [&](const std::string& file) {
    if (file.starts_with('/') || file.starts_with(way_out) || file.starts_with(model::elided_folders))
      names.insert(file);
  });
  return names;
}

/// From the shortest to the longest, each as a portable name.
std::vector<std::string> endings_of(const std::string& path) {
  std::vector<std::string> endings;
  for (std::size_t slash = path.size();
       slash > 0 && (slash = path.rfind('/', slash - 1)) != std::string::npos;)
    endings.push_back(std::string(model::elided_folders) + path.substr(slash + 1));
  return endings;
}

std::multimap<std::string, std::string> by_ending(const std::set<std::string>& names) {
  std::multimap<std::string, std::string> found;
  for (const std::string& name : names) {
    for (std::string& ending : endings_of(name)) found.emplace(std::move(ending), name);
  }
  return found;
}

}  // namespace

model::Snapshot with_portable_names(model::Snapshot snapshot) {
  const std::set<std::string> outside = names_beyond(snapshot, snapshot.provenance.depth_in_repository);
  const auto all = by_ending(outside);
  Names names;
  for (const std::string& name : outside) {
    for (const std::string& ending : endings_of(name)) {
      names[name] = ending;
      if (all.count(ending) == 1) break;
    }
  }
  rename_files(snapshot, std::move(names));
  return snapshot;
}

void adopt_local_names(model::Snapshot& stored, const model::Snapshot& local) {
  const auto all = by_ending(names_beyond(local, 0));
  Names names;
  for (const auto& [ending, name] : all) {
    if (all.count(ending) == 1) names[ending] = name;
  }
  rename_files(stored, std::move(names));
}

}  // namespace memcontract::formats
