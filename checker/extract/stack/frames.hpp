// The stack frames and calls of one file after optimisation, as GCC's -fcallgraph-info=su reports them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/support/index.hpp"

namespace memcontract::extract {

struct CompiledFrame {
  support::Index symbol = 0;  ///< static and weak ones begin with the file's name and a colon
  support::Index file = 0;
  support::Index line = 0;
  support::Index first_call = 0;
  support::Index call_count = 0;
  bool dynamic = false;  ///< it grows at run time, without a bound
  std::int64_t bytes = 0;
};

struct FrameCall {
  support::Index symbol = support::no_index;  ///< no_index: through a pointer
  support::Index file = 0;  ///< of an indirect call, which may have been inlined from another function
  support::Index line = 0;
};

struct Frames {
  std::vector<std::string> names;
  std::vector<CompiledFrame> frames;
  std::vector<FrameCall> calls;
};

constexpr std::size_t most_call_graph_bytes = 256 << 20;

/// Nothing if the text is cut short, is no call graph, or lacks the frames' sizes. `name_file` gives the
/// project's name for a path.
std::optional<Frames> parse_call_graph(std::string_view text,
                                       const std::function<std::string(const std::string&)>& name_file);

}  // namespace memcontract::extract
