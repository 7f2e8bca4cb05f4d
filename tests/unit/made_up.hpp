// Snapshots made in code, for the pure parts. The tests in e2e put the real compiler behind the same rules.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "checker/diff/fields.hpp"

namespace memcontract::made_up {

inline model::Field scalar(const std::string& name, Bytes size) {
  return {
      .name = name, .type = "uint" + std::to_string(size * 8) + "_t", .size_bits = size * 8, .align = size};
}

inline model::Field holding(const std::string& name, const model::Type& type) {
  return {
      .name = name, .type = type.name, .size_bits = type.size * 8, .align = type.align, .record = type.ref()};
}

/// A struct with its fields naturally aligned.
inline model::Type record(const std::string& name, std::vector<model::Field> fields,
                          const std::string& file = "a.h") {
  model::Type type = {.name = name, .file = file, .line = 1, .fields = std::move(fields)};
  std::int64_t end = 0;
  for (model::Field& field : type.fields) {
    field.offset_bits = support::round_up(end, field.align * 8);
    end = field.offset_bits + field.size_bits;
    type.align = std::max(type.align, field.align);
  }
  type.size = support::round_up(end / 8, type.align);
  return type;
}

/// A struct of 4-byte fields, one for each letter.
inline model::Type words(const std::string& name, const std::string& letters,
                         const std::string& file = "a.h") {
  std::vector<model::Field> fields;
  for (const char letter : letters) fields.push_back(scalar({letter}, 4));
  return record(name, fields, file);
}

inline model::Allocation allocation(const model::Type& type, const std::string& function = "make") {
  return {.file = "a.c",
          .function = function,
          .allocator = "malloc",
          .type = type.name,
          .fixed = type.size,
          .uses = {{.type = type.ref(), .fixed = 1}}};
}

inline model::Snapshot snapshot_of(std::vector<model::Type> types,
                                   std::vector<model::Allocation> sites = {}) {
  std::ranges::sort(types);
  return {.abi = {"arm", 4},
          .coverage = {.sources = true, .allocators = {"malloc"}},
          .types = std::move(types),
          .allocations = std::move(sites)};
}

}  // namespace memcontract::made_up
