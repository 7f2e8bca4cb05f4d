// Compares two contracts key by key. It reads their YAML and knows no key, so a key that is added to the
// format later is reported with no code written for it. It only finds differences; which are harmless is for
// `check`.
#pragma once

#include <string>
#include <vector>

#include "contract/contract.hpp"

namespace memcontract::diff {

struct KeyChange {
  enum class Kind { added, removed, changed };

  std::vector<std::string> path;  ///< the keys from the top, such as {"allocators", "app_alloc"}
  Kind kind = Kind::changed;
  std::string was;              ///< the value as one line of YAML; empty if the key was added
  std::string now;              ///< likewise; empty if the key was removed
  contract::Position position;  ///< of the key in today's file, or of its parent if it was removed
  std::vector<std::vector<std::string>> inner_paths;  ///< of every key inside today's value
};

/// One entry for each outermost key that was added or removed, and for each value that changed. A list
/// changes as a whole, and so does a value that becomes a map or ceases to be one. Within a map, today's keys
/// come in their order, and then the removed ones.
///
/// Spelling is no change: the order of keys, comments, anchors, flow or block style, quotes, `1024` against
/// `1 KiB` or `0x400`, the letter case of `true` and `false`, a list of one against its item, and no value
/// against `{}` or `[]`.
std::vector<KeyChange> changed_keys(const contract::Contract& then, const contract::Contract& now);

}  // namespace memcontract::diff
