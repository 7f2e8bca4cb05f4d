#include "checker/support/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <cstdint>
#include <cstring>
#include <new>

namespace memcontract::support {
namespace {

constexpr int with_gzip_header = 16;

void connect(z_stream& stream, std::string_view input, std::string& output) {
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = input.size();
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = output.size();
}

}  // namespace

std::string gzipped(std::string_view bytes) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + with_gzip_header, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  connect(stream, bytes, packed);
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::optional<std::string> gunzipped(std::string_view packed, std::size_t most_bytes) {
  // The format ends with the size of its contents, and cannot shrink anything further than this.
  constexpr std::size_t best_ratio = 1032;
  std::uint32_t size = 0;
  if (packed.size() < sizeof size) return std::nullopt;
  std::memcpy(&size, packed.data() + packed.size() - sizeof size, sizeof size);
  if (size > most_bytes || size > packed.size() * best_ratio) return std::nullopt;
  std::string bytes(size, '\0');
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
  connect(stream, packed, bytes);
  const bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_in == 0;
  inflateEnd(&stream);
  return is_whole ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace memcontract::support
