// Which field is which in two layouts of a type, and what happened to it. Each field of either side is in
// exactly one pair.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "checker/model/snapshot.hpp"

namespace memcontract::diff {

enum class FieldChange { none, added, removed, resized, moved, renamed, retyped };

struct FieldPair {
  const model::Field* was = nullptr;
  const model::Field* now = nullptr;
  FieldChange change = FieldChange::none;

  [[nodiscard]] bool changes_layout() const {
    return change != FieldChange::none && change != FieldChange::renamed && change != FieldChange::retyped;
  }
  [[nodiscard]] bool grew() const;
};

/// Every field of both types: those of `now` in order, then the removed ones. A field with a new name in
/// the very place of an old one is that field.
std::vector<FieldPair> match_fields(const model::Type& was, const model::Type& now);

/// Whether the size and every field's name, place and size are equal.
bool same_layout(const model::Type& a, const model::Type& b);

std::string_view change_name(FieldChange change);

/// One sentence, such as "new field 'hash' (uint32_t) takes 4 bytes at offset 8".
std::string describe(const FieldPair& pair);

/// A type's flexible tail, be it its own or that of its last member.
struct Tail {
  const model::Field* field = nullptr;  ///< null: there is none
  Bytes offset = 0;
  Bytes element_size = 0;
};
Tail tail_of(const model::Snapshot& snapshot, const model::Type& type);

}  // namespace memcontract::diff
