#include "checker/apps/probe_trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "checker/apps/probe_scripts.hpp"

namespace memcontract::apps {
namespace {

using Kind = trace::Event::Kind;

/// Blocks that are alike, by their heap, type, call site and size.
using BlockKind = std::tuple<std::uint8_t, std::uint16_t, trace::Address, Bytes>;
using Counts = std::map<BlockKind, std::int64_t>;

Counts operator-(Counts counts, const Counts& less) {
  for (const auto& [kind, count] : less) counts[kind] -= count;
  return counts;
}

Bytes block_cost(const Pricing& pricing, std::uint8_t heap, Bytes size) {
  return pricing.trace.heaps.at(heap).rounded ? size : pricing.model.cost(size);
}

/// Lines and addresses move from build to build, so only the function of a site is kept.
model::Charge charge_of(const Counts& counts, const Pricing& pricing) {
  model::Charge charge;
  std::map<std::tuple<std::string, std::string, Bytes>, model::BlockGroup> groups;
  for (const auto& [kind, count] : counts) {
    if (count == 0) continue;
    const auto& [heap, type, site, size] = kind;
    model::BlockGroup named = {.type = type == 0 ? "" : pricing.trace.type_name(type)};
    if (pricing.namer && site != 0) pricing.namer(site, named);
    const model::BlockGroup empty = {.type = named.type, .function = named.function, .size = size};
    model::BlockGroup& group = groups.try_emplace({named.type, named.function, size}, empty).first->second;
    group.blocks += count;
    group.bytes += count * block_cost(pricing, heap, size);
    charge.bytes += count * block_cost(pricing, heap, size);
    charge.requested += count * size;
  }
  for (auto& [key, group] : groups) {
    if (group.blocks != 0) charge.blocks.push_back(std::move(group));
  }
  return charge;
}

/// The live blocks as a run goes on.
class LiveBlocks {
 public:
  LiveBlocks(const ProbeTrace& run, const Pricing& pricing) : events_(run.events()), pricing_(pricing) {}

  /// Takes the events before `end`. Gives the count of events after which most was live among them.
  std::size_t advance_to(std::size_t end) {
    std::pair peak(bytes_, next_);
    for (; next_ < end; ++next_) {
      take(events_[next_]);
      if (bytes_ > peak.first) peak = {bytes_, next_ + 1};
    }
    return peak.second;
  }

  /// Of the blocks that the first `born_before` events made.
  [[nodiscard]] Counts counts(std::size_t born_before = ProbeTrace::most_events) const {
    Counts counts;
    for (const auto& [place, block] : blocks_) {
      if (block.birth < born_before) ++counts[block.kind];
    }
    return counts;
  }

 private:
  struct Block {
    BlockKind kind;
    std::size_t birth = 0;
  };

  void take(const trace::Event& event) {
    Block block = {{event.heap, event.type, event.site, event.size}, next_};
    if (event.kind != Kind::allocate) {
      const auto old =
          blocks_.find({event.heap, event.kind == Kind::free ? event.address : event.old_address});
      if (old != blocks_.end()) {
        const auto& [heap, type, site, size] = old->second.kind;
        block = {{heap, type, site, event.size}, old->second.birth};
        bytes_ -= block_cost(pricing_, heap, size);
        blocks_.erase(old);
      }
    }
    if (event.kind == Kind::free || (event.kind == Kind::allocate && is_mark(event.size))) return;
    blocks_[{event.heap, event.address}] = block;
    bytes_ += block_cost(pricing_, event.heap, event.size);
  }

