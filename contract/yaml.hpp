// YAML as a tree of text with positions, built from yaml-cpp's events. Its own tree keeps duplicate keys,
// reads `010` as 8 and sets no bound on aliases. Here a scalar stays text until its key says what it is, so
// that release 1.10 is never 1.1.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "contract/source.hpp"

namespace memcontract::contract::yaml {

struct Value;
using ValuePointer = std::shared_ptr<const Value>;

struct Entry {
  ValuePointer key;
  ValuePointer value;
};

/// Each accessor fails, at this node, if the node is of another kind.
struct Value {
  enum class Kind { nothing, scalar, list, map };

  const Source* source = nullptr;
  Position position;
  Kind kind = Kind::nothing;
  std::string scalar;
  std::vector<ValuePointer> list;
  std::vector<Entry> map;  ///< in the file's order, with `<<` merged
  std::size_t weight = 1;  ///< its nodes and their characters, with aliases written out

  [[noreturn]] void fail(std::string_view message) const { source->fail(position, message); }
  /// Fails with "expected WHAT, found ...".
  [[noreturn]] void expected(std::string_view what) const;

  /// A scalar that is not blank.
  [[nodiscard]] const std::string& text(std::string_view what) const;
  /// A list's items. Anything else is a list of one, and nothing a list of none.
  [[nodiscard]] std::vector<const Value*> items() const;
  /// A map's entries. Nothing is an empty map.
  [[nodiscard]] const std::vector<Entry>& entries(std::string_view what) const;
  /// The value of a map's key, or null.
  [[nodiscard]] const Value* find(std::string_view key) const;
};

/// The most that a document may weigh.
constexpr std::size_t most_weight = 4 << 20;

/// The source's one document. It keeps the source, to which its nodes refer.
ValuePointer parse(Source source);

}  // namespace memcontract::contract::yaml
