// What padding does to the sizes of types and to the cost of their blocks, worked out from one build's
// layouts. A padded member enlarges every type that holds it.
#pragma once

#include <map>
#include <span>

#include "checker/check/build.hpp"

namespace memcontract::pad {

using model::Allocation;
using model::Type;

/// Types that it does not name are as they were measured.
struct Sizing {
  std::map<const Type*, Bytes> rooms;    ///< padded to so much more than their fields take
  std::map<const Type*, Bytes> budgets;  ///< padded to this
  std::map<const Type*, Bytes> growth;   ///< new fields of so many bytes

  [[nodiscard]] bool pads(const Type& type) const { return rooms.contains(&type) || budgets.contains(&type); }
  void leave_out(const Type& type) {
    rooms.erase(&type);
    budgets.erase(&type);
  }
  bool operator==(const Sizing&) const = default;
};

class Sizes {
 public:
  explicit Sizes(const check::Build& measured);

  [[nodiscard]] const Type* held_type(const model::Field& field) const;
  /// The types that hold it by value.
  [[nodiscard]] const std::vector<const Type*>& holders(const Type& type) const {
    return holders_[index_of(type)];
  }
  /// Itself, and those that hold it at any depth.
  [[nodiscard]] std::vector<const Type*> enlarged_by(const Type& type) const;
  /// Members come before what holds them.
  [[nodiscard]] std::vector<const Type*> inner_first(std::vector<const Type*> types) const;
  /// The sites that apps pay for, and whose size counts the type's.
  [[nodiscard]] const check::Sites& sites(const Type& type) const { return sites_[index_of(type)]; }
  /// Those of all the types that it enlarges.
  [[nodiscard]] check::Sites enlarged_sites(const Type& type) const;

  /// Without its own padding.
  [[nodiscard]] Bytes used(const Type& type, const Sizing& sizing) const;
  [[nodiscard]] Bytes size(const Type& type, const Sizing& sizing) const;
  /// What its padding must be a multiple of, so that the fields and what follows them stay aligned.
  [[nodiscard]] Bytes step(const Type& type) const;
  /// How much more one block of the site costs. For a request of variable length, that is on average.
  [[nodiscard]] Bytes price(const Allocation& site, const Sizing& sizing) const;

  const check::Build& build;

 private:
  [[nodiscard]] std::size_t index_of(const Type& type) const { return &type - build.snapshot().types.data(); }
  [[nodiscard]] int depth_of(const Type& type) const;

  std::vector<std::vector<const Type*>> holders_;
  std::vector<check::Sites> sites_;
};

}  // namespace memcontract::pad
