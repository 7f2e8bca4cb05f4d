// The contract's `prices`: how to run a script on the firmware, and which operations to price.
#pragma once

#include "contract/contract.hpp"

namespace memcontract::contract {

/// What stands for the script's path in `run`.
inline constexpr std::string_view script_placeholder = "{script}";

/// The name of the engine's start in a price list. No probe can have it.
inline constexpr std::string_view start_price = "start";
/// The built-in probes that measure the measuring.
inline constexpr std::string_view null_probe = "null";
inline constexpr std::string_view garbage_probe = "garbage";

/// Those of `probes.yaml`, in its order.
const std::vector<Probe>& built_in_probes();

}  // namespace memcontract::contract
