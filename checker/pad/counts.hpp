// How many blocks of each site the apps hold at their peaks, and what a sizing costs them.
//
// Padding can move an app's peak to another moment, at which other blocks are live. So an app has a list of
// moments, and each run of a padded build may add one. Such a run also shows which type was meant where one
// line allocates several.
#pragma once

#include "checker/pad/sizes.hpp"

namespace memcontract::pad {

struct Peak {
  Bytes bytes = 0;
  std::vector<model::BlockGroup> blocks;
};

struct Moment {
  std::size_t app = 0;
  double live = 0;  ///< without padding
};

class Counts {
 public:
  explicit Counts(const Sizes& sizes);

  /// Apps are numbered in this order.
  void add_app(const Peak& peak);
  /// Makes the counts agree with the peaks of runs that had this sizing. An app that did not run has a null.
  void correct(const Sizing& sizing, const std::vector<const Peak*>& peaks);

  [[nodiscard]] const std::vector<Bytes>& peaks() const { return peaks_; }
  [[nodiscard]] const std::vector<Moment>& moments() const { return moments_; }
  /// By moment, what these sites' blocks cost more under one sizing than under another.
  [[nodiscard]] std::map<std::size_t, double> rises(const check::Sites& sites, const Sizing& from,
                                                    const Sizing& to) const;
  /// The same for all sites, from no padding.
  [[nodiscard]] std::vector<double> rises(const Sizing& sizing) const;
  /// By app, the moment at which it peaks.
  [[nodiscard]] std::vector<std::size_t> peak_moments(const Sizing& sizing) const;
  /// By app.
  [[nodiscard]] std::vector<Bytes> prices(const Sizing& sizing) const;
  [[nodiscard]] bool is_held(const Allocation& site) const { return blocks_.contains(&site); }

 private:
  /// Of one site, at one moment.
  struct Blocks {
    double count = 0;
    double most = 0;  ///< 0 if the count is sure; a line that allocates several types leaves it open
  };

  void add_moment(std::size_t app, const Peak& peak, const Sizing& sizing);
  /// Moves the open counts of a moment until its blocks cost so much more, and gives what they then do.
  double shift_open_counts(std::size_t moment, const Sizing& sizing, double bytes);
  /// One for each type that the group's blocks may be of.
  [[nodiscard]] check::Sites sites_of(const model::BlockGroup& group, const Sizing& sizing) const;

  const Sizes& sizes_;
  std::multimap<std::string, const Allocation*> by_function_;
  std::vector<Bytes> peaks_;
  std::vector<Moment> moments_;
  std::map<const Allocation*, std::map<std::size_t, Blocks>> blocks_;  ///< by site and moment
};

}  // namespace memcontract::pad
