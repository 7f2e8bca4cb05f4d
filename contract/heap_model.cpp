#include "contract/heap_model.hpp"

#include <algorithm>
#include <bit>

namespace memcontract::contract {
namespace {

// For 32-bit targets. Baselines record these numbers, so a correction is a new name.
const std::vector<HeapModel>& heap_models() {
  static const std::vector<HeapModel> models = {
      {},
      {.name = "freertos-heap4", .header = 8, .unit = 8, .minimum = 16},
      {.name = "jmem", .header = 0, .unit = 8, .minimum = 8},
      {.name = "newlib", .header = 4, .unit = 8, .minimum = 16},
      {.name = "newlib-nano", .header = 8, .unit = 4, .minimum = 12},  // 4 of the 8 are for alignment
      {.name = "o1heap", .header = 16, .minimum = 32, .power_of_two = true},
      {.name = "pebble", .header = 4, .unit = 4, .minimum = 8},
      {.name = "pebble-instrumented", .header = 8, .unit = 4, .minimum = 12},
      {.name = "tlsf", .header = 4, .unit = 4, .minimum = 16},
      {.name = "zephyr", .header = 4, .unit = 8, .minimum = 8},
      {.name = "zephyr-big", .header = 8, .unit = 8, .minimum = 16},
  };
  return models;
}

}  // namespace

Bytes HeapModel::cost(Bytes request) const {
  Bytes block = (request + header + unit - 1) / unit * unit;
  block = std::max(block, minimum);
  return power_of_two ? static_cast<Bytes>(std::bit_ceil(static_cast<std::uint64_t>(block))) : block;
}

std::optional<HeapModel> find_heap_model(std::string_view name) {
  const auto found = std::ranges::find(heap_models(), name, &HeapModel::name);
  if (found == heap_models().end()) return std::nullopt;
  return *found;
}

std::vector<std::string> heap_model_names() {
  std::vector<std::string> names;
  for (const HeapModel& model : heap_models()) names.push_back(model.name);
  return names;
}

}  // namespace memcontract::contract
