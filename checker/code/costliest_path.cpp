#include "checker/code/costliest_path.hpp"

#include <algorithm>
#include <map>

namespace memcontract::code {
namespace {

class PathFinder {
 public:
  PathFinder(const Symbol& function, const std::vector<std::vector<support::Index>>& edges,
             const std::vector<Bytes>& costs)
      : function_(function), edges_(edges), costs_(costs) {}

  /// The blocks that count within one loop, or with no_index in the whole function.
  [[nodiscard]] std::vector<support::Index> within(support::Index loop) const {
    // A loop inside is one node, which goes by its header.
    struct Node {
      std::vector<support::Index> blocks;
      std::vector<support::Index> next;
      Bytes total = 0;
      support::Index before = support::no_index;
    };
    std::map<support::Index, Node> nodes;
    const support::Index first = loop == support::no_index ? 0 : function_.loops[loop].header;
    for (support::Index block = first; block < edges_.size(); ++block) {
      if (!function_.loop_contains(loop, block)) continue;
      const auto [entry, added] = nodes.try_emplace(node_of(block, loop));
      if (added)
        entry->second.blocks =
            function_.blocks[block].loop == loop ? std::vector{block} : within(child_of(block, loop));
      for (const support::Index next : edges_[block]) {
        if (function_.loop_contains(loop, next) && node_of(next, loop) > entry->first)
          entry->second.next.push_back(node_of(next, loop));
      }
    }
    support::Index last = first;
    for (auto& [index, node] : nodes) {
      for (const support::Index block : node.blocks)
        node.total = model::saturated(node.total + costs_[block]);
      if (node.total > nodes[last].total) last = index;
      for (const support::Index next : node.next) {
        if (nodes[next].before != support::no_index && nodes[next].total >= node.total) continue;
        nodes[next].total = node.total;
        nodes[next].before = index;
      }
    }
    std::vector<support::Index> counted;
    for (support::Index at = last; at != support::no_index; at = nodes[at].before)
      counted.insert(counted.end(), nodes[at].blocks.begin(), nodes[at].blocks.end());
    return counted;
  }

 private:
  /// The loop directly inside `loop` that holds the block.
  [[nodiscard]] support::Index child_of(support::Index block, support::Index loop) const {
    support::Index inner = function_.blocks[block].loop;
    while (function_.loops[inner].outer != loop) inner = function_.loops[inner].outer;
    return inner;
  }

  [[nodiscard]] support::Index node_of(support::Index block, support::Index loop) const {
    return function_.blocks[block].loop == loop ? block : function_.loops[child_of(block, loop)].header;
  }

  const Symbol& function_;
  const std::vector<std::vector<support::Index>>& edges_;
  const std::vector<Bytes>& costs_;
};

}  // namespace

bool has_irregular_loop(const Symbol& function) {
  for (support::Index block = 0; block < function.blocks.size(); ++block) {
    for (const support::Index next : function.successors(block)) {
      if (next <= block && !function.dominates(next, block)) return true;
    }
  }
  return false;
}

std::vector<support::Index> costliest_blocks(const Symbol& function,
                                             const std::vector<std::vector<support::Index>>& edges,
                                             const std::vector<Bytes>& costs) {
  return PathFinder(function, edges, costs).within(support::no_index);
}

}  // namespace memcontract::code
