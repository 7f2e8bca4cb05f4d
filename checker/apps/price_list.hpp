// Prices JavaScript operations by running each probe on the firmware, in a run of its own so that each pays
// for its own first use. A probe ends as a price, as an absent feature or as a failure, and never as none of
// them.
#pragma once

#include <functional>

#include "checker/heap/sites.hpp"
#include "checker/model/prices.hpp"
#include "checker/trace/run.hpp"
#include "contract/contract.hpp"

namespace memcontract::apps {

/// Runs a script's text on a heap of the given size. Called from several threads at once.
using RunScript =
    std::function<trace::RunEnd(std::string_view script, Bytes heap, trace::TraceReader& reader)>;

struct PriceRequest {
  const contract::Prices& prices;
  const contract::HeapModel& model;
  RunScript run;
  heap::Programs programs;                                            ///< name call sites
  std::function<void(std::size_t done, std::size_t total)> progress;  ///< told by one thread at a time
};

struct PriceFailure {
  contract::Position position;
  std::string message;
};

struct MeasuredPrices {
  model::PriceList list;
  std::vector<PriceFailure> failures;
};

template <class V>
void members(V& v, PriceFailure& x) {
  v.always("line", x.position.line);
  v.always("message", x.message);
}

template <class V>
void members(V& v, MeasuredPrices& x) {
  v.always("list", x.list);
  v.always("failures", x.failures);
}

MeasuredPrices measure_prices(const PriceRequest& request);

}  // namespace memcontract::apps
