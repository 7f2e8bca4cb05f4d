#include "checker/heap/analysis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>
#include <utility>

#include "checker/heap/extents.hpp"
#include "checker/heap/scenarios.hpp"
#include "checker/heap/shares.hpp"
#include "checker/heap/sites.hpp"
#include "checker/heap/timeline.hpp"
#include "checker/support/error.hpp"
#include "checker/support/flat_map.hpp"

namespace memcontract::heap {
namespace {

constexpr std::size_t most_failures = 100;
/// Sums stop here, so that they fit a baseline and never overflow.
constexpr Bytes most_bytes = Bytes{1} << 55;

struct LiveBlock {
  Bytes size;
  Bytes price;
  std::int64_t born;  ///< the number of its event
  std::size_t origin;
};

struct BlockOrigin {
  trace::Address site;
  std::uint16_t type;
  std::int64_t requests = 0;
  Bytes bytes = 0;
};

struct Refusal {
  Moment at;
  Bytes size;
  Bytes live;
  std::size_t origin;
};

struct TrackedHeap {
  support::FlatMap<trace::Address, LiveBlock> blocks;
  contract::HeapModel allocator;
  bool rounded = false;
  Extents extents;
  Bytes live = 0;
  Bytes taken = 0;  ///< as its own allocator prices the live blocks
  Bytes taken_peak = 0;
  HeapFigures figures;
  std::optional<Timeline> timeline;
};

/// Pricing divides, which is much of an event's time.
Bytes price_of(const contract::HeapModel& model, Bytes size) {
  return model.unit == 1 && !model.has_growing_steps() ? std::max(size + model.header, model.minimum)
                                                       : model.cost(size);
}

}  // namespace

struct HeapAnalysis::State {
  explicit State(const AnalysisOptions& given) : options(given), timeline(given.timeline_points) {}

  std::size_t origin_of(trace::Address site, std::uint16_t type) {
    std::size_t& recent = recent_origins[(site + type) % recent_origins.size()];
    if (recent < origins.size() && origins[recent].site == site && origins[recent].type == type)
      return recent;
    const auto [entry, added] = origin_numbers.try_emplace(std::pair(site, type), origins.size());
    if (added) origins.push_back({site, type});
    return recent = entry->second;
  }

  void retire(TrackedHeap& heap, const LiveBlock& block) {
    now.live -= block.price;
    heap.live -= block.price;
    heap.taken -= price_of(heap.allocator, block.size);
    if (block.born <= peak_at.event) freed_since_peak.push_back(block);
  }

  /// Gives the block's type.
  std::uint16_t release(TrackedHeap& heap, trace::Address address) {
    const std::optional<LiveBlock> block = support::take_out(heap.blocks, address);
    if (!block) {
      ++unknown_frees;
      return 0;
    }
    retire(heap, *block);
    return origins[block->origin].type;
  }

  void allocate(TrackedHeap& heap, const trace::Event& event, std::uint16_t type) {
    const LiveBlock block{event.size, heap.rounded ? event.size : price_of(options.model, event.size),
                          now.events, origin_of(event.site, type)};
    if (const auto [entry, added] = heap.blocks.try_emplace(event.address, block); !added) {
      ++double_allocations;
      retire(heap, std::exchange(entry.value(), block));
    }
    BlockOrigin& origin = origins[block.origin];
    ++origin.requests;
    origin.bytes = std::min(origin.bytes + block.price, most_bytes);

    const Bytes taken = price_of(heap.allocator, event.size);
    heap.taken += taken;
    heap.live += block.price;
    now.live += block.price;
    if (now.live > most_bytes || heap.taken > most_bytes)
      throw InputError("the trace's live blocks exceed 32 PiB");
    heap.taken_peak = std::max(heap.taken_peak, heap.taken);
    heap.figures.live_peak = std::max(heap.figures.live_peak, heap.live);
    if (now.live > now.live_peak) {
      now.live_peak = now.live;
      peak_at = moment();
      freed_since_peak.clear();
    }
    // A block's header lies before its address.
    heap.extents.add(event.address, std::max(event.size, taken - heap.allocator.header));
    if (const Bytes more = heap.extents.total() - heap.figures.high_water; more > 0) {
      heap.figures.high_water += more;
      now.high_water += more;
    }
  }

