// The heap of one run on the machine, and the count of what is live in it.
//
// It serves malloc() and its like itself, priced by a heap model. An engine with a heap of its own runs its
// own allocator, and its driver tells of each block. Every block belongs to a site, and each site's share of
// the peak is kept as the run goes, so that a rise can be explained without running again.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "checker/machine/memory.hpp"
#include "checker/model/heap_summary.hpp"
#include "checker/replay/arena.hpp"
#include "checker/support/flat_map.hpp"
#include "checker/support/index.hpp"

namespace memcontract::apps {

using machine::Address;
using machine::Word;

struct Share {
  Bytes bytes = 0;
  std::int64_t blocks = 0;

  bool operator==(const Share&) const = default;
};

/// What is asked of malloc().
struct Request {
  Word size = 0;
  Word alignment = 0;
  const contract::HeapModel* model = nullptr;  ///< null: no app pays for it
  support::Index site = 0;
};

/// What one block counts for.
struct BlockCharge {
  std::uint32_t bytes = 0;
  support::Index site = support::no_index;  ///< none if it is not counted
};

struct ServedBlock {
  std::uint32_t size = 0;
  BlockCharge charge;
  std::uint32_t size_class = 0;
};

/// A copy goes with a copy of the machine's memory. Copies share a limit's placement, so only one may go on
/// with it.
class Meter {
 public:
  /// From now on, a request fails if it does not fit in so many bytes. Where the model says how its allocator
  /// places blocks, fragmentation counts.
  void set_limit(const contract::HeapModel& model, Bytes bytes);
  void lift_limit();
  void keep_timeline() { requests_in_point_ = 1; }

  /// Zeroed bytes, or 0.
  Address allocate(machine::Memory& memory, const Request& request);
  /// In one step, as allocators do where they can. A failure leaves the block as it was.
  Address resize(machine::Memory& memory, Word address, const Request& request);
  /// Throws Stop unless it is a block.
  void release(Word address);
  /// What was asked for; unset unless it is a block.
  [[nodiscard]] std::optional<Word> size_of(Word address) const;

  // The blocks of an engine's own heap, as <memcontract/driver.h> describes them.
  void took(Address address, Word bytes, support::Index site);
  void gave(Address first, Word bytes);
  void expect_size(Address address, Word bytes);
  void moved(Address to, Address from, Word bytes);
  void note_failure(Word size);

  /// The peak starts again from what is live, now or just before a later request.
  void restart_peak(std::int64_t after_requests = 0);

  [[nodiscard]] Bytes live() const { return live_; }
  [[nodiscard]] Bytes peak() const { return peak_; }
  [[nodiscard]] Bytes floor() const { return floor_; }
  [[nodiscard]] const std::vector<model::TimelinePoint>& timeline() const { return timeline_; }
  [[nodiscard]] Bytes limit() const { return limit_; }
  /// The end of the highest block ever placed; without placement, the peak.
  [[nodiscard]] Bytes high_water() const { return std::max(high_water_, peak_); }
  [[nodiscard]] std::int64_t requests() const { return requests_; }
  [[nodiscard]] Bytes requested() const { return requested_; }
  [[nodiscard]] Bytes live_at_requests() const { return live_at_requests_; }
  [[nodiscard]] std::int64_t failures() const { return failures_; }
  [[nodiscard]] Bytes largest_failure() const { return largest_failure_; }
  [[nodiscard]] std::int64_t wrong_frees() const { return wrong_frees_; }
  /// By site.
  [[nodiscard]] std::vector<Share> live_shares() const;
  [[nodiscard]] std::vector<Share> peak_shares() const;

 private:
  struct Site {
    Share live;
    Share at_peak;  ///< only if `peak_number` is the present one; otherwise that is `live`
    std::int64_t peak_number = -1;
  };
  struct Placement {
    std::unique_ptr<replay::Arena> arena;
    support::FlatMap<Address, replay::Span> spans;
  };

  Address take_room(machine::Memory& memory, std::uint32_t size_class, Word alignment);
  Address replace(machine::Memory& memory, Address old, const Request& request);
  bool fits(Address old, const Request& request, Bytes growth, replay::Span& span);
  void charge(BlockCharge charge, int sign);
  void count_request(Word size);
  void extend_timeline();

  support::FlatMap<Address, ServedBlock> blocks_;
  std::vector<std::vector<Address>> free_;  ///< by size class
  std::map<Address, BlockCharge> own_blocks_;
  std::vector<Site> sites_;
  std::shared_ptr<Placement> placement_;
  Bytes limit_ = 0;
  Bytes live_ = 0;
  Bytes peak_ = 0;
  Bytes floor_ = 0;
  Bytes high_water_ = 0;
  std::vector<model::TimelinePoint> timeline_;
  std::int64_t requests_in_point_ = 0;  ///< 0: there is no timeline
  std::int64_t peak_number_ = 0;
  std::int64_t restart_at_ = -1;
  std::int64_t requests_ = 0;
  Bytes requested_ = 0;
  Bytes live_at_requests_ = 0;

  std::int64_t failures_ = 0;
  Bytes largest_failure_ = 0;
  std::int64_t wrong_frees_ = 0;
};

}  // namespace memcontract::apps
