// The keys about RAM outside the heap.
#include "contract/sections.hpp"
#include "contract/values.hpp"

namespace memcontract::contract {
namespace {

std::vector<RamRange> read_ram_ranges(const yaml::Value& node) {
  std::vector<RamRange> ranges;
  for (const auto& [key, value] : node.entries("a map of regions, such as {itcm: {at: 0x0, size: 64 KiB}}")) {
    check_keys(*value, "region", {"at", "size"});
    ranges.push_back({key->text("a region's name"), read_size(required(*value, *key, "at", "0x20000000")),
                      read_size(required(*value, *key, "size", "64 KiB"))});
  }
  return ranges;
}

}  // namespace

void read_ram(const yaml::Value& owner, Target& target) {
  if (const auto* node = owner.find("ram")) target.ram = read_ram_ranges(*node);
  if (const auto* node = owner.find("stack")) target.stack = read_functions(*node, "stack");
  const auto* node = owner.find("static_ram");
  if (node == nullptr) return;
  target.static_ram = {.position = node->position};
  if (node->kind != yaml::Value::Kind::scalar) {
    check_keys(*node, "static_ram", {"budget"});
    node = node->find("budget");
  }
  if (node != nullptr) target.static_ram->budget = read_size(*node);
}

std::vector<ApiPromise> read_library_stack(const yaml::Value& node) {
  std::vector<ApiPromise> functions;
  for (const auto& [key, value] : node.entries("a map of functions, such as {memcpy: 16}"))
    functions.push_back({key->text("a function's name"), read_size(*value), key->position});
  return functions;
}

}  // namespace memcontract::contract
