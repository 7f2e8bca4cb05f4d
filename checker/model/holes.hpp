// Where a type wastes bytes. An order is proposed only if the same arithmetic gives the present order the
// size that the compiler gave it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checker/model/snapshot.hpp"

namespace memcontract::model {

/// Bits that no field uses. The macros' padding is no hole.
struct Hole {
  const Field* after = nullptr;
  std::int64_t offset_bits = 0;
  std::int64_t size_bits = 0;
};

std::vector<Hole> holes_in(const Type& type);

/// `size` leaves out the macros' padding.
struct FieldOrder {
  std::vector<std::string> names;
  Bytes size = 0;
};

std::optional<FieldOrder> smaller_order(const Type& type);

struct FieldMove {
  Hole hole;
  Bytes size = 0;  ///< of the type afterwards
};

/// A hole that `field` fits in, if moving it there makes the type smaller.
std::optional<FieldMove> move_into_hole(const Type& type, const Field& field);

}  // namespace memcontract::model
