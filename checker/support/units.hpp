// Sizes, their rounding and their wording. Every message spells a quantity through these functions, so that
// singular and plural agree everywhere.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace memcontract {

/// Signed, so that a difference of two sizes is one too.
using Bytes = std::int64_t;

}  // namespace memcontract

namespace memcontract::support {

constexpr std::int64_t round_up(std::int64_t value, std::int64_t unit) {
  return unit <= 1 ? value : (value + unit - 1) / unit * unit;
}

/// "1 byte", "8 bytes" or "3 bits".
std::string amount_text(std::int64_t bits);
inline std::string bytes_text(Bytes bytes) {
  return amount_text(bytes * 8);
}

/// "8", or "8:3" for bit 3 of byte 8.
std::string offset_text(std::int64_t bits);

/// "1,948" or "-1,948".
std::string grouped_number(std::int64_t number);
/// "+1,948", "-1,948" or "0".
std::string signed_number(std::int64_t number);

/// "1 type" or "2 types".
std::string count_text(std::size_t count, std::string_view noun);

}  // namespace memcontract::support
