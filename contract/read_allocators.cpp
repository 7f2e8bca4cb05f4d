// `allocators`, and the `heap` of an allocator or a target. The argument that gives the size is never
// guessed.
#include "contract/sections.hpp"
#include "contract/values.hpp"

namespace memcontract::contract {
namespace {

int read_argument(const yaml::Value& node) {
  return read_number(node, "an argument's place, from 1 to 127", 1, 127);
}

}  // namespace

HeapModel read_heap(const yaml::Value& node) {
  if (node.kind != yaml::Value::Kind::map)
    return *find_heap_model(read_choice(node, "heap", heap_model_names()));
  check_keys(node, "heap", {"header", "unit", "minimum", "power_of_two"});
  HeapModel heap{.name = "custom"};
  if (const auto* header = node.find("header")) heap.header = read_size(*header);
  if (const auto* unit = node.find("unit")) {
    heap.unit = read_size(*unit);
    if (heap.unit == 0) unit->expected("a unit of 1 byte or more");
  }
  if (const auto* minimum = node.find("minimum")) heap.minimum = read_size(*minimum);
  if (const auto* power = node.find("power_of_two")) heap.power_of_two = read_flag(*power);
  return heap;
}

std::vector<Allocator> read_allocators(const yaml::Value& node) {
  std::vector<Allocator> allocators;
  for (const auto& [key, value] : node.entries("a map of allocators, such as {app_alloc: {size: 1}}")) {
    check_keys(*value, "allocator", {"size", "count", "string", "frees", "heap", "tier"});
    Allocator allocator{.name = key->scalar, .position = key->position};
    if (const auto* frees = value->find("frees")) allocator.frees = read_argument(*frees);
    if (const auto* string = value->find("string")) {
      allocator.string = read_argument(*string);
      if (value->find("size") != nullptr) string->fail("a function that copies a 'string' has no 'size'");
    }
    const bool needs_no_size = (allocator.frees != 0 || allocator.string != 0) &&
                               value->find("size") == nullptr && value->find("count") == nullptr;
    // No default: a wrong guess would hide every site of this allocator.
    allocator.size = needs_no_size ? 0 : read_argument(required(*value, *key, "size", "1"));
    if (allocator.frees != 0 && allocator.frees == allocator.size)
      key->fail("'frees' and 'size' name the same argument");
    if (const auto* count = value->find("count")) {
      allocator.count = read_argument(*count);
      if (allocator.count == allocator.size) count->fail("'count' and 'size' name the same argument");
    }
    if (const auto* heap = value->find("heap")) allocator.heap = read_heap(*heap);
    if (const auto* tier = value->find("tier")) allocator.internal = read_tier(*tier);
    allocators.push_back(std::move(allocator));
  }
  return allocators;
}

}  // namespace memcontract::contract
