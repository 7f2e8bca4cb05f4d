// What apps are given: each heap's size, and the regions of RAM that heaps and variables share.
#pragma once

#include <optional>
#include <string>

#include <vector>
#include "checker/support/units.hpp"

namespace memcontract::model {

/// One entry of the contract's `heaps`, measured.
struct Heap {
  std::string name;
  std::string source;  ///< in words, such as "from heap_start to heap_end"; equal for the same entry
  Bytes bytes = 0;
  std::string formula;           ///< of an arena that is sized at run time; `bytes` then says nothing
  std::optional<Bytes> address;  ///< of one that the linker placed
  /// What is kept back above a heap that runs up to the stack. Unset if its end is a size of its own.
  std::optional<Bytes> stack_reserve;
  std::string item;  ///< the type that a pool is counted in
  Bytes item_size = 0;
  std::string file;  ///< of the request that allocates an arena, or the call that is given the heap
  int line = 0;
  /// The size that each call is told, from the least up, where `bytes` does not say it all.
  std::vector<Bytes> parts;
  bool is_open_ended = false;  ///< only its address is known, and `formula` says so

  [[nodiscard]] bool is_pool() const { return item_size > 0; }
  [[nodiscard]] Bytes items() const { return bytes / item_size; }
  bool operator==(const Heap&) const = default;
};

/// A stretch of addresses that is RAM.
struct RamRegion {
  std::string name;
  Bytes address = 0;
  Bytes size = 0;  ///< as the contract gives it, or else as far as sections, heaps and the stack reach

  [[nodiscard]] bool holds(Bytes at) const { return address <= at && at < address + size; }
  bool operator==(const RamRegion&) const = default;
};

template <class V>
void members(V& v, Heap& x) {
  v.always("name", x.name);
  v.always("source", x.source);
  v.always("bytes", x.bytes);
  v.sparse("formula", x.formula);
  v.sparse("address", x.address);
  v.sparse("stack_reserve", x.stack_reserve);
  v.sparse("item", x.item);
  v.sparse("item_size", x.item_size);
  v.sparse("file", x.file);
  v.sparse("line", x.line);
  v.sparse("parts", x.parts);
  v.sparse("open_ended", x.is_open_ended);
}

template <class V>
void members(V& v, RamRegion& x) {
  v.always("name", x.name);
  v.always("address", x.address);
  v.always("size", x.size);
}

}  // namespace memcontract::model
