// The ES5 scripts that measure a probe. They print nothing and need no binding: a script speaks by its exit
// status, and by marks in the trace, each of which is a temporary string of a size that nothing else has.
#pragma once

#include <string>

#include "contract/contract.hpp"

namespace memcontract::apps {

/// The marked script makes this many items, with a pair of marks before the first and after each.
inline constexpr int marked_items = 4;

/// Whether a request is for a mark's string, or for a buffer in which an engine builds it.
bool is_mark(Bytes request);

/// Defines `$item(i)`, which makes one, and the array `$held`, with room for so many.
std::string probe_and_holder(const contract::Probe& probe, int room);

std::string marked_script(const contract::Probe& probe);

/// Keeps `items` results, in a holder that has room for `room`. Only the count differs between two of them.
std::string holding_script(const contract::Probe& probe, int items, int room);

/// Succeeds only if the engine lacks what the probe `needs`, so that no other failure is taken for that.
std::string absence_script(const contract::Probe& probe);

inline constexpr std::string_view empty_script = "0;\n";
inline constexpr std::string_view throwing_script = "throw 1;\n";

}  // namespace memcontract::apps
