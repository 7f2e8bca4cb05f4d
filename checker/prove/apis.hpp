// Compares each API, and the start-up code, with the release: input by input, on the peak of live bytes.
#pragma once

#include "checker/prove/changes.hpp"
#include "checker/prove/scenarios.hpp"

namespace memcontract::prove {

struct ApiOutcome {
  enum class Kind {
    unchanged,  ///< nothing that it runs has changed, or nothing that it runs touches the heap
    shown,      ///< it changed, and takes no more on any input
    grew,
    open,  ///< neither could be shown
  };

  Entry entry;
  Kind kind = Kind::unchanged;
  std::optional<ApiGrowth> growth;
  /// Of an open one: a run that took more but is no evidence.
  std::optional<UnprovedChange> suspicion;
  std::string gap;  ///< of an open one: why not all inputs were covered
};

/// `apis` are the functions that each build offers.
std::vector<ApiOutcome> compare_apis(const Builds& builds, const Both<std::vector<support::Index>>& apis);

/// The functions of this build that an entry starts with.
std::vector<support::Index> functions_of(const Builds& builds, const Entry& entry, Side side);

/// Such as "main()" or "the global constructors".
std::string entry_text(const Builds& builds, const Entry& entry);

}  // namespace memcontract::prove
