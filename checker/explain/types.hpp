// All that `explain` can say of a type: its layout, its holes, its sites and its history.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checker/check/check.hpp"
#include "checker/model/holes.hpp"

namespace memcontract::explain {

/// All that is known of one layout of a type. It points into the snapshot.
struct Explanation {
  struct Site {
    const model::Allocation* allocation = nullptr;
    std::string heap;
    bool internal = false;
    std::optional<Bytes> cost;  ///< where the size is constant
  };
  struct Container {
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
  std::vector<model::Hole> holes;
  std::optional<model::FieldOrder> order;
  std::vector<Container> containers;
  std::vector<Site> sites;  ///< direct calls first
  std::vector<Shipped> releases;
  check::Room room;
};

/// One target's static RAM, or the stack of an entry point.
struct RamExplanation {
  std::string target;
  std::optional<model::StaticRam> static_ram;
  std::vector<model::Stack> stacks;
};

/// Explains every type that `name` means as a tag, a typedef or a key of the contract.
std::vector<Explanation> explain_type(const contract::Contract& contract, const check::TargetInput& input,
                                      const std::string& name);

}  // namespace memcontract::explain
