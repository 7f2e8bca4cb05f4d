// Bytes in Zstandard's format. With a base, they hold only what differs from that, and need it to unpack.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace memcontract::support {

std::string zstd_packed(std::string_view bytes, std::string_view base);

/// What packed bytes say of themselves; larger than any limit if they are damaged.
std::size_t zstd_unpacked_size(std::string_view packed);

/// Nothing if the bytes are damaged, or unpack to more than the limit.
std::optional<std::string> zstd_unpacked(std::string_view packed, std::string_view base,
                                         std::size_t most_bytes);

}  // namespace memcontract::support
