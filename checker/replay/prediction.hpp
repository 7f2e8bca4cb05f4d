// What an app that was recorded on one firmware would need on another. It is an estimate: the app is assumed
// to make the same requests in the same order, each resized by its type or site.
#pragma once

#include "checker/replay/replay.hpp"
#include "checker/replay/resizer.hpp"

namespace memcontract::replay {

struct PredictedCause {
  std::string subject;
  std::string cause;
  std::int64_t blocks = 0;
  Bytes bytes = 0;  ///< what they add to the live peak
};

/// "duk_hstring: +1,948 bytes in 487 blocks at the peak, from duk_hstring.arridx"
std::string cause_text(const PredictedCause& cause);

/// Of one heap of one trace.
struct Prediction {
  std::string trace;
  std::string heap;                   ///< empty where the trace has only one
  std::vector<std::string> problems;  ///< why there are no figures
  bool unreadable = false;            ///< it is no trace at all
  HeapReplay was;
  HeapReplay now;
  Bytes need_was = 0;  ///< the size from which no heap failed
  Bytes need_now = 0;
  /// What it lacks on its heap; where that heap's size is not known, how much more it needs.
  Bytes shortfall = 0;
  double unattributed = 0;             ///< the share of the bytes at the peak that have no known type or site
  std::vector<PredictedCause> causes;  ///< largest first
};

/// Reads and replays the traces on all cores. The apps that lack most come first. `programs` name call sites.
std::vector<Prediction> predict(const std::vector<std::filesystem::path>& traces,
                                const std::vector<std::filesystem::path>& programs,
                                const diff::Comparison& builds, const ReplayOptions& options);

}  // namespace memcontract::replay
