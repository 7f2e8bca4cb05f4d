// Turns a log that was saved as UTF-16, as PowerShell saves one, into UTF-8. Other bytes pass as they are.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace memcontract::trace {

class LogEncoding {
 public:
  /// Takes the stream in pieces of any size. The result lasts until the next call.
  std::string_view convert(std::string_view bytes);
  /// The first bytes, if the stream ended before they told its encoding.
  [[nodiscard]] std::string_view undecided() const;

 private:
  enum class Kind : std::uint8_t { undecided, bytes, little_endian, big_endian };

  static Kind kind_of(std::string_view opening);
  void append(char32_t unit);

  Kind kind_ = Kind::undecided;
  std::string held_;  ///< the opening, and later half a unit
  std::string converted_;
  char32_t high_surrogate_ = 0;
};

}  // namespace memcontract::trace
