// Plays one heap's script on a model of an allocator.
#pragma once

#include "checker/replay/arena.hpp"
#include "checker/replay/script.hpp"

namespace memcontract::replay {

/// A larger heap can fail where a smaller one passed, so these come from trying sizes, never from bisection.
struct PassingSizes {
  Bytes from = 0;  ///< the sizes tried
  Bytes to = 0;
  Bytes step = 0;
  std::optional<Bytes> smallest;  ///< that passed
  std::optional<Bytes> safe;      ///< none failed from this one up
  std::vector<Bytes> failing;     ///< above `smallest`

  /// `passed` has an entry for each size from `from`.
  static PassingSizes of(Bytes from, Bytes step, const std::vector<char>& passed);
};

/// Whether the model gave the addresses that the device did.
struct AddressCheck {
  std::int64_t compared = 0;                     ///< requests, up to the first difference
  std::optional<std::int64_t> first_difference;  ///< the event's number in its heap, from 1
};

struct HeapReplay {
  std::string name;
  std::string model;
  Bytes size = 0;    ///< of the heap that the figures are for; 0 if it has room for anything
  bool fits = true;  ///< if not, `high_water` and the map are of a heap with room for anything
  std::int64_t events = 0;
  std::int64_t refused = 0;  ///< requests that failed on the device; no other figure counts them
  Bytes live_peak = 0;       ///< as the model prices blocks
  Bytes high_water = 0;
  std::size_t peak_step = 0;
  std::vector<Span> used_at_peak;  ///< in order, from the heap's start, with neighbours joined
  PassingSizes sizes;
  std::optional<AddressCheck> addresses;  ///< if the trace names this allocator
  std::vector<std::string> notes;
};

struct ReplayOptions {
  std::optional<contract::HeapModel> model;      ///< unset: the one that the trace names
  std::optional<contract::HeapModel> otherwise;  ///< where the trace names none
  Bytes size = 0;                                ///< 0: what the trace says
  Bytes step = 0;                                ///< between the sizes tried; 0 picks one
  bool check_addresses = true;
};

/// The model for a heap: the chosen one, or the one that the trace names, if memcontract has it.
std::optional<contract::HeapModel> model_for(const HeapScript& script, const ReplayOptions& options);

/// With a model that only prices blocks, or none, nothing is placed: the high-water mark and the one passing
/// size are then the live peak.
HeapReplay replay(const HeapScript& script, const ReplayOptions& options);

}  // namespace memcontract::replay
