// Reading and writing whole files. A read has a limit on its size, and a regular file is replaced in one step
// or not at all.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "checker/support/hash.hpp"

namespace memcontract {

namespace fs = std::filesystem;

}  // namespace memcontract

namespace memcontract::support {

/// Throws InputError with the path and the cause, also if the file is larger than the limit.
std::string read_file(const fs::path& file, std::uintmax_t most_mebibytes = 1024);
/// For a cache. Unlike an input, it is not watched.
std::string read_own_file(const fs::path& file, std::uintmax_t most_mebibytes = 1024);

/// Of a file's bytes, however many; 0 if it cannot be read.
Digest digest_of_file(const fs::path& file);

/// Throws InputError if `bytes` is past the limit.
void require_size(const std::string& name, std::uintmax_t bytes, std::uintmax_t most_mebibytes);

/// Replaces the file in one step, so that a reader sees the old bytes or the new, and makes its folder.
void write_file(const fs::path& file, std::string_view bytes);

/// write_file() in pieces. Without commit(), the file and its folders stay as they were. Throws InputError.
class DraftFile {
 public:
  explicit DraftFile(const fs::path& file);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile();

  void write(std::string_view bytes);
  /// Puts all that was written on the disk, so that a full one cannot fail commit().
  void flush();
  void commit();

 private:
  void require(bool success);
  [[noreturn]] void fail(int cause);
  void discard();

  fs::path name_;
  fs::path draft_;
  fs::path replaced_;                  ///< empty if the draft is the file itself
  std::vector<fs::path> new_folders_;  ///< innermost first
  std::FILE* stream_ = nullptr;
};

/// Makes a write past `ulimit -f` fail as one to a full disk does. By default it kills the program.
void survive_file_size_limit();

/// Whether these are the bytes that stand in for a file in Git LFS.
bool is_lfs_pointer(std::string_view bytes);

/// When the file was last written; the earliest time there is if it is missing.
fs::file_time_type written_at(const fs::path& file);

/// `file` relative to `root` if it is below it, otherwise unchanged. Both are absolute and normal.
std::string project_path(const std::string& file, const fs::path& root);

/// A private folder that is removed with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace memcontract::support
