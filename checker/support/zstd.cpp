#include "checker/support/zstd.hpp"

#include <zstd.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <new>

namespace memcontract::support {

std::string zstd_packed(std::string_view bytes, std::string_view base) {
  constexpr int level = 19;
  constexpr int least_window_bits = 10;
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(
      context.get(), ZSTD_c_windowLog,
      std::max(least_window_bits, static_cast<int>(std::bit_width(bytes.size() + base.size()))));
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_enableLongDistanceMatching, base.empty() ? 0 : 1);
  ZSTD_CCtx_refPrefix(context.get(), base.data(), base.size());
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size =
      ZSTD_compress2(context.get(), packed.data(), packed.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  packed.resize(size);
  return packed;
}

std::size_t zstd_unpacked_size(std::string_view packed) {
  return ZSTD_getFrameContentSize(packed.data(), packed.size());
}

std::optional<std::string> zstd_unpacked(std::string_view packed, std::string_view base,
                                         std::size_t most_bytes) {
  const std::size_t size = zstd_unpacked_size(packed);
  if (size > most_bytes) return std::nullopt;
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_DCtx_refPrefix(context.get(), base.data(), base.size());
  std::string bytes(size, '\0');
  const bool is_whole =
      ZSTD_decompressDCtx(context.get(), bytes.data(), bytes.size(), packed.data(), packed.size()) == size;
  return is_whole ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace memcontract::support
