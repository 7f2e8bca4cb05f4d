// Finds a figure in what a firmware printed. The words around it are plain text, in which any run of blanks
// stands for any other, and colour codes are ignored.
#pragma once

#include <optional>
#include <string_view>

#include "checker/support/units.hpp"

namespace memcontract::trace {

/// `pattern` has "{bytes}" for the figure: decimal, with or without commas between thousands, or `0x` hex.
/// A `K` or `M` after it counts.
std::optional<Bytes> least_printed_figure(std::string_view printed, std::string_view pattern);

}  // namespace memcontract::trace
