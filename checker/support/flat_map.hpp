// An open-addressing hash map, for the tables that are consulted for every event of a trace.
#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <optional>
#include <utility>

namespace memcontract::support {

/// The table looks at the low bits, which all addresses of blocks share. So every bit is mixed into those.
struct MixingHash {
  std::size_t operator()(std::uint64_t key) const {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const __uint128_t product = static_cast<__uint128_t>(key) * golden_ratio;
    return static_cast<std::size_t>(product ^ (product >> 64));
  }
  template <class First, class Second>
  std::size_t operator()(const std::pair<First, Second>& key) const {
    return (*this)((*this)(key.first) + key.second);
  }
};

/// The key is an integer, or a pair of them. An iterator's `value()` is what can be changed.
template <class Key, class Value>
using FlatMap = tsl::robin_map<Key, Value, MixingHash>;

/// Removes a key, and gives the value that it had.
template <class Key, class Value>
std::optional<Value> take_out(FlatMap<Key, Value>& map, const Key& key) {
  const auto found = map.find(key);
  if (found == map.end()) return std::nullopt;
  const Value value = found->second;
  map.erase(key);  // erasing by iterator would search a sparse table for the next entry
  return value;
}

}  // namespace memcontract::support
