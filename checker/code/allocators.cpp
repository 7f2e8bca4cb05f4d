#include "checker/code/allocators.hpp"

#include <algorithm>
#include <regex>
#include <sstream>
#include <utility>

#include "contract/libraries.hpp"
#include "contract/names.hpp"

namespace memcontract::code {
namespace {

/// The key of `new` with an alignment, which no function can be called.
constexpr const char* aligned_new = "new, aligned";

/// A known one that a contract lists for its heap or its tier still does all that it did.
RootAllocator with_known_facts(RootAllocator listed, const RootAllocator& known) {
  for (int RootAllocator::* argument :
       {&RootAllocator::frees, &RootAllocator::longest, &RootAllocator::alignment, &RootAllocator::output,
        &RootAllocator::caps, &RootAllocator::pool}) {
    if (listed.*argument == 0) listed.*argument = known.*argument;
  }
  listed.zeroes = listed.zeroes || known.zeroes;
  if (listed.prefix == 0) listed.prefix = known.prefix;
  if (listed.implied_caps.empty()) listed.implied_caps = known.implied_caps;
  listed.shipped_prefix = known.shipped_prefix;
  if (listed.ample_caps == 0) listed.ample_caps = known.ample_caps;
  if (listed.from.empty()) listed.from = known.from;
  return listed;
}

}  // namespace

RootAllocators::RootAllocators(const std::vector<contract::Allocator>& known) {
  for (const contract::Allocator& allocator : known) add(allocator);
  if (const RootAllocator* plain = named("new", std::nullopt))
    by_name_[aligned_new].emplace_back(*plain).alignment = 2;
  // Contracts seldom list the free that goes with an allocator, and without it every block would seem to
  // leak.
  for (const contract::Allocator& allocator : known) {
    if (allocator.origin == RootAllocator::Origin::shipped || allocator.counts_cells()) continue;
    static const std::regex verb("(m|c|z|re)?alloc");
    const std::string sibling = std::regex_replace(allocator.name, verb, "free");
    if (!by_name_.contains(sibling)) add({.name = sibling, .size = 0, .frees = any_argument});
  }
}

void RootAllocators::add(RootAllocator root) {
  // A later entry replaces an earlier one, of either kind.
  std::erase_if(of_cells_, [&](const auto& known) {
    return known.first == root.name && known.second.shares_calls_with(root);
  });
  if (root.counts_cells()) {
    if (const auto shapes = by_name_.find(root.name); shapes != by_name_.end())
      std::erase_if(shapes->second,
                    [&](const RootAllocator& known) { return known.shares_calls_with(root); });
    of_cells_.emplace(root.name, root);
    return;
  }
  std::vector<RootAllocator>& shapes = by_name_[root.name];
  const auto same = std::ranges::find_if(shapes, [&](const RootAllocator& known) {
    return std::tie(known.size, known.count, known.string) == std::tie(root.size, root.count, root.string);
  });
  if (root.origin == RootAllocator::Origin::contract && same != shapes.end())
    root = with_known_facts(std::move(root), *same);
  std::erase_if(shapes, [&](const RootAllocator& known) { return known.shares_calls_with(root); });
  shapes.insert(shapes.begin(), std::move(root));
}

std::vector<std::string> RootAllocators::names() const {
  std::vector<std::string> list;
  for (const auto& [key, shapes] : by_name_) {
    if (key != aligned_new && std::ranges::any_of(shapes, &RootAllocator::allocates)) list.push_back(key);
  }
  return list;
}

const RootAllocator* RootAllocators::named(std::string_view name,
                                           std::optional<std::size_t> arguments) const {
  const auto shapes = by_name_.find(name);
  if (shapes == by_name_.end()) return nullptr;
  const auto found = std::ranges::find_if(shapes->second, [&](const RootAllocator& root) {
    return root.arguments == 0 || !arguments || static_cast<std::size_t>(root.arguments) == arguments;
  });
  return found != shapes->second.end() ? &*found : nullptr;
}

const RootAllocator* RootAllocators::of_function(const Symbol& function, std::size_t arguments) const {
  const std::string_view name = function.name;
  const std::size_t keyword = std::min(name.rfind("operator new"), name.rfind("operator delete"));
  if (keyword == std::string_view::npos) {
    const RootAllocator* root = named(name, arguments);
    return root != nullptr ? root : named(function.link_name, arguments);
  }
  // A class's own operator, or one with a placement, is a function like any other if its code can be read.
  const std::string_view link_name = function.link_name;
  const bool is_aligned = link_name.find("St11align_val_t") != std::string_view::npos;
  const bool is_standard = keyword == 0 && (link_name.size() <= std::string_view("_ZdlPvj").size() ||
                                            is_aligned || link_name.ends_with("nothrow_t"));
  const bool is_placement =
      keyword == 0 &&
      (link_name.substr(std::min<std::size_t>(5, link_name.size())) == "Pv" || link_name.ends_with("PvS_"));
  if (const RootAllocator* listed = keyword > 0 ? named(name, arguments) : nullptr) return listed;
  if (is_placement || (!is_standard && function.is_defined())) return nullptr;
  if (name.substr(keyword).starts_with("operator delete")) return named("operator delete", arguments);
  return named(is_aligned ? aligned_new : "new", arguments);
}

const RootAllocator* RootAllocators::cell_operation(const Symbol& function, std::size_t arguments) const {
  for (auto [entry, end] = of_cells_.equal_range(function.name); entry != end; ++entry) {
    const RootAllocator& own = entry->second;
    const bool has_arguments =
        std::cmp_less_equal(std::max({own.retains, own.releases, own.pool, own.output}), arguments);
    if (own.arguments == 0 ? has_arguments : std::cmp_equal(own.arguments, arguments)) return &own;
  }
  return nullptr;
}

bool is_allocation_free(const Symbol& function) {
  static const std::vector<std::string> patterns = [] {
    std::vector<std::string> words;
    std::istringstream text{std::string(contract::allocation_free_functions())};
    for (std::string word; text >> word;) {
      if (word.starts_with('#')) {
        std::getline(text, word);
      } else {
        words.push_back(word);
      }
    }
    return words;
  }();
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return pattern.front() == function.name.front() && contract::name_matches(pattern, function.name);
  });
}

}  // namespace memcontract::code
