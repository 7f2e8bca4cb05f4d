// A trace with its addresses turned into slot numbers, so that it can be played many times, on other heaps
// and with other sizes, without a look-up.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "checker/heap/sites.hpp"

namespace memcontract::replay {

struct ScriptStep {
  enum class Kind : std::uint8_t { allocate, free, resize, refused, flush_pools, restart };

  /// JerryScript's cache of small cells: a block may come from it, and go back to it.
  enum class Pool : std::uint8_t { never, takes_and_returns, only_returns };

  Kind kind = Kind::allocate;
  Pool pool = Pool::never;
  std::uint32_t slot = 0;     ///< reused once its block is freed
  std::uint32_t size = 0;     ///< the request
  std::uint32_t origin = 0;   ///< into Script::origins
  std::uint32_t address = 0;  ///< the low half of the one that the device gave
};

struct HeapScript {
  trace::TraceHeap heap;
  std::vector<ScriptStep> steps;
  std::uint32_t slots = 0;
  std::int64_t refused = 0;
  std::int64_t aligned = 0;  ///< requests that ask for more alignment than usual; their size has room for it
};

struct Script {
  std::string name;
  std::vector<std::string> problems;       ///< why it cannot be replayed
  std::vector<HeapScript> heaps;           ///< those that have events
  std::vector<model::BlockGroup> origins;  ///< types and call sites
};

constexpr std::size_t most_script_steps = 50'000'000;

/// `-` is standard input. Throws InputError if the file holds no trace, or too many events.
Script read_script(const std::filesystem::path& file, const std::vector<std::filesystem::path>& programs);

}  // namespace memcontract::replay
