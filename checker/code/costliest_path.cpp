#include "checker/code/costliest_path.hpp"

#include <algorithm>
#include <map>

namespace memcontract::code {
namespace {

class PathFinder {
 public:
  PathFinder(const Symbol& function, const std::vector<std::vector<Index>>& edges,
             const std::vector<Bytes>& costs)
      : function_(function), edges_(edges), costs_(costs) {}

  /// The blocks that count within one loop, or with no_index in the whole function.
  [[nodiscard]] std::vector<Index> within(Index loop) const {
    // A loop inside is one node, which goes by its header.
    struct Node {
      std::vector<Index> blocks;
      std::vector<Index> next;
      Bytes total = 0;
      Index before = no_index;
    };
    std::map<Index, Node> nodes;
    const Index first = loop == no_index ? 0 : function_.loops[loop].header;
    for (Index block = first; block < edges_.size(); ++block) {
      if (!function_.loop_contains(loop, block)) continue;
      const auto [entry, added] = nodes.try_emplace(node_of(block, loop));
      if (added)
        entry->second.blocks =
            function_.blocks[block].loop == loop ? std::vector{block} : within(child_of(block, loop));
      for (const Index next : edges_[block]) {
        if (function_.loop_contains(loop, next) && node_of(next, loop) > entry->first)
          entry->second.next.push_back(node_of(next, loop));
      }
    }
    Index last = first;
    for (auto& [index, node] : nodes) {
      for (const Index block : node.blocks) node.total = saturated(node.total + costs_[block]);
      if (node.total > nodes[last].total) last = index;
      for (const Index next : node.next) {
        if (nodes[next].before != no_index && nodes[next].total >= node.total) continue;
        nodes[next].total = node.total;
        nodes[next].before = index;
      }
    }
    std::vector<Index> counted;
    for (Index at = last; at != no_index; at = nodes[at].before)
      counted.insert(counted.end(), nodes[at].blocks.begin(), nodes[at].blocks.end());
    return counted;
  }

 private:
  /// The loop directly inside `loop` that holds the block.
  [[nodiscard]] Index child_of(Index block, Index loop) const {
    Index inner = function_.blocks[block].loop;
    while (function_.loops[inner].outer != loop) inner = function_.loops[inner].outer;
    return inner;
  }

  [[nodiscard]] Index node_of(Index block, Index loop) const {
    return function_.blocks[block].loop == loop ? block : function_.loops[child_of(block, loop)].header;
  }

  const Symbol& function_;
  const std::vector<std::vector<Index>>& edges_;
  const std::vector<Bytes>& costs_;
};

}  // namespace

bool has_irregular_loop(const Symbol& function) {
  for (Index block = 0; block < function.blocks.size(); ++block) {
    for (const Index next : function.successors(block)) {
      if (next <= block && !function.dominates(next, block)) return true;
    }
  }
  return false;
}

std::vector<Index> costliest_blocks(const Symbol& function, const std::vector<std::vector<Index>>& edges,
                                    const std::vector<Bytes>& costs) {
  return PathFinder(function, edges, costs).within(no_index);
}

}  // namespace memcontract::code
