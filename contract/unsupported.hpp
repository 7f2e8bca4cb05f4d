// Names that are reserved and do not work yet. Ignoring one would pass a build that was never checked, and
// calling it unknown would send people looking for a typo. To support one, take it off this list and add it
// to its section's reader and to the schema.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

namespace memcontract {

/// `where` is the noun that `check_keys` or `read_choice` was given.
inline bool is_unsupported(std::string_view where, std::string_view name) {
  using Reserved = std::pair<std::string_view, std::string_view>;
  // clang-format off
  constexpr auto reserved = std::to_array<Reserved>({
      {"contract", "field_traces"},
      {"contract", "groups"},
      {"contract", "reserve"},
      {"contract", "stack"},
      {"contract", "static_ram"},
      {"contract", "workloads"},
      {"rule", "group-grew"},
      {"rule", "reserve-exceeded"},
      {"rule", "stack-grew"},
      {"rule", "static-ram-grew"},
      {"rule", "workload-grew"},
  });
  // clang-format on
  return std::ranges::find(reserved, Reserved{where, name}) != reserved.end();
}

}  // namespace memcontract
