#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checker/check/check.hpp"
#include "checker/check/room.hpp"

namespace memcontract::check {

/// All that is known of one layout of a type. It points into the snapshot.
struct Explanation {
  struct Site {
    const model::Allocation* allocation = nullptr;
    std::string heap;
    bool internal = false;
    std::optional<Bytes> cost;  ///< where the size is constant
  };
  struct Holder {
    const model::Type* type = nullptr;
    const model::Field* field = nullptr;
  };
  struct Shipped {
    std::string release;
    Bytes size = 0;
    std::optional<Bytes> padding_left;
  };

  std::string target;
  const model::Type* type = nullptr;
  bool covered = false;
  bool frozen = false;
  std::optional<Bytes> budget;
  Bytes rounding_room = 0;
  std::vector<Hole> holes;
  std::optional<FieldOrder> order;
  std::vector<Holder> holders;
  std::vector<Site> sites;  ///< direct calls first
  std::vector<Shipped> releases;
  Room room;
};

/// One target's static RAM, or the stack of an entry point.
struct RamExplanation {
  std::string target;
  std::optional<model::StaticRam> static_ram;
  std::vector<model::Stack> stacks;
};

/// Explains every type that `name` means as a tag, a typedef or a key of the contract.
std::vector<Explanation> explain_type(const std::vector<contract::Allocator>& allocators,
                                      const TargetInput& input, const std::string& name);

}  // namespace memcontract::check
