// What JavaScript costs on one build: a price for each operation, and the least heap on which each app is
// safe.
#pragma once

#include <algorithm>

#include "checker/model/heap_summary.hpp"

namespace memcontract::model {

/// A number of bytes, with the blocks that make it up. A block that was freed counts as a negative one.
struct Charge {
  Bytes bytes = 0;      ///< priced by the list's heap model
  Bytes requested = 0;  ///< with no model, for comparing with a list that has another
  std::vector<BlockGroup> blocks;

  bool operator==(const Charge&) const = default;
};

/// For the engine's start, `first_use` is what it keeps, and `transient` how much higher its peak is.
struct Price {
  std::string name;
  std::string what;
  std::string probe;  ///< a digest of the script that measured it
  Charge each;        ///< what one more item keeps
  Charge first_use;   ///< what the first one keeps beyond that
  Charge transient;   ///< what making one takes for a moment, beyond what it keeps

  bool operator==(const Price&) const = default;
};

struct PriceList {
  std::string model = "exact";
  /// Why the figures are not exact; empty if they are. Such figures can only warn.
  std::string inexact;
  bool is_estimate = false;  ///< from heap sizes alone, so there is only `each`, and the start's `first_use`
  std::vector<Price> prices;
  std::vector<std::string> absent;  ///< probes of features that the engine lacks

  [[nodiscard]] const Price* find(std::string_view name) const {
    const auto found = std::ranges::find(prices, name, &Price::name);
    return found == prices.end() ? nullptr : &*found;
  }
  bool operator==(const PriceList&) const = default;
};

/// The heap that a workload with `fit` needed on a release.
struct Fit {
  std::string name;
  Bytes safe_heap = 0;  ///< no size that was tried from here upward failed
  std::string program;  ///< a digest of the firmware and the app; empty if the target has no `elf`

  bool operator==(const Fit&) const = default;
};

template <class V>
void members(V& v, Charge& x) {
  v.always("bytes", x.bytes);
  v.always("requested", x.requested);
  v.sparse("blocks", x.blocks);
}

template <class V>
void members(V& v, Price& x) {
  v.always("name", x.name);
  v.always("what", x.what);
  v.always("probe", x.probe);
  v.sparse("each", x.each);
  v.sparse("first_use", x.first_use);
  v.sparse("transient", x.transient);
}

template <class V>
void members(V& v, PriceList& x) {
  v.always("model", x.model);
  v.sparse("inexact", x.inexact);
  v.sparse("estimate", x.is_estimate);
  v.sparse("absent", x.absent);
  v.always("prices", x.prices);
}

template <class V>
void members(V& v, Fit& x) {
  v.always("name", x.name);
  v.always("safe_heap", x.safe_heap);
  v.sparse("program", x.program);
}

}  // namespace memcontract::model
