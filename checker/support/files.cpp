#include "checker/support/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <utility>

#include "checker/support/error.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::support {

void require_size(const std::string& name, std::uintmax_t bytes, std::uintmax_t most_mebibytes) {
  if (bytes > most_mebibytes << 20)
    throw InputError(fmt::format("{}: it is larger than the limit of {} MiB", name, most_mebibytes));
}

std::string read_file(const fs::path& file, std::uintmax_t most_mebibytes) {
  return read_own_file(watched(file), most_mebibytes);
}

Digest digest_of_file(const fs::path& file) {
  constexpr std::size_t piece_bytes = 1 << 17;
  std::ifstream stream(watched(file), std::ios::binary);
  Hasher hasher;
  for (std::string piece(piece_bytes, '\0'); stream.read(piece.data(), std::ssize(piece)).gcount() > 0;)
    hasher.add(std::string_view(piece).substr(0, stream.gcount()));
  return hasher.digest();
}

std::string read_own_file(const fs::path& file, std::uintmax_t most_mebibytes) {
  std::error_code error;
  const auto size = fs::file_size(file, error);
  if (error) throw InputError(fmt::format("{}: cannot read it: {}", file.string(), error.message()));
  require_size(file, size, most_mebibytes);
  std::string bytes(size, '\0');
  std::ifstream stream(file, std::ios::binary);
  if (!stream.read(bytes.data(), static_cast<std::streamsize>(size))) {
    throw InputError(fmt::format("{}: cannot read it: {}", file.string(), std::strerror(errno)));
  }
  return bytes;
}

DraftFile::DraftFile(const fs::path& file) : name_(file), draft_(file) {
  std::error_code error;
  for (fs::path up = file.parent_path(); up.has_relative_path() && !fs::exists(fs::symlink_status(up, error));
       up = up.parent_path())
    new_folders_.push_back(up);
  if (!new_folders_.empty()) {
    fs::create_directories(file.parent_path(), error);
    if (error) fail(error.value());
  }
  // A device or a pipe, such as /dev/stdout, must be written to and not replaced.
  if (!fs::is_other(file, error)) {
    replaced_ = fs::is_symlink(file, error) ? fs::weakly_canonical(file, error) : file;
    draft_ = fmt::format("{}.{}.tmp", replaced_.string(), gettid());
  }
  stream_ = std::fopen(draft_.c_str(), "wbe");
  require(stream_ != nullptr);
  if (!replaced_.empty() && fs::exists(replaced_, error))
    fs::permissions(draft_, fs::status(replaced_, error).permissions(), error);
}

DraftFile::~DraftFile() {
  discard();
}

void DraftFile::discard() {
  if (stream_ != nullptr) std::fclose(std::exchange(stream_, nullptr));
  if (!std::exchange(replaced_, {}).empty()) std::remove(draft_.c_str());
  for (const fs::path& folder : std::exchange(new_folders_, {})) rmdir(folder.c_str());
}

void DraftFile::require(bool success) {
  if (!success) fail(errno);
}

void DraftFile::fail(int cause) {
  discard();
  throw InputError(fmt::format("{}: cannot write it: {}", name_.string(), std::strerror(cause)));
}

void DraftFile::write(std::string_view bytes) {
  require(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), stream_) == bytes.size());
}

void DraftFile::flush() {
  require(std::fflush(stream_) == 0 && (replaced_.empty() || fsync(fileno(stream_)) == 0));
}

void DraftFile::commit() {
  require(std::fclose(std::exchange(stream_, nullptr)) == 0);
  require(replaced_.empty() || std::rename(draft_.c_str(), replaced_.c_str()) == 0);
  replaced_.clear();
  new_folders_.clear();
}

void survive_file_size_limit() {
  // Unlike SIG_IGN, a handler is not inherited by the programs that this one starts.
  std::signal(SIGXFSZ, [](int) {});
}

bool is_lfs_pointer(std::string_view bytes) {
  return bytes.starts_with("version https://git-lfs.github.com/spec/");
}

void write_file(const fs::path& file, std::string_view bytes) {
  DraftFile draft(file);
  draft.write(bytes);
  draft.commit();
}

fs::file_time_type written_at(const fs::path& file) {
  std::error_code missing;
  return fs::last_write_time(watched(file), missing);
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
  own_folder(path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  disown_folder(path_);
}

}  // namespace memcontract::support
