// `allocators`, and the `heap` of an allocator or a target. The argument that gives the size is never
// guessed.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "contract/sections.hpp"
#include "contract/values.hpp"

namespace memcontract::contract {
namespace {

int read_argument(const yaml::Value& node) {
  return read_number(node, "an argument's place, from 1 to 127", 1, 127);
}

/// The keys that each name one argument.
constexpr auto argument_keys = std::to_array<std::pair<const char*, int Allocator::*>>({
    {"size", &Allocator::size},
    {"count", &Allocator::count},
    {"string", &Allocator::string},
    {"frees", &Allocator::frees},
    {"longest", &Allocator::longest},
    {"alignment", &Allocator::alignment},
    {"output", &Allocator::output},
    {"caps", &Allocator::caps},
    {"pool", &Allocator::pool},
    {"retains", &Allocator::retains},
    {"releases", &Allocator::releases},
});

/// Reads the keys that contracts and platforms share. `keys` are the others that may stand there.
Allocator read_shape(const yaml::Value& key, const yaml::Value& node, std::vector<std::string> keys) {
  for (const auto& [name, member] : argument_keys) keys.emplace_back(name);
  keys.insert(keys.end(), {"item", "cell", "zeroes", "prefix", "from", "implied_caps", "ample_caps"});
  check_keys(node, "allocator", keys);
  Allocator allocator{.name = key.scalar, .size = 0, .position = key.position};
  std::map<int, std::string_view> taken;
  for (const auto& [name, member] : argument_keys) {
    const yaml::Value* argument = node.find(name);
    if (argument == nullptr) continue;
    allocator.*member = read_argument(*argument);
    const auto [other, is_free] = taken.emplace(allocator.*member, name);
    if (!is_free) argument->fail(fmt::format("'{}' and '{}' name the same argument", name, other->second));
  }
  if (allocator.string != 0 && allocator.size != 0)
    node.find("string")->fail("a function that copies a 'string' has no 'size'");
  if (allocator.longest != 0) required(node, key, "string", "1");
  if (const auto* item = node.find("item")) allocator.item = item->text("the type of a cell");
  for (const char* name : {"size", "count", "string", "frees"}) {
    if (allocator.counts_cells() && node.find(name) != nullptr)
      node.find(name)->fail(
          fmt::format("a function with 'item', 'retains' or 'releases' counts cells, and has no '{}'", name));
  }
  // No default: a wrong guess would hide every site of this allocator.
  const bool needs_size =
      allocator.count != 0 || (allocator.frees == 0 && allocator.string == 0 && !allocator.counts_cells());
  if (needs_size) required(node, key, "size", "1");
  if (const auto* zeroes = node.find("zeroes")) allocator.zeroes = read_flag(*zeroes);
  if (const auto* cell = node.find("cell")) {
    required(node, key, "size", "1");
    allocator.cell = read_size(*cell);
  }
  if (const auto* prefix = node.find("prefix")) allocator.prefix = read_size(*prefix);
  if (const auto* from = node.find("from")) allocator.from = from->text("a heap's name");
  if (const auto* ample = node.find("ample_caps")) {
    required(node, key, "caps", "2");
    allocator.ample_caps = read_size(*ample);
  }
  if (const auto* implied = node.find("implied_caps")) {
    required(node, key, "caps", "2");
    for (const auto& [flag, others] : implied->entries("a map of flags, such as {0x4: 0x2}"))
      allocator.implied_caps[read_size(*flag)] = read_size(*others);
  }
  return allocator;
}

Allocator read_platform_allocator(const yaml::Value& key, const yaml::Value& node) {
  Allocator allocator = read_shape(key, node, {"arguments", "listed_only"});
  allocator.origin = Allocator::Origin::shipped;
  if (const auto* listed_only = node.find("listed_only")) allocator.listed_only = read_flag(*listed_only);
  const yaml::Value* arguments = node.find("arguments");
  if (arguments == nullptr) return allocator;
  allocator.arguments = read_number(*arguments, "a number of arguments, from 1 to 127", 1, 127);
  for (const auto& [name, member] : argument_keys) {
    if (allocator.*member > allocator.arguments)
      node.find(name)->fail(fmt::format("'{}' is past the last of its 'arguments'", name));
  }
  return allocator;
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
    Allocator allocator = read_shape(*key, *value, {"heap", "tier"});
    if (const auto* heap = value->find("heap")) allocator.heap = read_heap(*heap);
    if (const auto* tier = value->find("tier")) allocator.internal = read_tier(*tier);
    allocators.push_back(std::move(allocator));
  }
  return allocators;
}

std::vector<Allocator> read_platform_allocators(const yaml::Value& node, const std::string& platform) {
  std::vector<Allocator> allocators;
  for (const auto& [key, value] : node.entries("a map of allocators, such as {os_alloc: {size: 1}}")) {
    const auto first = std::ssize(allocators);
    if (value->items().empty()) required(*value, *key, "size", "1");
    for (const yaml::Value* shape : value->items()) {
      Allocator allocator = read_platform_allocator(*key, *shape);
      const auto overlaps = [&](const Allocator& other) { return other.shares_calls_with(allocator); };
      if (std::any_of(allocators.begin() + first, allocators.end(), overlaps))
        shape->fail("each entry of one name needs its own number of 'arguments'");
      if (allocator.from.empty()) allocator.from = platform;
      allocators.push_back(std::move(allocator));
    }
  }
  return allocators;
}

}  // namespace memcontract::contract
