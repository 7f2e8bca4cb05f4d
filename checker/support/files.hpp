#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

namespace memcontract {

namespace fs = std::filesystem;

/// Throws InputError with the path and the cause.
std::string read_file(const fs::path& file);

/// Replaces the file in one step, so that a reader sees the old bytes or the new, and makes its folder.
void write_file(const fs::path& file, std::string_view bytes);

/// write_file() in pieces. Without commit(), the file stays as it was. Throws InputError.
class DraftFile {
 public:
  explicit DraftFile(const fs::path& file);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile();

  void write(std::string_view bytes);
  void commit();

 private:
  void require(bool success) const;

  fs::path name_;
  fs::path draft_;
  fs::path replaced_;  ///< empty if the draft is the file itself
  std::FILE* stream_ = nullptr;
};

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

}  // namespace memcontract
