// contract-loosened, for `platforms`. A platform is taken at its word, so one that is gone or changed is a
// loosening, and a new one is if it speaks for code that the ref's contract follows.
#include <fmt/core.h>

#include <algorithm>

#include "checker/accept/loosenings.hpp"

namespace memcontract::accept {
namespace {

using contract::Platform;

bool has_same_files(const Platform& a, const Platform& b) {
  return a.text == b.text &&
         std::ranges::equal(a.library, b.library, {}, &contract::FileText::bytes, &contract::FileText::bytes);
}

/// Why a new platform's allocator may hide a cost in a build that the ref's contract measured; or empty.
std::string what_it_hides(const contract::Allocator& allocator, const Snapshot& build) {
  const bool is_shipped = allocator.origin == contract::Allocator::Origin::shipped;
  if (is_shipped && !allocator.listed_only) return "";
  const bool is_known = std::ranges::count(build.coverage.allocators, allocator.name) > 0;
  const Api* code = build.find_api(allocator.name);
  if (is_known ? !is_shipped : code != nullptr && code->footprint >= 0)
    return fmt::format("what {}() really asks for is no longer followed", allocator.name);
  const bool claims_to_free =
      !is_shipped && (allocator.frees != 0 || allocator.releases != 0) && (code == nullptr || !code->frees);
  return claims_to_free ? fmt::format("{}() is trusted to free a block", allocator.name) : "";
}

}  // namespace

void Loosenings::compare_platforms() {
  std::vector<Platform> kept;
  for (const Platform& was : then_.platforms) {
    const auto now = std::ranges::find(now_.platforms, was.key, &Platform::key);
    if (now == now_.platforms.end()) {
      if (add("", was.key, line_with("platforms"),
              fmt::format("platform {} is no longer listed, as it is at {}", was.key, ref_)))
        enforced_.platforms.push_back(was);
    } else if (!has_same_files(was, *now) &&
               add("", was.key, now->position,
                   fmt::format("platform {} is not as it is at {}", was.key, ref_))) {
      *std::ranges::find(enforced_.platforms, was.key, &Platform::key) = was;
    }
  }
  // The last platform that lists a function decides what it does.
  for (const Platform& now : now_.platforms) {
    if (std::ranges::count(then_.platforms, now.key, &Platform::key) > 0) kept.push_back(now);
  }
  const bool is_reordered = kept.size() == then_.platforms.size() &&
                            !std::ranges::equal(kept, then_.platforms, {}, &Platform::key, &Platform::key);
  if (is_reordered && !std::ranges::all_of(kept, &Platform::is_shipped) &&
      add("", "platforms", line_with("platforms"),
          fmt::format("`platforms` are in another order than at {}", ref_)))
    enforced_.platforms = then_.platforms;
}

void Loosenings::compare_new_platforms(const std::string& target, const Snapshot& build) {
  for (const Platform& now : now_.platforms) {
    if (std::ranges::count(then_.platforms, now.key, &Platform::key) > 0) continue;
    std::string hidden = now.library.empty() ? "" : "its models are trusted";
    for (const contract::Allocator& allocator : now.allocators) {
      if (hidden.empty()) hidden = what_it_hides(allocator, build);
    }
    if (!hidden.empty() &&
        add(target, now.key, now.position,
            fmt::format("platform {} is listed, unlike at {}, so {}", now.key, ref_, hidden)))
      std::erase_if(enforced_.platforms, [&](const Platform& each) { return each.key == now.key; });
  }
}

}  // namespace memcontract::accept
