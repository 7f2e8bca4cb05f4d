#include "checker/replay/arena.hpp"

#include <algorithm>
#include <array>

namespace memcontract::replay {
namespace {

constexpr Bytes any_heap = ArenaKind().most_bytes;
constexpr Bytes most_pebble_bytes = Bytes{0x7fff} * 4;
constexpr Bytes most_small_zephyr_bytes = Bytes{0x7fff} * 8;

constexpr auto arena_kinds = std::to_array<ArenaKind>({
    // Its slack is its end marker, and a remainder that is worth splitting off.
    {"freertos-heap4", make_first_fit, any_heap, 40, false},
    {"jmem", make_first_fit, any_heap, 0},
    {"newlib-nano", make_first_fit, any_heap, 0, false},
    {"pebble", make_first_fit, most_pebble_bytes},
    {"pebble-instrumented", make_first_fit, most_pebble_bytes},
    {"tlsf", make_tlsf},
    {"zephyr", make_zephyr, most_small_zephyr_bytes},
    {"zephyr-big", make_zephyr},
});

}  // namespace

const ArenaKind* find_arena_kind(std::string_view name) {
  const auto* found = std::ranges::find(arena_kinds, name, &ArenaKind::name);
  return found == arena_kinds.end() ? nullptr : found;
}

std::vector<std::string> arena_kind_names() {
  std::vector<std::string> names;
  names.reserve(arena_kinds.size());
  for (const ArenaKind& kind : arena_kinds) names.emplace_back(kind.name);
  return names;
}

}  // namespace memcontract::replay
