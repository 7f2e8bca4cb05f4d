// Lists that serve as sets.
#pragma once

#include <algorithm>
#include <vector>

namespace memcontract::support {

template <class T>
void sort_distinct(std::vector<T>& list) {
  std::ranges::sort(list);
  list.erase(std::unique(list.begin(), list.end()), list.end());
}

}  // namespace memcontract::support
