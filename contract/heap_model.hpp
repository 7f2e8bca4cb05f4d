// What a request really costs on each known allocator. Baselines record a model's numbers, so those of a
// named model never change.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/support/units.hpp"

namespace memcontract::contract {

/// What an allocator takes from its heap for one request. The default is exact bytes.
struct HeapModel {
  std::string name = "exact";  ///< "custom" where the contract gives numbers
  Bytes header = 0;
  Bytes unit = 1;
  Bytes minimum = 0;
  bool power_of_two = false;
  /// Size classes between one power of two and the next. What follows the header is rounded up to its class.
  /// A power of two itself, or 0 for none.
  Bytes classes = 0;

  /// `request + header`, rounded up to the unit (or a class, or a power of two), and at least the minimum.
  [[nodiscard]] Bytes cost(Bytes request) const;
  /// Whether the step from one cost to the next grows with the request.
  [[nodiscard]] bool has_growing_steps() const { return power_of_two || classes != 0; }
  /// As a contract gives it.
  [[nodiscard]] std::string text() const;
  bool operator==(const HeapModel&) const = default;
};

std::optional<HeapModel> find_heap_model(std::string_view name);
std::vector<std::string> heap_model_names();

}  // namespace memcontract::contract
