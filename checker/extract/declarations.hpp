// Where structs are written in the sources, and the uses of them that padding would break.
#pragma once

#include <compare>
#include <cstddef>
#include <string>
#include <vector>

namespace memcontract::extract {

/// Offsets in a file.
struct WrapPlaces {
  std::size_t include = 0;      ///< the start of a line at file scope, above the declaration and its comment
  std::size_t declaration = 0;  ///< its first token
  std::size_t before_fields = 0;  ///< the end of the token before the first field
  std::size_t after_fields = 0;   ///< the token after the last field, or the start of a flexible tail
  std::size_t end = 0;            ///< past its semicolon

  auto operator<=>(const WrapPlaces&) const = default;
};

struct Declaration {
  std::string name;      ///< as a snapshot has it
  std::string file;      ///< absolute, with links resolved; `#line` has no say
  std::string spelling;  ///< how the code after it names it
  std::string key;       ///< of the macros that are around its fields already
  std::string obstacle;  ///< why none can be put there; then it has no places
  bool is_packed = false;
  WrapPlaces places;

  auto operator<=>(const Declaration&) const = default;
};

struct RecordUse {
  enum class Kind {
    positional_initialiser,
    array,        ///< `subject` is the variable
    passed_size,  ///< to the function `subject`, which is not one that only clears or copies such records
  };

  std::string record;
  Kind kind = Kind::array;
  std::string subject;
  std::string file;
  int line = 0;

  auto operator<=>(const RecordUse&) const = default;
};

struct RecordsInSource {
  std::vector<Declaration> records;
  std::vector<RecordUse> uses;
};

}  // namespace memcontract::extract
