// A position in a flat list. Code and the cache refer to things by index, so that they load with few copies.
#pragma once

#include <cstdint>

namespace memcontract::support {

using Index = std::uint32_t;
constexpr Index no_index = ~Index{0};

}  // namespace memcontract::support
