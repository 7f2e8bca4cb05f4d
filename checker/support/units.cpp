#include "checker/support/units.hpp"

#include <fmt/format.h>

namespace memcontract::support {

std::string amount_text(std::int64_t bits) {
  const bool whole = bits % 8 == 0;
  const std::int64_t count = whole ? bits / 8 : bits;
  return fmt::format("{} {}{}", count, whole ? "byte" : "bit", count == 1 ? "" : "s");
}

std::string offset_text(std::int64_t bits) {
  return bits % 8 == 0 ? std::to_string(bits / 8) : fmt::format("{}:{}", bits / 8, bits % 8);
}

std::string grouped_number(std::int64_t number) {
  std::string text = std::to_string(number);
  const std::ptrdiff_t first_digit = number < 0 ? 1 : 0;
  for (std::ptrdiff_t at = std::ssize(text) - 3; at > first_digit; at -= 3) text.insert(at, ",");
  return text;
}

std::string signed_number(std::int64_t number) {
  return (number > 0 ? "+" : "") + grouped_number(number);
}

std::string count_text(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace memcontract::support
