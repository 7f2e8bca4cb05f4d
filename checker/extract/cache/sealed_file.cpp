#include "checker/extract/cache/sealed_file.hpp"

#include "checker/extract/binary.hpp"
#include "checker/extract/cache/program_identity.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"

namespace memcontract::extract {
namespace {

constexpr std::uintmax_t most_cache_mebibytes = 16384;

std::string seal_of(std::string_view bytes, support::Digest key) {
  return to_binary(support::Hasher().add(program_identity()).add(key).add(bytes).digest());
}

}  // namespace

std::optional<std::string> read_sealed(const fs::path& file, support::Digest key) {
  std::string bytes;
  try {
    bytes = support::read_own_file(file, most_cache_mebibytes);
  } catch (const InputError&) {
    return std::nullopt;
  }
  if (bytes.size() < sizeof(support::Digest)) return std::nullopt;
  const std::string seal = bytes.substr(bytes.size() - sizeof(support::Digest));
  bytes.resize(bytes.size() - seal.size());
  return seal == seal_of(bytes, key) ? std::optional(std::move(bytes)) : std::nullopt;
}

void write_sealed(const fs::path& file, std::string bytes, support::Digest key) {
  bytes += seal_of(bytes, key);
  try {
    support::write_file(file, bytes);
  } catch (const InputError&) {
    return;
  }
}

}  // namespace memcontract::extract
