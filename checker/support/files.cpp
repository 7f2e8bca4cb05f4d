#include "checker/support/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "contract/error.hpp"

namespace memcontract {

std::string read_file(const fs::path& file) {
  std::error_code error;
  const auto size = fs::file_size(file, error);
  if (error) throw InputError(fmt::format("{}: cannot read it: {}", file.string(), error.message()));
  std::string bytes(size, '\0');
  std::ifstream stream(file, std::ios::binary);
  if (!stream.read(bytes.data(), static_cast<std::streamsize>(size))) {
    throw InputError(fmt::format("{}: cannot read it: {}", file.string(), std::strerror(errno)));
  }
  return bytes;
}

void write_file(const fs::path& file, std::string_view bytes) {
  std::error_code error;
  if (file.has_parent_path()) fs::create_directories(file.parent_path(), error);
  // A device or a pipe, such as /dev/stdout, must be written to and not replaced.
  const bool in_place = fs::is_other(file, error);
  const fs::path real = !in_place && fs::is_symlink(file, error) ? fs::weakly_canonical(file, error) : file;
  const fs::path draft = in_place ? file : fs::path(fmt::format("{}.{}.tmp", real.string(), gettid()));
  std::ofstream stream(draft, std::ios::binary);
  stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  stream.close();
  if (stream && (in_place || std::rename(draft.c_str(), real.c_str()) == 0)) return;
  const std::string cause = std::strerror(errno);
  if (!in_place) fs::remove(draft, error);
  throw InputError(fmt::format("{}: cannot write it: {}", file.string(), cause));
}

fs::file_time_type written_at(const fs::path& file) {
  std::error_code missing;
  return fs::last_write_time(file, missing);
}

std::string project_path(const std::string& file, const fs::path& root) {
  const std::string& folder = root.native();
  if (folder.empty() || !file.starts_with(folder)) return file;
  if (folder.ends_with('/')) return file.substr(folder.size());
  return file.size() > folder.size() && file[folder.size()] == '/' ? file.substr(folder.size() + 1) : file;
}

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::temp_directory_path() / "memcontract-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw InputError(fmt::format("{}: cannot make a temporary folder: {}", name, std::strerror(errno)));
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace memcontract
