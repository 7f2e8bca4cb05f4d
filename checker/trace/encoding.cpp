#include "checker/trace/encoding.hpp"

#include <algorithm>
#include <utility>
#include "checker/support/ascii.hpp"

namespace memcontract::trace {
namespace {

constexpr std::string_view little_endian_mark = "\xff\xfe";
constexpr std::string_view big_endian_mark = "\xfe\xff";
/// Without a mark, this many bytes must be letters and zeros by turns, as no frame is.
constexpr std::size_t telling_bytes = 8;

bool has_zeros_at(std::string_view opening, std::size_t parity) {
  for (std::size_t at = 0; at < std::min(opening.size(), telling_bytes); ++at) {
    const bool is_text = support::is_ascii_printable(opening[at]) || support::is_ascii_space(opening[at]);
    if (at % 2 == parity ? opening[at] != '\0' : !is_text) return false;
  }
  return true;
}

}  // namespace

LogEncoding::Kind LogEncoding::kind_of(std::string_view opening) {
  if (opening.size() < little_endian_mark.size()) return Kind::undecided;
  if (opening.starts_with(little_endian_mark)) return Kind::little_endian;
  if (opening.starts_with(big_endian_mark)) return Kind::big_endian;
  const Kind kind = has_zeros_at(opening, 1)   ? Kind::little_endian
                    : has_zeros_at(opening, 0) ? Kind::big_endian
                                               : Kind::bytes;
  return kind != Kind::bytes && opening.size() < telling_bytes ? Kind::undecided : kind;
}

void LogEncoding::append(char32_t unit) {
  const char32_t high = std::exchange(high_surrogate_, 0);
  if (unit >= 0xd800 && unit < 0xdc00) {
    high_surrogate_ = unit;
    return;
  }
  if (unit >= 0xdc00 && unit < 0xe000)
    unit = high == 0 ? 0xfffd : 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff));
  const int more = unit < 0x80 ? 0 : unit < 0x800 ? 1 : unit < 0x10000 ? 2 : 3;
  converted_ += static_cast<char>(more == 0 ? unit : 0xff80U >> more | unit >> 6 * more);
  for (int i = more - 1; i >= 0; --i) converted_ += static_cast<char>(0x80 | (unit >> 6 * i & 0x3f));
}

std::string_view LogEncoding::convert(std::string_view bytes) {
  if (kind_ == Kind::bytes) return bytes;
  held_.append(bytes);
  if (kind_ == Kind::undecided) kind_ = kind_of(held_);
  if (kind_ == Kind::undecided) return {};
  if (kind_ == Kind::bytes) return held_;
  converted_.clear();
  const std::size_t low = kind_ == Kind::little_endian ? 0 : 1;
  std::size_t at = 0;
  for (; at + 2 <= held_.size(); at += 2)
    append(static_cast<unsigned char>(held_[at + low]) | static_cast<unsigned char>(held_[at + 1 - low])
                                                             << 8);
  held_.erase(0, at);
  return converted_;
}

std::string_view LogEncoding::undecided() const {
  return kind_ == Kind::undecided ? held_ : std::string_view();
}

}  // namespace memcontract::trace
