#include "checker/extract/cache/blob_store.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace memcontract::extract {

BlobStore::BlobStore(std::filesystem::path file)
    : file_(std::move(file)), reader_(open(file_.c_str(), O_RDONLY | O_CLOEXEC)) {}

std::optional<std::string> BlobStore::read(const BlobRef& ref) const {
  std::string bytes(ref.size, '\0');
  if (ref.size == 0 || pread(reader_.get(), bytes.data(), bytes.size(), ref.offset) != ref.size ||
      support::digest_of(bytes) != ref.digest)
    return std::nullopt;
  return bytes;
}

BlobRef BlobStore::append(std::string_view bytes) {
  if (!writer_) {
    std::error_code error;
    create_directories(file_.parent_path(), error);
    writer_.emplace(open(file_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  }
  const std::int64_t size = std::ssize(bytes);
  if (write(writer_->get(), bytes.data(), bytes.size()) != size) return {};
  return {
      .offset = lseek(writer_->get(), 0, SEEK_CUR) - size, .size = size, .digest = support::digest_of(bytes)};
}

std::int64_t BlobStore::size() const {
  return lseek(reader_.get(), 0, SEEK_END);
}

void BlobStore::clear() {
  writer_.reset();
  unlink(file_.c_str());
}

}  // namespace memcontract::extract
