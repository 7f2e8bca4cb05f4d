// The files that cached results were made from, and whether each still means the same.
//
// A file is unchanged if its size, times and inode are, or else its bytes and real name. That alone would
// miss a new header that hides an old one, so each file also remembers which of the searched folders hold its
// name. Anything touched after this run began is not trusted at all: the compiler may have read it before or
// after.
#pragma once

#include <ctime>
#include <functional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "checker/extract/cache/workspace.hpp"
#include "checker/support/hash.hpp"
#include "checker/support/index.hpp"

namespace memcontract::extract {

class InputFiles {
 public:
  explicit InputFiles(const Workspace& workspace) : workspace_(workspace) {}

  /// A name that ends in a slash is a folder that was missing, and is unchanged while it still is.
  support::Index add(const std::string& path);
  /// A folder in which headers are looked for.
  void add_folder(const std::string& path) { folders_.insert(path); }

  /// For files that were recorded while the project lay elsewhere.
  void move_from(const Workspace& from);
  /// Compares every file with the disk. True if any entry needs saving again.
  /// Among the links of a mirror, the same headers are found by other ways, so its namesakes are not
  /// compared.
  bool revalidate(bool compares_namesakes);
  [[nodiscard]] bool unchanged(support::Index file) const { return files_[file].current; }
  [[nodiscard]] bool unchanged(const std::vector<support::Index>& files) const;
  [[nodiscard]] const std::string& path(support::Index file) const { return files_[file].path; }
  [[nodiscard]] std::size_t size() const { return files_.size(); }
  /// Of the file as it was last recorded.
  [[nodiscard]] support::Digest content(support::Index file) const { return files_[file].content; }
  /// Whether revalidate() found other bytes in the file, and no other reason to doubt it.
  [[nodiscard]] bool was_rewritten(support::Index file) const { return files_[file].was_rewritten; }
  /// Of all that decides what a file means, apart from its text.
  [[nodiscard]] support::Digest place_of(support::Index file, std::string_view text) const;
  [[nodiscard]] bool are_all_trusted() const;

  using TextVisitor = std::function<void(support::Index file, std::string_view text)>;
  /// Records what added and changed files are now, and shows their texts. unchanged() then says which of them
  /// can be trusted. It may be called again as the run goes on.
  void record(const timespec& run_start, const TextVisitor& visit);
  /// Keeps only the files that the lists name, and renumbers the lists.
  void keep_only(const std::vector<std::vector<support::Index>*>& lists);

  template <class Archive>
  void serialize(Archive& archive) {
    archive(files_, folders_);
  }

 private:
  struct File {
    std::string path;
    support::Digest status = 0;
    support::Digest content = 0;
    support::Digest namesakes = 0;          ///< the folders that hold its name or that of a tested file
    std::vector<std::string> tested_files;  ///< with __has_include or __has_embed
    bool current = false;
    bool was_rewritten = false;
    bool has_raced = false;  ///< it changed during this run, or a namesake did

    template <class Archive>
    void serialize(Archive& archive) {
      archive(path, status, content, namesakes, tested_files);
    }
  };
  /// The searched folders that hold a file of one name.
  struct NameLocations {
    support::Digest folders = 0;
    bool is_in_changed_folder = false;  ///< one of those changed during the run
    bool may_be_new = false;            ///< such a file may have come there during the run
  };

  /// Without `run_start`, only NameLocations::folders is set.
  [[nodiscard]] std::unordered_map<std::string_view, NameLocations> locate_names(
      const timespec* run_start) const;

  const Workspace& workspace_;
  std::vector<File> files_;
  std::set<std::string> folders_;
  std::unordered_map<std::string, support::Index> index_;
};

}  // namespace memcontract::extract
