#pragma once

#include <optional>

#include "checker/extract/code/evaluator.hpp"

namespace memcontract {

/// The most rounds that a loop can run, if that is known. Sets `open` if a parameter decides it.
std::optional<std::int64_t> loop_rounds(const Loop& loop, Evaluator& evaluator, Frame& frame, bool& open);

}  // namespace memcontract
