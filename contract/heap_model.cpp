#include "contract/heap_model.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <bit>

namespace memcontract::contract {
namespace {

// For 32-bit targets. Baselines record these numbers, so a correction is a new name.
const std::vector<HeapModel>& heap_models() {
  static const std::vector<HeapModel> models = {
      {},
      {.name = "esp-idf", .header = 4, .unit = 4, .minimum = 16, .classes = 16},
      {.name = "esp-idf-big", .header = 4, .unit = 4, .minimum = 16, .classes = 32},
      {.name = "freertos-heap4", .header = 8, .unit = 8, .minimum = 16},
      // It pads by 1 to 8 bytes, never by 0.
      {.name = "freertos-heap4-10.5", .header = 9, .unit = 8, .minimum = 16},
      {.name = "jmem", .header = 0, .unit = 8, .minimum = 8},
      {.name = "newlib", .header = 4, .unit = 8, .minimum = 16},
      {.name = "newlib-nano", .header = 8, .unit = 4, .minimum = 12},  // 4 of the 8 are for alignment
      {.name = "newlib-nano-4.3", .header = 8, .unit = 4, .minimum = 12},
      {.name = "o1heap", .header = 16, .minimum = 32, .power_of_two = true},
      {.name = "o1heap-3", .header = 8, .minimum = 16, .power_of_two = true},
      {.name = "pebble", .header = 4, .unit = 4, .minimum = 8},
      {.name = "pebble-instrumented", .header = 8, .unit = 4, .minimum = 12},
      {.name = "picolibc", .header = 8, .unit = 8, .minimum = 16},  // 4 of the 8 are never used
      {.name = "picolibc-1.8.12", .header = 4, .unit = 8, .minimum = 8},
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
  if (classes != 0) {
    const auto power = static_cast<Bytes>(std::bit_floor(static_cast<std::uint64_t>(block - header)));
    block = header + support::round_up(block - header, std::max<Bytes>(power / classes, 1));
  }
  return power_of_two ? static_cast<Bytes>(std::bit_ceil(static_cast<std::uint64_t>(block))) : block;
}

std::string HeapModel::text() const {
  if (find_heap_model(name)) return name;
  std::vector<std::string> parts;
  if (header != 0) parts.push_back(fmt::format("header: {}", header));
  parts.push_back(fmt::format("unit: {}", unit));
  if (minimum != 0) parts.push_back(fmt::format("minimum: {}", minimum));
  if (power_of_two) parts.emplace_back("power_of_two: true");
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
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
