// The tests of <cctype>, for any `char`. The program never leaves the C locale.
#pragma once

#include <cctype>

namespace memcontract::support {

inline bool is_ascii_letter(unsigned char c) {
  return std::isalpha(c) != 0;
}

inline bool is_ascii_digit(unsigned char c) {
  return std::isdigit(c) != 0;
}

inline bool is_ascii_alphanumeric(unsigned char c) {
  return std::isalnum(c) != 0;
}

inline bool is_ascii_space(unsigned char c) {
  return std::isspace(c) != 0;
}

inline bool is_ascii_printable(unsigned char c) {
  return std::isprint(c) != 0;
}

}  // namespace memcontract::support