  void fail(TrackedHeap& heap, const trace::Event& event) {
    ++now.failed_requests;
    ++heap.figures.failed_requests;
    largest_failed = std::max(largest_failed, event.size);
    if (failures.size() < most_failures) {
      failures.push_back({moment(), event.size, now.live, origin_of(event.site, event.type)});
    }
  }

  void describe(TrackedHeap& heap, const trace::Event& event, const trace::TraceInfo& trace) {
    const trace::TraceHeap& described = trace.heaps.at(event.heap);
    heap.rounded = described.rounded;
    heap.allocator = heap.rounded
                         ? contract::HeapModel()
                         : contract::find_heap_model(described.model).value_or(contract::HeapModel());
    heap.taken = 0;  // after a late join, there are blocks already
    for (const auto& [address, block] : heap.blocks) heap.taken += heap.allocator.cost(block.size);
    heap.extents.set_heap(event.address, event.size);
    if (event.heap > 0) keep_timelines_apart();
  }

  void keep_timelines_apart() {
    if (heaps[0].timeline) return;
    for (TrackedHeap& heap : heaps) heap.timeline.emplace(options.timeline_points);
  }

  void start_run() {
    scenarios.end_all(now, moment());
    for (TrackedHeap& heap : heaps) {
      for (const auto& [address, block] : std::exchange(heap.blocks, {})) retire(heap, block);
      heap.extents = {};
    }
  }

  /// With ticks for its time, until the report.
  [[nodiscard]] Moment moment() const { return {now.events, static_cast<std::int64_t>(ticks)}; }

  /// Merges the blocks that a function hands to its argument.
  template <class Blocks>
  std::vector<model::BlockGroup> groups_of(Blocks&& for_each_block,
                                           const std::vector<model::BlockGroup>& named_origins) const {
    support::FlatMap<std::pair<std::size_t, Bytes>, std::pair<std::int64_t, Bytes>> sums;
    for_each_block([&](const LiveBlock& block) {
      auto& [blocks, bytes] = sums[std::pair(block.origin, block.size)];
      ++blocks;
      bytes += block.price;
    });
    std::vector<model::BlockGroup> groups;
    for (const auto& [key, sum] : sums) {
      model::BlockGroup& group = groups.emplace_back(named_origins[key.first]);
      group.size = key.second;
      std::tie(group.blocks, group.bytes) = sum;
    }
    return merged_groups(std::move(groups));
  }

  [[nodiscard]] std::vector<std::string> problems(trace::TraceInfo trace) const {
    // A gap explains both. An mtrace log starts in a running program, which may free what it had before.
    if (trace.problems.empty()) {
      constexpr std::string_view cause = "the hooks miss events, as under LTO, or started late";
      if (unknown_frees > 0 && trace.format != trace::TraceInfo::Format::mtrace) {
        trace.add_problem(
            fmt::format("{} frees are of blocks that it never saw allocated: {}", unknown_frees, cause));
      }
      if (double_allocations > 0) {
        trace.add_problem(fmt::format("{} allocations are of blocks that it never saw freed: {}",
                                      double_allocations, cause));
      }
    }
    if (now.events == 0 && trace.runs > 0) trace.add_problem("it has no events, so no hook was reached");
    if (trace.runs == 0 && trace.problems.empty()) trace.add_problem("it holds no run");
    return trace.problems;
  }

