#include "checker/replay/arena.hpp"

#include <algorithm>
#include <array>

namespace memcontract::replay {
namespace {

constexpr Bytes most_small_esp_idf_bytes = Bytes{256} << 10;
constexpr Bytes most_pebble_bytes = Bytes{0x7fff} * 4;
constexpr Bytes most_small_zephyr_bytes = Bytes{0x7fff} * 8;

constexpr auto arena_kinds = std::to_array<ArenaKind>({
    {.name = "esp-idf", .make = make_esp_idf, .most_bytes = most_small_esp_idf_bytes},
    {.name = "esp-idf-big", .make = make_esp_idf},
    // Its slack is its end marker, and a remainder that is worth splitting off.
    {.name = "freertos-heap4", .make = make_freertos_heap4, .slack = 40, .squeezes = false},
    {.name = "freertos-heap4-10.5", .make = make_freertos_heap4, .slack = 40, .squeezes = false},
    {.name = "jmem", .make = make_jmem, .slack = 0, .caches_cells = true},
    {.name = "newlib-nano", .make = make_newlib_nano, .slack = 0, .squeezes = false},
    {.name = "newlib-nano-4.3", .make = make_newlib_nano_4, .slack = 0},
    {.name = "pebble", .make = make_pebble, .most_bytes = most_pebble_bytes},
    {.name = "pebble-instrumented", .make = make_pebble, .most_bytes = most_pebble_bytes},
    {.name = "picolibc", .make = make_picolibc, .slack = 0},
    {.name = "picolibc-1.8.12", .make = make_picolibc_1_8_12, .slack = 0},
    {.name = "tlsf", .make = make_tlsf},
    {.name = "zephyr", .make = make_zephyr, .most_bytes = most_small_zephyr_bytes},
    {.name = "zephyr-big", .make = make_zephyr},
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
