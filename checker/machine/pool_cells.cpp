#include "checker/machine/pool_cells.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "checker/machine/trial.hpp"

namespace memcontract::machine {
namespace {

using support::Index;

constexpr Bytes largest_cell = 1 << 14;

bool is_only_compared(const code::Symbol& function, Index value) {
  for (Index user = 0; user < function.instructions.size(); ++user) {
    const code::Op op = function.instructions[user].op;
    const std::span<const Index> operands = function.operands(user);
    for (std::size_t position = 0; position < operands.size(); ++position) {
      if (operands[position] != value || code::is_block_operand(op, position)) continue;
      const bool compares = (op >= code::Op::equal && op <= code::Op::signed_less) || op == code::Op::branch;
      if (!compares && !(code::is_cast(op) && is_only_compared(function, user))) return false;
    }
  }
  return true;
}

/// The functions that may have to run before a pool has cells.
std::vector<Index> possible_starts(const code::Program& program, const code::Symbol& pool,
                                   const std::vector<contract::Platform>& platforms) {
  constexpr std::size_t most_starts = 16;
  std::vector<Index> starts;
  for (Index index = 0; index < program.symbols.size(); ++index) {
    const code::Symbol& function = program.symbols[index];
    if (!function.is_read() || !function.parameters.empty()) continue;
    const auto starts_its_heap = [&](const contract::Platform& platform) {
      return platform.trial && platform.trial->start.front() == function.name;
    };
    if (std::ranges::any_of(platforms, starts_its_heap)) {
      starts.insert(starts.begin(), index);
    } else if (function.file == pool.file) {
      starts.push_back(index);
    }
  }
  starts.resize(std::min(starts.size(), most_starts));
  return starts;
}

/// One allocator, on a heap that is fresh for each question.
struct PoolRun {
  Trial& trial;
  Index function = 0;
  std::vector<Word> arguments;
  int size_argument = 0;
  Index start = support::no_index;

  bool restart() {
    trial.reset();
    return start == support::no_index || trial.call(start, {});
  }

  std::optional<Word> take(Bytes request) {
    arguments[size_argument - 1] = request;
    return trial.call(function, arguments);
  }

  /// The least distance between a few blocks. Nothing if it does not give them all.
  std::optional<Bytes> spacing(Bytes request) {
    if (!restart()) return std::nullopt;
    std::array<Word, 3> blocks{};
    for (Word& block : blocks) {
      block = take(request).value_or(0);
      if (!trial.is_memory(block, 1)) return std::nullopt;
    }
    std::ranges::sort(blocks);
    return static_cast<Bytes>(std::min(blocks[1] - blocks[0], blocks[2] - blocks[1]));
  }

  bool refuses(Bytes request) {
    if (!restart()) return false;
    const bool gives_null = take(request) == Word{0};
    return (gives_null && trial.met().empty()) || trial.watched_arguments();
  }

  Bytes cell() {
    const auto is_served = [&](Bytes request) { return spacing(request) >= request; };
    const auto requests = std::views::iota(Bytes{1}, largest_cell + 1);
    const auto served =
        static_cast<Bytes>(std::ranges::partition_point(requests, is_served) - requests.begin());
    if (served == 0 || served == largest_cell) return 0;
    return spacing(served + 1) || refuses(served + 1) ? served : 0;
  }
};

}  // namespace

Bytes pool_cell_of(const code::RootAllocator& root, const code::Program& program,
                   const code::AllocatorRoutes& routes, const std::vector<contract::Platform>& platforms,
                   const model::Link* link) try {
  const Index index = routes.code_of(root);
  if (index == support::no_index || root.size == 0 || root.count != 0 || root.output != 0) return 0;
  const code::Symbol& function = program.symbols[index];
  if (!function.is_read() || root.size > std::ssize(function.parameters) ||
      !is_only_compared(function, root.size - 1))
    return 0;
  const std::vector<Index> starts = possible_starts(program, function, platforms);
  std::vector<Index> entries = starts;
  entries.push_back(index);
  Trial trial(program, entries, link, {.watched = "__assert_func"});
  PoolRun run = {trial, index, std::vector<Word>(function.parameters.size()), root.size};
  for (auto start = starts.begin(); !run.spacing(1); run.start = *start++) {
    if (start == starts.end()) return 0;
  }
  return run.cell();
} catch (const Stop&) {
  return 0;  // the machine cannot hold the code
}

}  // namespace memcontract::machine
