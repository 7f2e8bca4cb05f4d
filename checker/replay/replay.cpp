#include "checker/replay/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "checker/support/parallel.hpp"

namespace memcontract::replay {
namespace {

using StepKind = ScriptStep::Kind;

/// One heap of one size, step by step.
class Player {
 public:
  Player(const HeapScript& script, const contract::HeapModel& model, Bytes start, Bytes size)
      : kind_(*find_arena_kind(model.name)),
        model_(model),
        header_(script.heap.rounded ? contract::find_heap_model(script.heap.model).value_or(model).header
                                    : 0),
        start_(start),
        size_(std::min(size, kind_.most_bytes)),
        slots_(script.slots) {
    restart();
  }

  /// False if a request found no room. `address` is then unchanged.
  bool play(const ScriptStep& step) {
    if (step.kind == StepKind::restart) {
      restart();
    } else if (step.kind == StepKind::flush_pools) {
      flush_pools();
    } else if (step.kind == StepKind::free) {
      Slot& slot = slots_[step.slot];
      if (slot.pooled) {
        pools_[slot.block.size > 8 ? 1 : 0].push_back(slot.block);
      } else {
        arena_->release(slot.block);
      }
      slot = {};
    } else {
      return request(step) || (flush_pools() && request(step));  // as JerryScript does before it gives up
    }
    return true;
  }

  [[nodiscard]] std::vector<Span> used() const {
    std::vector<Span> blocks;
    for (const Slot& slot : slots_) {
      if (slot.block.size != 0) blocks.push_back({slot.block.start - start_, slot.block.size});
    }
    std::ranges::sort(blocks, {}, &Span::start);
    std::vector<Span> joined;
    for (const Span block : blocks) {
      if (joined.empty() || joined.back().end() != block.start) joined.push_back({block.start});
      joined.back().size += block.size;
    }
    return joined;
  }

  /// All but the stretch that no block ever touched, which some allocators leave in the middle.
  [[nodiscard]] Bytes high_water() const {
    return size_ - std::max<Bytes>(0, untouched_end_ - untouched_start_);
  }

  Bytes address = 0;  ///< that the latest request got

 private:
  struct Slot {
    Span block;
    bool pooled = false;
  };

  void restart() {
    arena_ = kind_.make(model_, start_, size_);
    std::ranges::fill(slots_, Slot{});
    pools_ = {};
  }

  /// Whether they held anything.
  bool flush_pools() {
    bool any = false;
    for (std::vector<Span>& pool : pools_) {
      any = any || !pool.empty();
      for (; !pool.empty(); pool.pop_back()) arena_->release(pool.back());
    }
    return any;
  }

  bool request(const ScriptStep& step) {
    const Bytes size = std::max<Bytes>(0, step.size - header_);
    const bool pooled = step.pool != ScriptStep::Pool::never && kind_.caches_cells;
    std::vector<Span>& pool = pools_[size > 8 ? 1 : 0];
    Span block;
    if (step.kind == StepKind::resize) {
      block = arena_->resize(slots_[step.slot].block, size);
    } else if (step.pool == ScriptStep::Pool::takes_and_returns && !pool.empty()) {
      block = pool.back();
      pool.pop_back();
    } else {
      block = arena_->allocate(size);
    }
    if (block.size == 0) return false;
    if (step.kind == StepKind::refused) {
      arena_->release(block);
      return true;
    }
    slots_[step.slot] = {block, pooled};
    address = arena_->payload(block);
    if (block.end() > untouched_start_ && block.start < untouched_end_) {
      if (block.end() < untouched_end_ || block.start <= untouched_start_) {
        untouched_start_ = block.end();
      } else {
        untouched_end_ = block.start;
      }
    }
    return true;
  }

  const ArenaKind& kind_;
  const contract::HeapModel& model_;
  Bytes header_;  ///< that the trace's sizes include
  Bytes start_;
  Bytes size_;
  Bytes untouched_start_ = start_;
  Bytes untouched_end_ = start_ + size_;
  std::unique_ptr<Arena> arena_;
  std::vector<Slot> slots_;
  std::array<std::vector<Span>, 2> pools_;  ///< of 8 and 16 bytes
};

class Replayer {
 public:
  Replayer(const HeapScript& script, const contract::HeapModel& model)
      : script_(script), model_(model), start_(static_cast<Bytes>(script.heap.base % 8)) {}

