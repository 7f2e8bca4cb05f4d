// Views of a list of block groups, such as HeapSummary::at_peak. Each is largest first, and adds up to the
// list.
#pragma once

#include <string>
#include <vector>

#include "checker/model/heap_summary.hpp"

namespace memcontract::heap {

struct Share {
  std::string name;  ///< empty for the blocks that have no type, site or single size
  std::int64_t blocks = 0;
  Bytes bytes = 0;
};

std::vector<Share> shares_by_type(const std::vector<model::BlockGroup>& groups);
std::vector<Share> shares_by_site(const std::vector<model::BlockGroup>& groups);
/// Named by the size in decimal.
std::vector<Share> shares_by_size(const std::vector<model::BlockGroup>& groups);

/// "timer_create (src/timer.c:12)", "0x1a2c", or nothing.
std::string site_text(const model::BlockGroup& group);

/// Joins equal groups and sorts them. Beyond the 2,048 largest, groups lose their size and join by type and
/// site.
std::vector<model::BlockGroup> merged_groups(std::vector<model::BlockGroup> groups);

template <class V>
void members(V& v, Share& x) {
  v.always("name", x.name);
  v.always("blocks", x.blocks);
  v.always("bytes", x.bytes);
}

}  // namespace memcontract::heap
