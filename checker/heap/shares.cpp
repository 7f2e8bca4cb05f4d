#include "checker/heap/shares.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

namespace memcontract::heap {
namespace {

constexpr std::size_t most_sized_groups = 2048;

template <class Name>
std::vector<Share> shares_by(const std::vector<model::BlockGroup>& groups, Name name_of) {
  std::map<std::string, Share> by_name;
  for (const model::BlockGroup& group : groups) {
    Share& share = by_name[std::invoke(name_of, group)];
    share.blocks += group.blocks;
    share.bytes += group.bytes;
  }
  std::vector<Share> shares;
  shares.reserve(by_name.size());
  for (const auto& [name, share] : by_name) shares.push_back({name, share.blocks, share.bytes});
  std::ranges::stable_sort(shares, std::greater(), &Share::bytes);
  return shares;
}

void join_equal_groups(std::vector<model::BlockGroup>& groups) {
  const auto key = [](const model::BlockGroup& g) {
    return std::tie(g.type, g.function, g.file, g.line, g.address, g.size);
  };
  std::ranges::sort(groups);
  std::vector<model::BlockGroup> joined;
  for (model::BlockGroup& group : groups) {
    if (joined.empty() || key(joined.back()) != key(group)) {
      joined.push_back(std::move(group));
    } else {
      joined.back().blocks += group.blocks;
      joined.back().bytes = std::min(joined.back().bytes + group.bytes, Bytes{1} << 55);
    }
  }
  std::ranges::stable_sort(joined, std::greater(), &model::BlockGroup::bytes);
  groups = std::move(joined);
}

}  // namespace

std::vector<Share> shares_by_type(const std::vector<model::BlockGroup>& groups) {
  return shares_by(groups, &model::BlockGroup::type);
}

std::vector<Share> shares_by_site(const std::vector<model::BlockGroup>& groups) {
  return shares_by(groups, site_text);
}

std::vector<Share> shares_by_size(const std::vector<model::BlockGroup>& groups) {
  return shares_by(groups, [](const model::BlockGroup& group) {
    return group.size == model::BlockGroup::mixed_sizes ? std::string() : std::to_string(group.size);
  });
}

std::string site_text(const model::BlockGroup& group) {
  if (group.function.empty()) return group.address;
  return group.file.empty() ? group.function
                            : fmt::format("{} ({}:{})", group.function, group.file, group.line);
}

std::vector<model::BlockGroup> merged_groups(std::vector<model::BlockGroup> groups) {
  join_equal_groups(groups);
  if (groups.size() <= most_sized_groups) return groups;
  for (std::size_t i = most_sized_groups; i < groups.size(); ++i)
    groups[i].size = model::BlockGroup::mixed_sizes;
  join_equal_groups(groups);
  return groups;
}

}  // namespace memcontract::heap