  /// The app went on without a request that failed on the device. On the device's own size it is still made,
  /// since even a failed search turns Zephyr's lists.
  bool passes(Bytes size, HeapReplay* figures = nullptr) const {
    Player player(script_, model_, start_, size);
    for (std::size_t i = 0; i < script_.steps.size(); ++i) {
      const bool refused = script_.steps[i].kind == StepKind::refused;
      const bool is_played = !refused || size == script_.heap.size;
      const bool failed = is_played && !player.play(script_.steps[i]);
      if (failed && !refused) return false;
      if (figures != nullptr && i == figures->peak_step) figures->used_at_peak = player.used();
    }
    if (figures != nullptr) figures->high_water = player.high_water();
    return true;
  }

  /// Without a base, the first block fixes one, and either alignment of it may be the true one.
  AddressCheck check_addresses(Bytes size) {
    AddressCheck check = compare(start_, size);
    if (check.first_difference && script_.heap.base == 0) {
      if (const AddressCheck other = compare(4, size); !other.first_difference) {
        start_ = 4;
        return other;
      }
    }
    return check;
  }

  [[nodiscard]] PassingSizes try_sizes(const ArenaKind& kind, const HeapReplay& roomy, Bytes step) const {
    if (kind.slack && !kind.squeezes && step == 0 && roomy.high_water < kind.most_bytes) {
      std::vector<char> passed(*kind.slack / 8 + 1, 1);
      support::parallel_for(passed.size() - 1, [&](std::size_t index, std::size_t) {
        passed[index] = static_cast<char>(passes(roomy.high_water + 8 * static_cast<Bytes>(index)));
      });
      return PassingSizes::of(roomy.high_water, 8, passed);
    }
    constexpr Bytes usual_count = 48;
    constexpr Bytes most_sizes = 65536;
    const Bytes from = std::min(up_to(roomy.live_peak, 8), kind.most_bytes);
    const auto margin_above = [&](Bytes size) { return std::min(size + size / 8 + 256, kind.most_bytes); };
    Bytes to = margin_above(std::max(from, roomy.high_water));
    step = std::max(step != 0 ? step : up_to((to - from) / usual_count + 1, 8), (to - from) / most_sizes);
    // It goes on until the last eighth has had no failure.
    std::vector<char> passed;
    for (Bytes done = 0; done <= (to - from) / step && done < most_sizes; done = std::ssize(passed)) {
      passed.resize((to - from) / step + 1);
      support::parallel_for(passed.size() - done, [&](std::size_t index, std::size_t) {
        const Bytes size = from + (done + static_cast<Bytes>(index)) * step;
        passed[done + index] = static_cast<char>(kind.is_roomy(size, roomy.high_water) || passes(size));
      });
      const auto last_failure = std::find(passed.rbegin(), passed.rend(), 0);
      to = std::max(to, margin_above(from + (passed.rend() - last_failure) * step));
    }
    return PassingSizes::of(from, step, passed);
  }

 private:
  [[nodiscard]] AddressCheck compare(Bytes start, Bytes size) const {
    Player player(script_, model_, start, size);
    std::optional<std::uint32_t> shift;
    if (script_.heap.base != 0) shift = static_cast<std::uint32_t>(script_.heap.base - start);
    AddressCheck check;
    for (std::size_t i = 0; i < script_.steps.size(); ++i) {
      const ScriptStep& step = script_.steps[i];
      const bool refused = step.kind == StepKind::refused;
      if (refused && script_.heap.size == 0) continue;
      const bool placed = player.play(step);
      if (!refused && step.kind != StepKind::allocate && step.kind != StepKind::resize) continue;
      const auto offset = static_cast<std::uint32_t>(player.address);
      if (!shift && placed) shift = step.address - offset;
      if (placed == refused || (placed && offset + shift.value_or(0) != step.address)) {
        check.first_difference = i + 1;
        break;
      }
      ++check.compared;
    }
    return check;
  }

