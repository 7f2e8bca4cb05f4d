// Bytes in gzip's format, with no name and no time in its header, so that equal input gives equal output.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace memcontract::support {

std::string gzipped(std::string_view bytes);

/// Nothing if the bytes are damaged, or unpack to more than the limit.
std::optional<std::string> gunzipped(std::string_view packed, std::size_t most_bytes);

}  // namespace memcontract::support
