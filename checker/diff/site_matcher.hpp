// Which allocation site of one build is which of another. It is the one matcher: the comparison of code and
// prediction both use it, and differ only in how they compare two sizes.
//
// Sites are matched by function and size, never by line, and each site has at most one partner.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "checker/support/index.hpp"
#include "checker/support/units.hpp"

namespace memcontract::diff {

using support::Index;

/// What is known of a site without comparing it. Each number is equal for equal things in both builds.
struct SiteTraits {
  std::uint64_t function = 0;
  std::uint64_t size = 0;  ///< as it would be if no type had grown
  std::uint64_t wrapper = 0;
  std::string type;
  /// It is a wrapper's own site, which is only ever matched with another such site of that wrapper.
  bool is_passed_on = false;
};

/// How likely it is that a site of today is one of the release's that moved to another function.
enum class Kinship {
  none,
  same_kind,  ///< it is, if it costs no more
  next_door,  ///< it is, even if it grew, as when a helper was split off
};

/// Compares sites, which it knows by their positions in the two lists of traits.
class SiteSizes {
 public:
  SiteSizes() = default;
  SiteSizes(const SiteSizes&) = delete;
  SiteSizes& operator=(const SiteSizes&) = delete;
  virtual ~SiteSizes() = default;

  /// The size with every input 1, to put sites in order.
  virtual Bytes typical_was(Index was) = 0;
  virtual Bytes typical_now(Index now) = 0;
  /// Whether that was shown for every input, the growth of types aside.
  virtual bool costs_no_more(Index was, Index now) = 0;
  /// Whether, whenever `now` is asked for, one of the others was that cost no less.
  virtual bool is_covered(std::span<const Index> /*was*/, Index /*now*/) { return false; }
  virtual Kinship kinship(Index was, Index now) = 0;
};

struct SiteMatch {
  enum class Kind {
    same_size,
    no_more,  ///< its size changed, and costs no more
    likest,   ///< it is the most alike of those left in its function, and may cost more
    moved,    ///< it is in another function now, and may cost more
  };
  Index was = 0;
  Kind kind = Kind::same_size;
};

struct SiteMatches {
  std::vector<std::optional<SiteMatch>> of_now;  ///< unset for a new site
  std::vector<Index> gone;                       ///< the sites of the release that have no partner
};

SiteMatches match_sites(const std::vector<SiteTraits>& was, const std::vector<SiteTraits>& now,
                        SiteSizes& sizes);

}  // namespace memcontract::diff
