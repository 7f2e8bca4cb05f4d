#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "checker/model/snapshot.hpp"

namespace memcontract {

enum class FieldChange { none, added, removed, resized, moved, renamed, retyped };

struct FieldPair {
  const Field* was = nullptr;
  const Field* now = nullptr;
  FieldChange change = FieldChange::none;

  [[nodiscard]] bool changes_layout() const {
    return change != FieldChange::none && change != FieldChange::renamed && change != FieldChange::retyped;
  }
  [[nodiscard]] bool grew() const;
};

/// Every field of both types: those of `now` in order, then the removed ones. A field with a new name in
/// the very place of an old one is that field.
std::vector<FieldPair> match_fields(const Type& was, const Type& now);

/// Whether the size and every field's name, place and size are equal.
bool same_layout(const Type& a, const Type& b);

std::string_view change_name(FieldChange change);

/// One sentence, such as "new field 'hash' (uint32_t) takes 4 bytes at offset 8".
std::string describe(const FieldPair& pair);

/// "1 byte", "8 bytes" or "3 bits".
std::string amount_text(std::int64_t bits);
inline std::string bytes_text(Bytes bytes) {
  return amount_text(bytes * 8);
}

/// "8", or "8:3" for bit 3 of byte 8.
std::string offset_text(std::int64_t bits);

constexpr std::int64_t round_up(std::int64_t value, std::int64_t unit) {
  return unit <= 1 ? value : (value + unit - 1) / unit * unit;
}

/// A type's flexible tail, be it its own or that of its last member.
struct Tail {
  const Field* field = nullptr;  ///< null: there is none
  Bytes offset = 0;
  Bytes element_size = 0;
};
Tail tail_of(const Snapshot& snapshot, const Type& type);

}  // namespace memcontract
