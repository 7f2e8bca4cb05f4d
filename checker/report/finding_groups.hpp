// How findings are gathered for reading, in every format alike. These point into the findings.
#pragma once

#include <vector>

#include "checker/check/result.hpp"

namespace memcontract::report {

/// A finding, and the other releases against which it is found too.
struct Entry {
  const check::Finding* finding;
  std::vector<const check::Finding*> repeats;
};

/// What reads as one message: an entry alone, or a cause with its effects.
struct Group {
  const Entry* head = nullptr;  ///< null if the cause breaks no rule itself
  std::vector<const Entry*> effects;

  [[nodiscard]] const check::Finding& first() const {
    return *(head != nullptr ? head : effects.front())->finding;
  }
};

std::vector<Entry> merge_releases(const std::vector<check::Finding>& findings);
std::vector<Group> group_by_cause(const std::vector<Entry>& entries);

}  // namespace memcontract::report
