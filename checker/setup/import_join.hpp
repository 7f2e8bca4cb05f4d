// Adds keys to the text of a contract. Nothing that stands there is changed or moved, comments included.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace memcontract::setup {

/// What one key at the top of a contract should hold.
struct AddedKey {
  enum class Kind { scalar, list, map };
  struct Entry {
    std::string name;   ///< the scalar, an item of the list, or a key of the map
    std::string value;  ///< in a map, as YAML on one line
    /// A key and its value, which an entry that the contract has gains if it lacks that key.
    std::optional<std::pair<std::string, std::string>> least;
  };

  std::string key;
  Kind kind = Kind::map;
  std::vector<Entry> entries;
  std::string comment;  ///< goes above the key, if that is new
};

struct JoinedContract {
  /// An entry that stays as the contract has it, though the import would have written another value.
  struct Difference {
    std::string entry;  ///< such as "types.Layer"
    std::string imported;
  };

  std::string text;
  std::vector<Difference> differences;
  std::vector<std::string> keys;  ///< those that the contract had at its top
};

/// Throws InputError, naming `file` and a line, for text to which nothing can be added.
JoinedContract join_keys(std::string text, const std::string& file, const std::vector<AddedKey>& keys);

}  // namespace memcontract::setup
