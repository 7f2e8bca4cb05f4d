#include "checker/extract/code/loop_rounds.hpp"

#include <algorithm>

namespace memcontract {
namespace {

std::optional<std::int64_t> rounds_between(const Loop& loop, std::int64_t start, std::int64_t end) {
  const auto fits = [&](std::int64_t value) { return value >= loop.lowest && value <= loop.highest; };
  if (!fits(start) || end < loop.lowest - 1 || end > loop.highest + 1) return std::nullopt;
  const std::int64_t distance = loop.step > 0 ? end - start : start - end;
  const std::int64_t step = std::abs(loop.step);
  if (loop.exact && (distance < (loop.runs_first ? 1 : 0) || distance % step != 0)) return std::nullopt;
  const std::int64_t rounds = std::max<std::int64_t>((distance + step - 1) / step, loop.runs_first ? 1 : 0);
  // A counter that wraps round starts all over.
  return fits(start + rounds * loop.step) ? std::optional(rounds) : std::nullopt;
}

}  // namespace

std::optional<std::int64_t> loop_rounds(const Loop& loop, Evaluator& evaluator, Frame& frame, bool& open) {
  if (loop.step == 0) return std::nullopt;
  std::optional<std::int64_t> most = 0;
  for (const SizeForm& start : evaluator.evaluate(frame, loop.start)) {
    for (const SizeForm& end : evaluator.evaluate(frame, loop.end)) {
      open = open || start.from_parameter || end.from_parameter;
      const auto rounds = start.is_constant() && end.is_constant()
                              ? rounds_between(loop, start.fixed, end.fixed)
                              : std::nullopt;
      most = most && rounds ? std::max(most, rounds) : std::nullopt;
    }
  }
  return most;
}

}  // namespace memcontract