  const std::vector<trace::Event>& events_;
  const Pricing& pricing_;
  std::map<std::pair<std::uint8_t, trace::Address>, Block> blocks_;
  Bytes bytes_ = 0;
  std::size_t next_ = 0;
};

Counts live_after(const ProbeTrace& run, const Pricing& pricing, std::size_t events) {
  LiveBlocks live(run, pricing);
  live.advance_to(events);
  return live.counts();
}

/// Where the second mark of each pair begins. An engine may take several blocks for one mark, but always as
/// many. Empty if they do not add up.
std::vector<std::size_t> measuring_points(const ProbeTrace& run) {
  constexpr std::size_t marks = std::size_t{2} * (marked_items + 1);
  std::vector<std::size_t> requests;
  for (std::size_t at = 0; at < run.events().size(); ++at) {
    if (run.events()[at].kind == Kind::allocate && is_mark(run.events()[at].size)) requests.push_back(at);
  }
  std::vector<std::size_t> points;
  if (requests.empty() || requests.size() % marks != 0) return points;
  for (std::size_t mark = 1; mark < marks; mark += 2)
    points.push_back(requests[mark * (requests.size() / marks)]);
  return points;
}

/// A table that doubles now and then shows in one step only.
Counts median_of(std::vector<Counts> steps, const Pricing& pricing) {
  std::ranges::stable_sort(steps, {}, [&](const Counts& step) { return charge_of(step, pricing).bytes; });
  return steps[(steps.size() - 1) / 2];
}

}  // namespace

void ProbeTrace::take(const trace::Event& event, const trace::TraceInfo& /*trace*/) {
  has_failed_request_ = has_failed_request_ || event.kind == Kind::failed;
  const bool changes_heap =
      event.kind == Kind::allocate || event.kind == Kind::free || event.kind == Kind::resize;
  if (changes_heap && events_.size() < most_events) events_.push_back(event);
}

std::variant<model::Price, std::string> read_price(const ProbeTrace& marked, const Pricing& pricing) {
  if (marked.events().size() >= ProbeTrace::most_events)
    return fmt::format("its run has more than {} events", support::grouped_number(ProbeTrace::most_events));
  const std::vector<std::size_t> points = measuring_points(marked);
  if (points.empty()) {
    return "the trace does not show the script's marks, which are strings of 6,400 characters; the recorder "
           "must "
           "see the engine's strings, and the probe must make none of that size";
  }
  LiveBlocks live(marked, pricing);
  live.advance_to(points.front());
  Counts before = live.counts();
  std::vector<Counts> kept;
  std::vector<Counts> passing;
  for (const std::size_t point : std::span(points).subspan(1)) {
    const std::size_t peak = live.advance_to(point);
    Counts after = live.counts();
    kept.push_back(after - before);
    passing.push_back(live_after(marked, pricing, peak) - after);
    before = std::move(after);
  }
  const Counts each = median_of({kept.begin() + 1, kept.end()}, pricing);
  return model::Price{
      .each = charge_of(each, pricing),
      .first_use = charge_of(kept.front() - each, pricing),
      .transient = charge_of(median_of({passing.begin() + 1, passing.end()}, pricing), pricing)};
}

model::Price read_start(const ProbeTrace& empty, const Pricing& of_empty, const ProbeTrace& marked,
                        const Pricing& of_marked) {
  const auto request = [](const trace::Event& event) {
    return std::tuple(event.kind, event.heap, event.size);
  };
  const auto parting = std::ranges::mismatch(marked.events(), empty.events(), {}, request, request).in1;
  LiveBlocks live(marked, of_marked);
  live.advance_to(measuring_points(marked).front());
  model::Price start = {.first_use = charge_of(live.counts(parting - marked.events().begin()), of_marked)};

  // The two runs may number their types differently, so the blocks are set against each other by name.
  const std::size_t peak = LiveBlocks(empty, of_empty).advance_to(empty.events().size());
  start.transient = charge_of(live_after(empty, of_empty, peak), of_empty);
  start.transient.bytes -= start.first_use.bytes;
  start.transient.requested -= start.first_use.requested;
  for (const model::BlockGroup& kept : start.first_use.blocks) {
    std::vector<model::BlockGroup>& groups = start.transient.blocks;
    const auto kind = [](const model::BlockGroup& group) {
      return std::tie(group.type, group.function, group.size);
    };
    auto same = std::ranges::find(groups, kind(kept), kind);
    if (same == groups.end())
      same = groups.insert(same, {.type = kept.type, .function = kept.function, .size = kept.size});
    same->blocks -= kept.blocks;
    same->bytes -= kept.bytes;
    if (same->blocks == 0) groups.erase(same);
  }
  return start;
}

}  // namespace memcontract::apps