  AnalysisOptions options;
  HeapProgress now;
  std::uint64_t ticks = 0;
  std::array<TrackedHeap, trace::most_heaps> heaps;
  std::vector<BlockOrigin> origins;
  support::FlatMap<std::pair<trace::Address, std::uint16_t>, std::size_t> origin_numbers;
  std::array<std::size_t, 1024> recent_origins{};  ///< saves most look-ups in the above
  Moment peak_at;
  std::vector<LiveBlock> freed_since_peak;
  Timeline timeline;
  Scenarios scenarios;
  std::vector<Refusal> failures;
  Bytes largest_failed = 0;
  std::int64_t unknown_frees = 0;
  std::int64_t double_allocations = 0;
};

HeapAnalysis::HeapAnalysis(const AnalysisOptions& options) : state_(std::make_unique<State>(options)) {}
HeapAnalysis::~HeapAnalysis() = default;

const HeapProgress& HeapAnalysis::progress() const {
  return state_->now;
}

void HeapAnalysis::take(const trace::Event& event, const trace::TraceInfo& trace) {
  using Kind = trace::Event::Kind;
  State& state = *state_;
  HeapProgress& now = state.now;
  TrackedHeap& heap = state.heaps[event.heap];
  state.ticks = event.ticks;
  if (event.kind > Kind::failed) {
    if (event.kind == Kind::start) state.start_run();
    if (event.kind == Kind::heap) state.describe(heap, event, trace);
    if (event.kind == Kind::begin) state.scenarios.begin(event.scenario, now, state.moment());
    if (event.kind == Kind::end) state.scenarios.end(now, state.moment());
    return;
  }
  ++now.events;
  ++heap.figures.events;
  if (event.kind == Kind::allocate) {
    state.allocate(heap, event, event.type);
  } else if (event.kind == Kind::free) {
    state.release(heap, event.address);
  } else if (event.kind == Kind::resize) {
    state.allocate(heap, event, state.release(heap, event.old_address));
  } else {
    state.fail(heap, event);
  }
  state.scenarios.observe(now.live);
  state.timeline.add(now.events, event.ticks, now.live, now.high_water);
  if (heap.timeline) heap.timeline->add(now.events, event.ticks, heap.live, heap.figures.high_water);
}

HeapReport HeapAnalysis::report(const trace::TraceInfo& trace, const SiteNamer& namer) {
  State& state = *state_;
  const auto in_time = [&](Moment moment) { return Moment{moment.event, trace.nanoseconds(moment.time_ns)}; };
  HeapReport report{.summary = {.problems = state.problems(trace),
                                .model = state.options.model.name,
                                .events = state.now.events,
                                .lost_events = trace.lost,
                                .live_peak = state.now.live_peak,
                                .high_water = state.now.high_water,
                                .failed_requests = state.now.failed_requests,
                                .largest_failed = state.largest_failed,
                                .timeline = state.timeline.points(trace)},
                    .build_id = trace.build_id,
                    .timed = trace.ticks_per_second > 0 && state.ticks > 0,
                    .runs = trace.runs,
                    .dropped_events = trace.dropped,
                    .damaged_frames = trace.damaged_frames,
                    .skipped_records = trace.skipped,
                    .peak_at = in_time(state.peak_at),
                    .live_at_end = state.now.live};
  report.summary.complete = report.summary.problems.empty();

  const SiteNamer name_site = namer ? namer : site_namer(trace, {});
  std::vector<model::BlockGroup> origins;
  for (const BlockOrigin& origin : state.origins) {
    model::BlockGroup& group = origins.emplace_back(model::BlockGroup{.type = trace.type_name(origin.type),
                                                                      .size = model::BlockGroup::mixed_sizes,
                                                                      .blocks = origin.requests,
                                                                      .bytes = origin.bytes});
    if (origin.site != 0) name_site(origin.site, group);
    if (origin.requests > 0) report.allocated.push_back(group);
  }
  report.allocated = merged_groups(std::move(report.allocated));
  const auto live_born_by = [&](std::int64_t event, const auto& add) {
    for (const TrackedHeap& heap : state.heaps) {
      for (const auto& [address, block] : heap.blocks) {
        if (block.born <= event) add(block);
      }
    }
  };
  report.at_end = state.groups_of([&](const auto& add) { live_born_by(state.now.events, add); }, origins);
  report.summary.at_peak = state.groups_of(
      [&](const auto& add) {
        live_born_by(state.peak_at.event, add);
        std::ranges::for_each(state.freed_since_peak, add);
      },
      origins);

  for (std::size_t i = 0; i < trace::most_heaps; ++i) {
    const TrackedHeap& heap = state.heaps.at(i);
    const trace::TraceHeap& described = trace.heaps.at(i);
    if (heap.figures.events == 0 && described == trace::TraceHeap()) continue;
    HeapFigures& figures = report.heaps.emplace_back(heap.figures);
    figures.name = described.name.empty() ? fmt::format("heap {}", i) : described.name;
    figures.allocator = described.model;
    figures.size = described.size;
    figures.fragmentation = std::max<Bytes>(0, figures.high_water - heap.taken_peak);
    if (heap.timeline) figures.timeline = heap.timeline->points(trace);
    report.fragmentation += figures.fragmentation;
  }
  for (const Refusal& failure : state.failures) {
    model::BlockGroup request = origins[failure.origin];
    request.size = request.bytes = failure.size;
    request.blocks = 1;
    report.failures.push_back({in_time(failure.at), std::move(request), failure.live});
  }
  state.scenarios.end_all(state.now, state.moment());
  state.scenarios.fill(report, trace);
  return report;
}

}  // namespace memcontract::heap