  const HeapScript& script_;
  const contract::HeapModel& model_;
  Bytes start_;
};

void find_peak(const HeapScript& script, const contract::HeapModel& model, HeapReplay& result) {
  const Bytes header =
      script.heap.rounded ? contract::find_heap_model(script.heap.model).value_or(model).header : 0;
  std::vector<Bytes> costs(script.slots);
  Bytes live = 0;
  for (std::size_t i = 0; i < script.steps.size(); ++i) {
    const ScriptStep& step = script.steps[i];
    if (step.kind == StepKind::restart) {
      std::ranges::fill(costs, 0);
      live = 0;
    }
    if (step.kind == StepKind::restart || step.kind == StepKind::flush_pools) continue;
    ++result.events;
    if (step.kind == StepKind::refused) continue;
    const Bytes cost = step.kind == StepKind::free ? 0 : model.cost(std::max<Bytes>(0, step.size - header));
    live += cost - std::exchange(costs[step.slot], cost);
    if (live <= result.live_peak) continue;
    result.live_peak = live;
    result.peak_step = i;
  }
}

}  // namespace

PassingSizes PassingSizes::of(Bytes from, Bytes step, const std::vector<char>& passed) {
  PassingSizes sizes = {from, from + (std::ssize(passed) - 1) * step, step};
  for (Bytes i = 0; i < std::ssize(passed); ++i) {
    const Bytes size = from + i * step;
    if (passed[i] == 0) {
      sizes.safe.reset();
      if (sizes.smallest) sizes.failing.push_back(size);
      continue;
    }
    if (!sizes.smallest) sizes.smallest = size;
    if (!sizes.safe) sizes.safe = size;
  }
  return sizes;
}

std::optional<contract::HeapModel> model_for(const HeapScript& script, const ReplayOptions& options) {
  if (options.model) return options.model;
  const auto named = contract::find_heap_model(script.heap.model);
  return named ? named : options.otherwise;
}

HeapReplay replay(const HeapScript& script, const ReplayOptions& options) {
  const contract::HeapModel model = model_for(script, options).value_or(contract::HeapModel{});
  const bool as_recorded = model.name == script.heap.model;
  HeapReplay result = {script.heap.name, model.name, options.size != 0 ? options.size : script.heap.size};
  find_peak(script, model, result);
  result.refused = script.refused;
  if (script.refused > 0)
    result.notes.push_back(
        fmt::format("{} of the requests failed on the device, and are left out", script.refused));
  const ArenaKind* kind = find_arena_kind(model.name);
  if (kind == nullptr) {
    result.high_water = result.live_peak;
    result.fits = result.size == 0 || result.live_peak <= result.size;
    result.sizes = PassingSizes::of(result.live_peak, 0, {1});
    result.notes.push_back(
        fmt::format("heap model {} places no blocks, so fragmentation is left out", model.name));
    return result;
  }
  if (script.aligned > 0)
    result.notes.push_back(fmt::format(
        "{} of the requests ask for an alignment, and are placed as larger ones", script.aligned));

  Replayer replayer(script, model);
  if (as_recorded && options.check_addresses)
    result.addresses = replayer.check_addresses(script.heap.size != 0 ? script.heap.size : kind->most_bytes);
  if (!replayer.passes(kind->most_bytes, &result)) {
    result.high_water = kind->most_bytes;
    result.notes.push_back(
        fmt::format("it fails on the largest {} heap, of {} bytes", model.name, kind->most_bytes));
  }
  result.sizes = replayer.try_sizes(*kind, result, options.step);
  if (result.size != 0 && !kind->is_roomy(result.size, result.high_water)) {
    HeapReplay sized = {.peak_step = result.peak_step};
    result.fits = replayer.passes(result.size, &sized);
    if (result.fits)
      std::tie(result.high_water, result.used_at_peak) = std::tie(sized.high_water, sized.used_at_peak);
  }
  result.fits = result.fits && (result.size != 0 || result.sizes.smallest.has_value());
  return result;
}

}  // namespace memcontract::replay
